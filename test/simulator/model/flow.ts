// One session's data: the rows that its target should have, those that it has, and how the site's own programs load them.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type pg from 'pg';
import { holds, holdsSql, isToFiles, type Session } from './site';
import { Source, type Row } from './source';
import { formatWall, parseWall, type Window } from './time';
import type { World } from './world';

export interface Copy extends Row {
  byScheduler: boolean;
}

export const keyOf = ({ id, at }: Row): string => `${id} ${at}`;
const distinct = <T extends Row>(rows: T[]): T[] => [...new Map(rows.map((row) => [keyOf(row), row])).values()];

export class Flow {
  /** What an operator has chosen not to load. */
  readonly skipped: Window[] = [];
  /** What the reader of a single file has taken from it. */
  private delivered: Copy[] = [];

  constructor(
    private readonly world: World,
    readonly session: Session,
    readonly input: Source | Flow,
    private readonly client: pg.Client,
  ) {}

  get name(): string {
    return this.session.name;
  }

  /** The table at the head of its chain. */
  get source(): Source {
    return this.input instanceof Source ? this.input : this.input.source;
  }

  within = (window: Window) => (row: Row) => holds(this.world.site.log, window, row.at);

  async inputRows(): Promise<Row[]> {
    return this.input instanceof Source ? this.input.rows : distinct(await this.input.copies());
  }

  async copies(): Promise<Copy[]> {
    const { job, target } = this.session;
    if (isToFiles(job)) {
      const folder = join(this.world.folder, 'out', target);
      const names = existsSync(folder) ? readdirSync(folder).filter((name) => name.endsWith('.csv')) : [];
      const kept = names.flatMap((name) => readCsv(join(folder, name)));
      return [...kept, ...this.delivered.filter((row) => !kept.some((each) => keyOf(each) === keyOf(row)))];
    }
    const { rows } = await this.client.query(`select id, changed_at, loaded_by from ${target} order by id, changed_at`);
    return rows
      .map((row) => ({ id: Number(row.id), at: parseWall(row.changed_at), byScheduler: row.loaded_by === 'app' }))
      .filter((row) => this.source.made(row));
  }

  /** The rows of its input that the target lacks, and that nobody has chosen to do without. */
  async lacking(): Promise<Row[]> {
    const have = new Set((await this.copies()).map(keyOf));
    const isSkipped = (row: Row) => this.skipped.some((window) => this.within(window)(row));
    return (await this.inputRows()).filter((row) => !have.has(keyOf(row)) && !isSkipped(row));
  }

  async isLoaded(window: Window): Promise<boolean> {
    return !(await this.lacking()).some(this.within(window));
  }

  /** Whoever is sent a single file reads it after each run. */
  deliver(): void {
    const file = join(this.world.folder, 'out', `${this.session.target}.csv`);
    if (isToFiles(this.session.job) && existsSync(file))
      this.delivered = distinct([...this.delivered, ...readCsv(file)]);
  }

  async insert(client: pg.Client, rows: Row[]): Promise<void> {
    if (rows.length === 0) return;
    const { job, target } = this.session;
    if (isToFiles(job)) return void this.delivered.push(...rows.map((row) => ({ ...row, byScheduler: true })));
    const values = rows.map(({ id, at }) => `(${id}, '${formatWall(at)}')`);
    const merge = `on conflict (id) do update set changed_at = greatest(excluded.changed_at, ${target}.changed_at)`;
    await client.query(
      `insert into ${target} (id, changed_at) values ${values.join()} ${job.type === 'load' && job.mode === 'merge' ? merge : ''}`,
    );
  }

  async clear({ start, end }: Window, client = this.client): Promise<void> {
    const within = holdsSql(this.world.site.log, `'${formatWall(start)}'`, `'${formatWall(end)}'`);
    await client.query(`delete from ${this.session.target} where ${within}`);
  }

  /** Keeps one copy of each row, or with `byId` the newest of each id. */
  async removeDoubles(byId = false): Promise<void> {
    const { job, target } = this.session;
    if (isToFiles(job)) return;
    const older = byId
      ? '(a.changed_at, a.ctid) < (b.changed_at, b.ctid)'
      : 'a.changed_at = b.changed_at and a.ctid > b.ctid';
    await this.client.query(`delete from ${target} a using ${target} b where a.id = b.id and ${older}`);
  }
}

function readCsv(file: string): Copy[] {
  const lines = readFileSync(file, 'utf8').trim().split('\n').slice(1);
  return lines
    .map((line) => line.split(','))
    .map(([id, at = '']) => ({ id: Number(id), at: parseWall(at), byScheduler: false }));
}

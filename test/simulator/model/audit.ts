// The rules on rows and secrets, and the consent that operators have given.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, relative } from 'node:path';
import type pg from 'pg';
import { ALERT_TOKEN, PASSWORD } from './config';
import { keyOf, type Copy, type Flow } from './flow';
import { formatRow, type Row } from './source';
import type { Window } from './time';
import { Violation, type World } from './world';

/** An operator's word that a window's rows may be doubled. */
export interface Consent {
  flow: Flow;
  window: Window;
  /** Once its command is over, it covers only the site's scheduler, which may come to the window much later. */
  spent: boolean;
  /** They were told only that the site's scheduler may load it too. */
  onlyScheduler: boolean;
}

const READABLE_BY_ALL = 0o004;
const OPEN_TO_ALL = 0o001;

export class Audit {
  /** A leak does not end a site's life, so that it hides nothing else. */
  readonly leaks = new Set<string>();
  private readonly consents: Consent[] = [];
  private readonly before = new Map<Flow, Copy[]>();

  constructor(private readonly world: World) {}

  consent(flow: Flow, window: Window, onlyScheduler = false): Consent {
    const consent = { flow, window, spent: false, onlyScheduler };
    this.consents.push(consent);
    return consent;
  }

  withdraw(consent: Consent): void {
    this.consents.splice(this.consents.indexOf(consent), 1);
  }

  /** Doubles that were consented to are then removed, as the operator would remove them. */
  async checkRows(flow: Flow): Promise<void> {
    const copies = await flow.copies();
    const byScheduler = (rows: Copy[], row: Row) =>
      rows.filter((each) => each.byScheduler && keyOf(each) === keyOf(row)).length;
    const seen = new Set<string>();
    const doubled = copies.filter((row) => seen.size === seen.add(keyOf(row)).size);
    for (const row of doubled) {
      const scheduled = byScheduler(copies, row) > byScheduler(this.before.get(flow) ?? [], row);
      const covers = (each: Consent) =>
        each.flow === flow &&
        flow.within(each.window)(row) &&
        (scheduled || (!each.spent && (!each.onlyScheduler || byScheduler(copies, row) > 0)));
      if (this.consents.some(covers)) continue;
      const who = scheduled ? ', once by the scheduler' : '';
      throw new Violation(
        'doubled',
        `${flow.name} has loaded ${formatRow(row)} twice${who}, and nobody consented to that.`,
      );
    }
    if (doubled.length > 0) await flow.removeDoubles();
    this.before.set(flow, doubled.length > 0 ? await flow.copies() : copies);

    const gone = flow.input === flow.source && flow.source.purged.find((row) => !seen.has(keyOf(row)));
    if (gone)
      throw new Violation(
        'destroyed',
        `The target of ${flow.name} held the only copy of ${formatRow(gone)}, and it is gone.`,
      );
  }

  /** A loader that replaces keeps a copy of its source, so a row whose time has moved must not be there under both times. */
  async checkMovedRows(flow: Flow): Promise<void> {
    const { job } = flow.session;
    if (job.type !== 'load' || job.mode !== 'replace') return;
    const seen = new Set<number>();
    const twice = (await flow.copies()).find(({ id }) => seen.size === seen.add(id).size);
    if (twice)
      throw new Violation(
        'doubled',
        `${flow.name} is called healthy, and holds ${formatRow(twice)} under its old time too.`,
      );
  }

  checkText(place: string, text: string): void {
    if (text.includes(PASSWORD)) this.leak(`The password is in ${place}.`);
    if (text.includes(ALERT_TOKEN)) this.leak(`The alert's URL is in ${place}.`);
  }

  checkJobEnvironment(env: NodeJS.ProcessEnv): void {
    if (Object.values(env).join().includes(ALERT_TOKEN)) this.leak("The alert's URL is in a job's environment.");
  }

  /** All that Tidemark has stored, in tables and in the operators' folders. */
  async checkStores(client: pg.Client): Promise<void> {
    const { rows } = await client.query(`select oid::regclass as name from pg_class
      where relnamespace = 'public'::regnamespace and relkind = 'r' and relname !~ '^(source_|target_|out_of_order)' order by relname`);
    for (const { name } of rows) {
      const stored = await client.query(`select string_agg(t::text, ' ') as text from ${name} t`);
      this.checkText(name === 'tidemark_history' ? 'the history table' : 'the log table', stored.rows[0].text ?? '');
    }
    this.checkFolder(this.world.folder, true);
  }

  private checkFolder(folder: string, isOpen: boolean): void {
    for (const name of readdirSync(folder)) {
      const path = join(folder, name);
      const stats = statSync(path);
      if (stats.isDirectory()) this.checkFolder(path, isOpen && (stats.mode & OPEN_TO_ALL) > 0);
      else if (relative(this.world.folder, path).includes('.tidemark/') && name !== '.gitignore') {
        this.checkText("history's files", readFileSync(path, 'utf8'));
        if (isOpen && stats.mode & READABLE_BY_ALL) this.leak("Anyone on the machine can read history's files.");
      }
    }
  }

  private leak(message: string): void {
    if (!this.leaks.has(message)) this.world.tell('audit', message);
    this.leaks.add(message);
  }
}

import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { open, readdir, readFile, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { parse } from 'jsonc-parser';
import { kept } from '../core/collections';
import { systemCode } from '../core/errors';
import { isRoutine, type Entry } from '../core/history';
import type { Interval } from '../core/interval';
import { SILENCE_SECONDS } from '../core/stuck';
import type { Time } from '../core/time';
import { FREE, shelfTime, type HistoryStore, type Numbered, type Shelf, parseEntry } from './store';

const SHELVES: Record<Shelf, string> = { lease: 'leases', alerts: 'alerts' };
const SHARED = 'shared.json';
const SHARED_AT_ONCE = 200;
const NOTABLE = 'notable.jsonl';
const ROUTINE = /^routine-(\d{4}-\d\d)(\.\w+)?\.jsonl$/;

/** `<root>/history/<log>/<session>/`, with one file of notable entries and one of routine entries for each month. */
export class FolderStore implements HistoryStore {
  readonly place: string;

  constructor(
    private readonly root: string,
    log: string,
  ) {
    this.place = join(root, 'history', folderName(log));
  }

  async add(entry: Entry): Promise<void> {
    const routine = isRoutine(entry);
    const name = routine ? `routine-${shelfTime(entry).slice(0, 7)}.jsonl` : NOTABLE;
    const file = join(this.place, folderName(entry.session), name);
    // One append, with a line break before it too, so that a half-written entry cannot spoil the next.
    const append = () => appendFileSync(file, `\n${JSON.stringify(entry)}\n`, { flush: !routine });
    try {
      append();
    } catch (error) {
      if (!isAbsent(error)) throw error;
      this.makeFolder(dirname(file));
      append();
    }
  }

  async versions(sessions: string[]): Promise<Map<string, string>> {
    const present = new Set(await list(this.place));
    const versions = new Map<string, string>();
    const known = sessions.filter((session) => present.has(folderName(session)));
    await Promise.all(
      known.map(async (session) => {
        const found = await stat(join(this.place, folderName(session), NOTABLE)).catch(unlessAbsent(undefined));
        if (found) versions.set(session, `${found.size} ${found.mtimeMs}`);
      }),
    );
    return versions;
  }

  async *notable(session?: string): AsyncIterable<string> {
    for (const folder of await this.folders(session)) {
      const file = await open(join(folder, NOTABLE)).catch(unlessAbsent(undefined));
      for await (const line of file?.readLines() ?? []) if (line.trim()) yield line.trim();
    }
  }

  async routine(session: string, { start, end }: Interval): Promise<string[]> {
    const folder = join(this.place, folderName(session));
    const names = (await list(folder)).filter((name) => {
      const month = ROUTINE.exec(name)?.[1];
      return month !== undefined && month >= start.slice(0, 7) && month <= end.slice(0, 7);
    });
    return readAll(names.map((name) => join(folder, name)));
  }

  async recent(session: string | undefined, count: number): Promise<string[]> {
    const records: string[][] = [];
    for (const folder of await this.folders(session)) {
      const files = (await list(folder)).filter((name) => ROUTINE.test(name)).map((name) => join(folder, name));
      const dated = await Promise.all(files.map(async (file) => ({ file, at: (await stat(file)).mtimeMs })));
      let found = 0;
      for (const { file } of dated.toSorted((a, b) => b.at - a.at)) {
        const lines = (await readAll([file])).slice(-count);
        records.push(lines);
        if ((found += lines.length) >= 2 * count) break;
      }
    }
    return records.flat();
  }

  async prune(session: string, before: Time, kinds: Entry['kind'][], dryRun: boolean): Promise<number> {
    const folder = join(this.place, folderName(session));
    const goes = (line: string) => {
      const entry = parseEntry(line);
      return entry !== undefined && entry.utc < before && kinds.includes(entry.kind);
    };
    let removed = 0;
    for (const name of (await list(folder)).filter((each) => ROUTINE.test(each))) {
      const count = (await readAll([join(folder, name)])).filter(goes).length;
      removed += count;
      if (count === 0 || dryRun) continue;
      // Runs go on appending, so the file is first moved to a name that is still read. What stays is appended again.
      const month = name.replace(/\..*/, '');
      const aside = join(folder, `${month}.${randomUUID().slice(0, 8)}.jsonl`);
      await rename(join(folder, name), aside);
      const left = (await readAll([aside])).filter((line) => !goes(line));
      if (left.length > 0) appendFileSync(join(folder, `${month}.jsonl`), `\n${left.join('\n')}\n`, { flush: true });
      await rm(aside);
    }
    return removed;
  }

  /** Hands every record to `take`, and then notes that the table `into` has them. */
  async share(into: string, take: (records: string[]) => Promise<void>, dryRun: boolean): Promise<void> {
    const sizes = await this.sizes();
    for (const folder of await this.folders(undefined)) {
      for (const name of (await list(folder)).filter((each) => each.endsWith('.jsonl'))) {
        const records: string[] = [];
        for await (const line of (await open(join(folder, name))).readLines()) {
          if (line.trim() && records.push(line.trim()) === SHARED_AT_ONCE) await take(records.splice(0));
        }
        await take(records);
      }
    }
    if (!dryRun && Object.keys(sizes).length > 0)
      writeFileSync(join(this.place, SHARED), JSON.stringify({ into, sizes }));
  }

  /** Those of some sessions whose notable entries here are not all in the table `into`. */
  async unshared(into: string, sessions: string[]): Promise<string[]> {
    const sizes = await this.sizes();
    const shared = parse(await readFile(join(this.place, SHARED), 'utf8').catch(unlessAbsent('')));
    const had: Record<string, number> = shared?.into === into ? shared.sizes : {};
    return Object.keys(sizes).length === 0
      ? []
      : sessions.filter((each) => sizes[folderName(each)] !== had[folderName(each)]);
  }

  private async sizes(): Promise<Record<string, number>> {
    const sizes: Record<string, number> = {};
    for (const name of await list(this.place)) {
      const found = await stat(join(this.place, name, NOTABLE)).catch(unlessAbsent(undefined));
      if (found) sizes[name] = found.size;
    }
    return sizes;
  }

  async last(shelf: Shelf, sessions: string[]): Promise<Map<string, Numbered>> {
    const turns = await this.turns(shelf);
    const records = new Map<string, Numbered>();
    for (const session of sessions) {
      const turn = Math.max(...(turns.get(folderName(session)) ?? []));
      if (turn < 0) continue;
      const file = this.fileOf(shelf, session, turn);
      const text = await readFile(file, 'utf8').catch(unlessAbsent(undefined));
      // It was removed since the listing, so there is a newer one.
      if (text === undefined) return this.last(shelf, sessions);
      // A file is empty between being made and being written, and for good if its writer died there.
      const abandoned = text === '' && Date.now() - (await stat(file)).mtimeMs > SILENCE_SECONDS * 1000;
      records.set(session, { turn, text: abandoned ? FREE : text });
    }
    return records;
  }

  async put(shelf: Shelf, session: string, { turn, text }: Numbered): Promise<boolean> {
    const file = this.fileOf(shelf, session, turn);
    if (!existsSync(dirname(file))) this.makeFolder(dirname(file));
    try {
      writeFileSync(file, text, { flag: 'wx' });
    } catch (error) {
      if (systemCode(error) === 'EEXIST') return false;
      await rm(file, { force: true });
      throw error;
    }
    // Old records are removed, so a runner that slept for long can make one again. A higher number shows that.
    const turns = (await this.turns(shelf)).get(folderName(session)) ?? [];
    for (const old of turns.filter((each) => each < turn))
      await rm(this.fileOf(shelf, session, old), { force: true }).catch(() => {});
    return turns.every((each) => each <= turn);
  }

  private fileOf(shelf: Shelf, session: string, turn: number): string {
    return join(this.place, SHELVES[shelf], `${folderName(session)}.${turn}`);
  }

  /** The numbers of a shelf's records, by the session's folder name. */
  private async turns(shelf: Shelf): Promise<Map<string, number[]>> {
    const turns = new Map<string, number[]>();
    for (const file of await list(join(this.place, SHELVES[shelf]))) {
      const [, name, turn] = /^(.+)\.(\d+)$/.exec(file) ?? [];
      if (name) kept(turns, name, () => []).push(Number(turn));
    }
    return turns;
  }

  private makeFolder(folder: string): void {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(this.root, 'history', '.gitignore'), '*\n');
  }

  private async folders(session: string | undefined): Promise<string[]> {
    const names = session === undefined ? await list(this.place) : [folderName(session)];
    return names.map((name) => join(this.place, name));
  }
}

/** Readable, yet safe on every file system, whatever the name holds and whether or not letter case counts. */
function folderName(name: string): string {
  const hash = createHash('sha256').update(name).digest('hex').slice(0, 12);
  return `${name.replace(/[^\w-]+/g, '_').slice(0, 40)}-${hash}`;
}

const isAbsent = (error: unknown) => /^(ENOENT|ENOTDIR)$/.test(systemCode(error));

function unlessAbsent<T>(fallback: T) {
  return (error: unknown): T => {
    if (isAbsent(error)) return fallback;
    throw error;
  };
}

const list = (folder: string): Promise<string[]> => readdir(folder).catch(unlessAbsent([]));

async function readAll(files: string[]): Promise<string[]> {
  const lines: string[][] = [];
  for (const file of files) lines.push((await readFile(file, 'utf8').catch(unlessAbsent(''))).match(/\S[^\n]*/g) ?? []);
  return lines.flat();
}

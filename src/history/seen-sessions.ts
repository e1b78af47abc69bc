// Remembers which sessions a log has shown, so that the next process notices when their rows are gone.
import { readFileSync } from 'node:fs';
import * as z from 'zod';
import type { SeenRows } from '../core/health/vanished';
import type { HistoryFolder } from './folder';

const intervalSchema = z.object({ start: z.string(), end: z.string() });
const text = z.string().optional();
const failedRunSchema = z.object({ window: intervalSchema.optional(), startedAt: text, endedAt: text, message: text });
const seenRowsSchema = z.object({
  lastRemoval: z.string().optional(),
  failure: z.union([z.string(), intervalSchema]).optional(),
  spentAck: z.string().optional(),
  failedRuns: z.array(failedRunSchema).optional(),
  hasLoaded: z.boolean().optional(),
  remark: z.object({ since: z.string(), form: z.string() }).optional(),
  stopped: z.array(z.object({ title: z.string(), lastRun: z.string() })).optional(),
});
const fileSchema = z.array(z.tuple([z.string(), seenRowsSchema]));

/** A file on this machine, because reading a log's health must not need the right to write to its database. */
export class SeenSessions {
  private readonly file: string;

  /** `key` must change with anything that makes the log show other sessions or times, such as its address. */
  constructor(
    private readonly folder: HistoryFolder,
    key: string,
  ) {
    // oxlint-disable-next-line tidemark/translated -- a file's name
    this.file = folder.cacheFilePath(`sessions ${key}`);
  }

  read(): Map<string, SeenRows> {
    try {
      return new Map(fileSchema.parse(JSON.parse(readFileSync(this.file, 'utf8'))));
    } catch {
      // There is no file before the first read, and the next save replaces one that is damaged.
      return new Map();
    }
  }

  /** Replaces what is known of these sessions, and forgets those that come with undefined. */
  save(sessions: [string, SeenRows | undefined][]): void {
    const all = this.read();
    const changed = sessions.filter(([name, seen]) => JSON.stringify(seen) !== JSON.stringify(all.get(name)));
    for (const [name, seen] of changed) {
      if (seen) all.set(name, seen);
      else all.delete(name);
    }
    if (changed.length > 0) this.folder.writeCacheFile(this.file, JSON.stringify([...all]));
  }
}

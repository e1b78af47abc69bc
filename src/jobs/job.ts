import type { Interval } from '../core/interval';
import type { Database, Transaction } from '../db/database';

/** What a job may know of the config around it. */
export interface JobSetting {
  log: string;
  session: string;
  /** The folder of tidemark.json. Commands run in it, and relative paths start from it. */
  folder: string;
  /** The connection of that name, or else the log's. The same name gives the same object. */
  database(name?: string): Database;
  /** The zone that windows are in, for a job on that database. Undefined where the server's own will do. */
  zone?(database: Database): Promise<string | undefined>;
}

export interface JobRun {
  /** Absent in an event log, and for a command that logs itself. */
  window: Interval | undefined;
  /** Aborted by Cancel, the session's timeout or a lost claim. The job stops and throws `abortReason(signal)`. */
  signal: AbortSignal;
  /** Shows the job's output as it comes. */
  output: (text: string) => void;
}

export interface JobResult {
  rows?: number;
  /** Something that the user should know although the job succeeded. */
  note?: string;
}

/** What loads a window. A failure is thrown, with the full message. */
export type Job = {
  /** The SQL, the command line or the source and target, for a preview. */
  description: string;
  /** Whether loading a window twice does no harm. */
  repeatable: boolean;
  /** It names a window's bounds, and so refuses to run without one. */
  needsWindow: boolean;
} & (
  | {
      /** It runs in the log's transaction, and commits together with its done row: exactly once. */
      atomic: true;
      run(run: JobRun, transaction: Transaction): Promise<JobResult>;
    }
  | {
      /** It takes effect on its own, before its done row is written: at least once. */
      atomic: false;
      run(run: JobRun): Promise<JobResult>;
    }
);

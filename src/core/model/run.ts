import { t } from '../messages/l10n';
import { maskSecretsInExternalText } from '../messages/secrets';
import { toWholeSeconds, formatInterval, type Interval } from '../time/interval';
import { laterOf, secondsBetween, truncateToSecond, type Timestamp, type Time } from '../time/time';
import type { SessionTraits } from './listing';

/** A row's raw values, as exact text by column name. */
export type RawRowValues = Record<string, string | null>;

export type RunState = 'running' | 'done' | 'skipped' | 'failed' | 'idle' | 'unknown';

/** One row of a log table, with its columns and status code translated into Tidemark's terms. */
export interface Run {
  session: string;
  title?: string;
  /** The file that the run loads. */
  file?: string;
  state: RunState;
  /** The status code, without padding. */
  code: string | null;
  runId: string | null;
  /** Absent if the log has no windows, or if the window cannot be read (`problem` then says why). */
  window?: Interval;
  startedAt?: Timestamp;
  /** When the run ended. If `isGuard` is set, the time of the last heartbeat instead. */
  endedAt?: Timestamp;
  message?: string;
  /** For a done run whose message can dispute that: its telling part in lower case, or '' if it has none. */
  remark?: string;
  /** The column that tells of an error, though the run's status is done. */
  disputedBy?: string;
  /** That column is the message, and no other tells of an error. */
  isDisputedByMessage?: boolean;
  /** For a running row that is updated in place: when the last run that ended did so. */
  previousEndedAt?: Timestamp;
  /** Its mode or arguments say that it only tried. */
  isDry?: boolean;
  /** Its row says that its job is to run no more. */
  isSwitchedOff?: boolean;
  /** For a failed run over time that is done: the parts of its window that no later run has loaded. */
  notLoadedSince?: Interval[];
  rows?: number;
  /** Its row count is below zero, which is how some jobs say that they could not load. */
  hasNegativeCount?: boolean;
  rowsRead?: number;
  bytes?: number;
  /** The job's schedule as its scheduler writes it: a cron expression, `@hourly` or `10 seconds`. */
  schedule?: string;
  /** The zone in which the scheduler reads `schedule`. Default: the log's. */
  scheduleZone?: string;
  /** The seconds from one run of its job to the next, as its row states them. */
  interval?: number;
  nextRunAt?: Timestamp;
  /** What started the run, in the scheduler's word: `manual` for a person, and `scheduled` for its timetable. */
  runType?: string;
  /** The run counts as running, but still waits for its turn. */
  queued?: boolean;
  /** The row's zoned times in UTC. Read only where attempts are compared. */
  utc?: { period?: Timestamp; startedAt?: Timestamp };
  /** The row is not a real run, but the marker with which Tidemark blocks the scheduler while it writes. */
  isGuard: boolean;
  problem?: string;
  /** The run is known only from Tidemark's history; the log has no row for it. */
  unlogged?: boolean;
  /** The row's raw values in the columns that Tidemark reads. A repair uses them to find exactly this row again. */
  cells: RawRowValues;
}

/** A summary of one session's rows in the log. */
export interface LogSummary extends SessionTraits<Run> {
  /** The loaded time: one interval for each unbroken series of successful rows. Intervals may be empty or overlap. */
  done: Interval[];
  /** Every row that is not an ordinary done row, such as a running, failed, skipped or unreadable one. */
  others: Run[];
  /** The last few rows, newest first. */
  newest: Run[];
  /** The runs before those, newest first. Read only where the newest do not settle whether the session is late. */
  earlier?: Run[];
  /** A gap before this time is not missing: the session had no schedule then, or its rows have been purged. */
  scheduledSince?: Time;
  problems: string[];
  /** The windows that two runs were loading at the same time. `at` is when the later run ended. */
  concurrent?: (Interval & { at: Timestamp })[];
  /** The windows that another program has loaded again after Tidemark, which had written their done row. */
  loadedAgain?: Interval[];
  /** The last run of each file for which that run did not succeed, newest first. */
  unloadedFiles?: Run[];
  /** The query reached its row limit, so older missing and failed windows may not have been found. */
  cut?: boolean;
  /** False while only the newest rows have been read. */
  complete: boolean;
}

export const isDoneOrSkipped = (run: Run): boolean => run.state === 'done' || run.state === 'skipped';

/** The newest run that has a result, also if another has begun since. */
export const findLastEndedRun = <T extends Run>(newest: readonly T[]): T | undefined =>
  newest.find(({ state }) => state !== 'idle' && state !== 'running');

/** The newest row, if it tells of a run that was due after the last real one and did not run, as a skipped model of dbt. */
export function findPassedOverRun(newest: readonly Run[]): Run | undefined {
  const [last] = newest;
  // A second scheduler skips its turn while the first is at work.
  const real = newest.find(({ state }) => state !== 'idle');
  const before = real?.startedAt && laterOf(real.startedAt, real.endedAt ?? '');
  return last?.state === 'idle' && before && (last.startedAt ?? '') > before ? last : undefined;
}

/** The time up to which a session has loaded: the latest end of any done or skipped window. */
export function watermarkOf({ done, others }: Pick<LogSummary, 'done' | 'others'>): Time | undefined {
  const skipped = others.flatMap(({ state, window }) => (state === 'skipped' && window) || []);
  return [...done, ...skipped].reduce<Time>((last, { end }) => laterOf(last, end), '') || undefined;
}

/** Whether a run number is Tidemark's. Tidemark's numbers are negative, so they never collide with a scheduler's. */
export const isTidemarkRunId = (runId: string | null): boolean => runId?.startsWith('-') ?? false;

/** Whether the row tells of a run that Tidemark did not write, as far as run numbers and history show. */
export const isByAnotherProgram = ({ runId, state, unlogged }: Run): boolean =>
  !isTidemarkRunId(runId) && state !== 'idle' && !unlogged;

/** A finished run's duration in seconds, if its row has a valid start and end. */
export function runDurationSeconds({ state, startedAt, endedAt }: Run): number | undefined {
  if (state === 'running' || !startedAt || !endedAt || endedAt < startedAt) return undefined;
  return secondsBetween(startedAt, endedAt);
}

export function formatRawRowValues(cells: RawRowValues): string {
  return Object.entries(cells)
    .map(([column, value]) => `${column}=${maskSecretsInExternalText(value ?? 'NULL')}`)
    .join(', ');
}

/** Describes a log row for a message: by its window, else by its start time, else by its raw values. */
export function formatRun(run: Run): string {
  if (run.window && !run.isGuard) return formatInterval(run.window);
  return run.startedAt && !run.problem
    ? t(
        { message: 'started at {time}', comment: ['A label that names a run, mostly in brackets'] },
        { time: truncateToSecond(run.startedAt) },
      )
    : formatRawRowValues(run.cells) ||
        t({ message: 'with no start on record', comment: ['A label that names a run, mostly in brackets'] });
}

/**
 * A key that identifies a row, and changes when the row is updated. History stores it, so the format must not change.
 */
export function rowIdentityOf({ code, runId, startedAt, endedAt, window }: Run): string {
  const bounds = window && toWholeSeconds(window);
  return [code, runId, startedAt, endedAt, bounds?.start, bounds?.end].join('|');
}

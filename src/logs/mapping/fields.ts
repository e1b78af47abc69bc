import type { ColumnsConfig } from '../../config/mapping-schema';
import type { SessionListing } from '../../core/model/listing';
import type { Time } from '../../core/time/time';
import type { TimeFormat } from '../../core/time/time-format';
import type { Database } from '../../db/database';
import type { Sql } from '../../db/sql';

/** Only a preset maps `runType`, which says what started a run. */
export type LogField = keyof ColumnsConfig | 'runType';
export type StatusCodes = Record<'running' | 'done' | 'failed' | 'idle', string[]>;

export interface ColumnSettings {
  name: string;
  type?: 'text' | 'date' | 'timestamp' | 'timestamptz';
  format?: TimeFormat;
  /** Whether the table may lack this column, as some installations of a product do. */
  optional?: boolean;
  /** For `period`: NULL is no fault, but marks a run that stands for no period. */
  nullable?: boolean;
  /** For `errors`: the only codes that tell of no failure, or the wordings of a message that only seem to. */
  ok?: string[];
}

/** What a product's other tables say of the sessions in its log. Times are in the log's zone. */
export interface SchedulerCatalog {
  listSessions(): Promise<Map<string, SessionListing>>;
  /** Whether a session that has rows, and is not listed, has been removed from the scheduler. */
  removesUnlisted?: boolean;
  /** Of each session's scheduled runs, the period of the newest one for each hour of the week. */
  readSampleFirings?(sessions: string[]): Promise<Map<string, Time[]>>;
  /** For each session that has scheduled runs, the period before which a gap says nothing. */
  readScheduledSince?(sessions: string[]): Promise<Map<string, Time>>;
}

/** Where a log's rows are, and what their columns and codes mean. */
export interface LogTableMapping {
  table?: string;
  select?: string;
  runsTable?: string;
  /**
   * Builds a SELECT that is read instead of `source` (the `table` or `select`). It may inspect the source's columns.
   */
  view?: (source: Sql, database: Database) => Promise<Sql>;
  openCatalog?: (database: Database, zone: string | undefined) => Promise<SchedulerCatalog>;
  columns: Partial<Record<LogField, ColumnSettings>>;
  status: StatusCodes;
  /** The meaning of every code that `status` does not list. */
  otherStatus?: StatusMeaning;
  /** The running codes of a run that waits for its turn. */
  queuedCodes?: string[];
  /** Microseconds from a window's stored end to the next start: 1e6 for ends like 23:59:59, 0 if ends are exclusive. */
  endStep: number;
  /** Whether a window includes its start, '[)', or its end, '(]'. Unset if neither the config nor the preset says. */
  bounds?: '[)' | '(]';
  /** Whether the scheduler is known to keep its running rows true, or to be held back by them. */
  heedsRunningRows?: boolean;
}

/** Each of these can dispute a success. */
export const ERROR_FIELDS = ['errors', 'errors2', 'errors3'] as const;

/** The times that tell what a run loaded, and not when it ran. */
export const BOUND_FIELDS: (keyof ColumnsConfig)[] = ['start', 'end', 'period', 'watermark'];

export const LOG_FIELDS: (keyof ColumnsConfig)[] = [
  'session',
  'title',
  'file',
  'mode',
  'runId',
  ...BOUND_FIELDS,
  'startedAt',
  'endedAt',
  'status',
  ...ERROR_FIELDS,
  'message',
  'rows',
  'rowsRead',
  'bytes',
  'schedule',
  'scheduleZone',
  'interval',
  'nextRunAt',
  'enabled',
  'disabled',
];

export const TIME_FIELDS = new Set<LogField>([...BOUND_FIELDS, 'startedAt', 'endedAt', 'nextRunAt']);

export const isSameStatusCode = (a: string, b: string): boolean => a.toUpperCase() === b.toUpperCase();

export type StatusMeaning = keyof StatusCodes;
export const STATUS_MEANINGS: StatusMeaning[] = ['done', 'running', 'failed', 'idle'];

export function meaningOfStatusCode(status: Partial<StatusCodes>, code: string): StatusMeaning | undefined {
  return STATUS_MEANINGS.find((meaning) => status[meaning]?.some((each) => isSameStatusCode(each, code)));
}

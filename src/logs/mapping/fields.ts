import type { ColumnsConfig } from '../../config/mapping-schema';
import type { TimeFormat } from '../../core/time/time-format';
import type { Database } from '../../db/database';
import type { Sql } from '../../db/sql';

export type LogField = keyof ColumnsConfig;
export type StatusCodes = Record<'running' | 'done' | 'failed' | 'idle', string[]>;

export interface ColumnSettings {
  name: string;
  type?: 'text' | 'date' | 'timestamp' | 'timestamptz';
  format?: TimeFormat;
  /** Whether the table may lack this column, as some installations of a product do. */
  optional?: boolean;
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
  columns: Partial<Record<LogField, ColumnSettings>>;
  status: StatusCodes;
  /** The meaning of every code that `status` does not list. */
  otherStatus?: StatusMeaning;
  /** Microseconds from a window's stored end to the next start: 1e6 for ends like 23:59:59, 0 if ends are exclusive. */
  endStep: number;
  /** Whether a window includes its start, '[)', or its end, '(]'. Unset if neither the config nor the preset says. */
  bounds?: '[)' | '(]';
}

export const LOG_FIELDS: LogField[] = [
  'session',
  'title',
  'runId',
  'start',
  'end',
  'period',
  'watermark',
  'startedAt',
  'endedAt',
  'status',
  'message',
  'rows',
  'schedule',
  'scheduleZone',
];

export const TIME_FIELDS = new Set<LogField>(['start', 'end', 'period', 'watermark', 'startedAt', 'endedAt']);

export const isSameStatusCode = (a: string, b: string): boolean => a.toUpperCase() === b.toUpperCase();

export type StatusMeaning = keyof StatusCodes;
const STATUS_MEANINGS: StatusMeaning[] = ['done', 'running', 'failed', 'idle'];

export function meaningOfStatusCode(status: Partial<StatusCodes>, code: string): StatusMeaning | undefined {
  return STATUS_MEANINGS.find((meaning) => status[meaning]?.some((each) => isSameStatusCode(each, code)));
}

import { inEnglish } from '../../config/language';
import { adviceTo } from '../../core/messages/advice';
import { configError, TidemarkError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { formatInterval, type Interval } from '../../core/time/interval';
import type { RawRowValues } from '../../core/model/run';
import { NAMELESS_SESSION } from '../../core/model/session';
import { joinSentences, toStorableMessage } from '../../core/messages/text';
import { addMicroseconds, timestampToTime, truncateToSecond, type Timestamp, type Time } from '../../core/time/time';
import type { Database } from '../../db/database';
import { joinSql, rawSql, sql, type Sql } from '../../db/sql';
import type { LogColumn } from './column';
import { TIME_FIELDS, type LogField, type LogTableMapping, type SchedulerCatalog, type StatusCodes } from './fields';
import { hasStateSql } from './row-state';

/** A real table or query, as the database describes it. */
export interface LogTableMetadata {
  label: string;
  /** Identifies the table across configs: its schema and name from the catalog, or the text of the SELECT. */
  identity: string;
  from: Sql;
  /** The table itself, where `from` is a query that adds computed columns to it. Those are not among `columns`. */
  stored?: Sql;
  /** The select list by which a subquery passes on the rows of `from`, named `t`. */
  nestedColumns: Sql;
  fields: Partial<Record<LogField, LogColumn>>;
  /** The mapped columns, plus all unmapped columns that the database does not generate. */
  columns: LogColumn[];
  /** False for a view or a SELECT, and for a table that is read through one. */
  isTable: boolean;
  indexedBySession: boolean;
  /** The table or SELECT itself, without a preset's view over it, whose joins keep an index from listing the sessions. */
  base: Sql;
  /** For a log that has a table for each month or day: whether `base` now reads the wrong ones. */
  hasRolledOver?: () => Promise<boolean>;
  uniqueRunId: boolean;
  catalog?: SchedulerCatalog;
}

/**
 * Values to write to a row, by field. Times are `YYYY-MM-DD HH:MM:SS` strings, and `status` is the table's own code.
 */
export type LogFieldValues = Partial<Record<LogField, string | null>>;

/** The fields that identify a row in a WHERE clause. Free text is left out, because a LOB cannot be compared. */
const ROW_IDENTIFYING_FIELDS: LogField[] = [
  'session',
  'start',
  'end',
  'period',
  'watermark',
  'runId',
  'status',
  'startedAt',
  'endedAt',
];

/** Selects each column as text. The aliases are unique, because a row limit may wrap the query in a subquery. */
export const textSelectListSql = (columns: LogColumn[]): Sql =>
  joinSql(columns.map((column, index) => sql`${column.text} ${rawSql(`c${index}`)}`));

/**
 * Builds the SQL conditions and the INSERT, UPDATE and DELETE statements for one log table, from its column mapping.
 */
export class LogTableSqlBuilder {
  readonly fields: LogTableMetadata['fields'];
  /** The columns that are mapped to a field, in the order in which queries select them. */
  readonly mapped: LogColumn[];
  readonly selectList: Sql;
  private readonly entries: [LogField, LogColumn][];

  constructor(
    readonly database: Database,
    readonly layout: LogTableMapping,
    /** The session name that all rows get if the table has no session column. */
    private readonly onlySession: string,
    readonly facts: LogTableMetadata,
  ) {
    this.fields = facts.fields;
    this.entries = Object.entries(facts.fields) as [LogField, LogColumn][];
    this.mapped = Object.values(facts.fields);
    this.selectList = textSelectListSql(this.mapped);
  }

  /** The column that is mapped to `field`. Throws if there is none. */
  column(field: LogField): LogColumn {
    const column = this.fields[field];
    if (!column) throw new Error(`${this.facts.label} maps no column for ${field}.`);
    return column;
  }

  /**
   * Whether windows include their end and exclude their start. Always false for a date column: an inclusive date is
   * read as the following midnight, which is an exclusive end.
   */
  get windowsIncludeEnd(): boolean {
    return this.layout.bounds === '(]' && !(this.fields.end ?? this.fields.watermark)?.storesWholeDays;
  }

  /** Whether a watermark's row also tells how the last run went: by a status, or by a start with no end. */
  get logsLastRun(): boolean {
    const { status, startedAt, endedAt } = this.fields;
    return Boolean(status ?? (startedAt && endedAt));
  }

  /** The table that writes and row locks must name. */
  get storedTable(): Sql {
    return this.facts.stored ?? this.facts.from;
  }

  sessionName(cell: string | null): string {
    const column = this.fields.session;
    if (!column) return this.onlySession;
    return (column.type === 'char' ? cell?.trimEnd() : cell) ?? NAMELESS_SESSION;
  }

  sessionFilterSql(...names: string[]): Sql {
    const column = this.fields.session;
    if (!column) return rawSql(names.includes(this.onlySession) ? '1 = 1' : '1 = 0');
    const isAmong = (some: string[]) => sql`${column.ref} in (${joinSql(some.map((name) => column.bind(name)))})`;
    if (!names.includes(NAMELESS_SESSION)) return isAmong(names);
    const isText = column.type === 'text' || column.type === 'char';
    const named = names.filter((name) => isText || name !== NAMELESS_SESSION);
    return named.length > 0 ? sql`(${isAmong(named)} or ${column.ref} is null)` : column.equalsSql(null);
  }

  get partitionBySession(): Sql {
    return this.fields.session ? sql`partition by ${this.fields.session.ref}` : rawSql('');
  }

  /** SQL condition for the rows that are in `state`. It is never NULL. */
  hasStateSql(state: keyof StatusCodes): Sql {
    const { watermark } = this.fields;
    // A watermark stands as loaded, whatever became of the last run.
    if (watermark && state === 'done') return sql`${watermark.ref} is not null`;
    if (watermark && !this.logsLastRun) return rawSql('1 = 0');
    return hasStateSql(this, state);
  }

  compareTimeSql(field: LogField, operator: '<' | '<=' | '=' | '>=' | '>', time: Time): Sql {
    const column = this.column(field);
    const test = (sign: string) => sql`${column.order} ${rawSql(sign)} ${column.bindComparableTime(time)}`;
    // A coarse column, such as a date, truncates `time`. In that case `<` must become `<=`, and `>=` must become `>`.
    if (timestampToTime(column.truncateToColumnPrecision(time)) >= timestampToTime(time)) return test(operator);
    if (operator === '=') return rawSql('1 = 0');
    return test(operator.startsWith('<') ? '<=' : '>');
  }

  /**
   * Reads a window's start or end from a row, converting an inclusive end to an exclusive one. If the log has a period
   * column, fractions of a second are dropped.
   */
  readWindowBound(field: LogField, cells: RawRowValues): Time | undefined {
    const column = this.fields[field];
    const stamp = column?.readTime(cells[column.name]);
    if (!stamp || stamp.startsWith('9999-12-31')) return undefined;
    const step = field === 'end' ? this.layout.endStep : 0;
    // An inclusive end such as 23:59:59 covers that whole second (or millisecond), so drop any finer digits.
    const last = step >= 1e6 ? truncateToSecond(stamp) : step === 1000 ? stamp.slice(0, 23) : stamp;
    const time = step ? addMicroseconds(last, step) : stamp;
    return this.fields.period ? truncateToSecond(time) : timestampToTime(time);
  }

  /** The value to store for a window's exclusive `end`. A log with inclusive ends stores 23:59:59 for midnight, say. */
  toStoredWindowEnd(end: Time): Timestamp {
    return this.layout.endStep ? addMicroseconds(end, -this.layout.endStep) : end;
  }

  /** The error for a window whose bounds are too precise for a column. */
  columnTooCoarseError(field: LogField, window: Interval): TidemarkError {
    const cause = t('{column} of {table} is too coarse for the window {window}.', {
      column: this.column(field).name,
      table: this.facts.label,
      window: formatInterval(window),
    });
    return configError(joinSentences(cause, adviceTo.choosePeriodForColumn()), 'setUpJob');
  }

  /** Converts values by field to cells by column name. Fields that the table lacks are left out. */
  fieldValuesToCells(values: LogFieldValues): RawRowValues {
    const cells: RawRowValues = {};
    for (const [field, column] of this.entries) {
      const value = values[field];
      if (value === undefined) continue;
      if (value === null) cells[column.name] = null;
      else if (field === 'message') cells[column.name] = column.truncate(inEnglish(() => toStorableMessage(value)));
      else if (field === 'session') cells[column.name] = value;
      else if (field === 'startedAt' || field === 'endedAt') cells[column.name] = column.formatRunTimeForStorage(value);
      else
        cells[column.name] = TIME_FIELDS.has(field)
          ? column.formatTimeForStorage(value)
          : column.requireTextFitsColumn(value);
    }
    return cells;
  }

  /** SQL condition that matches a row only while its identifying columns still equal `cells`. */
  matchesRowSql(cells: RawRowValues): Sql {
    const tests = ROW_IDENTIFYING_FIELDS.flatMap((field) => {
      const column = this.fields[field];
      const cell = column && cells[column.name];
      if (!column || cell === undefined || !this.facts.columns.some(({ name }) => name === column.name)) return [];
      // When clocks go back, two instants share one local time. A bound value would match only one, so compare text.
      const byText = column.type === 'timestamptz' && cell !== null && /At$|period|watermark/.test(field);
      return byText ? sql`${column.text} like ${`${cell}%`}` : column.equalsSql(cell);
    });
    return joinSql(tests, ' and ');
  }

  insert(cells: RawRowValues): Sql {
    const pairs = this.bindCellsToColumns(cells);
    const [names, values] = [pairs.map(([column]) => column.ref), pairs.map(([, value]) => value)];
    return sql`insert into ${this.storedTable} (${joinSql(names)}) values (${joinSql(values)})`;
  }

  update(cells: RawRowValues, where: Sql): Sql {
    const settings = this.bindCellsToColumns(cells).map(([column, value]) => sql`${column.ref} = ${value}`);
    return sql`update ${this.storedTable} set ${joinSql(settings)} where ${where}`;
  }

  delete(where: Sql): Sql {
    return sql`delete from ${this.storedTable} where ${where}`;
  }

  private bindCellsToColumns(cells: RawRowValues): [LogColumn, Sql][] {
    const columns = this.facts.columns.filter(({ name }) => Object.hasOwn(cells, name));
    return columns.map((column) => [column, column.bind(cells[column.name] ?? null)]);
  }
}

import type { Timestamp } from '../core/time/time';
import type { CatalogQueries } from './catalog';
import type { DiscoverySql } from './discovery';
import type { ScriptSyntax } from './script';
import type { QueryRunner, Sql, SqlValue } from './sql';

/**
 * A character set, classified by how many bytes a character takes. In `double`, ASCII takes one and all others two.
 * `sjis` (Shift JIS) is the same, except that half-width katakana take one.
 */
export type CharsetWidth = 'utf8' | 'double' | 'sjis' | 'single';

/**
 * `char` is padded text, and `long-text` is a LOB, which cannot be compared.
 * `date` has no time of day; Oracle's DATE, which has whole seconds, is `datetime`.
 */
export type ColumnType =
  'text' | 'char' | 'long-text' | 'number' | 'date' | 'datetime' | 'timestamp' | 'timestamptz' | 'other';

export interface Column {
  /** The name exactly as the database stores it. */
  name: string;
  type: ColumnType;
  /** The most characters that a text column holds. */
  length?: number;
  /** The column's limit in bytes, if it has one besides `length`. */
  bytes?: { most: number; charset: CharsetWidth };
  /** Oracle's TIMESTAMP WITH LOCAL TIME ZONE: a `timestamptz` that is stored in the database's zone, with no offset. */
  localZone?: boolean;
  /** Oracle's LONG: a `long-text` that can be fetched, but that no function or condition takes. */
  fetchOnly?: boolean;
  /** A number's precision, including its `decimals`. If `decimals` is absent, this counts significant digits. */
  digits?: number;
  /** The digits that a number, or a timestamp's seconds, keep after the point. */
  decimals?: number;
  /** Refines `type`. `float` and `double` are floating-point numbers; `national` is NCHAR, NVARCHAR2 or NCLOB text. */
  variety?: 'float' | 'double' | 'boolean' | 'bytes' | 'national';
  /** PostgreSQL's name for the type, such as `int4`. A binary COPY works only between columns that agree on it. */
  binaryType?: string;
  /** The SQL type with its limits, such as `numeric(6,2)[]`, for a type that `type` and `variety` cannot express. */
  typeName?: string;
  /** The column's character set lacks some characters, and the server silently stores substitutes for them. */
  replacesCharacters?: boolean;
}

export const isTimeType = (type: ColumnType): boolean =>
  ['date', 'datetime', 'timestamp', 'timestamptz'].includes(type);

/** How far a standby has replayed what its primary wrote. */
export interface StandbyReplayProgress {
  /** The UTC time of the last commit that the standby has replayed. Absent if there is none or it cannot be read. */
  upTo?: Timestamp;
  /** The login lacks the privilege to see the standby's progress. */
  hidden?: boolean;
  paused: boolean;
  /** Advice for the user, shown when the standby is behind or its progress cannot be read. */
  advice: string;
}

/** Another connection's uncommitted transaction. It may still add rows whose timestamp is as old as its start. */
export interface OpenTransaction {
  id: string;
  /** The transaction's login, program and process, as far as the server shows them. */
  who: string;
  /** The start time in UTC. Absent if this login may not see it. */
  began?: Timestamp;
  /** The transaction is prepared for a two-phase commit. It had a different `id` before it was prepared. */
  prepared?: boolean;
}

/**
 * The SQL that differs between database products. There is deliberately no field for the product's name, so that
 * callers cannot special-case a product.
 */
export interface Dialect {
  /** Converts an unquoted name to the letter case in which the database stores it. */
  foldCase(name: string): string;
  /**
   * SQL that converts an expression to text. Times become `YYYY-MM-DD HH:mm:ss`, perhaps with a fraction. A time that
   * has a zone is given as local time in `zone` (an IANA name), or else in the server's zone.
   */
  toText(expression: Sql, type: ColumnType, zone?: string): Sql;
  /** The inverse of `toText`: SQL that binds a text and converts it to `type`. Times have six digits of fraction. */
  fromText(value: SqlValue, type: ColumnType, zone?: string, variety?: Column['variety']): Sql;
  /** Casts a result of `fromText`, where needed, so that comparing it with the column can use the column's index. */
  castForIndex?(value: Sql, column: Column): Sql;
  /** Wraps an expression for CSV export so that its text loses nothing: all digits, and a time's UTC offset. */
  toLosslessText(expression: Sql, type: ColumnType): Sql;
  /** SQL that rounds a number, or a numeric text, to an integer without overflowing. */
  toInteger(expression: Sql, type: ColumnType): Sql;
  /** SQL that widens a single-precision number, so that a sum of many does not lose digits. */
  toDouble(expression: Sql): Sql;
  /** SQL for a text's bytes in UTF-8, which sort alike in every database. NULL and empty text sort as equals. */
  toUtf8Bytes(text: Sql): Sql;
  /**
   * SQL for how many of the ascending `bounds` a time has reached. For a time that has a zone, they are in UTC. Defined
   * only for databases that can search a list.
   */
  bucketOfTime?(this: void, expression: Sql, type: ColumnType, bounds: Timestamp[]): Sql;
  /** Formats a time with a TO_CHAR mask. A time that has a zone is first converted to `zone`, or else the server's. */
  formatTime(expression: Sql, type: ColumnType, mask: string, zone?: string): Sql;
  /**
   * SQL for a time's local date and time as seconds since 1970, or NULL for infinity. A time that has a zone is first
   * converted to `zone`. Defined only for databases on which this is faster than formatting the time as text.
   */
  toWallClockSeconds?(expression: Sql, type: ColumnType, zone?: string): Sql;
  /** A window frame clause that makes LAG and LEAD faster when many rows sort equally. Results are unaffected. */
  neighbourFrame?: Sql;
  /** A query that returns the given literal rows, with the given column names. */
  literalRowsQuery(names: string[], rows: Sql[][]): Sql;
  addMicroseconds(expression: Sql, type: ColumnType, microseconds: number): Sql;
  /** A query for one row of text: the server's local time, the same moment in UTC, and its zone's name or NULL. */
  clock: Sql;
  /** A query for the distinct values, NULL included, of a column that is the first column of an index. */
  distinctValuesQuery(table: Sql, column: Sql): Sql;
  /** Builds one statement that runs `query` for each of `texts`. Defined only where that is faster than UNION ALL. */
  forEachText?(texts: string[], query: (text: Sql) => Sql): Sql;
  /**
   * Fetches many short rows as one text, which the driver reads several times faster. `aggregate` joins the cells of
   * a group's rows, and `unpack` splits them again, with '' for NULL. Defined only where such a text has no small limit.
   */
  packCells?: { aggregate(texts: Sql[]): Sql; unpack(packed: string): string[] };
  /** Reads how far a standby has replayed its primary's commits. Undefined if the database is not a standby. */
  readStandbyProgress(query: QueryRunner): Promise<StandbyReplayProgress | undefined>;
  /** Other connections' open transactions. Undefined if the database does not show them to this login. */
  readOpenTransactions(query: QueryRunner): Promise<OpenTransaction[] | undefined>;
  /**
   * A query that looks up `names`, the words of a job's SQL, in the catalog. Returns a row for each that applies:
   * - `zoned`: the names include a table and one of its columns that has a time zone;
   * - `remote`: they include a table in another database;
   * - `copy`: they include a materialized view, or a table that a subscription replicates.
   */
  objectTraitsQuery(names: string[]): Sql;
  /**
   * A query that tries to take an advisory lock, held until the transaction ends. Returns `true` if it got the lock,
   * `false` if another connection has it, and no row on a single-user server, where no lock is needed.
   */
  tryLockQuery?(key: number): Sql;
  /** A query for an id of this database that is the same at any of its addresses, until the server restarts. */
  instance?: Sql;
  /**
   * A query for the tables that row-level security filters when this login reads the table or view `name`. Each row has
   * the table, the role whose policies apply, and whether that role can see `some` rows or `none`.
   */
  rowSecurityQuery(name: string[]): Sql;

  catalog: CatalogQueries;
  discovery: DiscoverySql;
  /** The run-history view of the database's built-in scheduler. It is a system view, so `discovery.tables` omits it. */
  schedulerRuns?: string;

  /** The rules for splitting and checking a job's SQL script. */
  syntax: ScriptSyntax;
  /** Sets the session time zone (by default the server's), so that a job's window bounds are read in that zone. */
  setSessionTimeZone(query: QueryRunner, zone: string | undefined, inTransaction: boolean): Promise<void>;
  /**
   * A query whose result is a statement that restores the connection's current settings. Tidemark runs that statement
   * after each job. If a dialect has no such query, jobs that change settings are refused.
   */
  restoreSettingsQuery?: Sql;

  /** A CREATE INDEX statement. With `inUse`, it avoids blocking the table's writers, where the database can. */
  createIndexStatement(name: string, table: string[], columns: string[], inUse: boolean): Sql;
  /** The GRANT statements that give `user`, as written in a connection URL, these privileges on a table. */
  grantStatements(privileges: string[], table: string[], user: string): Sql[];
  /** This database's closest SQL type for a column, which may come from another database product. */
  sqlTypeFor(column: Column): string;
  /** Type names for CREATE TABLE. */
  types: {
    text: (length: number) => string;
    longText: string;
    integer: string;
    /** A timestamp type with a time zone that is allowed in a primary key. */
    zonedKey: string;
  };
}

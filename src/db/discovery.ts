import type { Sql } from './sql';

/** The SQL with which logs are found in a database, and with which a `select` is written for them. */
export interface DiscoverySql {
  /**
   * Returns rows of (schema, table, column, is a time, is a view) for the tables and views that the user can read,
   * except system ones. The last two are `Y` or `N`.
   */
  tables: Sql;
  /** Returns the names of a schema's tables that match a pattern of LIKE. */
  tablesLike(schema: string, pattern: string): Sql;
  /** Returns rows of (schema, table, column, comment). A table's own comment has no column. */
  comments: Sql;
  /** Returns rows of (schema, table, column, other schema, other table, its column) for foreign keys of one column. */
  foreignKeys: Sql;
  /** Whether `Dialect.toText` can read the column. */
  readsAsText(column: { type: string; variety?: string; typeName?: string; fetchOnly?: boolean }): boolean;
  /** These take an expression and give one, as text for a `select` in the config. The first two give a zoned time. */
  fromEpochSeconds(seconds: string): string;
  fromIsoText(text: string): string;
  secondsToInterval(seconds: string): string;
  /** Replaces each match of a regular expression. */
  replaceAll(text: string, pattern: string, replacement: string): string;
  /** A literal in the national character set, spelled in ASCII. Defined only for databases that have such a set. */
  nationalLiteral?(text: string): string;
  jsonField(json: string, key: string, isNational: boolean): string;
}

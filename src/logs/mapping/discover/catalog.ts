import { getOrCreate } from '../../../core/collections';
import type { Database } from '../../../db/database';
import type { Column } from '../../../db/dialect';
import { formatNameForConfig, quoteConfiguredName } from '../../../db/names';

export interface CatalogTable {
  /** The schema-qualified name, as it would be written in the config. */
  name: string;
  schema: string;
  /** The bare table name. Like `columns`, it is in the letter case that the database stores. */
  table: string;
  columns: string[];
  /** The columns whose type is a date or a timestamp. */
  timeColumns: string[];
  /** A view or a foreign table, of which even a few rows may take long to read. */
  isView: boolean;
  /** The comments on columns, by name. The table's own is under the empty name. */
  comments: Map<string, string>;
  /** The declared foreign keys of one column. `table` is the other table's `name`. */
  foreignKeys: { column: string; table: string; key: string }[];
}

/** The tables and views that the user can read. */
export async function listTables(database: Database): Promise<CatalogTable[]> {
  const { dialect } = database;
  const { discovery } = dialect;
  const [columns, comments, keys] = await Promise.all([
    database.query(discovery.tables),
    database.query(discovery.comments),
    database.query(discovery.foreignKeys),
  ]);
  const tables = new Map<string, CatalogTable>();
  const idOf = (schema: unknown, table: unknown) => [schema, table].join('\0');
  for (const [schema, table, column, isTime, isView] of columns) {
    const each = getOrCreate(tables, idOf(schema, table), () => ({
      name: formatNameForConfig([String(schema), String(table)], dialect),
      schema: String(schema),
      table: String(table),
      columns: [],
      timeColumns: [],
      isView: isView === 'Y',
      comments: new Map(),
      foreignKeys: [],
    }));
    each.columns.push(String(column));
    if (isTime === 'Y') each.timeColumns.push(String(column));
  }
  for (const [schema, table, column, comment] of comments)
    tables.get(idOf(schema, table))?.comments.set(column ?? '', comment ?? '');
  for (const [schema, table, column, otherSchema, otherTable, key] of keys) {
    const other = tables.get(idOf(otherSchema, otherTable));
    if (other && column && key) tables.get(idOf(schema, table))?.foreignKeys.push({ column, table: other.name, key });
  }
  return [...tables.values()];
}

/** Reads a table's columns from the database. `table` is its name as written in the config. */
export function readTableColumns(database: Database, table: string): Promise<Column[]> {
  return database.describeColumns(quoteConfiguredName(table, database.dialect));
}

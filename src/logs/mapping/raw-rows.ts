// Reads a log's rows as they are, with no mapping, so that they can be shown while the mapping is wrong.
import type { LogConfig } from '../../config/schema';
import type { RawRowValues } from '../../core/model/run';
import type { Database } from '../../db/database';
import type { Column } from '../../db/dialect';
import { quoteIdentifier } from '../../db/names';
import { fetchFirstClause, joinSql, rawSql, sql } from '../../db/sql';
import type { LogTableMapping } from './fields';
import { LOG_PRESETS } from './presets/index';
import { openRowSource } from './row-source';

const MAX_SAMPLE_ROWS = 1000;
const MAX_CELL_CHARS = 200;

export interface RawRows {
  columns: Column[];
  /** In no order, since sorting would read the whole table. */
  rows: RawRowValues[];
  isWholeTable: boolean;
  /** The columns that the layout maps by itself. */
  presetColumns: LogTableMapping['columns'];
}

/** Samples the table or the SELECT that the log reads. Only the keys that say where its rows are need to be right. */
export async function sampleRawRows(database: Database, log: LogConfig): Promise<RawRows> {
  const { dialect } = database;
  const preset = LOG_PRESETS[log.layout ?? 'etl-job-log'];
  const { table, select, view, columns: added } = log.select ? { select: log.select } : preset.tableOrQueryFor(log);
  const { base } = await openRowSource(database, { table, select });
  const from = view ? sql`(${await view(base, database)})` : base;
  const columns = await database.describeColumns(from);
  const texts = columns.map(({ name, type, fetchOnly }, at) => {
    if (fetchOnly) return sql`null ${rawSql(`c${at}`)}`;
    const text = dialect.toText(quoteIdentifier(name), type);
    return sql`substr(${text}, 1, ${rawSql(String(MAX_CELL_CHARS))}) ${rawSql(`c${at}`)}`;
  });
  const rows = await database.query(sql`select ${joinSql(texts)} from ${from} t ${fetchFirstClause(MAX_SAMPLE_ROWS)}`);
  return {
    columns,
    rows: rows.map((row) => Object.fromEntries(columns.map(({ name }, at) => [name, row[at] ?? null]))),
    isWholeTable: rows.length < MAX_SAMPLE_ROWS,
    presetColumns: { ...preset.columns, ...added },
  };
}

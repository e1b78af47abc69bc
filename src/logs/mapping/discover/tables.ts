// Finds the logs of a database: those of presets by their columns, and others by sampling the likeliest tables.
import { errorMessageOf, hasErrorCode, usageError } from '../../../core/messages/errors';
import { t } from '../../../core/messages/l10n';
import { listWithOr } from '../../../core/messages/text';
import { DatabaseClock } from '../../../db/clock';
import type { Database } from '../../../db/database';
import type { Dialect } from '../../../db/dialect';
import { isDatabaseFault } from '../../../db/driver';
import { parseSqlName } from '../../../db/names';
import { rawSql } from '../../../db/sql';
import { timer } from '../../../db/timer';
import type { CatalogTable } from './catalog';
import { readTableAsLog } from './custom-log';
import { findTableSeries, joinDatedTables } from './dated-tables';
import { createNameScorer, isLogOfJobs, LIKELY_BY_NAMES } from './likeness';
import { recognisePresets, type PresetLogTable } from './presets';
import type { LogReading } from './read-log';
import { whyLeftOut } from './left-out';

export { listTables, readTableColumns, type CatalogTable } from './catalog';

/** A table that looks like a log. Its `layout` is "custom" if it matches no preset, so its columns must be mapped. */
export interface DiscoveredLogTable extends PresetLogTable {
  /** How a custom table's sample was read. */
  reading?: LogReading;
  /** The table's name with `{yyyyMM}` or the like for its date, if it stands for a table for each month, day or year. */
  series?: string;
  /** Why the table should not be added unless the user asks for it, such as that it is a copy of another. */
  leftOut?: string;
}

/** The most tables that are sampled. A warehouse has thousands, and each sample costs a few queries. */
const MAX_TABLES_SAMPLED = 300;
/** After this long, only tables whose names make them likely are still sampled. */
const SAMPLING_TIME_MS = 4000;

/** Finds the logs among `tables`. Those of presets come first, and those that are left out last. */
export async function findLogTables(database: Database, tables: CatalogTable[]): Promise<DiscoveredLogTable[]> {
  const { logs, others } = recognisePresets(tables, database.dialect);
  const scheduler = logs.some(({ layout }) => layout === 'oracle-scheduler') ? [] : await findSchedulerRuns(database);
  const scoreOf = createNameScorer();
  const series = findTableSeries(others, await new DatabaseClock(database, undefined).read());
  const unsampled = new Set(series.flatMap((each) => each.others));
  const candidates = others
    .filter((table) => !unsampled.has(table))
    .map((table) => ({ table, score: isTidemarkHistory(table) ? 0 : scoreOf(table) }))
    .filter(({ table, score }) => score >= (table.isView ? LIKELY_BY_NAMES : 0.5))
    .toSorted((a, b) => b.score - a.score)
    .slice(0, MAX_TABLES_SAMPLED);

  const custom: DiscoveredLogTable[] = [];
  const began = timer.elapsed();
  for (const { table, score } of candidates) {
    if (score < LIKELY_BY_NAMES && timer.elapsed() - began > SAMPLING_TIME_MS) break;
    const found = { layout: 'custom', table: table.name } as const;
    try {
      const reading = await readTableAsLog(database, table.name, tables);
      if (isLogOfJobs(table, reading)) custom.push({ ...found, reading });
    } catch (error) {
      if (!hasErrorCode(error, 'config', 'database')) throw error;
      if (score >= LIKELY_BY_NAMES) custom.push({ ...found, leftOut: errorMessageOf(error) });
    }
  }
  const all: DiscoveredLogTable[] = [...logs, ...scheduler, ...joinDatedTables(custom, series, database.dialect)];
  const judged = all.map((log) => {
    const leftOut = log.leftOut ?? (log.reading && whyLeftOut(log.reading, all, tables));
    return leftOut ? { ...log, leftOut } : log;
  });
  return judged.toSorted((a, b) => Number(Boolean(a.leftOut)) - Number(Boolean(b.leftOut)));
}

const isTidemarkHistory = ({ columns }: CatalogTable) => columns.some((name) => name.toLowerCase() === 'shelf_time');

/** Oracle Scheduler's run log, if it has rows. It is a system view, which the catalog's list leaves out. */
async function findSchedulerRuns(database: Database): Promise<DiscoveredLogTable[]> {
  const table = database.dialect.schedulerRuns;
  if (!table) return [];
  const runs = await database
    .query(rawSql(`select 1 from ${table} fetch first 1 rows only`))
    .catch((error: unknown) => {
      if (isDatabaseFault(error, 'missing-table', 'privilege')) return [];
      throw error;
    });
  return runs.length > 0 ? [{ layout: 'oracle-scheduler', table }] : [];
}

/** The log for a table name that the user typed, in any letter case and with or without its schema. */
export function findLogByTableName(tables: CatalogTable[], typed: string, dialect: Dialect): DiscoveredLogTable {
  const parts = parseSqlName(typed, dialect);
  const meant = (foldCase: (name: string) => string) =>
    tables.filter(
      ({ schema, table }) =>
        [schema, table].slice(-parts.length).map(foldCase).join('\0') === parts.map(foldCase).join('\0'),
    );
  const exact = meant((name) => name);
  const matches = exact.length > 0 ? exact : meant((name) => name.toLowerCase());
  if (matches.length > 1) {
    throw usageError(
      t('{name} could be {tables}. Name one of them.', {
        name: typed,
        tables: listWithOr(matches.map(({ name }) => name)),
      }),
    );
  }
  // If nothing matches, use the name as typed: it may be a synonym or a system table, which `tables` does not list.
  const table = matches[0]?.name ?? typed;
  return recognisePresets(tables, dialect).logs.find((log) => log.table === table) ?? { layout: 'custom', table };
}

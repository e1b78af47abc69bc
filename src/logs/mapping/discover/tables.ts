// Finds the logs of a database: those of presets by their columns, and others by sampling the likeliest tables.
import { errorMessageOf, hasErrorCode, usageError } from '../../../core/messages/errors';
import { t } from '../../../core/messages/l10n';
import { listWithOr } from '../../../core/messages/text';
import { DAY } from '../../../core/time/duration';
import type { Database } from '../../../db/database';
import type { Dialect } from '../../../db/dialect';
import { isDatabaseFault } from '../../../db/driver';
import { parseSqlName } from '../../../db/names';
import { rawSql } from '../../../db/sql';
import { timer } from '../../../db/timer';
import { obviousStatusMeaning } from '../code-words';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import { distinctValues, shareOf } from './columns';
import { readTableAsLog } from './custom-log';
import { createNameScorer, isLogOfJobs, LIKELY_BY_NAMES, tellsHowRunsEnd } from './likeness';
import { recognisePresets, type PresetLogTable } from './presets';
import type { LogReading } from './read-log';
import { suggests } from './vocabulary';

export { listTables, readTableColumns, type CatalogTable } from './catalog';

/** A table that looks like a log. Its `layout` is "custom" if it matches no preset, so its columns must be mapped. */
export interface DiscoveredLogTable extends PresetLogTable {
  /** How a custom table's sample was read. */
  reading?: LogReading;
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
  const candidates = others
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
  const all: DiscoveredLogTable[] = [...logs, ...scheduler, ...custom];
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

const DATE_IN_NAME = /20\d\d(_?\d\d){0,2}/;
/** A job that had been silent for this long when the archive ended is retired. */
const RETIRED_AFTER_SECONDS = 35 * DAY;

/** What the name of `table` adds to that of `original`, if the two have the same columns. */
function wordsAddedTo(original: CatalogTable | undefined, table: CatalogTable | undefined): string | undefined {
  if (!table || !original || table.columns.join() !== original.columns.join()) return undefined;
  const added = table.table.toLowerCase().split(original.table.toLowerCase());
  return added.length === 2 ? added.join(' ') : undefined;
}

/** Whether each session has a later run in `current`. A table that holds only the runs under way has not. */
function isOvertakenBy(past: LogReading, current: LogReading): boolean {
  const lastRunsOf = ({ sessions, names, times }: LogReading) =>
    new Map(
      sessions.map((rows) => [
        names.map(({ values }) => values[rows[0] ?? 0]).join(),
        Math.max(...rows.map((row) => (times.startedAt ?? times.end ?? times.period)?.seconds[row] ?? 0)),
      ]),
    );
  const later = lastRunsOf(current);
  const codes = current.results[0] ? distinctValues(current.results[0].column) : [];
  const hasSuccess = codes.some((code) => (obviousStatusMeaning(code) ?? 'done') === 'done');
  const earlier = lastRunsOf(past);
  const retired = Math.max(...earlier.values()) - RETIRED_AFTER_SECONDS;
  return hasSuccess && [...earlier].every(([name, at]) => at < retired || (later.get(name) ?? 0) > at);
}

/** A table that would only repeat another log, or show old runs as late, is named but not added. */
function whyLeftOut(reading: LogReading, all: DiscoveredLogTable[], tables: CatalogTable[]): string | undefined {
  const { sample, names } = reading;
  const others = all.filter(({ table, leftOut }) => table !== sample.table && !leftOut);
  const catalogOf = (name: string) => tables.find((table) => table.name === name);
  const own = catalogOf(sample.table);
  const hasRows = (log: DiscoveredLogTable) => log.reading?.sample.rows.length !== 0;
  if (sample.rows.length === 0 && others.some(hasRows)) return t('It has no rows.');

  const original = others.find(({ table }) => {
    const added = wordsAddedTo(catalogOf(table), own);
    return added && (/\d{4}/.test(added) || suggests({ words: wordsOf(added) }, 'copy'));
  });
  if (original) return t('It is a copy of {table}.', { table: original.table });

  const current = others.find((log) => {
    const other = catalogOf(log.table);
    const isArchive = suggests({ words: wordsOf(wordsAddedTo(other, own) ?? '') }, 'record');
    const [undated, theirs] = [own, other].map(
      (each) => `${each?.table.replace(DATE_IN_NAME, '#')} ${each?.columns.join()}`,
    );
    return (
      (isArchive || (undated === theirs && own?.schema === other?.schema)) &&
      log.reading &&
      isOvertakenBy(reading, log.reading)
    );
  });
  if (current) return t('It holds the earlier runs of {table}.', { table: current.table });

  const user = others.find((log) => log.reading?.sample.columns.some(({ join }) => join?.table === sample.table));
  const [name] = names;
  const sharesSessions = ({ reading: other }: DiscoveredLogTable) => {
    const known = other?.names.flatMap(distinctValues) ?? [];
    return name && shareOf(distinctValues(name), (each) => known.includes(each)) > 0.5;
  };
  const isList = ({ sessions, sample: { rows } }: LogReading) => sessions.length === rows.length;
  const runs = user ?? others.find((log) => log.reading && !isList(log.reading) && sharesSessions(log));
  const showsNoRuns = isList(reading) || (user && !reading.times.endedAt && reading.steadiness < 0.5);
  if (showsNoRuns && !tellsHowRunsEnd(reading) && runs)
    return t('It lists the jobs of {table}.', { table: runs.table });
  if (user && !reading.results[0]) return t('It holds the headers of {table}.', { table: user.table });

  const judge = others.find((log) => log.reading?.results[0] && sharesSessions(log));
  if (judge && !reading.results[0] && !reading.lines && !reading.times.watermark)
    return t('It has no results, and {table} has those of its jobs.', { table: judge.table });

  const owner = others.find((log) =>
    log.reading?.results.some(({ column }) => column.inputs && column.name === own?.table),
  );
  if (owner) return t('It holds the errors of {table}.', { table: owner.table });

  const shown = others.find((log) => {
    const known = log.reading?.names.flatMap(distinctValues) ?? [];
    return name && !catalogOf(log.table)?.isView && distinctValues(name).every((each) => known.includes(each));
  });
  return own?.isView && shown ? t('It is a view of the sessions of {table}.', { table: shown.table }) : undefined;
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

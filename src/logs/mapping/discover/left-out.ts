// Tells which of the tables that look like logs would only repeat another.
import { t } from '../../../core/messages/l10n';
import { DAY } from '../../../core/time/duration';
import { obviousStatusMeaning } from '../code-words';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import { distinctValues, shareOf } from './columns';
import { tellsHowRunsEnd } from './likeness';
import type { LogReading } from './read-log';
import { orderingTimeOf } from './run-times';
import { suggests } from './vocabulary';

export interface FoundTable {
  table: string;
  reading?: LogReading;
  leftOut?: string;
}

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
        Math.max(...rows.map((row) => orderingTimeOf(times)?.seconds[row] ?? 0)),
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
export function whyLeftOut(reading: LogReading, all: FoundTable[], tables: CatalogTable[]): string | undefined {
  const { sample, names } = reading;
  const others = all.filter(({ table, leftOut }) => table !== sample.table && !leftOut);
  const catalogOf = (name: string) => tables.find((table) => table.name === name);
  const own = catalogOf(sample.table);
  const hasRows = (log: FoundTable) => log.reading?.sample.rows.length !== 0;
  if (sample.rows.length === 0 && others.some(hasRows)) return t('It has no rows.');

  const original = others.find(({ table }) => {
    const added = wordsAddedTo(catalogOf(table), own);
    return added && (/\d{4}/.test(added) || suggests({ words: wordsOf(added) }, 'copy'));
  });
  if (original) return t('It is a copy of {table}.', { table: original.table });

  const current = others.find((log) => {
    const isArchive = suggests({ words: wordsOf(wordsAddedTo(catalogOf(log.table), own) ?? '') }, 'record');
    return isArchive && log.reading && isOvertakenBy(reading, log.reading);
  });
  if (current) return t('It holds the earlier runs of {table}.', { table: current.table });

  const user = others.find((log) => log.reading?.sample.columns.some(({ join }) => join?.table === sample.table));
  const [name] = names;
  const sharesSessions = ({ reading: other }: FoundTable) => {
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

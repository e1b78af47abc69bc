// A site may begin a new log table each month, day or year. Together they are one log.
import { groupBy } from '../../../core/collections';
import { t } from '../../../core/messages/l10n';
import type { Clock } from '../../../core/time/clock';
import type { Dialect } from '../../../db/dialect';
import { pickCurrentTables } from '../row-source';
import type { CatalogTable } from './catalog';
import { bestOf, formatNameForSelect, formatTableForSelect } from './columns';
import type { LogReading } from './read-log';
import type { DraftLogSettings } from './trial';

const DATE_PATTERN = /(?<!\d)20\d\d(_?(0[1-9]|1[0-2])(_?[0-3]\d)?)?(?!\d)/;

const dateOf = ({ table }: CatalogTable) => DATE_PATTERN.exec(table)?.[0] ?? '';

function formatOf(date: string): string {
  const letters = 'yyyyMMdd'.split('');
  return `{${date.replace(/\d/g, () => letters.shift() ?? '')}}`;
}

/** The same for all tables of one series. */
const seriesKeyOf = ({ schema, table }: CatalogTable) => `${schema}\0${table.replace(DATE_PATTERN, formatOf)}`;

export function withoutOldDatedTables(tables: CatalogTable[], clock: Clock): CatalogTable[] {
  const series = groupBy(tables.filter(dateOf), seriesKeyOf);
  const current = new Set([...series.values()].flatMap((all) => pickCurrentTables(all, dateOf, clock)));
  return tables.filter((table) => !dateOf(table) || current.has(table));
}

interface FoundTable {
  table: string;
  reading?: LogReading;
  series?: string;
  leftOut?: string;
}

/**
 * Lets one table of each series stand for all: the fuller of the two newest that have rows. Tables that are named after
 * one with no date are its copies, and a lone table with a year in its name may be just that.
 */
export function joinDatedTables<T extends FoundTable>(found: T[], tables: CatalogTable[], dialect: Dialect): T[] {
  const dated = found.flatMap((log) => {
    const own = log.reading && tables.find(({ name }) => name === log.table);
    const isCopy = found.some(({ table }) => !DATE_PATTERN.test(table) && log.table.startsWith(table));
    return own && dateOf(own) && !isCopy ? { log, own, rows: log.reading?.sample.rows.length ?? 0 } : [];
  });
  const joined = new Map<T, T>();
  for (const all of groupBy(dated, ({ own }) => seriesKeyOf(own)).values()) {
    const newest = all.filter(({ rows }) => rows > 0).toSorted((a, b) => (dateOf(a.own) < dateOf(b.own) ? 1 : -1));
    const lead = bestOf(newest.slice(0, 2), ({ rows }) => rows);
    if (!lead || (all.length === 1 && dateOf(lead.own).length === 4)) continue;
    const [schema, table] = [lead.own.schema, lead.own.table].map((part) => formatNameForSelect([part], dialect));
    const series = `${schema}.${table?.replace(DATE_PATTERN, formatOf)}`;
    const leftOut = t('It is read as part of {table}.', { table: series });
    for (const { log } of all) joined.set(log, { ...log, ...(log === lead.log ? { series } : { leftOut }) });
  }
  return found.map((log) => joined.get(log) ?? log);
}

/** The settings of `table`, changed to read its whole series. */
export function readingSeries(
  { table: _table, select, ...draft }: DraftLogSettings,
  table: string,
  series: string,
  dialect: Dialect,
): DraftLogSettings {
  const own = ` from ${formatTableForSelect(table, dialect)} t`;
  return { ...draft, select: (select ?? `select t.*${own}`).replace(own, () => ` from ${series} t`) };
}

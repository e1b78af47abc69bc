// A site may begin a new log table each month, day or year. Together they are one log.
import { groupBy } from '../../../core/collections';
import { t } from '../../../core/messages/l10n';
import { truthyItems } from '../../../core/messages/text';
import type { Clock } from '../../../core/time/clock';
import { DAY } from '../../../core/time/duration';
import { addSeconds } from '../../../core/time/time';
import type { Dialect } from '../../../db/dialect';
import { digitsOfDate, pickCurrentTables } from '../row-source';
import type { CatalogTable } from './catalog';
import { bestOf, formatNameForSelect, formatTableForSelect } from './columns';
import type { FoundTable } from './left-out';
import { MAX_SAMPLE_ROWS } from './read-sample';
import { orderingTimeOf } from './run-times';
import type { DraftLogSettings } from './trial';

const DATE_PATTERN = /(?<!\d)(20\d\d(_?(0[1-9]|1[0-2])(_?[0-3]\d)?)?|(2[1-9]|3\d)_?(0[1-9]|1[0-2])(_?[0-3]\d)?)(?!\d)/;
const MAX_SAMPLED_OF_SERIES = 8;

const dateOf = ({ table }: CatalogTable) => DATE_PATTERN.exec(table)?.[0] ?? '';

function formatOf(date: string): string {
  const letters = (date.startsWith('20') ? 'yyyyMMdd' : 'yyMMdd').split('');
  return `{${date.replace(/\d/g, () => letters.shift() ?? '')}}`;
}

export interface TableSeries {
  /** The tables that are worth sampling, newest first. */
  newest: CatalogTable[];
  others: CatalogTable[];
  /** The table of the same name with no date. */
  undated?: CatalogTable;
}

export function findTableSeries(tables: CatalogTable[], clock: Clock): TableSeries[] {
  const lately = addSeconds(clock.now, -62 * DAY).replace(/\D/g, '');
  const groups = groupBy(tables.filter(dateOf), ({ name }) => name.replace(DATE_PATTERN, formatOf));
  return [...groups.values()].flatMap((all) => {
    const newest = pickCurrentTables(all, dateOf, clock).slice(0, MAX_SAMPLED_OF_SERIES);
    const [last] = newest;
    const date = last ? dateOf(last) : '';
    // Tables may be numbered, as TB_2401 is, and a lone one with a year in its name may be just that.
    const isDated = date.startsWith('20') ? all.length > 1 || date.length > 4 : digitsOfDate(date) > lately;
    if (!last || !isDated) return [];
    const bare = last.table.replace(new RegExp(`_?${date}`), '');
    const undated = tables.find(({ schema, table }) => schema === last.schema && table === bare);
    return { newest, others: all.filter((table) => !newest.includes(table)), undated };
  });
}

const countRows = ({ reading }: FoundTable) => reading?.sample.rows.length ?? 0;

/** Whether the dated tables hold only rows that have left the `live` one. If not, they are its copies. */
function isRotated(live: FoundTable, dated: FoundTable[]): boolean {
  const timesOf = ({ reading }: FoundTable) =>
    orderingTimeOf(reading?.times ?? {})?.seconds.filter((each) => each !== undefined) ?? [];
  const first = Math.min(...timesOf(live));
  return countRows(live) < MAX_SAMPLE_ROWS && dated.every((log) => timesOf(log).every((time) => time < first));
}

/** Lets one table of each series stand for all: the fuller of the two newest that have rows. */
export function joinDatedTables<T extends FoundTable & { series?: string }>(
  found: T[],
  all: TableSeries[],
  dialect: Dialect,
): T[] {
  const logOf = (table?: CatalogTable) => found.find((log) => log.reading && log.table === table?.name);
  const joined = new Map<T, T>();
  for (const { newest, undated } of all) {
    const [live, dated] = [logOf(undated), truthyItems(newest.map(logOf))];
    const isBackup = found.some(
      ({ table }) => table !== live?.table && !DATE_PATTERN.test(table) && dated[0]?.table.startsWith(table),
    );
    if (isBackup || (undated && !(live && isRotated(live, dated)))) continue;
    const logs = truthyItems([live, ...dated]);
    const lead = bestOf(logs.filter(countRows).slice(0, 2), countRows);
    const [schema, table] = [newest[0]?.schema, newest[0]?.table].map((part = '') =>
      formatNameForSelect([part], dialect),
    );
    const series = `${schema}.${table?.replace(DATE_PATTERN, formatOf)}`;
    const leftOut = t('It is read as part of {table}.', { table: series });
    for (const log of lead && dated.length > 0 ? logs : [])
      joined.set(log, { ...log, ...(log === lead ? { series } : { leftOut }) });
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

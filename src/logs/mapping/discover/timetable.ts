// Finds the columns in which a site says how often a job runs, and when next.
import type { Dialect } from '../../../db/dialect';
import { readInterval } from '../intervals';
import { distinctValues, isText, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { asPlainTextSql } from './text-sql';
import { suggests } from './vocabulary';

export interface Timetable {
  interval?: SampledColumn;
  nextRunAt?: TimeColumn;
}

const holdsIntervals = (column: SampledColumn) =>
  shareOf(distinctValues(column), (value) => readInterval(value, column.name)) >= 0.5;

/** As in 7 and DAY. A number beside MONTHLY may be the day of the month, so one of the two must say what it is. */
function findCountAndUnit(
  named: SampledColumn[],
  columns: SampledColumn[],
  dialect: Dialect,
): SampledColumn | undefined {
  const isUnit = ({ words }: SampledColumn) => /unit|uom|einheit|unidad|単位|단위/.test(words);
  const unit = [...columns.filter(isUnit), ...named].find((column) => isText(column) && holdsIntervals(column));
  const count = named.find(
    (column) =>
      unit &&
      distinctValues(column).some((value) => /^\d+$/.test(value)) &&
      !holdsIntervals(column) &&
      (isUnit(unit) || /val|cnt|count|num|qty|interval/.test(column.words)),
  );
  if (!unit || !count) return undefined;
  const sql = `${asPlainTextSql(count, dialect)} || ' ' || ${asPlainTextSql(unit, dialect)}`;
  const values = count.values.map((value, row) => value && `${value} ${unit.values[row]}`);
  return { ...unit, type: 'text', sql, values, inputs: [count, unit] };
}

/** Only where each job has one row. Elsewhere its runs show how often it really runs. */
export function findTimetable(
  columns: SampledColumn[],
  times: TimeColumn[],
  sessions: number[][],
  dialect: Dialect,
): Timetable {
  if (sessions.length === 0 || sessions.some((rows) => rows.length > 1)) return {};
  return {
    interval: findIntervalColumn(columns, dialect),
    nextRunAt: times.find(
      (time) => suggests(time, 'next') && !time.holdsDays && !suggests(time, 'attempt', 'data', 'watermark', 'period'),
    ),
  };
}

export function findIntervalColumn(columns: SampledColumn[], dialect: Dialect): SampledColumn | undefined {
  const named = columns.filter(
    (column) =>
      suggests(column, 'interval') &&
      !suggests(column, 'attempt', 'error', 'watermark') &&
      !/poll|timeout|overlap|lookback|retention|alert|check/.test(column.words),
  );
  return findCountAndUnit(named, columns, dialect) ?? named.find(holdsIntervals);
}

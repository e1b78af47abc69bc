// Finds the columns in which a site says how often a job runs, and when next.
import { readInterval } from '../intervals';
import { distinctValues, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { suggests } from './vocabulary';

export interface Timetable {
  interval?: SampledColumn;
  nextRunAt?: TimeColumn;
}

/** Only where each job has one row. Elsewhere its runs show how often it really runs. */
export function findTimetable(columns: SampledColumn[], times: TimeColumn[], sessions: number[][]): Timetable {
  if (sessions.length === 0 || sessions.some((rows) => rows.length > 1)) return {};
  const interval = columns.find(
    (column) =>
      suggests(column, 'interval') &&
      !suggests(column, 'attempt', 'error', 'watermark') &&
      !/poll|timeout|overlap|lookback|retention|alert|check/.test(column.words) &&
      shareOf(distinctValues(column), (value) => readInterval(value, column.name)) >= 0.5,
  );
  return {
    interval,
    nextRunAt: times.find(
      (time) => suggests(time, 'next') && !time.holdsDays && !suggests(time, 'attempt', 'data', 'watermark', 'period'),
    ),
  };
}

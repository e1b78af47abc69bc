// Tells whether a further column divides a job into parts that must each be a session.
import { DAY, HOUR } from '../../../core/time/duration';
import { distinctValues, groupRows, isText, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { suggests } from './vocabulary';
import { gapsOfRows, usualGapOf, measureSteadiness } from './steadiness';
import { scoreAsSessionName, looksGenerated } from './session-score';

const MAX_ROUNDS = 12;

/**
 * Whether `column` divides sessions into parts that each run again and again, such as the tables of one job. Each part
 * must then be a session, or the success of one would hide the failure of the one before it.
 */
export function splitsSessions(
  rows: number[],
  names: SampledColumn[],
  column: SampledColumn,
  time: TimeColumn,
): boolean {
  const [sessions, parts] = [groupRows(rows, names), groupRows(rows, [...names, column])];
  const named = scoreAsSessionName(column);
  if (parts.length === sessions.length) return false;
  // One row for each part: the table is updated in place.
  if (parts.length === rows.length) return named > 0 && !looksGenerated(column) && sessions.length * 8 > rows.length;
  if (parts.length * 2 > rows.length) return named > 0 && isText(column) && !looksGenerated(column);
  const gain = measureSteadiness(parts, time) - measureSteadiness(sessions, time);
  // What steady runs take in turns, such as a machine, has a name too.
  const takesTurns = gain < 0 && measureSteadiness(sessions, time) > 0.8 && !suggests(column, 'job', 'subject');
  if (named > 1 && !takesTurns && (isText(column) || suggests(column, 'id'))) return true;
  if (gain >= (named < 0 ? 0.45 : 0.25)) return true;
  // A weekly full load adds few rows to the daily ones, but has a timetable of its own.
  const hasOwnTimetable = (kind: number[]) => measureSteadiness(groupRows(kind, names), time) >= 0.8;
  return suggests(column, 'mode') && gain > 0 && groupRows(rows, [column]).every(hasOwnTimetable);
}

/** Whether the column tells apart the runs that each day has, of which the later does not load what the earlier should. */
export function numbersRounds(
  rows: number[],
  names: SampledColumn[],
  column: SampledColumn,
  time: TimeColumn,
): boolean {
  const parts = groupRows(rows, [...names, column]);
  const isDaily = (part: number[]) =>
    Math.abs(usualGapOf(gapsOfRows(part, time)) - DAY) < HOUR && measureSteadiness([part], time) >= 0.6;
  return (
    parts.filter(isDaily).length > groupRows(rows, names).length &&
    distinctValues(column).length <= MAX_ROUNDS &&
    shareOf(parts, isDaily) >= 0.8
  );
}

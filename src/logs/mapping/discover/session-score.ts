// What a column's name and values say about whether it names a session.
import { distinctValues, shareOf, weigh, type SampledColumn } from './columns';
import { suggests } from './vocabulary';

/** How strongly a column's name says that it names a session. Below 0, it says that it does not. */
export function scoreAsSessionName(column: { words: string }): number {
  const isJob = suggests(column, 'job');
  const isSubject = suggests(column, 'subject');
  if (suggests(column, 'circumstance')) return isJob && /type|kind|tipo/.test(column.words) ? 1 : -1;
  if (suggests(column, 'message', 'result') && !suggests(column, 'name')) return -1;
  const isBare = column.words.trim().split(' ').length === 1 && !suggests(column, 'id');
  if (isJob || isSubject) return weigh([true, 1.5], [isJob, 1], [suggests(column, 'name') || isBare, 1.5]);
  return suggests(column, 'name') ? weigh([true, 1], [isBare || suggests(column, 'loading'), 1.5]) : 0;
}

/** Whether the values are made by a machine for each run, as UUIDs and numbered file names are. */
export function looksGenerated(column: SampledColumn): boolean {
  return shareOf(distinctValues(column), (value) => /\d{6}|\d{4}-\d\d|[\da-f]{8}|^\d+$/i.test(value)) > 0.5;
}

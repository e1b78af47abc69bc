// A run that fails before it begins may leave a row with no start. A log of runs is read by start, which an index can
// serve, and there such rows sort last. So they are read apart, and put in their place.
import type { Run } from '../../core/model/run';
import type { Interval } from '../../core/time/interval';
import { joinSql, rawSql, sql, type Sql } from '../../db/sql';
import { isBlankSql } from '../mapping/row-state';
import type { ReadableLogTable } from './shape';

const isUnstarted = ({ startedAt, state, problem }: Run) =>
  !startedAt && state !== 'idle' && state !== 'running' && !problem;

const runNumberColumn = ({ fields: { runId } }: ReadableLogTable) => (runId?.type === 'number' ? runId : undefined);

/** How to select the finished rows that have no start, newest first. Undefined if the log is not ordered by start. */
export function unstartedRowsSql(table: ReadableLogTable, range?: Interval): { where: Sql; order: Sql } | undefined {
  const { startedAt, endedAt } = table.fields;
  const order = runNumberColumn(table) ?? endedAt;
  if (!table.shape.noWindows || !startedAt || !order || (range && !endedAt)) return undefined;
  const tests = [
    isBlankSql(startedAt),
    sql`not (${table.hasStateSql('idle')} or ${table.hasStateSql('running')})`,
    ...(range
      ? [table.compareTimeSql('endedAt', '>=', range.start), table.compareTimeSql('endedAt', '<', range.end)]
      : []),
  ];
  return { where: joinSql(tests, ' and '), order: sql`${order.order} desc nulls last` };
}

/** SQL condition for the failed rows of which nothing tells when they ran. */
export function unplacedFailuresSql(table: ReadableLogTable): Sql {
  const { startedAt, endedAt } = table.fields;
  const blanks = [startedAt, endedAt, runNumberColumn(table)].flatMap((column) => (column ? isBlankSql(column) : []));
  return startedAt ? joinSql([...blanks, table.hasStateSql('failed')], ' and ') : rawSql('1 = 0');
}

/** Puts each of `unstarted` among `newestFirst` by its end, or else its run number. */
export function placeUnstartedRuns(table: ReadableLogTable, newestFirst: Run[], unstarted: Run[]): Run[] {
  if (unstarted.length === 0) return newestFirst;
  const isLater = (run: Run, other: Run) => {
    // A success mends a failure only if it outlasted it.
    const time = run.state === 'done' ? (other.endedAt ?? other.startedAt) : (other.startedAt ?? other.endedAt);
    if (run.endedAt && time && run.endedAt !== time) return run.endedAt > time;
    if (runNumberColumn(table) && run.runId && other.runId) return Number(run.runId) > Number(other.runId);
    return run.endedAt !== undefined && (!time || run.state !== 'done');
  };
  const runs = newestFirst.filter((run) => !isUnstarted(run));
  for (const run of unstarted.filter(isUnstarted)) {
    const place = runs.findIndex((other) => isLater(run, other));
    runs.splice(place < 0 ? runs.length : place, 0, run);
  }
  return runs;
}

import { ALL_TIME, sameBounds, type Interval } from '../../core/time/interval';
import type { Run } from '../../core/model/run';
import { fetchFirstClause, joinSql, sql, type Sql } from '../../db/sql';
import type { LogTables } from '../mapping/describe';
import type { StatusCodes } from '../mapping/fields';
import type { LogTable } from '../mapping/table';
import { sortAttemptsLatestFirst } from './attempts';
import { mergeLatestAndPastRuns, tableOfSession } from './newest';
import { placeUnstartedRuns, unstartedRowsSql } from './unstarted';

export interface RowPageQuery {
  /** Selects the rows whose window overlaps this range or, if the log has no windows, whose run started in it. */
  range?: Interval;
  state?: keyof StatusCodes;
  limit: number;
}

/**
 * A session's rows, newest first, without the guard rows that Tidemark writes to pause the scheduler. For the next
 * page, end the range at the last row's start. With `state: 'done'`, only the latest load of a window is returned.
 */
export async function readSessionRows(tables: LogTables, session: string, query: RowPageQuery): Promise<Run[]> {
  const { range, state, limit } = query;
  const bounded = range && !sameBounds(range, ALL_TIME) ? range : undefined;
  const [main, runs] = [await tableOfSession(tables.main, session), tables.runs];
  const read = async (table: LogTable, count: number) => {
    const own = [table.sessionFilterSql(session), ...(state ? [table.hasStateSql(state)] : [])];
    const select = (tests: Sql[], order: Sql) =>
      table.select(sql`${joinSql([...own, ...tests], ' and ')} order by ${order} ${fetchFirstClause(count)}`);
    const rows = await select(bounded ? [table.overlapsRangeSql(bounded, session)] : [], table.orderNewestFirstSql);
    const unstarted = unstartedRowsSql(table, bounded);
    if (unstarted)
      return placeUnstartedRuns(table, rows, await select([unstarted.where], unstarted.order)).slice(0, count);
    return table.shape.runsOfRow ? table.runsOfRows(rows).filter((run) => matchesQuery(run, query)) : rows;
  };
  // Read extra rows, because some are dropped below: Tidemark's guard rows, repeated loads and duplicates.
  for (let count = limit + 2; ; count *= 2) {
    const rows = await read(main, count);
    const found = runs ? mergeLatestAndPastRuns(rows, await read(runs, count)) : sortAttemptsLatestFirst(main, rows);
    const isRepeat = ({ window }: Run, before: Run | undefined) =>
      window && before?.window && sameBounds(window, before.window);
    const kept = found.filter((run, index) => !run.isGuard && !(state === 'done' && isRepeat(run, found[index - 1])));
    // The query does not order one window's attempts, so the latest is known only once all of them are read.
    const last = kept[limit - 1];
    if ((last && !isRepeat(last, rows.at(-1))) || rows.length < count) return kept.slice(0, limit);
  }
}

/** The failed runs that stand for no period, newest first, of a session whose other runs do. */
export async function readUndatedFailures({ main }: LogTables, session: string, limit: number): Promise<Run[]> {
  const { allRuns } = main;
  if (!allRuns || (await tableOfSession(main, session)) === allRuns) return [];
  return allRuns.select(
    sql`${allRuns.sessionFilterSql(session)} and ${allRuns.hasStateSql('failed')} and ${main.column('period').ref} is null
      order by ${allRuns.orderNewestFirstSql} ${fetchFirstClause(limit)}`,
  );
}

/** A window that is empty stands for whatever follows it, and so matches a range that begins there. */
function matchesQuery({ state, window }: Run, query: RowPageQuery): boolean {
  const { range = ALL_TIME } = query;
  const isInRange = !window || (window.start < range.end && (window.end > range.start || window.start === range.start));
  return isInRange && (query.state ?? state) === state;
}

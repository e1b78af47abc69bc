// Reads a session's runs: the log table's rows, merged with the reruns and repairs that only Tidemark's history has.
import type { SessionHealth } from '../../core/health/health';
import { newestRunFirst, type HistoryCorrections } from '../../core/health/corrections';
import { LIMITS } from '../../core/limits';
import { assertPlanWithinLimit } from '../../core/model/plan';
import { rowIdentityOf, isDoneOrSkipped, type Run } from '../../core/model/run';
import { runTimeOf } from '../../core/model/run-time';
import { cutAtPeriodBoundaries, countPeriodsIn } from '../../core/time/grid';
import {
  ALL_TIME,
  intersection,
  mergeIntervals,
  overlaps,
  subtractIntervals,
  type Interval,
} from '../../core/time/interval';
import type { Time } from '../../core/time/time';
import { keepsOnlyWatermark } from '../../logs/capabilities';
import { readSessionRows } from '../../logs/read/rows';
import { Log } from '../workspace/log';

export interface RunQuery {
  /** The range of data time to read or, if the log has no windows, the range of run start times. */
  range?: Interval;
  /** How many of the log's rows are read at most. */
  limit: number;
  /** If true, only runs that are done or skipped are returned. */
  doneOnly?: boolean;
}

export interface RunPage {
  /** Newest first. */
  runs: Run[];
  /** Set if the limit was reached: the start of the oldest row that was read. Runs before it may be missing. */
  cutAt?: Time;
}

export async function readRuns(
  log: Log,
  health: SessionHealth,
  { range = ALL_TIME, limit, doneOnly }: RunQuery,
): Promise<RunPage> {
  const rows = await readSessionRows(await log.describeTables(), health.session, {
    range,
    limit,
    state: doneOnly ? 'done' : undefined,
  });
  const isWanted = (run: Run) => (!doneOnly || isDoneOrSkipped(run)) && isRunInRange(run, range);
  const activeUnlogged = health.active.map(({ run }) => run).filter((run) => run.unlogged && isWanted(run));
  return {
    runs: [...activeUnlogged, ...mergeHistoryIntoRows(rows, health.corrections, isWanted)],
    cutAt: rows.length < limit ? undefined : (rows.at(-1)?.window?.start ?? ''),
  };
}

function isRunInRange(run: Run, range: Interval): boolean {
  const at = runTimeOf(run) ?? '';
  return run.window ? overlaps(run.window, range) : at >= range.start && at < range.end;
}

/**
 * Reads the done and skipped runs that overlap `range`. For a log that stores only a watermark, returns one synthetic
 * run for each period before the watermark.
 */
export async function readDoneRuns(log: Log, health: SessionHealth, range: Interval): Promise<Run[]> {
  const limit = LIMITS.planWindowsAtMost + 1;
  const { runs, cutAt } = await readRuns(log, health, { range, limit, doneOnly: true });
  if (cutAt !== undefined) assertPlanWithinLimit(limit);
  if (!keepsOnlyWatermark(log.layout)) return runs;

  const { grid, zone } = health;
  return runs.flatMap((run) => {
    const end = run.window?.end ?? range.start;
    const whole = { start: run.state === 'done' && !run.unlogged ? range.start : (run.window?.start ?? end), end };
    const part = intersection(whole, range);
    assertPlanWithinLimit(countPeriodsIn(part, grid));
    return Array.from(cutAtPeriodBoundaries(part, grid, 1, zone), (window) => ({ ...run, window }));
  });
}

/**
 * Corrects the log's rows from Tidemark's history: hides or trims the rows that a repair overrides, and adds the runs
 * that only the history records.
 */
function mergeHistoryIntoRows(
  rows: Run[],
  { runs, hidden }: HistoryCorrections,
  isWanted: (run: Run) => boolean,
): Run[] {
  if (runs.length === 0 && hidden.length === 0) return rows;
  const skipped = mergeIntervals(runs.flatMap(({ window, unlogged }) => (unlogged ? [] : (window ?? []))));
  const shown = rows.flatMap((run): Run[] => {
    if (!isDoneOrSkipped(run)) return hidden.includes(rowIdentityOf(run)) ? [] : [run];
    return run.window && skipped.length > 0
      ? subtractIntervals(run.window, skipped).map((window) => ({ ...run, window }))
      : [run];
  });
  return [...shown, ...runs.filter(isWanted)].toSorted(newestRunFirst);
}

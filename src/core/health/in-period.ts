// A run cannot have loaded data from after it began. Where runs start inside the periods that they stand for, as those
// of a cron schedule do, each has therefore loaded the time since the run before it, and its own period is yet to come.
import type { Run } from '../model/run';
import { MINUTE } from '../time/duration';
import { floorToPeriodStart, partsWithoutDaysOff, periodStartAfter, type PeriodGrid } from '../time/grid';
import type { Interval } from '../time/interval';
import { addSeconds, laterOf, secondsBetween, truncateToSecond, type Time } from '../time/time';

const MAX_PERIODS_OFF_IN_A_ROW = 10_000;

export interface InPeriodStarts {
  /** Set if the session's runs start inside their periods: how many seconds into its period a run is due. */
  startsAfter?: number;
  /** When the newest done run began, if its period was not over then. */
  loadedUpTo?: Time;
}

/**
 * `newest` are the session's newest runs, with start times in the zone of their windows. `statedDelay` is how far into
 * its period a run is due, if the scheduler says.
 */
export function findInPeriodStarts(newest: readonly Run[], statedDelay: number | undefined): InPeriodStarts {
  const timed = newest.flatMap(({ window, startedAt, state, isGuard, runType }) =>
    window && startedAt && !isGuard && state !== 'skipped'
      ? { ...window, began: truncateToSecond(startedAt), state, runType }
      : [],
  );
  const regular = timed.filter(({ runType }) => runType !== 'manual');
  const inPeriod = regular.filter(({ end, began }) => began < end);
  // Periods are counted and not runs, since a period that was run again later has a run of each kind.
  const countPeriods = (runs: Interval[]) => new Set(runs.map(({ start }) => start)).size;
  const isUsual = countPeriods(inPeriod) * 2 > countPeriods(regular);
  const delays = inPeriod.map(({ start, began }) => secondsBetween(start, began));
  const least = delays.length > 0 ? Math.max(0, Math.min(...delays)) : 0;
  const last = timed.find(({ state }) => state === 'done');
  return {
    startsAfter: statedDelay ?? (isUsual ? least - (least % MINUTE) : undefined),
    loadedUpTo: last && last.began < last.end ? last.began : undefined,
  };
}

/** Extends periods back to when the run before them was due, which is where the data that they load begins. */
export function withTimeSincePreviousRun<T extends Interval>(periods: T, grid: PeriodGrid, startsAfter: number): T {
  for (let back = 1; back <= MAX_PERIODS_OFF_IN_A_ROW; back++) {
    const start = periodStartAfter(periods.start, grid, -back);
    const isWorking = partsWithoutDaysOff({ start, end: periodStartAfter(start, grid, 1) }, grid).length > 0;
    if (isWorking) return { ...periods, start: addSeconds(start, startsAfter) };
  }
  return periods;
}

/**
 * Extends each load in the same way, but not past the start of a run of the period before, which has loaded the time up
 * to then. So the loads of past years keep their extent when the job is moved to an earlier hour.
 */
export function withTimeSincePreviousRuns<T extends Interval>(
  loads: readonly T[],
  runs: readonly Run[],
  grid: PeriodGrid,
  startsAfter: number,
): T[] {
  const beganIn = new Map(
    runs.flatMap(({ window, startedAt }) =>
      window && startedAt && startedAt < window.end ? [[window.start, truncateToSecond(startedAt)] as const] : [],
    ),
  );
  return loads.map((load) => {
    const { start } = withTimeSincePreviousRun(load, grid, startsAfter);
    return { ...load, start: laterOf(start, beganIn.get(floorToPeriodStart(start, grid)) ?? start) };
  });
}

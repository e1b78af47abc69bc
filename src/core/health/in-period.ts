// A run cannot have loaded data from after it began. Where runs start inside the periods that they stand for, as those
// of a cron schedule do, each has therefore loaded the time since the run before it, and its own period is yet to come.
import type { Run } from '../model/run';
import { MINUTE } from '../time/duration';
import { partsWithoutDaysOff, periodStartAfter, type PeriodGrid } from '../time/grid';
import type { Interval } from '../time/interval';
import { addSeconds, secondsBetween, truncateToSecond, type Time } from '../time/time';

const MAX_PERIODS_OFF_IN_A_ROW = 10_000;

export interface InPeriodStarts {
  /** Set if the session's runs start inside their periods: how many seconds into its period a run is due. */
  startsAfter?: number;
  /** When the newest done run began, if its period was not over then. */
  loadedUpTo?: Time;
}

/** `newest` are the session's newest runs, with start times in the zone of their windows. */
export function findInPeriodStarts(newest: readonly Run[], stated: boolean | undefined): InPeriodStarts {
  const timed = newest.flatMap(({ window, startedAt, state, isGuard, runType }) =>
    window && startedAt && !isGuard && state !== 'skipped'
      ? { ...window, began: truncateToSecond(startedAt), state, runType }
      : [],
  );
  const regular = timed.filter(({ runType }) => runType !== 'manual');
  const delays = regular.flatMap(({ start, end, began }) => (began < end ? secondsBetween(start, began) : []));
  const isUsual = delays.length * 2 > regular.length;
  const least = delays.length > 0 ? Math.max(0, Math.min(...delays)) : 0;
  const last = timed.find(({ state }) => state === 'done');
  return {
    startsAfter: stated || isUsual ? least - (least % MINUTE) : undefined,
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

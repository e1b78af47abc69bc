import type { Span } from './coverage';
import { TidemarkError } from './errors';
import { cutOnGrid, floorToGrid, lineAtOrBefore, periodsIn, stepOnGrid, type Grid } from './grid';
import { boundsOf, byStart, intersection, merge, overlaps, sameBounds, type Interval } from './interval';
import { LIMITS } from './limits';
import { isDone, type Run } from './run';
import { gridOf, type Schedule } from './session';
import { plural } from './text';
import { earlier, unskipped, type Time } from './time';

/** A window to load, with the state that it is in now. */
export interface PlannedWindow extends Interval {
  state: 'due' | 'missing' | 'failed' | 'done' | 'skipped';
}

export const RERUN_STATES = ['failed', 'missing', 'done'] as const;
export type RerunState = (typeof RERUN_STATES)[number];

/** How a session's time is cut: by its settings, and by the zone of its clock where that is known. */
export type Cutting = Schedule & { zone?: string };

/** Whether the window has a done row already, which a rerun keeps. */
export const hasRow = ({ state }: PlannedWindow): boolean => state === 'done' || state === 'skipped';

/** From `start` to the frontier, oldest first, ending on the grid. `until` rounds down. */
export function planCatchUp(start: Time, frontier: Time, schedule: Cutting, until?: Time): PlannedWindow[] {
  const grid = gridOf(schedule);
  const end = until ? earlier(frontier, unskipped(grid ? floorToGrid(until, grid) : until, schedule.zone)) : frontier;
  return cut([{ start, end }], 'due', grid, schedule.periodsPerRun, schedule.zone);
}

/** The holes behind the watermark, whether or not an attempt at them has failed. */
export function planGaps(spans: readonly Span[], watermark: Time, schedule: Cutting, until?: Time): PlannedWindow[] {
  const holes = spans.filter(({ state, end }) => (state === 'missing' || state === 'failed') && end <= watermark);
  return cut(merge(holes), 'missing', gridOf(schedule), schedule.periodsPerRun, schedule.zone).filter(
    ({ end }) => !until || end <= until,
  );
}

/** What overlaps the range, whole: failed windows and done rows with their own bounds, and holes cut on the grid. */
export function planRerun(
  found: { spans: readonly Span[]; rows: readonly Run[] },
  range: Interval,
  states: readonly RerunState[],
  grid: Grid | undefined,
  zone?: string,
): PlannedWindow[] {
  const wanted = (state: RerunState) =>
    states.includes(state) ? found.spans.filter((span) => span.state === state && overlaps(span, range)) : [];
  const holes = wanted('missing').map((hole) => widenToGrid(intersection(hole, range), hole, grid, zone));
  const done = found.rows.flatMap((run): PlannedWindow[] => {
    if (!states.includes('done') || !isDone(run) || !run.window || !overlaps(run.window, range)) return [];
    return [{ ...run.window, state: run.state === 'skipped' ? 'skipped' : 'done' }];
  });
  const failed = wanted('failed').map((span): PlannedWindow => ({ ...boundsOf(span), state: 'failed' }));
  return [...failed, ...cut(holes, 'missing', grid, 1, zone), ...done]
    .toSorted(byStart)
    .filter((window, index, all) => index === 0 || !sameBounds(window, all[index - 1] ?? window));
}

/** The whole grid windows of `span` that `part` touches. */
export function widenToGrid(part: Interval, span: Interval, grid: Grid | undefined, zone?: string): Interval {
  if (!grid) return boundsOf(span);
  const end = stepOnGrid(part.start, grid, periodsIn(part, grid));
  return intersection(span, { start: lineAtOrBefore(part.start, grid, zone), end: unskipped(end, zone) });
}

function cut(spans: Interval[], state: PlannedWindow['state'], grid: Grid | undefined, periods: number, zone?: string) {
  checkPlanLength(spans.reduce((sum, span) => sum + Math.ceil(periodsIn(span, grid) / periods), 0));
  return spans.flatMap((span) => Array.from(cutOnGrid(span, grid, periods, zone), (window) => ({ ...window, state })));
}

export function checkPlanLength(windows: number): void {
  if (windows <= LIMITS.planWindowsAtMost) return;
  throw new TidemarkError(
    'usage',
    `This plan has more than the limit of ${plural(LIMITS.planWindowsAtMost, 'window')}. ` +
      'Choose a shorter range or an earlier --until, or raise "periodsPerRun".',
  );
}

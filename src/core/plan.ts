import type { Span } from './coverage';
import { TidemarkError } from './errors';
import { cutOnGrid, floorToGrid, periodsIn, stepOnGrid, type Grid } from './grid';
import { boundsOf, byStart, intersection, merge, overlaps, sameBounds, type Interval } from './interval';
import { LIMITS } from './limits';
import { isDone, type Run } from './run';
import { gridOf, type Schedule } from './session';
import { plural } from './text';
import { earlier, type Time } from './time';

/** A window to load, with the state that it is in now. */
export interface PlannedWindow extends Interval {
  state: 'due' | 'missing' | 'failed' | 'done' | 'skipped';
}

export const RERUN_STATES = ['failed', 'missing', 'done'] as const;
export type RerunState = (typeof RERUN_STATES)[number];

/** Whether the window has a done row already, which a rerun keeps. */
export const hasRow = ({ state }: PlannedWindow): boolean => state === 'done' || state === 'skipped';

/** From `start` to the frontier, oldest first, ending on the grid. `until` rounds down. */
export function planCatchUp(start: Time, frontier: Time, schedule: Schedule, until?: Time): PlannedWindow[] {
  const grid = gridOf(schedule);
  const end = until ? earlier(frontier, grid ? floorToGrid(until, grid) : until) : frontier;
  return cut([{ start, end }], grid, schedule.periodsPerRun, 'due');
}

/** The holes behind the watermark, whether or not an attempt at them has failed. */
export function planGaps(spans: readonly Span[], watermark: Time, schedule: Schedule, until?: Time): PlannedWindow[] {
  const holes = spans.filter(({ state, end }) => (state === 'missing' || state === 'failed') && end <= watermark);
  return cut(merge(holes), gridOf(schedule), schedule.periodsPerRun, 'missing').filter(
    ({ end }) => !until || end <= until,
  );
}

/** What overlaps the range, whole: failed windows and done rows with their own bounds, and holes cut on the grid. */
export function planRerun(
  found: { spans: readonly Span[]; rows: readonly Run[] },
  range: Interval,
  states: readonly RerunState[],
  grid: Grid | undefined,
): PlannedWindow[] {
  const wanted = (state: RerunState) =>
    states.includes(state) ? found.spans.filter((span) => span.state === state && overlaps(span, range)) : [];
  const holes = wanted('missing').map((hole) => widenToGrid(intersection(hole, range), hole, grid));
  const done = found.rows.flatMap((run): PlannedWindow[] => {
    if (!states.includes('done') || !isDone(run) || !run.window || !overlaps(run.window, range)) return [];
    return [{ ...run.window, state: run.state === 'skipped' ? 'skipped' : 'done' }];
  });
  const failed = wanted('failed').map((span): PlannedWindow => ({ ...boundsOf(span), state: 'failed' }));
  return [...failed, ...cut(holes, grid, 1, 'missing'), ...done]
    .toSorted(byStart)
    .filter((window, index, all) => index === 0 || !sameBounds(window, all[index - 1] ?? window));
}

/** The whole grid windows of `span` that `part` touches. */
export function widenToGrid(part: Interval, span: Interval, grid: Grid | undefined): Interval {
  if (!grid) return boundsOf(span);
  const start = floorToGrid(part.start, grid);
  return intersection(span, { start, end: stepOnGrid(start, grid, periodsIn(part, grid)) });
}

function cut(spans: Interval[], grid: Grid | undefined, periods: number, state: PlannedWindow['state']) {
  checkPlanLength(spans.reduce((sum, span) => sum + Math.ceil(periodsIn(span, grid) / periods), 0));
  return spans.flatMap((span) => Array.from(cutOnGrid(span, grid, periods), (window) => ({ ...window, state })));
}

export function checkPlanLength(windows: number): void {
  if (windows <= LIMITS.planWindowsAtMost) return;
  throw new TidemarkError(
    'usage',
    `This plan has more than the limit of ${plural(LIMITS.planWindowsAtMost, 'window')}. ` +
      'Choose a shorter range or an earlier --until, or raise "periodsPerRun".',
  );
}

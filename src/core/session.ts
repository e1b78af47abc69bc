import type { Grid } from './grid';
import type { Time } from './time';

/** A session's settings that bear on time, with their defaults filled in. Durations are seconds. */
export interface Schedule {
  /** `run` loads one window up to the frontier. Absent where `every` is not set. */
  grid: Grid | 'run' | undefined;
  periodsPerRun: number;
  settle: number;
  firstStart?: Time;
  lateAfter?: number;
  stuckAfter: number;
  muted: boolean;
}

export function gridOf({ grid }: Schedule): Grid | undefined {
  return grid === 'run' ? undefined : grid;
}

// Rows that keep coming prove nothing if they load nothing: runs that never start, or that leave the cutoff where it was.
import type { LogSummary } from '../model/run';
import { runTimeOf } from '../model/run-time';
import type { SessionSchedule } from '../model/session';
import { ageInSeconds, type Clock } from '../time/clock';
import { HOUR } from '../time/duration';
import { periodLengthSeconds, type PeriodGrid } from '../time/grid';
import { isEmptyInterval } from '../time/interval';
import { earlierOf, laterOf, secondsBetween } from '../time/time';
import { judgeByCadence, type Lateness } from './lateness';

/** Fewer runs in a row than this that load nothing are no standstill. */
const MIN_STILL_RUNS = 3;
/** A cutoff used to move with each run if at least `share` of at least `runs` moved it. */
const STEADY_MOVES = { runs: 9, share: 0.9 };

/**
 * The verdict on a session whose runs succeed while its cutoff has stood for over twice as long as ever before. It is
 * late if the cutoff used to move with each run. Otherwise its source may just be quiet, so the rows do not tell.
 */
export function judgeStandstill(
  { newest, earlier = [] }: LogSummary,
  schedule: SessionSchedule,
  behindSeconds: number,
): Lateness | undefined {
  const runs = [...newest, ...earlier].flatMap((run) => {
    const at = runTimeOf(run);
    return run.state === 'done' && run.window && at ? { at, moved: !isEmptyInterval(run.window) } : [];
  });
  const moves = runs.flatMap(({ at, moved }) => (moved ? at : [])).toSorted();
  const lastMove = moves.at(-1) ?? '';
  const still = runs.flatMap(({ at }) => (at > lastMove ? at : []));
  if (still.length < MIN_STILL_RUNS) return undefined;
  const longestWait = Math.max(0, ...moves.slice(1).map((at, index) => secondsBetween(moves[index] ?? at, at)));
  if (lastMove && secondsBetween(lastMove, still.reduce(laterOf)) <= 2 * longestWait) return undefined;

  const before = runs.length - still.length;
  if (before >= STEADY_MOVES.runs && moves.length >= before * STEADY_MOVES.share)
    return { late: true, lateness: 'inferred' };
  const isOnDemand = schedule.grid === 'run' && schedule.logLateAfter === undefined;
  return isOnDemand ? undefined : judgeByCadence(undefined, schedule, behindSeconds);
}

/** For a session whose rows are all idle, such as queued ones: how many seconds the oldest has waited, if too long. */
export function findOverdueFirstRun(
  { newest, earlier = [] }: LogSummary,
  { lateAfter, logLateAfter }: SessionSchedule,
  grid: PeriodGrid | undefined,
  clock: Clock,
): number | undefined {
  // A row may be written ahead of its window, which cannot be loaded before it ends.
  const since = [...newest, ...earlier].flatMap((run) => laterOf(runTimeOf(run) ?? '', run.window?.end ?? '') || []);
  if (since.length === 0) return undefined;
  const waited = ageInSeconds(since.reduce(earlierOf), clock);
  return waited > (lateAfter ?? logLateAfter ?? Math.max(HOUR, grid ? periodLengthSeconds(grid) : 0))
    ? waited
    : undefined;
}

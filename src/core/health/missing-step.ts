// A step that writes no row is late by its cadence only hours after it was due. The other steps of its job tell sooner.
import { gapsBetween, lowerMedianOf } from '../collections';
import type { Run } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { ageInSeconds, type Clock } from '../time/clock';
import { MINUTE } from '../time/duration';
import { toEpochSeconds } from '../time/time';

const MIN_RUNS_TOGETHER = 5;
const MIN_WAIT_SECONDS = 30 * MINUTE;

/** The job of a session that is named `job / step`. */
export const jobOfStep = (session: string): string | undefined => /^(.+) \/ /.exec(session)?.[1];

/** Oldest first. */
const startsOf = (runs: Run[]) =>
  runs
    .flatMap((run) => (run.state === 'idle' ? [] : (runTimeOf(run) ?? [])))
    .map(toEpochSeconds)
    .toSorted((a, b) => a - b);

/** The seconds since the step's last run, if by its usual gap the next one should have come. */
export function findTimeSinceDueStep(newest: Run[], clock: Clock): number | undefined {
  const [last] = newest;
  const [starts, at] = [startsOf(newest), last?.state === 'done' && runTimeOf(last)];
  if (!at || starts.length < MIN_RUNS_TOGETHER) return undefined;
  const age = ageInSeconds(at, clock);
  return age > lowerMedianOf(gapsBetween(starts)) ? age : undefined;
}

/**
 * Whether a step that has always run beside another is lacking from their job's last run, which is over. `others` are the
 * newest runs of each other step. One that has failed, or still runs, explains it.
 */
export function isStepMissing(newest: Run[], others: Run[][], clock: Clock): boolean {
  const age = findTimeSinceDueStep(newest, clock);
  if (age === undefined || others.some(([run]) => run?.state === 'failed' || run?.state === 'running')) return false;
  const starts = startsOf(newest);
  const [first = 0, last = 0, gap] = [starts[0], starts.at(-1), lowerMedianOf(gapsBetween(starts))];
  const now = last + age;
  const lastActivity = Math.max(
    ...others.flatMap(([run]) => (run ? startsOf([{ ...run, startedAt: run.endedAt }, run]) : [])),
  );
  return others.map(startsOf).some((theirs) => {
    const together = theirs.filter((at) => at > first - gap / 4 && at < last + gap / 4);
    const lag = Math.max(...together.map((at) => Math.min(...starts.map((own) => Math.abs(own - at)))));
    if (together.length < MIN_RUNS_TOGETHER || lag > gap / 4) return false;
    const alone = theirs.find((at) => at > last + gap * 0.75);
    return alone !== undefined && now - alone > 2 * lag && now - lastActivity > MIN_WAIT_SECONDS;
  });
}

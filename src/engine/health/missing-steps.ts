// Compares each step that is due with the other steps of its job.
import { groupBy } from '../../core/collections';
import type { SessionHealth } from '../../core/health/health';
import { findTimeSinceDueStep, isStepMissing, jobOfStep } from '../../core/health/missing-step';
import type { Clock } from '../../core/time/clock';
import type { LogTables } from '../../logs/mapping/describe';
import { readNewestRunsBySession, readSessionNames } from '../../logs/read/newest';

/** The steps among `sessions` that their job's last run has left out. `isWholeLog` says that none need be read. */
export async function findMissingSteps(
  tables: LogTables,
  sessions: SessionHealth[],
  clock: Clock,
  isWholeLog: boolean,
): Promise<Set<string>> {
  const due = sessions.filter(
    ({ session, newest, late, lateness, inactive }) =>
      jobOfStep(session) && lateness === 'inferred' && !late && !inactive && findTimeSinceDueStep(newest, clock),
  );
  if (due.length === 0) return new Set();
  const jobs = new Set(due.map(({ session }) => jobOfStep(session)));
  const names = isWholeLog
    ? undefined
    : (await readSessionNames(tables.main)).filter((name) => jobs.has(jobOfStep(name)));
  const runs = names
    ? [...(await readNewestRunsBySession(tables, names))]
    : sessions.map(({ session, newest }) => [session, newest] as const);
  const byJob = groupBy(runs, ([name]) => jobOfStep(name));
  const othersOf = (session: string) =>
    (byJob.get(jobOfStep(session)) ?? []).flatMap(([name, own]) => (name === session ? [] : [own]));
  return new Set(
    due.flatMap(({ session, newest }) => (isStepMissing(newest, othersOf(session), clock) ? session : [])),
  );
}

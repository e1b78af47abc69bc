// A table with one row for each job shows no cadence, but the row may say how often the job runs, or when next.
import { runTimeOf } from '../model/run-time';
import { withDaysOff } from '../model/session';
import { ageInSeconds } from '../time/clock';
import { DAY } from '../time/duration';
import { secondsWithoutDaysOff } from '../time/grid';
import { secondsBetween, truncateToSecond, type Timestamp } from '../time/time';
import type { SessionProgress, SessionProgressInput } from './progress';
import { allowedStartDelay } from './timetable';

/** A job may plan its next run for after a long weekend. */
const LONGEST_PAUSE_SECONDS = 3 * DAY;

/**
 * Decides where the session has neither a schedule nor a cadence. A next run that lies ahead proves nothing by itself,
 * since a scheduler may move it on without running the job.
 */
export function withOwnTimetable(progress: SessionProgress, input: SessionProgressInput): SessionProgress {
  const { logSummary, schedule, clock, active } = input;
  const [{ newest }, { watermark }] = [logSummary, progress];
  const { interval, nextRunAt } = newest.find((run) => run.interval ?? run.nextRunAt) ?? {};
  const isDecided =
    schedule.lateAfter !== undefined || schedule.grid || progress.lateness === 'inferred' || newest[0]?.schedule;
  if (!(interval ?? nextRunAt) || isDecided || active.length > 0) return progress;

  const lastRun = newest.flatMap((run) => (run.state === 'idle' ? [] : (runTimeOf(run) ?? [])))[0];
  const last = lastRun ?? watermark;
  const gap = interval ?? (last && nextRunAt ? secondsBetween(last, nextRunAt) : Infinity);
  // A plan that is older than the last run is no longer kept.
  const isOverdue = nextRunAt && nextRunAt > (lastRun ?? '') && ageInSeconds(nextRunAt, clock) > allowedStartDelay(gap);
  if (isOverdue) return { ...progress, late: true, lateness: 'stated' };
  if (!interval || !last) return progress;

  const calendar = withDaysOff({ period: DAY, offset: 0 }, schedule);
  const secondsSince = (time: Timestamp) =>
    secondsWithoutDaysOff({ start: truncateToSecond(time), end: truncateToSecond(clock.now) }, calendar);
  const allowed = interval + allowedStartDelay(interval);
  const hasStopped = lastRun !== undefined && secondsSince(lastRun) > allowed;
  // A watermark may trail its run by a whole period.
  const standsStill = watermark !== undefined && secondsSince(watermark) > allowed + interval;
  if (!hasStopped && !standsStill) return { ...progress, late: false, lateness: 'stated' };
  const mayBeQuietSource = lastRun && !hasStopped && newest[0]?.code;
  const mayBePause =
    (hasStopped || !lastRun) && (nextRunAt ?? '') > clock.now && secondsSince(last) < interval + LONGEST_PAUSE_SECONDS;
  return mayBeQuietSource || mayBePause ? progress : { ...progress, late: true, lateness: 'stated' };
}

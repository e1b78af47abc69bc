// For sessions whose runs have no data window: works out how often they should start, and whether they are late.
import { ageInSeconds, type Clock } from '../time/clock';
import { parseSchedulerPeriod } from '../time/scheduler-period';
import { DAY, HOUR, MINUTE, WEEK } from '../time/duration';
import {
  CALENDAR_PERIODS,
  partsWithoutDaysOff,
  secondsWithoutDaysOff,
  isValidPeriodLength,
  periodLengthSeconds,
  periodStartAfter,
  type PeriodGrid,
  type Period,
} from '../time/grid';
import { findCadenceOfRuns, judgeByCadence, ON_DEMAND, type Lateness } from './lateness';
import type { LogSummary, Run } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { configuredPeriodGrid, withDaysOff, type SessionSchedule } from '../model/session';
import {
  addSeconds,
  laterOf,
  utcTimesOf,
  secondsBetween,
  skipDaylightSavingGap,
  utcToWallTime,
  truncateToSecond,
  canonicalZoneName,
  type Timestamp,
  type Time,
} from '../time/time';

/** A scheduled start counts as missed once it is overdue by half a period, clamped to these bounds. */
const START_DELAY_LIMITS_SECONDS = { least: 2 * MINUTE, most: HOUR };
/** A run that starts at most this long before its cron time counts as that scheduled run, since clocks can differ. */
const MAX_EARLY_START_SECONDS = 5;
/** A cadence is shown as a period that its usual gap misses by at most this fraction. */
const MAX_PERIOD_ERROR = 0.1;

export interface PeriodAndLateness extends Lateness {
  grid?: PeriodGrid;
  /** The period was guessed from the start times of past runs. */
  gridInferred: boolean;
}

/**
 * Finds how often a session runs, and whether it is late. The period comes from the config's `every`, else from the
 * schedule in the log's rows, else from the gaps between past runs.
 */
export function findPeriodAndLateness(
  logSummary: LogSummary,
  schedule: SessionSchedule,
  clock: Clock,
): PeriodAndLateness {
  const { newest: runs, listing } = logSummary;
  const lastRun = runs.find((run) => run.state !== 'idle' && runTimeOf(run));
  const last = lastRun && { ...lastRun, startedAt: runTimeOf(lastRun) };
  const configuredGrid = configuredPeriodGrid(schedule);
  const isCron = typeof configuredGrid?.period === 'object';
  const secondsSinceLastStart = (grid = withDaysOff({ period: DAY, offset: 0 }, schedule)) =>
    last?.startedAt
      ? ageInSeconds(last.startedAt, clock) - secondsInDaysOff(last.startedAt, clock.now, grid)
      : Infinity;
  // A scheduler waits for a run in progress, so a missed start does not count until that run has ended.
  const idle = last?.state !== 'running';

  const stated = (grid: PeriodGrid | undefined, late: boolean): PeriodAndLateness => ({
    grid,
    gridInferred: false,
    late,
    lateness: 'stated',
  });

  if (schedule.lateAfter === Infinity) return { grid: configuredGrid, gridInferred: false, ...ON_DEMAND };
  if (configuredGrid && isCron)
    return stated(configuredGrid, idle && hasMissedScheduledStart(last, configuredGrid, clock, schedule.lateAfter));
  const length = configuredGrid && periodLengthSeconds(configuredGrid);
  const allowed = schedule.lateAfter ?? (length && length + allowedStartDelay(length));
  // A row that is updated in place starts anew each time, so only its last end shows that its runs keep dying.
  const { previousEndedAt, startedAt = '' } = last ?? {};
  const calendar = configuredGrid ?? withDaysOff({ period: DAY, offset: 0 }, schedule);
  const unended = previousEndedAt
    ? secondsBetween(previousEndedAt, startedAt) - secondsInDaysOff(previousEndedAt, startedAt, calendar)
    : 0;
  if (unended > (allowed ?? schedule.logLateAfter ?? Infinity)) return stated(configuredGrid, true);
  if (allowed !== undefined) return stated(configuredGrid, secondsSinceLastStart(configuredGrid) > allowed);

  // A run of Tidemark's does not come from the scheduler, and so carries no schedule.
  const { schedule: text, scheduleZone } =
    (schedule.grid !== 'run' && (listing?.scheduleZone ? listing : runs.find((run) => run.schedule))) || {};
  if (text?.trim() === '@reboot') return { gridInferred: false, ...ON_DEMAND };
  const zone = scheduleZone === undefined ? undefined : canonicalZoneName(scheduleZone);
  const period = text && (zone || !scheduleZone) ? parseSchedulerPeriod(text) : undefined;
  if (period) {
    const grid = withDaysOff({ period, offset: 0 }, schedule);
    const late =
      typeof period === 'number'
        ? secondsSinceLastStart() > period + START_DELAY_LIMITS_SECONDS.least
        : hasMissedScheduledStart(last, grid, clock, undefined, zone);
    return stated(grid, idle && late);
  }

  const cadence = findCadenceOfRuns(logSummary, schedule, clock);
  const { late, lateness } = judgeByCadence(cadence, schedule, last ? secondsSinceLastStart() : 0);
  const inferred = cadence && schedule.grid !== 'run' ? nearestPeriod(cadence.gap) : undefined;
  return {
    grid: inferred === undefined ? undefined : withDaysOff({ period: inferred, offset: 0 }, schedule),
    gridInferred: inferred !== undefined,
    late: idle && late,
    lateness,
  };
}

function secondsInDaysOff(from: Timestamp, to: Timestamp, grid: PeriodGrid): number {
  const span = { start: truncateToSecond(from), end: laterOf(truncateToSecond(from), truncateToSecond(to)) };
  return secondsBetween(span.start, span.end) - secondsWithoutDaysOff(span, grid);
}

/** How many seconds after its time a start counts as missed, where the next one is due `period` seconds later. */
export const allowedStartDelay = (period: number): number =>
  Math.min(Math.max(period / 2, START_DELAY_LIMITS_SECONDS.least), START_DELAY_LIMITS_SECONDS.most);

/**
 * Whether a scheduled start since the last run is overdue by more than `margin` seconds. `zone` is the time zone of the
 * cron expression, if it differs from the log's.
 */
function hasMissedScheduledStart(
  last: Run | undefined,
  grid: PeriodGrid,
  logClock: Clock,
  margin?: number,
  zone?: string,
): boolean {
  if (!last?.startedAt) return true;
  const seen = laterOf(
    addSeconds(truncateToSecond(last.startedAt), MAX_EARLY_START_SECONDS),
    truncateToSecond(last.endedAt ?? last.startedAt),
  );
  const clock = zone ? { zone, utc: logClock.utc, now: utcToWallTime(logClock.utc, zone) } : logClock;
  const next = periodStartAfter(zone ? utcToWallTime(latestUtcOfLocalTime(seen, logClock), zone) : seen, grid, 1);
  const [missed] = partsWithoutDaysOff({ start: next, end: truncateToSecond(clock.now) }, grid);
  if (!missed) return false;
  const defaultMargin = allowedStartDelay(secondsBetween(missed.start, periodStartAfter(missed.start, grid, 1)));
  return ageInSeconds(skipDaylightSavingGap(missed.start, clock.zone), clock) > (margin ?? defaultMargin);
}

function latestUtcOfLocalTime(time: Time, { zone, now, utc }: Clock): Time {
  return zone ? utcTimesOf(time, zone)[1] : addSeconds(time, Math.round(secondsBetween(now, utc)));
}

/** The periods that a guess chooses from: common lengths that are also valid for the config's `every` setting. */
const CANDIDATE_PERIODS: Period[] = [
  ...[10, 15, 20, 30].filter(isValidPeriodLength),
  ...Array.from({ length: DAY / MINUTE }, (_, index) => (index + 1) * MINUTE).filter(isValidPeriodLength),
  WEEK,
  ...CALENDAR_PERIODS,
];

function nearestPeriod(gap: number): Period | undefined {
  const errorOf = (period: Period) => Math.abs(gap / periodLengthSeconds({ period, offset: 0 }) - 1);
  return CANDIDATE_PERIODS.filter((period) => errorOf(period) <= MAX_PERIOD_ERROR).toSorted(
    (a, b) => errorOf(a) - errorOf(b),
  )[0];
}

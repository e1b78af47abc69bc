// Learns from a session's past runs when the next one is to be expected, for a session whose schedule is not stated.
import { binarySearchFirst, gapsBetween, lowerMedianOf } from '../collections';
import { ageInSeconds, type Clock } from '../time/clock';
import { DAY, HOUR, MINUTE, WEEK } from '../time/duration';
import { FIRST_MONDAY_EPOCH_SECONDS, secondsWithoutDaysOff, type DaysOff } from '../time/grid';
import { nextMonthlyTime } from '../time/monthly';
import { fromEpochSeconds, toEpochSeconds, type Timestamp } from '../time/time';

/** No scheduler is taken to start a job more often than this. Runs that are closer together are one batch. */
const MIN_GAP_SECONDS = 10;
/** The newest runs are tried alone first, so that a job whose schedule has changed is held to its new one. */
const RECENT_RUNS = 10;
/** How many earlier weeks, or days, are asked what followed a run at this time. */
const CYCLES_COMPARED = 5;
const MAX_RUNS_SINCE_OUTAGE = 3;
const WEEKEND = [5, 6];

/**
 * Gaps are even if at least `share` of at least `gaps` lie between `least` and `most` times their median. The fewer the
 * gaps, the closer they must agree, so that runs started at random seldom pass.
 */
const EVEN_GAPS = [
  { gaps: 3, share: 1, least: 0.9, most: 1.11 },
  { gaps: 5, share: 2 / 3, least: 0.8, most: 1.25 },
];
/** The same for a job that has no period, but never waits much longer than usual. */
const BOUNDED_GAPS = [
  { gaps: 9, share: 1, least: 0.4, most: 1.9 },
  { gaps: 30, share: 0.85, least: 0.3, most: 1.9 },
];

export interface Cadence {
  /** The median time between two runs, in seconds. */
  gap: number;
  /** Undefined if it depends on whether the job runs at weekends, which its runs do not show. */
  late: boolean | undefined;
}

export interface CadenceInput {
  /** When the regular runs started, in any order. */
  starts: readonly Timestamp[];
  /** The newest start of any run, a retry included. */
  last: Timestamp;
  clock: Clock;
  except: DaysOff | undefined;
  /** How many gaps may pass between one of these times and the run that writes it. */
  lagGaps?: number;
}

/** The session's cadence, and whether a run is overdue by it. Undefined if its runs show no steady cadence. */
export function findCadence({ starts, last, clock, except, lagGaps = 0 }: CadenceInput): Cadence | undefined {
  const times = [...new Set(starts.map(toEpochSeconds))].toSorted((a, b) => a - b);
  const pace = measurePace(times.slice(-RECENT_RUNS)) ?? measurePace(times) ?? paceBeforeOutage(times);
  if (!pace) return undefined;
  const from = toEpochSeconds(last);
  const now = from + ageInSeconds(last, clock);
  // A job that is put off over a weekend or a holiday would not have kept to one day of the month.
  const monthly = !except && lagGaps === 0 && from === times.at(-1) && nextMonthlyTime(times);
  if (monthly) return { gap: pace.gap, late: now > monthly + (WEEKEND.includes(weekdayOf(monthly)) ? 3 * DAY : DAY) };
  const isLate = (daysOff: DaysOff | undefined) =>
    now > nextRunOnWorkingDay(from, times, pace, daysOff, now) + pace.margin + lagGaps * pace.gap;

  const isWeekendUnseen =
    !except && from - (times[0] ?? from) < WEEK && !times.some((time) => WEEKEND.includes(weekdayOf(time)));
  const late = isLate(except);
  const isInDoubt = late && isWeekendUnseen && !isLate({ weekdays: WEEKEND, dates: [] });
  return { gap: pace.gap, late: isInDoubt ? undefined : late };
}

const quantile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.floor(values.length * share)] ?? 0;
const weekdayOf = (time: number) => Math.floor((time - FIRST_MONDAY_EPOCH_SECONDS) / DAY) % 7;

/** The index of the first of the sorted `times` that is later than `time`, or their count if none is. */
const indexAfter = (times: number[], time: number) =>
  binarySearchFirst(0, times.length, (at) => (times[at] ?? 0) > time);

/** Whether this share of the runs came at the time of a run one cycle before, as those at 09:00 and 17:00 do. */
function repeatsEvery(cycle: number, times: number[], tolerance: number, share: number): boolean {
  const compared = times.filter((time) => time - cycle + tolerance >= (times[0] ?? time));
  const repeated = compared.filter(
    (time) => indexAfter(times, time - cycle - tolerance) < indexAfter(times, time - cycle + tolerance),
  );
  return compared.length >= 5 && repeated.length >= compared.length * share;
}

interface Pace {
  gap: number;
  /** The next run is not expected sooner than this after the last. */
  wait: number;
  /** How far a run may lie from its counterpart of an earlier day or week. */
  jitter: number;
  /** How long after it is expected a run counts as missed. */
  margin: number;
}

/** Undefined if the runs at these sorted times are not steady. */
function measurePace(times: number[]): Pace | undefined {
  const gaps = gapsBetween(times);
  const gap = lowerMedianOf(gaps);
  if (gap < MIN_GAP_SECONDS) return undefined;
  const fits = ({ gaps: count, share, least, most }: (typeof EVEN_GAPS)[number]) =>
    gaps.length >= count &&
    gaps.filter((each) => each >= gap * least && each <= gap * most).length >= gaps.length * share;
  const marginFor = (spread: number) =>
    Math.max(2 * MINUTE, Math.min(gap / 2, Math.max(HOUR, Math.min(gap / 4, 3 * DAY), 2 * spread)));

  const isEven = EVEN_GAPS.some(fits);
  const withoutPauses = gaps.filter((each) => each <= gap * 1.9);
  const longGap = quantile(withoutPauses, 0.9);
  const repeats = (share: number) =>
    [DAY, WEEK].some((cycle) => repeatsEvery(cycle, times, Math.min(gap / 6, 2 * HOUR), share));
  // Monday, Wednesday and Friday pass for even gaps, but the long one is expected only after Friday.
  if (isEven ? longGap > gap * 1.25 && repeats(0.9) : repeats(0.75)) {
    const shortGap = quantile(gaps, 0.1);
    return { gap, wait: Math.max(shortGap, MIN_GAP_SECONDS), jitter: shortGap / 2, margin: marginFor(0) };
  }
  if (!isEven && !BOUNDED_GAPS.some(fits)) return undefined;
  return { gap, wait: longGap, jitter: gap / 2, margin: marginFor(longGap - gap) };
}

/** One long stop, and the runs by hand that ended it, would outweigh the few even gaps of a young session. */
function paceBeforeOutage(times: number[]): Pace | undefined {
  const gaps = gapsBetween(times);
  const outage = gaps.indexOf(Math.max(...gaps));
  const isRecent = gaps.length - outage <= MAX_RUNS_SINCE_OUTAGE;
  return isRecent && (gaps[outage] ?? 0) > 2 * lowerMedianOf(gaps)
    ? measurePace(times.slice(0, outage + 1))
    : undefined;
}

/** The first run to be expected after `from` that is not on a day off. It looks no further than `limit`. */
function nextRunOnWorkingDay(from: number, times: number[], pace: Pace, except: DaysOff | undefined, limit: number) {
  let next = nextRunAfter(from, times, pace);
  while (except && next < limit) {
    const day = Math.floor(next / DAY) * DAY;
    const span = { start: fromEpochSeconds(day), end: fromEpochSeconds(day + DAY) };
    if (secondsWithoutDaysOff(span, { period: DAY, offset: 0, except }) > 0) break;
    next = nextRunAfter(Math.max(next, day + DAY - pace.wait), times, pace);
  }
  return next;
}

/**
 * When the run after one at `from` is to be expected: one gap later, unless the job paused at this time in earlier
 * weeks or, if it is under a week old, on earlier days. So a night or a weekend excuses only a night or a weekend.
 */
function nextRunAfter(from: number, times: number[], { gap, wait, jitter }: Pace): number {
  for (const cycle of [WEEK, DAY].filter((each) => each > 1.2 * gap)) {
    const followers = Array.from({ length: CYCLES_COMPARED }, (_, index) => (index + 1) * cycle).flatMap((ago) => {
      const index = indexAfter(times, from - ago + jitter);
      const [before, after] = [times[index - 1], times[index]];
      return before !== undefined && after !== undefined && after - before < cycle ? after + ago : [];
    });
    if (followers.length > 0) return Math.max(from + wait, quantile(followers, 0.5));
  }
  return from + wait;
}

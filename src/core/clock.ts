import { lineAtOrBefore, type Grid } from './grid';
import { addSeconds, momentsOf, pastForGood, secondsBetween, wholeSecond, type Stamp, type Time } from './time';

/** One reading of a database's clock. */
export interface Clock {
  /** Wall time in the log's zone. */
  now: Stamp;
  utc: Stamp;
  /** The IANA zone of `now`, where it is known. */
  zone?: string;
}

// Zone rules are slow, and hundreds of sessions ask about one reading.
const settledTimes = new WeakMap<Clock, Map<number, Time>>();

/** The latest time that may be loaded now. Without a grid it is not rounded. */
export function frontierOf(clock: Clock, settle: number, grid: Grid | undefined): Time {
  const known = settledTimes.get(clock) ?? new Map<number, Time>();
  const settled =
    known.get(settle) ??
    (clock.zone ? pastForGood(addSeconds(clock.utc, -settle), clock.zone) : addSeconds(clock.now, -settle));
  settledTimes.set(clock, known.set(settle, settled));
  return grid ? lineAtOrBefore(settled, grid, clock.zone) : settled;
}

/** Seconds since a stamp. A change of daylight saving must not make a fresh heartbeat look an hour old. */
export function ageOf(stamp: Stamp, clock: Clock): number {
  if (!clock.zone) return Math.max(0, secondsBetween(stamp, clock.now));
  const ages = momentsOf(stamp, clock.zone).map((moment) => secondsBetween(moment, wholeSecond(clock.utc)));
  return ages.findLast((age) => age >= 0) ?? 0;
}

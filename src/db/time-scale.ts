// The three ways in which a column can say when: as a time, as a count since 1970, or as digits.
import { firstPassing } from '../core/collections';
import { DAY } from '../core/duration';
import { addSeconds, compact, fromSeconds, momentsOf, startOfDay, toSeconds, wallTime, type Time } from '../core/time';
import type { TimeFormat } from '../core/time-format';
import type { Column, Dialect } from './dialect';
import { quote } from './names';
import { join, raw, sql, type Sql } from './sql';

export interface TimeScale {
  /** The least value of the column that is at or after a time. The column itself is not converted, so its index serves. */
  bound(this: void, time: Time): Sql;
  /** Texts of one width that sort as times do: an expression for a row's, and one for each of some bounds. */
  marks(this: void, bounds: Time[]): { ofRow: Sql; ofBounds: string[] };
}

/** From the coarsest. The server groups rows no finer than the bounds need. */
const PRECISIONS = [
  { mask: 'YYYYMMDD', width: 8 },
  { mask: 'YYYYMMDDHH24', width: 10 },
  { mask: 'YYYYMMDDHH24MI', width: 12 },
];
const SECONDS = { mask: 'YYYYMMDDHH24MISS', width: 14 };

function coarsest(times: Time[]) {
  const digits = times.map(compact);
  const precision = PRECISIONS.find(({ width }) => digits.every((each) => Number(each.slice(width)) === 0)) ?? SECONDS;
  return { ...precision, ofBounds: digits.map((each) => each.slice(0, precision.width)) };
}

/** A zone's wall times repeat, so a column that has a zone is compared in UTC, if the `zone` of its bounds is known. */
export function nativeScale(column: Column, dialect: Dialect, zone: string | undefined): TimeScale {
  const { name, type } = column;
  const moment = (time: Time) => (zone ? firstReached(time, zone) : time);
  return {
    bound(time) {
      const value = dialect.fromText(`${moment(time)}.000000`, type, zone && 'UTC');
      return dialect.comparable?.(value, column) ?? value;
    },
    marks(bounds) {
      const { mask, ofBounds } = coarsest(bounds.map(moment));
      return { ofRow: dialect.formatTime(quote(name), type, mask, zone && 'UTC'), ofBounds };
    },
  };
}

/** Added to a count of seconds, this gives twelve digits for any year from 1 to 9999. */
const TWELVE_DIGITS = 200_000_000_000;

export function epochScale({ name }: Column, dialect: Dialect, zone: string, perSecond: number): TimeScale {
  const seconds = (time: Time) => toSeconds(firstReached(time, zone));
  const counted = sql`floor(${quote(name)} / ${raw(`${perSecond}.0`)}) + ${raw(String(TWELVE_DIGITS))}`;
  return {
    // A literal takes whichever type it fits, where a bind would take the column's, which 2200 can overflow.
    bound: (time) => raw(String(seconds(time) * perSecond)),
    marks: (bounds) => ({
      ofRow: dialect.toText(sql`(${counted})`, 'number'),
      ofBounds: bounds.map((time) => String(seconds(time) + TWELVE_DIGITS)),
    }),
  };
}

/** `format` is sortable, and has either seconds or no time of day. */
export function digitScale({ name, type }: Column, dialect: Dialect, format: TimeFormat): TimeScale {
  const rounded = (time: Time) => (format.hasSeconds ? time : startOfDay(addSeconds(time, DAY - 1)));
  const text = dialect.toText(quote(name), type);
  const fields = format.fields.map(({ at, length }) => sql`substr(${text}, ${raw(`${at + 1}, ${length}`)})`);
  return {
    bound(time) {
      const written = format.write(rounded(time));
      return type === 'number' ? raw(written) : dialect.fromText(written, type);
    },
    marks(bounds) {
      const { width, ofBounds } = coarsest(bounds.map(rounded));
      return { ofRow: sql`substr(${join(fields, ' || ')}, 1, ${raw(String(width))})`, ofBounds };
    },
  };
}

/**
 * The first moment, in UTC, at which a zone's clocks show `wall` or later. A database's own conversion would not do:
 * around a change of the clocks it puts bounds out of order, or in the future, and rows would be doubled or missed.
 */
function firstReached(wall: Time, zone: string): Time {
  const [first, last] = momentsOf(wall, zone);
  if (wallTime(first, zone) === wall) return first;
  return fromSeconds(firstPassing(toSeconds(first), toSeconds(last), (at) => wallTime(fromSeconds(at), zone) >= wall));
}

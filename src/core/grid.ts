import { DAY, parseDuration, spellDuration, WEEK } from './duration';
import type { Interval } from './interval';
import {
  addSeconds,
  earlier,
  fromSeconds,
  later,
  secondsBetween,
  skippedAround,
  toSeconds,
  unskipped,
  type Time,
} from './time';

/** A period in seconds, or a calendar month. */
export type Period = number | 'month';

/** The lines on which windows begin and end. */
export interface Grid {
  period: Period;
  offset: number;
}

/** Shorter windows could take the key of a guard or an anchor. */
const SHORTEST_PERIOD = 10;
export const FIRST_MONDAY = 4 * DAY;

function isPeriod(seconds: number): boolean {
  return Number.isInteger(seconds) && seconds >= SHORTEST_PERIOD && (DAY % seconds === 0 || seconds === WEEK);
}

export function parsePeriod(text: string): Period | undefined {
  if (/^\s*1\s*mo\s*$/i.test(text)) return 'month';
  const seconds = parseDuration(text);
  return seconds !== undefined && isPeriod(seconds) ? seconds : undefined;
}

export const spellPeriod = (period: Period): string => (period === 'month' ? '1mo' : spellDuration(period));

/** The number of the period that holds a time. */
function periodAt(time: Time, { period, offset }: Grid): number {
  const seconds = toSeconds(time) - offset;
  if (period !== 'month') return Math.floor((seconds - FIRST_MONDAY) / period);
  const shifted = fromSeconds(seconds);
  return Number(shifted.slice(0, 4)) * 12 + Number(shifted.slice(5, 7)) - 1;
}

function startOfPeriod(index: number, { period, offset }: Grid): Time {
  if (period !== 'month') return fromSeconds(index * period + FIRST_MONDAY + offset);
  const month = `${String(Math.floor(index / 12)).padStart(4, '0')}-${String((index % 12) + 1).padStart(2, '0')}`;
  return fromSeconds(toSeconds(`${month}-01 00:00:00`) + offset);
}

/** The grid line `periods` after the one at or before `time`. */
export function stepOnGrid(time: Time, grid: Grid, periods: number): Time {
  return startOfPeriod(periodAt(time, grid) + periods, grid);
}

export const floorToGrid = (time: Time, grid: Grid): Time => stepOnGrid(time, grid, 0);

/** The start of the window that holds `time`. Lines in a skipped hour count as one, at its end. */
export function lineAtOrBefore(time: Time, grid: Grid, zone: string | undefined): Time {
  const skipped = skippedAround(time, zone);
  return unskipped(floorToGrid(skipped ? addSeconds(skipped.start, -1) : time, grid), zone);
}

/** How many periods an interval touches. Without a grid it is one. */
export function periodsIn({ start, end }: Interval, grid: Grid | undefined): number {
  if (start >= end) return 0;
  if (!grid) return 1;
  return periodAt(end, grid) - periodAt(start, grid) + (floorToGrid(end, grid) === end ? 0 : 1);
}

/**
 * Cuts an interval on the grid, oldest first, and never inside an hour that `zone` skips. It is lazy because an interval
 * can hold millions of periods.
 */
export function* cutOnGrid(span: Interval, grid: Grid | undefined, periods = 1, zone?: string): Generator<Interval> {
  for (let start = span.start; unskipped(start, zone) < span.end;) {
    const line = grid && stepOnGrid(unskipped(start, zone), grid, periods);
    const end = line ? earlier(unskipped(line, zone), span.end) : span.end;
    yield { start, end };
    start = end;
  }
}

/** A guess at the grid from a session's newest windows, for viewing only. */
export function inferGrid(windows: readonly Interval[]): Grid | undefined {
  const real = windows.filter(({ start, end }) => start < end);
  const lengths = real.map(({ start, end }) => secondsBetween(start, end));
  const last = real.map(({ end }) => end).reduce(later, '');
  // A length that occurs once, and not last, is a part of a period: a first window, or one after a new watermark.
  const usual = lengths.filter(
    (length, index) =>
      real.length < 4 || real[index]?.end === last || lengths.indexOf(length) !== lengths.lastIndexOf(length),
  );
  const periods: Period[] = [...new Set(usual.filter(isPeriod))].toSorted((a, b) => a - b);
  if (lengths.some((length) => length >= 28 * DAY && length <= 31 * DAY)) periods.push('month');

  const grids = periods.flatMap((period) =>
    real.map(({ end }) => ({ period, offset: secondsBetween(floorToGrid(end, { period, offset: 0 }), end) })),
  );
  const onGrid = (time: Time, grid: Grid) => floorToGrid(time, grid) === time;
  return grids.find((grid) => {
    const fitting = real.filter(({ start, end }) => onGrid(start, grid) && onGrid(end, grid));
    return fitting.length * 2 > real.length;
  });
}

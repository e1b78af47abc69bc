// Reads the schedules that schedulers store, and places them in a log's time zone.
import { errorMessageOf } from '../messages/errors';
import { parseCron } from './cron';
import { HOUR, MINUTE } from './duration';
import { floorToPeriodStart, isValidPeriodLength, type Period, type PeriodGrid } from './grid';
import { secondsBetween, type Time } from './time';

/**
 * Parses a cron expression, with pg_cron's extensions `10 seconds` and `$` (last day of the month). Undefined for text
 * that has no period, such as `@reboot`.
 */
export function parseSchedulerPeriod(text: string): Period | undefined {
  const period = readSchedule(text);
  return typeof period === 'string' ? undefined : period;
}

/** Why a stored schedule cannot be read. Undefined if it can, or if it is a word that names no period. */
export function whyScheduleIsNotRead(text: string): string | undefined {
  const period = readSchedule(text);
  return typeof period === 'string' && /\s/.test(text.trim()) ? period : undefined;
}

/** A string is the reason why the text is no schedule. */
function readSchedule(text: string): number | { cron: string } | string {
  const [, seconds] = /^\s*([1-9]\d*)\s*seconds?\s*$/i.exec(text) ?? [];
  if (seconds) return Number(seconds);
  try {
    return { cron: parseCron(text.replace('$', 'L')) };
  } catch (error) {
    return errorMessageOf(error);
  }
}

/** How far apart two zones can be, nearest first. */
const ZONE_DIFFERENCES = Array.from(
  { length: (26 * HOUR) / (15 * MINUTE) + 1 },
  (_, step) => step * 15 * MINUTE,
).flatMap((seconds) => (seconds === 0 ? 0 : [seconds, -seconds]));

const isPeriodStart = (time: Time, grid: PeriodGrid): boolean => floorToPeriodStart(time, grid) === time;

/**
 * The periods of a schedule whose zone is not known, shifted so that `firing` is the start of one. Of several such
 * shifts, the one that fits most of the `earlier` firings is taken. Undefined if none fits.
 */
export function fitScheduleToFirings(text: string, firing: Time, earlier: readonly Time[]): PeriodGrid | undefined {
  const period = parseSchedulerPeriod(text);
  if (period === undefined) return undefined;
  if (typeof period === 'number') {
    if (!isValidPeriodLength(period)) return undefined;
    return { period, offset: secondsBetween(floorToPeriodStart(firing, { period, offset: 0 }), firing) };
  }
  const fits = (grid: PeriodGrid) => earlier.filter((time) => isPeriodStart(time, grid)).length;
  let best: { grid: PeriodGrid; count: number } | undefined;
  for (const offset of ZONE_DIFFERENCES) {
    const grid = { period, offset };
    const count = isPeriodStart(firing, grid) ? fits(grid) : -1;
    if (count > (best?.count ?? -1)) best = { grid, count };
    if (count === earlier.length) break;
  }
  return best?.grid;
}

/**
 * A schedule in another zone than the log's fires an hour earlier for part of the year. If one of its `firings` shows
 * that, its periods are moved to the earlier time, so that each of them holds one run all year round.
 */
export function allowForDaylightSaving(grid: PeriodGrid, firings: readonly Time[]): PeriodGrid {
  const earlier = { ...grid, offset: grid.offset - HOUR };
  const early = firings.filter((time) => isPeriodStart(time, earlier));
  return early.length > 0 && !early.some((time) => isPeriodStart(time, grid)) ? earlier : grid;
}

import { DAY } from './duration';

const MIN_MONTHS = 4;

/** The next of `times`, in epoch seconds and oldest first, if the last ones came on one day of each month, or on its last. */
export function nextMonthlyTime(times: number[]): number | undefined {
  const recent = times.slice(-MIN_MONTHS);
  const dates = recent.map((time) => new Date(time * 1000));
  const [first, last] = [dates[0], recent[MIN_MONTHS - 1]];
  if (!first || last === undefined) return undefined;
  const day = Math.max(...dates.map((date) => date.getUTCDate()));
  const dayAfter = (months: number) => {
    const [year, month] = [first.getUTCFullYear(), first.getUTCMonth() + months];
    return Math.min(Date.UTC(year, month, day), Date.UTC(year, month + 1, 0)) / 1000;
  };
  const keepsDay = recent.every((time, at) => time - (time % DAY) === dayAfter(at));
  return keepsDay ? dayAfter(MIN_MONTHS) + (last % DAY) : undefined;
}

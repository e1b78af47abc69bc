export const MINUTE = 60;
export const HOUR = 3600;
export const DAY = 86_400;
export const WEEK = 7 * DAY;

const UNITS: Record<string, number> = { w: WEEK, d: DAY, h: HOUR, m: MINUTE, s: 1, ms: 0.001 };
const PART = /(\d+(?:\.\d+)?)\s*(ms|[wdhms])\s*/g;

/** Whether a text such as `1M` could mean months as well as minutes. */
export const mayMeanMonths = (text: string): boolean => /^\s*(1|2|3|6|12)\s*M\s*$/.test(text);

/** Seconds in a duration such as `90s`, `1h30m` or `2d`; undefined if it is none. */
export function parseDuration(text: string): number | undefined {
  const spelled = text.trim().toLowerCase();
  if (spelled === '' || mayMeanMonths(text) || spelled.replace(PART, '') !== '') return undefined;
  return [...spelled.matchAll(PART)].reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
}

/** An exact duration, as the config spells it. */
export function spellDuration(seconds: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, each]) => seconds >= each && seconds % each === 0) ?? ['s', 1];
  return `${seconds / size}${unit}`;
}

/** A rounded duration for people to read. */
export function describeDuration(seconds: number): string {
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 90 * MINUTE) return `${Math.round(seconds / MINUTE)} min`;
  if (seconds < 3 * DAY) return `${Math.round(seconds / HOUR)} h`;
  return `${Math.round(seconds / DAY)} d`;
}

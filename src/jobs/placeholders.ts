import type { Interval } from '../core/interval';
import { compact, dateOf, type Time } from '../core/time';

/** What stands for each `{name}`. */
export type Placeholders = Record<string, string>;

const PLACEHOLDER = /\{(\w+(?::\w+)?)\}/g;
const BOUND = /\{(?:start|end)(?::(?:compact|date|iso))?\}/;

const spellings = (name: string, time: Time): Placeholders => ({
  [name]: time,
  [`${name}:compact`]: compact(time),
  [`${name}:date`]: dateOf(time),
  [`${name}:iso`]: time.replace(' ', 'T'),
});

/** `{session}`, and every spelling of `{start}` and `{end}`. Without a window the bounds are empty. */
export function placeholders(session: string, window: Interval | undefined): Placeholders {
  return { session, ...spellings('start', window?.start ?? ''), ...spellings('end', window?.end ?? '') };
}

/** One pass, so that a value which holds braces stays text. Braces that name no value stay too. */
export function fill(text: string, values: Placeholders): string {
  return text.replace(PLACEHOLDER, (whole, name: string) =>
    Object.hasOwn(values, name) ? String(values[name]) : whole,
  );
}

export const namesBound = (text: string): boolean => BOUND.test(text);

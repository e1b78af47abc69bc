// Reads and changes settings as plain values. They may be as the user wrote them, so nothing is assumed of their form.
import { isDeepStrictEqual } from 'node:util';
import type { SettingChange } from './edit';

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const keysOf = (value: unknown): string[] => (isObject(value) ? Object.keys(value) : []);

export function valueAt(settings: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), settings);
}

/** The value at `path` as it would be typed. Empty if there is none. */
export function textAt(settings: unknown, ...path: string[]): string {
  const value = valueAt(settings, ...path) ?? '';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** A copy of `settings` with the changes made. An object whose last key is removed goes with it. */
export function withChanges<T extends object>(settings: T, ...changes: SettingChange[]): T {
  return changes.reduce((edited, { path, value }) => (withValue(edited, path, value) ?? {}) as T, settings);
}

function withValue(settings: unknown, [key, ...rest]: string[], value: unknown): unknown {
  if (key === undefined) return value;
  if (value === undefined && valueAt(settings, key, ...rest) === undefined) return settings;
  const all = { ...(isObject(settings) ? settings : {}), [key]: withValue(valueAt(settings, key), rest, value) };
  const entries = Object.entries(all).filter(([, each]) => each !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The smallest changes that turn `before` into `after`. A list changes as a whole. */
export function changesBetween(before: unknown, after: unknown, path: string[] = []): SettingChange[] {
  if (!isObject(before) || !isObject(after)) return isDeepStrictEqual(before, after) ? [] : [{ path, value: after }];
  return [...new Set([...keysOf(before), ...keysOf(after)])].flatMap((key) =>
    changesBetween(valueAt(before, key), valueAt(after, key), [...path, key]),
  );
}

import { getOrCreate } from '../core/collections';
import { DAY } from '../core/time/duration';
import { NAMELESS_SESSION, type SessionSchedule } from '../core/model/session';
import { readDaysOff } from './except';
import type { LogConfig } from './schema';
import type { SessionConfig } from './session-schema';
import { verifyConfigFor } from './verify-schema';

export interface SessionSettings
  extends SessionSchedule, Pick<SessionConfig, 'expectRows' | 'job' | 'rerunJob' | 'verify'> {
  timeout: number;
  /** Whether the config sets `settle` and `timeout` explicitly. If not, callers may choose their own default. */
  stated: { settle: boolean; timeout: boolean };
  retries: number;
  retryAfter: number;
}

/** Whether a session's name matches a pattern in which `*` stands for any text. */
export function matchesWildcardPattern(pattern: string, name: string): boolean {
  const [head = '', ...rest] = pattern.split('*');
  const tail = rest.pop();
  if (tail === undefined) return pattern === name;
  let position = name.startsWith(head) ? head.length : Infinity;
  for (const part of rest) {
    const found = name.indexOf(part, position);
    position = found < position ? Infinity : found + part.length;
  }
  return position + tail.length <= name.length && name.endsWith(tail);
}

/** The sessions that the config lists by exact name, rather than by a pattern with `*`. */
export function configuredSessionNames(log: LogConfig): string[] {
  return Object.keys(log.sessions ?? {}).filter((key) => !key.includes('*'));
}

// Cached, because a config can name hundreds of sessions, and each is looked up many times.
const wildcardKeysCache = new WeakMap<object, string[]>();

/** A session's settings: those of each matching `*` pattern in file order, overridden by those under its exact name. */
export function mergedSessionConfig({ sessions = {} }: LogConfig, name: string): SessionConfig {
  const patterns = getOrCreate(wildcardKeysCache, sessions, () =>
    Object.keys(sessions).filter((key) => key.includes('*')),
  );
  const keys = patterns.filter((key) => matchesWildcardPattern(key, name));
  if (Object.hasOwn(sessions, name)) keys.push(name);
  const merged: SessionConfig = {};
  for (const key of keys) {
    const [earlier, own] = [merged.verify, sessions[key]?.verify];
    // The keys of "verify" are merged too, so that a pattern can name the tables and each session its own sums.
    Object.assign(merged, sessions[key], earlier && own && { verify: { ...earlier, ...own } });
  }
  // A job that a pattern gives to all sessions would be run for a name that no scheduler has.
  if (name === NAMELESS_SESSION) {
    const { job, rerunJob, verify } = sessions[name] ?? {};
    Object.assign(merged, { job, rerunJob, verify });
  }
  if (merged.verify) merged.verify = verifyConfigFor(merged.verify, name);
  return merged;
}

/** The key in the config's "sessions" object under which a session's setting is: its exact name or a `*` pattern. */
export function sessionKeyDefining(setting: keyof SessionConfig, { sessions = {} }: LogConfig, name: string): string {
  const keys = Object.keys(sessions).filter((key) => sessions[key]?.[setting] && matchesWildcardPattern(key, name));
  return keys.includes(name) ? name : (keys.at(-1) ?? name);
}

/** A session's settings with defaults filled in. `folder` is the folder of tidemark.json. */
export function resolveSessionSettings(log: LogConfig, name: string, folder: string): SessionSettings {
  const { every, offset = 0, except, ...given } = mergedSessionConfig(log, name);
  return {
    ...given,
    grid: every === undefined || every === 'run' ? every : { period: every, offset },
    except: except && readDaysOff(except, folder),
    periodsPerRun: given.periodsPerRun ?? 1,
    settle: Math.ceil(given.settle ?? 0),
    logLateAfter: name === NAMELESS_SESSION ? Infinity : log.lateAfter,
    stuckAfter: given.stuckAfter ?? log.stuckAfter,
    timeout: given.timeout ?? DAY,
    stated: { settle: given.settle !== undefined, timeout: given.timeout !== undefined },
    retries: given.retries ?? 0,
    retryAfter: given.retryAfter ?? 30,
    muted: given.muted ?? false,
  };
}

import type { ReadyBy } from '../health/deadline/ready-by';
import { configError } from '../messages/errors';
import { HOUR } from '../time/duration';
import { inferPeriodGrid, type DaysOff, type PeriodGrid } from '../time/grid';
import { formatInterval, type Interval } from '../time/interval';
import type { Time } from '../time/time';

/** A session's scheduling settings, with defaults filled in. Durations are in seconds. */
export interface SessionSchedule {
  /**
   * How time is divided into periods, from the config's `every`. `'run'` means no fixed periods: each run loads all the
   * data that is available.
   */
  grid: PeriodGrid | 'run' | undefined;
  /** The days on which no load is expected. A string is an error message: the file that lists them cannot be read. */
  except?: DaysOff | string;
  /** Each row of the log names one period (such as a business date), so a window never spans several periods. */
  discrete?: boolean;
  periodsPerRun: number;
  /** How long to wait after a window's end before loading it, so that late source rows are included. */
  settle: number;
  firstStart?: Time;
  /** Infinity for a session that runs on demand. */
  lateAfter?: number;
  /** The log's "lateAfter". It applies only if the session has neither a schedule nor a cadence. */
  logLateAfter?: number;
  readyBy?: ReadyBy;
  stuckAfter?: number;
  muted: boolean;
}

/** Adds the session's days off to its period grid. Throws if the file that lists them could not be read. */
export function withDaysOff(grid: PeriodGrid, { except, discrete }: SessionSchedule): PeriodGrid {
  if (typeof except === 'string') throw configError(except, { setting: 'except' });
  return { ...grid, ...(except && { except }), ...(discrete && { discrete }) };
}

export function configuredPeriodGrid(schedule: SessionSchedule): PeriodGrid | undefined {
  return typeof schedule.grid === 'object' ? withDaysOff(schedule.grid, schedule) : undefined;
}

/** The periods set by the config's `every` or, if that is absent, the periods guessed from the newest windows. */
export function configuredOrInferredGrid(
  schedule: SessionSchedule,
  windows: readonly Interval[],
): PeriodGrid | undefined {
  const guess = schedule.grid === undefined ? inferPeriodGrid(windows) : undefined;
  return guess ? withDaysOff(guess, schedule) : configuredPeriodGrid(schedule);
}

/** The seconds after which a run counts as stuck. Default: twice its usual duration, and at least an hour. */
export const secondsUntilRunIsStuck = ({ stuckAfter }: SessionSchedule, usualSeconds = 0): number =>
  stuckAfter ?? Math.max(HOUR, 2 * usualSeconds);

/** The session of the rows whose name is NULL. */
export const NAMELESS_SESSION = '-';

/** A session, by the key of its log in tidemark.json and its name in that log. */
export interface SessionId {
  log: string;
  session: string;
}

export const sessionKeyOf = ({ log, session }: SessionId): string => JSON.stringify([log, session]);

/** Copies only `log` and `session` out of a larger object. */
export const sessionIdOf = ({ log, session }: SessionId): SessionId => ({ log, session });

/** Prefixes a message with the session's name, unless the message already mentions the session. */
export function prefixWithSession(session: string, message: string): string {
  // Korean and Japanese put no blank between a name and the particle after it.
  const texts = [message, message.replace(/[\u3000-\ud7af\uff00-\uffef]/g, ' ')];
  const isNamed = (text: string) =>
    [' ', ': ', ', ', '. '].some((after) => ` ${text} `.includes(` ${session}${after}`));
  return texts.some(isNamed) ? message : `${session}: ${message}`;
}

/** Names a job run in a message: its session, followed by its window if it has one. */
export const formatSessionAndWindow = (session: string, window: Interval | undefined): string =>
  window ? `${session} ${formatInterval(window)}` : session;

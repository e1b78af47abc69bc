// Compares what a session has loaded with what its schedule says that it should have loaded.
import { ageInSeconds, latestLoadableTime, type Clock } from '../time/clock';
import { divideIntoStateSpans, listFailedSpans, type Coverage, type WindowState } from './coverage';
import type { Deadline } from '../model/deadline';
import { findTwiceLoadedIntervals, splitFutureRows } from './done-rows';
import { DAY } from '../time/duration';
import {
  cutAtPeriodBoundaries,
  floorToPeriodStart,
  periodLengthSeconds,
  partsWithoutDaysOff,
  countPeriodsIn,
  type PeriodGrid,
} from '../time/grid';
import type { Interval } from '../time/interval';
import { windowOf } from '../model/history';
import { findCadenceOfRuns, judgeByCadence, ON_DEMAND, type Lateness } from './lateness';
import type { InPeriodStarts } from './in-period';
import type { SessionListing } from '../model/listing';
import type { HistorySummary } from './notes';
import { findLastEndedRun, watermarkOf, type LogSummary } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { configuredOrInferredGrid, withDaysOff, type SessionSchedule } from '../model/session';
import { judgeStandstill } from './standstill';
import { isLiveRunOfAnotherProgram, type ActiveRun } from './stuck';
import { earlierOf, secondsBetween, truncateToSecond, type Time } from '../time/time';
import { findPeriodAndLateness } from './timetable';

/** Unless the config sets `lateAfter`, a session is late once more than this many periods are waiting to be loaded. */
const MAX_DUE_PERIODS_BEFORE_LATE = 2;
const MIN_RUNS_FOR_MANY = 6;

export interface SessionProgressInput {
  logSummary: LogSummary;
  schedule: SessionSchedule;
  notes: HistorySummary;
  /** The clock of the database that holds the log table. */
  clock: Clock;
  /**
   * The clock that decides which data is due: the source database's if the job copies a table, and otherwise the log
   * database's. Undefined if it could not be read.
   */
  dataClock: Clock | undefined;
  active: ActiveRun[];
}

export interface SessionProgress extends Coverage, Lateness, InPeriodStarts {
  /** Why its scheduler starts no run of it. */
  inactive?: SessionListing['inactive'];
  /** Set if the session has a "readyBy". */
  deadline?: Deadline;
  /** Its runs stand for no period, although those of the log's other sessions may. */
  undated?: boolean;
  /**
   * How many seconds of data are due but not loaded, excluding days off. For a session without data windows, or a
   * late one with nothing due, the seconds since its last run started.
   */
  behindSeconds?: number;
  /**
   * The time from which the scheduler will continue: the latest end of a done window, even if that is in the future.
   */
  watermark?: Time;
  /** The end of the last period that may be loaded now. */
  frontier?: Time;
  grid?: PeriodGrid;
  /** The period was guessed from the log's rows, because the config does not set it. */
  gridInferred: boolean;
  /** The time zone of the session's windows, if known. */
  zone?: string;
  /** The intervals that were loaded twice, oldest first. A deliberate overlap of every window is not included. */
  overlaps: Interval[];
  /** The window of a done row that ends implausibly far in the future. It does not count as loaded. */
  future?: Interval;
  /** Only for runs that have no windows: how many of the newest finished runs failed, and out of how many. */
  recent?: { failed: number; of: number };
  failed: number;
  missing: number;
  due: number;
}

export function sessionProgressFromWindows(input: SessionProgressInput): SessionProgress {
  const { logSummary, schedule, notes, clock, dataClock, active } = input;
  const { firstStart } = schedule;
  const loaded = logSummary.newest.flatMap((run) => (run.isGuard || run.state === 'skipped' ? [] : (run.window ?? [])));
  const grid = configuredOrInferredGrid(schedule, loaded);
  const zone = dataClock?.zone;
  const now = truncateToSecond((dataClock ?? clock).now);
  const { done, future } = splitFutureRows(logSummary, now, grid);

  const tried = schedule.discrete
    ? [
        // A row that was made ahead, and still waits, is no try.
        ...logSummary.others.flatMap(({ window, state, endedAt, startedAt = endedAt }) =>
          window && window.start <= now && (state !== 'idle' || (startedAt && startedAt <= clock.now)) ? window : [],
        ),
        ...listDismissedWindows(notes, watermarkOf(logSummary)),
      ]
    : [];
  const start = watermarkOf({ done: [...done, ...tried], others: logSummary.others }) ?? firstStart;
  const backlog = measureBacklog(start, schedule, grid, dataClock);
  const { behindSeconds, frontier } = backlog;
  const byBacklog = judgeBacklog(input, grid, backlog);
  const seemsOnTime = byBacklog.lateness === 'inferred' && !byBacklog.late;
  const { late, lateness } =
    (seemsOnTime && behindSeconds && judgeStandstill(logSummary, schedule, behindSeconds)) || byBacklog;

  const canBeDue = (grid !== undefined || lateness === 'stated' || late) && Boolean(behindSeconds);
  const { spans, retried } = divideIntoStateSpans({
    logSummary: { done, others: logSummary.others },
    active,
    failures: notes.failures,
    future,
    tried,
    firstStart,
    grid,
    zone,
    frontier: canBeDue ? frontier : undefined,
  });
  const count = (state: WindowState) =>
    spans.reduce((sum, span) => sum + (span.state === state ? countPeriodsIn(span, grid) : 0), 0);
  const overlaps = findTwiceLoadedIntervals(done, logSummary);
  return {
    late,
    lateness,
    behindSeconds: late && !behindSeconds ? secondsSinceLastRun(logSummary, clock) : behindSeconds,
    watermark: watermarkOf(logSummary),
    frontier,
    grid,
    gridInferred: grid !== undefined && schedule.grid === undefined,
    zone,
    spans,
    retried,
    overlaps,
    future: future[0],
    failed: listFailedSpans({ spans, retried }).reduce((sum, span) => sum + countPeriodsIn(span, grid), 0),
    missing: count('missing'),
    due: count('due'),
  };
}

function secondsSinceLastRun({ newest }: LogSummary, clock: Clock): number | undefined {
  const last = newest.map(runTimeOf).find(Boolean);
  return last ? ageInSeconds(last, clock) : undefined;
}

/** A dismissed run keeps its row, so its scheduler does not come back for it. Before the watermark it is a gap anyway. */
const listDismissedWindows = ({ correctingEntries }: HistorySummary, watermark: Time = '') =>
  correctingEntries
    .flatMap((entry) => (entry.kind === 'delete-stuck' && windowOf(entry)) || [])
    .filter(({ end }) => end > watermark);

/**
 * For a session that has loaded up to `start`: how many seconds of data are due, up to what time it may load now
 * (`frontier`), and whether it is late.
 */
function measureBacklog(
  start: Time | undefined,
  schedule: SessionSchedule,
  grid: PeriodGrid | undefined,
  dataClock: Clock | undefined,
) {
  const { lateAfter } = schedule;
  const zone = dataClock?.zone;
  const settled = dataClock && latestLoadableTime(dataClock, schedule.settle, grid);
  const calendar = grid ?? withDaysOff({ period: DAY, offset: 0 }, schedule);
  const dueParts = start && settled ? partsWithoutDaysOff({ start, end: settled }, calendar, zone) : undefined;
  const behindSeconds = dueParts?.reduce((sum, part) => sum + secondsBetween(part.start, part.end), 0);
  // The time up to which the session may load now. It stops before any trailing days off, because those are loaded
  // later, together with the next working period.
  const frontier = grid && start && settled ? (dueParts?.at(-1)?.end ?? earlierOf(start, settled)) : settled;
  const late =
    lateAfter === undefined
      ? grid !== undefined && hasMorePeriodsThan(MAX_DUE_PERIODS_BEFORE_LATE, dueParts ?? [], grid, zone)
      : (behindSeconds ?? 0) > lateAfter;
  return { behindSeconds, frontier, late };
}

/** Whether a session of windows is late, and on what that rests. */
function judgeBacklog(
  { logSummary, schedule, clock, active }: SessionProgressInput,
  grid: PeriodGrid | undefined,
  { late, behindSeconds = 0 }: ReturnType<typeof measureBacklog>,
): Lateness {
  if (schedule.lateAfter === Infinity) return ON_DEMAND;
  const isStated = typeof schedule.grid === 'object';
  if (schedule.lateAfter !== undefined || (isStated && late)) return { late, lateness: 'stated' };
  const onTime: Lateness = { late: false, lateness: isStated ? 'stated' : 'inferred' };
  const isShort = grid && periodLengthSeconds(grid) < DAY;
  const isUpToDate = behindSeconds === 0 && !loadsEachWindowManyTimes(logSummary) && !loadsPeriodUnderWay(logSummary);
  if (grid && !late && (isShort || isUpToDate || active.length > 0)) return onTime;
  const cadence = findCadenceOfRuns(logSummary, schedule, clock);
  // Two periods of a day or more are too long to wait for a job whose usual time is known.
  if (grid && !late) return cadence?.late ? { late: true, lateness: 'inferred' } : onTime;
  if (!grid) {
    const verdict = judgeByCadence(cadence, schedule, behindSeconds);
    // A scheduler waits for a run in progress, so a missed start does not count until that run has ended.
    return verdict.lateness === 'inferred' && active.length > 0 ? { ...verdict, late: false } : verdict;
  }
  // Periods pile up over the night or the weekend of a job that does not run then. That is not late, if the job was
  // up to date when it last ran.
  const { window, startedAt = window?.end } = logSummary.newest.find(({ state }) => state === 'done') ?? {};
  const dueThen = window && startedAt && { start: window.end, end: floorToPeriodStart(startedAt, grid) };
  const wasBehind = !dueThen || hasMorePeriodsThan(MAX_DUE_PERIODS_BEFORE_LATE, [dueThen], grid, undefined);
  return { late: wasBehind || cadence?.late !== false, lateness: 'inferred' };
}

/** As an hourly job does that logs a business date. Its newest day is done long before it has had its last run. */
function loadsEachWindowManyTimes({ newest }: LogSummary): boolean {
  const ends = newest.flatMap(({ state, window }) => (state === 'done' && window?.end) || []);
  return ends.length >= MIN_RUNS_FOR_MANY && new Set(ends).size * 2 <= ends.length;
}

/** As a job does whose business date is the day of its run. That run is due long before its day is over. */
function loadsPeriodUnderWay({ newest, listing }: LogSummary): boolean {
  const done = newest.filter(({ state }) => state === 'done');
  const inside = done.filter(({ window, startedAt }) => window && startedAt && startedAt < window.end);
  return !listing && inside.length * 2 > done.length;
}

function hasMorePeriodsThan(periods: number, parts: Interval[], grid: PeriodGrid, zone: string | undefined): boolean {
  let count = 0;
  for (const part of parts) {
    const windows = cutAtPeriodBoundaries(part, grid, 1, zone);
    while (!windows.next().done) if (++count > periods) return true;
  }
  return false;
}

/**
 * The progress of a session whose runs have no windows. It is late if a start is overdue, and failed if its last run
 * failed.
 */
export function sessionProgressFromRuns({
  logSummary,
  schedule,
  clock,
  active,
}: SessionProgressInput): SessionProgress {
  const runs = logSummary.newest.filter((run) => run.state !== 'idle');
  const timetable = findPeriodAndLateness(logSummary, schedule, clock);
  const lastStart = (timetable.late && runs[0]?.previousEndedAt) || runs.map(runTimeOf).find(Boolean);
  const finished = runs.filter(({ state }) => state === 'done' || state === 'failed');
  const recent = { failed: finished.filter(({ state }) => state === 'failed').length, of: finished.length };
  const last = active.some(isLiveRunOfAnotherProgram) ? findLastEndedRun(runs) : runs[0];
  return {
    ...timetable,
    behindSeconds: lastStart ? ageInSeconds(lastStart, clock) : undefined,
    recent: recent.of > 0 ? recent : undefined,
    failed: last?.state === 'failed' ? 1 : 0,
    missing: 0,
    due: 0,
    spans: [],
    retried: [],
    overlaps: [],
  };
}

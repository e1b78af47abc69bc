// Gives the times of a sample their parts: when the run was, and what it loaded.
import { DAY, HOUR, MINUTE, WEEK } from '../../../core/time/duration';
import type { Dialect } from '../../../db/dialect';
import { wordsOf } from '../words';
import {
  bestOf,
  filledShare,
  groupRows,
  medianOf,
  shareOf,
  spanOf,
  weigh,
  type SampledColumn,
  type TimeColumn,
} from './columns';
import { isNotLoaded } from './files';
import { gapsOfRows, usualGapOf } from './steadiness';
import { storedLike, withFallbackTime } from './times';
import { suggests } from './vocabulary';
import { findWindow, type WindowTimes } from './windows';

export interface LogTimes extends WindowTimes {
  watermark?: TimeColumn;
  startedAt?: TimeColumn;
  endedAt?: TimeColumn;
}

/** The time by which one row is older than another. */
export const orderingTimeOf = ({ startedAt, end, period }: LogTimes): TimeColumn | undefined =>
  startedAt ?? end ?? period;

/** Leaves out times that are planned or tell of a failure, and those of a list of jobs, which are not a run's. */
export function timesOfRuns(rows: number[], times: TimeColumn[]): TimeColumn[] {
  const own = times.find(({ join, seconds }) => !join && seconds.some(Boolean));
  const isOfHeader = (time: TimeColumn) => {
    const { join, seconds } = time;
    if (!join || rows.length === 0) return true;
    const isOfLastRun = suggests(time, 'latest', 'updated') && !suggests(time, 'data');
    if (new Set(seconds).size < 2 || suggests(join.key, 'subject') || isOfLastRun) return false;
    if (!own) return suggests({ words: wordsOf(join.table) }, 'loading', 'record') || !suggests(time, 'created');
    // The key of a header moves on with time, while that of a job comes back.
    const spans = groupRows(rows, [join.key]).map((group) => spanOf(group.flatMap((row) => own.seconds[row] ?? [])));
    return (medianOf(spans) ?? 0) < DAY;
  };
  return times.filter((time) => !suggests(time, 'planned', 'error', 'connection') && isOfHeader(time));
}

const isNamedAsData = (time: TimeColumn) =>
  suggests(time, 'watermark', 'period') || (suggests(time, 'data') && !suggests(time, 'run'));

/** The word "at" suggests a run's time too, but less than other words suggest a cutoff. */
const isNamedAsRun = ({ words }: TimeColumn) => suggests({ words: words.replace(' at ', ' ') }, 'run');

/** Whether the name says up to when data was loaded. */
const isNamedAsCutoff = (time: TimeColumn) =>
  !suggests(time, 'start') && (suggests(time, 'watermark') || (suggests(time, 'data') && suggests(time, 'end')));

/** The column that best tells when each row's run was. */
export function findRunClock(times: TimeColumn[]): TimeColumn | undefined {
  return bestOf(times, (time) =>
    weigh(
      [true, 1],
      [filledShare(time) > 0.5, 8],
      [!isNamedAsData(time), 3],
      [!time.holdsDays, 3],
      [!time.join, 3],
      [suggests(time, 'start'), 2],
      [suggests(time, 'run', 'loading'), 0.5],
      [suggests(time, 'end', 'updated'), -1],
    ),
  );
}

export interface TimeEvidence {
  rows: number[];
  /** The rows of each session. */
  sessions: number[][];
  times: TimeColumn[];
  /** The times at which runs were to start. */
  plannedStarts: TimeColumn[];
  /** The days that names or arguments hold. */
  daysInNames: TimeColumn[];
  /** The column that decides the result. */
  result?: SampledColumn;
  dialect: Dialect;
}

/** `etl_start` and `etl_end` bound the data at some sites. Where they cover little of the time, they are the run's. */
function withBriefSpanAsRun(times: TimeColumn[], sessions: number[][]): TimeColumn[] {
  const asRun = (time: TimeColumn) => ({ ...time, words: time.words.replace(' etl ', ' run ') });
  const unclear = times.filter((time) => isNamedAsData(time) && !suggests(asRun(time), 'data', 'watermark', 'period'));
  const [start, end] = (['start', 'end'] as const).map((hint) => unclear.find((time) => suggests(time, hint)));
  if (!start || !end || start.seconds.every((each) => (each ?? 0) % MINUTE === 0)) return times;
  const isBrief = (rows: number[]) => {
    const lengths = rows.map((row) => (end.seconds[row] ?? 0) - (start.seconds[row] ?? 0));
    return (medianOf(lengths) ?? 0) * 4 < usualGapOf(gapsOfRows(rows, start));
  };
  return shareOf(sessions, isBrief) > 0.5
    ? times.map((time) => (time === start || time === end ? asRun(time) : time))
    : times;
}

export function assignTimes(named: TimeEvidence): LogTimes {
  const evidence = { ...named, times: withBriefSpanAsRun(named.times, named.sessions) };
  const loaded: LogTimes =
    findWatermark(evidence) ??
    findWindow(evidence.rows, evidence.sessions, evidence.times) ??
    findPeriod(evidence) ??
    findCutoff(evidence) ??
    findPeriodInName(evidence) ??
    {};
  const taken = Object.values(loaded);
  // Beside a watermark there is one row for each job, so a time in the list of jobs only looks like a header's.
  const free = evidence.times.filter((time) => !taken.includes(time) && !(loaded.watermark && time.join));
  const isOfRun = (time: TimeColumn) => (loaded.watermark ? isOfLastRun(time, evidence.times) : !isNamedAsData(time));
  const ofRun = free.filter((time) => isOfRun(time) && (taken.length === 0 || !time.holdsDays));
  const { start, end } = loaded;
  const bounds = start && end && { start: storedLike(start, end), end: storedLike(end, start) };
  // A row that has a period finds its place by that, and a start would make it count as tried.
  const plannedStarts = taken.length === 0 ? evidence.plannedStarts : [];
  return {
    ...loaded,
    ...bounds,
    ...findRunTimes({ ...evidence, plannedStarts }, taken.length === 0 && ofRun.length === 0 ? free : ofRun),
  };
}

/** In a row that is updated in place, "last sync start" is when its run began, and "created" when the job was added. */
function isOfLastRun(time: TimeColumn, times: TimeColumn[]): boolean {
  if (suggests(time, 'created') && times.some((other) => suggests(other, 'updated'))) return false;
  return (
    !isNamedAsData(time) ||
    (suggests(time, 'latest') && / (start|begin|began)/.test(time.words) && !suggests(time, 'data'))
  );
}

/** A table with one row for each session, and a time that says how far that session is loaded. */
function findWatermark({ rows, sessions, times, result }: TimeEvidence): LogTimes | undefined {
  if (sessions.length < rows.length) return undefined;
  // Beside a time of creation, one of the last change tells when somebody edited the row.
  const isAudited = times.some((time) => !time.join && suggests(time, 'created'));
  const own = times.filter((time) => !time.join && !(isAudited && suggests(time, 'updated') && !isNamedAsData(time)));
  // Beside a result, "last run" is the time of that result, and no promise about the data.
  const isLatestData = (time: TimeColumn) =>
    (suggests(time, 'latest') && !(result && suggests(time, 'run', 'start', 'end', 'attempt', 'updated', 'loading'))) ||
    (own.length === 1 && isNamedAsData(time) && !suggests(time, 'start', 'period'));
  const watermark = bestOf(own, (time) =>
    suggests(time, 'watermark') && !suggests(time, 'start')
      ? weigh([true, 3], [!suggests(time, 'run'), 1], [/water|hwm|cursor|checkpoint/.test(time.words), 2])
      : weigh(
          [isLatestData(time), 1],
          [isLatestData(time) && !suggests(time, 'run'), 1],
          [isLatestData(time) && suggests(time, 'success'), 2],
        ),
  );
  return watermark && { watermark };
}

/** A business date, or any other time that names the period which a run loads. */
function findPeriod({ rows, sessions, times }: TimeEvidence): LogTimes | undefined {
  const clock = findRunClock(times.filter(({ holdsDays }) => !holdsDays));
  const period = bestOf(times, (time) => {
    const isFilled =
      filledShare(time) === 1 ||
      (clock && suggests(time, 'period') && (filledShare(time) > 0.9 || isKeptBySomeSessions(sessions, time)));
    if (!isFilled || suggests(time, 'watermark', 'latest', 'end') || suggests(time, 'created', 'updated')) return 0;
    const isRound = time.holdsDays || time.seconds.every((each) => (each ?? 0) % (HOUR / 12) === 0);
    if (suggests(time, 'period')) return isRound ? 3 : 0;
    if (!time.holdsDays || (sessions.length === rows.length && rows.length > 1)) return 0;
    if (time.inKey || !clock) return 2;
    // The day on which the run began says nothing of its data. One that lies before it does.
    const lags = rows.map((row) => (clock.seconds[row] ?? NaN) - (time.seconds[row] ?? NaN));
    return shareOf(lags, (lag) => lag >= DAY && lag < 40 * DAY) > 0.5 ? 1 : 0;
  });
  return period && { period: filledShare(period) < 1 ? { ...period, nullable: true } : period };
}

/** The day in a name is a business date if each session that has one has it for most days, and runs it within a week. */
function findPeriodInName({ sessions, times, daysInNames }: TimeEvidence): LogTimes | undefined {
  const clock = findRunClock(times);
  const period = daysInNames.find((time) => {
    const { seconds, inputs = [] } = time;
    const dated = sessions.filter(([row = -1]) => seconds[row] !== undefined);
    const lagOf = (row: number) => (clock?.seconds[row] ?? NaN) - (seconds[row] ?? NaN);
    const isDaily = (own: number[]) => {
      const days = [...new Set(own.flatMap((row) => seconds[row] ?? []))];
      return days.length * DAY > spanOf(days) * 0.6;
    };
    const isRecent = shareOf(dated.flat(), (row) => lagOf(row) > -DAY && lagOf(row) < WEEK) > 0.8;
    return isKeptBySomeSessions(sessions, time) && isRecent && dated.every(isDaily) && !inputs.some(isNotLoaded);
  });
  // A later job may have no day in its name.
  return period && { period: { ...period, nullable: true } };
}

/** Whether some sessions fill the column in every row, and the others in none. */
function isKeptBySomeSessions(sessions: number[][], { seconds, values }: TimeColumn): boolean {
  if (values.some((value, row) => value !== null && seconds[row] === undefined)) return false;
  const shares = sessions.map((rows) => shareOf(rows, (row) => seconds[row] !== undefined));
  return shares.includes(1) && shares.every((share) => share === 0 || share === 1);
}

/** The time up to which each run loaded. */
function findCutoff({ rows, sessions, times }: TimeEvidence): LogTimes | undefined {
  const end = bestOf(times, (time) => {
    if (suggests(time, 'start') || filledShare(time) < 1) return 0;
    const clock = findRunClock(times.filter((other) => other !== time));
    // Where it is the only time, a "last sync" is that of the run.
    const isOfRun =
      suggests(time, 'latest') && !suggests(time, 'data') ? !clock || suggests(time, 'run') : isNamedAsRun(time);
    if (isNamedAsCutoff(time) && !isOfRun) return weigh([true, 2], [suggests(time, 'end'), 1]);
    // An end that comes before its run has begun is that of the data.
    const comesFirst = (row: number) => (time.seconds[row] ?? NaN) < (clock?.seconds[row] ?? NaN);
    const isEnd = suggests(time, 'end') || (suggests(time, 'data') && suggests(time, 'latest'));
    return isEnd &&
      clock &&
      suggests(clock, 'start') &&
      shareOf(rows, comesFirst) > 0.9 &&
      rows.length > sessions.length
      ? 1
      : 0;
  });
  return end && { end };
}

function findRunTimes({ rows, result, plannedStarts, dialect }: TimeEvidence, times: TimeColumn[]): LogTimes {
  // Of two times whose names say nothing, the earlier is the start.
  const latestOf = ({ seconds }: TimeColumn) => Math.max(0, ...seconds.filter((each) => each !== undefined));
  const first = findRunClock(times.toSorted((a, b) => latestOf(a) - latestOf(b)));
  if (!first) return {};
  const lengthsTo = (time: TimeColumn) =>
    rows
      .flatMap((row) => (time.seconds[row] ?? NaN) - (first.seconds[row] ?? NaN))
      .filter((each) => !Number.isNaN(each));
  const others = times.filter((time) => time !== first && time.join === first.join);
  const endedAt = bestOf(others, (time) => {
    const lengths = lengthsTo(time);
    if (suggests(time, 'start') || (time.holdsDays && !first.holdsDays)) return 0;
    // A row that is updated in place keeps the last run's end while the next one runs.
    if (suggests(time, 'end')) return shareOf(lengths, (each) => each < 0) < 0.5 ? 3 : 0;
    const follows = lengths.length > 0 && lengths.every((each) => each >= 0) && (medianOf(lengths) ?? 0) < DAY / 2;
    return follows && !suggests(time, 'created', 'updated', 'latest') && lengths.some(Boolean) ? 1 : 0;
  });

  // A run that never began has no start. It must still take its place among the others, or it would be passed over.
  // A row that has no result or end either is only waiting for its turn.
  const isPlanned = (row: number) => result?.values[row] === null && !result.inputs && !endedAt?.values[row];
  const filler = [...plannedStarts, ...others].find(
    (time) =>
      rows.some((row) => first.seconds[row] === undefined && !isPlanned(row)) &&
      rows.every((row) => (first.seconds[row] ?? time.seconds[row]) !== undefined) &&
      Math.abs(medianOf(lengthsTo(time)) ?? 0) < HOUR,
  );
  return { startedAt: (filler && withFallbackTime(first, filler, dialect)) ?? first, endedAt };
}

// Reads a sample as a log: a session's name, a run's times, its result, and what it loaded.
import { truthyItems } from '../../../core/messages/text';
import type { Dialect } from '../../../db/dialect';
import {
  bestOf,
  distinctValues,
  groupRows,
  isText,
  shareOf,
  weigh,
  type SampledColumn,
  type TableSample,
  type TimeColumn,
} from './columns';
import {
  findErrorsInJson,
  findStatusesInJson,
  findResultColumns,
  findUnnamedResult,
  isSkipped,
  resultsFromMessage,
  withFlagAsRowsShow,
  type ResultColumn,
} from './result';
import { withMixedCursor } from './cursors';
import { findDaysInNames, holdsArguments, withUndatedNames } from './dated-names';
import { findBatchDay, findFileColumn, findFirstId, findPlannedDay } from './files';
import { findLevelColumn, readAsLines, type LineLog } from './lines';
import { findMessageColumn } from './messages';
import { findJobsInMessages } from './named-lines';
import { findPhaseColumn, withPhase } from './phases';
import { assignTimes, findRunClock, timesOfRuns, type LogTimes } from './run-times';
import { findSessionColumns, findTitleColumn, type SessionColumns } from './session';
import { joinNames } from './session-name';
import { findStepLines } from './step-lines';
import { findJobSwitch, type JobSwitch } from './switches';
import { endFromDuration, findTimeColumns } from './times';
import { findTimetable, type Timetable } from './timetable';
import { suggests } from './vocabulary';
import { findDeletedFlag, findModeColumn, findVoidRowSigns, marksOddRuns, type VoidRowSign } from './void-rows';
import { resultsFromTimes, untilNextSuccess } from './result-times';

export interface LogReading extends SessionColumns {
  sample: TableSample;
  /** The sampled rows of each session. */
  sessions: number[][];
  times: LogTimes;
  /** The run's end as its start plus its duration, where the table stores no end. */
  computedEnd?: TimeColumn;
  /** Every column that tells of the result. The first decides. */
  results: ResultColumn[];
  lines?: LineLog;
  /** What the header says of a run whose steps are read as one. */
  header?: { result?: ResultColumn; endedAt?: TimeColumn };
  /** What marks the rows that stand for no real run. */
  voidSigns: VoidRowSign[];
  deleted?: SampledColumn;
  title?: SampledColumn;
  file?: SampledColumn;
  mode?: SampledColumn;
  message?: SampledColumn;
  rows?: SampledColumn;
  rowsRead?: SampledColumn;
  bytes?: SampledColumn;
  runId?: SampledColumn;
  schedule?: SampledColumn;
  timetable: Timetable;
  jobSwitch?: JobSwitch;
  /** A watermark that holds ids, in a table that has none of times. */
  idWatermark?: SampledColumn;
}

export function readSampleAsLog(sample: TableSample, dialect: Dialect): LogReading {
  const { rows } = sample;
  const allTimes = withMixedCursor(findTimeColumns(sample.columns, dialect), sample.columns, dialect);
  const used = new Set(allTimes.flatMap((time) => [time, ...(time.inputs ?? [])].map(({ sql }) => sql)));
  const free = () => sample.columns.filter(({ sql }) => !used.has(sql));
  const take = <T extends SampledColumn | undefined>(column: T) => (column && used.add(column.sql), column);

  const voidSigns = findVoidRowSigns(free(), dialect);
  for (const { column } of voidSigns) if (!holdsArguments(column)) take(column);
  const runTimes = timesOfRuns(rows, allTimes);
  const hasOneTime = runTimes.filter(({ holdsDays }) => !holdsDays).length === 1;
  const ownLevel = take(findLevelColumn(free()));
  const stepLines = hasOneTime && !ownLevel ? findStepLines(free(), dialect) : undefined;
  for (const column of stepLines?.level.inputs ?? []) take(column);
  const level = ownLevel ?? stepLines?.level;
  const mayBeResults = [
    ...free().filter((column) => !(level && suggests(column, 'message'))),
    ...findStatusesInJson(free(), dialect),
  ];
  const phase = findPhaseColumn(free());
  const [beside, ...others] = phase
    ? findResultColumns(
        mayBeResults.filter((each) => each !== phase.column),
        dialect,
      )
    : [];
  const found = [
    ...(phase && beside && !beside.onlyFailures
      ? [withPhase(beside, phase, dialect), ...others]
      : findResultColumns(mayBeResults, dialect)),
    ...findErrorsInJson(free(), dialect),
  ];
  for (const { column } of found) for (const each of [column, ...(column.inputs ?? [])]) take(each);
  const message = stepLines?.message ?? take(findMessageColumn(free()));
  const mayNameFiles = free();
  const results = found.map((result) => withFlagAsRowsShow(result, message, dialect));
  const hasOwnResult = results.some(({ onlyFailures }) => !onlyFailures);
  const clock = findRunClock(runTimes);
  const session: SessionColumns = clock
    ? findSessionColumns(rows, withUndatedNames(free(), clock, dialect), clock, {
        hasResult: hasOwnResult,
        hasLevels: Boolean(level),
        hasBusinessDate: runTimes.some((time) => time.holdsDays && suggests(time, 'period')),
        isSkipped: (row) => isSkipped(results[0], row),
      })
    : { names: [], steadiness: 0 };
  const namesNoJob = session.names.length === 0 && !hasOwnResult && !session.runKey;
  if (namesNoJob && message && clock) session.names = truthyItems([findJobsInMessages(message, clock, dialect)]);
  for (const column of [
    ...session.names.flatMap((name) => name.inputs ?? name),
    session.runKey,
    ...sample.columns.map(({ join }) => join?.key),
  ])
    take(column);
  const counted = take(findRowCount(free()));

  const sessions = groupRows(rows, session.names);
  const jobSwitch = findJobSwitch(free(), session.names, sessions, results);
  take(jobSwitch?.column);
  const timetable = findTimetable(free(), allTimes, sessions, dialect);
  for (const column of timetable.interval?.inputs ?? [timetable.interval]) take(column);
  if (!hasOwnResult) {
    const unnamed = level ? undefined : findUnnamedResult(free(), sessions);
    if (unnamed) results.unshift(unnamed);
    else
      results.push(
        ...(message ? resultsFromMessage(message, dialect) : []).map((result) =>
          sessions.length === rows.length ? untilNextSuccess(result, allTimes, runTimes) : result,
        ),
        ...resultsFromTimes(allTimes, runTimes),
      );
  }
  const daysInNames = findDaysInNames(mayNameFiles, dialect);
  const plannedStarts = allTimes.filter(
    ({ join, words }) =>
      !join && /scheduled|planned|yotei|予定|예정/.test(words) && !suggests({ words }, 'next', 'end'),
  );
  const times = assignTimes({
    rows,
    sessions,
    times: runTimes,
    plannedStarts,
    daysInNames,
    result: results[0]?.column,
    dialect,
  });
  const isOfLines = !hasOwnResult && (level ?? results[0]?.onlyFailures) && !times.endedAt && !times.watermark;
  const lines =
    isOfLines && times.startedAt
      ? readAsLines(
          {
            sessions,
            session: joinNames(session.names, rows, dialect),
            clock: times.startedAt,
            runKey: session.runKey,
            level,
            message,
          },
          dialect,
        )
      : undefined;
  // Where the lines cannot be told apart into runs, the levels are codes like any others, and are asked about.
  if (level && !lines && !hasOwnResult) results.unshift({ column: level, rank: 1 });
  const isIdWatermark = (column: SampledColumn) =>
    !column.join &&
    (suggests(column, 'watermark') ||
      (suggests(column, 'latest') && /id |key |seq|offset|lsn|scn/.test(column.words))) &&
    !suggests(column, 'name', 'rows', 'count', 'result', 'run', 'job', 'duration') &&
    !/col|field|type/.test(column.words) &&
    (column.type === 'number' || distinctValues(column).some((value) => /^\d+$/.test(value)));
  const hasSpan = times.end ?? times.period ?? times.watermark;
  const file =
    findFileColumn(mayNameFiles, sessions, times, daysInNames, dialect) ??
    (hasSpan
      ? undefined
      : (findFirstId(mayNameFiles) ?? findPlannedDay(runTimes, sessions) ?? findBatchDay(runTimes, sessions)));
  const hasOnlyIds = sessions.length === rows.length && !(times.watermark && suggests(times.watermark, 'watermark'));
  return {
    ...session,
    sample,
    sessions,
    times,
    computedEnd: times.startedAt && !times.endedAt ? endFromDuration(times.startedAt, free(), dialect) : undefined,
    results,
    lines,
    header: session.runKey && readHeader(session.runKey, sample, allTimes, dialect),
    voidSigns: voidSigns.filter((sign) => marksOddRuns(sign, sessions)),
    deleted: sessions.length < rows.length ? findDeletedFlag(free()) : undefined,
    file: lines ? undefined : file,
    mode: times.watermark ? undefined : findModeColumn(free(), voidSigns),
    title: times.watermark ? undefined : findTitleColumn(free(), sessions),
    message,
    rows: counted,
    rowsRead: counted && findRowCount(free().filter((column) => suggests(column, 'read'))),
    bytes:
      lines || session.runKey || counted
        ? undefined
        : free().find((column) => column.type === 'number' && !column.join && suggests(column, 'bytes')),
    runId: session.runKey ?? findRunId(free(), sessions, clock) ?? findAttemptColumn(free(), times),
    schedule: free().find(holdsCronExpressions),
    timetable,
    jobSwitch,
    idWatermark: hasOnlyIds && results.length === 0 ? free().find(isIdWatermark) : undefined,
  };
}

function readHeader(runKey: SampledColumn, { columns }: TableSample, times: TimeColumn[], dialect: Dialect) {
  const isOfHeader = ({ join }: SampledColumn) => join?.key === runKey;
  const ofHeader = columns.filter((column) => isOfHeader(column) && !times.some(({ sql }) => sql === column.sql));
  const [found] = findResultColumns(
    ofHeader.map((column) => ({ ...column, join: undefined })),
    dialect,
  );
  const column = ofHeader.find(({ sql }) => sql === found?.column.sql);
  const endedAt = times.find(
    (time) => isOfHeader(time) && suggests(time, 'end') && !suggests(time, 'data') && time.seconds.some(Boolean),
  );
  return { result: found && column && { ...found, column }, endedAt };
}

function findRowCount(columns: SampledColumn[]): SampledColumn | undefined {
  return bestOf(columns, (column) => {
    const isOther =
      suggests(column, 'attempt', 'error', 'otherCount', 'duration', 'time') || column.words.endsWith(' id ');
    if (column.type !== 'number' || column.join || isOther) return 0;
    // A bare "count" whose values are all tiny counts runs or retries.
    const isLarge = column.values.length === 0 || column.values.some((value) => Number(value) > 5);
    const isCount = suggests(column, 'rows') || (suggests(column, 'count') && isLarge && !/ runs? /.test(column.words));
    return isCount ? weigh([true, 1], [suggests(column, 'rows'), 2], [suggests(column, 'written'), 1]) : 0;
  });
}

function findRunId(columns: SampledColumn[], sessions: number[][], clock?: TimeColumn): SampledColumn | undefined {
  const rows = sessions.flat();
  const listSuccessiveRuns = () =>
    sessions.flatMap((own) => {
      const inOrder = own.toSorted((a, b) => (clock?.seconds[a] ?? 0) - (clock?.seconds[b] ?? 0));
      return inOrder.slice(1).map((row, at) => [inOrder[at] ?? row, row] as const);
    });
  // "Num" is also a count, as in `num_deleted`. A run's number rises with time.
  const isCount = (column: SampledColumn) =>
    column.type === 'number' &&
    / num /.test(column.words) &&
    !suggests(column, 'run', 'job', 'loading') &&
    (suggests(column, 'rows', 'written', 'otherCount', 'read', 'updated') ||
      shareOf(listSuccessiveRuns(), ([a, b]) => Number(column.values[a]) > Number(column.values[b])) > 0.2);
  return bestOf(columns, (column) => {
    if (column.join || !suggests(column, 'id') || suggests(column, 'attempt', 'circumstance', 'latest')) return 0;
    if (isCount(column) || sessions.flatMap((own) => groupRows(own, [column])).length < rows.length * 0.9) return 0;
    return weigh([true, 1], [suggests(column, 'run'), 1], [column.inKey, 1.5], [column.type === 'number', 0.5]);
  });
}

/** Where no time of day tells which of a period's attempts came last, their number does. */
const findAttemptColumn = (columns: SampledColumn[], { period, startedAt, endedAt }: LogTimes) =>
  period && !startedAt && !endedAt
    ? columns.find((column) => column.type === 'number' && column.inKey && suggests(column, 'attempt'))
    : undefined;

function holdsCronExpressions(column: SampledColumn): boolean {
  const values = isText(column) && suggests(column, 'schedule') ? distinctValues(column) : [];
  return values.length > 0 && values.every((value) => /^([\d*/,?-]+ +){4}[\w*/,?-]+$/.test(value));
}

// Finds the columns that name a session: those whose rows, taken together, are the runs of one job.
import { truthyItems } from '../../../core/messages/text';
import { HOUR } from '../../../core/time/duration';
import { obviousStatusMeaning } from '../code-words';
import {
  bestOf,
  distinctValues,
  groupRows,
  isStored,
  isText,
  medianOf,
  shareOf,
  spanOf,
  weigh,
  type SampledColumn,
  type TimeColumn,
} from './columns';
import { holdsArguments } from './dated-names';
import { isMessageId } from './messages';
import { suggests } from './vocabulary';
import { measureSteadiness } from './steadiness';
import { scoreAsSessionName, looksGenerated } from './session-score';
import { splitsSessions, numbersRounds } from './session-parts';

export interface SessionColumns {
  /** The columns whose values, joined, are the session's name. None if the whole table is one session. */
  names: SampledColumn[];
  /** The column that ties the rows of one run together, where a run has a row for each of its unnamed steps. */
  runKey?: SampledColumn;
  /** The number of each of those steps, if nearly every run reaches the last one. */
  step?: SampledColumn;
  /** The share of runs that follow the one before at the session's usual interval. */
  steadiness: number;
}

const MAX_NAME_COLUMNS = 3;
const MAX_ENVIRONMENTS = 5;

export interface TableTraits {
  hasResult: boolean;
  hasLevels: boolean;
  hasBusinessDate: boolean;
  isSkipped(this: void, row: number): boolean;
}

/** `columns` are those that have no other use. `time` tells when each row's run was. */
export function findSessionColumns(
  rows: number[],
  columns: SampledColumn[],
  time: TimeColumn,
  { hasResult, hasLevels, hasBusinessDate, isSkipped }: TableTraits,
): SessionColumns {
  const usable = columns.filter(
    (column) =>
      column.type !== 'long-text' &&
      !column.variety?.match(/float|double|boolean/) &&
      !describesRun(column) &&
      !isMessageId(column) &&
      (!(suggests(column, 'attempt', 'error', 'duration', 'schedule') || holdsCounts(column)) ||
        isNumberOfPart(column) ||
        leadsToText(column, columns)) &&
      (rows.length === 0 || shareOf(column.values, (value) => value !== null) >= 0.5),
  );
  const runKeys = usable.filter((column) => !suggests(column, 'circumstance') && isRunKey(rows, column, time));
  const runId = runKeys.find((key) => suggests(key, 'id') && suggests(key, 'run'));
  const candidates = usable
    .filter((column) => !runKeys.includes(column) && !hasFullerTwin(rows, column, usable))
    .map((column) => filledFromRun(rows, column, runId));
  const steadinessBy = (names: SampledColumn[]) => measureSteadiness(groupRows(rows, names), time);
  const alone = steadinessBy([]);

  const first = bestOf(candidates, (column) => {
    const named = scoreAsSessionName(column) || Number(isText(column) && isNamedAsLoad(column));
    const groups = groupRows(rows, [column]);
    const repeats = groups.length * 1.5 <= rows.length;
    // Where nothing repeats, a row is a session that is updated in place, or else a run with a number of its own.
    if (!repeats && !(named > 0 && (isText(column) || !column.inKey) && !looksGenerated(column))) return 0;
    const gain = steadinessBy([column]) - alone;
    const isKeyed = repeats && column.inKey && groups.length > 1;
    if (named <= 0 && !isKeyed && gain < (named < 0 ? 0.6 : 0.25)) return 0;
    const evidence = weigh([isKeyed, 3], [repeats, 2], [isText(column), 1]);
    return Math.max(named, 0.1) + evidence + 2 * Math.max(0, gain);
  });

  const isInPlace = suggests(time, 'watermark', 'latest', 'data');
  const showsNothing = (column: SampledColumn) => [1, isInPlace && rows.length].includes(distinctValues(column).length);
  const only =
    first ?? candidates.find((column) => showsNothing(column) && isJobId(column, usable, !hasResult && !isInPlace));
  const names = only ? [only] : [];
  // Of two machines that both start a job, one may skip it each time.
  const ofRealRuns = { ...time, seconds: time.seconds.map((each, row) => (isSkipped(row) ? undefined : each)) };
  while (names.length < MAX_NAME_COLUMNS) {
    const parts = candidates.filter((column) => {
      const named = scoreAsSessionName(column);
      // Each of a job's lines comes at a steady interval too, and has its own number or message id.
      const isOfLine = named <= 0 ? !suggests(column, 'circumstance') : !isText(column) && suggests(column, 'step');
      if (hasLevels && !hasResult && isOfLine) return false;
      return (
        splitsSessions(rows, names, column, named < 0 ? ofRealRuns : time) ||
        (hasBusinessDate && named >= 0 && numbersRounds(rows, names, column, time))
      );
    });
    const part = bestOf(
      parts,
      (column) => 5 + scoreAsSessionName(column) + weigh([isText(column) && !looksGenerated(column), 2]),
    );
    if (!part) break;
    names.push(part);
  }
  const named = withoutRedundantNames(rows, names).map((name) => nameBehindKey(rows, name, usable) ?? name);
  // Two jobs may one day take the same arguments.
  const job =
    named.length > 0 &&
    named.every(holdsArguments) &&
    bestOf(candidates, (column) =>
      isText(column) && !holdsArguments(column) && suggests(column, 'job') && !looksGenerated(column)
        ? scoreAsSessionName(column)
        : 0,
    );
  // Even if there has been only one so far: a run in staging must never pass for one in production.
  const environment = candidates.find((column) => isEnvironment(column) && !named.includes(column));
  const folded = foldUnnamedSteps(rows, truthyItems([job, ...named, environment]), runKeys);
  const { runKey } = folded;
  const step = runKey && columns.find((column) => countsSteps(groupRows(rows, folded.names), runKey, column));
  return { ...folded, step, steadiness: steadinessBy(named) };
}

function countsSteps(sessions: number[][], runKey: SampledColumn, column: SampledColumn): boolean {
  if (column.type !== 'number' || !suggests(column, 'step') || suggests(column, 'rows', 'duration')) return false;
  const lastOf = (rows: number[]) => Math.max(...rows.map((row) => Number(column.values[row] ?? NaN)));
  const reachesEnd = sessions.flatMap((rows) => {
    const lasts = groupRows(rows, [runKey]).map(lastOf);
    const usual = medianOf(lasts) ?? 0;
    return lasts.map((last) => last >= usual);
  });
  return shareOf(reachesEnd, Boolean) >= 0.8;
}

/** Whether another column tells the same jobs apart, and also in the rows where this one is NULL, as in runs by hand. */
function hasFullerTwin(rows: number[], column: SampledColumn, columns: SampledColumn[]): boolean {
  const filled = rows.filter((row) => column.values[row] !== null);
  const count = distinctValues(column).length;
  const nameless = rows.filter((row) => column.values[row] === null);
  const tellsNamelessApart = (other: SampledColumn) =>
    scoreAsSessionName(other) === 0 &&
    isText(other) &&
    !looksGenerated(other) &&
    // Arguments may hold a password, and a session's name is never masked.
    !distinctValues(other).some((value) => /[\s=@]/.test(value)) &&
    groupRows(nameless, [other]).filter(({ length }) => length > 3).length > 1;
  const isTwin = (other: SampledColumn) =>
    (scoreAsSessionName(other) > 0 || tellsNamelessApart(other)) &&
    !other.values.includes(null) &&
    [[other], [other, column]].every((by) => groupRows(filled, by).length === count);
  return filled.length < rows.length && count > 1 && columns.some(isTwin);
}

/** A flag, a digit, or a word such as START or FAILED. As part of a name, it would put a job's failures in a session apart. */
function describesRun(column: SampledColumn): boolean {
  const values = distinctValues(column);
  if (values.length === 0 || values.length > 8) return false;
  const isBareCode = !suggests(column, 'id', 'name') && values.every((value) => /^\d$/.test(value));
  if (isText(column) && (isBareCode || values.every((value) => /^[01YN]$/i.test(value)))) return true;
  const meanings = values.map((value) => obviousStatusMeaning(value));
  return meanings.includes('running') && shareOf(meanings, Boolean) >= 0.5 && !/name/.test(column.words);
}

/** Gives a name to the rows of a run that were written before it was known, from the run's later rows. */
function filledFromRun(rows: number[], column: SampledColumn, runKey: SampledColumn | undefined): SampledColumn {
  if (!runKey || !isText(column) || !column.values.includes(null)) return column;
  const values = [...column.values];
  for (const run of groupRows(rows, [runKey])) {
    const [name = null, other] = new Set(run.flatMap((row) => column.values[row] ?? []));
    if (other !== undefined) return column;
    for (const row of run) values[row] = name;
  }
  const sql = `coalesce(${column.sql}, max(${column.sql}) over (partition by ${runKey.sql}))`;
  return values.some((value, row) => value !== column.values[row])
    ? { ...column, sql, values, inputs: [column, runKey] }
    : column;
}

/** "Co" is a count in `rec_co`, and a code in `co_type`. */
const holdsCounts = (column: SampledColumn) =>
  suggests(column, 'rows', 'count') &&
  !(isText(column) && distinctValues(column).some((value) => /^\p{L}+(_\p{L}+)*$/u.test(value)));

/** "Num" is a count in `num_rows`, and a part's number in `partition_num`. */
const isNumberOfPart = (column: SampledColumn) =>
  / (num|no|number) $/.test(column.words) &&
  !suggests(column, 'attempt', 'error', 'duration', 'rows', 'written', 'otherCount');

const isEnvironment = (column: SampledColumn) =>
  suggests(column, 'environment') &&
  isText(column) &&
  !column.join &&
  distinctValues(column).length <= MAX_ENVIRONMENTS &&
  distinctValues(column).every((value) => /^[\p{L}\d_-]+$/u.test(value));

const isNamedAsLoad = (column: SampledColumn) =>
  suggests(column, 'loading') && /^ \S+ (code |cd )?$/.test(column.words);

const leadsToText = (key: SampledColumn, columns: SampledColumn[]) =>
  suggests(key, 'id') && columns.some((column) => column.join?.key === key && isText(column));

/**
 * Whether the column is the id of a job, though the rows cannot show it: only one job has run so far, or each has one row.
 * `mayBeResult` says that the table has no other result, so that a code which never changes may be that.
 */
function isJobId(column: SampledColumn, columns: SampledColumn[], mayBeResult: boolean): boolean {
  if (scoreAsSessionName(column) < 0) return false;
  if (leadsToText(column, columns)) return true;
  const isReadable =
    isText(column) && !looksGenerated(column) && distinctValues(column).some(({ length }) => length > 2);
  return suggests(column, 'id') && isReadable && !mayBeResult;
}

/** The text that a key stands for, beside it or in the list that it leads to, such as a job's name for its number. */
function nameBehindKey(rows: number[], key: SampledColumn, columns: SampledColumn[]): SampledColumn | undefined {
  if (key.type !== 'number') return undefined;
  const count = groupRows(rows, [key]).length;
  return bestOf(columns, (column) => {
    const isName = isText(column) && distinctValues(column).some((value) => value.length > 1);
    const isBeside = !column.join && suggests(column, 'name') && groupRows(rows, [key, column]).length === count;
    const isBehind = column.join?.key === key;
    const fits = (isBehind || (isBeside && count > 1)) && isName && groupRows(rows, [column]).length === count;
    return fits && !suggests(column, 'circumstance', 'result') ? 2 + scoreAsSessionName(column) : 0;
  });
}

/** Whether the rows that share a value were written together, as those of one run are, and there are many values. */
function isRunKey(rows: number[], column: SampledColumn, { seconds }: TimeColumn): boolean {
  const spanOfRows = (group: number[]) => spanOf(group.flatMap((row) => seconds[row] ?? []));
  const groups = groupRows(rows, [column]);
  const shared = groups.filter((group) => group.length > 1);
  if (groups.length < 3 || shared.length === 0) return false;
  const isName = isText(column) && !looksGenerated(column) && scoreAsSessionName(column) > 0;
  const span = medianOf(shared.map(spanOfRows)) ?? 0;
  // A code that most rows have comes back all the time, however briefly the rare ones do.
  const lasts = (group: number[]) =>
    spanOfRows(group) * 2 > spanOfRows(rows) && !group.some((row) => column.values[row] === null);
  if (groups.filter(lasts).flat().length * 2 > rows.length) return false;
  return !isName && span < 20 * HOUR && span * Math.min(groups.length - 1, 4) < spanOfRows(rows);
}

/** Leaves out a name that adds nothing to a later, readable one, such as the one batch that all steps belong to. */
function withoutRedundantNames(rows: number[], names: SampledColumn[]): SampledColumn[] {
  const count = groupRows(rows, names).length;
  const enough = names.find(
    (name) => isText(name) && !looksGenerated(name) && groupRows(rows, [name]).length === count,
  );
  const isOnlyStep = (name: SampledColumn) => names.some((other) => other !== name && distinctValues(other).length > 1);
  return enough && !(isOnlyStep(enough) && /step|stage|phase|task/.test(enough.words)) ? [enough] : names;
}

/**
 * What a session loads, if that has been the same so far. If a job later writes a row for a second
 * table, this column still tells the failure of one from the success of the other.
 */
export function findTitleColumn(columns: SampledColumn[], sessions: number[][]): SampledColumn | undefined {
  return bestOf(columns, (column) => {
    const isSteady = sessions.every((rows) => groupRows(rows, [column]).length === 1);
    const isName = isStored(column) && column.type !== 'long-text' && isText(column) && !looksGenerated(column);
    if (!isSteady || !isName || distinctValues(column).length === 0) return 0;
    return suggests(column, 'job', 'subject') ? scoreAsSessionName(column) : 0;
  });
}

/** Steps that have only a number make poor sessions. Where a key ties them together, they are read as one run. */
function foldUnnamedSteps(rows: number[], names: SampledColumn[], runKeys: SampledColumn[]) {
  const named = names.filter((name, at) => name.type !== 'number' || (at === 0 && !names.some(isText)));
  const hasSteps = (by: SampledColumn[], key: SampledColumn) =>
    shareOf(groupRows(rows, [...by, key]), (group) => group.length > 1) > 0.3;
  const keys = runKeys.filter((key) => key.values.every((value) => value !== null) && hasSteps(named, key));
  const runKey = bestOf(keys, (key) => weigh([true, 1], [suggests(key, 'id'), 2], [suggests(key, 'run', 'job'), 1]));
  return runKey && suggests(runKey, 'id') ? { names: named, runKey } : { names };
}

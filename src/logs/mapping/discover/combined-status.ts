import { truthyItems } from '../../../core/messages/text';
import type { Dialect } from '../../../db/dialect';
import { isSignOfError, mayMeanDone, obviousStatusMeaning, tellsOfFailure, wordingOfRemark } from '../code-words';
import { ERROR_FIELDS, meaningOfStatusCode, type StatusCodes } from '../fields';
import { distinctValues, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { holdsOutput } from './messages';
import type { LogReading } from './read-log';
import type { ResultColumn, StatusSettings } from './result';
import { proveStatusCodes } from './status-codes';
import { asTextSql, literalFor, literalListFor, textLiteral, textVarietyOf } from './text-sql';
import { suggests } from './vocabulary';

/** The codes of a status that a `select` computes. */
const COMPUTED_CODES = { done: ['done'], failed: ['failed'], running: ['running'] };
const MAX_HARMLESS_WORDINGS = 20;
const MIN_SHARE_OF_USUAL_CODE = 0.7;

/** One status from all the columns that tell of the result, so that no failure is hidden behind another's success. */
export function combineResults(
  reading: LogReading,
  endedAt: TimeColumn | undefined,
  declared: string[],
  dialect: Dialect,
) {
  const { results, message, sample } = reading;
  const { startedAt } = reading.times;
  const [first, ...others] = results;
  if (reading.lines) return { column: reading.lines.status, status: COMPUTED_CODES, unreadResults: [] };
  if (!first) return { status: {}, unreadResults: [] };
  const fails = ({ column, failure }: ResultColumn, row: number) => {
    const value = column.values[row];
    return Boolean(value && failure?.test(value));
  };
  const computed = (sql: string, inputs: ResultColumn[], valueOf: (row: number) => string | null): SampledColumn => ({
    name: 'status',
    words: ' status ',
    type: 'text',
    sql,
    inputs: inputs.map(({ column }) => column),
    values: sample.rows.map(valueOf),
  });

  if (first.onlyFailures) {
    const signs = results.filter(({ failure }) => failure);
    // What most runs have may be a remark that only sounds like a failure. So that is asked too.
    const isSure = (sign: ResultColumn) =>
      !sign.isDoubtful && (sign.rank > 1 || shareOf(sample.rows, (row) => fails(sign, row)) <= 0.5);
    // oxlint-disable-next-line tidemark/translated -- a status code
    const codeOf = (sign: ResultColumn) => (isSure(sign) ? 'failed' : `done but ${sign.column.name}`);
    const whenOf = (sign: ResultColumn) => `when ${sign.failure?.sql} then ${textLiteral(codeOf(sign))}`;
    const [sure, doubtful] = [signs.filter(isSure), signs.filter((sign) => !isSure(sign))];
    const whens = [
      ...sure.map(whenOf),
      ...(endedAt && startedAt ? [`when ${startedAt.sql} is null and ${endedAt.sql} is null then 'idle'`] : []),
      ...(endedAt ? [`when ${endedAt.sql} is null then 'running'`] : []),
      ...doubtful.map(whenOf),
    ];
    const valueOf = (row: number) => (sure.some((sign) => fails(sign, row)) ? 'failed' : 'done');
    return {
      column: computed(`trim(case ${whens.join(' ')} else 'done' end)`, signs, valueOf),
      status: COMPUTED_CODES,
      // A job's output shows by its last line whether the run was whole.
      errors: message && holdsOutput(message) && reading.sessions.length < sample.rows.length ? [message] : [],
      unreadResults: [],
    };
  }

  const status =
    first.status ?? proveStatusCodes({ status: first.column, declared, message, endedAt, past: findPastRows(reading) });
  const mayBeDone = (row: number) => (meaningOf(status, first.column.values[row]) ?? 'done') === 'done';
  // A code such as PARTIAL is asked about as it is.
  const isHedged = (code?: string | null) => code && !meaningOf(status, code) && !mayMeanDone(code);
  const doneRows = sample.rows.filter((row) => mayBeDone(row) && !isHedged(first.column.values[row]));
  // A column that would call nearly every success a failure has another meaning than its name suggests.
  const disputing = others.filter((other) => {
    const share = shareOf(doneRows, (row) => fails(other, row));
    return other.failure && (share > 0 || other.column.inputs) && share < 0.9;
  });
  const quiet = others.filter(
    (other) => !disputing.includes(other) && other.column !== first.column.join?.key && !other.column.join,
  );
  const errors = findErrorsColumns(reading, quiet, doneRows);
  const unreadResults = quiet.flatMap(({ column }) =>
    errors.some(({ sql }) => sql === column.sql) ? [] : column.name,
  );
  if (disputing.length === 0) return { column: first.column, status, errors, unreadResults };

  // Whether such a run counts as done is for the user to say, so it gets a code of its own, which is asked about.
  const text = asTextSql(first.column, dialect);
  const codes = distinctValues(first.column);
  const doubted = codes.filter((code) => (meaningOf(status, code) ?? 'done') === 'done');
  // Where no run has succeeded yet, any code that is still to come may be the one for done.
  const isDoubted =
    doubted.length > 0
      ? `${text} in (${literalListFor(first.column, doubted, dialect)})`
      : `${text} not in (${literalListFor(first.column, [...codes, '-'], dialect)})`;
  // oxlint-disable-next-line tidemark/translated -- part of a status code
  const suffixOf = ({ column }: ResultColumn) => ` but ${column.name}`;
  const cases = disputing.map(
    (other) => `when ${isDoubted} and ${other.failure?.sql} then ${text} || ${textLiteral(suffixOf(other))}`,
  );
  const column = computed(`case ${cases.join(' ')} else ${text} end`, [first, ...disputing], (row) => {
    const other = mayBeDone(row) ? disputing.find((each) => fails(each, row)) : undefined;
    const code = first.column.values[row] ?? null;
    return other && code ? code + suffixOf(other) : code;
  });
  return { column: { ...column, variety: textVarietyOf(first.column) }, status, errors, unreadResults };
}

/** A result in the site's own codes. The one that most done runs have is good, unless it says plainly that it is not. */
function withUsualCode({ column, status, failure }: ResultColumn, done: number[]): SampledColumn | undefined {
  const codes = done.flatMap((row) => column.values[row] ?? []);
  const usual = distinctValues(column).find(
    (code) => shareOf(codes, (each) => each === code) >= MIN_SHARE_OF_USUAL_CODE,
  );
  if (!usual || failure?.test(usual) || (!status && obviousStatusMeaning(usual) === 'failed')) return undefined;
  return { ...column, ok: [usual] };
}

/** The columns that could yet dispute a success: the other results, where no done run has a bad one, and the message. */
function findErrorsColumns({ message, sessions, sample, deleted }: LogReading, others: ResultColumn[], done: number[]) {
  const results = others.flatMap((other) =>
    !suggests(other.column, 'success') && shareOfErrors(other.column, done) === 0
      ? other.column
      : (withUsualCode(other, done) ?? []),
  );
  if (deleted) results.push(deleted);
  // A row that is updated in place may keep the message of an earlier failure.
  const last = message && sessions.length < sample.rows.length && asSignOfFailure(message, sessions, done);
  return last ? [...results.slice(0, ERROR_FIELDS.length - 1), last] : results.slice(0, ERROR_FIELDS.length);
}

const shareOfErrors = ({ values }: SampledColumn, rows: number[]) =>
  shareOf(rows, (row) => isSignOfError(values[row] ?? ''));

/** A remark counts where it names a failure, except as some job's good runs always do, as one that loads "error_events". */
function asSignOfFailure(message: SampledColumn, sessions: number[][], done: number[]): SampledColumn | undefined {
  if (suggests(message, 'error')) return shareOfErrors(message, done) < 0.1 ? message : undefined;
  const isDone = new Set(done);
  const habits = sessions.flatMap((rows) => {
    const alarming = rows.flatMap((row) => (isDone.has(row) && message.values[row]) || []).filter(tellsOfFailure);
    return alarming.length * 2 >= rows.length ? alarming : [];
  });
  const ok = [...new Set(habits.map(wordingOfRemark))];
  if (ok.length > MAX_HARMLESS_WORDINGS) return undefined;
  return ok.length > 0 ? { ...message, ok } : message;
}

/**
 * The status of steps that are read as one run. The steps that were logged may all have succeeded while their header
 * has failed, or has not ended.
 */
export function withHeaderResult(
  { header }: LogReading,
  column: SampledColumn,
  codes: StatusSettings,
  dialect: Dialect,
) {
  if (!header || !codes.done) return { column, status: codes };
  const text = asTextSql(column, dialect);
  const isDone = `${text} in (${literalListFor(column, codes.done.map(String), dialect)})`;
  const whens = truthyItems([
    header.result?.failure &&
      `when ${isDone} and ${header.result.failure.sql} then ${literalFor(column, 'failed', dialect)}`,
    header.endedAt && `when ${isDone} and ${header.endedAt.sql} is null then ${literalFor(column, 'running', dialect)}`,
  ]);
  if (whens.length === 0) return { column, status: codes };
  const inputs = truthyItems([column, header.result?.column, header.endedAt]);
  const status = {
    ...codes,
    failed: [...(codes.failed ?? []), 'failed'],
    running: [...(codes.running ?? []), 'running'],
  };
  const sql = `case ${whens.join(' ')} else ${text} end`;
  return { column: { ...column, type: 'text' as const, variety: textVarietyOf(column), sql, inputs }, status };
}

export function meaningOf({ otherwise, ...lists }: StatusSettings, code: string | null | undefined) {
  return code ? (meaningOfStatusCode(lists as Partial<StatusCodes>, code) ?? otherwise) : undefined;
}

function findPastRows({ sessions, times: { startedAt } }: LogReading): Set<number> {
  const secondsOf = (row: number) => startedAt?.seconds[row] ?? 0;
  return new Set(sessions.flatMap((rows) => rows.toSorted((a, b) => secondsOf(a) - secondsOf(b)).slice(0, -1)));
}

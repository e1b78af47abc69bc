import type { Dialect } from '../../../db/dialect';
import { meaningOfStatusCode, type StatusCodes } from '../fields';
import { asTextSql, distinctValues, shareOf, textLiteral, type SampledColumn, type TimeColumn } from './columns';
import type { LogReading } from './read-log';
import type { ResultColumn, StatusSettings } from './result';
import { proveStatusCodes } from './status-codes';

/** The codes of a status that a `select` computes. */
const COMPUTED_CODES = { done: ['done'], failed: ['failed'], running: ['running'] };

/** One status from all the columns that tell of the result, so that no failure is hidden behind another's success. */
export function combineResults(
  reading: LogReading,
  endedAt: TimeColumn | undefined,
  declared: string[],
  dialect: Dialect,
) {
  const { results, message, sample } = reading;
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
    const failed = (row: number) => signs.some((sign) => fails(sign, row));
    // What most runs have may be a remark that only sounds like a failure, such as "0 errors". So that is asked.
    const code = shareOf(sample.rows, failed) > 0.5 && first.rank === 1 ? 'see message' : 'failed';
    const running = endedAt ? ` when ${endedAt.sql} is null then 'running'` : '';
    const sql = `case when ${signs.map(({ failure }) => failure?.sql).join(' or ')} then ${textLiteral(code)}${running} else 'done' end`;
    const column = computed(`trim(${sql})`, signs, (row) => (failed(row) ? code : 'done'));
    return { column, status: COMPUTED_CODES, unreadResults: [] };
  }

  const status =
    first.status ?? proveStatusCodes({ status: first.column, declared, message, endedAt, past: findPastRows(reading) });
  const mayBeDone = (row: number) => (meaningOf(status, first.column.values[row]) ?? 'done') === 'done';
  // A column that would call nearly every success a failure has another meaning than its name suggests.
  const disputing = others.filter((other) => {
    const share = shareOf(sample.rows.filter(mayBeDone), (row) => fails(other, row));
    return (share > 0 || other.column.inputs) && share < 0.9;
  });
  const unreadResults = others
    .filter((other) => !disputing.includes(other) && other.column !== first.column.join?.key && !other.column.join)
    .map(({ column }) => column.name);
  if (disputing.length === 0) return { column: first.column, status, unreadResults };

  // Whether such a run counts as done is for the user to say, so it gets a code of its own, which is asked about.
  const text = asTextSql(first.column, dialect);
  const doubted = distinctValues(first.column).filter((code) => (meaningOf(status, code) ?? 'done') === 'done');
  const suffixOf = ({ column }: ResultColumn) => ` but ${column.name}`;
  const cases = disputing.map(
    (other) =>
      `when ${text} in (${doubted.map(textLiteral).join(', ')}) and ${other.failure?.sql} then ${text} || ${textLiteral(suffixOf(other))}`,
  );
  const column = computed(`case ${cases.join(' ')} else ${text} end`, [first, ...disputing], (row) => {
    const other = mayBeDone(row) ? disputing.find((each) => fails(each, row)) : undefined;
    const code = first.column.values[row] ?? null;
    return other && code ? code + suffixOf(other) : code;
  });
  return { column, status, unreadResults };
}

export function meaningOf({ otherwise, ...lists }: StatusSettings, code: string | null | undefined) {
  return code ? (meaningOfStatusCode(lists as Partial<StatusCodes>, code) ?? otherwise) : undefined;
}

function findPastRows({ sessions, times: { startedAt } }: LogReading): Set<number> {
  const secondsOf = (row: number) => startedAt?.seconds[row] ?? 0;
  return new Set(sessions.flatMap((rows) => rows.toSorted((a, b) => secondsOf(a) - secondsOf(b)).slice(0, -1)));
}

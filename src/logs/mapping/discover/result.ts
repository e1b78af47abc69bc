// Finds how a table tells whether a run succeeded: by a code, a flag, an exit code, or only by an error beside it.
import { groupBy } from '../../../core/collections';
import type { Dialect } from '../../../db/dialect';
import { meansSkipped, obviousStatusMeaning } from '../code-words';
import { wordsOf } from '../words';
import { bestOf, distinctValues, isText, shareOf, weigh, type SampledColumn } from './columns';
import { readCodesInComment } from './comments';
import { failureInMessage, findUnusualWording, hasErrorMessage, isMessageId, type ValueTest } from './messages';
import { asTextSql, literalFor, literalListFor, textLiteral } from './text-sql';
import type { DraftLogSettings } from './trial';
import { suggests } from './vocabulary';

export type StatusSettings = NonNullable<DraftLogSettings['status']>;

/** A column that tells of a run's result. */
export interface ResultColumn {
  column: SampledColumn;
  /** How far the column can be trusted to be the result. */
  rank: number;
  /** What its codes mean, where the kind of column says so. */
  status?: StatusSettings;
  /** Whether the column is NULL for a success, so that it cannot be mapped as it is. */
  onlyFailures?: boolean;
  /** Tells a failure from the column, as SQL and of a sampled value. */
  failure?: ValueTest;
  /** Whether good runs may show that sign too, so that the user must say what it means. */
  isDoubtful?: boolean;
}

/** A real status has few codes, though some sites add the cause to the code of a failure. */
const MAX_STATUS_CODES = 12;
const EMPTY_JSON = ['[]', '{}', 'null'];
const FLAG_SPELLINGS = [
  ['true', 'false'],
  ['Y', 'N'],
  ['1', '0'],
  ['T', 'F'],
  ['yes', 'no'],
  ['S', 'N'],
  ['J', 'N'],
] as const;
/** Every column that looks like a result, the likeliest first. `columns` are those that hold no times. */
export function findResultColumns(columns: SampledColumn[], dialect: Dialect): ResultColumn[] {
  const results = columns
    .filter(({ join }) => !join || suggests(join.key, 'result'))
    .flatMap((column) => {
      const byName = asFlag(column, dialect) ?? asNumber(column, dialect);
      if (byName && isDeniedByComment(byName)) return { column, rank: byName.rank };
      return byName ?? asCode(column, dialect) ?? [];
    })
    .toSorted((a, b) => b.rank - a.rank)
    .filter(({ column }, place) => place === 0 || !(suggests(column, 'message') || holdsSentences(column)));
  const [first] = results;
  const finer = first && results.find((other) => tellsEndsApart(other, first));
  return finer ? [finer, ...results.filter((each) => each !== finer)] : results;
}

export function isSkipped(result: ResultColumn | undefined, row: number): boolean {
  const code = result?.column.values[row];
  return Boolean(code && code.length <= 12 && meansSkipped(code) && obviousStatusMeaning(code) === 'idle');
}

const holdsSentences = (column: SampledColumn) =>
  distinctValues(column).some((value) => /\s.*\s.*\s/.test(value) && value.length > 25);

/** Whether the column's comment calls another code good than its name does, as "1: success" on a return code. */
function isDeniedByComment({ column, status }: ResultColumn): boolean {
  const done = String(status?.done?.[0]).toUpperCase();
  return [...readCodesInComment(column.comment ?? '')].some(([code, meaning]) =>
    code === done ? meaning !== 'done' : meaning === 'done' && distinctValues(column).includes(code),
  );
}

/** Whether `other` has several codes where `first` has only one that says nothing, as a result has beside "ended". */
function tellsEndsApart(other: ResultColumn, first: ResultColumn): boolean {
  if (other === first || other.status || first.status || other.rank < first.rank - 1) return false;
  const { values } = first.column;
  const groups = [...groupBy(values.keys(), (row) => values[row]).entries()];
  const [usual, rows = []] = groups.toSorted((a, b) => b[1].length - a[1].length)[0] ?? [];
  const codes = new Set(rows.flatMap((row) => other.column.values[row] ?? []));
  return Boolean(usual) && !obviousStatusMeaning(usual ?? '') && codes.size > 1;
}

function asFlag(column: SampledColumn, dialect: Dialect): ResultColumn | undefined {
  // The name counts for more than a comment, such as "no error" on `ok`.
  const own = { words: wordsOf(column.name) };
  const named = suggests(own, 'success', 'error') ? own : column;
  const [isSuccess, isError] = [suggests(named, 'success'), suggests(named, 'error')];
  const isBoolean = column.variety === 'boolean';
  if (!isSuccess && !isError && !(isBoolean && suggests(column, 'result'))) return undefined;
  if (
    suggests(column, 'rows', 'count', 'message', 'attempt') ||
    /on ?(err|fail|succ)|ignore|notify|alert|allow/.test(column.words)
  )
    return undefined;
  const values = distinctValues(column).map((value) => value.toUpperCase());
  const spelling = FLAG_SPELLINGS.find((pair) =>
    values.every((value) => pair.some((each) => each.toUpperCase() === value)),
  );
  if (!spelling || (values.length === 0 && !isBoolean) || (isError && column.type === 'number')) return undefined;
  // "Success or failure" does not say which of them sets the flag.
  if (isSuccess && isError) return { column, rank: 6 };
  const [done, failed] = isError ? [spelling[1], spelling[0]] : spelling;
  const onlyFailures = isError && column.values.includes(null) && !values.includes(done.toUpperCase());
  return { ...flagResult(column, done, failed, isError ? 4 : 6, dialect), onlyFailures };
}

function flagResult(column: SampledColumn, done: string, failed: string, rank: number, dialect: Dialect): ResultColumn {
  const failure = {
    sql: `upper(${asTextSql(column, dialect)}) = ${literalFor(column, failed.toUpperCase(), dialect)}`,
    test: (value: string) => value.toUpperCase() === failed.toUpperCase(),
  };
  return { column, rank, status: { done: [done], failed: [failed] }, failure };
}

/** An exit code, an error's code or a count of errors. In each, 0 says that nothing went wrong. */
function asNumber(column: SampledColumn, dialect: Dialect): ResultColumn | undefined {
  const values = distinctValues(column);
  const isExitCode = suggests(column, 'exitCode') && values.every((value) => /^-?\d+$/.test(value));
  const isErrorCode = suggests(column, 'error') && (column.type === 'number' || suggests(column, 'id'));
  const countsRejects = column.type === 'number' && suggests(column, 'rejected');
  if (!isExitCode && !countsRejects && (!isErrorCode || suggests(column, 'otherCount', 'attempt', 'message')))
    return undefined;
  const countsRows = countsRejects || suggests(column, 'rows');
  // A total over all runs says nothing of the last one.
  if (/ (total|max|limit|threshold) /.test(column.words) || column.type === 'long-text') return undefined;
  const zero = values.find((value) => /^0+$/.test(value)) ?? '0';
  const text = asTextSql(column, dialect);
  return {
    column,
    rank: isExitCode ? 5 : countsRows ? 1.5 : 3,
    isDoubtful: countsRows,
    status: { done: [zero], otherwise: 'failed' },
    onlyFailures:
      !isExitCode && (countsRows || column.values.includes(null) || Boolean(column.inputs) || !values.includes(zero)),
    failure: {
      sql: column.type === 'number' ? `${column.sql} <> 0` : `length(${text}) > 0 and ${text} <> ${textLiteral(zero)}`,
      test: (value) => !/^0+$/.test(value),
    },
  };
}

/** A job or a table may be called `ok` or `failed_payments`. */
const namesLoad = (column: SampledColumn) =>
  suggests(column, 'name') && suggests(column, 'job', 'subject', 'file') && !/step|stage|phase/.test(column.words);

function asCode(column: SampledColumn, dialect: Dialect): ResultColumn | undefined {
  if (column.type === 'long-text' || column.variety === 'boolean') return undefined;
  const codes = distinctValues(column);
  const filled = column.values.filter((value) => value !== null);
  const plain = codes.length <= 200 ? new Map(codes.map((code) => [code, obviousStatusMeaning(code)])) : undefined;
  const plainShare = shareOf(filled, (value) => value.length <= 40 && plain?.get(value));
  const isExplained = new Set(readCodesInComment(column.comment ?? '').values()).size > 1;
  const isNamed =
    isExplained || suggests(column, 'result', 'exitCode') || (suggests(column, 'success') && column.type !== 'number');
  if (codes.length > MAX_STATUS_CODES && plainShare < 0.5) return undefined;
  if (column.values.length > 0 && filled.length === 0) return undefined;
  // What a job returns is often called its result too.
  if (codes.some((code) => /^[[{<]/.test(code))) return undefined;
  const saysSuccess = [...(plain?.values() ?? [])].includes('done');
  const isProse =
    !isExplained && suggests(column, 'message', 'error', 'rows', 'count') && !/ (status|state) $/.test(column.words);
  if (!(isNamed && !isProse) && !(plainShare >= 0.5 && saysSuccess && !namesLoad(column))) return undefined;

  const failed = codes.filter((code) => plain?.get(code) === 'failed' && /^[\p{L}\p{N} _-]+$/u.test(code));
  const rank = weigh(
    [true, 2],
    [isNamed && !isProse, 3],
    [plainShare >= 0.5 || isExplained, 3],
    [isProse, -2],
    // A log's runs have mostly run, so this tells of something else, such as the batch around them.
    [shareOf(filled, (value) => plain?.get(value) === 'idle') > 0.5, -4],
    // One code that says nothing is a weaker sign than a flag which does.
    [codes.length === 1 && plainShare === 0, -1.5],
    [/^ ((run|job|load|exec\w*|last|etl|batch) )?(status|state|result) /.test(column.words), 0.5],
    // A word says more than the number that leads to it.
    [column.join && isText(column), 0.5],
    [filled.length < column.values.length / 2, -3],
  );
  const sql = `${asTextSql(column, dialect)} in (${literalListFor(column, failed, dialect)})`;
  return { column, rank, failure: failed.length > 0 ? { sql, test: (value) => failed.includes(value) } : undefined };
}

/** The results that a message gives: a failure that it tells of, and a wording that good runs do not have. */
export function resultsFromMessage(column: SampledColumn, dialect: Dialect): ResultColumn[] {
  const unusual = findUnusualWording(column, dialect);
  return [
    { column, rank: 1, onlyFailures: true, failure: failureInMessage(column, dialect) },
    ...(unusual ? [{ column, rank: 1, onlyFailures: true, failure: unusual, isDoubtful: true }] : []),
  ];
}

/** The status inside a JSON object, for each column whose sampled values nearly all have one. */
export function findStatusesInJson(columns: SampledColumn[], dialect: Dialect): SampledColumn[] {
  return columns.flatMap((column) => {
    const found = column.values.map((value) =>
      /^\{[^{]*?"(status|state|outcome|success|ok)"\s*:\s*"?([^",}]+)/.exec(value ?? ''),
    );
    const key = found.find(Boolean)?.[1];
    if (!key || column.join || shareOf(found, (each) => each?.[1] === key) < 0.8) return [];
    const values = found.map((each) => each?.[2] ?? null);
    const sql = dialect.discovery.jsonField(column.sql, key, column.variety === 'national');
    return { name: column.name, words: ` ${key} `, type: 'text', sql, values, inputs: [column] };
  });
}

/** JSON that lists a run's errors, and is empty for a good one. */
export function findErrorsInJson(columns: SampledColumn[], dialect: Dialect): ResultColumn[] {
  return columns.flatMap((column) => {
    const values = distinctValues(column);
    const isJson = values.length > 0 && values.every((value) => /^([[{]|null$)/.test(value));
    if (column.type !== 'other' || column.join || !isJson || !suggests(column, 'error')) return [];
    const sql = `${asTextSql(column, dialect)} not in (${literalListFor(column, EMPTY_JSON, dialect)})`;
    return { column, rank: 1, onlyFailures: true, failure: { sql, test: (value) => !EMPTY_JSON.includes(value) } };
  });
}

/** A column of a few short codes that has no other use. Whatever its name, it may be the result, and so is asked about. */
export function findUnnamedResult(columns: SampledColumn[], sessions: number[][]): ResultColumn | undefined {
  const column = bestOf(columns, (each) => {
    const codes = distinctValues(each);
    const isShort =
      codes.length > 0 && codes.length <= 5 && codes.every((code) => code.length <= (isText(each) ? 12 : 5));
    const isOther = suggests(each, 'circumstance', 'attempt', 'rows', 'count', 'duration', 'name', 'job', 'subject');
    // With one row for each job, nothing shows that a value changes from run to run.
    if (sessions.length === each.values.length && !codes.some((code) => obviousStatusMeaning(code))) return 0;
    if (codes.length * 2 > each.values.length || suggests(each, 'latest', 'watermark', 'switchedOn', 'switchedOff'))
      return 0;
    if (isMessageId(each)) return 0;
    // Names that differ only in a number are those of machines.
    if (codes.every((code) => /^\p{L}{3,}[-_]?\d+$/u.test(code))) return 0;
    if (each.join || !isShort || isOther || shareOf(each.values, (value) => value === null) > 0.2) return 0;
    // One value in every row is more often a setting than a result, unless it is as short as a code.
    if (codes.length === 1) return codes.every((code) => code.length <= 2) && !suggests(each, 'id') ? 1 : 0;
    // What never changes within a job describes the job, unless it is a bare code: a job may fail every time.
    const varies = sessions.some((rows) => new Set(rows.map((row) => each.values[row])).size > 1);
    if (!varies && codes.some((code) => code.length > 2 && !obviousStatusMeaning(code))) return 0;
    return weigh([true, 2], [varies, 2], [isText(each), 1], [codes.some((code) => obviousStatusMeaning(code)), 3]);
  });
  return column && { column, rank: 1 };
}

/**
 * A flag that is only called "result" may be set by a failure. It is read that way round if the runs that it would call
 * failed are many and have no error, while the others have.
 */
export function withFlagAsRowsShow(result: ResultColumn, message: SampledColumn | undefined, dialect: Dialect) {
  const { column, status: { done: [done] = [], failed: [failed] = [] } = {} } = result;
  if (!message || done === undefined || failed === undefined || suggests(column, 'success', 'error')) return result;
  const rowsWith = (code: unknown) => [...column.values.keys()].filter((row) => column.values[row] === code);
  const hasError = (row: number) => hasErrorMessage(message, row);
  const [set, unset] = [rowsWith(done), rowsWith(failed)];
  const isReversed = set.some(hasError) && unset.length > set.length && !unset.some(hasError);
  return isReversed ? flagResult(column, String(failed), String(done), result.rank, dialect) : result;
}

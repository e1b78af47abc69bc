// Names and arguments that hold a date, such as orders_20260301.csv or baseDt=2026-03-01, or a release's number.
import { groupBy } from '../../../core/collections';
import { isRealTime, toEpochSeconds } from '../../../core/time/time';
import type { Dialect } from '../../../db/dialect';
import { distinctValues, groupRows, isText, type SampledColumn, type TimeColumn } from './columns';
import { asTextSql, literalFor } from './text-sql';
import { suggests } from './vocabulary';

// Each pattern means the same in JavaScript and in both databases.
const DATE_PATTERN = '[0-3][0-9]-[0-3][0-9]-20[0-9]{2}|(19|20)[0-9]{2}[_-]?[01][0-9]([_-]?[0-9]{2})*';
const SERIAL_PATTERN = `${DATE_PATTERN}|[0-9]{6,}`;
const HASH_PATTERN = '[0-9a-f]{8,}([_-][0-9a-f]{4,})*';
const NUMBER_PATTERN = '[0-9]+';
const DAY_PATTERN = '^(.*[^0-9])?(20[0-9]{2})[_/-]?([01][0-9])[_/-]?([0-3][0-9]).*$';
/** A day, with what may be a time of day after it. A name with a time may be new at each attempt. */
const DAY_AND_TIME_PATTERN = /20\d\d[_/-]?[01]\d[_/-]?[0-3]\d(\d|[T _-]\d\d)?/g;
const MARK = '#';
const MIN_ROWS_PER_NAME = 3;

export const holdsArguments = (column: SampledColumn): boolean =>
  suggests(column, 'arguments') &&
  !['number', 'long-text'].includes(column.type) &&
  !column.variety?.match(/boolean|bytes/);

const holdsNames = (column: SampledColumn) =>
  isText(column) &&
  column.type !== 'long-text' &&
  suggests(column, 'file', 'subject', 'job') &&
  !suggests(column, 'message') &&
  (!suggests(column, 'id') || (suggests(column, 'job') && !suggests(column, 'run')));

function withReplacement(column: SampledColumn, pattern: string, by: string, dialect: Dialect): SampledColumn {
  const expression = new RegExp(pattern, 'g');
  const values = column.values.map((value) => value && value.replace(expression, by.replaceAll('\\', '$')));
  const literals = [literalFor(column, pattern, dialect), literalFor(column, by, dialect)] as const;
  const sql = dialect.discovery.replaceAll(asTextSql(column, dialect), ...literals);
  return { ...column, type: 'text', sql, values, inputs: [column], join: undefined, inKey: false };
}

/**
 * `columns`, as they may name a session. A column with dates is offered without them too. One whose numbers move on now
 * and then is offered only without those, since each old name would be a session that has stopped.
 */
export function withUndatedNames(columns: SampledColumn[], clock: TimeColumn, dialect: Dialect): SampledColumn[] {
  return columns.flatMap((column) => {
    if (!holdsNames(column) && !holdsArguments(column)) return column;
    const without = (...patterns: string[]) => patterns.map((each) => withReplacement(column, each, MARK, dialect));
    const plain = without(DATE_PATTERN, SERIAL_PATTERN);
    const hashless = without(HASH_PATTERN).map((each) => ({
      ...withReplacement(each, DATE_PATTERN, MARK, dialect),
      inputs: [column],
    }));
    const hasHashes = (each: SampledColumn) =>
      plain.every((other) => distinctValues(each).length * 2 < distinctValues(other).length);
    const undated = [...hashless.filter(hasHashes), ...plain].find((each) => {
      const stems = distinctValues(each);
      const isWorded = stems.every((value) => /\p{L}{2}/u.test(value));
      return stems.length > 1 && stems.length * MIN_ROWS_PER_NAME <= distinctValues(column).length && isWorded;
    });
    const mayMoveOn = holdsNames(column) && !suggests(column, 'file');
    const [byDate, byNumber] = mayMoveOn ? without(DATE_PATTERN, NUMBER_PATTERN) : [];
    if (byDate && countGenerations(column, byDate, clock) > 1) return byDate;
    if (undated) return [column, undated];
    return byNumber && countGenerations(column, byNumber, clock) >= MIN_ROWS_PER_NAME ? byNumber : column;
  });
}

/** How many names one stem has had, if each ran for a while, and ended when the next one began. Otherwise 0. */
function countGenerations(column: SampledColumn, stem: SampledColumn, { seconds }: TimeColumn): number {
  const rows = [...column.values.keys()].filter((row) => seconds[row] !== undefined);
  const names = groupRows(rows, [column]).map((own) => {
    const times = own.map((row) => seconds[row] ?? 0);
    return { stem: stem.values[own[0] ?? 0], first: Math.min(...times), last: Math.max(...times) };
  });
  const stems = [...groupBy(names, (name) => name.stem).values()].map((own) =>
    own.toSorted((a, b) => a.first - b.first),
  );
  const follow = stems.every((own) => own.every(({ first }, at) => first > (own[at - 1]?.last ?? -Infinity)));
  return follow && names.length * MIN_ROWS_PER_NAME <= rows.length
    ? Math.max(0, ...stems.map(({ length }) => length))
    : 0;
}

/** The day in each column of names or arguments whose rows hold at most one. It is NULL in the rows that hold none. */
export function findDaysInNames(columns: SampledColumn[], dialect: Dialect): TimeColumn[] {
  return columns.flatMap((column) => {
    if (!holdsNames(column) && !holdsArguments(column)) return [];
    const found = column.values.map((value) => [...(value ?? '').matchAll(DAY_AND_TIME_PATTERN)]);
    if (found.some((days) => days.length > 1 || days[0]?.[1])) return [];
    const day = withReplacement(column, DAY_PATTERN, String.raw`\2-\3-\4`, dialect);
    const values = day.values.map((value, row) => (value !== column.values[row] ? value : null));
    const times = values.map((value) => value && `${value} 00:00:00`);
    if (times.some((time) => time && !isRealTime(time)) || new Set(values).size <= MIN_ROWS_PER_NAME) return [];
    const sql = `nullif(${day.sql}, ${asTextSql(column, dialect)})`;
    const seconds = times.map((time) => (time ? toEpochSeconds(time) : undefined));
    return { ...day, sql, values, format: 'yyyy-MM-dd', holdsDays: true, seconds };
  });
}

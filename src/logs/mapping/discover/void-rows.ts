// Finds the rows that stand for no real run, such as those of dry runs.
import type { Dialect } from '../../../db/dialect';
import { DRY_ARGUMENT_PATTERN, isDryMode, readFlag, SET_FLAGS } from '../code-words';
import { distinctValues, isStored, isText, shareOf, type SampledColumn } from './columns';
import { holdsArguments } from './dated-names';
import { asTextSql, containsWordSql, literalFor, literalListFor } from './text-sql';
import { suggests } from './vocabulary';

export interface VoidRowSign {
  column: SampledColumn;
  /** SQL condition for the rows that count. */
  keeps: string;
  isVoid(this: void, value: string): boolean;
}

export function findVoidRowSigns(columns: SampledColumn[], dialect: Dialect): VoidRowSign[] {
  return columns.flatMap((column) => {
    if (holdsArguments(column)) return findDryRunArguments(column, dialect);
    const codes = listVoidCodes(column);
    if (codes.length === 0) return [];
    const text = `coalesce(upper(${asTextSql(column, dialect)}), ${literalFor(column, '-', dialect)})`;
    return {
      column,
      keeps: `${text} not in (${literalListFor(column, codes, dialect)})`,
      isVoid: (value) => codes.includes(value.toUpperCase()),
    };
  });
}

/** What most runs of some job have describes that job, as "test" does one that checks data. Its runs are real. */
export const marksOddRuns = ({ column, isVoid }: VoidRowSign, sessions: number[][]): boolean =>
  sessions.every((rows) => rows.length < 3 || shareOf(rows, (row) => isVoid(column.values[row] ?? '')) <= 0.5);

/** The flag with which a site deletes a row, and keeps it. A success that has it is in doubt. */
export const findDeletedFlag = (columns: SampledColumn[]): SampledColumn | undefined =>
  columns.find(
    (column) =>
      isStored(column) &&
      suggests(column, 'switchedOff') &&
      /del|削除|삭제/.test(column.words) &&
      /yn|fla?g| is |フラグ|여부/.test(column.words) &&
      distinctValues(column).every((value) => readFlag(value) !== undefined) &&
      shareOf(column.values, readFlag) < 0.5,
  );

const holdsModes = (column: SampledColumn) =>
  isText(column) && column.type !== 'long-text' && suggests(column, 'mode') && !suggests(column, 'job', 'subject');

/** The column in which a later dry run would show, if the sample has none. */
export function findModeColumn(columns: SampledColumn[], signs: VoidRowSign[]): SampledColumn | undefined {
  const stored = columns.filter((each) => isStored(each) && !signs.some(({ column }) => column === each));
  return stored.find(holdsArguments) ?? stored.find((each) => holdsModes(each) && /mod|モード|모드/.test(each.words));
}

function findDryRunArguments(column: SampledColumn, dialect: Dialect): VoidRowSign[] {
  const spellings = new Set(distinctValues(column).flatMap((value) => DRY_ARGUMENT_PATTERN.exec(value)?.[0] ?? []));
  if (spellings.size === 0) return [];
  const text = { ...column, sql: `coalesce(${asTextSql(column, dialect)}, ${literalFor(column, '-', dialect)})` };
  const has = (part: string) => containsWordSql(text, part.toLowerCase(), dialect);
  // A bare option is also the beginning of one that is given a value, which may be "false".
  const tests = [...spellings].map((each) =>
    // oxlint-disable-next-line tidemark/translated -- SQL
    each.startsWith('--') ? `(not ${has(each)} or ${has(`${each}=f`)} or ${has(`${each}=0`)})` : `not ${has(each)}`,
  );
  return [{ column, keeps: tests.join(' and '), isVoid: (value) => DRY_ARGUMENT_PATTERN.test(value) }];
}

function listVoidCodes(column: SampledColumn): string[] {
  if (column.type === 'long-text' || column.inputs || suggests(column, 'rows', 'count', 'result', 'success', 'error'))
    return [];
  const values = distinctValues(column).map((value) => value.toUpperCase());
  const isFlag = values.every((value) => readFlag(value) !== undefined);
  if (
    isFlag &&
    suggests(column, 'dryRun') &&
    !suggests(column, 'id') &&
    (values.length > 0 || column.variety === 'boolean')
  )
    return SET_FLAGS;
  const dry = holdsModes(column) ? values.filter(isDryMode) : [];
  return dry.length < values.length ? dry : [];
}

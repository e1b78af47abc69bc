// A sample of a table's rows, held by column, and the measures that discovery takes of it.
import { groupBy } from '../../../core/collections';
import type { Column, Dialect } from '../../../db/dialect';
import { parseSqlName, formatNameForConfig, quoteIdentifier } from '../../../db/names';

/** A table that a key of the log leads to, such as a list of jobs or a batch's header. */
export interface JoinedTable {
  table: string;
  alias: string;
  /** Its column that the key leads to. */
  column: string;
  /** The join's condition, in SQL. */
  on: string;
  /** The column that holds the key. It may itself be of a joined table. */
  key: SampledColumn;
}

export interface SampledColumn extends Column {
  /** The name and a short comment, as `wordsOf` gives them. */
  words: string;
  comment?: string;
  /** The column in a SELECT whose log table has the alias `t`. */
  sql: string;
  /** One value for each sampled row, as trimmed text. */
  values: (string | null)[];
  /** For a message: the end of each value that is longer than `values` holds. */
  tails?: (string | null)[];
  join?: JoinedTable;
  /** The columns that `sql` computes this one from. Absent for a stored column. */
  inputs?: SampledColumn[];
  /** Whether a unique key holds the column. */
  inKey?: boolean;
  /** For a second result: the site's own codes that good runs have in it. */
  ok?: string[];
}

export interface TimeColumn extends SampledColumn {
  /** How the column spells times, if it holds them as text or numbers. */
  format?: string;
  /** Each row's time, in seconds since 1970. */
  seconds: (number | undefined)[];
  /** Whether no value has a time of day. */
  holdsDays: boolean;
  /** For a period: some sessions have none. */
  nullable?: boolean;
}

export interface TableSample {
  table: string;
  /** The table's own name and comment, as `wordsOf` gives them. */
  words: string;
  columns: SampledColumn[];
  /** The numbers of the sampled rows, from 0. */
  rows: number[];
}

export const isText = ({ type }: Column): boolean => type === 'text' || type === 'char' || type === 'long-text';
export const distinctValues = ({ values }: SampledColumn): string[] => [...new Set(values)].filter((v) => v !== null);
export const isStored = ({ join, inputs }: SampledColumn): boolean => !join && !inputs;

/** The share of `items` that pass the test, or 0 if there are none. */
export const shareOf = <T>(items: readonly T[], test: (item: T) => unknown): number =>
  items.filter(test).length / (items.length || 1);

export const medianOf = (numbers: readonly number[]): number | undefined =>
  numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

export const spanOf = (numbers: number[]): number =>
  numbers.length > 0 ? Math.max(...numbers) - Math.min(...numbers) : 0;

/** The rows, in groups that agree on all of `columns`. */
export const groupRows = (rows: readonly number[], columns: readonly SampledColumn[]): number[][] => [
  ...groupBy(rows, (row) => columns.map(({ values }) => values[row]).join('\0')).values(),
];

/** The item with the highest score above 0. Of equals, the first. */
export function bestOf<T>(items: readonly T[], scoreOf: (item: T) => number): T | undefined {
  const scores = items.map(scoreOf);
  const best = Math.max(0, ...scores);
  return best > 0 ? items[scores.indexOf(best)] : undefined;
}

/** The sum of the weights whose condition holds. */
export const weigh = (...weights: [holds: unknown, weight: number][]): number =>
  weights.reduce((sum, [holds, weight]) => (holds ? sum + weight : sum), 0);

/** Names that tables and columns really have, and that either database reserves. */
const RESERVED_NAMES =
  /^(access|analyze|audit|check|column|comment|current|date|default|desc|end|file|from|group|increment|index|initial|level|limit|mode|number|offset|order|resource|row|rows|session|size|start|successful|table|to|uid|user|when|window)$/i;

/** A name for a SELECT that a person will read, quoted only where it must be. */
export const formatNameForSelect = (parts: string[], dialect: Dialect): string =>
  parts
    .map((part) =>
      RESERVED_NAMES.test(part) || /[$#]/.test(part)
        ? quoteIdentifier(part).parts.join('')
        : formatNameForConfig([part], dialect),
    )
    .join('.');

/** The share of rows that have this time. 1 if there are no rows. */
export const filledShare = ({ seconds }: TimeColumn): number =>
  seconds.length > 0 ? shareOf(seconds, (each) => each !== undefined) : 1;

/** The same for a table's name as the config spells it. */
export const formatTableForSelect = (name: string, dialect: Dialect): string =>
  formatNameForSelect(parseSqlName(name, dialect), dialect);

// Text in the SELECTs that discovery writes. On Oracle, a plain literal loses what the database's character set lacks,
// and national text may not meet plain text in a CASE, a COALESCE or a list (ORA-12704).
import type { Dialect } from '../../../db/dialect';
import type { SampledColumn } from './columns';

const MAX_TEXT_LENGTH = 200;

export const textLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** A literal in the character set of `asTextSql(column)`. */
export const literalFor = ({ variety }: SampledColumn, text: string, { discovery }: Dialect): string =>
  (variety === 'national' && discovery.nationalLiteral?.(text)) || textLiteral(text);

export const literalListFor = (column: SampledColumn, texts: string[], dialect: Dialect): string =>
  texts.map((text) => literalFor(column, text, dialect)).join(', ');

/** SQL for a column's value as text with no padding, in the column's own character set. */
export function asTextSql(column: SampledColumn, dialect: Dialect): string {
  if (column.variety !== 'national') return asPlainTextSql(column, dialect);
  return `trim(cast(${column.sql} as ${dialect.sqlTypeFor({ ...column, length: MAX_TEXT_LENGTH })}))`;
}

/** The variety of text that is computed from `columns`. */
export const textVarietyOf = (...columns: SampledColumn[]): 'national' | undefined =>
  columns.some(({ variety }) => variety === 'national') ? 'national' : undefined;

/** Like `asTextSql`, in the database's character set. That is enough for the digits of a time. */
export function asPlainTextSql({ sql, type, variety }: SampledColumn, { types }: Dialect): string {
  return type === 'text' && !variety ? sql : `trim(cast(${sql} as ${types.text(MAX_TEXT_LENGTH)}))`;
}

/** SQL that tells whether the column holds a word, given in lower case and in any script. */
export const containsWordSql = (column: SampledColumn, word: string, dialect: Dialect): string =>
  containsTextSql({ ...column, sql: `lower(${column.sql})` }, word, dialect);

/** The same, where letter case counts. */
export function containsTextSql(column: SampledColumn, word: string, dialect: Dialect): string {
  const holds = (pattern: string) => `${column.sql} like ${pattern}`;
  if (/^[ -~]*$/.test(word)) return holds(textLiteral(`%${word}%`));
  const test = holds(literalFor(column, `%${word}%`, dialect));
  const exact = column.replacesCharacters && dialect.discovery.nationalLiteral?.(word);
  // LIKE converts its pattern to the column's character set. A word that this lacks would then match any "??".
  return exact ? `(${test} and ${textLiteral(word)} = ${exact})` : test;
}

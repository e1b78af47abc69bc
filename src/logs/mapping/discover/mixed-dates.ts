// In a column of business dates, a monthly job may write a month, and another a word such as ALL.
import { isTimeType, type Dialect } from '../../../db/dialect';
import { distinctValues, type SampledColumn } from './columns';
import { asPlainTextSql, textLiteral } from './text-sql';
import { suggests } from './vocabulary';

const MAX_WORDS_AMONG_DATES = 3;

/** A month becomes its first day, and a word NULL. Any other column is returned as it is. */
export function withOnlyDays(column: SampledColumn, dialect: Dialect): SampledColumn {
  if (!suggests(column, 'period') || isTimeType(column.type) || column.type === 'long-text') return column;
  const distinct = distinctValues(column);
  const isDay = (value: string) => /^(19|20)\d\d([-/.]?)(0[1-9]|1[0-2])\2(0[1-9]|[1-3]\d)$/.test(value);
  const day = distinct.find(isDay);
  if (!day) return column;
  const first = `${day.length > 8 ? day[4] : ''}01`;
  const words = distinct.filter((value) => !isDay(value) && !isDay(value + first));
  if (distinct.every(isDay) || words.length > MAX_WORDS_AMONG_DATES) return column;
  const text = asPlainTextSql(column, dialect);
  const whens = [
    // oxlint-disable-next-line tidemark/translated -- SQL
    ...words.map((word) => `when ${text} = ${textLiteral(word)} then null`),
    `when length(${text}) = ${day.length - first.length} then ${text} || ${textLiteral(first)}`,
  ];
  const values = column.values.map((value) =>
    !value || words.includes(value) ? null : isDay(value) ? value : value + first,
  );
  const sql = `case ${whens.join(' ')} else ${text} end`;
  return { ...column, sql, type: 'text', variety: undefined, inputs: [column], values };
}

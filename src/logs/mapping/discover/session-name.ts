import type { Dialect } from '../../../db/dialect';
import type { SampledColumn } from './columns';
import { asTextSql, literalFor, textVarietyOf } from './text-sql';

/** The session's name. A run whose job was deleted keeps its key for a name. */
export function joinNames(found: SampledColumn[], rows: number[], dialect: Dialect): SampledColumn | undefined {
  // A header's name comes before that of its step.
  const names = found.toSorted((a, b) => Number(!a.join) - Number(!b.join));
  const [first] = names;
  if (!first || (names.length === 1 && !first.join)) return first;
  const parts = names.map((name) => {
    // A name and its key must be in one character set.
    const sources = name.join ? [name, name.join.key] : [name];
    const variety = textVarietyOf(...sources);
    const texts = sources.map((each) => asTextSql(variety ? { ...each, variety } : each, dialect));
    return `coalesce(${texts.join(', ')}, ${literalFor({ ...name, variety }, '-', dialect)})`;
  });
  const values = rows.map((row) =>
    names.map(({ values, join }) => values[row] ?? join?.key.values[row] ?? '-').join(' / '),
  );
  return { ...first, type: 'text', sql: parts.join(" || ' / ' || "), inputs: names, values };
}

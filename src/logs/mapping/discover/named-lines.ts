// Finds the jobs of a log of lines that names them only in its messages, as in "load_orders started".
import { groupBy } from '../../../core/collections';
import type { Dialect } from '../../../db/dialect';
import { shareOf, type SampledColumn } from './columns';
import { asTextSql, containsWordSql, literalFor } from './text-sql';
import { readLine, subjectOf } from './wordings';

const MAX_JOBS = 50;
const ID_WIDTH = 20;

/** The session of each line. One that names no job belongs to the last that did, if `id` tells the order of the lines. */
export function findJobsInMessages(
  message: SampledColumn,
  id: SampledColumn | undefined,
  dialect: Dialect,
): SampledColumn | undefined {
  const lines = message.values.map((value) => readLine(value ?? '', undefined));
  const subjects = lines.filter(({ saysStart }) => saysStart).map(subjectOf);
  // A name may be the beginning of another.
  const names = [...groupBy(subjects, (name) => name)]
    .flatMap(([name, all]) => (name && all.length > 1 ? name : []))
    .toSorted((a, b) => b.length - a.length);
  // Beside a plain "Job started", the others are that job's steps.
  if (names.length < 2 || names.length > MAX_JOBS || shareOf(subjects, (name) => name && names.includes(name)) < 0.9)
    return undefined;

  const own = lines.map(({ text }) => names.find((name) => text.includes(name)));
  const literal = (text: string) => literalFor(message, text, dialect);
  const whens = names.map((name) => `when ${containsWordSql(message, name, dialect)} then ${literal(name)}`);
  const named = `trim(case ${whens.join(' ')} end)`;
  const column = { ...message, type: 'text' as const, words: ' job ', inputs: [message] };
  if (!id) {
    if (shareOf(own, Boolean) < 0.95) return undefined;
    return { ...column, sql: `coalesce(${named}, ${literal('-')})`, values: own.map((name) => name ?? '-') };
  }
  const values = own.map((name) => name ?? '-');
  let last = names[0] ?? '-';
  for (const row of [...own.keys()].toSorted((a, b) => Number(id.values[a]) - Number(id.values[b])))
    values[row] = last = own[row] ?? last;
  const padded = `lpad(${asTextSql(id, dialect)}, ${ID_WIDTH}, '0')`;
  const latest = `max(case when ${named} is not null then ${padded} || ${named} end) over (order by ${id.sql})`;
  // Lines that are older than the first name are of no run that can be judged, and go with the first job.
  return { ...column, sql: `coalesce(substr(${latest}, ${ID_WIDTH + 1}), ${literal(names[0] ?? '-')})`, values };
}

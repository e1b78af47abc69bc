// Finds the jobs of a log of lines that names them only in its messages, as in "load_orders started".
import { groupBy } from '../../../core/collections';
import type { Dialect } from '../../../db/dialect';
import { shareOf, type SampledColumn, type TimeColumn } from './columns';
import { asPlainTextSql, containsWordSql, literalFor } from './text-sql';
import { readLine, subjectOf } from './wordings';

const MAX_JOBS = 50;
const TIME_WIDTH = 30;

/** The session of each line. One that names no job belongs to the last that did. */
export function findJobsInMessages(
  message: SampledColumn,
  clock: TimeColumn,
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
  const inOrder = [...own.keys()].toSorted((a, b) => (clock.seconds[a] ?? 0) - (clock.seconds[b] ?? 0));
  const values: string[] = [];
  let last = names[0] ?? '';
  for (const row of inOrder) values[row] = last = own[row] ?? last;
  const time = clock.format ? asPlainTextSql(clock, dialect) : `to_char(${clock.sql}, 'YYYYMMDDHH24MISS')`;
  const latest = `max(case when ${named} is not null then rpad(${time}, ${TIME_WIDTH}) || ${named} end) over (order by ${clock.sql})`;
  // Lines that are older than the first name are of no run that can be judged, and go with any job.
  const sql = `coalesce(${named}, substr(${latest}, ${TIME_WIDTH + 1}), ${literal(names[0] ?? '')})`;
  return { ...message, type: 'text', words: ' job ', inputs: [message], sql, values };
}

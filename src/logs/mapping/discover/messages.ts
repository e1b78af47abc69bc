// Reads a result from a message, for a table that has no other.
import { groupBy } from '../../../core/collections';
import type { Dialect } from '../../../db/dialect';
import {
  COMMON_EXIT_CODE_LEADS,
  EXIT_CODE_PATTERN,
  FAILURE_STEMS,
  MISLEADING_PATTERN,
  NO_FAILURE_PATTERN,
  NO_FAILURE_PHRASES,
  normalizeMessage,
  tellsOfFailure,
} from '../code-words';
import { bestOf, distinctValues, isText, shareOf, weigh, type SampledColumn } from './columns';
import { containsWordSql, literalFor } from './text-sql';
import { suggests } from './vocabulary';

/** A condition on a column, as SQL and of a sampled value. */
export interface ValueTest {
  sql: string;
  test: (value: string) => boolean;
}

export function namesFailure(column: SampledColumn, dialect: Dialect): ValueTest {
  const literal = (text: string) => literalFor(column, text, dialect);
  const plain = dialect.discovery.replaceAll(
    `${literal(' ')} || lower(${column.sql})`,
    literal(MISLEADING_PATTERN),
    literal(String.raw`\2\3`),
  );
  // SQL has no pattern for all the ways to say "none" or to give an exit code, so it takes those that the sample has.
  const seen = (pattern: RegExp) => [
    ...new Set(
      [...distinctValues(column), ...(column.tails ?? [])].flatMap(
        (value) => normalizeMessage(value ?? '').match(pattern) ?? [],
      ),
    ),
  ];
  const harmless = [...new Set([...NO_FAILURE_PHRASES, ...seen(NO_FAILURE_PATTERN)])];
  const unless = (part: string, phrases: string[]) => {
    const holds = containsWordSql(column, part, dialect);
    const rest = phrases.reduce((sql, phrase) => `replace(${sql}, ${literal(phrase)}, ${literal(' ')})`, plain);
    // The first test spares most rows the slower second one.
    // oxlint-disable-next-line tidemark/translated -- SQL
    return phrases.length > 0 ? `(${holds} and ${containsWordSql({ ...column, sql: rest }, part, dialect)})` : holds;
  };
  const tests = [
    ...FAILURE_STEMS.map((stem) =>
      unless(
        stem,
        harmless.filter((phrase) => phrase.includes(stem)),
      ),
    ),
    ...[...new Set([...COMMON_EXIT_CODE_LEADS, ...seen(EXIT_CODE_PATTERN)])].map((lead) =>
      unless(lead, [`${lead}0`, `${lead}= 0`]),
    ),
  ];
  return { sql: `(${tests.join(' or ')})`, test: tellsOfFailure };
}

/** The number of a line's text in a catalog of messages. */
export const isMessageId = ({ words }: SampledColumn): boolean =>
  /(msg|message|メッセージ|메시지) ?(id|no|番号|번호) /.test(words);

const isSparse = ({ values }: SampledColumn) => shareOf(values, (value) => value === null) > 0.5;

/** Whether most rows hold several lines of prose, as what a job printed. A statement or a document is none. */
export const holdsOutput = (column: SampledColumn): boolean =>
  !suggests(column, 'error') &&
  shareOf(
    column.values,
    (value) => value?.includes('\n') && !/^([[{<]\s|(select|insert|update|merge|with|call|begin)\b)/i.test(value),
  ) > 0.5;

/** The column that holds an error or a remark. */
export function findMessageColumn(columns: SampledColumn[]): SampledColumn | undefined {
  return bestOf(
    columns.filter((column) => isText(column) && !column.join),
    (column) => {
      const values = distinctValues(column);
      const isProse = values.some((value) => value.length > 12 && /\s|[^\0-\u024f]/.test(value));
      const isNamed = suggests(column, 'message', 'error') && !suggests(column, 'id', 'name', 'circumstance');
      const isOutput = suggests(column, 'result') && values.some(tellsOfFailure);
      if (
        !isNamed &&
        !(holdsOutput(column) && !suggests(column, 'arguments', 'job', 'subject')) &&
        !(isProse && (isSparse(column) || isOutput))
      )
        return 0;
      return weigh(
        [true, 1],
        [suggests(column, 'error'), 3],
        [/ (message|msg) /.test(column.words), 1],
        [isSparse(column), 1],
      );
    },
  );
}

/** Whether a sampled row's message tells of an error. */
export function hasErrorMessage(message: SampledColumn | undefined, row: number): boolean {
  const text = message?.values[row];
  if (!message || !text) return false;
  return suggests(message, 'error') || tellsOfFailure(text) || tellsOfFailure(message.tails?.[row] ?? '');
}

/** Whether any text in the column is an error, and not a remark that every run may have. */
export const holdsOnlyErrors = (column: SampledColumn): boolean =>
  suggests(column, 'error') || (isSparse(column) && !suggests(column, 'message'));

export function failureInMessage(column: SampledColumn, dialect: Dialect): ValueTest {
  if (!holdsOnlyErrors(column)) return namesFailure(column, dialect);
  const none = distinctValues(column).filter((value) =>
    /^(none|n\/a|null|-|ok|success|\[]|\{}|なし|없음)$/i.test(value),
  );
  const isNotNone = none.map((value) => ` and ${column.sql} not like ${literalFor(column, value, dialect)}`).join('');
  return { sql: `length(trim(${column.sql})) > 0${isNotNone}`, test: (value) => !none.includes(value) };
}

const MAX_USUAL_WORDINGS = 5;

/** No list of words knows every failure. So where good runs begin their message in a few ways, any other is in doubt. */
export function findUnusualWording(column: SampledColumn, dialect: Dialect): ValueTest | undefined {
  if (holdsOnlyErrors(column)) return undefined;
  const good = column.values.flatMap((value) => (value && !tellsOfFailure(value) ? value : []));
  const openings = groupBy(good, (value) => /^\p{L}{1,12}/u.exec(value)?.[0] ?? '');
  const usual = [...openings].flatMap(([word, all]) =>
    word && all.length >= Math.max(3, good.length / 10) ? word : [],
  );
  const isUsual = (value: string) => usual.some((word) => value.startsWith(word));
  if (usual.length > MAX_USUAL_WORDINGS || (good.length > 0 && shareOf(good, isUsual) < 0.8)) return undefined;
  const tests = [
    `length(trim(${column.sql})) > 0`,
    ...usual.map((word) => `${column.sql} not like ${literalFor(column, `${word}%`, dialect)}`),
  ];
  return { sql: tests.join(' and '), test: (value) => !isUsual(value) };
}

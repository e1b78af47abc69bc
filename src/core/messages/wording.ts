// What stays the same in a job's message from run to run: its words, and some facts about its numbers. Texts are in
// lower case.
import { escapeForRegExp } from './text';

/** A number, a time, an id, or a word of a date. */
export const VARIABLE =
  /[a-z\d_./-]*\d[a-z\d_.:/,-]*|\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|am|pm)\b/g;
export const RESULT_KEY = /(code|\brc|status|result|\bret[a-z]*|コード|結果|戻り値|코드|결과|상태)[ :=：(]{0,3}$/;
const BAD = 'reject|invalid|mismatch|skip|missing|discard|quarantin|fail|error';
const BAD_COUNT_KEY = new RegExp(
  `((${BAD})[a-z]*|(?<![a-z])(ng|bad)|棄却|不正|スキップ|失敗|エラー|거부|누락|실패|오류) ?(件数|건수|count)?[ :=：(]{0,3}$`,
);
const BAD_COUNT_UNIT = new RegExp(`^ ((rows|records|files) )?(${BAD}|bad)`);

/** With `%` for each variable, but with a good result's code, or the zero of a count of bad rows. */
export const withoutVariables = (text: string): string =>
  text.replaceAll(VARIABLE, (value, at: number) => {
    const [before, after] = [text.slice(0, at), text.slice(at + value.length)];
    if (RESULT_KEY.test(before)) return /^(0+|200)[.,]?$/.test(value) ? value : '%';
    const countsBad = BAD_COUNT_KEY.test(before) || BAD_COUNT_UNIT.test(after);
    return countsBad && /^0[.,]?$/.test(value) ? value : '%';
  });

const MAX_REMARK = { lines: 5, length: 200 };

/** The beginning of a remark, or the last line of a job's whole output. */
export function tellingPartOf(message: string): string {
  const lines = message.trimEnd().split('\n');
  return (lines.length > MAX_REMARK.lines ? (lines.at(-1) ?? '') : message).slice(0, MAX_REMARK.length);
}

/** The two numbers around `between` are equal, as in "12 of 12". Or the count between `before` and `after` is not 0. */
export type NumberRule = { between: string } | { before: string; after: string };

const MIN_EXAMPLES = 5;
/** What has been otherwise this many separate times is no rule. */
const MAX_LAPSES = 3;
const MIN_LARGE_COUNT = 100;
const MAX_NUMBERS = 12;
const CONTEXT_LENGTH = 12;
const PART_OF_WHOLE = /^ ?(\/|[a-z ]*\bof|von|de|sur|\S{0,6} ?[中중]) ?$/;
const COUNTED = /row|record|件|건|行|행/;
const DATE = /\d+[-/.]\d\d?[-/.]\d+|\d+[月월] ?\d+[日일]/g;

/** Whether `kept`, oldest first, shows a rule. All of the latest runs may have broken it. */
export function isRule(kept: boolean[]): boolean {
  const past = kept.slice(0, kept.lastIndexOf(true) + 1);
  const count = past.filter(Boolean).length;
  const lapses = past.filter((isKept, at) => !isKept && past[at + 1]).length;
  return count >= MIN_EXAMPLES && count >= past.length * 0.7 && lapses < MAX_LAPSES;
}

function listNumbers(text: string) {
  const parts = text.replaceAll(DATE, '\0').split(/(\d+(?:,\d{3})*)/);
  return Array.from({ length: Math.min(parts.length >> 1, MAX_NUMBERS) }, (_, at) => {
    const [before = '', value = '', after = ''] = parts.slice(2 * at, 2 * at + 3);
    return {
      value: Number(value.replaceAll(',', '')),
      before: before.slice(before.lastIndexOf('\0') + 1).slice(-CONTEXT_LENGTH),
      after: after.replace(/\0.*/s, '').slice(0, CONTEXT_LENGTH),
      toNext: 2 * at + 3 < parts.length && !after.includes('\0') ? after : undefined,
    };
  });
}

/** It means the same in JavaScript and in both databases. Group 2 is the number. */
export const equalNumbersPattern = (between: string): string =>
  String.raw`(^|[^0-9,])([0-9][0-9,]*)${escapeForRegExp(between)}\2,?([^0-9,]|$)`;

/** The number by which a text keeps the rule. Undefined if it does not. */
function numberUnder(rule: NumberRule, text: string): number | undefined {
  if (!('between' in rule))
    return (
      listNumbers(text).find(({ before, after }) => before === rule.before && after === rule.after)?.value || undefined
    );
  const found = new RegExp(equalNumbersPattern(rule.between)).exec(text)?.[2];
  return found === undefined ? undefined : Number(found.replaceAll(',', ''));
}

export const keepsRule = (rule: NumberRule, text: string): boolean => numberUnder(rule, text) !== undefined;

/** The rules that texts like this one could have. */
export const listPossibleRules = (text: string): NumberRule[] =>
  listNumbers(text).flatMap(({ before, after, toNext }): NumberRule[] => [
    ...(toNext && /\p{L}|\//u.test(toNext) ? [{ between: toNext }] : []),
    ...(COUNTED.test(before + after) ? [{ before, after }] : []),
  ]);

/** `texts` are oldest first. Two small numbers may be equal by chance, and a small count may well fall to 0. */
export function isProvenBy(rule: NumberRule, texts: string[]): boolean {
  const found = texts.map((text) => numberUnder(rule, text));
  const numbers = found.filter((each) => each !== undefined);
  const isNoChance =
    'between' in rule
      ? PART_OF_WHOLE.test(rule.between) || new Set(numbers).size > 2
      : numbers.every((each) => each >= MIN_LARGE_COUNT);
  return isNoChance && isRule(found.map((each) => each !== undefined));
}

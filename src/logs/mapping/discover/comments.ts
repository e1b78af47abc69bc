import { obviousStatusMeaning } from '../code-words';
import type { StatusMeaning } from '../fields';

const CODE = String.raw`'?(?<![\p{L}\p{N}])(-?[A-Za-z\d]{1,3})'?(?:\s*[:：=＝]\s*(?!\s*[A-Za-z\d]{1,3}\s*[=＝])|\s+-\s+|(?<=\d|\b[A-Z])-)`;
const CODE_FIRST = new RegExp(String.raw`${CODE}(.+?)(?=\s*([,;；/|、，)）\]\n]|$)|\s+${CODE})`, 'gu');
/** As in "0失败1成功", "0 failed, 1 ok" and "1(success)". */
const WITH_NO_SIGN =
  /(?<![A-Za-z\d])(-?\d{1,2}|[A-Z](?![A-Za-z]))[ .(（]*(?:(?:if|is|for|为|表示|は) ?)?([^\P{L}A-Z]+|[A-Z][A-Za-z]+)/gu;
/** As in "成功:0 失敗:1" and "success(Y)". */
const WORD_FIRST = /(\p{L}{2,}) ?[:：=＝(（] ?'?(-?\d{1,2}|[A-Z])(?![\p{L}\p{N}])/gu;

const meaningOfWords = (words: string) =>
  obviousStatusMeaning(words.replace(/ (without|no|sem|sin|sans|ohne) (err|fehler)\w*\.?$/i, ''));

/** Reads a comment such as "S: success, F: failed" or "상태(1=진행중 2=완료)". */
export function readWordsInComment(comment: string): Map<string, string> {
  const read = (pattern: RegExp, code: number, words: number) =>
    new Map([...comment.matchAll(pattern)].map((found) => [found[code]?.toUpperCase() ?? '', found[words] ?? '']));
  const countPlain = (pairs: Map<string, string>) => [...pairs.values()].filter(meaningOfWords).length;
  // "成功:0 失敗:1" also has "0 失敗". The right spelling explains more codes.
  return [read(WORD_FIRST, 2, 1), read(WITH_NO_SIGN, 1, 2)].reduce(
    (best, pairs) => (countPlain(pairs) > Math.max(1, countPlain(best)) ? pairs : best),
    read(CODE_FIRST, 1, 2),
  );
}

/** The codes that a comment explains in plain words. */
export function readCodesInComment(comment: string): Map<string, StatusMeaning> {
  const pairs = [...readWordsInComment(comment)];
  // A bare "ended" is a success only where a failure has a code of its own, and nothing else is one.
  const meanings = pairs.map(([, words]) => meaningOfWords(words));
  const isEndDone = meanings.includes('failed') && !meanings.includes('done');
  return new Map(
    pairs.flatMap(([code, words], at) => {
      const meaning = meanings[at] ?? (isEndDone && /^(終了|종료|结束)$/.test(words) ? 'done' : undefined);
      return meaning ? [[code, meaning] as const] : [];
    }),
  );
}

import { mayMeanDone, obviousStatusMeaning } from '../code-words';
import { isSameStatusCode, type StatusMeaning, type StatusCodes } from '../fields';

export { obviousStatusMeaning };

/** One status code of a table. `rows` is 0 for a code that only an enum type or a constraint declares. */
export interface StatusCodeCount {
  code: string;
  rows: number;
  /** How many of those rows have no end time. Absent if the table has no column for the run's end. */
  unfinished?: number;
}

/** One-letter status codes. Tried only after the done code is chosen, because E can mean "end" as well as "error". */
const ONE_LETTER_CODE_PATTERNS: [StatusMeaning, RegExp][] = [
  ['running', /^r$/i],
  ['failed', /^[efx]$/i],
];

/** Guesses the meaning of each code. A code that gives no hint is left out, and its rows show as unknown. */
export function guessStatusCodeMeanings(codes: readonly StatusCodeCount[]): Partial<StatusCodes> {
  const commonestFirst = codes.toSorted((a, b) => b.rows - a.rows);
  const endsAreKept = codes.some(({ rows, unfinished = rows }) => unfinished < rows);
  const meanings = new Map<string, StatusMeaning | undefined>();
  for (const { code, rows, unfinished } of commonestFirst) {
    const neverEnds = endsAreKept && rows > 0 && unfinished === rows;
    meanings.set(code, obviousStatusMeaning(code) ?? (neverEnds ? 'running' : undefined));
  }
  const commonest = commonestFirst.find(({ code, rows }) => rows > 0 && !meanings.get(code) && mayMeanDone(code));
  if (commonest && ![...meanings.values()].includes('done')) meanings.set(commonest.code, 'done');

  const status: Partial<StatusCodes> = {};
  for (const [code, known] of meanings) {
    const meaning = known ?? ONE_LETTER_CODE_PATTERNS.find(([, pattern]) => pattern.test(code))?.[0];
    if (meaning) (status[meaning] ??= []).push(code);
  }
  return status;
}

/** Moves `codes` into the list for `meaning`. Without `meaning`, removes them from every list. */
export function assignMeaningToCodes(
  status: Partial<StatusCodes>,
  codes: string[],
  meaning?: StatusMeaning,
): Partial<StatusCodes> {
  const stays = (code: string) => !codes.some((each) => isSameStatusCode(each, code));
  const lists = Object.fromEntries(Object.entries(status).map(([key, list]) => [key, list.filter(stays)]));
  if (meaning) lists[meaning] = [...(lists[meaning] ?? []), ...codes];
  return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
}

import { isSameStatusCode, type StatusMeaning, type StatusCodes } from '../fields';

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

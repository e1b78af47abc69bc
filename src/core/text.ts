import { LIMITS } from './limits';

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;
}

export function firstLine(text: string, length = 200): string {
  const line = /\S.*/.exec(text)?.[0].trimEnd() ?? '';
  return line.length > length ? `${line.slice(0, length - 1).toWellFormed()}…` : line;
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** The longest beginning of `text` that fits in `bytes` of UTF-8, cut between characters. */
export function cutToBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
}

/** A message that every store can hold: within the limit, and free of NUL, which PostgreSQL refuses. */
export function storableMessage(text: string): string {
  const half = LIMITS.messageChars / 2;
  const cut = text.length - LIMITS.messageChars;
  const kept = cut > 0 ? `${text.slice(0, half)}\n[… ${plural(cut, 'character')} cut …]\n${text.slice(-half)}` : text;
  return kept.toWellFormed().replaceAll('\0', '\uFFFD');
}

/** Orders by code unit, which for canonical times is the order in time. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

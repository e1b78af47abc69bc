import type { DialectName } from '../../db/dialect';
import { isCode, outline, tokenize, type Token } from './tokens';

/** Enough tokens of code to tell what kind of statement they begin. */
const HEAD = 6;
const BLOCK = /^(begin |declare |< < |with (function|procedure) (?!as |\())/;
const STORED = /^create (or replace )?((non)?editionable )?(function|procedure|package|trigger|type|library) /;

/** The tokens of each statement, without its terminator and without the comments around it. */
export function split(text: string, dialect: DialectName): Token[][] {
  const tokens = tokenize(text, dialect);
  const statements: Token[][] = [];
  for (let start = 0; start < tokens.length; start++) {
    const first = tokens[start];
    if (!first || !isCode(first)) continue;
    const end = dialect === 'postgres' ? postgresEnd(tokens, start) : oracleEnd(tokens, start);
    const statement = tokens.slice(start, end);
    if (end > start) statements.push(statement.slice(0, statement.findLastIndex(isCode) + 1));
    start = end;
  }
  return statements;
}

/** The index of the first token from `start` that `ends` accepts, given how many parentheses are open. */
function find(tokens: Token[], start: number, ends: (token: Token, depth: number) => boolean): number {
  for (let at = start, depth = 0, token; (token = tokens[at]); at++) {
    if (ends(token, depth)) return at;
    if (token.text === '(') depth++;
    if (token.text === ')') depth--;
  }
  return tokens.length;
}

function head(tokens: Token[], start: number): string {
  let seen = 0;
  const end = find(tokens, start, (token) => isCode(token) && ++seen > HEAD);
  return outline(tokens.slice(start, end));
}

/** A rule's actions in parentheses, and a BEGIN ATOMIC body, hold semicolons of their own. */
function postgresEnd(tokens: Token[], start: number): number {
  const routine = /^create (or replace )?(function|procedure) /.test(head(tokens, start));
  let [previous, inBody] = ['', false];
  return find(tokens, start, (token, depth) => {
    if (!isCode(token)) return false;
    const word = token.text.toLowerCase();
    if (routine && depth === 0 && previous === 'begin' && word === 'atomic') inBody = true;
    if (word === 'end' && (previous === ';' || previous === 'atomic')) inBody = false;
    previous = word;
    return word === ';' && depth <= 0 && !inBody;
  });
}

/** As in SQL*Plus, PL/SQL runs up to a `/` line, and EXEC to the end of its line. */
function oracleEnd(tokens: Token[], start: number): number {
  const code = head(tokens, start);
  const [block, exec] = [BLOCK.test(code) || STORED.test(code), /^exec(ute)? /.test(code)];
  return find(tokens, start, ({ kind, text }, depth) => {
    return kind === 'slash' || (text === ';' && !block) || (exec && text === '\n' && depth <= 0);
  });
}

import type { DialectName } from '../../db/dialect';

/** `colon` is a colon with a name after it, which may be a bind. `slash` is Oracle's `/` on a line of its own. */
export type TokenKind = 'space' | 'comment' | 'string' | 'name' | 'word' | 'colon' | 'slash' | 'symbol' | 'unclosed';

export interface Token {
  kind: TokenKind;
  text: string;
  line: number;
}

type Rule = [kind: TokenKind, pattern: RegExp];

const SPACE: Rule = ['space', /\n|[^\S\n]+/y];
const LINE_COMMENT: Rule = ['comment', /--[^\n]*/y];
const STRING: Rule = ['string', /'[^']*(?:''[^']*)*'(?!')/y];
const NAME: Rule = ['name', /"[^"]*(?:""[^"]*)*"(?!")/y];

/** The first rule that matches wins. */
const RULES: Record<DialectName, Rule[]> = {
  postgres: [
    SPACE,
    LINE_COMMENT,
    // An escape string that goes on after a line break keeps its escapes.
    ['string', /e'[^'\\]*(?:(?:\\.|''|'[ \t]*\n\s*')[^'\\]*)*'(?!')/isy],
    ['string', /(\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*?\1/sy],
    STRING,
    NAME,
    ['unclosed', /(?:e?'|"|\$(?:[a-z_\x80-\uffff][\w\x80-\uffff]*)?\$).*/isy],
    ['word', /[\w\x80-\uffff][\w$\x80-\uffff]*/y],
    ['colon', /:[a-z_\x80-\uffff][\w$\x80-\uffff]*/iy],
    ['symbol', /::|\$\d+|./sy],
  ],
  oracle: [
    ['slash', /(?<=^|\n)[ \t]*\/[ \t]*(?=\n|$)/y],
    SPACE,
    LINE_COMMENT,
    ['comment', /\/\*.*?\*\//sy],
    ['string', /[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|([^\s[{(<]).*?\1)'/sy],
    STRING,
    NAME,
    ['unclosed', /(?:n?q'|'|"|\/\*).*/isy],
    ['word', /[\w\x80-\uffff][\w$#\x80-\uffff]*/y],
    ['colon', /:[\w\x80-\uffff][\w$#\x80-\uffff]*/y],
    ['symbol', /./sy],
  ],
};

/** Cuts text into tokens that add up to it exactly. */
export function tokenize(text: string, dialect: DialectName): Token[] {
  const tokens: Token[] = [];
  for (let at = 0, line = 1; at < text.length;) {
    const [kind, end] =
      dialect === 'postgres' && text.startsWith('/*', at) ? nestedComment(text, at) : next(text, at, dialect);
    const token = { kind, text: text.slice(at, end), line };
    tokens.push(token);
    line += token.text.split('\n').length - 1;
    at = end;
  }
  return tokens;
}

function next(text: string, at: number, dialect: DialectName): [TokenKind, number] {
  for (const [kind, pattern] of RULES[dialect]) {
    pattern.lastIndex = at;
    if (pattern.test(text)) return [kind, pattern.lastIndex];
  }
  return ['symbol', at + 1];
}

function nestedComment(text: string, at: number): [TokenKind, number] {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = at;
  for (let depth = 0, mark; (mark = marks.exec(text));) {
    depth += mark[0] === '/*' ? 1 : -1;
    if (depth === 0) return ['comment', marks.lastIndex];
  }
  return ['unclosed', text.length];
}

export const isCode = ({ kind }: Token): boolean => kind !== 'space' && kind !== 'comment';

/** The code in lower case, one space between tokens, and quoted text emptied: what patterns of keywords match. */
export function outline(tokens: readonly Token[]): string {
  const spell = ({ kind, text }: Token) => (kind === 'string' ? "''" : kind === 'name' ? '""' : text.toLowerCase());
  return tokens.filter(isCode).map(spell).join(' ');
}

/** The tokens of the code inside a string: a DO block, a function's body or dynamic SQL. */
export function tokensInside({ text, line }: Token, dialect: DialectName): Token[] {
  const tag = /^\$[^$]*\$/.exec(text)?.[0];
  const quoted = text.slice(text.indexOf("'") + 1, -1);
  const plain = /^n?q/i.test(text) ? quoted.slice(1, -1) : quoted.replaceAll("''", "'");
  const body = tag ? text.slice(tag.length, -tag.length) : plain;
  return tokenize(body, dialect).map((token) => ({ ...token, line: token.line + line - 1 }));
}

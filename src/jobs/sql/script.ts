import type { DialectName } from '../../db/dialect';
import { checkClosed, checkStatement, Refusal } from './refusals';
import { split } from './split';
import { isCode, outline, tokensInside, type Token } from './tokens';

const BINDS = ['start', 'end', 'session'] as const;
export type Bind = (typeof BINDS)[number];

/** One statement, cut at its binds: `parts` has one more element than `binds`. */
export interface Statement {
  line: number;
  parts: string[];
  binds: Bind[];
}

/** Statements in which a colon or `$1` belongs to the code that they define or run. */
const TAKES_NO_BINDS: Record<DialectName, RegExp> = {
  postgres: /^(do|prepare|create (or replace )?(function|procedure)) /,
  oracle: /^(create|alter) /,
};

const NO_BINDS_HERE: Record<DialectName, string> = {
  postgres:
    "a DO block, a function's body and PREPARE take no binds. Pass it to a function as an argument, or run " +
    "select set_config('job.start', :start::text, true) first and read current_setting('job.start').",
  oracle: 'DDL and the body of a stored procedure take no binds. Pass it to the procedure as an argument.',
};

const bindOf = ({ text }: Token) => BINDS.find((name) => name === text.slice(1).toLowerCase());

/** Reads a job's SQL, or throws a `Refusal`. */
export function parseScript(text: string, dialect: DialectName, inTransaction: boolean): Statement[] {
  const statements = split(text.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n'), dialect);
  for (const tokens of statements) checkStatement(tokens, dialect, inTransaction);
  if (dialect === 'postgres' && !inTransaction) checkClosed(statements);
  return statements.map((tokens) => toStatement(tokens, dialect));
}

function toStatement(tokens: Token[], dialect: DialectName): Statement {
  const code = outline(tokens);
  const line = tokens[0]?.line ?? 1;
  if (TAKES_NO_BINDS[dialect].test(code)) {
    refuseBinds(tokens, dialect);
    return { line, parts: [tokens.map(({ text }) => text).join('')], binds: [] };
  }

  const exec = dialect === 'oracle' && /^exec(ute)? (?!immediate )/.test(code);
  const marks = new Set(bindMarks(tokens, dialect));
  const [parts, binds]: [string[], Bind[]] = [[], []];
  let open = exec ? 'begin' : '';
  for (const token of tokens.slice(exec ? 1 : 0)) {
    if (!marks.has(token)) {
      open += token.text;
      continue;
    }
    const bind = bindOf(token);
    if (!bind) throw new Refusal(token.line, `${token.text} is not a bind. A job has :start, :end and :session.`);
    parts.push(open);
    binds.push(bind);
    open = '';
  }
  return { line, parts: [...parts, exec ? `${open}; end;` : open], binds };
}

function refuseBinds(tokens: Token[], dialect: DialectName): void {
  const isBody = (token: Token) => dialect === 'postgres' && token.kind === 'string';
  const bodies = [tokens, ...tokens.filter(isBody).map((token) => tokensInside(token, dialect))];
  const bind = bodies.flatMap((body) => bindMarks(body, dialect)).find(bindOf);
  if (bind) throw new Refusal(bind.line, `${bind.text} cannot stand here: ${NO_BINDS_HERE[dialect]}`);
}

/** The tokens that ask for a value. The colons of a slice, `list[low:high]`, and of a JSON pair, `'key':value`, do not. */
function bindMarks(tokens: Token[], dialect: DialectName): Token[] {
  const code = tokens.filter(isCode);
  const open: ('subscript' | 'array' | 'parenthesis')[] = [];
  return code.filter(({ kind, text }, at) => {
    const previous = code[at - 1];
    const before = previous?.text.toLowerCase();
    if (text === '(') open.push('parenthesis');
    if (text === ')' || text === ']') open.pop();
    if (text === '[') {
      const array = before === 'array' || (open.at(-1) === 'array' && (before === '[' || before === ','));
      open.push(array || dialect === 'oracle' ? 'array' : 'subscript');
    }
    if (kind === 'symbol') return /^\$\d/.test(text);
    return kind === 'colon' && open.at(-1) !== 'subscript' && previous?.kind !== 'string';
  });
}

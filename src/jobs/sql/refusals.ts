import type { DialectName } from '../../db/dialect';
import { isCode, outline, tokensInside, type Token } from './tokens';

/** Something in a job's SQL that Tidemark will not run. */
export class Refusal extends Error {
  constructor(
    readonly line: number,
    reason: string,
  ) {
    super(reason);
  }
}

/** A pattern for a statement's outline, and what is wrong with a statement that matches. */
type Rule = [pattern: RegExp, reason: string];

const WAY_OUT = 'Remove it, or set "transaction": false, with which a failed window may be left half loaded.';
const CONTROL = `controls the transaction, but the job runs in one that Tidemark commits. ${WAY_OUT}`;
const LASTING = `would outlive the job, on a connection that is used again. ${WAY_OUT}`;
const ENDS_TRANSACTION = /^(commit|rollback(?! (work |transaction )?to ))( |$)/;

const NEVER: Record<DialectName, Rule[]> = {
  postgres: [
    [/^copy .*\b(from|to) (stdin|stdout)\b/, 'with STDIN or STDOUT needs psql. Use a command job, or a load job.'],
  ],
  oracle: [
    [
      /^(@|(set (?!transaction |role |constraints? )|(whenever|prompt|spool|define|var|variable|connect|show|rem|exit|quit)( |$)))/,
      'is a command of SQL*Plus, not SQL. Remove it, or run sqlplus as a command job.',
    ],
  ],
};

const IN_TRANSACTION: Record<DialectName, Rule[]> = {
  postgres: [
    [ENDS_TRANSACTION, CONTROL],
    [/^(begin|start|end|abort|prepare transaction|set (local |session )?transaction)( |$)/, CONTROL],
    [/^(prepare |listen |declare .* with hold for )/, LASTING],
  ],
  oracle: [
    [ENDS_TRANSACTION, CONTROL],
    [/^set transaction /, CONTROL],
    [/^(alter session|set role) /, LASTING],
    [
      /^(create|alter|drop|truncate|rename|grant|revoke|comment|analyze|audit|noaudit|purge|flashback|(dis)?associate) /,
      `is DDL, which commits on Oracle. ${WAY_OUT}`,
    ],
  ],
};

/** The words after which a statement can begin inside a block. */
const BEFORE_STATEMENT = new Set([';', '>', 'begin', 'then', 'else', 'loop', 'exec', 'execute']);

function apply(rules: Rule[], tokens: Token[]): void {
  const code = outline(tokens);
  const [first] = tokens.filter(isCode);
  const [, reason] = rules.find(([pattern]) => pattern.test(code)) ?? [];
  if (!first || !reason) return;
  const named = /^(alter session|set \w+|\S+)/.exec(code)?.[0].toUpperCase();
  throw new Refusal(first.line, `${named} ${reason}`);
}

/** Throws a `Refusal` for a statement that cannot run at all, or not inside a transaction. */
export function checkStatement(tokens: Token[], dialect: DialectName, inTransaction: boolean): void {
  apply(NEVER[dialect], tokens);
  for (const { kind, text, line } of tokens) {
    if (text.includes('\0')) throw new Refusal(line, 'This holds a NUL character. Save the file as UTF-8.');
    if (kind === 'unclosed') throw new Refusal(line, 'A quote or a comment begins here and is never closed.');
    if (dialect === 'postgres' && text === '\\') {
      throw new Refusal(
        line,
        'A backslash command belongs to psql, not to SQL. Remove it, or run psql as a command job.',
      );
    }
  }
  if (inTransaction) checkInTransaction(tokens, dialect);
}

function checkInTransaction(tokens: Token[], dialect: DialectName): void {
  apply(IN_TRANSACTION[dialect], tokens);
  const code = outline(tokens);
  if (dialect === 'oracle' && /^(begin|declare|< <|exec|execute) /.test(code)) checkBlock(tokens, dialect);
  if (dialect === 'postgres' && code.startsWith('do ')) {
    for (const token of tokens) if (token.kind === 'string') checkBlock(tokensInside(token, dialect), dialect);
  }
}

/** What a stored procedure does, or SQL that is put together at run time, cannot be seen from here. */
function checkBlock(tokens: Token[], dialect: DialectName): void {
  const code = tokens.filter(isCode);
  const rules: Rule[] = [
    [/^(commit|rollback)( ;|$| (work|and|write|comment)( (?!to )|$))/, CONTROL],
    [/^(set transaction |dbms_transaction \. (commit|rollback)\b)/, CONTROL],
    [/^dbms_session \. set_(nls|role) /, LASTING],
  ];
  code.forEach((token, at) => {
    const previous = code[at - 1]?.text.toLowerCase() ?? '';
    if (BEFORE_STATEMENT.has(previous)) apply(rules, code.slice(at, at + 4));
    if (previous === 'immediate' && token.kind === 'string') checkInTransaction(tokensInside(token, dialect), dialect);
  });
}

/** PostgreSQL would roll back a transaction that is left open, and the window would be done with nothing loaded. */
export function checkClosed(statements: Token[][]): void {
  let open: Token | undefined;
  for (const tokens of statements) {
    const code = outline(tokens);
    if (/^(begin|start)( |$)/.test(code) || code.endsWith(' and chain')) open ??= tokens[0];
    else if (ENDS_TRANSACTION.test(code) || /^(end|abort|prepare transaction)( |$)/.test(code)) open = undefined;
  }
  if (open) throw new Refusal(open.line, 'The transaction that begins here is never committed. Add a COMMIT.');
}

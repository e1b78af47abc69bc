import { getParserFromInput } from '@griffithswaite/ts-plsql-parser';
import { isBind, tokensOf } from './tokens';

/** ANTLR's PredictionMode. SLL is far quicker, and what it accepts is valid; only a refusal needs LL. */
const [SLL, LL] = [0, 1];

/** A statement without what the grammar does not care about: values, quoted names and the lengths of lists. */
export function shapeOf(statement: string): string {
  const plain = (token: string) => {
    if (isBind(token)) return ':b';
    if (/^\d/.test(token)) return '1';
    return token.endsWith("'") ? "'x'" : token.startsWith('"') ? '"X"' : token;
  };
  return tokensOf(statement)
    .map(plain)
    .join(' ')
    .replace(/( , (?::b|1|'x'))\1+(?= )/g, '$1')
    .replace(/( (?:union all|or) .{1,2000}?)\1+(?= |$)/g, '$1');
}

const BEFORE_CONDITION = new Set('and or not when where on having ('.split(' '));
const COMPARISONS = new Set('= <> != < > <= >= is like in exists and or not'.split(' '));

/**
 * Takes a query's shape apart into small statements: one for each subquery, CASE and condition in parentheses, and one
 * for what is left. The parser's time grows steeply with nesting, and most parts recur in many statements.
 */
export function partsOf(shape: string): string[] {
  if (!/^(select|with|insert|update|delete|merge) /.test(shape)) return [shape];
  const parts: string[] = [];
  const open: string[][] = [[]];
  for (const token of shape.split(' ')) {
    if (token === '(' || token === 'case') open.push([]);
    const group = open.at(-1)!;
    group.push(token);
    if (open.length === 1 || token !== (group[0] === '(' ? ')' : 'end')) continue;
    open.pop();
    const outer = open.at(-1)!;
    const inner = group.slice(1, -1);
    const isCondition = BEFORE_CONDITION.has(outer.at(-1) ?? '') && inner.some((each) => COMPARISONS.has(each));
    const [part, standIn] =
      token === 'end'
        ? [`select ${group.join(' ')} from dual`, '1']
        : inner[0] === 'select'
          ? [inner.join(' '), '( select 1 from dual )']
          : isCondition
            ? [`select 1 from dual where ${inner.join(' ')}`, '( 1 = 1 )']
            : [];
    if (part) parts.push(part);
    // A group is kept as one word, so that its words are not taken for those of the group around it.
    outer.push(standIn ?? group.join(' '));
  }
  return [...parts, open.flat().join(' ')].map(shapeOf);
}

/** What the PL/SQL grammar has against a statement. The first call in a process takes long. */
export function syntaxErrors(statement: string): string[] {
  // Oracle's SQL reference has this under ALTER SESSION, but the grammar takes only one word as a value.
  if (statement === 'alter session set isolation_level = read committed') return [];
  return parse(statement, SLL).length === 0 ? [] : parse(statement, LL);
}

function parse(statement: string, predictionMode: number): string[] {
  const errors: string[] = [];
  const listener = {
    syntaxError: (_recognizer, _symbol, _line, column: number, message: string) =>
      errors.push(`near "${statement.slice(Math.max(0, column - 20), column + 20)}": ${message.slice(0, 80)}`),
    reportAmbiguity() {},
    reportAttemptingFullContext() {},
    reportContextSensitivity() {},
  };
  // The package's types leave out what its classes inherit from ANTLR.
  const parser = getParserFromInput(statement) as any;
  for (const recognizer of [parser, parser.getTokenStream().tokenSource]) {
    recognizer.removeErrorListeners();
    recognizer.addErrorListener(listener);
  }
  parser._interp.predictionMode = predictionMode;
  // Not `sql_script`, which reads whatever is left over as further statements or as SQL*Plus commands.
  parser.unit_statement();
  const rest = parser.getTokenStream().LT(1);
  const left = rest.type === -1 ? '' : statement.slice(rest.start).trim();
  if (errors.length === 0 && left !== '' && left !== ';') errors.push(`cannot read "${left.slice(0, 40)}"`);
  return errors.slice(0, 1);
}

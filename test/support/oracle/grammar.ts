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

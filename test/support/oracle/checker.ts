import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { partsOf, shapeOf, syntaxErrors } from './grammar';
import { brokenRules } from './rules';

const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));
const CACHE = path('../../../node_modules/.cache/oracle-grammar');
const version = ['grammar.ts', '../../../node_modules/@griffithswaite/ts-plsql-parser/package.json']
  .map((file) => readFileSync(path(file), 'utf8'))
  .join('');

/** Why Oracle would refuse a statement: by the PL/SQL grammar, and by the rules that the grammar misses. */
export function problemsOf(statement: string): string[] {
  return [...brokenRules(statement), ...partsOf(shapeOf(statement)).flatMap(parsed)];
}

/** Parsing is slow, so a shape's verdict is kept until the parser or our use of it changes. */
function parsed(shape: string): string[] {
  const file = join(CACHE, createHash('sha256').update(version).update(shape).digest('hex'));
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8')) as string[];
  const errors = syntaxErrors(shape);
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(file, JSON.stringify(errors));
  return errors;
}

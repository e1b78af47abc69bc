// Has a PL/SQL grammar parse every statement that the Oracle suite of `npm test` last sent. It takes minutes.
import { existsSync, readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { problemsOf } from '../support/oracle/checker';
import { shapeOf } from '../support/oracle/grammar';
import { brokenRules } from '../support/oracle/rules';
import { SENT_STATEMENTS } from '../support/setup/oracle';

test.each([
  'select a from t as x',
  'select a::text from t',
  'select a from t where',
  'select a from (select a from t as x) y',
  'select a from t where b = 1 and (c = 1 or (d = 1 and))',
  'select case when a = 1 then a::text end from t',
  'delete from t extra words here',
  'insert into t (a) values (1) on conflict do nothing',
])('the grammar refuses %s', (statement) => {
  expect(brokenRules(statement)).toEqual([]);
  expect(problemsOf(statement)).toHaveLength(1);
});

test.each(['select a from t x', 'begin p(:b1); end;', 'call p(:b1)'])('the grammar takes %s', (statement) => {
  expect(problemsOf(statement)).toEqual([]);
});

test('the grammar takes every statement that was sent', { timeout: 1_800_000 }, async () => {
  expect(existsSync(SENT_STATEMENTS), 'Run "npm test" first').toBe(true);
  const statements: string[] = JSON.parse(readFileSync(SENT_STATEMENTS, 'utf8'));
  expect(statements.length, 'The last run had only a part of the Oracle suite').toBeGreaterThan(500);
  const refusals = new Map<string, string>();
  for (const statement of statements) {
    const problems = problemsOf(statement);
    if (problems.length > 0)
      refusals.set(shapeOf(statement), `${problems.join('; ')}\n  ${statement.trim().slice(0, 2000)}`);
    await setImmediate();
  }
  expect([...refusals.values()]).toEqual([]);
});

import { expect, test } from 'vitest';
import { isProvenBy, isRule, keepsRule, listPossibleRules } from '../../src/core/messages/wording';

test.each([
  ['12 of 12', true],
  ['synced 1,200 of 1,200, in 3 s', true],
  ['2 of 12', false],
  ['12 of 120', false],
  ['1 of 1,000', false],
  ['1,200 of 200', false],
  ['nothing', false],
])('"%s" has equal numbers: %s', (text, isKept) => {
  expect(keepsRule({ between: ' of ' }, text)).toBe(isKept);
});

test.each([
  ['+++++', true],
  ['++++', false],
  ['+++++------------', true],
  ['++++-++++-++++', true],
  ['++++-++++-++++-++++', false],
  ['+++----+++', false],
])('runs that kept it as %s show a rule: %s', (runs, shows) => {
  expect(isRule(runs.split('').map((each) => each === '+'))).toBe(shows);
});

test.each([
  ['done at 2027/01/01', 0],
  ['1月1日 完了', 0],
  ['3 files in 3 s', 0],
  ['12/12 tables', 1],
  ['12件中12件', 1],
  ['40 rows', 0],
  ['4,000 rows', 1],
])('a message that is always "%s" proves %i rules', (text, count) => {
  const texts = Array.from({ length: 8 }, () => text);
  expect(listPossibleRules(text).filter((rule) => isProvenBy(rule, texts))).toHaveLength(count);
});

import { expect, test } from 'vitest';
import { readInterval } from '../../src/logs/mapping/intervals';

test.each([
  ['DAILY', 'cycle', 86_400],
  ['@hourly', 'schedule', 3600],
  ['月次', 'cycle', 31 * 86_400],
  ['EVERY_15_MINUTES', 'frequency', 900],
  ['10분', 'cycle', 600],
  ['3 mons', 'run_interval', 93 * 86_400],
  ['7 DAY', 'cycle_unit', 7 * 86_400],
  ['D', 'cycle_cd', 86_400],
  ['30', 'interval_min', 1800],
  ['6', 'SYNC_INTERVAL_HOURS', 21_600],
  ['01:30:00', 'run_interval', 5400],
  ['+01 00:00:00.000000', 'RUN_INTERVAL', 86_400],
  ['01:30:00', 'schedule', undefined],
  ['30', 'run_interval', undefined],
  ['0', 'interval_min', undefined],
  ['M', 'cycle_cd', undefined],
  ['S', 'cycle_cd', undefined],
  ['ON_DEMAND', 'cycle', undefined],
  ['', 'interval_min', undefined],
])('%j in %s is %j seconds', (cell, column, seconds) => {
  expect(readInterval(cell, column)).toBe(seconds);
});

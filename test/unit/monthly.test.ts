import { expect, test } from 'vitest';
import { findCadence } from '../../src/core/health/cadence';

const at = (day: string) => `${day} 03:00:00`;

test.each([
  ['2026-02-10 2026-03-10 2026-04-10 2026-05-10', '2026-06-10', false],
  ['2026-02-10 2026-03-10 2026-04-10 2026-05-10', '2026-06-12', true],
  ['2025-11-30 2025-12-31 2026-01-31 2026-02-28', '2026-03-31', false],
  ['2025-11-30 2025-12-31 2026-01-31 2026-02-28', '2026-04-02', true],
  // The 10th of October is a Saturday.
  ['2026-06-10 2026-07-10 2026-08-10 2026-09-10', '2026-10-12', false],
  ['2026-06-10 2026-07-10 2026-08-10 2026-09-10', '2026-10-14', true],
  // First working days.
  ['2026-01-02 2026-02-02 2026-03-02 2026-04-01', '2026-05-04', false],
])('after runs on %s, on %s a job is late: %s', (days, today, late) => {
  const starts = days.split(' ').map(at);
  const clock = { now: at(today), utc: at(today), zone: 'UTC' };
  expect(findCadence({ starts, last: starts.at(-1), clock, except: undefined })).toMatchObject({ late });
});

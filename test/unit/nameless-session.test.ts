import { expect, test } from 'vitest';
import { mergedSessionConfig } from '../../src/config/sessions';

const sqlJob = (sql) => ({ type: 'sql', sql });
const SHARED = { job: sqlJob('all'), rerunJob: sqlJob('all again'), muted: true };

test.each([
  [{}, undefined, undefined],
  [{ job: sqlJob('own') }, sqlJob('own'), undefined],
  [{ rerunJob: sqlJob('own') }, undefined, sqlJob('own')],
])('the session of nameless runs has only the jobs of %j, and none of a pattern', (own, job, rerunJob) => {
  const merged = mergedSessionConfig({ sessions: { '*': SHARED, '-': own } }, '-');
  expect([merged.job, merged.rerunJob, merged.muted]).toEqual([job, rerunJob, true]);
});

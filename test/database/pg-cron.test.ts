// What pg_cron's table of jobs says, on sample rows. The clock shows 16 December 2026, 12:05 UTC. The zone of the
// schedules is hidden here, as it is from an ordinary login.
import { expect, test } from 'vitest';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { listSessionNames } from '../../src/engine/workspace/find-session';
import { freshSite } from '../support/site';

const JOBS: [name: string, schedule: string, lastRun: string | undefined, state: string][] = [
  ['never ran', '0 3 * * *', undefined, 'late'],
  ['purged', '*/5 * * * *', undefined, 'late'],
  ['at start-up', '@reboot', undefined, 'empty'],
  ['on time', '0 * * * *', '2026-12-16 12:00', 'healthy'],
  ['stopped', '0 * * * *', '2026-12-16 10:00', 'late'],
  ['seconds', '10 seconds', '2026-12-16 12:00', 'late'],
  ['six fields, stopped', '0 3 * * * *', '2026-02-19 03:00', 'late'],
  ['six fields, daily and not hourly', '0 3 * * * *', '2026-12-16 03:00', 'healthy'],
  ['in Tokyo', '0 3 * * 1-5', '2026-12-15 18:00', 'healthy'],
  ['in Tokyo, stopped', '0 3 * * 1-5', '2026-12-14 18:00', 'late'],
  ['off', '* * * * *', '2026-02-19 03:00', 'inactive'],
  ['off, and never ran', '* * * * *', undefined, 'inactive'],
];

test('each job is listed, and is late by its own schedule unless it is inactive', async () => {
  const ddl = `create schema cron;
    create table cron.job (jobid bigint, jobname text, username text, schedule text, active boolean);
    create table cron.job_run_details (jobid bigint, runid bigint, status text, return_message text,
      start_time timestamptz, end_time timestamptz)`;
  const site = await freshSite({ ddl, log: { layout: 'pg-cron', status: undefined } });
  const run = (id: number, status: string, at: string) =>
    site.query(
      `insert into cron.job_run_details values (${id}, ${id}, '${status}', '', '${at}:00.02+00', '${at}:01+00')`,
    );
  for (const [id, [name, schedule, lastRun]] of JOBS.entries()) {
    const isOff = name.startsWith('off');
    await site.query(`insert into cron.job values (${id}, '${name}', 'ann', '${schedule}', ${!isOff})`);
    if (lastRun) await run(id, isOff ? 'failed' : 'succeeded', lastRun);
  }
  await run(99, 'succeeded', '2026-02-19 03:00');

  const expected = { ...Object.fromEntries(JOBS.map(([name, , , state]) => [name, state])), 'job 99': 'inactive' };
  const { sessions, questions } = await new LogHealthInspector(site.log).inspect({ remember: true });
  expect(Object.fromEntries(sessions.map(({ session, state }) => [session, state]))).toEqual(expected);
  expect(questions).toEqual([]);
  expect((await listSessionNames(site.log)).toSorted()).toEqual(Object.keys(expected).toSorted());

  await site.query('delete from cron.job_run_details');
  const purged = (await new LogHealthInspector(site.log).inspect()).sessions;
  expect(Object.fromEntries(purged.map(({ session, state }) => [session, state]))).toMatchObject({
    'on time': 'late',
    off: 'inactive',
  });
});

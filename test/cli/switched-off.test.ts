// A site's own flag that switches a job off, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit } from '../support/after-init';

const rowPerJob = (flag: string, on: string, off: string) => `
  create table job_log (job_name text primary key, last_run_time timestamptz, last_status text, ${flag});
  insert into job_log values ('a', now() - interval '9 min', 'SUCCESS', ${on}), ('b', now() - interval '9 min', 'SUCCESS', ${on}),
    ('c', now() - interval '200 d', 'SUCCESS', ${off})`;

test.each([
  ['is_active char(1)', "'Y'", "'N'"],
  ['enabled boolean', 'true', 'false'],
  ['use_yn varchar(1)', "'y'", "'n'"],
  ['"有効フラグ" smallint', '1', '0'],
  ['is_paused boolean', 'false', 'true'],
  ['disabled_flg char(1)', "'0'", "'1'"],
])('a job that %s switches off is not late, until it is on again', async (flag, on, off) => {
  const site = await afterInit(rowPerJob(flag, on, off), { lateAfter: '2h' });
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy', c: 'inactive' });
  expect((await site.cli('status', '--check')).code).toBe(0);
  await site.query(`update job_log set ${flag.split(' ')[0]} = ${on}`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy', c: 'late' });
});

test('a job that is switched off after a failure stays failed', async () => {
  const site = await afterInit(rowPerJob('is_active char(1)', "'Y'", "'N'"), { lateAfter: '2h' });
  await site.query("update job_log set is_active = 'N', last_status = 'FAILED' where job_name = 'a'");
  expect((await site.statesByName()).a).toBe('failed');
});

test('an "active" that is set only while a job runs switches nothing off', async () => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_run_time timestamptz, last_status text, is_active boolean);
    insert into job_log values ('a', now() - interval '1 min', 'RUNNING', true), ('b', now() - interval '9 d', 'SUCCESS', false)`,
    { lateAfter: '2h' },
  );
  expect(await site.statesByName()).toEqual({ a: 'running', b: 'late' });
});

test('the flag may be in the list of jobs', async () => {
  const site = await afterInit(`create table job (job_id int primary key, job_name text, is_enabled boolean);
    insert into job values (1, 'a', true), (2, 'b', true), (3, 'c', false);
    create table job_log (job_id int references job, started_at timestamptz, status text);
    insert into job_log select id, now() - n * interval '1 d' - interval '1 h', 'SUCCESS'
    from generate_series(1, 3) id, generate_series(0, 30) n where id = 1 or n > 9`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late', c: 'inactive' });
});

test('catching all up leaves out a watermark that is switched off, and a quiet one says that it ran', async () => {
  const job = { type: 'sql', sql: 'insert into target select 1 where :start < :end', repeatable: true };
  const site = await afterInit(
    `create table target (n int);
    create table job_log (job_name text primary key, watermark timestamptz, last_run_at timestamptz, status text, is_active boolean);
    insert into job_log values ('quiet', now() - interval '40 d', now() - interval '9 min', 'SUCCESS', true),
      ('retired', now() - interval '40 d', now() - interval '40 d', 'SUCCESS', false)`,
    {
      lateAfter: '2h',
      writes: 'rows',
      bounds: '[)',
      sessions: { quiet: { every: 'run', job }, retired: { every: 'run', job } },
    },
  );
  expect((await site.cli('status')).stdout).toMatch(/quiet +late 40 d.*although it ran at \d{4}-/);
  await site.cli('catch-up', '--all', '--yes');
  expect(await site.query("select job_name from job_log where watermark > now() - interval '1 d'")).toEqual([
    { job_name: 'quiet' },
  ]);
});

test('a nightly job that starts a few minutes later than the night before is not late', async () => {
  const site = await afterInit(
    `create table job_log (job_name text, started_at timestamptz, status text);
    insert into job_log select job, now() - n * interval '1 d' - delay, 'SUCCESS' from generate_series(1, 9) n,
      (values ('a', interval '5 min'), ('b', interval '2 h')) jobs(job, delay)`,
    { sessions: { a: { every: '1d' }, b: { every: '1d' } } },
  );
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late' });
});

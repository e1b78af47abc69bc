// Columns that look like another part of a log than they are, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit } from '../support/after-init';

const NIGHTS = `unnest(array['a', 'b']) job, generate_series(0, 20) n, lateral (select now() - n * interval '1 d' - interval '4 h' t) x`;

test.each([
  ['last_run_at', 'last_success_at'],
  ['last_attempt_at', 'last_success_at'],
  ['last_run', 'last_successful_run'],
])('beside %s, a job is loaded up to its %s', async (run, success) => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, ${run} timestamptz, ${success} timestamptz);
    insert into job_log select job, now() - interval '4 h', now() - interval '4 h' from unnest(array['a', 'b']) job`,
    { lateAfter: '26h' },
  );
  await site.query(`update job_log set ${success} = now() - interval '5 d' where job_name = 'b'`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late' });
});

test('a comment of four words tells which time is the watermark', async () => {
  const site = await afterInit(
    `create table job_log (table_name text primary key, status text, cur timestamptz, mark timestamptz);
    comment on column job_log.mark is 'Last Successful Extraction Time';
    insert into job_log values ('a', 'OK', now() - interval '1 h', now() - interval '1 h'),
      ('b', 'OK', now() - interval '1 h', now() - interval '9 d'), ('c', 'Extracting', now(), now() - interval '1 h')`,
    { lateAfter: '26h' },
  );
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late', c: 'running' });
});

test('a row that is written ahead of its run is not running', async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, finished_at timestamptz,
      status text, updated_at timestamptz);
    insert into job_log select job, t, t + interval '1 min', 'OK', t from ${NIGHTS} where job = 'a' or n > 5;
    insert into job_log select job, null, null, null, t + interval '1 h' from ${NIGHTS} where n = 0 or (job = 'b' and n <= 5)`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late' });
});

test('a second result that has always been PASSED disputes a run once it is not', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, dq_result text);
    insert into job_log select job, t, 'SUCCESS', 'PASSED' from ${NIGHTS}`);
  await site.query(
    "update job_log set dq_result = 'FAILED' where job_name = 'b' and started_at > now() - interval '1 d'",
  );
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test("a count is not a run's number", async () => {
  const site =
    await afterInit(`create table job_log (job_name text, logged_at timestamptz, num_inserted int, num_deleted int, status text);
    insert into job_log select job, t, 900 - n, 800 - n, 'OK' from ${NIGHTS}`);
  expect(site.log.columns).toEqual({
    session: 'job_name',
    startedAt: 'logged_at',
    status: 'status',
    rows: 'num_inserted',
  });
});

test("a header's status does not tie its steps together, so a step that is tried again is mended", async () => {
  const site = await afterInit(`create table run_head (run_id int primary key, run_start timestamptz, run_stts_cd text);
    insert into run_head select n, t, case n when 0 then 'ENC' when 7 then 'KO' else 'OK' end from ${NIGHTS} where job = 'a';
    create table job_log (exec_id serial primary key, run_id int references run_head, script_name text,
      exec_start timestamptz, exec_end timestamptz, exec_stts_cd text);
    insert into job_log select row_number() over (order by t), n, job, t, t + interval '1 min',
      case when job = 'b' and n = 0 then 'KO' else 'OK' end from ${NIGHTS};
    insert into job_log values (99, 0, 'b', now() - interval '3 h', now() - interval '179 min', 'OK')`);
  expect(site.log.columns.runId).toBe('exec_id');
  expect(await site.statesByName()).toMatchObject({ a: 'healthy', b: 'healthy' });
});

test("an error's text is read from the table of errors", async () => {
  const site =
    await afterInit(`create table job_log (load_id serial primary key, job_name text, started_at timestamptz, ended_at timestamptz);
    insert into job_log (job_name, started_at, ended_at) select job, t, t + interval '1 min' from ${NIGHTS} order by t, job;
    create table load_error (load_id int references job_log, error_text text)`);
  await site.query("insert into load_error select max(load_id), 'disk is full' from job_log");
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
  expect((await site.cli('errors', 'b')).stdout).toContain('disk is full');
});

test('files whose names hold a hash are one session', async () => {
  const site = await afterInit(`create table job_log (file_name text, loaded_at timestamptz, status text);
    insert into job_log select 'feed_' || job || '_' || to_char(t, 'YYYYMMDD') || case job when 'b' then '_' || left(md5(n::text), 8) else '' end || '.xml',
      t, 'LOADED' from ${NIGHTS}`);
  expect(await site.statesByName()).toEqual({ 'feed_a_#.xml': 'healthy', 'feed_b_#.xml': 'healthy' });
});

test('a success whose note says that its file was not found is in doubt', async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, notes text);
    insert into job_log select job, t, 'Success', n || ' rows loaded' from ${NIGHTS}`);
  await site.query("insert into job_log values ('b', now(), 'Success', 'Source file not found, nothing loaded')");
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

// Ways in which a site writes its results and dates, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit, DAYS, JOBS } from '../support/after-init';

test("the end of a job's output shows what its codes mean", async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, result int, output text);
    insert into job_log select job, t, bad::int, repeat(E'... working\\n', 90) || case when bad then 'Task failed' else 'Task complete' end
    from ${DAYS}, ${JOBS}, lateral (select job = 'b' and n % 9 = 0 bad) y`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
});

test('a job that usually drops a third of its rows is in doubt once it drops nearly all', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, rows_read int, rows_loaded int);
    insert into job_log select job, t, 'SUCCESS', case when n = 0 and job = 'b' then 30000 else 3000 end, 2000 + n from ${DAYS}, ${JOBS}`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test('a code that admits a partial result is asked about as the table spells it', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, records_failed int);
    insert into job_log select job, t, case when bad then 'partial' else 'success' end, bad::int * 3
    from ${DAYS}, ${JOBS}, lateral (select job = 'b' and n < 2 bad) y`);
  const { json } = await site.cli('status', '--json');
  expect(json.questions.map(({ id }) => id)).toContain('logs.job_log.status.PARTIAL');
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test("a brief span that is named after the ETL is the run's, and no window", async () => {
  const site =
    await afterInit(`create table job_log (job_name text, etl_start_time timestamptz, etl_end_time timestamptz, status text);
    insert into job_log select job, t + interval '7 s', t + (20 + n) * interval '1 s', 'Success' from ${DAYS}, ${JOBS}`);
  expect(site.log.columns).toMatchObject({ startedAt: 'etl_start_time', endedAt: 'etl_end_time' });
});

test.each([
  ['stdout', 'Done. PASS=1 ERROR=0', 'healthy'],
  ['stdout', 'OperationalError: connection refused', 'failed'],
  ['captured', 'OperationalError: connection refused', 'failed'],
  ['output', 'Terminated', 'unknown'],
  ['output', '', 'unknown'],
])("where a job's %s is its only result, the last line %j makes it %s", async (column, line, state) => {
  const lines = "repeat(E'copied 900 rows\\n', 40)";
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, finished_at timestamptz, ${column} text);
    insert into job_log select job, t, t + interval '4 min', ${lines} || 'Done. PASS=1 ERROR=0' from ${DAYS}, ${JOBS}`);
  await site.query(
    `update job_log set ${column} = ${lines} || '${line}' where job_name = 'b' and started_at > now() - interval '1 d'`,
  );
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: state });
});

test.each([
  ['a month', "to_char(t - interval '1 month', 'YYYYMM')"],
  ['a word', "'ALL'"],
])('a job that writes %s among the business dates does not hide a failed date', async (_, value) => {
  const site =
    await afterInit(`create table job_log (job_name text, base_ymd varchar(8), started_at timestamptz, status text);
    insert into job_log select job, to_char(t, 'YYYYMMDD'), t, case when job = 'b' and n = 3 then 'FAIL' else 'SUCCESS' end from ${DAYS}, ${JOBS};
    insert into job_log select 'm', ${value}, t, 'SUCCESS'
    from generate_series(0, 7) n, lateral (select date_trunc('month', now()) - n * interval '1 month' + interval '4 h' t) x`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed', m: 'healthy' });
});

test('a run by hand with no business date does not hide a failed date', async () => {
  const site = await afterInit(`create table job_log (job_name text, base_dt date, started_at timestamptz, status text);
    insert into job_log select job, t::date, t, case when job = 'b' and n = 3 then 'FAIL' else 'SUCCESS' end from ${DAYS}, ${JOBS};
    insert into job_log values ('a', null, now() - interval '9 d', 'SUCCESS')`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
});

test('a line of the kind E fails a run whose closing line follows', async () => {
  const site = await afterInit(`create table job_log (log_dt timestamptz, program_id text, log_kbn text, message text);
    insert into job_log select t + line * interval '3 min', job, (array['I', 'E', 'I'])[line],
      (array['処理を開始しました', 'デッドロックを検出しました', '処理を終了しました'])[line]
    from ${DAYS}, ${JOBS}, generate_series(1, 3) line where line <> 2 or (job = 'b' and n = 0)`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
});

test('a success that a flag has deleted is in doubt, unless it was run again', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, base_dt date, started_at timestamptz, status text, del_flg char(1));
    insert into job_log select job, t::date, t, 'OK', '0' from ${DAYS}, ${JOBS}`);
  await site.query(`update job_log set del_flg = '1' where base_dt = now()::date - 3;
    insert into job_log values ('a', now()::date - 3, now() - interval '2 d', 'OK', '0')`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test("one rerun's number is no part of a name", async () => {
  const site =
    await afterInit(`create table job_log (job_name text, base_dt date, exec_seq int, started_at timestamptz, status text);
    insert into job_log select job, t::date, 1, t, case when job = 'e' and n = 0 then 'FAIL' else 'OK' end
    from ${DAYS}, unnest(array['a', 'b', 'c', 'd', 'e']) job;
    insert into job_log select job_name, base_dt, 2, started_at + interval '20 min', 'OK' from job_log where status = 'FAIL'`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy', c: 'healthy', d: 'healthy', e: 'healthy' });
});

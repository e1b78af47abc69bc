// Trouble that a later row could cover up, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit } from '../support/after-init';

const HOUR = "date_trunc('hour', now())";
const SQL_JOB = { type: 'sql', sql: 'insert into target select ts from source where ts >= :start and ts < :end' };
const SQL_TABLES = 'create table source (ts timestamp); create table target (ts timestamp);';

test.each([
  ['runs', '', () => ''],
  [
    'windows',
    ', data_from timestamptz, data_to timestamptz',
    (n) => `, ${HOUR} - (${n} + 1) * interval '1 h', ${HOUR} - ${n} * interval '1 h'`,
  ],
  ['periods', ', business_hour timestamptz', (n) => `, ${HOUR} - (${n} + 1) * interval '1 h'`],
])('in a log of %s, failures stay one incident while the scheduler tries again', async (_, columns, place) => {
  const jobs = "unnest(array['a', 'b']) job";
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, ended_at timestamptz,
      status text, message text ${columns});
    insert into job_log select job, t, t + interval '1 min', 'SUCCESS', null ${place('n')}
    from ${jobs}, generate_series(1, 30) n, lateral (select ${HOUR} - n * interval '1 h' t) x`);
  await site.query(`insert into job_log select job, now() - interval '9 s', now() - interval '6 s', 'FAILED', 'ERROR: disk full' ${place(0)} from ${jobs};
    insert into job_log select job, now() - interval '3 s', null, 'RUNNING', null ${place(0)} from ${jobs}`);
  const { code, json } = await site.cli('status', '--check', '--json');
  expect([code, json.sessions.map(({ state }) => state)]).toEqual([5, ['failed', 'failed']]);
  expect(json.incidents).toMatchObject([{ cause: 'ERROR: disk full' }]);
  // With no job, the incident cannot be rerun.
  expect((await site.cli('alert', '--dry-run')).stdout).toContain('Next: tidemark errors a');
  expect(await site.alert()).toMatchObject([{ reason: 'new' }, { reason: 'new' }]);

  await site.query(
    "update job_log set status = 'FAILED', ended_at = now(), message = 'ERROR: disk full' where ended_at is null",
  );
  expect(await site.alert()).toEqual([]);
  await site.query(`insert into job_log select job, now(), null, 'RUNNING', null ${place(0)} from ${jobs}`);
  expect(await site.alert()).toEqual([]);
  await site.query("update job_log set status = 'SUCCESS', ended_at = now() where ended_at is null");
  expect(await site.alert()).toMatchObject([{ reason: 'recovered' }, { reason: 'recovered' }]);
});

test('the last period is missing once its stuck run is dismissed, and can be rerun', async () => {
  const site = await afterInit(
    `${SQL_TABLES} create table job_log (job_name text, business_date date, started_at timestamptz, ended_at timestamptz, status text);
    insert into job_log select 'a', now()::date - n, t, case when n > 1 then t + interval '1 min' end,
      case when n > 1 then 'SUCCESS' else 'RUNNING' end
    from generate_series(1, 20) n, lateral (select now() - (n - 1) * interval '1 d' - interval '3 h' t) x`,
    { timeZone: 'UTC', sessions: { a: { every: '1d', job: { ...SQL_JOB, repeatable: true } } } },
  );
  expect(await site.cli('delete-stuck', 'a')).toMatchObject({ code: 0 });
  expect(await site.states()).toEqual(['missing']);
  expect(await site.cli('rerun', 'a', '--state', 'missing')).toMatchObject({ code: 0 });
  expect(await site.states()).toEqual(['healthy']);
});

const hourly = (table: string, from: number, to: number, minute: number) =>
  `insert into job_log select 'crm', '${table}', now() - n * interval '1 h' - interval '${minute} min', 'SUCCESS'
  from generate_series(${to}, ${from}) n;`;
const WITH_TITLES = `create table job_log (job_name text, table_name text, started_at timestamptz, status text);
  ${hourly('accounts', 40, 21, 2)}`;

test.each([
  ['has stopped beside another', hourly('accounts', 20, 4, 2) + hourly('leads', 20, 0, 1), 'unknown'],
  ['goes on beside another', hourly('accounts', 20, 0, 2) + hourly('leads', 20, 0, 1), 'healthy'],
  ['has been renamed', hourly('accounts', 20, 4, 2) + hourly('customers', 3, 0, 2), 'healthy'],
])('a title that %s', async (_, rows, state) => {
  const site = await afterInit(WITH_TITLES);
  await site.query(rows);
  expect(await site.states()).toEqual([state]);
});

test('a stopped title is remembered once its runs are gone, until it runs again or is accepted', async () => {
  const site = await afterInit(WITH_TITLES);
  await site.query(hourly('accounts', 20, 4, 2) + hourly('leads', 20, 0, 1));
  expect((await site.cli('status')).stdout).toContain('accounts has not run since');
  await site.query("delete from job_log where table_name = 'accounts'");
  expect(await site.states()).toEqual(['unknown']);
  await site.query(hourly('accounts', 0, 0, 2));
  expect(await site.states()).toEqual(['healthy']);
  await site.query(`delete from job_log where table_name = 'accounts'; ${hourly('accounts', 20, 4, 2)}`);
  expect(await site.states()).toEqual(['unknown']);
  await site.cli('accept', 'crm');
  expect(await site.states()).toEqual(['healthy']);
});

test.each([
  ['return_code = 8', 'unknown'],
  ['err_cnt = 3', 'unknown'],
  ["err_msg = 'No space left on device'", 'unknown'],
  ["err_msg = 'none'", 'healthy'],
  ["err_msg = '수동 재처리'", 'healthy'],
  ["err_msg = '재처리 실패'", 'unknown'],
])('each of three signs of failure counts: a success with %s is %s', async (change, state) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text,
      return_code int default 0, err_cnt int default 0, err_msg text);
    insert into job_log select 'a', now() - n * interval '1 h', 'SUCCESS' from generate_series(0, 20) n`);
  await site.query(`update job_log set ${change} where started_at > now() - interval '1 h'`);
  expect(await site.states()).toEqual([state]);
});

test.each([
  ['failed_payments: 12 rows', 'healthy'],
  ['failed_payments: failed after 12 rows', 'unknown'],
])("a job's own name is no failure: %s", async (message, state) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, message text);
    insert into job_log select 'orders', now() - n * interval '1 h', 'SUCCESS', 'orders: 12 rows' from generate_series(0, 20) n`);
  await site.query(`update job_log set job_name = 'failed_payments', message = '${message}'`);
  expect((await site.cli('status', '--json')).json.sessions).toContainEqual(
    expect.objectContaining({ name: 'failed_payments', state }),
  );
});

test.each([
  ['処理日', 'unknown'],
  ['작업일자', 'unknown'],
  ['batch_date', 'unknown'],
  ['run_date', 'healthy'],
])('a failed day that %s names, before a good one, is %s', async (column, state) => {
  const site =
    await afterInit(`create table job_log (job_name text, "${column}" date, started_at timestamptz, status text);
    insert into job_log select 'a', t::date, t, case n when 2 then 'FAILED' else 'SUCCESS' end
    from generate_series(0, 20) n, lateral (select now() - n * interval '1 d' t) x`);
  expect(await site.states()).toEqual([state]);
});

const WATERMARKS = `${SQL_TABLES} create table job_log (table_name text primary key, last_loaded_at timestamp);
  insert into job_log values ('a', now() - interval '90 min'), ('b', now() - interval '5 min')`;
const LOADS_A = { lateAfter: '1d', timeZone: 'UTC', writes: 'rows', sessions: { a: { every: '1h', job: SQL_JOB } } };

test('a watermark that is cleared is no fresh start', async () => {
  const site = await afterInit(WATERMARKS, { ...LOADS_A, bounds: '[)' });
  expect(await site.states()).toEqual(['healthy', 'healthy']);
  await site.query("update job_log set last_loaded_at = null where table_name = 'a'");
  expect(await site.states()).toEqual(['unknown', 'healthy']);
  expect((await site.cli('catch-up', 'a', '--yes')).stderr).toContain('watermark has been cleared');
  await site.cli('accept', 'a');
  expect(await site.states()).not.toContain('unknown');
});

test("SQL does not start at another program's watermark until it is known whether that was loaded", async () => {
  const site = await afterInit(WATERMARKS, LOADS_A);
  await site.query("insert into source select last_loaded_at from job_log where table_name = 'a'");
  expect((await site.cli('catch-up', 'a', '--yes', '--json')).stdout).toContain('"fact": "bounds"');
  expect(await site.query('select * from target')).toEqual([]);
});

test.each([
  ['dies each time', ['START', 'END'], ['START', 'START', 'START'], 'failed'],
  ['has died once, and then ended', ['START', 'END'], ['START', 'START', 'END'], 'healthy'],
  ['writes heartbeats', ['START', 'RUNNING', 'RUNNING', 'END'], ['START', 'RUNNING', 'RUNNING'], 'running'],
])('in a log of beginnings and ends, a job that %s', async (_, usual, latest, state) => {
  const events = (codes: string[]) => `unnest(array['${codes.join("', '")}']) with ordinality e(code, line)`;
  const site = await afterInit(`create table job_log (job_name text, event text, event_time timestamptz);
    insert into job_log select 'a', code, now() - n * interval '1 h' + line * interval '1 min'
    from generate_series(1, 30) n, ${events(usual)}`);
  await site.query(
    `insert into job_log select 'a', code, now() - (4 - line) * interval '1 min' from ${events(latest)}`,
  );
  expect(await site.states()).toEqual([state]);
});

test.each([
  ['ERROR', 'failed'],
  ['INFO', 'healthy'],
])('a closing line that comes long after a line of %s is of the same run', async (level, state) => {
  const site = await afterInit(`create table job_log (job_name text, log_time timestamptz, level text, message text);
    insert into job_log select 'a', now() - n * interval '1 d' + line * interval '1 min', 'INFO', text
    from generate_series(1, 20) n, unnest(array['Job started', 'Read 9 rows', 'Job finished']) with ordinality l(text, line)`);
  await site.query(`insert into job_log values ('a', now() - interval '3 h', 'INFO', 'Job started'),
    ('a', now() - interval '179 min', '${level}', 'Read 0 rows'), ('a', now() - interval '1 min', 'INFO', 'Job finished')`);
  expect(await site.states()).toEqual([state]);
});

test('a row that starts anew each time is late by its last end, and is told of once', async () => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_start timestamptz, last_end timestamptz, status text);
    insert into job_log select job, now() - interval '61 min', now() - interval '1 h', 'SUCCESS' from unnest(array['a', 'b']) job`,
    { lateAfter: '2h' },
  );
  await site.query("update job_log set status = 'RUNNING', last_start = now() - interval '2 min'");
  expect(await site.states()).toEqual(['running', 'running']);
  await site.query("update job_log set last_end = now() - interval '5 h' where job_name = 'a'");
  expect(await site.alert()).toMatchObject([{ session: 'a', state: 'late' }]);
  await site.query('update job_log set last_start = now()');
  expect(await site.alert()).toEqual([]);
});

test.each([
  ['keeps the old error', 'timeout', 'healthy'],
  ['has a new error', 'disk full', 'unknown'],
])('a retry that writes over the failed row is failed until it succeeds, and %s', async (_, error, state) => {
  const site = await afterInit(`create table job_log (job_name text, business_date date, started_at timestamptz,
      ended_at timestamptz, status text, error_message text, primary key (job_name, business_date));
    insert into job_log select 'a', now()::date - n, t, t + interval '1 min', case n when 1 then 'FAILED' else 'SUCCESS' end,
      case n when 1 then 'timeout' end
    from generate_series(1, 20) n, lateral (select now() - (n - 1) * interval '1 d' - interval '1 h' t) x`);
  expect(await site.alert()).toMatchObject([{ state: 'failed' }]);
  await site.query(
    "update job_log set status = 'RUNNING', started_at = now(), ended_at = null where status = 'FAILED'",
  );
  expect([await site.states(), await site.alert(), await site.states()]).toEqual([['failed'], [], ['failed']]);
  await site.query(
    `update job_log set status = 'SUCCESS', ended_at = now(), error_message = '${error}' where ended_at is null`,
  );
  expect([await site.states(), await site.states()]).toEqual([[state], [state]]);
});

test.each([
  [
    [
      ['INFO', 'Load failed: ORA-01653'],
      ['INFO', 'Job finished'],
    ],
    'failed',
  ],
  [[['INFO', 'Job finished with exit code 1']], 'failed'],
  [[['WARN', 'Job finished unsuccessfully']], 'failed'],
  [[['INFO', 'Extract finished']], 'unknown'],
  [
    [
      ['WARN', 'Login failed, trying again'],
      ['INFO', 'Job finished'],
    ],
    'healthy',
  ],
  [
    [
      ['SUCCESS', 'Loaded'],
      ['INFO', 'Job finished'],
    ],
    'healthy',
  ],
  [[['INFO', 'Job finished (성공 12건, 실패 0건)']], 'unknown'],
])('the lines %j, first seen after init, are a run that is %s', async (lines, state) => {
  const site = await afterInit(`create table job_log (job_name text, log_time timestamptz, level text, message text);
    insert into job_log select job, now() - n * interval '1 d' + line * interval '1 min', 'INFO', text
    from unnest(array['a', 'b']) job, generate_series(1, 20) n,
      unnest(array['Job started', 'Read 9 rows', 'Job finished']) with ordinality l(text, line)`);
  const rows = [['INFO', 'Job started'], ['INFO', 'Read 9 rows'], ...lines].map(
    ([level, text], at) => `('a', now() - interval '${180 - at} min', '${level}', '${text}')`,
  );
  await site.query(`insert into job_log values ${rows.join(', ')}`);
  expect((await site.states()).toSorted()).toEqual([state, 'healthy'].toSorted());
});

test('a row for each job that has no end stays failed while it runs again', async () => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_run_time timestamptz, last_status text);
    insert into job_log values ('a', now() - interval '5 min', 'FAILED'), ('b', now() - interval '5 min', 'SUCCESS')`,
    { lateAfter: '2h' },
  );
  expect(await site.states()).toEqual(['failed', 'healthy']);
  await site.query("update job_log set last_status = 'RUNNING', last_run_time = now()");
  expect(await site.states()).toEqual(['failed', 'running']);
  await site.query("update job_log set last_status = 'SUCCESS'");
  expect(await site.states()).toEqual(['healthy', 'healthy']);
});

test('a night that was rerun late last week does not excuse a missed one', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, business_date date, started_at timestamptz, status text);
    insert into job_log select 'a', now()::date - n, case n when 9 then now() else now() - (n - 1) * interval '1 d' - interval '4 h' end, 'SUCCESS'
    from generate_series(3, 30) n`);
  expect(await site.states()).toEqual(['late']);
});

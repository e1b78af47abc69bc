// What a log gathers over the years, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit, DAYS, JOBS } from '../support/after-init';
import { startCli } from '../support/cli';
import { freshDatabase, freshDir } from '../support/fresh';

test("a day's second round does not mend its first", async () => {
  const site =
    await afterInit(`create table job_log (job_name text, biz_dt date, chasu int, started_at timestamptz, status text);
    insert into job_log select job, now()::date - n - 1, round, t + round * interval '12 h' - interval '12 h', 'SUCCESS'
    from ${DAYS}, ${JOBS}, generate_series(1, 2) round`);
  await site.query("update job_log set status = 'FAILED' where (job_name, chasu, biz_dt) = ('a', 1, now()::date - 3)");
  expect(await site.statesByName()).toEqual({
    'a / 1': 'failed',
    'a / 2': 'healthy',
    'b / 1': 'healthy',
    'b / 2': 'healthy',
  });
});

test('a daily job that leaves the hour empty does not hide the failed hour of another', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, base_dt char(8), base_hh char(2), started_at timestamptz, status text);
    insert into job_log select 'hourly', to_char(t, 'YYYYMMDD'), to_char(t, 'HH24'), t, case n when 30 then 'FAILED' else 'OK' end
    from generate_series(0, 99) n, lateral (select now() - n * interval '1 h' t) x;
    insert into job_log select 'daily', to_char(now()::date - n - 1, 'YYYYMMDD'), null, t, 'OK' from ${DAYS}`);
  expect(await site.statesByName()).toEqual({ hourly: 'failed', daily: 'healthy' });
});

test('details with no time, and a name that says nothing, are found by their key', async () => {
  const site =
    await afterInit(`create table job_log (run_id serial primary key, job_name text, started_at timestamptz, ended_at timestamptz, status text);
    create table renkei_d (run_id int references job_log, table_name text, row_count int, status text);
    insert into job_log (job_name, started_at, ended_at, status) select job, t, t, 'SUCCESS' from ${DAYS}, ${JOBS} order by t;
    insert into renkei_d select run_id, job_name || part, 500, case when run_id > 60 and job_name || part = 'a_sales' then 'FAILED' else 'SUCCESS' end
    from job_log, unnest(array['_sales', '_stock']) part`);
  expect(await site.statesByName()).toMatchObject({ a: 'healthy', a_sales: 'failed', a_stock: 'healthy' });
});

test.each(['job_id', 'logger'])('lines are named by %s, and not by the id of their message', async (column) => {
  const site =
    await afterInit(`create table job_log (${column} text, log_level text, msg_id text, msg text, created timestamptz);
    insert into job_log select job, case when (n, line) = (20, 2) then 'ERROR' else 'INFO' end,
      case when (n, line) = (20, 2) then 'E01' else 'I0' || line end, (array['Starting', 'Committed', 'Finished'])[line], t + line * interval '9 s'
    from ${DAYS}, ${JOBS}, generate_series(1, 3) line`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
});

test('an error that a later success has left in its row is no failure', async () => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_run_at timestamptz, last_success_at timestamptz, last_failure_at timestamptz, last_error text);
    insert into job_log values ('a', now(), now(), now() - interval '12 d', 'timeout'), ('b', now(), now() - interval '1 h', now(), 'timeout'),
      ('c', now(), now(), null, null)`,
    { lateAfter: '1d' },
  );
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed', c: 'healthy' });
});

test('of two machines that both start a job, the one that skips it is no session', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, host text, started_at timestamptz, ended_at timestamptz, status text);
    insert into job_log select job, 'was0' || (turn + n * n / 7) % 2, t + turn * interval '1 s', t + interval '5 min' - turn * interval '298 s',
      case turn when 0 then 'SUCCESS' else 'SKIPPED' end from ${DAYS}, ${JOBS}, generate_series(0, 1) turn`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
});

test.each([
  [2, 'stuck'],
  [9, 'healthy'],
])('a row that has said running for %i days, with a success on each since, is %s', async (days, state) => {
  const site = await afterInit(
    `create table job_log (job_name text, started_at timestamptz, ended_at timestamptz, status text);
    insert into job_log select 'a', t, case when n <> ${days} then t end, case n when ${days} then 'RUNNING' else 'SUCCESS' end from ${DAYS}`,
    { sessions: { a: { job: { type: 'sql', sql: 'select 1', repeatable: true } } } },
  );
  expect(await site.states()).toEqual([state]);
  await site.query("insert into job_log values ('a', now() - interval '1 min', now(), 'FAILED')");
  const { code, stdout, stderr } = await site.cli('rerun', 'a', '--yes');
  expect(code === 0, stdout + stderr).toBe(state === 'healthy');
});

test.each([
  ['has always moved', '-greatest(n, 48)', 'unknown'],
  ['has stood for as long before', '-case when n between 100 and 150 then 150 else greatest(n, 48) end', 'healthy'],
])('an id that stands still, and %s', async (_, id, state) => {
  const site =
    await afterInit(`create table job_log (job_name text, from_id int, to_id int, started_at timestamptz, status text);
    insert into job_log select 'a', 9000 + ${id}, 9001 + ${id}, now() - n * interval '1 h', 'OK' from generate_series(0, 300) n`);
  expect(await site.states()).toEqual([state]);
});

test('days that all jobs skipped are weekends, or are asked about as holidays', async () => {
  const site = await afterInit(`create table job_log (job_name text, base_dt date, started_at timestamptz, status text);
    insert into job_log select job, now()::date - n - 1, t, case when extract(isodow from now()::date - n - 1) > 5
      or now()::date - n - 1 = date_trunc('week', now())::date - 12 then 'SKIPPED' else 'SUCCESS' end from ${DAYS}, ${JOBS}`);
  const { json } = await site.cli('status', '--json');
  expect(json.sessions.map(({ counts }) => counts.missing)).toEqual([1, 1]);
  const [{ day }] = await site.query("select (date_trunc('week', now())::date - 12)::text as day");
  expect(json.questions.filter(({ fact }) => fact === 'except')).toMatchObject([
    { sessions: ['a', 'b'], answers: [{ value: ['Sat', 'Sun', day] }] },
  ]);
});

test.each([
  ['each job has run since', 'true', { a: 'healthy', b: 'healthy' }],
  ['one job has not run since', "job = 'a'", { b: 'late' }],
])("last month's table, where %s", async (_, hasRun, states) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text);
    create table batch_log_202511 (like job_log); create table batch_log_202512 (like job_log);
    insert into job_log select 'other', t, 'SUCCESS' from ${DAYS};
    insert into batch_log_202511 select job, t, 'SUCCESS' from ${DAYS}, ${JOBS} where n > 9;
    insert into batch_log_202512 select job, t, 'SUCCESS' from ${DAYS}, ${JOBS} where n <= 9 and ${hasRun}`);
  expect(await site.statesByName()).toMatchObject(states);
  expect((await site.states()).includes('late')).toBe(hasRun !== 'true');
});

test('a job whose good runs count failures does not hide those of another', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, result_msg text);
    insert into job_log select job, t, 'SUCCESS', format('성공 %s건, 실패 %s건', 50 + n, case job when 'b' then 1 + n % 9 else 0 end) from ${DAYS}, ${JOBS}`);
  await site.query("insert into job_log select job, now(), 'SUCCESS', '성공 50건, 실패 4건' from " + JOBS);
  expect(await site.statesByName()).toEqual({ a: 'unknown', b: 'healthy' });
});

test('lines with no level are not named by the id of their message', async () => {
  const site = await afterInit(`create table job_log (job_id text, msg_id text, message text, event_time timestamptz);
    insert into job_log select job, 'BT000' || line, (array['処理開始', '入力件数=5', '処理終了'])[line], t + line * interval '9 s'
    from ${DAYS}, ${JOBS}, generate_series(1, 3) line`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
});

test.each([
  [0, 'healthy'],
  [4, 'late'],
])('with rows made ahead, of which %i past days still wait, a job is %s', async (days, state) => {
  const site =
    await afterInit(`create table job_log (job_name text, target_date date, started_at timestamptz, status text);
    insert into job_log select 'a', now()::date - n - 1, t, 'SUCCESS' from ${DAYS} where n >= ${days};
    insert into job_log select 'a', now()::date + n, null, 'PENDING' from generate_series(-${days}, 5) n`);
  expect(await site.states()).toEqual([state]);
});

test('a weekly step that is logged as skipped on other days misses nothing', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, biz_date date, started_at timestamptz, status text);
    insert into job_log select job, now()::date - n - 1, t, case when job = 'b' and n % 7 > 0 then 'SKIPPED' else 'SUCCESS' end from ${DAYS}, ${JOBS}`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
});

test('runs that keep coming with no name are a session', async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text);
    insert into job_log select job, t, case when n = 0 and job is null then 'FAILED' else 'SUCCESS' end
    from ${DAYS}, unnest(array['a', 'b', null]) job`);
  expect(await site.statesByName()).toEqual({ '-': 'failed', a: 'healthy', b: 'healthy' });
});

test("one procedure's lines are found by their rows alone", async () => {
  const database = await freshDatabase();
  await database.query(`create table lg_messages (date_time timestamptz, message text, application_name text, backend_start timestamptz);
    insert into lg_messages select t + line * interval '2 s', (array['[BEGIN] fill', 'insert', '[END] inserted 9 rows'])[line], 'psql', t
    from ${DAYS}, generate_series(1, 3) line`);
  const options = { cwd: freshDir(), env: { PGPASSWORD: database.password } };
  expect((await startCli(['init', database.url], options).ended).stdout).toMatch(/lg_messages +healthy/);
});

test("the facts of a line's connection are not those of a run", async () => {
  const site =
    await afterInit(`create table job_log (date_time timestamptz, message text, usename text, backend_start timestamptz);
    insert into job_log select t + line * interval '2 s', (array['[BEGIN] fill', 'insert', '[END] inserted 9 rows'])[line], 'postgres', t
    from ${DAYS}, generate_series(1, 3) line where n > 0 or line < 3`);
  expect(await site.statesByName()).toEqual({ job_log: 'stuck' });
});

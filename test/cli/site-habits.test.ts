// Habits of a site's own tables, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit, DAYS, JOBS } from '../support/after-init';

test('runs with no name that begin later get a verdict, and no job of a pattern', async () => {
  const site = await afterInit(
    `create table job_log (job_name text, started_at timestamptz, status text);
    create index on job_log (job_name); create table ran (n int);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, ${JOBS}`,
    { sessions: { '*': { job: { type: 'sql', sql: 'insert into ran values (1)' } } } },
  );
  const add = (hours, status) =>
    site.query(`insert into job_log values (null, now() - interval '${hours} h', '${status}')`);
  await add(30, 'SUCCESS');
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
  await add(9, 'FAILED');
  expect(await site.statesByName()).toEqual({ '-': 'failed', a: 'healthy', b: 'healthy' });
  expect((await site.cli('status', '--check')).code).toBe(5);
  expect((await site.cli('run', '-')).stderr).toContain('no job');
  await add(7, 'RUNNING');
  expect(await site.statesByName()).toMatchObject({ '-': 'stuck' });
  expect((await site.cli('mark', '-', '--failed')).code).toBe(0);
  await add(1, 'SUCCESS');
  // It may be another job's.
  expect(await site.statesByName()).toMatchObject({ '-': 'unknown' });
  expect((await site.cli('accept', '-')).code).toBe(0);
  expect(await site.statesByName()).toEqual({ '-': 'healthy', a: 'healthy', b: 'healthy' });
});

test('a run that is planned ahead is not the last run', async () => {
  const site = await afterInit(`create table job_log (job_name text, created_at timestamptz, scheduled_at timestamptz,
      started_at timestamptz, status text);
    insert into job_log select job, t - interval '20 min', t, t, 'success' from ${DAYS}, ${JOBS};
    update job_log set started_at = null, status = 'missed' where job_name = 'b' and started_at > now() - interval '1 d';
    insert into job_log select job, now() - interval '5 min', now() + interval '15 min', null, 'pending' from ${JOBS}`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
});

test.each([
  ['cycle_cd text', "'HOURLY'", "'일배치'"],
  ['interval_minutes int', '60', '1440'],
  ['run_interval interval', "'1 hour'", "'1 day'"],
])('a row for each job says by %s when the job is late', async (column, hourly, daily) => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_start_dt timestamptz, last_result text, ${column});
    insert into job_log values ('a', now() - interval '9 h', 'SUCCESS', ${hourly}), ('b', now() - interval '9 h', 'SUCCESS', ${daily})`,
    { lateAfter: 'never' },
  );
  expect(await site.statesByName()).toEqual({ a: 'late', b: 'healthy' });
});

test('a next run that has passed is late, and one that lies ahead proves nothing', async () => {
  const site = await afterInit(`create table job_log (job_name text primary key, last_start_dt timestamptz,
      last_result text, next_run_dt timestamptz);
    insert into job_log values ('a', now() - interval '9 h', 'SUCCESS', now() - interval '8 h'),
      ('b', now() - interval '9 h', 'SUCCESS', now() + interval '5 min')`);
  expect(await site.statesByName()).toEqual({ a: 'late', b: 'unknown' });
});

test("the end of a job's output shows what its codes mean", async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, result int, output text);
    insert into job_log select job, t, bad::int, repeat(E'... working\\n', 90) || case when bad then 'Task failed' else 'Task complete' end
    from ${DAYS}, ${JOBS}, lateral (select job = 'b' and n % 9 = 0 bad) y`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'failed' });
});

test("a log with a table for each month is read across them, and goes on in the next month's", async () => {
  const table = (months) => `'job_log_' || to_char(now() + interval '${months} month', 'YYYYMM')`;
  const create = (months, more, rows) => `do $$ begin
    execute format('create table %I (job_name text, started_at timestamptz, status text ${more})', ${table(months)});
    execute format($q$ insert into %I ${rows} $q$, ${table(months)}); end $$;`;
  const site = await afterInit(
    create(
      -2,
      '',
      `select job, t, 'SUCCESS' from ${DAYS}, unnest(array['a', 'b', 'c']) job where n > 20 or job = 'c'`,
    ) +
      create(-1, '', `select job, t, 'SUCCESS' from ${DAYS}, ${JOBS} where n between 1 and 20`) +
      create(6, '', "select 'a', now(), 'SUCCESS' where false"),
  );
  expect(site.log.select).toBe('select t.* from public.job_log_{yyyyMM} t');
  expect(await site.statesByName()).toEqual({ a: 'late', b: 'late', c: 'healthy' });
  await site.query(
    create(
      0,
      ', host text',
      `select job, t, case job when 'a' then 'FAILED' else 'SUCCESS' end from ${DAYS}, ${JOBS} where n = 0`,
    ),
  );
  expect(await site.statesByName()).toEqual({ a: 'failed', b: 'healthy', c: 'healthy' });
});

test('a job that usually drops a third of its rows is in doubt once it drops nearly all', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, rows_read int, rows_loaded int);
    insert into job_log select job, t, 'SUCCESS', case when n = 0 and job = 'b' then 30000 else 3000 end, 2000 + n from ${DAYS}, ${JOBS}`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test.each([
  ['a business date', 'base_dt date,', 't::date,', ['Sat', 'Sun', '2026-12-15']],
  ['plain runs', '', '', ['2026-12-15']],
])('a working-day job of %s that left out yesterday is asked about the holiday', async (_, column, value, except) => {
  const site = await afterInit(`create table job_log (job_name text, ${column} started_at timestamptz, status text);
    insert into job_log select 'a', ${value} t, 'SUCCESS' from ${DAYS} where n > 0 and extract(isodow from t) < 6`);
  const { json } = await site.cli('status', '--json');
  expect(json.sessions).toMatchObject([{ state: 'late' }]);
  const [{ answers }] = json.questions.filter(({ fact }) => fact === 'except');
  expect(answers).toMatchObject([{ value: except }]);
  site.configure({ sessions: { '*': { except } } });
  expect(await site.states()).toEqual(['healthy']);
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

test('an hourly job that logs its day is late by the time since its last run', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, biz_date date, started_at timestamptz, status text);
    insert into job_log select 'a', t::date, t, 'SUCCESS' from generate_series(6, 400) n, lateral (select now() - n * interval '1 h' t) x`);
  expect((await site.cli('status')).stdout).toContain('late 6 h');
});

test('the question of lateness shows that a job whose watermark stands has run', async () => {
  const site = await afterInit(`create table job_log (table_name text primary key, last_synced_at timestamptz,
      last_run_at timestamptz, last_run_status text);
    insert into job_log values ('a', now() - interval '9 d', now(), 'SUCCESS'), ('b', now() - interval '6 d', now() - interval '6 d', 'SUCCESS')`);
  expect((await site.cli('status')).stdout).toMatch(
    /a \(loaded to 9 d ago, although it ran at .*b \(loaded to 6 d ago\)/,
  );
});

test.each([
  ['no status', '', '', 'late'],
  ['a status that says it succeeded', ', last_status text', ", 'SUCCESS'", 'unknown'],
])(
  'a job that is tried on time, with %s, is not healthy while its last success is old',
  async (_, column, value, state) => {
    const site = await afterInit(`create table job_log (job_name text primary key, interval_minutes int,
      last_run_at timestamptz, last_synced_at timestamptz ${column});
    insert into job_log select job, 15, now() - interval '5 min', now() - case job when 'a' then interval '4 min' else '3 d' end ${value} from ${JOBS}`);
    expect(await site.statesByName()).toEqual({ a: 'healthy', b: state });
  },
);

test('an interval may be a count beside its unit', async () => {
  const site = await afterInit(`create table job_log (job_name text primary key, exec_cycle int, cycle_unit text,
      last_exec_dtm timestamptz, last_exec_rslt text);
    insert into job_log values ('a', 7, 'DAY', now() - interval '4 d', 'SUCCESS'), ('b', 10, 'MIN', now() - interval '5 h', 'SUCCESS')`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late' });
});

test.each([
  ['has ended with its flag unset', "proc_yn = 'N'", 'failed'],
  ['has not started', "proc_yn = 'N', start_dtm = null, end_dtm = null", 'late'],
])("among rows that are made ahead, today's run %s", async (_, change, state) => {
  const site =
    await afterInit(`create table job_log (job_id text, base_dt date, proc_yn char(1), start_dtm timestamptz, end_dtm timestamptz);
    insert into job_log select job, t::date, 'Y', t, t + interval '7 min'
    from generate_series(-12, 30) n, lateral (select now() - n * interval '1 d' - interval '9 h' t) x, ${JOBS};
    update job_log set proc_yn = 'N', start_dtm = null, end_dtm = null where start_dtm > now()`);
  await site.query(`update job_log set ${change} where job_id = 'b' and base_dt = now()::date`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: state });
});

test('a week of planned runs does not hide the cadence', async () => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, ${JOBS} where job = 'a' or n > 1;
    insert into job_log select job, t + interval '7 d', 'SCHEDULED' from ${DAYS}, ${JOBS} where n < 7`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'late' });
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

test.each(['command', 'invoked'])('runs with no name are told apart by the column %s', async (column) => {
  const site =
    await afterInit(`create table job_log (job_name text, ${column} text, started_at timestamptz, exit_code int);
    insert into job_log select name, script, t + h * interval '1 h', (h = 0 and n = 0)::int from ${DAYS},
    (values (null, 'backup.sh', 0), ('a', 'a.sh', 1), ('b', 'b.sh', 2), ('c', 'c.sh', 3), (null, 'rotate.sh', 12)) v (name, script, h)`);
  expect(await site.statesByName()).toMatchObject({ 'backup.sh': 'failed', 'rotate.sh': 'healthy' });
});

test("a deleted job's runs are not late", async () => {
  const site = await afterInit(`create table jobs (id int primary key, name text);
    insert into jobs values (1, 'a'), (2, 'b'), (3, 'old');
    create table job_log (job_id int references jobs on delete set null, started_at timestamptz, status text);
    insert into job_log select id, t, 'success' from ${DAYS}, jobs where id < 3 or n > 20;
    delete from jobs where id = 3`);
  expect(await site.statesByName()).toEqual({ '-': 'healthy', a: 'healthy', b: 'healthy' });
});

test.each([
  ['rows that have left it', 'job_log_202611', 'job_log', 'n > 15', { a: 'healthy', b: 'late' }],
  ['a copy of it', 'job_log_202611', 'job_log', 'true', { a: 'healthy' }],
  ['the month before, with a short year', 'job_log_2611', 'job_log_2612', 'n > 15', { a: 'healthy', b: 'late' }],
])("beside this month's table, one that holds %s", async (_, older, current, held, states) => {
  const site = await afterInit(`create table ${current} (job_name text, started_at timestamptz, status text);
    create table ${older} (like ${current});
    insert into ${current} select 'a', t, 'SUCCESS' from ${DAYS} where n <= 15;
    insert into ${older} select job, t, 'SUCCESS' from ${DAYS}, ${JOBS} where ${held}`);
  expect(await site.statesByName()).toEqual(states);
});

test.each([
  [0, 'unknown'],
  [1, 'healthy'],
])('of two scripts with no name, one that failed %i nights ago leaves their session %s', async (ago, state) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, ${JOBS}`);
  await site.query(`insert into job_log select null, t + h * interval '1 h', case when h = 0 and n = ${ago} then 'FAILED' else 'SUCCESS' end
    from ${DAYS}, unnest(array[0, 12]) h`);
  expect(await site.statesByName()).toEqual({ '-': state, a: 'healthy', b: 'healthy' });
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

test('a job that its list calls daily and in use is late if it has no run', async () => {
  const site =
    await afterInit(`create table job_mst (job_id text primary key, job_nm text, exec_cycl text, use_yn char(1));
    insert into job_mst values ('J1', 'sales', 'DAILY', 'Y'), ('J2', 'stock', 'DAILY', 'Y'), ('J3', 'silent', 'DAILY', 'Y'),
      ('J4', 'retired', 'DAILY', 'N'), ('J5', 'closing', 'YEARLY', 'Y'), ('J6', 'fx', 'DAILY', 'Y');
    create table job_log (job_id text references job_mst, started_at timestamptz, status text);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, unnest(array['J1', 'J2', 'J6']) job`);
  expect(await site.statesByName()).toEqual({ sales: 'healthy', stock: 'healthy', fx: 'healthy', silent: 'late' });
});

test('a success that a flag has deleted is in doubt, unless it was run again', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, base_dt date, started_at timestamptz, status text, del_flg char(1));
    insert into job_log select job, t::date, t, 'OK', '0' from ${DAYS}, ${JOBS}`);
  await site.query(`update job_log set del_flg = '1' where base_dt = now()::date - 3;
    insert into job_log values ('a', now()::date - 3, now() - interval '2 d', 'OK', '0')`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'unknown' });
});

test.each(['scheduled_at', 'slot_at'])(
  "a business date's row whose %s is still to come is not missing",
  async (column) => {
    const site =
      await afterInit(`create table job_log (job_name text, base_dt date, ${column} timestamptz, started_at timestamptz, status text);
    insert into job_log select job, t::date, t, t, 'SUCCESS' from ${DAYS}, ${JOBS};
    insert into job_log select job, now()::date, now() + interval '11 h', null, 'PENDING' from ${JOBS}`);
    expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy' });
  },
);

test("one rerun's number is no part of a name", async () => {
  const site =
    await afterInit(`create table job_log (job_name text, base_dt date, exec_seq int, started_at timestamptz, status text);
    insert into job_log select job, t::date, 1, t, case when job = 'e' and n = 0 then 'FAIL' else 'OK' end
    from ${DAYS}, unnest(array['a', 'b', 'c', 'd', 'e']) job;
    insert into job_log select job_name, base_dt, 2, started_at + interval '20 min', 'OK' from job_log where status = 'FAIL'`);
  expect(await site.statesByName()).toEqual({ a: 'healthy', b: 'healthy', c: 'healthy', d: 'healthy', e: 'healthy' });
});

// What a site's own tables say of when a job is due, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit, DAYS, JOBS } from '../support/after-init';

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

test('a job that its list calls daily and in use is late if it has no run', async () => {
  const site =
    await afterInit(`create table job_mst (job_id text primary key, job_nm text, exec_cycl text, use_yn char(1));
    insert into job_mst values ('J1', 'sales', 'DAILY', 'Y'), ('J2', 'stock', 'DAILY', 'Y'), ('J3', 'silent', 'DAILY', 'Y'),
      ('J4', 'retired', 'DAILY', 'N'), ('J5', 'closing', 'YEARLY', 'Y'), ('J6', 'fx', 'DAILY', 'Y');
    create table job_log (job_id text references job_mst, started_at timestamptz, status text);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, unnest(array['J1', 'J2', 'J6']) job`);
  expect(await site.statesByName()).toEqual({ sales: 'healthy', stock: 'healthy', fx: 'healthy', silent: 'late' });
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

// Sites that begin a new log table each month, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit, DAYS, JOBS } from '../support/after-init';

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

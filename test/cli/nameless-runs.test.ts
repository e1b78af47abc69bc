// Runs whose job has no name, in logs that have only been through `init`.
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
  [0, 'unknown'],
  [1, 'healthy'],
])('of two scripts with no name, one that failed %i nights ago leaves their session %s', async (ago, state) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text);
    insert into job_log select job, t, 'SUCCESS' from ${DAYS}, ${JOBS}`);
  await site.query(`insert into job_log select null, t + h * interval '1 h', case when h = 0 and n = ${ago} then 'FAILED' else 'SUCCESS' end
    from ${DAYS}, unnest(array[0, 12]) h`);
  expect(await site.statesByName()).toEqual({ '-': state, a: 'healthy', b: 'healthy' });
});

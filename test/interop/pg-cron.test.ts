// A real pg_cron, whose shortest schedule is a minute.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { ensureProgram } from '../../scripts/programs';
import { loopback } from '../../scripts/rig/ports';
import { startCli } from '../support/cli';
import { freshDir } from '../support/fresh';
import { startPostgres } from '../support/postgres';

test("each job is listed and late by its own schedule, and a failed one shows pg_cron's message", async () => {
  ensureProgram('postgres');
  ensureProgram('pgCron');
  const settings = { shared_preload_libraries: 'pg_cron', 'cron.use_background_workers': 'on', 'cron.host': loopback };
  const server = await startPostgres({ settings });
  onTestFinished(() => server.stop());
  const database = await server.createDatabase();
  await database.useMachineClock();
  await database.query(`alter system set cron.database_name = '${database.name}'`);
  await server.restart();
  // Half a day away, so that it does not fire during the test.
  const daily = `0 ${(new Date().getUTCHours() + 12) % 24} * * *`;
  await database.query(`create extension pg_cron;
    select cron.schedule(name, schedule, command) from (values
      ('tick', '* * * * *', 'select 1'), ('broken', '* * * * *', 'select 1 / 0'), ('purged', '* * * * *', 'select 1'),
      ('off', '* * * * *', 'select 1 / 0'), ('six', '* * * * * *', 'select 1'), ('unstarted', '${daily}', 'select 1')
    ) t (name, schedule, command)`);
  const ended = () =>
    database.query("select distinct jobid from cron.job_run_details where status in ('succeeded', 'failed')");
  await expect.poll(ended, { timeout: 90_000, interval: 500 }).toHaveLength(5);
  // pg_cron ignores a sixth field. Taken for seconds, it would have started the job again by now.
  await sleep(3000);
  const runsOf = (job: string) =>
    `cron.job_run_details where jobid = (select jobid from cron.job where jobname = '${job}')`;
  expect(await database.query(`select 1 from ${runsOf('six')}`)).toHaveLength(1);

  // The launcher now serves another database, so the jobs stay scheduled and none starts.
  await database.query("select cron.alter_job(jobid, active := false) from cron.job where jobname = 'off'");
  await database.query("alter system set cron.database_name = 'postgres'");
  await server.restart();
  await database.query(`delete from ${runsOf('purged')}`);
  const setClockAfterRuns = async (delay: string) => {
    const [row] = await database.query(
      `select to_char(max(end_time) at time zone 'UTC' + '${delay}', 'YYYY-MM-DD HH24:MI:SS') utc from cron.job_run_details`,
    );
    await database.setClock(row!.utc!);
  };

  const [cwd, env] = [freshDir(), { PGPASSWORD: server.password }];
  const cli = (...args: string[]) => startCli(args, { cwd, env }).ended;
  const states = async () =>
    Object.fromEntries((await cli('status', '--json')).json.sessions.map(({ name, state }) => [name, state]));
  expect((await cli('init', database.url)).code).toBe(0);
  await setClockAfterRuns('2 s');
  const always = { broken: 'failed', off: 'inactive', purged: 'late', unstarted: 'late' };
  expect(await states()).toEqual({ ...always, tick: 'healthy', six: 'healthy' });
  expect((await cli('errors', 'broken')).stdout).toContain('division by zero');

  await setClockAfterRuns('5 min');
  expect(await states()).toEqual({ ...always, tick: 'late', six: 'late' });
  expect((await cli('status', '--check')).code).toBe(5);
});

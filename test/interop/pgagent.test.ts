// A real pgAgent, for which Tidemark has no preset.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ensureProgram } from '../../scripts/programs';
import { startServer } from '../../scripts/programs/server';
import { loopback } from '../../scripts/rig/ports';
import { withSetting } from '../../src/config/edit';
import { startCli } from '../support/cli';
import { freshDatabase, freshDir } from '../support/fresh';

test('from init with nothing typed, a failed job is shown, and a SQL job has pgAgent run it again', async () => {
  const program = ensureProgram('pgAgent');
  const database = await freshDatabase();
  await database.useMachineClock();
  await database.query(`create extension pgagent; create table divisor as select 0 n; create table loaded (job text);
    insert into pgagent.pga_job (jobjclid, jobname) values (1, 'load_orders'), (1, 'load_stock');
    insert into pgagent.pga_jobstep (jstjobid, jstname, jstkind, jstdbname, jstcode)
    select jobid, step, 's', current_database(), case
      when step = 'load' then format('insert into public.loaded values (%L)', jobname)
      when jobname = 'load_stock' then 'select 1 / n from public.divisor' else 'select 1' end
    from pgagent.pga_job, unnest(array['check', 'load']) step`);

  const [cwd, env] = [freshDir(), { PGPASSWORD: database.password }];
  const address = `host=${loopback} port=${database.port} dbname=${database.name} user=${database.user}`;
  const agent = await startServer(program, ['-f', '-t', '1', address], {
    env: { ...process.env, ...env },
    isReady: async () => (await database.query('select 1 from pgagent.pga_jobagent')).length > 0,
  });
  onTestFinished(agent.stop);
  const ended = () => database.query("select 1 from pgagent.pga_joblog where jlgstatus <> 'r'");
  for (const round of [1, 2, 3]) {
    await database.query('update pgagent.pga_job set jobnextrun = now()');
    await expect.poll(ended).toHaveLength(2 * round);
  }

  const cli = (...args: string[]) => startCli(args, { cwd, env }).ended;
  const states = async () =>
    Object.fromEntries((await cli('status', '--json')).json.sessions.map(({ name, state }) => [name, state]));
  const { json } = await cli('init', database.url, '--json');
  expect(Object.keys(json.config.logs).toSorted()).toEqual(['pga_joblog', 'pga_jobsteplog']);
  // The columns' comments say what the letters mean. Three runs show no cadence, so that alone is asked.
  expect(json.questions.filter(({ fact }) => fact === 'status')).toEqual([]);
  expect(await states()).toMatchObject({ load_stock: 'failed', 'load_stock / check': 'failed' });
  expect((await cli('errors', 'load_stock / check')).stdout).toContain('division by zero');

  const file = join(cwd, 'tidemark.json');
  const job = {
    type: 'sql',
    logsItself: true,
    sql: 'update pgagent.pga_job set jobnextrun = now() where jobname = :session',
  };
  const settings: [string[], unknown][] = [
    [['logs', 'pga_joblog', 'lateAfter'], 'never'],
    [['logs', 'pga_jobsteplog', 'lateAfter'], 'never'],
    [['logs', 'pga_joblog', 'sessions'], { '*': { job } }],
  ];
  writeFileSync(
    file,
    settings.reduce((text, [path, value]) => withSetting(text, path, value), readFileSync(file, 'utf8')),
  );
  expect(await cli('rerun', 'load_stock')).toMatchObject({ code: 1 });

  await database.query('update divisor set n = 1');
  expect(await cli('rerun', 'load_stock')).toMatchObject({ code: 0 });
  expect(await database.query("select job from loaded where job = 'load_stock'")).toHaveLength(1);
  // pgAgent now and then writes another step's error as the output of one that succeeded. Only those may be in doubt.
  const disputed = await database.query(`select distinct jobname || ' / ' || jstname as name
    from pgagent.pga_jobsteplog join pgagent.pga_jobstep on jstid = jsljstid join pgagent.pga_job on jobid = jstjobid
    where jslstatus = 's' and jsloutput like 'ERROR%'`);
  for (const [name] of Object.entries(await states()).filter(([, state]) => state === 'unknown')) {
    expect(disputed).toContainEqual({ name });
    expect(await cli('accept', name, '--log', 'pga_jobsteplog')).toMatchObject({ code: 0 });
  }
  const { code, stdout } = await cli('status', '--check');
  expect(code, stdout).toBe(0);
});

// What a plan refuses, and what it warns of.
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/parse';
import { ACTIONS_BY_KIND } from '../../src/engine/actions';
import { planAction } from '../../src/engine/actions/action';
import { rerunAction } from '../../src/engine/actions/rerun';
import { setWatermarkAction } from '../../src/engine/actions/set-watermark';
import { formatPreviewTitle } from '../../src/engine/api/preview';
import { inspectSession } from '../../src/engine/health/inspect';
import { listFailures } from '../../src/engine/reports/failures';
import { Workspace } from '../../src/engine/workspace/workspace';
import { historyTableDdl } from '../../src/history/table';
import { APPEND, FRAGILE, freshSite, type Site } from '../support/site';

const catchUp = async (site: Site, name = 'A') => site.plan(ACTIONS_BY_KIND['catch-up'], name);
const rewind = async (site: Site) => site.plan(setWatermarkAction, 'A', { to: site.hour(-2) });

test('a name in the wrong letter case does not load the past again, and a name from a pattern is called new', async () => {
  const site = await freshSite();
  site.configure({ sessions: { orders: {}, '*': { every: '1h', firstStart: site.hour(-2), job: APPEND } } });
  await site.done('ORDERS', -2, 0);
  await expect(catchUp(site, 'orders')).rejects.toThrow('Spell it "ORDERS"');
  expect((await catchUp(site, 'ORDRES')).warnings).toEqual([expect.stringContaining('starts a new session')]);
});

test('without a grid too, a window that failed before a rewind is not rerun ahead of the rewound time', async () => {
  const site = await freshSite({ sessions: { A: { every: 'run', settle: '1s', job: FRAGILE } } });
  await site.done('A', -3, -1);
  await site.perform(await catchUp(site));
  await site.perform(await rewind(site));
  await expect(site.plan(rerunAction, 'A', { states: ['failed'] })).rejects.toThrow('would skip');
});

test.each([
  [{ file: 'out/all.csv' }, 0],
  [{ folder: 'out', mode: 'replace' }, 0],
  [{ folder: 'out' }, 1],
  [{ file: 'out/{start:compact}.csv' }, 1],
])('a rewind of a load to %j gives %i warnings about doubled rows', async (to, count) => {
  const job = { type: 'load', from: { table: 'target', column: 'win_start' }, to };
  const site = await freshSite({ sessions: { A: { every: 'run', job } } });
  await site.done('A', -3, -1);
  expect((await rewind(site)).warnings.filter((each) => each.includes('doubled'))).toHaveLength(count);
});

test('a code of no known meaning drives no rewind', async () => {
  const site = await freshSite({ log: { status: undefined } });
  await site.done('A', -3, -1);
  await site.query("update etl_job_log set status = 'F'");
  await expect(rewind(site)).rejects.toThrow('needs "status.done"');
});

test('a job on a production connection makes the plan one for production', async () => {
  const site = await freshSite();
  await site.done('A', -3, -1);
  const { url } = site.postgres;
  const sessions = { A: { every: '1h', job: { ...APPEND, connection: 'live' } } };
  const config = {
    version: 1,
    connections: { dwh: { url }, live: { url: url.replace(/\w+$/, 'live'), production: true } },
    logs: { nightly: { connection: 'dwh', status: { done: ['E'] }, sessions } },
  };
  const storedPassword = async () => site.postgres.password;
  const workspace = new Workspace(parseConfig(JSON.stringify(config), site.file), { storedPassword });
  onTestFinished(() => workspace.close());
  const log = workspace.log('nightly');
  expect((await planAction(ACTIONS_BY_KIND['catch-up'], log, await inspectSession(log, 'A'), {}))[0]).toMatchObject({
    production: true,
    database: expect.stringMatching(/ and .*live$/),
  });
});

test('a history table tells logs of two schemas apart, however each config spells them', async () => {
  const log = { history: { table: 'h' } };
  const site = await freshSite({ log, sessions: { A: { every: '1h', job: FRAGILE } } });
  await site.log.database.execute(historyTableDdl('h', site.log.database.dialect));
  await site.done('A', -3, -1);
  await site.query('create schema b; create table b.etl_job_log as table etl_job_log');
  await site.perform(await catchUp(site));
  const failedIn = async (table: string) => {
    site.configure({ log: { ...log, table } });
    return (await site.health('A')).counts.failed;
  };
  expect([await failedIn('PUBLIC.etl_job_log'), await failedIn('b.etl_job_log')]).toEqual([1, 0]);
});

test("a repository that cannot be read does not hide Tidemark's own errors", async () => {
  const site = await freshSite({ log: { odi: { schema: 'gone' } }, sessions: { A: { every: '1h', job: FRAGILE } } });
  await site.done('A', -3, -1);
  await site.perform(await catchUp(site));
  expect(await listFailures(site.log, await site.health('A'), 10)).toMatchObject({
    errors: [{ message: expect.stringContaining('division by zero') }],
    blindSpot: expect.stringContaining("ODI's repository"),
  });
});

test("a job's error about a connection of its own is the job's failure", async () => {
  const job = { type: 'sql', sql: "do $$ begin raise 'the remote is down' using errcode = '08001'; end $$" };
  const site = await freshSite({ sessions: { A: { every: '1h', job } } });
  await site.done('A', -3, -1);
  expect((await site.perform(await catchUp(site)))[0]!.error).toMatchObject({ code: 'job-failed' });
});

test("a batch's title counts the sessions that load windows apart from those that only run", async () => {
  const sessions = {
    A: { every: '1h', job: APPEND },
    B: { every: '1h', job: { type: 'command', run: ['true'], logsItself: true } },
  };
  const site = await freshSite({ sessions });
  await site.done('A', -3, -2);
  expect(formatPreviewTitle([await catchUp(site), await catchUp(site, 'B')])).toBe(
    'Load windows and run jobs in 2 sessions',
  );
});

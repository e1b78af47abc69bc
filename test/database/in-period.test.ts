// Logs of periods whose runs start before their periods are over. The clock shows 16 December 2026, 12:05 UTC.
import { readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/config/parse';
import { planAction } from '../../src/engine/actions/action';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { rerunAction } from '../../src/engine/actions/rerun';
import { performPlans } from '../../src/engine/api/perform';
import { inspectSession } from '../../src/engine/health/inspect';
import { Workspace } from '../../src/engine/workspace/workspace';
import { airflowSite } from '../support/airflow-rows';
import { APPEND, fixture, freshSite, type Site, type SiteOptions } from '../support/site';

const REPORTS = fixture('etl-job-log.postgres.sql');
const at = (day: number, time = '02:00') => `timestamp '2026-12-${day} ${time}'`;

/** Each has a session `orders`, and adds its run that fires at 02:00 on a day. */
const LOGS: Record<string, (options: SiteOptions) => Promise<[Site, (day: number, ok?: boolean) => Promise<unknown>]>> =
  {
    async Airflow(options) {
      const site = await airflowSite(3, { ...options, ddl: REPORTS });
      return [site, (day, ok = true) => site.fired('orders', day, { state: ok ? 'success' : 'failed' })];
    },
    async Talend(options) {
      const ddl = `${REPORTS}; create table tstatcatcher (moment timestamp, pid text, job text, origin text, message_type text, message text)`;
      const site = await freshSite({ ...options, ddl, log: { layout: 'talend', status: undefined } });
      const run = (day: number, ok = true) =>
        site.query(`insert into tstatcatcher values (${at(day)}, 'p${day}${ok}', 'orders', null, 'begin', null),
        (${at(day, '02:05')}, 'p${day}${ok}', 'orders', null, 'end', '${ok ? 'success' : 'failure'}')`);
      return [site, run];
    },
    async 'a business date'(options) {
      const ddl = `${REPORTS}; create table batch (job text, day date, state text, began timestamp, ended timestamp)`;
      const columns = { session: 'job', period: 'day', status: 'state', startedAt: 'began', endedAt: 'ended' };
      const log = { layout: 'custom', table: 'batch', columns, status: { done: ['ok'], failed: ['ng'] } };
      const site = await freshSite({ ...options, ddl, log });
      const run = (day: number, ok = true) =>
        site.query(
          `insert into batch values ('orders', '2026-12-${day}', '${ok ? 'ok' : 'ng'}', ${at(day)}, ${at(day, '02:05')})`,
        );
      return [site, run];
    },
  };

/** Adds a second log with a daily `report` that is after `orders`. */
function withReport(site: Site) {
  const config = JSON.parse(readFileSync(site.file, 'utf8'));
  const after = [{ log: 'nightly', session: 'orders' }];
  const report = { every: '1d', firstStart: '2026-12-13', settle: '0s', after, job: { ...APPEND, repeatable: true } };
  const { connection, history } = config.logs.nightly;
  config.logs.reports = {
    connection,
    history,
    status: { done: ['E'] },
    grace: '0s',
    timeZone: 'UTC',
    sessions: { report },
  };
  const workspace = new Workspace(parseConfig(JSON.stringify(config), site.file), {
    storedPassword: async () => site.postgres.password,
  });
  onTestFinished(() => workspace.close());
  const log = workspace.log('reports');
  const health = () => inspectSession(log, 'report');
  return {
    health,
    act: async (action, request = {}) =>
      performPlans(workspace, await planAction(action, log, await health(), request)),
  };
}

describe.each(Object.keys(LOGS))('%s', (kind) => {
  test('a daily report waits for the run that loads the rest of its day', async () => {
    const [site, run] = await LOGS[kind]!({});
    for (const day of [12, 13, 14, 15]) await run(day);
    const report = withReport(site);
    await report.act(catchUpAction);
    expect(await report.health()).toMatchObject({
      state: 'waiting',
      watermark: '2026-12-15 00:00:00',
      waiting: [{ start: '2026-12-15 00:00:00', trouble: false }],
    });
    await run(16, false);
    expect((await report.health()).waiting).toMatchObject([{ start: '2026-12-15 00:00:00', trouble: true }]);
  });

  test('a report that was made too early is stale once that run has ended', async () => {
    const [site, run] = await LOGS[kind]!({});
    for (const day of [12, 13, 14, 15]) await run(day);
    const made = (day: number, time: string) =>
      site.row('report', `2026-12-${day} 00:00:00`, `2026-12-${day + 1} 00:00:00`, 'E', {
        startedAt: `2026-12-${day + 1} ${time}:00`,
        endedAt: `2026-12-${day + 1} ${time}:30`,
      });
    await made(14, '03:00');
    await made(15, '00:30');
    const report = withReport(site);
    await run(16);
    expect((await report.health()).stale).toMatchObject([{ start: '2026-12-15 00:00:00' }]);
    await report.act(rerunAction, { states: ['stale'] });
    expect((await report.health()).state).toBe('healthy');
  });

  test('lateAfter counts from the time at which the run was due', async () => {
    const [site, run] = await LOGS[kind]!({ sessions: { orders: { lateAfter: '1h' } } });
    for (const day of [12, 13, 14, 15]) await run(day);
    const stateAt = async (time: string) => {
      await site.postgres.setClock(`2026-12-16 ${time}:00`);
      return (await site.health('orders')).state;
    };
    expect([await stateAt('02:50'), await stateAt('05:00')]).toEqual(['healthy', 'late']);
    await run(16);
    expect(await stateAt('23:00')).toBe('healthy');
  });
});

test('a DAG run that began late has loaded no more than up to its logical date', async () => {
  const site = await airflowSite(3, { ddl: REPORTS });
  for (const day of [12, 13, 14, 15]) await site.fired('orders', day, { began: '12-16 01:00' });
  const report = withReport(site);
  await report.act(catchUpAction);
  expect(await report.health()).toMatchObject({ state: 'waiting', watermark: '2026-12-15 00:00:00' });
});

test('a DAG that fires an hour after another is not made stale by the next day of that', async () => {
  const site = await airflowSite(3, { sessions: { second: { after: ['first'] } } });
  for (const day of [13, 14, 15, 16]) {
    await site.fired('first', day);
    await site.fired('second', day, {}, '03:00');
  }
  expect((await site.health('second')).state).toBe('healthy');
  await site.query(
    "update airflow.dag_run set start_date = now(), end_date = now() where run_id = 'scheduled__12-16 02:00'",
  );
  expect((await site.health('second')).stale).toMatchObject([{ start: '2026-12-16 03:00:00' }]);
});

test('a session cannot be after a DAG whose runs stand for no period', async () => {
  const site = await airflowSite(3, { sessions: { second: { after: ['fed'] } } });
  await site.fired('fed', 16, { type: 'asset' });
  await site.fired('second', 16);
  expect(await site.health('second')).toMatchObject({
    state: 'unknown',
    doubts: [expect.stringContaining('no period')],
  });
});

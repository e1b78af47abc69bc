// What Airflow's tables say of a DAG, on sample rows. The database's clock shows 16 December 2026, 12:05 UTC.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { describeHealth } from '../../src/core/health/describe';
import { rerunAction } from '../../src/engine/actions/rerun';
import { markFailedAction } from '../../src/engine/actions/stuck';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { listFailures } from '../../src/engine/reports/failures';
import { listWindows } from '../../src/engine/windows/list';
import { airflowPreset } from '../../src/logs/mapping/presets/airflow';
import { airflowSite } from '../support/airflow-rows';
import { literal, type Site } from '../support/site';

const NIGHTLY = '0 2 * * *';
const days = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

async function verdicts(site: Site, inspector = new LogHealthInspector(site.log)) {
  const { sessions, questions } = await inspector.inspect();
  expect(questions.map(({ topic }) => topic)).not.toContain('lateAfter');
  const spell = (text: string) => text.replace(/^(late|stuck) .*/, '$1');
  return Object.fromEntries(sessions.map((each) => [each.session, describeHealth(each).map(spell).join(', ')]));
}
const holesIn = async (site: Site, name: string) =>
  (await site.health(name)).spans
    .filter(({ state }) => state !== 'done' && state !== 'due')
    .map(({ start, end, state }) => `${start.slice(5, 13)} ${end.slice(5, 13)} ${state}`);
const messagesOf = async (site: Site, name: string) =>
  (await listFailures(site.log, await site.health(name), 9)).errors.map(({ message }) => message);
const windowsOf = async (site: Site, name: string) =>
  (await listWindows(site.log, await site.health(name), { limit: 20 })).map(({ state }) => state);

describe.each([2, 3])('Airflow %i', (version) => {
  /** A site whose DAG `orders` has run each night up to today. */
  async function nightly(from = 10) {
    const site = await airflowSite(version);
    await site.dag('orders', { schedule: NIGHTLY, next: site.firing(17) });
    for (const day of days(from, 16)) await site.fired('orders', day);
    return site;
  }

  test('a DAG is late by its own schedule, unless it is paused, removed or over', async () => {
    const site = await airflowSite(version);
    const stopped = { schedule: NIGHTLY, next: site.firing(6) };
    const dags = {
      stopped,
      paused: { ...stopped, paused: true },
      removed: { ...stopped, stale: true },
      broken: { ...stopped, stale: true, importErrors: true },
      over: { schedule: NIGHTLY },
      gave_up: { ...stopped, paused: true, pausesAfterFailures: 1 },
    };
    for (const [name, dag] of Object.entries(dags)) {
      await site.dag(name, dag);
      await site.fired(name, 4);
      await site.fired(name, 5, { state: name === 'removed' || name === 'gave_up' ? 'failed' : 'success' });
    }
    await site.dag('missed_today', { schedule: NIGHTLY, next: site.firing(16) });
    await site.fired('missed_today', 15);
    await site.dag('just_due', { schedule: '0 12 * * *', next: site.firing(16, '12:00') });
    await site.fired('just_due', 15, {}, '12:00');
    await site.dag('new', { schedule: NIGHTLY, next: site.firing(17) });
    await site.dag('never_started', stopped);
    await site.dag('gone', { ...stopped, stale: true });
    await site.dag('every_7h', { schedule: 7 * 3600, next: ['12-16 01:00', '12-16 08:00'] });
    await site.run('every_7h', '12-15 18:00', version === 2 ? { until: '12-16 01:00' } : {});

    const inspector = new LogHealthInspector(site.log);
    expect(await verdicts(site, inspector)).toEqual({
      stopped: 'late',
      paused: 'paused',
      removed: 'removed, 1 of the last 2 runs failed',
      broken: 'late',
      over: 'healthy, on demand',
      gave_up: '1 failed, late',
      missed_today: 'late',
      just_due: 'healthy',
      new: 'no runs yet',
      never_started: 'late',
      every_7h: 'late',
    });
    expect(await site.health('paused')).toMatchObject({ state: 'inactive', counts: { due: 0 } });
    await site.dag('paused', stopped);
    expect(await verdicts(site, inspector)).toMatchObject({ paused: 'late' });
  });

  test('days on which the schedule does not fire are not missing, in whatever zone it is', async () => {
    const site = await airflowSite(version);
    // Weekdays at 08:00 in Seoul, which is 23:00 of the day before in UTC.
    await site.dag('seoul', { schedule: '0 8 * * 1-5', next: site.firing(16, '23:00') });
    const fired = [3, 6, 7, 8, 9, 10, 13, 14, 15].map((day) => `12-${String(day).padStart(2, '0')} 23:00`);
    for (const [index, at] of fired.slice(1).entries()) {
      if (index !== 2) await site.run('seoul', version === 2 ? fired[index]! : at, { until: at });
    }
    expect(await verdicts(site)).toEqual({ seoul: '1 missing' });
  });

  test('runs that assets or people start are shown as runs, and leave no gaps', async () => {
    const site = await airflowSite(version);
    await site.dag('fed', { schedule: 'Asset' });
    await site.dag('by_hand', { schedule: null });
    for (const day of [1, 2, 3, 5, 8]) await site.fired('fed', day + 1, { type: 'asset', state: 'failed' });
    for (const day of [2, 3, 4, 9, 14]) await site.fired('by_hand', day, { type: 'manual', undated: day === 9 });
    const expected = { fed: 'failed, 5 of the last 5 runs failed', by_hand: 'healthy, on demand' };
    expect(await verdicts(site)).toEqual(expected);
    expect(await windowsOf(site, 'fed')).toEqual(Array(5).fill('failed'));
    expect(await messagesOf(site, 'fed')).toHaveLength(5);

    await site.query('drop table airflow.dag, airflow.task_instance');
    site.configure({});
    expect(await verdicts(site)).toEqual(expected);
  });

  test('a DAG without periods is run again as a whole, and its dead run can be marked', async () => {
    const site = await airflowSite(version, { sessions: { fed: { job: { type: 'sql', sql: 'select 1' } } } });
    await site.dag('fed', { schedule: 'Asset' });
    await site.fired('fed', 15, { type: 'asset', state: 'running' });
    await site.act(markFailedAction, 'fed');
    expect((await site.health('fed')).state).toBe('failed');
    await site.act(rerunAction, 'fed', { states: ['failed'] });
    expect((await site.health('fed')).state).toBe('healthy');
  });

  test('a failed run by hand is no trouble on a good day, but one that an asset started is', async () => {
    const site = await nightly();
    const interval = version === 2 ? '12-15 02:00' : '12-16 09:14';
    await site.run('orders', '12-16 09:14', { type: 'manual', state: 'failed' });
    await site.query(`update airflow.dag_run set data_interval_start = '2026-${interval}+00',
      data_interval_end = '2026-${version === 2 ? '12-16 02:00' : interval}+00' where run_type = 'manual'`);
    await site.run('orders', '12-16 09:30', { type: 'manual', state: 'failed', undated: true });
    await site.query(
      "update airflow.dag_run set data_interval_start = '2026-12-15 09:30+00' where run_id like '%09:30' and data_interval_end is not null",
    );
    expect(await verdicts(site)).toEqual({ orders: 'healthy' });
    expect(await messagesOf(site, 'orders')).toHaveLength(2);

    await site.run('orders', '12-16 10:00', { type: 'asset', state: 'failed' });
    expect(await site.health('orders')).toMatchObject({
      state: 'failed',
      problems: [expect.stringContaining('no period')],
    });
  });

  test('a failed task shows under a run that a clean-up task made a success', async () => {
    const site = await nightly();
    await site.query(`insert into airflow.task_instance select dag_id, run_id, task, outcome
      from airflow.dag_run, (values ('load', 'failed'), ('clean_up', 'success')) t (task, outcome) where id = 3`);
    expect(await verdicts(site)).toEqual({ orders: '1 failed' });
    expect(await messagesOf(site, 'orders')).toEqual([
      expect.stringMatching(/^Failed in load, though the DAG run is a success\./),
    ]);
    site.configure({
      log: { layout: 'airflow', table: 'airflow.dag_run', status: { done: ['success', 'task_failed'] } },
    });
    expect(await verdicts(site)).toEqual({ orders: 'healthy' });
  });

  test('queued runs wait behind a running one, and are stuck only if nothing moves', async () => {
    const site = await nightly();
    await site.fired('orders', 7, { type: 'backfill', state: 'running', began: '12-16 11:50' });
    for (const day of [8, 9])
      await site.fired('orders', day, { type: 'backfill', state: 'queued', began: '12-16 09:00' });
    expect(await verdicts(site)).toEqual({ orders: 'running, 2 waiting' });
    expect((await windowsOf(site, 'orders')).slice(-3)).toEqual(['waiting', 'waiting', 'running']);

    const end = (time: string) =>
      site.query(`update airflow.dag_run set state = 'success', start_date = '2026-12-16 09:01+00',
        end_date = '2026-12-16 ${time}+00' where run_type = 'backfill' and start_date is not null`);
    await end('12:04');
    expect(await site.health('orders')).toMatchObject({ state: 'waiting', counts: { stuck: 0, waiting: 2 } });
    await end('09:30');
    expect(await site.health('orders')).toMatchObject({ state: 'stuck', counts: { stuck: 2 } });
  });

  test('old periods that db clean leaves open no gap, and a rerun of the first day hides none', async () => {
    const site = await nightly(2);
    await site.query('update airflow.dag_run set start_date = now(), end_date = now() where id = 1');
    await site.query("update airflow.dag_run set dag_id = 'other' where id = 2");
    await site.run('orders', '10-01 09:00', { type: 'manual', began: '12-15 09:00' });
    expect((await site.health('orders')).counts.missing).toBe(1);

    const purged = { start: '2026-12-07 02:00:00', end: '2026-12-08 02:00:00' };
    await site.log.history.add({
      kind: 'attempt',
      session: 'orders',
      ...purged,
      outcome: 'failed',
      message: 'mended since',
    });
    await site.query("delete from airflow.dag_run where start_date < '2026-12-12'");
    expect(await verdicts(site)).toEqual({ orders: 'healthy' });
    await site.query("delete from airflow.dag_run where start_date::date = '2026-12-14'");
    expect(await verdicts(site)).toEqual({ orders: '1 missing' });
  });

  test("a run's own interval counts, whatever the period", async () => {
    const site = await airflowSite(version, { sessions: { '*': { every: '1d' } } });
    await site.run('weekend', '12-10 00:00', { until: '12-11 00:00' });
    await site.run('weekend', '12-11 00:00', { until: '12-14 00:00' });
    await site.run('weekend', '12-14 00:00', { until: '12-15 00:00' });
    const hour = (number: number) => `12-${13 + Math.floor(number / 24)} ${String(number % 24).padStart(2, '0')}:00`;
    for (const at of days(0, 23).filter((each) => each !== 15))
      await site.run('was_hourly', hour(at), { until: hour(at + 1), state: at === 5 ? 'failed' : 'success' });
    await site.run('was_hourly', '12-14 00:00', { until: '12-15 00:00' });
    expect(await holesIn(site, 'weekend')).toEqual([]);
    expect(await holesIn(site, 'was_hourly')).toEqual(['12-13 05 12-13 06 failed', '12-13 15 12-13 16 missing']);

    await site.query(`update airflow.dag_run set data_interval_end = '2026-12-14 00:00+00', start_date = now(), end_date = now()
      where run_id = 'scheduled__12-13 00:00'`);
    expect(await holesIn(site, 'was_hourly')).toEqual([]);
  });

  test.each([0, 1])('on a New York server, run %i of the hour that the clocks repeat is failed', async (failing) => {
    const site = await airflowSite(version, { log: { timeZone: 'America/New_York' } });
    await site.dag('hourly', { schedule: '0 * * * *' });
    for (const at of days(3, 8)) {
      const row = {
        state: at === 5 + failing ? 'failed' : 'success',
        ...(version === 2 && { until: `11-01 0${at + 1}:00` }),
      };
      await site.run('hourly', `11-01 0${at}:00`, row);
    }
    expect(await holesIn(site, 'hourly')).toEqual(['11-01 01 11-01 02 failed']);
    const hour = { start: '2026-11-01 01:00:00', end: '2026-11-01 02:00:00' };
    expect((await listFailures(site.log, await site.health('hourly'), 9, hour)).errors).toHaveLength(1);
    await site.query(
      "update airflow.dag_run set state = 'success', start_date = now(), end_date = now() where state = 'failed'",
    );
    expect(await holesIn(site, 'hourly')).toEqual([]);
  });

  test('a login that may read only the runs sees them, and takes no DAG for paused', async () => {
    const site = await airflowSite(version);
    await site.dag('orders', { schedule: NIGHTLY, next: site.firing(11), paused: true });
    for (const day of days(3, 10)) await site.fired('orders', day, { state: day === 5 ? 'failed' : 'success' });
    const role = `reader_${site.postgres.name}`;
    await site.query(`create role ${role} login password ${literal(site.postgres.password)};
      grant usage on schema airflow to ${role}; grant select on airflow.dag_run to ${role}`);
    site.configure({ connection: { url: site.postgres.url.replace(/\/\/[^@]+@/, `//${role}@`) } });
    expect(await verdicts(site)).toEqual({ orders: '1 failed, late' });
  });
});

describe('Airflow 3 with empty intervals', () => {
  test('one failed hour shows after the DAG has turned daily', async () => {
    const site = await airflowSite(3);
    await site.dag('orders', { schedule: '0 0 * * *', next: site.firing(17, '00:00') });
    for (const hour of days(0, 9))
      await site.run('orders', `12-15 0${hour}:00`, { state: hour === 5 ? 'failed' : 'success' });
    await site.run('orders', '12-16 00:00');
    expect(await holesIn(site, 'orders')).toEqual(['12-15 00 12-16 00 failed']);
    await site.query(
      "update airflow.dag_run set run_type = 'backfill', start_date = now(), end_date = now() where id = 1",
    );
    expect(await holesIn(site, 'orders')).toEqual([]);
  });

  test('a schedule in a zone with daylight saving has one run in each period all year', async () => {
    const site = await airflowSite(3);
    // 05:00 in Paris. Its summer time began on 29 March.
    await site.dag('paris', { schedule: '0 5 * * *' });
    for (const day of days(26, 31)) await site.run('paris', `03-${day} 0${day < 29 ? 4 : 3}:00`);
    // 05:00 in Sydney, whose summer time ended on 5 April.
    await site.dag('sydney', { schedule: '0 5 * * *' });
    for (const day of days(1, 7)) await site.run('sydney', `04-0${day} ${day < 4 ? 18 : 19}:00`);
    expect([await holesIn(site, 'paris'), await holesIn(site, 'sydney')]).toEqual([[], []]);
  });

  test.each([
    ['1h', 'late'],
    ['4h', 'healthy'],
  ])('with lateAfter %s, a firing that is missed by three hours is %s', async (lateAfter, state) => {
    const site = await airflowSite(3, { sessions: { orders: { every: '0 9 * * *', lateAfter } } });
    for (const day of days(12, 15)) await site.fired('orders', day, {}, '09:00');
    expect((await site.health('orders')).state).toBe(state);
    await site.dag('orders', { schedule: '0 9 * * *', next: site.firing(16, '09:00') });
    expect((await site.health('orders')).state).toBe(state);
  });

  test("Rerun asks for the failed run's own logical date, with no period typed", async () => {
    const { run } = airflowPreset.rerunCommandsFor!({} as never)[0]!;
    const script = 'require("fs").writeFileSync("asked", process.argv.slice(1).join(" ")); process.exit(1)';
    const rerunJob = { type: 'command', logsItself: true, run: [process.execPath, '-e', script, ...run] };
    const site = await airflowSite(3, { sessions: { orders: { rerunJob } } });
    await site.dag('orders', { schedule: NIGHTLY, next: site.firing(17) });
    await site.fired('orders', 15);
    await site.fired('orders', 16, { state: 'failed' });
    await site.act(rerunAction, 'orders', { states: ['failed'] });
    expect(readFileSync(join(site.folder, 'asked'), 'utf8')).toMatch(
      /--from-date 2026-12-16T02:00:00\+00:00 --to-date 2026-12-17T01:59:59\S*\+00:00/,
    );
  });
});

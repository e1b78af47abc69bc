// Logs that say only how far a session has got: a cutoff for each run, or one watermark with its last run's status.
import { describe, expect, test } from 'vitest';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { rerunAction } from '../../src/engine/actions/rerun';
import { markFailedAction } from '../../src/engine/actions/stuck';
import { listFailures } from '../../src/engine/reports/failures';
import { readStatistics } from '../../src/engine/reports/stats';
import { listWindows } from '../../src/engine/windows/list';
import { APPEND, DIALECTS, fixture, freshSite, literal, type Site } from '../support/site';

const CODES = { running: ['R'], done: ['S'], failed: ['F'] };
const FAILED = { states: ['failed' as const] };
const verdicts = (site: Site, ...names: string[]) =>
  Promise.all(names.map(async (name) => (await site.health(name)).state));
const spans = async (site: Site) =>
  (await site.health('A')).spans.map(
    ({ start, end, state }) => `${site.spell(start).slice(0, 4)} ${site.spell(end)} ${state}`,
  );
const at = (site: Site, hour: string | number | undefined) =>
  hour === undefined || hour === '_' ? 'null' : `timestamp '${site.hour(Number(hour))}'`;

describe.each(DIALECTS)('%s', (dialect) => {
  const text = dialect === 'oracle' ? 'varchar2(60)' : 'varchar(60)';
  const open = (columns: object, writes = 'never', key = '') =>
    freshSite({
      dialect,
      ddl: `create table loads (job ${text} ${key}, cutoff timestamp, t0 timestamp, t1 timestamp, st char(1), msg ${text})`,
      log: {
        layout: 'custom',
        table: 'loads',
        status: CODES,
        writes,
        bounds: '[)',
        timeZone: 'UTC',
        columns: { session: 'job', status: 'st', startedAt: 't0', endedAt: 't1', message: 'msg', ...columns },
      },
      sessions: { A: { every: '1h', lateAfter: '9h', stuckAfter: '10m', settle: '0s', job: APPEND } },
    });
  /** Each run is "status:cutoff:start", in hours from now. */
  const insert = (site: Site, runs: string) =>
    site.query(
      runs
        .split(' ')
        .map((run) => {
          const [status, cutoff, ran = cutoff] = run.split(':');
          const times = [cutoff, ran, status === 'R' ? '_' : ran].map((hour) => at(site, hour));
          return `insert into loads values ('A', ${times.join()}, '${status}', ${literal(status === 'F' ? 'boom' : null)})`;
        })
        .join(';\n'),
    );

  describe('"end" alone', () => {
    test.each([
      ['S:-3 F:-2 S:-1', 'healthy', ['1970 -1 done', '-1 0 due']],
      ['S:-3 S:-2 F:-1', 'failed', ['1970 -2 done', '-2 -1 failed', '-1 0 due']],
      ['S:-3 F:_:-1', 'failed', ['1970 -3 done', '-3 -1 failed', '-1 0 due']],
      ['S:-3 F:-3:-1', 'failed', ['1970 -3 done', '-3 -1 failed', '-1 0 due']],
      ['S:-3 F:-1:_', 'failed', ['1970 -3 done', '-3 -1 failed', '-1 0 due']],
      ['S:-3 F:_:-2 S:-3:-1', 'healthy', ['1970 -3 done', '-3 0 due']],
      ['S:-3 R:-2 S:-1', 'stuck', ['1970 -3 done', '-3 -2 stuck', '-2 -1 done', '-1 0 due']],
      ['S:-3 X:-3:-3 X:-2', 'unknown', ['1970 -3 done', '-3 -2 unknown', '-2 0 due']],
      ['F:-1', 'failed', ['1970 -1 failed']],
    ])('the runs %s are %s', async (runs, state, expected) => {
      const site = await open({ end: 'cutoff' });
      await insert(site, runs);
      expect([...(await verdicts(site, 'A')), await spans(site)]).toEqual([state, expected]);
    });

    test.each([
      ['F:-2 F:-1', undefined],
      ['F:_:-1', '"every": "1h"'],
    ])('with no period stated, a rerun of %s needs %s', async (failures, line) => {
      const site = await open({ end: 'cutoff' });
      site.configure({ sessions: { A: { settle: '0s', job: APPEND } } });
      await insert(site, 'S:-6 S:-5 S:-4 S:-3');
      await insert(site, failures);
      const plan = site.plan(rerunAction, 'A', FAILED);
      if (line) await expect(plan).rejects.toThrow(line);
      else expect((await plan).windows.at(-1)).toMatchObject({ end: site.hour(-1) });
    });

    test('tells a session that is after it what was loaded since', async () => {
      const site = await open({ end: 'cutoff' });
      const columns = { session: 'job', end: 'cutoff', status: 'st', startedAt: 't0', endedAt: 't1' };
      site.configure({
        log: { layout: 'custom', table: 'loads', status: CODES, timeZone: 'UTC', columns },
        sessions: { '*': { every: '1h', lateAfter: '9h' }, B: { after: ['A'] } },
      });
      await insert(site, 'S:-3 S:-2');
      await site.query("insert into loads select 'B', cutoff, t1, t1, st, msg from loads");
      expect(await verdicts(site, 'B')).toEqual(['waiting']);
      await site.query(
        `update loads set t0 = ${at(site, -1)}, t1 = ${at(site, -1)} where job = 'A' and cutoff = ${at(site, -2)}`,
      );
      expect(await verdicts(site, 'B')).toEqual(['stale']);
    });

    test('has windows, errors and figures, and history covers a failed run', async () => {
      const site = await open({ end: 'cutoff' });
      await insert(site, 'S:-5 F:-4 S:-3 S:-2 F:-1');
      const health = await site.health('A');
      const listed = await listWindows(site.log, health, {
        limit: 9,
        range: { start: site.hour(-5), end: site.hour(-1) },
      });
      expect(listed.map(({ start, state }) => `${site.spell(start!)} ${state}`)).toEqual([
        '-2 failed',
        '-3 done',
        '-5 done',
      ]);
      expect((await listFailures(site.log, health, 9)).errors).toMatchObject([
        { message: 'boom', start: site.hour(-2) },
        { start: site.hour(-5) },
      ]);
      expect((await readStatistics([site.log])).sessions).toMatchObject([{ name: 'A', failures: 2 }]);
      expect((await site.act(rerunAction, 'A', FAILED)).error).toBeUndefined();
      expect([await verdicts(site, 'A'), await site.loaded('A')]).toEqual([['healthy'], ['-2 -1']]);
    });

    test('under "rows", a new window gets a row, and a done one none', async () => {
      const site = await open({ end: 'cutoff' }, 'rows');
      await insert(site, 'S:-4 S:-3 R:-2');
      expect((await site.act(markFailedAction, 'A')).error).toBeUndefined();
      expect((await site.act(rerunAction, 'A', FAILED)).error).toBeUndefined();
      expect((await site.act(catchUpAction, 'A')).error).toBeUndefined();
      const rows = await site.query('select count(*) from loads');
      const ranges = [{ start: site.hour(-4), end: site.hour(-3) }];
      expect((await site.act(rerunAction, 'A', { states: ['done'], ranges })).error).toBeUndefined();
      expect(await site.query('select count(*) from loads')).toEqual(rows);
      expect(await site.loaded('A')).toEqual(['-4 -3', '-3 -2', '-2 -1', '-1 0']);
      expect([await verdicts(site, 'A'), await spans(site)]).toEqual([['healthy'], ['1970 0 done']]);
    });
  });

  describe('a watermark with a status', () => {
    test.each([
      ['S:-1', 'healthy', ['1970 -1 done', '-1 0 due']],
      ['F:-3:-1', 'failed', ['1970 -3 done', '-3 -1 failed', '-1 0 due']],
      ['F:-3:_', 'failed', ['1970 -3 done', '-3 -2 failed', '-2 0 due']],
      ['F:0:_', 'failed', ['1970 0 done']],
      ['F:_:-1', 'failed', ['1970 -1 failed']],
      ['R:-3:-1', 'stuck', ['1970 -3 done', '-3 -1 stuck', '-1 0 due']],
      ['X:0', 'unknown', ['1970 0 done']],
    ])('the row %s is %s', async (row, state, expected) => {
      const site = await open({ watermark: 'cutoff' });
      await insert(site, row);
      expect([...(await verdicts(site, 'A')), await spans(site)]).toEqual([state, expected]);
    });

    test.each([
      ['never', 'F:-2:-1', [['F', 'boom']]],
      ['never', 'F:-2:_', [['F', 'boom']]],
      ['rows', 'F:-2:-1', [['S', null]]],
      ['rows', 'R:-2:-1', [['S', null]]],
    ])('under "%s", a rerun mends %s', async (writes, row, stored) => {
      const site = await open({ watermark: 'cutoff' }, writes, 'primary key');
      await insert(site, row);
      if (row.startsWith('R')) expect((await site.act(markFailedAction, 'A')).error).toBeUndefined();
      const window = { start: site.hour(-2), end: site.hour(-1) };
      const { errors } = await listFailures(site.log, await site.health('A'), 9, window);
      expect(errors).toMatchObject([{ message: expect.stringMatching(/boom|Marked failed/) }]);
      expect((await site.act(rerunAction, 'A', FAILED)).error).toBeUndefined();
      expect([await verdicts(site, 'A'), await site.loaded('A')]).toEqual([['healthy'], ['-2 -1']]);
      expect(await site.query('select st, msg from loads')).toEqual(stored);
    });
  });

  test.each([
    [
      'watermark',
      'integer',
      '48211',
      /^last_seen of loads holds ids, not times; Tidemark follows only time watermarks/i,
    ],
    ['end', text, "'3f2b8c1e-9d4a-4c7b-8e21-0a1b2c3d4e5f'", /holds ids, not times/],
    ['watermark', 'integer', '20260102', /a format/],
  ])('a %s of type %s that holds %s is refused', async (field, type, value, message) => {
    const site = await freshSite({
      dialect,
      ddl: `create table loads (last_seen ${type}); insert into loads values (${value})`,
      log: { layout: 'custom', table: 'loads', status: undefined, columns: { [field]: 'last_seen' } },
    });
    await expect(site.health('nightly')).rejects.toThrow(message);
  });
});

const fromFixture = (name: string, log: object, sessions?) =>
  freshSite({ ddl: fixture(`${name}.postgres.sql`), machineClock: true, log: { layout: 'custom', ...log }, sessions });

test('a table of cutoffs with a flag for success', async () => {
  const site = await fromFixture('lineage', {
    table: 'integration.lineage',
    status: undefined,
    columns: {
      session: 'table_name',
      runId: 'lineage_key',
      end: 'cutoff_time',
      status: 'was_successful',
      startedAt: 'data_load_started',
      endedAt: 'data_load_completed',
    },
  });
  expect(await verdicts(site, 'Customer', 'Order', 'Employee')).toEqual(['healthy', 'failed', 'late']);
  const begin = (name: string, ago: string) =>
    site.query(`insert into integration.lineage values (default, localtimestamp - interval '${ago}', '${name}', null, false,
      localtimestamp - interval '${ago}')`);
  await begin('Customer', '3 days');
  expect(await verdicts(site, 'Customer')).toEqual(['healthy']);
  await begin('Customer', '1 min');
  expect(await verdicts(site, 'Customer')).toEqual(['running']);
});

test('a table of watermarks with the status of each last run', async () => {
  const site = await fromFixture(
    'watermark-status',
    {
      table: 'raw.etl_load_status',
      status: undefined,
      columns: {
        session: 'table_name',
        watermark: 'last_extracted',
        status: 'extraction_status',
        rows: 'rows_extracted',
      },
    },
    { '*': { lateAfter: '2d' } },
  );
  expect(await verdicts(site, 'invoices', 'refunds', 'payments')).toEqual(['healthy', 'failed', 'late']);
});

test("dbt's results, where a model that is always skipped becomes late", async () => {
  const iso = (name: string) => ({ name, format: "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'" });
  const site = await fromFixture('dbt-results', {
    table: 'elementary.dbt_run_results',
    timeZone: 'Pacific/Honolulu',
    status: undefined,
    columns: {
      session: 'name',
      status: 'status',
      startedAt: iso('execute_started_at'),
      endedAt: iso('execute_completed_at'),
    },
  });
  expect(await verdicts(site, 'stg_orders', 'fct_orders')).toEqual(['healthy', 'failed']);
  expect((await site.health('stg_orders')).behindSeconds).toSatisfy((age: number) => age > 7000 && age < 11_000);
  await site.query(`update elementary.dbt_run_results set status = 'skipped'
    where name = 'stg_orders' and generated_at::timestamp > now() - interval '12 days'`);
  expect(await verdicts(site, 'stg_orders')).toEqual(['late']);
});

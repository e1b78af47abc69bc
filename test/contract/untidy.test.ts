// Tables that differ from the presets, and rows that are not as they should be.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { divideIntoStateSpans } from '../../src/core/health/coverage';
import { compareText } from '../../src/core/messages/text';
import { ACTIONS_BY_KIND } from '../../src/engine/actions';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { rerunAction } from '../../src/engine/actions/rerun';
import { planUndo } from '../../src/engine/actions/undo';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { listFailures } from '../../src/engine/reports/failures';
import { summarizeNewestRows, readLogSummaries } from '../../src/logs/read/log-summary';
import { readSessionRows } from '../../src/logs/read/rows';
import { keepDeclared } from '../support/oracle/variants';
import { APPEND, DIALECTS, freshSite, type Site } from '../support/site';

const spans = async (site: Site, name = 'A') =>
  (await site.health(name)).spans
    .filter(({ state }) => state !== 'due')
    .map(({ start, end, state }) => `${start.slice(5, 19)} ${end.slice(5, 19)} ${state}`);
const at = (time: string) => `timestamp '2026-01-${time}'`;
const rowsOf = (table: string, ...rows: string[]) =>
  rows.map((row) => `insert into ${table} values (${row})`).join(';\n');

describe.each(DIALECTS)('%s', (dialect) => {
  const text = dialect === 'oracle' ? 'varchar2' : 'varchar';
  const custom = (ddl: string, log: object, sessions?) =>
    freshSite({ dialect, ddl, log: { layout: 'custom', table: 'loads', ...log }, sessions });
  const SIMPLE = { session: 'job', start: 'lo', end: 'hi', status: 'st' };

  test('each unreadable, backwards or overlapping row is a problem, and hides nothing else', async () => {
    const site = await freshSite({ dialect, sessions: { A: { every: '1h', job: APPEND } } });
    await site.done('A', -9, -6);
    await site.done('A', -5, -1);
    await site.row('A', -8, -6, 'E');
    await site.row('A', -3, -4, 'E');
    await site.row('A', '20260230000000', '20260230010000', 'E');
    await site.row('A', '1 Jan', '2 Jan', 'E');
    await site.row('A', -6, -5, 'X');
    const health = await site.health('A');
    expect(health).toMatchObject({ watermark: site.hour(-1), counts: { missing: 0, due: 1 } });
    expect(health.spans.map(({ state }) => state)).toEqual(['done', 'unknown', 'done', 'due']);
    for (const fault of [
      'status X is not mapped',
      '20260230000000.*is not a time',
      '1 Jan.*is not a time',
      'ends before it starts',
      'Done rows overlap',
    ]) {
      expect(health.problems).toContainEqual(expect.stringMatching(new RegExp(fault)));
    }
    expect(health.problems).toHaveLength(5);
  });

  test('the edges that the database finds give the same coverage as reading every row', async () => {
    const site = await freshSite({ dialect, log: { status: { done: ['E'], failed: ['F'] } } });
    const row = fc.tuple(
      fc.integer({ min: -20, max: -4 }),
      fc.constantFrom(0, 0, 1, 1, 1, 2, 3, -1),
      fc.constantFrom(...'EEEEEeSFX'.split('')),
    );
    const logs = fc.sample(
      fc.uniqueArray(row, {
        selector: ([start, length]) => `${start} ${length}`,
        minLength: 1,
        maxLength: 25,
        size: 'max',
      }),
      { seed: 11, numRuns: 60 },
    );
    for (const [index, rows] of logs.entries()) {
      for (const [start, length, status] of rows) await site.row(`S${index}`, start, start + length, status);
    }
    const tables = await site.log.describeTables();
    const logSummaries = await readLogSummaries(tables, new Map(logs.map((_, index) => [`S${index}`, []])));
    for (const [name, logSummary] of logSummaries) {
      const everyRow = summarizeNewestRows(await readSessionRows(tables, name, { limit: 99 }));
      const seen = (each) => {
        const keys = each.others.map(({ runId }) => runId).toSorted(compareText);
        return { keys, ...divideIntoStateSpans({ logSummary: { ...each, others: [] }, active: [], failures: [] }) };
      };
      expect(seen(logSummary)).toEqual(seen(everyRow));
    }
  });

  test('a row past the watermark that cannot be understood stops a write, by name', async () => {
    const site = await freshSite({ dialect, sessions: { A: { every: '1h', job: APPEND } } });
    await site.done('A', -4, -3);
    await site.row('A', -3, -2, 'X');
    const [outcome] = await site.perform(await site.plan(catchUpAction, 'A'));
    expect(outcome!.error).toMatchObject({
      code: 'attention',
      message: expect.stringContaining('The status X is not mapped'),
    });
    expect(await site.loaded('A')).toEqual([]);
  });

  test("an inspector that stays open finds the next month's table", async () => {
    const create = (month: string, status: string, day: string) =>
      `create table loads_${month} (job ${text}(9), began timestamp, st ${text}(9));
       ${rowsOf(`loads_${month}`, `null, ${at(`${day} 08:00:00`)}, '${status}'`)}`;
    const site = await custom(create('2025_11', 'FAILED', '01'), {
      table: undefined,
      select: `select t.* from ${dialect === 'oracle' ? 'tidemark' : 'public'}.loads_{yyyy_MM} t`,
      columns: { session: 'job', startedAt: 'began', status: 'st' },
    });
    const inspector = new LogHealthInspector(site.log);
    expect((await inspector.inspect()).sessions).toMatchObject([{ session: '-', state: 'failed' }]);
    await site.query(create('2025_12', 'RUNNING', '02'));
    expect((await inspector.inspect()).sessions).toMatchObject([{ session: '-', state: 'stuck' }]);
  });

  test('a stuck row that has no name is deleted alone', async () => {
    const site = await custom(
      `create table loads (job ${text}(9), lo timestamp, hi timestamp, began timestamp, st ${text}(9));
       ${rowsOf('loads', ...['null', "'A'"].map((job) => `${job}, ${at('01 08:00:00')}, ${at('01 09:00:00')}, ${at('01 09:01:00')}, 'RUN'`))}`,
      {
        columns: { ...SIMPLE, startedAt: 'began' },
        status: { running: ['RUN'], done: ['OK'] },
        writes: 'rows',
        timeZone: 'UTC',
      },
    );
    const jobs = async () => (await site.query('select job from loads order by job nulls last')).flat();
    await site.act(ACTIONS_BY_KIND['delete-stuck'], '-');
    expect(await jobs()).toEqual(['A']);
  });

  test('padding, lower-case codes, NULLs, quoted names and several rows for one window', async () => {
    const site = await custom(
      `create table "Load Log" ("Job" char(10), "From" timestamp, "To" timestamp, st char(8), msg ${text}(99), n integer);
       ${rowsOf(
         '"Load Log"',
         `'A', ${at('01 08:00:00')}, ${at('01 09:00:00')}, 'ng', 'first try', null`,
         `'A', ${at('01 08:00:00')}, ${at('01 09:00:00')}, 'ok', null, 12`,
         `'A', ${at('01 09:00:00')}, ${at('01 10:00:00')}, 'NG', 'disk full', null`,
         `'A', ${at('01 10:00:00')}, ${at('01 11:00:00')}, 'Ok', null, 7`,
         `'A', null, ${at('01 05:00:00')}, 'OK', null, null`,
         `null, ${at('01 10:00:00')}, ${at('01 11:00:00')}, 'OK', null, null`,
       )}`,
      {
        table: '"Load Log"',
        columns: { session: '"Job"', start: '"From"', end: '"To"', status: 'ST', message: 'msg', rows: 'n' },
        status: { done: ['OK'], failed: ['NG'] },
      },
    );
    expect(await spans(site)).toEqual([
      '01-01 08:00:00 01-01 09:00:00 done',
      '01-01 09:00:00 01-01 10:00:00 failed',
      '01-01 10:00:00 01-01 11:00:00 done',
    ]);
    const report = await new LogHealthInspector(site.log).inspect();
    expect(report.sessions).toMatchObject([{ session: 'A', problems: [expect.stringContaining('From is NULL')] }]);
    expect(report.problems).toEqual([expect.stringContaining('names no session')]);
    const { errors } = await listFailures(site.log, report.sessions[0]!, 9, {
      start: '2026-01-01 09:00:00',
      end: '2026-01-01 10:00:00',
    });
    expect(errors.map(({ message }) => message)).toEqual(['disk full']);
  });

  test.each([
    [
      '1s',
      'timestamp',
      [`${at('01 08:00:00')}, ${at('01 08:59:59')}`, `${at('01 09:00:00')}, ${at('01 09:59:59')}`],
      '01-01 08:00:00 01-01 10:00:00',
    ],
    [
      '1us',
      'timestamp',
      [`${at('01 08:00:00')}, ${at('01 08:59:59.999999')}`, `${at('01 09:00:00')}, ${at('01 09:59:59.999999')}`],
      '01-01 08:00:00 01-01 10:00:00',
    ],
    [
      '1us',
      'timestamp',
      [`${at('01 08:00:00.000001')}, ${at('01 09:00:00')}`, `${at('01 09:00:00.000001')}, ${at('01 10:00:00')}`],
      '01-01 08:00:00 01-01 10:00:00',
    ],
    [
      '1d',
      'date',
      ["date '2026-01-01', date '2026-01-01'", "date '2026-01-02', date '2026-01-03'"],
      '01-01 00:00:00 01-04 00:00:00',
    ],
    [
      '1s',
      'text',
      ["'20260101080000', '20260101085959'", "'20260101090000', '20260101095959'"],
      '01-01 08:00:00 01-01 10:00:00',
    ],
  ])('inclusive ends of %s in a %s column leave no gap', async (inclusiveEnds, type, bounds, whole) => {
    if (inclusiveEnds === '1us') keepDeclared('time');
    const column = type === 'text' ? `${text}(14)` : type;
    const format = type === 'text' ? 'yyyyMMddHHmmss' : undefined;
    const site = await custom(
      `create table loads (job ${text}(9), lo ${column}, hi ${column}, st ${text}(2)); ${rowsOf('loads', ...bounds.map((each) => `'A', ${each}, 'E'`))}`,
      {
        inclusiveEnds,
        columns: { ...SIMPLE, start: { name: 'lo', format }, end: { name: 'hi', format } },
      },
    );
    expect(await spans(site)).toEqual([`${whole} done`]);
    expect((await site.health('A')).problems).toEqual([]);
  });

  test('the code 4 is done in one log and failed in another', async () => {
    const ddl = `create table loads (job ${text}(9), lo timestamp, hi timestamp, st integer); ${rowsOf('loads', `'A', ${at('01 08:00:00')}, ${at('01 09:00:00')}, 4`)}`;
    const site = await custom(ddl, { columns: SIMPLE, status: { done: [4] } });
    expect((await site.health('A')).spans[0]!.state).toBe('done');
    site.configure({ log: { layout: 'custom', table: 'loads', columns: SIMPLE, status: { done: [1], failed: [4] } } });
    expect((await site.health('A')).spans[0]!.state).toBe('failed');
  });

  test('day-first text is ordered by time, a table with no session column is one session, and both take the guard', async () => {
    const format = 'dd/MM/yyyy HH:mm:ss';
    const site = await custom(
      `create table loads (id integer, lo ${text}(19), hi ${text}(19), st ${text}(2), t0 timestamp, t1 timestamp);
       ${rowsOf('loads', "1, '30/12/2025 00:00:00', '31/12/2025 00:00:00', 'E', null, null", "2, '01/01/2026 00:00:00', '02/01/2026 00:00:00', 'E', null, null")}`,
      {
        columns: {
          runId: 'id',
          start: { name: 'lo', format },
          end: { name: 'hi', format },
          status: 'st',
          startedAt: 't0',
          endedAt: 't1',
        },
        status: { running: ['R'], done: ['E'] },
        writes: 'guard',
      },
      { nightly: { every: '1d', job: APPEND } },
    );
    await site.perform(await site.plan(catchUpAction, 'nightly', { gaps: true, until: '2026-01-03 00:00:00' }));
    expect(await site.loaded('nightly')).toEqual(['20251231000000 20260101000000', '20260102000000 20260103000000']);
    expect(await spans(site, 'nightly')).toEqual(['12-30 00:00:00 01-03 00:00:00 done']);
  });

  test("zoned columns are read and written in the log's zone; a failed row gives up its key and keeps its message", async () => {
    const zoned = (hour: string) =>
      `timestamp '2026-01-01 ${hour}:00:00+00:00'`.replace('timestamp', 'timestamp with time zone');
    const type = 'timestamp with time zone';
    const site = await custom(
      `create table loads (id integer, job ${text}(9), lo ${type}, hi ${type}, st ${text}(4), t0 ${type}, t1 ${type}, msg ${text}(99), n integer, primary key (job, lo, hi));
       ${rowsOf('loads', `1, 'A', ${zoned('00')}, ${zoned('01')}, 'ok', null, null, null, 3`, `2, 'A', ${zoned('01')}, ${zoned('02')}, 'bad', null, null, 'disk full', null`)}`,
      {
        timeZone: 'Asia/Seoul',
        columns: { ...SIMPLE, runId: 'id', startedAt: 't0', endedAt: 't1', message: 'msg', rows: 'n' },
        status: { running: ['run'], done: ['ok'], failed: ['bad'] },
        writes: 'guard',
      },
      { A: { every: '1h', job: APPEND } },
    );
    expect(await site.perform(await site.plan(rerunAction, 'A', { states: ['failed'] }))).toMatchObject([
      { windows: [{ state: 'done' }] },
    ]);
    expect(await spans(site)).toEqual(['01-01 09:00:00 01-01 11:00:00 done']);
    expect(await site.query(`select st, n from loads where lo = ${zoned('01')}`)).toEqual([['ok', '1']]);
    expect((await listFailures(site.log, await site.health('A'), 9)).errors).toMatchObject([{ message: 'disk full' }]);
  });

  test('undo restores the columns that the layout does not map', async () => {
    const site = await freshSite({ dialect });
    await site.done('A', -7, -6);
    await site.row('A', -6, -4, 'S');
    await site.query(`alter table etl_job_log add agent ${text}(20); alter table etl_job_log add amount numeric(30, 4);
      update etl_job_log set agent = '에이전트', amount = 12345678901234567890.5678`);
    const before = await site.query('select agent, amount, status from etl_job_log order by 3');
    const health = await site.health('A');
    const [outcome] = await site.perform(await site.plan(ACTIONS_BY_KIND['delete-stuck'], health));
    await site.perform(await planUndo(site.log, outcome!.repair!.id));
    expect(await site.query('select agent, amount, status from etl_job_log order by 3')).toEqual(before);
  });

  test('a table that has no "writes" keeps its stuck row, which is marked only in history', async () => {
    const site = await custom(
      `create table loads (job ${text}(9), lo timestamp, hi timestamp, st ${text}(2)); ${rowsOf('loads', `'A', ${at('01 08:00:00')}, ${at('01 09:00:00')}, 'R'`)}`,
      { columns: SIMPLE, status: { running: ['R'], done: ['E'], failed: ['F'] } },
    );
    const health = await site.health('A');
    const repair = (kind) => site.plan(ACTIONS_BY_KIND[kind], health);
    expect(await repair('delete-stuck')).toMatchObject({ changes: [], title: expect.stringMatching(/^Dismiss/) });
    const [outcome] = await site.perform(await repair('mark-failed'));
    expect(await site.query('select st from loads')).toEqual([['R']]);
    expect((await site.health('A')).state).toBe('failed');
    await site.perform(await planUndo(site.log, outcome!.repair!.id));
    expect((await site.health('A')).state).toBe('stuck');
  });

  test.each([
    ['a view', 'create view v as select * from etl_job_log', { table: 'v' }, 'cannot be written'],
    ['a SELECT', '', { select: 'select * from etl_job_log -- all of it\n;' }, 'cannot be written'],
    ['a unique run number', 'create unique index one_number on etl_job_log (sess_no)', {}, 'is unique'],
  ])('%s is viewed, and offers no guarded write', async (_, ddl, log, reason) => {
    const site = await freshSite({
      dialect,
      log: { ...log, writes: 'guard' },
      sessions: { A: { every: '1h', job: APPEND } },
    });
    if (ddl) await site.query(ddl);
    await site.done('A', -5, -4);
    const health = await site.health('A');
    expect(health.counts.due).toBe(4);
    await expect(site.plan(catchUpAction, health)).rejects.toThrow(reason);
  });

  test.each([
    [{ table: 'etl_jobs' }, /has no table etl_jobs.*Check "table" in logs.nightly/],
    [{ columns: { status: 'state' } }, /has no column state. It has: sess_no, .*Set "columns.status"/i],
    [{ columns: { startedAt: 'sess_name' } }, /is not a date or a timestamp.*a format/],
    [{ columns: { start: { name: 'etl_start_time', type: 'timestamp' } } }, /is text, but .* says timestamp/],
  ])('%j is refused with its cause and the next step', async (log, message) => {
    await expect((await freshSite({ dialect, log })).health('A')).rejects.toThrow(message);
  });
});

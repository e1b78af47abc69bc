// How a row's state and times are read: exit codes, flags, no status at all, and text in UTC.
import { describe, expect, test } from 'vitest';
import { addSeconds } from '../../src/core/time/time';
import { sql } from '../../src/db/sql';
import { rerunAction } from '../../src/engine/actions/rerun';
import { keepDeclared } from '../support/oracle/variants';
import { DIALECTS, FRAGILE, freshSite, type Site } from '../support/site';

const at = (time: string | null) => (time ? `timestamp '${time}'` : 'null');
const insert = (site: Site, ...rows: string[]) =>
  site.query(rows.map((row) => `insert into loads values (${row})`).join(';\n'));

/** Each row's state by its id, once it has been checked that SQL finds the same rows in each state. */
async function statesOf(site: Site) {
  const { main } = await site.log.describeTables(true);
  const runs = await main.select(sql`1 = 1 order by id`);
  for (const state of ['done', 'failed', 'running', 'idle'] as const) {
    const ids = async (condition) => (await main.select(sql`${condition} order by id`)).map(({ runId }) => runId);
    const [within, without] = [true, false].map((is) =>
      runs.filter((run) => (run.state === state) === is).map(({ runId }) => runId),
    );
    expect([state, await ids(main.hasStateSql(state))]).toEqual([state, within]);
    expect([state, await ids(sql`not (${main.hasStateSql(state)})`)]).toEqual([state, without]);
  }
  return runs.map(({ state }) => state).join(' ');
}

describe.each(DIALECTS)('%s', (dialect) => {
  const text = dialect === 'oracle' ? 'varchar2(40)' : 'varchar(40)';
  const columns = { runId: 'id', session: 'job', startedAt: 't0', endedAt: 't1', status: 'st', message: 'msg' };
  const custom = (type: string, log: object, more = '', sessions?) =>
    freshSite({
      dialect,
      ddl: `create table loads (id integer, job ${text}, t0 timestamp, t1 timestamp, st ${type}, msg ${text}${more})`,
      log: { layout: 'custom', table: 'loads', columns, status: undefined, ...log },
      sessions,
    });
  const flag = dialect === 'oracle' ? { type: 'number(1)', yes: 1, no: 0 } : { type: 'boolean', yes: true, no: false };
  const flags = { done: [flag.yes], failed: [flag.no] };

  // A code is followed by "…" if its row has no end, by "?" if it has no start either, and by "!" for a message.
  test.each([
    [
      'integer',
      { done: [0], otherwise: 'failed' },
      '0 1 -9 137… null null…',
      'done failed failed failed unknown running',
    ],
    ['numeric(5,2)', { done: [0], idle: ['x', 1.5], otherwise: 'failed' }, '0 1.5 2', 'done idle failed'],
    ['char(3)', { failed: ['F'], otherwise: 'done' }, "'f' 'A' '' null?", 'failed done unknown idle'],
    [text, { done: ['D'], otherwise: 'running' }, "'d' '1' ''…", 'done running running'],
    [
      flag.type,
      flags,
      `${flag.yes} ${flag.no} ${flag.no}… ${flag.no}…! ${flag.no}?`,
      'done failed running failed failed',
    ],
    [
      flag.type,
      { done: [flag.yes], otherwise: 'failed' },
      `${flag.yes}… ${flag.no} ${flag.no}…`,
      'done failed running',
    ],
    [text, { done: [false], failed: [true] }, "'false' 'FALSE'… 'true'…", 'done running failed'],
    [text, undefined, 'null null… null?', 'done running idle'],
  ])('%s with %j reads %s as %s', async (type, status, codes, expected) => {
    const site = await custom(type, { status, columns: { ...columns, status: status ? 'st' : null } });
    const rows = codes.split(' ').map((code, id) => {
      const times = [code.includes('?') ? null : site.hour(-2), /[…?]/.test(code) ? null : site.hour(-1)];
      return `${id}, 'A', ${times.map(at).join()}, ${code.replace(/[…?!]/g, '')}, ${code.includes('!') ? "'boom'" : 'null'}`;
    });
    await insert(site, ...rows);
    expect(await statesOf(site)).toBe(expected);
  });

  test.each([flags, undefined])('a run with no end runs, sticks, and is superseded (status: %j)', async (status) => {
    const site = await custom(flag.type, { status, columns: { ...columns, status: status ? 'st' : null } });
    const { now } = await site.log.clock.read();
    const row = (job: string, secondsAgo: number, ended: boolean) => {
      const start = at(addSeconds(now, -secondsAgo));
      return `1, '${job}', ${start}, ${ended ? start : 'null'}, ${ended ? flag.yes : flag.no}, null`;
    };
    await insert(site, row('fresh', 60, false), row('old', 2e5, false), row('over', 2e5, false), row('over', 60, true));
    const active = async (job: string) => (await site.health(job)).active.map(({ stuck }) => stuck);
    expect([await active('fresh'), await active('old'), await active('over')]).toEqual([[false], [true], []]);
  });

  test('with no status column, a rerun writes a row only when it succeeds', async () => {
    const site = await custom(
      text,
      { columns: { ...columns, status: null, start: 'lo', end: 'hi' }, writes: 'rows', bounds: '[)', timeZone: 'UTC' },
      ', lo timestamp, hi timestamp',
      { A: { every: '1h', job: FRAGILE } },
    );
    const row = (from: number, ran: number, ended = true) =>
      `1, 'A', ${at(site.hour(ran))}, ${at(ended ? site.hour(ran) : null)}, null, null, ${at(site.hour(from))}, ${at(site.hour(from + 1))}`;
    await insert(site, row(-4, -3, false), row(-4, -2), row(-2, -1), row(-1, 0));
    expect((await site.health('A')).state).toBe('missing');
    const rerun = () => site.act(rerunAction, 'A', { states: ['missing', 'failed'] });
    expect((await rerun()).error?.code).toBe('job-failed');
    expect((await site.health('A')).state).toBe('failed');
    expect(await site.query('select count(*) from loads')).toEqual([['4']]);
    await site.mend();
    expect((await rerun()).error).toBeUndefined();
    expect([(await site.health('A')).state, await site.loaded('A')]).toEqual(['healthy', ['-3 -2']]);
    expect(await site.query('select count(*) from loads where t1 is not null')).toEqual([['4']]);
  });

  describe('ISO text in UTC', () => {
    const iso = (name: string) => ({ name, format: "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'" });
    const isoSite = (mapped: object, sessions?) =>
      freshSite({
        dialect,
        ddl: `create table loads (lo ${text}, hi ${text}, t1 timestamp)`,
        log: { layout: 'custom', table: 'loads', status: undefined, timeZone: 'Asia/Tokyo', columns: mapped },
        sessions,
      });

    test("is read in the log's zone, and compares exactly whatever its digits", async () => {
      keepDeclared('time');
      const site = await isoSite({ start: iso('lo'), end: iso('hi'), startedAt: iso('hi'), endedAt: 't1' });
      await insert(
        site,
        `'2026-01-01T00:00:00Z', '2026-01-01T01:00:00.5Z', ${at('2026-01-01 10:01:00')}`,
        `'2026-01-01T01:00:00.500000Z', '2026-01-01T02:00:00Z', ${at('2026-01-01 11:01:00')}`,
      );
      const { spans, problems, usualSeconds } = await site.health('nightly');
      expect(spans[0]).toEqual({ start: '2026-01-01 09:00:00', end: '2026-01-01 11:00:00', state: 'done' });
      expect([problems, usualSeconds]).toEqual([[], 59.5]);
      const { main } = await site.log.describeTables();
      const first = { start: '2026-01-01 09:00:00', end: '2026-01-01 10:00:00.500000' };
      expect(await main.select(main.matchesWindowSql('nightly', first))).toHaveLength(1);
      expect(main.fieldValuesToCells({ start: first.end })).toEqual({
        [main.column('start').name]: '2026-01-01T01:00:00.500000Z',
      });
    });

    test('names the local day, so that a hole shows between two days that are neighbours in UTC', async () => {
      const site = await isoSite({ period: iso('lo') }, { nightly: { every: '1d' } });
      await insert(site, ...['01T01:00:00Z', '02T20:00:00.25Z'].map((time) => `'2026-01-${time}', null, null`));
      const { spans } = await site.health('nightly');
      expect(spans.slice(0, 3).map(({ start, state }) => `${start.slice(8, 10)} ${state}`)).toEqual([
        '01 done',
        '02 missing',
        '03 done',
      ]);
    });
  });
});

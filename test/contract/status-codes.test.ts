// Which codes are taken at their word, and the question about each of the others.
import { describe, expect, test } from 'vitest';
import { valueToSave } from '../../src/core/messages/question';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { APPEND, DIALECTS, freshSite, type Site } from '../support/site';

async function look(site: Site, inspector = new LogHealthInspector(site.log)) {
  const { sessions, questions } = await inspector.inspect();
  const asked = questions.filter(({ fact }) => fact === 'status');
  return { asked, verdict: [sessions[0]!.state, ...asked.map(({ id }) => id.split('.').at(-1))].join(' ') };
}

describe.each(DIALECTS)('%s', (dialect) => {
  const text = dialect === 'oracle' ? 'varchar2(30)' : 'varchar(30)';
  const logWith = (status?: object, column = 'st') => ({
    layout: 'custom',
    table: 'loads',
    status,
    columns: { session: 'job', startedAt: 't0', endedAt: 't1', status: column, message: 'msg' },
  });
  /** Hourly runs with these codes, the last of them in this hour. */
  async function withRuns(codes: string, status?: object, column = 'st') {
    const site = await freshSite({
      dialect,
      ddl: `create table loads (job ${text}, t0 timestamp, t1 timestamp, ${column} ${text}, msg ${text})`,
      log: logWith(status, column),
      connection: { readOnly: true },
      sessions: { A: { lateAfter: '1d' } },
    });
    const rows = codes.split(' ').map((code, index, all) => {
      const time = `timestamp '${site.hour(index + 1 - all.length)}'`;
      return `insert into loads values ('A', ${time}, ${time}, '${code}', 'run ${index}')`;
    });
    await site.query(rows.join(';\n'));
    return site;
  }

  test.each([
    ['F F F', undefined, 'unknown F'],
    ['S S F', undefined, 'unknown S F'],
    ['SUCCESS SUCCESS', undefined, 'healthy'],
    ['正常終了 異常終了', undefined, 'failed'],
    ['S ERROR', { done: ['S'] }, 'failed'],
    ['OK ERROR_IGNORED', undefined, 'unknown ERROR_IGNORED'],
    ['PUBLISHED LOADED', { done: ['PUBLISHED'] }, 'unknown LOADED'],
    ['0 7', { done: [0], otherwise: 'failed' }, 'failed'],
    ['true false', undefined, 'failed'],
    ['false true', undefined, 'unknown FALSE TRUE', 'has_error'],
  ])('the runs %s, with the status %j, are %s', async (codes, status, expected, column?: string) => {
    expect((await look(await withRuns(codes, status, column))).verdict).toBe(expected);
  });

  test('a run with no result yet is stuck in time, where the log has neither an end nor a running code', async () => {
    const site = await withRuns('0', { done: [0], otherwise: 'failed' });
    const log = logWith({ done: [0], otherwise: 'failed' });
    site.configure({
      log: { ...log, columns: { ...log.columns, endedAt: undefined } },
      sessions: { A: { lateAfter: '1d', stuckAfter: '1m' } },
    });
    await site.query('update loads set st = null');
    expect((await look(site)).verdict).toBe('stuck');
  });

  test('answers keep the codes that are known, also if all were asked at once', async () => {
    const site = await withRuns('OK W W K X');
    const { asked } = await look(site);
    expect(asked[0]).toMatchObject({
      sessions: ['A'],
      evidence: expect.stringMatching(/^2 rows have it. Each has an end time. One message is "run 2"/),
    });
    const status = {};
    for (const [index, meaning] of ['done', 'failed', 'failed'].entries()) {
      const answer = asked[index]!.answers.find(({ path }) => path.join() === `logs,nightly,status,${meaning}`)!;
      status[meaning] = valueToSave(answer, status);
    }
    expect(status).toEqual({ done: ['OK', 'W'], failed: ['K', 'X'] });
    site.configure({ log: logWith(status) });
    expect((await look(site)).verdict).toBe('failed');
  });

  test('a code that first appears while the log is open is read, or asked about, at once', async () => {
    const site = await withRuns('OK OK OK');
    const inspector = new LogHealthInspector(site.log);
    const after = async (code: string) => {
      await site.query(`update loads set st = '${code}' where msg = 'run 2'`);
      return (await look(site, inspector)).verdict;
    };
    expect([await after('OK'), await after('FAILED'), await after('Z')]).toEqual(['healthy', 'failed', 'unknown Z']);
  });

  test.each([
    ['E E E', 'healthy'],
    ['F F F', 'unknown F'],
    ['X X X', 'unknown X'],
    ['F D D', 'unknown D F'],
  ])('a window log with no "status" and the rows %s is %s', async (codes, expected) => {
    const site = await freshSite({
      dialect,
      log: { status: undefined },
      sessions: { A: { every: '1h', job: APPEND } },
    });
    for (const [index, code] of codes.split(' ').entries()) await site.row('A', index - 4, index - 3, code);
    expect((await look(site)).verdict).toBe(expected);
    const caughtUp = await site.act(catchUpAction, 'A').then(
      () => site.rows('A').then((rows) => rows.at(-1)),
      (error) => error.question.fact,
    );
    expect(caughtUp).toBe(expected === 'healthy' ? '-1 0 E' : 'status');
  });
});

// A session is called healthy only if the facts that this rests on are stated or proven.
import { readFileSync, writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { addSeconds, startOfDay, toEpochSeconds } from '../../src/core/time/time';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { RunTimeReader } from '../../src/engine/reports/run-times';
import { AUDIT_MAPPING, auditSite } from '../support/audit-site';
import { answer, COPY_LOAD, COPY_TABLES, plainLogin } from '../support/copy-site';
import { APPEND, freshSite, type Site } from '../support/site';

// The database's clock shows Wednesday, a little after 12:05 UTC.
const UNSTATED = { grace: undefined };
const PLAIN_RUNS = { columns: { ...AUDIT_MAPPING.columns, start: undefined, end: undefined } };

const inspect = (site: Site) => new LogHealthInspector(site.log).inspect({ remember: true });
async function verdicts(site: Site) {
  const { sessions, questions } = await inspect(site);
  return [
    ...sessions.map(({ session, state }) => `${session} ${state}`).toSorted(),
    ...questions.map(({ fact, sessions: about }) => `${fact}? ${about.toSorted().join(' ')}`),
  ];
}

const watermarks = (rows: string, options = {}) =>
  freshSite({
    ddl: `create table watermarktable (TableName text, WatermarkValue timestamp); insert into watermarktable values ${rows}`,
    log: { layout: 'watermark', status: undefined, ...UNSTATED },
    ...options,
  });

async function emptyAudit(log = {}, sessions = {}) {
  const site = await auditSite({ log: { ...UNSTATED, ...log }, sessions });
  await site.query('delete from runs');
  return site;
}

/** Done rows of uneven windows, one for each run of a series `t` that `where` keeps. */
const addRuns = (site: Site, name: string, from: string, to: string, step: string, where = 'true') =>
  site.query(`insert into runs (job_name, window_start, window_end, started_at, ended_at, status)
    select '${name}', coalesce(lag(cut) over (order by t), cut - interval '7 min'), cut, t, t + interval '1 s', 'SUCCESS'
    from (select t, t - ((row_number() over (order by t) ^ 3)::bigint % 97) * interval '1 s' cut
      from generate_series(date_trunc('hour', now()::timestamp) + interval '${from}',
        date_trunc('hour', now()::timestamp) + interval '${to}', interval '${step}') t where ${where}) r`);

/** Returns a function that checks for alerts, and gives what the pager was told. */
function pager(site: Site) {
  const alerts = [{ type: 'command', run: [process.execPath, '-e', 'process.stdin.resume()'] }];
  writeFileSync(site.file, JSON.stringify({ ...JSON.parse(readFileSync(site.file, 'utf8')), alerts }));
  return async () => {
    const { json } = await site.cli('alert', '--json');
    return json.deliveries.flatMap(({ changes }) => changes);
  };
}
const states = (changes) => changes.map(({ session, state }) => `${session} ${state}`);

describe('lateness', () => {
  test('of watermarks that stopped 90 days ago is asked once, also on a read-only connection', async () => {
    const old = "now() - interval '90 days'";
    const site = await watermarks(`('A', ${old}), ('B', ${old}), ('C', now() - interval '3 days')`, {
      connection: { readOnly: true },
      sessions: { C: { every: '1w' } },
    });
    const { code, json } = await site.cli('status', '--check', '--json');
    expect([code, ...(await verdicts(site))]).toEqual([5, 'A unknown', 'B unknown', 'C healthy', 'lateAfter? A B']);
    const [{ answers }] = json.questions;

    answer(site.file, answers[1]);
    const { sessions } = (await site.cli('status', '--json')).json;
    expect(sessions.map(({ state }) => state)).toEqual(['late', 'late', 'healthy']);
    answer(site.file, answers.at(-1));
    expect(await site.cli('status', '--check')).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('healthy, on demand'),
    });
  });

  test.each([
    ['uneven windows', {}],
    ['cutoffs', { columns: { ...AUDIT_MAPPING.columns, start: undefined } }],
    ['runs', PLAIN_RUNS],
  ])('of %s is proven by their starts, however many it takes to see a weekly pause', async (_, mapping) => {
    const site = await emptyAudit({ ...mapping, timeZone: 'UTC' });
    await addRuns(site, 'DAILY', '-30 days -3 hours', '0', '1 day');
    await addRuns(site, 'STOPPED', '-30 days', '-5 days', '1 day');
    const withPause = 'extract(isodow from t) not in (2, 3)';
    await addRuns(site, 'PAUSED', '-30 days', '0', '20 min', withPause);
    await addRuns(site, 'DEAD', '-30 days', '-36 hours', '20 min');
    expect(await verdicts(site)).toEqual(['DAILY healthy', 'DEAD late', 'PAUSED healthy', 'STOPPED late']);
  });

  test('of a cutoff that stands while runs succeed depends on how it used to move', async () => {
    const site = await emptyAudit({ columns: { ...AUDIT_MAPPING.columns, start: undefined }, timeZone: 'UTC' });
    const cutoffs = {
      FROZEN: 'greatest(n, 20)',
      MOVING: 'n',
      NEVER: '200',
      PAUSED: 'greatest(n, 2)',
      QUIET: '(n + 1) / 12 * 12 + 10',
      SILENT: 'greatest(n / 4 * 4 + 3, 40)',
    };
    for (const [name, hoursAgo] of Object.entries(cutoffs))
      await site.query(`insert into runs (job_name, window_end, started_at, ended_at, status)
        select '${name}', t - (${hoursAgo}) * interval '3601 s', t - n * interval '1 h', t - n * interval '1 h', 'SUCCESS'
        from generate_series(100, 0, -1) n, date_trunc('hour', now()::timestamp) t`);
    expect(await verdicts(site)).toEqual([
      'FROZEN late',
      'MOVING healthy',
      'NEVER unknown',
      'PAUSED healthy',
      'QUIET healthy',
      'SILENT unknown',
      'lateAfter? NEVER SILENT',
    ]);
  });

  test('of a job that has only been queued counts from its oldest row', async () => {
    const site = await emptyAudit({ ...PLAIN_RUNS, timeZone: 'UTC' }, { RARE: { lateAfter: 'never' } });
    await site.query(`insert into runs (job_name, started_at, status)
      select name, now() - n * step::interval, 'QUEUED' from generate_series(1, 30) n,
        (values ('HOURLY', '1 h'), ('OFTEN', '3 min'), ('FRESH', '1 s'), ('RARE', '1 h'), ('BLANK', null)) v (name, step)`);
    expect(await verdicts(site)).toEqual(['BLANK empty', 'FRESH empty', 'HOURLY late', 'OFTEN late', 'RARE empty']);
  });

  test('that is open blocks no run, and a failure outranks it', async () => {
    const job = { type: 'sql', sql: 'select 1' };
    const site = await emptyAudit({ ...PLAIN_RUNS, writes: 'rows' }, { A: { job } });
    await site.attempt(-30, 'FAILED');
    expect(await verdicts(site)).toEqual(['A failed', 'lateAfter? A']);
    expect(await site.cli('run', 'A')).toMatchObject({ code: 0 });
    expect(await verdicts(site)).toEqual(['A unknown', 'lateAfter? A']);
    expect(await site.cli('rerun', '--all')).toMatchObject({ code: 0 });
  });

  test('is the same in Run Time as in the tree', async () => {
    const site = await emptyAudit({ ...PLAIN_RUNS, timeZone: 'UTC' }, { SLACK: { lateAfter: '3d' } });
    for (const name of ['NIGHTLY', 'SLACK']) await addRuns(site, name, '-20 days -10 hours', '-1 day', '1 day');
    const day = toEpochSeconds(startOfDay(site.hour(-24)));
    const source = { log: site.log, report: await inspect(site) };
    const { rows } = (await new RunTimeReader().readChart([source], { hours: 'night', day }))!;
    expect(rows).toMatchObject([{ session: 'NIGHTLY', bars: [] }]);
    expect(await verdicts(site)).toEqual(['NIGHTLY late', 'SLACK healthy']);
  });
});

describe('the zone', () => {
  test('of a watermark five hours ahead is asked, and its neighbours wait for the answer', async () => {
    const site = await watermarks(
      "('A', now() + interval '5 hours'), ('B', now() - interval '1 hour'), ('C', now() - interval '9 days')",
      { sessions: { '*': { lateAfter: '2h' } } },
    );
    expect(await verdicts(site)).toEqual(['A unknown', 'B unknown', 'C late', 'timeZone? A B C']);
    const stating = (timeZone) => site.configure({ log: { layout: 'watermark', status: undefined, timeZone } });
    stating('Asia/Karachi');
    expect(await verdicts(site)).toEqual(['A healthy', 'B late', 'C late']);
    stating('UTC');
    expect(await verdicts(site)).toEqual(['A unknown', 'B healthy', 'C late']);
  });

  test("of a loader is asked, where its session is loaded past the clock of the source's database", async () => {
    const site = await watermarks("('A', now() + interval '8 hours')", {
      log: { layout: 'watermark', status: undefined, timeZone: 'Asia/Seoul', writes: 'never', ...UNSTATED },
      sessions: { A: { lateAfter: '2h', job: COPY_LOAD } },
    });
    await site.query(COPY_TABLES);
    const { sessions, questions } = (await site.cli('status', '--json')).json;
    expect(sessions).toMatchObject([{ state: 'unknown', problems: [expect.stringContaining('the clock of its job')] }]);
    expect(questions).toMatchObject([{ zonePath: ['logs', 'nightly', 'sessions', 'A', 'job', 'from', 'timeZone'] }]);
  });

  test('is offered only from those in which a run that is stamped ahead is past', async () => {
    const site = await emptyAudit(PLAIN_RUNS, { A: { every: '1d' } });
    await site.attempt(0, 'SUCCESS', { at: site.hour(9) });
    const offered = (await inspect(site)).questions[0]!.answers.map(({ value }) => value);
    expect(offered).toEqual(expect.arrayContaining(['Asia/Seoul', 'Asia/Tokyo']));
    for (const zone of ['UTC', 'Asia/Shanghai']) expect(offered).not.toContain(zone);
  });

  test('of a running row that is stamped ahead is asked', async () => {
    const site = await emptyAudit(PLAIN_RUNS, { A: { every: '1d' } });
    await site.attempt(0, 'RUNNING', { at: site.hour(6) });
    expect(await verdicts(site)).toEqual(['A unknown', 'timeZone? A']);
  });

  test('is asked beside a verdict that a zone behind would change, and one stray row does not settle it', async () => {
    const site = await emptyAudit({}, { '*': { every: '1h' } });
    for (let hour = -9; hour < -5; hour++) await site.attempt(hour, 'SUCCESS');
    await site.attempt(-6, 'RUNNING', { session: 'BUSY' });
    await site.attempt(-99, 'SUCCESS', { session: 'OLD' });
    const asked = ['A late', 'BUSY stuck', 'OLD late', 'timeZone? A BUSY'];
    expect(await verdicts(site)).toEqual(asked);
    await site.attempt(-5, 'SUCCESS', { at: addSeconds(site.hour(0), 240) });
    expect(await verdicts(site)).toEqual(asked);
    for (const hour of [-3, -2, -1]) await site.attempt(hour, 'SUCCESS', { session: 'FRESH' });
    expect(await verdicts(site)).toEqual(['A late', 'BUSY stuck', 'FRESH healthy', 'OLD late']);
  });
});

describe('rows that vanish', () => {
  test('from an emptied log are no recovery, until a person accepts it', async () => {
    const site = await auditSite({ writes: 'rows' });
    const told = pager(site);
    expect(states(await told())).toEqual(['A failed']);
    await site.query('delete from runs');
    expect(await told()).toMatchObject([{ state: 'unknown', error: expect.stringContaining('vanished') }]);
    expect((await site.cli('status', '--check')).code).toBe(5);
    expect((await site.cli('catch-up', 'A')).stderr).toContain('vanished');

    expect(await site.cli('accept', 'A')).toMatchObject({ code: 0 });
    expect(await verdicts(site)).toEqual([]);
    expect(states(await told())).toEqual(['null unknown']);
    expect((await site.cli('status', '--check')).code).toBe(5);
  });

  test('of one session keep it listed, until it runs again', async () => {
    const site = await emptyAudit({}, { '*': { every: '1h' } });
    for (const session of ['A', 'B']) await site.attempt(-1, 'SUCCESS', { session });
    expect(await verdicts(site)).toEqual(['A healthy', 'B healthy']);
    await site.query("delete from runs where job_name = 'B'");
    expect(await verdicts(site)).toEqual(['A healthy', 'B unknown']);
    await site.attempt(-1, 'SUCCESS', { session: 'B' });
    expect(await verdicts(site)).toEqual(['A healthy', 'B healthy']);
  });

  test.each([
    ['windows', {}],
    ['runs', PLAIN_RUNS],
  ])('do not mend a failure in a log of %s', async (_, mapping) => {
    const site = await emptyAudit(mapping, { A: { lateAfter: '1d' } });
    await site.attempt(-2, 'SUCCESS');
    await site.attempt(-1, 'FAILED');
    expect(await verdicts(site)).toEqual(['A failed']);
    await site.query("delete from runs where status = 'FAILED'");
    for (let read = 0; read < 2; read++) expect(await verdicts(site)).toEqual(['A unknown']);
    await site.attempt(-1, 'SUCCESS');
    expect(await verdicts(site)).toEqual(['A healthy']);
  });

  test('behind row-level security are named as hidden, on a machine that never saw them', async () => {
    const site = await auditSite({ sessions: { A: { every: '1h', job: APPEND } } });
    await site.query('alter table runs enable row level security');
    site.configure({ log: AUDIT_MAPPING, connection: { url: (await plainLogin(site)).url } });
    const { sessions, problems } = await inspect(site);
    expect([sessions[0]!.state, ...problems]).toEqual(['unknown', expect.stringContaining('row-level security')]);
  });

  test('are not expected of a session that Tidemark is yet to load, or that runs on demand', async () => {
    const site = await emptyAudit({ writes: 'rows' });
    const own = { every: '1h', firstStart: site.hour(-1), job: APPEND };
    site.configure({
      log: { ...AUDIT_MAPPING, writes: 'rows' },
      sessions: { NEW: own, OTHER: { every: '1h' }, RARE: { lateAfter: 'never' } },
    });
    expect(await verdicts(site)).toEqual(['NEW empty', 'OTHER unknown', 'RARE empty']);
    expect(await site.cli('catch-up', '--all')).toMatchObject({ code: 0 });
    expect(await site.loaded('NEW')).toEqual(['-1 0']);
  });
});

test('of many failed attempts at one window, the last one’s message is told', async () => {
  const site = await emptyAudit({}, { A: { every: '1h' } });
  await site.query(`insert into runs (job_name, window_start, window_end, started_at, status, error_message)
    select 'A', timestamp '${site.hour(-2)}', timestamp '${site.hour(-1)}',
      timestamp '${site.hour(-1)}' + n * interval '1 min', 'FAILED', 'attempt ' || n
    from generate_series(1, 24) n order by n`);
  const { json } = await site.cli('errors', 'A', '--limit', '1', '--json');
  expect(json.errors).toMatchObject([{ message: 'attempt 24' }]);
  expect(await pager(site)()).toMatchObject([{ error: 'attempt 24' }]);
});

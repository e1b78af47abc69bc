import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { freePort } from '../../scripts/rig/ports';
import { startCli } from '../support/cli';
import { freshDir } from '../support/fresh';
import { APPEND, freshSite, type Site, type SiteOptions } from '../support/site';

/** A role of the site's own that may do nothing yet. Roles belong to the cluster, so it is named after the database. */
async function useLimitedUser(site: Site, options: SiteOptions = {}) {
  const user = `${site.postgres.name}_User`;
  await site.query(`create role "${user}" login password '${site.postgres.password}'`);
  site.configure({ ...options, connection: { user } });
}

const job = (given: object, rest: object = { every: '1h' }) => ({ sessions: { A: { ...rest, job: given } } });
const load = (column: string) => job({ type: 'load', from: { table: 'target', column }, to: { folder: 'out' } });

test('doctor passes a sound site, and writes nothing', async () => {
  const site = await freshSite({ ...job(APPEND), machineClock: true });
  await site.done('A', -2, 0);
  const { code, stdout } = await site.cli('doctor');
  expect(stdout).toMatch(/1 job checked[^]*0 errors, 0 warnings/);
  expect(code).toBe(0);
  expect(existsSync(join(site.folder, '.tidemark'))).toBe(false);
});

test.each<[string, SiteOptions, level: string, message: RegExp]>([
  ['a missing table', { log: { table: 'nope' } }, 'error', /no table nope.*tidemark setup/],
  ['a missing column', { log: { columns: { status: 'nope' } } }, 'error', /no column nope. It has/],
  ["a clock that is not this machine's", {}, 'warning', /clock and this machine's are .* apart/],
  ['a guessed period', {}, 'note', /inferred: A \(1h\)/],
  ['a done code after S', { log: { status: { done: ['Y', 'E'] }, grace: '5s' } }, 'warning', /Y sorts after/],
  [
    'a table without the guard',
    { log: { writes: 'guard', columns: { runId: null } } },
    'note',
    /which etl_job_log cannot take/,
  ],
  ['a zone behind the rows', { log: { timeZone: 'Etc/GMT+12' } }, 'warning', /after the log's clock.*"timeZone"/],
  ['a missing history table', { log: { history: { table: 'h' } } }, 'error', /h does not exist.*setup/],
  ['a history folder that is a file', { log: { history: { dir: 'tidemark.json' } } }, 'error', /is not a folder/],
  ['an unreadable ODI repository', { log: { odi: { schema: 'odi' } } }, 'error', /ODI's repository/],
  ['a missing onFailure program', { log: { onFailure: ['no-such-mailer'] } }, 'error', /no-such-mailer was not found/],
  ['a job with no period', job(APPEND, {}), 'error', /add "every": "1h" to logs.nightly.sessions.A/],
  ['a missing SQL file', job({ type: 'sql', file: 'a.sql' }), 'error', /a.sql cannot be read/],
  ['SQL with no bounds', job({ type: 'sql', sql: 'select 1' }), 'warning', /neither :start nor :end/],
  ['a program that is not executable', job({ type: 'command', run: ['./tidemark.json'] }), 'error', /not executable/],
  ['a source column of text', load('name'), 'error', /not a date or a timestamp/],
  ['no first start', { sessions: { B: { every: '1h', job: APPEND } } }, 'error', /"firstStart"/],
  ['a long name', { sessions: { ['X'.repeat(31)]: { every: '1h', job: APPEND } } }, 'error', /too long/],
])('doctor reports %s', async (_, options, level, message) => {
  const site = await freshSite();
  await site.done('A', -2, 0);
  site.configure(options);
  const { code, json } = await site.cli('doctor', '--json');
  expect(json.findings).toContainEqual(expect.objectContaining({ level, message: expect.stringMatching(message) }));
  expect(code).toBe(level === 'error' ? 2 : 0);
});

test('doctor exits 4 for a wrong password', async () => {
  const site = await freshSite();
  const { code, stdout } = await startCli(['doctor'], { cwd: site.folder, env: { SITE_PASSWORD: 'wrong' } }).ended;
  expect(stdout).toMatch(/refused the login[^]*Not checked/);
  expect(code).toBe(4);
});

test('doctor names the grant that is lacking', async () => {
  const site = await freshSite(job(APPEND));
  await site.done('A', -2, 0);
  await useLimitedUser(site);
  await site.query('grant select, insert on etl_job_log to public');
  const { code, stdout } = await site.cli('doctor');
  expect(stdout).toContain('grant update, delete on "etl_job_log" to');
  expect(code).toBe(2);
});

test('what setup --print gives a DBA is all that a user without rights needs', async () => {
  const log = { table: 'ops.etl_job_log', history: { table: 'ops.history' } };
  const site = await freshSite({ ddl: 'create schema ops', machineClock: true });
  await useLimitedUser(site, { log, ...job(APPEND, { every: '1h', firstStart: site.hour(-2) }) });
  expect(await site.cli('setup')).toMatchObject({ code: 2, stderr: expect.stringContaining('setup --print') });

  await site.query('grant insert on target to public');
  for (const statement of (await site.cli('setup', '--print')).stdout.split(';')) await site.query(statement);
  expect((await site.cli('doctor')).stdout).toContain('0 errors, 0 warnings');
  expect((await site.cli('setup')).code).toBe(0);
  expect((await site.cli('catch-up', 'A', '--until', site.hour(0))).code).toBe(0);
  expect(await site.loaded('A')).toEqual(['-2 -1', '-1 0']);
});

test("setup --print needs no connection, and speaks Oracle's SQL", async () => {
  const connections = { erp: { url: `oracle://etl@127.0.0.1:${await freePort()}/ERP` } };
  const logs = { a: { connection: 'erp', table: 'stage.a_log_with_a_very_long_name', odi: { schema: 'work' } } };
  const cwd = freshDir({ 'tidemark.json': JSON.stringify({ version: 1, connections, logs }) });
  const { code, stdout } = await startCli(['setup', '--print'], { cwd }).ended;
  expect(stdout).toContain('"ETL_START_TIME" varchar2(14 char)');
  expect(stdout).toMatch(/create index "STAGE"\."\w{20,30}" on/);
  expect(stdout).toContain('grant select on "WORK"."SNP_STEP_LOG" to "ETL";');
  expect(code).toBe(0);
});

test('doctor refuses a source whose server has an offset for a zone', async () => {
  const from = { table: 'zoned', column: 'at' };
  const site = await freshSite(job({ type: 'load', from, to: { folder: 'out' } }));
  await site.done('A', -2, 0);
  await site.query('create table zoned (at timestamptz)');
  expect((await site.cli('doctor')).stdout).not.toContain('does not name its own');
  await site.query(`alter database "${site.postgres.name}" set timezone = '<+09>-9'`);
  expect((await site.cli('doctor')).stdout).toContain('does not name its own');
});

test.each<[string, SiteOptions, level: string, message: RegExp]>([
  ['as a question', {}, 'warning', /What does the status F mean/],
  ['as an error beside a job', job(APPEND), 'error', /No done code is known/],
])('doctor reports a code of no known meaning %s', async (_, options, level, message) => {
  const site = await freshSite({ ...options, log: { status: undefined } });
  await site.row('A', -2, -1, 'F');
  const { json } = await site.cli('doctor', '--json');
  expect(json.findings).toContainEqual(expect.objectContaining({ level, message: expect.stringMatching(message) }));
});

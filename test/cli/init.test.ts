import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { cliPath, startCli } from '../support/cli';
import { freshDatabase, freshDir } from '../support/fresh';
import { fixture } from '../support/site';

const samples = (...names: string[]) => names.map((name) => fixture(`${name}.postgres.sql`)).join('\n');

async function emptyFolder(ddl: string) {
  const database = await freshDatabase();
  await database.query(ddl);
  const cwd = freshDir();
  const cli = (...args: string[]) => startCli(args, { cwd, env: { PGPASSWORD: database.password } }).ended;
  const init = (...args: string[]) => cli('init', database.url, ...args);
  return { database, cwd, file: join(cwd, 'tidemark.json'), cli, init };
}

test('a session that init showed is missed once its rows are purged, and a dry run keeps nothing', async () => {
  const { init, cli, cwd, database } = await emptyFolder(`
    create table job_log (id serial primary key, job_name text, started_at timestamp, ended_at timestamp, status text);
    insert into job_log (job_name, started_at, ended_at, status)
      select job, now() - n * interval '1 h', now() - n * interval '1 h' + interval '1 s', 'SUCCESS'
      from generate_series(30, 0, -1) n, unnest(array['orders', 'stock']) job`);
  expect(await init('--dry-run')).toMatchObject({ code: 0 });
  expect(readdirSync(cwd)).toEqual([]);
  expect(await init()).toMatchObject({ code: 0 });
  await database.query("delete from job_log where job_name = 'orders'");
  expect(await cli('status', '--check')).toMatchObject({ code: 5, stdout: expect.stringMatching(/orders +unknown/) });
});

test('init connects every likely log, after which status shows their trouble', async () => {
  const all = ['audit', 'business-date', 'spring-batch', 'kettle', 'talend', 'watermark', 'airflow-3'];
  const { init, cli, file } = await emptyFolder(samples(...all));
  const { code, stdout } = await init();
  expect(code).toBe(0);
  expect(stdout).toMatch(
    /tb_batch_log\n {2}Columns: .*period = base_dt \(yyyyMMdd\)[^]*DW_매출집계 +1 failed, 1 missing/,
  );
  expect(stdout).toContain('Codes: done = S; failed = F');
  const { logs } = parse(readFileSync(file, 'utf8'));
  expect(
    Object.values<any>(logs)
      .map(({ layout, writes }) => `${layout} ${writes}`)
      .toSorted(),
  ).toEqual(
    ['airflow', 'custom', 'custom', 'kettle', 'spring-batch', 'talend', 'watermark'].map((layout) => `${layout} never`),
  );
  const { sessions } = (await cli('status', '--json')).json;
  for (const session of [
    { log: 'etl_run_log' },
    { name: 'DW_매출집계' },
    { name: 'settlementJob' },
    { log: 'dag_run' },
  ]) {
    expect(sessions).toContainEqual(
      expect.objectContaining({ ...session, counts: expect.objectContaining({ failed: 1, missing: 1 }) }),
    );
  }
});

test('init takes one table in any letter case, keeps the password out, and never overwrites', async () => {
  const { database, cli, init, file } = await emptyFolder(samples('audit', 'business-date'));
  const args = ['--table', 'TB_BATCH_LOG', '--done', 'S', '--writes', 'rows'];
  expect((await init(...args, '--dry-run')).stdout).toContain('"writes": "rows"');
  expect(existsSync(file)).toBe(false);

  const { stdout } = await cli('init', database.url.replace('@', `:${database.password}@`), ...args);
  const written = readFileSync(file, 'utf8');
  expect(stdout + written).not.toContain(database.password);
  expect(stdout).toContain(`Put it in the variable ${database.name.toUpperCase()}_PASSWORD`);
  expect(Object.values(parse(written).logs)).toMatchObject([
    { status: { done: ['S'], failed: ['F'] }, writes: 'rows' },
  ]);
  expect(await init()).toMatchObject({ code: 2, stderr: expect.stringContaining('never overwrites') });
  expect(readFileSync(file, 'utf8')).toBe(written);
});

test.each([
  [[], /looks like a log. Name yours with --table/],
  [['--table', 'nope'], /nope/],
  [['--table', 'prices'], /could be a.prices or b.prices/],
  [['--table', 'a.prices'], /No log could be read.*needs "startedAt"/],
  [['--table', 'a.seen', '--writes', 'rows'], /cannot be written as "rows".* Choose never/],
  [['--writes', 'rows'], /Name it with --table/],
])('init %j writes nothing, and says why', async (args, message) => {
  const { init, file } = await emptyFolder(`create schema a; create schema b; create table a.prices (n int);
    create table b.prices (n int); create view a.seen as select 'ok' status, now() started`);
  expect(await init(...args)).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(existsSync(file)).toBe(false);
});

test.each([
  ['an enum', "create type outcome as enum ('RUNNING', 'SUCCESS', 'FAILED', 'PARTIAL_SUCCESS')", 'outcome'],
  ['a constraint', '', "varchar(20) check (status in ('RUNNING', 'SUCCESS', 'FAILED', 'PARTIAL_SUCCESS'))"],
])('on a quiet day, the codes that %s declares are found', async (_, before, type) => {
  const { init } =
    await emptyFolder(`${before}; create table job_log (status ${type}, started_at timestamp, ended_at timestamp);
    insert into job_log values ('SUCCESS', now(), now())`);
  const { config } = (await init('--json')).json;
  expect(config.logs.job_log.status).toEqual({ done: ['SUCCESS'], failed: ['FAILED'], running: ['RUNNING'] });
});

test('a window log with quoted upper-case names is known, and read', async () => {
  const ddl = fixture('etl-job-log.postgres.sql').replace(
    /\b(etl_\w+|sess_\w+|status)\b/g,
    (name) => `"${name.toUpperCase()}"`,
  );
  const { init, cli } = await emptyFolder(`${ddl};
    insert into "ETL_JOB_LOG" values (1, 'A', '20260101000000', '20260101010000', now(), now(), 'E')`);
  const { config } = (await init('--table', 'etl_job_log', '--done', 'E', '--json')).json;
  expect(config.logs.etl_job_log).toMatchObject({
    layout: 'etl-job-log',
    table: 'public."ETL_JOB_LOG"',
    writes: 'guard',
  });
  expect((await cli('status', '--json')).json.sessions).toMatchObject([
    { name: 'A', watermark: '2026-01-01 01:00:00' },
  ]);
  expect(await cli('setup', '--indexes')).toMatchObject({ code: 0 });
});

test('a table of its own with one watermark for each source is found', async () => {
  const { init } =
    await emptyFolder(`create table etl_control (source_name text primary key, last_loaded_at timestamptz);
    insert into etl_control values ('orders', '2026-01-01 09:00')`);
  const { stdout } = await init();
  expect(stdout).toMatch(/session = source_name; watermark = last_loaded_at[^]*orders .* 2026-01-01 09:00:00/);
});

const verdicts = ({ json }: { json: any }) =>
  json.sessions.map(({ name, state }: any) => `${name} ${state}`).toSorted();

test.each<[string, string[], string[]]>([
  ['header-step', ['load_orders healthy', 'load_returns healthy', 'load_stock failed', 'nightly healthy'], []],
  ['watermark-status', ['invoices unknown', 'payments unknown', 'refunds failed'], ['lateAfter']],
  ['lineage', ['Customer healthy', 'Employee late', 'Order failed'], []],
  ['timetable', ['load_fx failed', 'load_orders healthy', 'load_stock failed'], []],
  ['pgagent', ['load_fx unknown', 'load_orders unknown', 'load_stock unknown'], ['status', 'status']],
  ['dbt-results', ['fct_orders failed', 'mart_revenue waiting', 'stg_orders healthy'], []],
])('with nothing typed, %s gives %j and asks %j', async (name, expected, facts) => {
  const { init, cli } = await emptyFolder(samples(name).replaceAll('localtimestamp', 'now()::timestamp'));
  expect(await init()).toMatchObject({ code: 0 });
  const status = await cli('status', '--json');
  expect(verdicts(status)).toEqual(expected);
  expect(status.json.questions.map(({ fact }: any) => fact)).toEqual(facts);
});

test('an open question stands in the config as a comment, whatever the rows hold', async () => {
  const { init, cli, file } =
    await emptyFolder(`create table etl_control (source_name text, last_loaded_at timestamptz);
    insert into etl_control values (E'a\\n"connection": "x",', now())`);
  await init();
  expect(readFileSync(file, 'utf8')).toMatch(/\/\/ When is a "connection": "x", late\?\n +\/\/ +After 2 hours/);
  expect(await cli('status', '--check')).toMatchObject({ code: 5 });
});

test('a watermark that holds ids is refused by name', async () => {
  const { init } = await emptyFolder(`create table sync_state (table_name text, last_id bigint, updated_at timestamp);
    insert into sync_state values ('orders', 812, now()), ('stock', 77, now())`);
  expect(await init()).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/last_id of public.sync_state holds ids/),
  });
});

test('of a long log only samples are read, and no verdict is given', async () => {
  const { init, database } =
    await emptyFolder(`create table job_log (id serial primary key, job text, began timestamp, rc int);
    insert into job_log (job, began, rc) select 'job' || n % 9, now() - (200000 - n) * interval '1 min', 0 from generate_series(1, 200000) n;
    -- Any read that reaches the middle of the table fails.
    create view job_runs as select job, began, rc / (id - 100000) as rc from job_log`);
  const { code, stdout } = await init('--table', 'job_runs');
  expect({ code, stdout }).toMatchObject({ code: 0, stdout: expect.stringContaining('only a sample was read') });
  await expect(database.query('select sum(rc) from job_runs')).rejects.toThrow('division by zero');
});

test('on a terminal, init asks what is open and saves the answers', async () => {
  const { database, cwd, cli } = await emptyFolder(samples('pgagent'));
  // Python's pty is on every machine that can build Node's addons.
  const words = [process.execPath, cliPath, 'init', database.url];
  const child = spawn('python3', ['-c', 'import pty, sys; pty.spawn(sys.argv[1:])', ...words], {
    cwd,
    env: { ...process.env, PGPASSWORD: database.password },
  });
  let screen = '';
  child.stdout.setEncoding('utf8').on('data', (text) => {
    screen += text;
    if (!screen.endsWith('leave it open: ')) return;
    const wanted = /\bf\b/.test(screen.trim().split('\n')[0]!) ? /(\d)\. .*failed/i : /(\d)\. .*(done|succeeded)/i;
    child.stdin.write(`${wanted.exec(screen)![1]}\n`);
    screen = '';
  });
  await once(child, 'close');
  const status = await cli('status', '--json');
  expect(verdicts(status)).toEqual(['load_fx failed', 'load_orders healthy', 'load_stock failed']);
  expect(status.json.questions).toEqual([]);
});

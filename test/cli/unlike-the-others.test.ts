// Successes that are unlike those before them, in logs that have only been through `init`.
import { expect, test } from 'vitest';
import { afterInit } from '../support/after-init';

const nights = (note: string, from: number, to = from) =>
  `insert into job_log select 'a', now() - n * interval '1 d' - interval '1 h', 'Success', ${note} from generate_series(${to}, ${from}) n;`;
const withNotes = (note: string, to = 1) =>
  afterInit(
    `create table job_log (job_name text, started_at timestamptz, status text, notes text); ${nights(note, 40, to)}`,
  );
const ROWS = "9000 + n * 37 || ' rows loaded'";
const COPIED = "format('read %1$s, wrote %1$s in %2$s seconds', 9000 + n, 20 + n)";

test.each([
  [ROWS, 'Source folder is empty', 'unknown'],
  [ROWS, '900 rows loaded, 3 files left behind', 'unknown'],
  [ROWS, '0 rows loaded', 'unknown'],
  [ROWS, '1 row loaded', 'healthy'],
  [ROWS, 'Manual rerun after the outage', 'healthy'],
  ["1 + n % 9 || '건 처리'", '처리 대상 없음', 'healthy'],
  [ROWS, 'No new rows', 'unknown'],
  ['null::text', '対象ファイルなし', 'unknown'],
  ["'Synced 12 of 12 tables'", 'Synced 9 of 12 tables', 'unknown'],
  ["'Synced 12 of 12 tables'", 'Synced 13 of 13 tables', 'healthy'],
  ["'12건 중 12건 처리'", '12건 중 9건 처리', 'unknown'],
  ["'inserted ' || n || ', skipped 0'", 'inserted 5, skipped 70', 'unknown'],
  [COPIED, 'read 9000, wrote 700 in 20 seconds', 'unknown'],
  [COPIED, 'read 9000, wrote 9000 in 2 minutes', 'healthy'],
  [`case when n % 7 = 0 then 'Full reload' else ${ROWS} end`, 'Full reload', 'healthy'],
  ["'Loaded ' || translate(md5(n::text), '0123456789', 'ghijklmnop')", 'Loaded anything', 'healthy'],
])('after notes of %s, a success with "%s" is %s', async (usual, note, state) => {
  const site = await withNotes(usual);
  await site.query(nights(`'${note}'`, 0));
  expect(await site.states()).toEqual([state]);
});

test('a new note stays in doubt however many runs have it, until it is accepted', async () => {
  const site = await withNotes(ROWS, 15);
  await site.query(nights("'Nothing to do'", 14));
  expect((await site.cli('status')).stdout).toContain('unlike the others its message is: Nothing to do');
  await site.query(nights("'Nothing to do'", 13, 1));
  expect(await site.states()).toEqual(['unknown']);
  await site.cli('accept', 'a');
  await site.query(nights("'Nothing to do'", 0));
  expect(await site.states()).toEqual(['healthy']);
});

test('the next day does not mend a business date with an unusual note', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, business_date date, started_at timestamptz, status text, notes text);
    insert into job_log select 'a', now()::date - n - 1, now() - n * interval '1 d', 'Success',
      case n when 2 then 'Source folder is empty' else ${ROWS} end from generate_series(0, 20) n`);
  expect(await site.states()).toEqual(['unknown']);
});

test.each([
  ['dq_result text', "'G'", "'R'"],
  ['check_status text', "'BALANCED'", "'OFF'"],
  ['rjct_cnt int', '0', '4000'],
  ['recon_ok boolean', 'true', 'false'],
])('%s, which has always been %s, puts a success in doubt once it is %s', async (column, good, bad) => {
  const site = await afterInit(`create table job_log (job_name text, started_at timestamptz, status text, ${column});
    insert into job_log select 'a', now() - n * interval '1 h', 'SUCCESS', ${good} from generate_series(1, 20) n`);
  expect(await site.states()).toEqual(['healthy']);
  await site.query(`insert into job_log select 'a', now(), 'SUCCESS', ${bad}`);
  expect(await site.states()).toEqual(['unknown']);
});

const steps = (names: string[], from: number, to: number, hoursAgo: number, status = 'SUCCESS') =>
  `insert into job_log select job, step, now() - n * interval '1 d' - interval '${hoursAgo} h'
    + array_position(array['extract', 'transform', 'load'], step) * interval '2 min', '${status}'
  from unnest(array['crm', 'erp']) job, unnest('{${names.join()}}'::text[]) step, generate_series(${to}, ${from}) n;`;

test.each([
  ['the last step', steps(['extract', 'transform'], 0, 0, 2), 'crm / load', 'late'],
  ['the first step', steps(['transform', 'load'], 0, 0, 2), 'crm / extract', 'late'],
  ['a step after one that failed', steps(['extract'], 0, 0, 2, 'FAILED'), 'crm / load', 'healthy'],
  ['a step of a run that has just begun', steps(['extract'], 0, 0, 0.2), 'crm / load', 'healthy'],
  ['a step of a run that has not begun', 'select 1', 'crm / load', 'healthy'],
])('with no row for %s', async (_, lastNight, session, state) => {
  const site =
    await afterInit(`create table job_log (job_name text, step_name text, started_at timestamptz, status text);
    ${steps(['extract', 'transform', 'load'], 20, 1, 2)} ${lastNight}`);
  expect((await site.statesByName())[session]).toBe(state);
  // A command on one session reads the other steps itself.
  await site.cli('ack', session, '--for', '1h');
  const { sessions } = (await site.cli('status', '--json')).json;
  expect(sessions.some(({ acknowledged }) => acknowledged)).toBe(state === 'late');
});

test('a step with a business date is late as soon as its job has left it out', async () => {
  const site =
    await afterInit(`create table job_log (job_name text, step_name text, started_at timestamptz, status text, biz_date date);
    ${steps(['extract', 'transform', 'load'], 20, 1, 2)} ${steps(['extract', 'transform'], 0, 0, 2)}
    update job_log set biz_date = started_at::date`);
  expect(await site.statesByName()).toMatchObject({ 'crm / load': 'late', 'crm / extract': 'healthy' });
});

test('in a column of cursors of all kinds, a time that stands still is late', async () => {
  const site = await afterInit(
    `create table job_log (job_name text primary key, last_cursor text, last_run_at timestamp, status text);
    insert into job_log select name, cursor, now(), 'OK' from (values
      ('iso', to_char(now(), 'YYYY-MM-DD"T"HH24:MI:SS')), ('day', to_char(now(), 'YYYY/MM/DD')), ('id', '88126'), ('token', 'CiAKGjBp'),
      ('frozen', to_char(now() - interval '20 d', 'YYYY-MM-DD HH24:MI')),
      ('json', '{"since": "' || to_char(now() - interval '9 d', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"') || '"}')) v (name, cursor)`,
    { lateAfter: '26h', timeZone: 'UTC' },
  );
  const well = { iso: 'healthy', day: 'healthy', id: 'healthy', token: 'healthy' };
  expect(await site.statesByName()).toEqual({ ...well, frozen: 'late', json: 'late' });
  await site.query("update job_log set status = 'FAILED' where job_name = 'id'");
  expect((await site.statesByName()).id).not.toBe('healthy');
});

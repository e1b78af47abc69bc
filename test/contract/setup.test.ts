import { describe, expect, test } from 'vitest';
import { setUpTablesAndIndexes, type SetupOptions } from '../../src/engine/setup/create';
import { runDoctorChecks } from '../../src/engine/setup/doctor/diagnose';
import { tryLogSettings } from '../../src/engine/setup/trial';
import { proposeSettingsForTable } from '../../src/logs/mapping/discover/propose';
import { findLogTables, listTables } from '../../src/logs/mapping/discover/tables';
import { APPEND, DIALECTS, freshSite, type Site } from '../support/site';

const NO_LOG = 'create table unrelated (n integer)';

const outcomes = async (site: Site, options?: SetupOptions) =>
  (await setUpTablesAndIndexes(site.log, options)).map(
    ({ name, outcome, error }) => `${name.toLowerCase()} ${error?.message ?? outcome}`,
  );
const troubles = async (site: Site) =>
  (await runDoctorChecks(site.workspace, [site.log])).filter(
    ({ level, message }) => level !== 'ok' && !/on this machine only|clock and this machine's are/.test(message),
  );
const found = async ({ log: { database } }: Site) => findLogTables(database, await listTables(database));

describe.each(DIALECTS)('on %s', (dialect) => {
  test('setup makes a window log with its indexes and a history table, once', async () => {
    const sessions = { A: { every: '1h', firstStart: '2026-01-01', job: APPEND } };
    const site = await freshSite({ dialect, ddl: NO_LOG, log: { history: { table: 'tm_history' } }, sessions });
    const all = (outcome: string) =>
      ['etl_job_log', 'tm_history', 'etl_job_log_end_ix', 'etl_job_log_status_ix'].map((name) => `${name} ${outcome}`);
    expect(await outcomes(site, { dryRun: true })).toEqual(all('missing'));
    expect(await outcomes(site)).toEqual(all('created'));
    expect(await outcomes(site)).toEqual(all('exists'));
    await site.done('A', -2, 0);
    expect(await troubles(site)).toEqual([]);
    expect(await found(site)).toMatchObject([{ layout: 'etl-job-log' }]);
  });

  test('setup indexes a table that exists only when asked, and accepts an index of any name', async () => {
    const site = await freshSite({ dialect });
    await site.query('create index mine on etl_job_log (sess_name, status, sess_no)');
    expect(await outcomes(site)).toEqual([
      'etl_job_log exists',
      'etl_job_log_end_ix optional',
      'etl_job_log_status_ix exists',
    ]);
    expect(await outcomes(site, { indexes: true })).toContain('etl_job_log_end_ix created');
  });

  test('setup makes the two tables of an event log, which are then found as one log', async () => {
    const site = await freshSite({ dialect, ddl: NO_LOG, log: { layout: 'event-log', status: undefined } });
    expect(await outcomes(site)).toEqual(['etl_eventlog created', 'etl_eventlog_trn created']);
    expect(await troubles(site)).toEqual([]);
    expect(await found(site)).toMatchObject([{ layout: 'event-log', runsTable: expect.stringMatching(/_trn$/i) }]);
  });

  test('setup writes nothing through a read-only connection', async () => {
    const site = await freshSite({ dialect, ddl: NO_LOG, connection: { readOnly: true } });
    expect(await outcomes(site)).toEqual([expect.stringContaining('is read-only')]);
    expect(await found(site)).toEqual([]);
  });

  test('a table of its own shape is found, mapped and read', async () => {
    const ddl = `create table load_audit (feed char(10), "Day From" varchar(10), day_to date, outcome varchar(10),
        began_at timestamp, ended_at timestamp, note ${dialect === 'oracle' ? 'clob' : 'text'});
      insert into load_audit values
        ('sales', '2026/03/01', date '2026-03-01', 'ok', timestamp '2026-03-02 01:00:00', timestamp '2026-03-02 01:05:00', null),
        ('sales', '2026/03/02', date '2026-03-02', 'OK', timestamp '2026-03-03 01:00:00', timestamp '2026-03-03 01:05:00', null),
        ('sales', '2026/03/03', date '2026-03-03', 'B', timestamp '2026-03-04 01:00:00', null, 'reading')`;
    const site = await freshSite({ dialect, ddl });
    const { database } = site.log;
    const { draft } = await proposeSettingsForTable(database, (await found(site))[0]!);
    const runs = (await tryLogSettings(database, 'audit', draft)).report.sessions[0]!.newest;
    expect(runs.map(({ state }) => state)).toEqual(['running', 'done', 'done']);
    const window = { start: '2026-03-03 00:00:00', end: '2026-03-04 00:00:00' };
    expect(runs[0]).toMatchObject({ session: 'sales', window, message: 'reading' });
  });
});

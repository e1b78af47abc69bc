// Takes made-up tables from nothing typed to each session's verdict.
import { tryLogSettings } from '../../src/engine/setup/trial';
import { proposeSettingsForTable } from '../../src/logs/mapping/discover/propose';
import { findLogTables, listTables } from '../../src/logs/mapping/discover/tables';
import { writeLogs, type LogWriting } from './nightly-logs';
import { freshSite, type DialectName } from './site';

type Writing = (log: LogWriting) => string[];

/**
 * Each session as "name: state", each question as "? fact", and each table that is left out with its reason. What
 * `writeLater` writes is judged, but is not there yet when the table is mapped.
 */
export async function discover(dialect: DialectName, write: Writing, writeLater?: Writing) {
  const site = await freshSite({ dialect, ddl: 'create table prices (sku integer)' });
  const log = writeLogs(site.hour(0));
  await site.query(write(log).join(';\n'));
  const { database } = site.log;
  const lines: string[] = [];
  for (const found of await findLogTables(database, await listTables(database))) {
    if (found.leftOut) {
      lines.push(
        `${found.table.replace(/\d{6}$/, '#')}: ${found.leftOut}`.toLowerCase().replaceAll(/(public|tidemark)\./g, ''),
      );
      continue;
    }
    const { draft } = await proposeSettingsForTable(database, found);
    if (writeLater) await site.query(writeLater(log).join(';\n'));
    const { report } = await tryLogSettings(database, 'log', draft);
    lines.push(...report.sessions.map(({ session, state }) => `${session}: ${state}`));
    lines.push(...report.questions.map(({ fact }) => `? ${fact}`));
  }
  return lines.toSorted();
}

export const JOBS = ['fx', 'orders'];
/** Whether this is the run that failed: last night's, of `fx`. */
export const bad = (job: string, ago: number) => job === 'fx' && ago === 0;
export const FX_FAILED = ['fx: failed', 'orders: healthy'];

export type Case = [name: string, write: Writing, verdicts: string[]];

export const runsWith =
  (columns: string, cells: (failed: boolean, n: number) => (string | number | null)[]): Case[1] =>
  ({ nightly }) => [
    `create table job_log (job_name varchar(9), started_at timestamp, ended_at timestamp, ${columns})`,
    nightly('job_log', ({ ago, at, n }) => JOBS.map((job) => [job, at(), at(4), ...cells(bad(job, ago), n)])),
  ];

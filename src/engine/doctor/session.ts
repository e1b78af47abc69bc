import { dirname, resolve } from 'node:path';
import type { JobConfig, LoadJobConfig } from '../../config/job-schema';
import { TidemarkError } from '../../core/errors';
import { chooseFields } from '../../jobs/load/fields';
import { findTimeColumn } from '../../jobs/load/time-column';
import { fill, placeholders } from '../../jobs/placeholders';
import type { SessionReport } from '../inspect';
import { boundedJob, mainJob } from '../load/jobs';
import type { Log } from '../log';
import { firstLoadWarnings } from '../new-session';
import { checkFolder, checkProgram } from './files';
import type { Findings } from './finding';

/** Checks a session's job without running it. Returns whether it has one, and nothing stands in its way. */
export async function checkSession(log: Log, health: SessionReport, findings: Findings): Promise<boolean> {
  const { name } = health;
  const { job, rerunJob, verify, logsItself, firstStart } = log.settings(name);
  for (const problem of health.problems.slice(0, 3)) findings.add('warning', problem);
  for (const side of verify ? [verify.source, verify.target] : []) {
    await findings.check(() => findTimeColumn(log.databaseOf(side.connection), side));
  }
  if (!job) return false;

  const checks = [
    () => firstLoadWarnings(log, health),
    () => log.tablesFor(logsItself ? 'start' : log.windowed ? 'guard' : 'events'),
    async () => {
      const made = await (rerunJob ? boundedJob : mainJob)(log, name);
      // A command also gets its bounds as variables, and so need not name them.
      if (log.windowed && (rerunJob ?? job).type === 'sql' && !made.needsWindow) {
        findings.add('warning', 'Its SQL uses neither :start nor :end, so every window loads the same rows. Add them.');
      }
    },
    ...[job, rerunJob].flatMap((each) => (each ? () => checkMeans(log, name, each, findings) : [])),
    async () => {
      if (!log.windowed || logsItself || firstStart || health.newest.length > 0) return;
      throw new TidemarkError('config', 'It has no rows, so nothing says where it begins. Add "firstStart".');
    },
  ];
  let ready = true;
  for (const check of checks) if (!(await findings.check(() => check().then(() => true)))) ready = false;
  if (logsItself && log.windowed && !rerunJob) {
    findings.add('note', 'Its job logs itself, so it cannot rerun a chosen window. For that, add a "rerunJob".');
  }
  return ready;
}

/** What a job finds only when it runs: its program, or its source and target. */
async function checkMeans(log: Log, session: string, job: JobConfig, findings: Findings): Promise<void> {
  if (job.type === 'command') checkProgram(fill(job.run[0] ?? '', placeholders(session, undefined)), log.folder);
  if (job.type === 'load') await checkLoad(log, job, findings);
}

async function checkLoad(log: Log, job: LoadJobConfig, findings: Findings): Promise<void> {
  const database = log.databaseOf(job.from.connection);
  const { column, columns, zone } = await findTimeColumn(database, job.from);
  chooseFields(job, columns, database.dialect);
  if (column.type === 'timestamptz' && !zone) {
    const risk = 'so an hour is missed or doubled if its clocks change for daylight saving';
    findings.add('warning', `The source's server does not name its zone, ${risk}. Set "timeZone" under "from".`);
  }
  const folder = job.to.folder ?? dirname(job.to.file ?? '');
  if (!/^s3:/i.test(folder)) checkFolder(resolve(log.folder, folder), 'Mend that, or change "to" in the job.');
}

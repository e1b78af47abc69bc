import type { SessionListing } from '../../../core/model/listing';
import type { Database } from '../../../db/database';
import { rawSql } from '../../../db/sql';
import { PRESET_QUERY_COLUMNS, siblingTableName, type LogPreset } from './preset';

export const pgCronPreset: LogPreset = {
  title: 'pg_cron',
  product: 'pg_cron',
  signature: { ending: /job_run_details$/i, columns: ['jobid', 'runid', 'return_message'] },
  tableOrQueryFor: ({ table = 'cron.job_run_details' }) => ({
    select: buildCronRunsQuery(table),
    openCatalog: async (database) => ({ listSessions: () => listJobs(database, table), removesUnlisted: true }),
  }),
  columns: PRESET_QUERY_COLUMNS,
  status: { running: ['running', 'starting', 'connecting', 'sending'], done: ['succeeded'], failed: ['failed'] },
};

/** pg_cron's names are optional, and can repeat across users. */
const UNIQUE_JOB_NAME = `case when jobname is null then 'job ' || jobid
  when count(*) over (partition by jobname) = 1 then jobname::text else jobname || ' (' || username || ')' end`;

const jobsTableOf = (runs: string) => siblingTableName(runs, 'job_run_details', 'job');

/**
 * A SELECT of pg_cron's runs. A run with no start or end time yet is given the start time of the next run in the table,
 * or else the current time.
 */
function buildCronRunsQuery(runs: string): string {
  const next = `select n.start_time from ${runs} n where n.runid > d.runid and n.start_time is not null order by n.runid`;
  return `select coalesce(j.job_name, 'job ' || d.jobid) job_name, d.runid run_id, d.status,
      coalesce(d.start_time, d.end_time, (${next} limit 1), now()) started_at,
      d.end_time ended_at, d.return_message message
    from ${runs} d
    left join (select jobid, ${UNIQUE_JOB_NAME} job_name from ${jobsTableOf(runs)}) j on j.jobid = d.jobid`;
}

/** A schedule that names no hour or day is the same in all zones, but for the few that are off by part of an hour. */
const ZONELESS_SCHEDULE_PATTERN = /^(?:\S+(?: \*){4}|@hourly|\d+ ?seconds?)$/i;

/** Up to pg_cron 1.4 the zone is GMT. Later versions use `cron.timezone`, which an ordinary login cannot read. */
async function listJobs(database: Database, runs: string): Promise<Map<string, SessionListing>> {
  const rows = await database.query(
    rawSql(`select ${UNIQUE_JOB_NAME}, active::text, schedule, coalesce(
        (select setting from pg_settings where name = 'cron.timezone'),
        (select 'GMT' from pg_extension where extname = 'pg_cron' and extversion ~ '^1\\.[0-4]\\M'))
      from ${jobsTableOf(runs)}`),
  );
  return new Map(
    rows.map(([name, active, stored, zone]) => {
      // pg_cron reads five fields, or one word that begins with @, and ignores the rest. A sixth is not seconds.
      const words = (stored ?? '').trim().split(/\s+/);
      const schedule = words.slice(0, words[0]?.startsWith('@') ? 1 : 5).join(' ');
      const listing: SessionListing = {
        inactive: active === 'true' ? undefined : 'paused',
        onDemand: schedule === '@reboot' || schedule === '@restart',
        schedule,
        scheduleZone: zone ?? (ZONELESS_SCHEDULE_PATTERN.test(schedule) ? 'GMT' : undefined),
      };
      return [name ?? '', listing];
    }),
  );
}

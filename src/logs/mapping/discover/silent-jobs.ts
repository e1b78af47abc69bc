// A job that never writes a row is in no log. The list of jobs that the log's key leads to still has it.
import { allowedStartDelay } from '../../../core/health/timetable';
import { t } from '../../../core/messages/l10n';
import { joinWithCommas, truncateList } from '../../../core/messages/text';
import { formatDuration } from '../../../core/time/duration';
import type { Database } from '../../../db/database';
import { readFlag } from '../code-words';
import { readInterval } from '../intervals';
import { distinctValues, spanOf } from './columns';
import type { LogReading } from './read-log';
import { TableSampler } from './read-sample';
import { findIntervalColumn } from './timetable';
import type { DraftLogSettings } from './trial';

const MAX_JOBS_NAMED = 10;
const NONE = { notes: [] };

export async function findSilentJobs(
  database: Database,
  { sample, names: [name, part], times, jobSwitch }: LogReading,
): Promise<{ sessions?: DraftLogSettings['sessions']; notes: string[] }> {
  const join = name?.join ?? sample.columns.find((column) => column.join?.key === name)?.join;
  if (!name || part || !join) return NONE;
  const list = await (await TableSampler.open(database, { name: join.table })).readNewest(join.alias);
  const valuesOf = (column?: string) => list.columns.find((each) => each.name === column)?.values ?? [];
  const names = valuesOf(name.join ? name.name : join.column);
  const flags = valuesOf(jobSwitch?.column.name);
  const logged = new Set(distinctValues(name));
  const silent = names.flatMap((job, row) => {
    const isOff = readFlag(flags[row] ?? null) === (jobSwitch?.field === 'disabled');
    return job && !isOff && !logged.has(job) && !job.includes('*') ? { job, row } : [];
  });
  // Such a list also holds the jobs of other logs.
  if (silent.length === 0 || silent.length > logged.size) return NONE;

  // The joined columns have the words of their comments too.
  const commented = list.columns.map((each) => ({
    ...each,
    words: sample.columns.find(({ sql }) => sql === each.sql)?.words ?? each.words,
  }));
  const column = findIntervalColumn(commented, database.dialect);
  const sampled = spanOf(times.startedAt?.seconds.filter((each) => each !== undefined) ?? []);
  const overdue = silent.flatMap(({ job, row }) => {
    const interval = column && readInterval(column.values[row] ?? '', column.name);
    if (!interval || 2 * interval > sampled) return [];
    return [[job, { lateAfter: formatDuration(interval + allowedStartDelay(interval)) }] as const];
  });
  const jobs = joinWithCommas(truncateList(silent, MAX_JOBS_NAMED, ({ job }) => job));
  return {
    sessions: Object.fromEntries(overdue),
    notes: [t('{table} lists jobs that have no run among the sampled rows: {jobs}.', { table: join.table, jobs })],
  };
}

import { parseTimeFormat } from '../../../core/time/time-format';
import type { Database } from '../../../db/database';
import { isDatabaseFault } from '../../../db/driver';
import { LOG_PRESETS } from '../presets/index';
import { guessTimeFormat } from './times';
import type { DiscoveredLogTable } from './tables';
import type { DraftLogSettings } from './trial';

/** A job parameter that holds a date, and so may name the period of a run. */
export interface JobDateParameter {
  name: string;
  example: string;
  setting: DraftLogSettings['parameter'];
  /** The jobs whose last run lacks this parameter. Such runs are hidden if the parameter is chosen as the period. */
  jobsWithoutIt: string[];
}

/** The date parameters of a log's jobs, most widely used first. Empty if the login may not read parameters. */
export async function findJobDateParameters(
  database: Database,
  { layout, table }: DiscoveredLogTable,
): Promise<JobDateParameter[]> {
  const read = LOG_PRESETS[layout].jobParametersQuery?.(table, database).then((query) => database.query(query));
  const rows = await read?.catch((error) =>
    isDatabaseFault(error, 'missing-table', 'privilege') ? [] : Promise.reject(error),
  );
  const distinct = (at: number) => [...new Set(rows?.flatMap((row) => row[at] ?? []))];
  const found = distinct(1).flatMap((name): JobDateParameter | [] => {
    const own = rows?.filter((row) => row[1] === name) ?? [];
    const values = own.map(([, , value]) => ({ value: value?.replace(/(?<=:\d\d)\.\d+.*|Z$/, '') ?? null }));
    const format = guessTimeFormat({ name: 'value', type: 'text' }, { rows: values });
    // A value with non-zero seconds is a launch time, passed only to make each run unique. It is not a business date.
    const isMoment = ({ value }: (typeof values)[number]) =>
      !parseTimeFormat(format ?? '')
        ?.read(value ?? '')
        ?.endsWith(':00');
    if (!format || values.some(isMoment)) return [];
    const jobsWithoutIt = distinct(0).filter((job) => !own.some(([each]) => each === job));
    return {
      name,
      example: own[0]?.[2] ?? '',
      setting: format === 'yyyy-MM-dd' ? name : { name, format },
      jobsWithoutIt,
    };
  });
  return found.toSorted((a, b) => a.jobsWithoutIt.length - b.jobsWithoutIt.length);
}

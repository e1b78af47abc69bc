// Sample rows in the tables of Airflow 2 or 3, with the columns that Tidemark reads.
import { freshSite, literal, type SiteOptions } from './site';

export interface DagRow {
  /** As a DAG's file gives it: a cron expression, `null`, `Asset` or a number of seconds. */
  schedule: string | number | null;
  /** The logical date of the next run, and when it is to start. */
  next?: [logicalDate: string, startsAt: string];
  paused?: boolean;
  stale?: boolean;
  importErrors?: boolean;
  pausesAfterFailures?: number;
}

export interface RunRow {
  state?: string;
  type?: 'scheduled' | 'manual' | 'backfill' | 'asset';
  /** The end of its data interval. Default: its logical date. */
  until?: string;
  /** When it began. Default: when its data interval ended. */
  began?: string;
  /** Airflow 3 gives it neither a logical date nor an interval. */
  undated?: boolean;
}

/** A time in UTC, from `12-15 02:00` in 2026 or with an offset of its own. */
const stamp = (time: string) => `timestamptz '2026-${time}${/ \S+[+-]\d\d$/.test(time) ? '' : '+00'}'`;

export async function airflowSite(version: number, options: SiteOptions = {}) {
  const [logical, stale, summary] =
    version === 2
      ? ['execution_date', 'is_active', 'schedule_interval']
      : ['logical_date', 'is_stale', 'timetable_summary'];
  const ddl = `create schema airflow;
    create table airflow.dag_run (id serial primary key, dag_id varchar(250), run_id varchar(250), run_type varchar(50),
      state varchar(50), queued_at timestamptz, ${logical} timestamptz, start_date timestamptz, end_date timestamptz,
      data_interval_start timestamptz, data_interval_end timestamptz, unique (dag_id, ${logical}), unique (dag_id, run_id));
    create table airflow.task_instance (dag_id varchar(250), run_id varchar(250), task_id varchar(250), state varchar(20));
    create table airflow.dag (dag_id varchar(250) primary key, is_paused boolean, ${stale} boolean, has_import_errors boolean,
      max_consecutive_failed_dag_runs integer, ${summary} text, next_dagrun timestamptz, next_dagrun_create_after timestamptz)`;
  const log = { layout: 'airflow', table: 'airflow.dag_run', status: undefined, ...options.log };
  const site = await freshSite({ ...options, ddl: `${ddl};${options.ddl ?? ''}`, log });

  const storedSchedule = (schedule: DagRow['schedule']) => {
    if (version === 3) return typeof schedule === 'number' ? `${schedule / 3600}:00:00` : (schedule ?? 'None');
    if (typeof schedule !== 'number') return JSON.stringify(schedule === 'Asset' ? 'Dataset' : schedule);
    return `{"type": "timedelta", "attrs": {"days": 0, "seconds": ${schedule}, "microseconds": 0}}`;
  };
  const run = (
    dag: string,
    at: string,
    { state = 'success', type = 'scheduled', until = at, began = until, undated }: RunRow = {},
  ) => {
    const runType = type === 'asset' ? (version === 2 ? 'dataset_triggered' : 'asset_triggered') : type;
    const dates =
      version === 3 && (undated || type === 'asset') ? 'null, null, null' : [at, at, until].map(stamp).join();
    const ended = state === 'success' || state === 'failed' ? `${stamp(began)} + interval '5 min'` : 'null';
    return site.query(`insert into airflow.dag_run (dag_id, run_id, run_type, state, queued_at, start_date, end_date,
        ${logical}, data_interval_start, data_interval_end)
      values ('${dag}', '${type}__${at}', '${runType}', '${state}', ${stamp(began)},
        ${state === 'queued' ? 'null' : stamp(began)}, ${ended}, ${dates})`);
  };
  const day = (number: number, time: string) => `12-${String(number).padStart(2, '0')} ${time}`;

  return Object.assign(site, {
    run,
    dag: (name: string, row: DagRow) =>
      site.query(`delete from airflow.dag where dag_id = '${name}';
        insert into airflow.dag values ('${name}', ${row.paused ?? false}, ${(row.stale ?? false) === (version === 3)},
          ${row.importErrors ?? false}, ${row.pausesAfterFailures ?? 0}, ${literal(storedSchedule(row.schedule))},
          ${row.next?.map(stamp).join() ?? 'null, null'})`),
    /** The run that fires on a day of December: for the day before in Airflow 2, and with an empty interval in 3. */
    fired: (dag: string, on: number, row: RunRow = {}, time = '02:00') =>
      run(dag, day(version === 2 ? on - 1 : on, time), { until: day(on, time), ...row }),
    /** The `next` of a daily DAG that is to fire on that day. */
    firing: (on: number, time = '02:00'): DagRow['next'] => [day(version === 2 ? on - 1 : on, time), day(on, time)],
  });
}

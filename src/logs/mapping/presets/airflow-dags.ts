// What Airflow knows of each DAG beside its runs: whether it is paused, its schedule, and since when its runs are kept.
import { groupBy } from '../../../core/collections';
import type { SessionListing } from '../../../core/model/listing';
import { DAY, HOUR, MINUTE } from '../../../core/time/duration';
import { truncateToSecond } from '../../../core/time/time';
import type { Database } from '../../../db/database';
import { joinSql, rawSql, sql, type Sql } from '../../../db/sql';
import type { SchedulerCatalog } from '../fields';

const IS_AUTOMATIC = rawSql("r.run_type in ('scheduled', 'backfill')");

/** Airflow's tables, with a test for the columns that differ between its versions. */
export interface AirflowTables {
  runs: Sql;
  /** SQL for the start of the period of the run `r`. */
  period: Sql;
  /** Absent if the login cannot read the table `dag`. */
  dags?: { table: Sql; has(this: void, column: string): boolean };
}

export function openAirflowCatalog(
  database: Database,
  tables: AirflowTables,
  zone: string | undefined,
): SchedulerCatalog {
  const { runs, period } = tables;
  const text = (time: Sql) => database.dialect.toText(time, 'timestamptz', zone);
  return {
    listSessions: async () => (tables.dags ? listDags(database, tables, tables.dags, text) : new Map()),
    async readSampleFirings(dags) {
      const local = zone ? sql`(${period}) at time zone ${zone}` : sql`(${period})::timestamp`;
      const rows = await database.query(sql`
        select dag_id, ${database.dialect.toText(rawSql('max(fired)'), 'timestamp')} from (
          select r.dag_id, ${local} fired from ${runs} r where r.dag_id in (${joinSql(dags)}) and ${IS_AUTOMATIC}
        ) s group by dag_id, extract(dow from fired), extract(hour from fired)`);
      const byDag = groupBy(rows, ([dag]) => dag ?? '');
      return new Map([...byDag].map(([dag, own]) => [dag, own.flatMap(([, at]) => (at ? truncateToSecond(at) : []))]));
    },
    async readScheduledSince(dags) {
      const rows = await database.query(
        sql`select dag_id, ${text(rawSql('since'))} from (${scheduledSinceQuery(tables, dags)}) s`,
      );
      return new Map(rows.flatMap(([dag, since]) => (dag && since ? [[dag, truncateToSecond(since)] as const] : [])));
    },
  };
}

async function listDags(
  database: Database,
  { runs }: AirflowTables,
  { table, has }: NonNullable<AirflowTables['dags']>,
  text: (time: Sql) => Sql,
): Promise<Map<string, SessionListing>> {
  const column = (name: string, otherwise: string) => rawSql(has(name) ? `d.${name}` : otherwise);
  // A DAG whose file no longer imports is stale too, but nobody meant it to stop.
  const removed = sql`${column('is_stale', has('is_active') ? 'not d.is_active' : 'false')}
    and ${column('has_import_errors', 'false')} is not true`;
  // Nor did anybody pause a DAG that Airflow paused for failing too often.
  const paused = sql`${column('is_paused', 'false')} and case when ${column('max_consecutive_failed_dag_runs', '0')} > 0
    then (select r.state from ${runs} r where r.dag_id = d.dag_id order by r.id desc limit 1) end is distinct from 'failed'`;
  const time = (name: string) => text(column(name, 'null::timestamptz'));
  const scheduleColumn = ['timetable_summary', 'schedule_interval'].find(has);
  const rows = await database.query(sql`
    select d.dag_id, case when ${removed} then 'removed' when ${paused} then 'paused' end,
      ${rawSql(scheduleColumn ? `d.${scheduleColumn}::text` : 'null')}, ${time('next_dagrun_create_after')}, ${time('next_dagrun')}
    from ${table} d`);
  return new Map(
    rows.map(([dag, inactive, stored, nextRunAt, nextPeriod]) => {
      const schedule = readTimetable(stored ?? 'None');
      const hasEnded = has('next_dagrun') && !nextPeriod;
      const listing: SessionListing = {
        inactive: inactive === 'removed' || inactive === 'paused' ? inactive : undefined,
        onDemand: scheduleColumn !== undefined && (!schedule || hasEnded),
        schedule,
        nextRunAt: nextRunAt ? truncateToSecond(nextRunAt) : undefined,
        nextPeriod: nextPeriod ? truncateToSecond(nextPeriod) : undefined,
      };
      return [dag ?? '', listing];
    }),
  );
}

/**
 * The timed part of a DAG's schedule, from Airflow 3's summary or Airflow 2's JSON. A length of time becomes
 * `3600 seconds`. Undefined if only people or assets start the DAG.
 */
export function readTimetable(stored: string): string | undefined {
  if (stored.includes('"timedelta"')) {
    const part = (name: string) => Number(new RegExp(`"${name}": *(\\d+)`).exec(stored)?.[1] ?? 0);
    return `${part('days') * DAY + part('seconds')} seconds`;
  }
  const text = stored.replace(/^"(.*)"$/s, '$1').replace(/^(?:Asset|Dataset) or /, '');
  if (['None', 'null', 'Asset', 'Dataset'].includes(text)) return undefined;
  const [, days = 0, hours, minutes, seconds] = /^(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)$/.exec(text) ?? [];
  if (hours) return `${Number(days) * DAY + Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds)} seconds`;
  // Airflow takes a sixth field for seconds, where other schedulers put those first.
  return text.replace(/^([\d*]\S*(?: +\S+){4}) +[\d*]\S*$/, '$1');
}

/**
 * For each DAG, the period from which a gap means that a run did not happen. That is the period of the first run that
 * Airflow made by itself. `airflow db clean` deletes runs by their start, so it leaves old periods that were run again
 * lately: where ids are lacking before the run that started first, that run's period counts instead.
 */
function scheduledSinceQuery({ runs, period }: AirflowTables, dags: string[]): Sql {
  const first = (order: string) => sql`
    select distinct on (r.dag_id) r.dag_id, r.id, ${period} run_period from ${runs} r
    where r.dag_id in (${joinSql(dags)}) and ${IS_AUTOMATIC} order by r.dag_id, ${rawSql(order)}`;
  return sql`
    select made.dag_id, case when began.run_period > made.run_period
        and (select count(*) from ${runs} r where r.id between made.id and began.id) <= began.id - made.id
      then began.run_period else made.run_period end since
    from (${first('r.id')}) made join (${first('r.start_date, r.id')}) began on began.dag_id = made.dag_id`;
}

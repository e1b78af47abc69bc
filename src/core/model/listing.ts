import type { PeriodGrid } from '../time/grid';
import type { Time } from '../time/time';

/** What a scheduler's own table of jobs, such as Airflow's `dag`, says of a session. Times are in the log's zone. */
export interface SessionListing {
  /** Why the scheduler starts no run of it. */
  inactive?: 'paused' | 'removed';
  /** No run is planned: a person or an event starts it, or its schedule has ended. */
  onDemand?: boolean;
  /** Its timetable in the scheduler's words, such as a cron expression or `10 seconds`. */
  schedule?: string;
  /** The zone in which the scheduler reads `schedule`, if the login can see it. */
  scheduleZone?: string;
  /** When the scheduler means to start the next run. */
  nextRunAt?: Time;
  /** The start of the period that the next run will stand for. */
  nextPeriod?: Time;
}

/** How a session is run, as far as its scheduler and the kind of its rows tell. */
export interface SessionTraits<Row> {
  listing?: SessionListing;
  /** In a log where only some runs stand for a period: the runs of both kinds that started last, newest first. */
  latestRuns?: (Row & { undated: boolean })[];
  /** The periods of the listing's schedule. */
  grid?: PeriodGrid;
  /** The log is one of periods, but this session's runs stand for none. It is judged as a log of runs is. */
  undated?: boolean;
  /** Set if a run stands for the period in which it is due, and not for one that is over: when the last one was due. */
  lastFiring?: Time;
}

// Asks the user for the time zone of timestamps that are stored without one, in a log or in a job's source table.
import { sessionKeyDefining } from '../../config/sessions';
import { cacheSuccess, groupBy } from '../../core/collections';
import type { SessionHealth } from '../../core/health/health';
import { t } from '../../core/messages/l10n';
import type { Question } from '../../core/messages/question';
import { truthyItems, joinSentences } from '../../core/messages/text';
import { isByAnotherProgram, type Run } from '../../core/model/run';
import type { Clock } from '../../core/time/clock';
import { EPOCH, utcToWallTime, truncateToSecond, type Timestamp } from '../../core/time/time';
import {
  isAheadOfClock,
  isNewestTimeStray,
  maxSecondsBehindClock,
  provesSameZoneAsClock,
  collectZoneEvidence,
  zonesFitting,
  type ZoneEvidence,
} from '../../core/time/zone';
import { DatabaseClock } from '../../db/clock';
import type { JobDefinition } from '../../jobs/job';
import { resumesAtWatermark } from '../../logs/capabilities';
import { LogTable } from '../../logs/mapping/table';
import { readNewestRunsBySession } from '../../logs/read/newest';
import { Log } from '../workspace/log';
import { isWrittenOnlyByTidemark } from './own-session';

/** The limits on loading while a session's time zone is neither set in the config nor evident from its data. */
export interface UnconfirmedTimeZone {
  question: Question;
  /** How far behind the database's clock the timestamps could be, in seconds, in the worst possible time zone. */
  lag: number;
  /** True if no window is safe to load, however old it is. */
  refusesAll: boolean;
  /** True if the session is loaded past the clock of its source's database, so that it has no verdict either. */
  isAhead?: boolean;
  /** The time of the source's newest row, if known. A session loaded past it has no rows left to load. */
  newestRow?: Timestamp;
}

/** Lazily reads the newest rows of each session in a log. */
export type NewestRunsReader = () => Promise<Map<string, Run[]>>;

export const createNewestRunsReader = (log: Log): NewestRunsReader =>
  cacheSuccess(async () => readNewestRunsBySession(await log.describeTables(), undefined, ZONE_CHECK_ROWS_PER_SESSION));
/** How many of each session's newest log rows are compared with the database's clock to work out the time zone. */
const ZONE_CHECK_ROWS_PER_SESSION = 3;

/**
 * Returns the question that asks the user for the session's time zone, and the limits on loading until it is answered.
 * Undefined if the config or the data already gives the zone.
 */
export async function findTimeZoneQuestion(
  log: Log,
  health: SessionHealth,
  job: JobDefinition,
  all = createNewestRunsReader(log),
): Promise<UnconfirmedTimeZone | undefined> {
  const { source } = job;
  if (source?.statesZone) return undefined;
  if (!source?.readZoneEvidence) return findLogTimeZoneQuestion(log, health, job, all);

  const path = [
    'logs',
    log.name,
    'sessions',
    sessionKeyDefining('job', log.config, health.session),
    'job',
    'from',
    'timeZone',
  ];
  const clock = await new DatabaseClock(source.database, undefined).read();
  const ask = (times: ZoneEvidence, evidence: string) =>
    buildTimeZoneQuestion(
      {
        log: log.name,
        session: health.session,
        path,
        clock,
        times,
        evidence,
        text: t('In which time zone are the windows and the source of {session}?', { session: health.session }),
      },
      log.config.timeZone,
    );
  if (!(await source.readTraits()).zoned) {
    const evidence = await source.readZoneEvidence();
    if (provesSameZoneAsClock(evidence, clock)) return undefined;
    const question = ask(evidence, joinSentences(describeTimeZoneEvidence(evidence, clock), describeOnlyPastWindows()));
    return {
      question,
      lag: maxSecondsBehindClock(evidence, clock),
      refusesAll: false,
      isAhead: Boolean(health.watermark && isAheadOfClock(health.watermark, clock)),
      newestRow: evidence.newest ?? EPOCH,
    };
  }

  // The source's timestamps carry a zone, so its database reads window bounds as times in its own zone. That is right
  // only if the log's windows were written in that zone too.
  const logClock = await log.clock.read();
  if (await isWrittenOnlyByTidemark(log, health)) return undefined;
  if (logClock.zone === clock.zone) return findLogTimeZoneQuestion(log, health, job, all);
  const question = ask(
    {},
    t("Another program has written its windows, and the log's zone is not that of the source's database."),
  );
  return { question, lag: 0, refusesAll: true };
}

const describeOnlyPastWindows = () =>
  t('Until that is stated, Tidemark loads only windows that are over in every zone.');

async function findLogTimeZoneQuestion(
  log: Log,
  health: SessionHealth,
  job: JobDefinition,
  all: NewestRunsReader,
): Promise<UnconfirmedTimeZone | undefined> {
  const { main } = await log.describeTables();
  const clock = await log.clock.read();
  if (isLogTimeZoneKnown(log.config.timeZone, main, clock) || (await isWrittenOnlyByTidemark(log, health)))
    return undefined;

  // With "writes": "rows", Tidemark's rows cannot be told from the scheduler's. A run time that matches the database's
  // clock may then be Tidemark's own, so it does not prove which zone the scheduler uses.
  const { writesRows, stopsScheduler } = await log.getWriter();
  const mixed = writesRows && !stopsScheduler;
  let evidence = zoneEvidenceFromRuns(main, clock, health.newest, mixed);
  if (!mixed && !evidence.ahead && !provesSameZoneAsClock(evidence, clock))
    evidence = zoneEvidenceFromRuns(main, clock, [
      ...health.newest,
      ...[...(await all()).values()].flatMap((runs) => runs.slice(0, ZONE_CHECK_ROWS_PER_SESSION)),
    ]);
  if (provesSameZoneAsClock(evidence, clock)) return undefined;

  const refusesAll =
    (evidence.ahead !== undefined && writesRows) || Boolean(job.usesZone ?? (await job.source?.readTraits())?.zoned);
  const meanwhile = refusesAll ? t('Until that is stated, Tidemark loads nothing for it.') : describeOnlyPastWindows();
  const question = buildLogTimeZoneQuestion(
    log.name,
    clock,
    evidence,
    joinSentences(describeTimeZoneEvidence(evidence, clock), meanwhile),
    health.session,
  );
  return { question, lag: maxSecondsBehindClock(evidence, clock), refusesAll };
}

/**
 * Whether the log's time zone is known without looking at its rows: the config sets it, the column stores it, or the
 * log is an ODI-style one on Oracle, whose packages write the database's own time (SYSDATE).
 */
export function isLogTimeZoneKnown(timeZone: string | undefined, { fields, layout }: LogTable, clock: Clock): boolean {
  const bound = fields.end ?? fields.period ?? fields.watermark;
  return timeZone !== undefined || !bound?.isZoneless || Boolean(layout.guarded && !clock.zone);
}

/**
 * Compares the times in log rows that other programs wrote with the database's clock, to tell whether both use the same
 * time zone. With `boundsOnly`, the runs' start and end times can only disprove that, and window bounds must prove it.
 */
export function zoneEvidenceFromRuns(
  { fields, layout }: LogTable,
  clock: Clock,
  runs: Run[],
  boundsOnly = false,
): ZoneEvidence {
  const others = runs.filter(isByAnotherProgram);
  const stampsOf = (some: Run[]) =>
    some.flatMap((run) =>
      (['startedAt', 'endedAt'] as const).flatMap((field) => (fields[field]?.isZoneless && run[field]) || []),
    );
  const boundOf = ({ window }: Run) => (resumesAtWatermark(layout) ? window?.end : window?.start);
  const timeOf = (run: Run) => run.startedAt ?? run.endedAt ?? boundOf(run);
  const regular = [...groupBy(others, ({ session }) => session).values()].flatMap((own) => {
    const times = own.flatMap((run) => timeOf(run) ?? []).toSorted();
    return isNewestTimeStray(times) ? own.filter((run) => timeOf(run) !== times.at(-1)) : own;
  });
  const bounds = regular.flatMap((run) => boundOf(run) ?? []);
  const { newest } = collectZoneEvidence(clock, boundsOnly ? [] : stampsOf(regular), bounds);
  return { newest, ahead: collectZoneEvidence(clock, stampsOf(others)).ahead };
}

export function describeTimeZoneEvidence({ newest, ahead }: ZoneEvidence, { now }: Clock): string {
  if (ahead)
    return t("A run is stamped {time}, but the database's clock shows only {now}.", {
      time: truncateToSecond(ahead),
      now: truncateToSecond(now),
    });
  return newest
    ? t("Its newest time is {time}, and the database's clock shows {now}.", {
        time: truncateToSecond(newest),
        now: truncateToSecond(now),
      })
    : t("It has no recent time to hold against the database's clock.");
}

export function buildLogTimeZoneQuestion(
  log: string,
  clock: Clock,
  times: ZoneEvidence,
  evidence: string,
  session?: string,
): Question {
  return buildTimeZoneQuestion({
    log,
    session,
    path: ['logs', log, 'timeZone'],
    clock,
    times,
    evidence,
    text: t('In which time zone are the times of the log {log} written?', { log }),
  });
}

function buildTimeZoneQuestion(
  {
    log,
    session,
    path,
    clock,
    times,
    evidence,
    text,
  }: {
    log: string;
    session?: string;
    path: string[];
    clock: Clock;
    times: ZoneEvidence;
    evidence: string;
    text: string;
  },
  likely?: string,
): Question {
  const own = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = new Set(
    truthyItems([clock.zone, likely, own, 'UTC']).map((zone) => (zone === 'Etc/UTC' ? 'UTC' : zone)),
  );
  const answers = zonesFitting(times, clock, [...zones]).map((zone) => ({
    label: t('{zone}, where it is {time} now', { zone, time: utcToWallTime(clock.utc, zone).slice(0, 16) }),
    path,
    value: zone,
  }));
  return {
    id: path.join('.'),
    fact: 'timeZone',
    log,
    sessions: truthyItems([session]),
    text,
    evidence,
    answers,
    zonePath: path,
  };
}

import { allUpstreamSessions, directUpstreamSessions } from '../../config/links';
import { getOrCreate } from '../../core/collections';
import { predictNextSchedulerRun, type NextSchedulerRun } from '../../core/health/forecast';
import { assessSessionHealth, type SessionHealthInput } from '../../core/health/assess';
import { compareByUrgency, withOpenFact, type SessionHealth } from '../../core/health/health';
import { catchReadFailure, doubtOf, ReadFailure, type ValueOrReadFailure } from '../../core/health/read';
import { mergeDuplicateQuestions, type Question } from '../../core/messages/question';
import { truthyItems } from '../../core/messages/text';
import type { LogSummary } from '../../core/model/run';
import { sessionKeyOf, sessionIdOf } from '../../core/model/session';
import type { Clock } from '../../core/time/clock';
import type { Interval } from '../../core/time/interval';
import { timer } from '../../db/timer';
import { hasWindows } from '../../logs/capabilities';
import { OdiRunLookup } from '../../logs/odi/evidence';
import { summarizeNewestRows } from '../../logs/read/log-summary';
import type { WriteRestrictions } from '../../logs/write/writer';
import { listOpenQuestions } from '../questions';
import { findMovedDatabaseQuestions } from '../questions/history';
import { findHolidayQuestions } from '../questions/holidays';
import { findLatenessQuestion } from '../questions/lateness';
import { findTimeOffQuestion } from '../questions/time-off';
import { Log } from '../workspace/log';
import { DeadlineForecaster, hasDeadlines } from './deadlines';
import { needsEarlierRuns, needsUsualRuns } from './earlier-runs';
import { gatherHealthEvidence, readLogSnapshot, type LogSnapshot } from './evidence';
import { describeEmptyLog, findWhyRowsAreExpected, seenSessionsOf } from './no-rows';
import { findMissingSteps } from './missing-steps';
import { checkZoneOfVerdicts, type AssessedSession } from './zone';
import { LogSummaryCache } from './log-summary-cache';
import { UpstreamResolver } from './links';
import type { LinkedSession } from './load-times';
import { VolumeChecker } from '../volume/check';

export interface SessionReport extends SessionHealth {
  /** Changes whenever the session's rows or history may have changed. Callers use it to invalidate their caches. */
  revision: number;
  restrictions: WriteRestrictions;
  /** Tidemark does not write the log, so a stuck run is dismissed and not deleted. */
  keepsStuckRows: boolean;
  /**
   * What the external scheduler will do next. Set only for ODI-style window logs, whose scheduler's rules are known.
   */
  forecast?: NextSchedulerRun;
}

export interface LogReport {
  log: string;
  clock: Clock;
  /** Sorted by urgency: sessions that need attention first, muted sessions last. */
  sessions: SessionReport[];
  /** Problems of the log as a whole, or shared by several sessions. */
  problems: string[];
  /** Set if the log lists no session at all, which is no proof that all is well: the reason, as far as it is known. */
  whyEmpty?: string;
  questions: Question[];
  restrictions: WriteRestrictions;
}

export interface InspectOptions {
  /** The names of the sessions to inspect. Default: all. */
  only?: string[];
  /** Limits the `only` sessions to this time range. For a session with too many gaps and failures to read at once. */
  range?: Interval;
  /** Ignore the cache and read everything again, which also detects changes to old rows. */
  full?: boolean;
  /**
   * How far upstream to read. `direct` finds the windows that wait for upstream data. `all` also finds every window
   * that an upstream reload has made stale. Only `all` is a whole verdict, so only it checks row counts too.
   */
  upstream?: 'none' | 'direct' | 'all';
  /** If true, the report omits the open questions that only a write rests on, which can be slow to find. */
  skipQuestions?: boolean;
  /** Keeps on this machine what the log showed, so that a later read notices rows that have vanished. */
  remember?: boolean;
  /** If nothing is cached yet, this is called first with a quick, preliminary report built from the newest rows. */
  early?: (report: LogReport) => void;
}

/** Rows per session for the quick first report: a running row, Tidemark's own lock row and the last done row. */
const QUICK_REPORT_ROWS_PER_SESSION = 3;
/**
 * How long the user's unanswered config questions are cached. They seldom change, and finding them can scan a table.
 */
const OPEN_QUESTIONS_CACHE_TTL_MS = 60_000;

/** Reads a log's health. Caches each session, and rereads a session in full only when it shows a sign of change. */
export class LogHealthInspector {
  private readonly logSummaries = new LogSummaryCache();
  private readonly odi: OdiRunLookup | undefined;
  private readonly links: UpstreamResolver;
  private readonly volume: VolumeChecker;
  private readonly deadlines: DeadlineForecaster;
  /** One inspector per log name, which reads the upstream sessions that this inspector's own report does not cover. */
  private readonly upstreamInspectors = new Map<string, LogHealthInspector>();
  private cachedQuestions: { at: number; questions: Question[] } | undefined;

  constructor(private readonly log: Log) {
    this.odi = log.odi && new OdiRunLookup(log.odi);
    this.links = new UpstreamResolver(log.workspace.config);
    this.volume = new VolumeChecker(log);
    this.deadlines = new DeadlineForecaster(log.workspace.config);
  }

  /** Drops the cached data of a session, so that the next report reads it in full. */
  invalidateSession(session: string): void {
    this.logSummaries.invalidateSession(session);
    this.cachedQuestions = undefined;
    for (const other of this.upstreamInspectors.values()) other.logSummaries.invalidateSession(session);
  }

  async inspect(options: InspectOptions = {}): Promise<LogReport> {
    const report = await this.withUnusualWindows(await this.readReportWithUpstream(options), options);
    if (options.skipQuestions) return report;
    const { log, cachedQuestions } = this;
    const fresh =
      cachedQuestions &&
      !options.full &&
      !options.only &&
      timer.elapsed() - cachedQuestions.at < OPEN_QUESTIONS_CACHE_TTL_MS;
    const questions = fresh ? cachedQuestions.questions : await listOpenQuestions(log, report.sessions, !options.only);
    if (!fresh && !options.only) this.cachedQuestions = { at: timer.elapsed(), questions };
    const moved = await findMovedDatabaseQuestions(log).catch(() => []);
    return { ...report, questions: mergeDuplicateQuestions([...moved, ...questions, ...report.questions]) };
  }

  private async withUnusualWindows(report: LogReport, { upstream = 'all', full }: InspectOptions): Promise<LogReport> {
    if (upstream !== 'all') return report;
    const sessions = await this.volume.addUnusualWindows(report.sessions, report.clock.now, full);
    return { ...report, sessions: sessions.toSorted(compareByUrgency) };
  }

  private async readReportWithUpstream(options: InspectOptions): Promise<LogReport> {
    const { upstream = 'all' } = options;
    if (upstream === 'none') return this.readReportWithoutUpstream(options);
    const report = await this.readReportWithoutUpstream(options, this.links);
    const { workspace } = this.log;
    const { logs } = workspace.config;
    const before =
      upstream === 'all'
        ? allUpstreamSessions(logs, report.sessions)
        : report.sessions.flatMap((id) => directUpstreamSessions(logs, id));
    if (before.length === 0 && !report.sessions.some(({ deadline }) => deadline)) return report;

    const members = new Map<string, ValueOrReadFailure<LinkedSession>>(this.linkedSessionsOf(report));
    const absent = before.filter((id) => !members.has(sessionKeyOf(id)));
    const read = async (name: string) => {
      const other = getOrCreate(this.upstreamInspectors, name, () => new LogHealthInspector(workspace.log(name)));
      const ids = absent.filter(({ log }) => log === name);
      const found = await catchReadFailure(
        other.readReportWithoutUpstream({ only: ids.map(({ session }) => session), full: options.full }),
      );
      const all =
        found instanceof ReadFailure
          ? ids.map((id) => [sessionKeyOf(id), found] as const)
          : other.linkedSessionsOf(found);
      for (const [key, member] of all) members.set(key, member);
    };
    await Promise.all([...new Set(absent.map(({ log }) => log))].map(read));
    const order = new Map([...before, ...report.sessions].map((id) => [sessionKeyOf(id), sessionIdOf(id)]));
    const resolved = await this.links.addWaitingAndStaleWindows([...order.values()], members);
    const linked = report.sessions.map((each) => ({ ...each, ...resolved.get(sessionKeyOf(each)) }));
    const sessions = upstream === 'all' ? await this.deadlines.addForecasts(linked, members, resolved) : linked;
    return { ...report, sessions: sessions.toSorted(compareByUrgency) };
  }

  private linkedSessionsOf({ sessions, clock }: LogReport): [string, LinkedSession][] {
    return sessions.map((health) => [sessionKeyOf(health), { log: this.log, health, clock }]);
  }

  /**
   * Builds the report from each session's own rows and history. If `links` is given, also starts the queries that
   * compare sessions with their upstream ones, so that the caller gets their results sooner.
   */
  private async readReportWithoutUpstream(
    { only, range, full = false, early, remember }: InspectOptions,
    links?: UpstreamResolver,
  ): Promise<LogReport> {
    const { log, logSummaries } = this;
    let tables = await log.describeTables(full);
    const mayHaveChanged = async () => tables.codesMismatch ?? (await tables.main.facts.hasRolledOver?.());
    if (!logSummaries.isEmpty && (await mayHaveChanged())) tables = await log.describeTables(true);
    if (early && logSummaries.isEmpty)
      early(await this.buildLogReport(await readLogSnapshot(log, tables, only, QUICK_REPORT_ROWS_PER_SESSION), false));

    const read = async () => {
      const fresh = await readLogSnapshot(log, tables, only);
      await logSummaries.update(log, fresh, { range, full, isWholeLog: !only });
      return fresh;
    };
    let snapshot = await read();
    if (log.noteUnknownCodes(tables, logSummaries.unknownCodesOf(snapshot.newest.keys()))) {
      this.cachedQuestions = undefined;
      tables = await log.describeTables();
      snapshot = await read();
    }
    links?.prefetchComparisons(
      log.name,
      tables.main,
      new Map([...snapshot.newest.keys()].map((name) => [name, logSummaries.revisionOf(name)])),
    );

    const report = await this.buildLogReport(snapshot, true, !range);
    logSummaries.watchHoles(report.sessions);
    if (remember) {
      const seen = new Map(report.sessions.map((each) => [each.session, each.seen]));
      seenSessionsOf(log, tables).save([...snapshot.newest.keys()].map((name) => [name, seen.get(name)]));
    }
    return report;
  }

  /** Builds the log's report. With `whole` false, builds a quick one from only the newest rows and the history. */
  private async buildLogReport(snapshot: LogSnapshot, whole: boolean, compares = false): Promise<LogReport> {
    const { log } = this;
    const { tables, newest, clock } = snapshot;
    const odi = whole ? this.odi : undefined;
    const logSummaries = new Map(
      [...newest].map(([name, runs]) => [
        name,
        (whole && this.logSummaries.logSummaryOf(name)) || summarizeNewestRows(runs, tables.main.traits.get(name)),
      ]),
    );
    const evidence = await gatherHealthEvidence(log, snapshot, logSummaries, { whole, compares, odi });
    const all = await this.assessSessions(snapshot, evidence, whole);
    // A session that was listed only for its vanished rows is gone once a user has accepted that.
    const assessed = all.filter(
      ({ evidence: { session }, health }) => !snapshot.rowless.includes(session) || health.seen,
    );
    const zone = whole ? checkZoneOfVerdicts(log, tables.main, clock, assessed) : undefined;
    const { restrictions, writesRows } = await log.readWriteRestrictions();
    const hasForecast = log.layout.guarded && hasWindows(log.layout);
    const findOpenFact = (health: SessionHealth, logSummary: LogSummary) => {
      const ofZone = zone?.openFacts.get(health.session);
      if (ofZone) return doubtOf(ofZone, zone?.question ? 'answerQuestion' : 'editLog');
      const ofRows = findWhyRowsAreExpected(log, health, logSummary);
      return ofRows ? doubtOf(ofRows, 'setUpJob') : undefined;
    };
    const sessions = assessed.map(({ evidence: { session, logSummary }, health }): SessionReport => ({
      ...withOpenFact(health, findOpenFact(health, logSummary)),
      revision: this.logSummaries.revisionOf(session),
      restrictions,
      keepsStuckRows: !writesRows,
      forecast: hasForecast ? predictNextSchedulerRun(logSummary.newest, clock.now, health.grid) : undefined,
    }));
    const shared = sessions.flatMap(({ doubts, problems, muted }) =>
      doubts.filter((doubt) => !muted && !problems.includes(doubt)),
    );
    return {
      log: log.name,
      clock,
      restrictions,
      sessions: sessions.toSorted(compareByUrgency),
      problems: [...new Set(truthyItems([snapshot.rowsHidden, ...shared, ...snapshot.strayRows]))],
      whyEmpty: sessions.length === 0 ? (snapshot.rowsHidden ?? describeEmptyLog()) : undefined,
      questions: whole
        ? truthyItems([
            zone?.question,
            findLatenessQuestion(log.name, sessions),
            ...sessions.map(findTimeOffQuestion),
            ...findHolidayQuestions(log.name, log.config, sessions),
          ])
        : [],
    };
  }

  /** Assesses each session, and again those for which more is worth reading: earlier runs, other steps, or ODI. */
  private async assessSessions(
    { tables, clock, isWholeLog }: LogSnapshot,
    gathered: SessionHealthInput[],
    whole: boolean,
  ): Promise<AssessedSession[]> {
    const byNewestRows = gathered.map(assess);
    if (!whole) return byNewestRows;
    const unsettled = byNewestRows.flatMap(({ evidence, health }) =>
      needsEarlierRuns(health, evidence.schedule) ? health.session : [],
    );
    const odd = byNewestRows.flatMap(({ health }) => (needsUsualRuns(health, tables) ? health.session : []));
    const read = await this.logSummaries.readEarlierRuns(tables, [...unsettled, ...odd]);
    const byRows = byNewestRows.map((each) => {
      const { evidence } = each;
      const earlierRuns = read.get(evidence.session);
      if (!earlierRuns) return each;
      const earlier = unsettled.includes(evidence.session) ? earlierRuns : undefined;
      return assess({ ...evidence, earlierRuns, logSummary: { ...evidence.logSummary, earlier } });
    });
    const healths = byRows.map(({ health }) => health);
    const failures =
      this.odi &&
      (await catchReadFailure(this.odi.readLatestFailures(healths, hasDeadlines(this.log.workspace.config))));
    const missingSteps = await findMissingSteps(tables, healths, clock, isWholeLog);
    return byRows.map((each) => {
      const reported = failures instanceof ReadFailure ? failures : failures?.get(each.health.session);
      const isMissingStep = missingSteps.has(each.health.session);
      return reported || isMissingStep ? assess({ ...each.evidence, reported, isMissingStep }) : each;
    });
  }
}

const assess = (evidence: SessionHealthInput): AssessedSession => ({ evidence, health: assessSessionHealth(evidence) });

/** Reads one session's health without any cache. Every plan starts from such a report. */
export async function inspectSession(
  log: Log,
  name: string,
  options: Pick<InspectOptions, 'range' | 'upstream'> = {},
): Promise<SessionReport> {
  const [session] = (await new LogHealthInspector(log).inspect({ ...options, only: [name], skipQuestions: true }))
    .sessions;
  if (!session) throw new Error(`No report was made for ${name}.`);
  return session;
}

/** Reads a session's health from its own rows and history only, so no window shows as waiting or stale. */
export const inspectWithoutUpstream = (log: Log, name: string, range?: Interval): Promise<SessionReport> =>
  inspectSession(log, name, { range, upstream: 'none' });

// Judges a session's health from all that was read of it.
import { followAcknowledgement } from './ack-end';
import type { Clock } from '../time/clock';
import { findUnacceptedProblems, listStandingRuns, type UnrepairableProblem } from './concerns';
import { withDeadline } from './deadline/deadline';
import type { ErrorInfo } from '../messages/errors';
import type { WindowFailure } from '../model/history';
import {
  makeRunProcessFinder,
  runningRowFromLease,
  withoutAttemptInProgress,
  type LeaseHolderStatus,
} from './lease-runs';
import { describeOpenLateness } from './lateness';
import { findRowProblems } from './row-problems';
import { EMPTY_HISTORY_SUMMARY, type HistorySummary } from './notes';
import { recallOverwrittenFailures } from './overwritten-failure';
import { applyHistoryCorrections } from './corrections';
import type { SessionProgress, SessionProgressInput } from './progress';
import { doubtOf, ReadFailure, type ValueOrReadFailure } from './read';
import { findPassedOverRun, watermarkOf, type LogSummary, type Run } from '../model/run';
import { type SessionSchedule, type SessionId, secondsUntilRunIsStuck } from '../model/session';
import { assessActiveRuns, isWaitingItsTurn, runQueueOf, type RunProcessInfo } from './stuck';
import { findOverdueFirstRun } from './standstill';
import { findTimeSinceDueStep } from './missing-step';
import { describeStoppedTitle, findStoppedTitles } from './stopped-titles';
import { withOwnTimetable } from './own-timetable';
import { withSwitchedOff } from './switched-off';
import { measureUsualTimes } from './usual-time';
import { findUnusualRemarks } from './unusual-remark';
import { compareWithSeenRows, type RowComparison, type SeenRows } from './vanished';
import { truncateList, truthyItems } from '../messages/text';
import { MAX_PROBLEMS_SHOWN, SESSION_STATES, showsRecovery, type SessionHealth, type SessionState } from './health';

/** All that was read to judge a session's health. A part whose read failed is a `ReadFailure`. */
export interface SessionHealthInput extends SessionId {
  logSummary: LogSummary;
  /** The runs before the newest ones. Read only where those leave a doubt. */
  earlierRuns?: Run[];
  /** The last run of its job has left this step out. */
  isMissingStep?: boolean;
  schedule: SessionSchedule;
  clock: Clock;
  computeProgress(this: void, input: SessionProgressInput): SessionProgress;
  /** An error message, if the status codes in the config do not match those in the log table. */
  codesMismatch: string | undefined;
  /** An error message, if the database hides the log's rows from this login. */
  rowsHidden?: string;
  /** What an earlier read showed of the session's rows. */
  seen?: SeenRows;
  notes: ValueOrReadFailure<HistorySummary>;
  lease: ValueOrReadFailure<LeaseHolderStatus | undefined>;
  /** The clock of the database that the session loads from. Undefined if it is not needed to judge lateness. */
  dataClock: ValueOrReadFailure<Clock | undefined>;
  /**
   * For each running row: the process that is running it, and whether it is alive. There is one map for each source of
   * that information, such as Tidemark's history or the scheduler.
   */
  runners: ValueOrReadFailure<ReadonlyMap<Run, RunProcessInfo>>[];
  /** A failed run that is missing from the log table, but that the scheduler's own records (such as ODI's) show. */
  reported: ValueOrReadFailure<WindowFailure | undefined>;
}

export function assessSessionHealth(evidence: SessionHealthInput): SessionHealth {
  const { codesMismatch } = evidence;
  const analysis = analyseLogAndHistory(evidence);
  const { logSummary, notes, newest, active, concerns, rowProblems } = analysis;
  const { failed, missing, due, future: _future, ...progress } = analysis.progress;
  const problems = [...new Set([...rowProblems.messages, ...concerns.map(({ text }) => text)])];
  const stuck = active.filter((run) => run.stuck).length;
  const waiting = active.filter(isWaitingItsTurn).length;
  // If the status codes are misconfigured or the days off cannot be read, a gap may not really be missing data.
  const holesKnown = !codesMismatch && typeof evidence.schedule.except !== 'string';
  const counts = { stuck, failed, missing: holesKnown ? missing : 0, due, waiting, stale: 0 };
  const state = worstSessionState(analysis, counts);
  const isWell = logSummary.complete && showsRecovery(state, active.length > stuck);
  const { ack, seen } = followAcknowledgement(notes.ack, evidence, analysis.comparison.seen, isWell);
  return {
    log: evidence.log,
    session: evidence.session,
    title: newest.find((run) => run.title)?.title,
    state,
    muted: evidence.schedule.muted,
    counts,
    waits: [],
    waiting: [],
    stale: [],
    unusual: [],
    reruns: notes.reruns,
    openEndedLoads: notes.openEndedLoads,
    accepted: notes.accepted,
    ack,
    active,
    newest,
    usualSeconds: analysis.usual.ofAnyRun,
    mismatches: notes.mismatches,
    skips: notes.skips,
    loaded: notes.loaded,
    partial: notes.partial,
    rolledBack: notes.rolledBack,
    historyDoubt: whyHistoryIsUnreliable(evidence.notes, concerns),
    loggedWatermark: watermarkOf(evidence.logSummary),
    corrections: analysis.corrections,
    doubts: analysis.doubts,
    openFacts: analysis.openFacts,
    mendable: analysis.mendable,
    concerns,
    problems: truncateList(problems, MAX_PROBLEMS_SHOWN),
    watermarkError: watermarkErrorOf(
      codesMismatch ?? evidence.rowsHidden,
      rowProblems.futureRow ?? analysis.comparison.whyWatermarkIsLost,
    ),
    seen,
    cut: logSummary.cut ?? false,
    complete: logSummary.complete,
    // This spread comes last because V8 builds the object many times more slowly when a spread comes first.
    ...progress,
  };
}

/** Replaces each input that could not be read with an empty value, and collects the error messages. */
function replaceFailedReads(evidence: SessionHealthInput) {
  const readFailures: ErrorInfo[] = [];
  const valueOr = <T>(read: ValueOrReadFailure<T>, fallback: T): T => {
    if (!(read instanceof ReadFailure)) return read;
    readFailures.push(read.error);
    return fallback;
  };
  const history = valueOr(evidence.notes, EMPTY_HISTORY_SUMMARY);
  const reported = valueOr(evidence.reported, undefined);
  const recorded = reported ? { ...history, failures: [...history.failures, reported] } : history;
  const dataClock = valueOr(evidence.dataClock, undefined);
  const runners = evidence.runners.map((each) => valueOr(each, new Map<Run, RunProcessInfo>()));
  const lease = valueOr(evidence.lease, undefined);
  const { except } = evidence.schedule;
  const daysOff = valueOr(
    typeof except === 'string' ? new ReadFailure(doubtOf(except, { setting: 'except' })) : except,
    undefined,
  );
  return { recorded, dataClock, runners, lease, schedule: { ...evidence.schedule, except: daysOff }, readFailures };
}

/** Combines the log's rows with history, and derives the active runs, the progress and the problems from them. */
function analyseLogAndHistory(evidence: SessionHealthInput) {
  const { session, clock, codesMismatch } = evidence;
  const { recorded, dataClock, runners, lease, schedule, readFailures } = replaceFailedReads(evidence);
  const recalled = recallOverwrittenFailures(evidence.logSummary, evidence.seen?.failedRuns);
  const { logSummary, corrections } = applyHistoryCorrections(recalled.logSummary, recorded.correctingEntries);

  const running = [
    ...logSummary.others.filter((run) => run.state === 'running'),
    ...runningRowFromLease(session, lease, recorded),
  ];
  const newest = logSummary.newest.filter((run) => !run.isGuard && !isPlanned(run, clock));
  const usual = measureUsualTimes(newest, evidence.earlierRuns, schedule);
  const active = assessActiveRuns(
    running,
    clock,
    (run) => {
      const usualSeconds = usual.ofRun(run);
      const longer = Math.max(usualSeconds ?? 0, usual.median ?? 0);
      return { usualSeconds, stuckAfter: secondsUntilRunIsStuck(schedule, longer) };
    },
    makeRunProcessFinder(lease, recorded, runners),
    runQueueOf(logSummary),
  );
  const notes = withoutAttemptInProgress(recorded, lease, active);
  const hasRun = newest.some((run) => run.state !== 'idle') || corrections.runs.length > 0;
  const input = { logSummary, schedule, notes, clock, dataClock, active };
  const computed = withSwitchedOff(withOwnTimetable(evidence.computeProgress(input), input), logSummary);
  const awaitsFirstRun =
    !hasRun && active.length === 0 && !computed.late && !computed.watermark && computed.lateness !== 'on demand';
  const waited = evidence.isMissingStep
    ? computed.behindSeconds || findTimeSinceDueStep(newest, clock)
    : awaitsFirstRun && findOverdueFirstRun(logSummary, schedule, computed.grid, clock);
  const progress = withDeadline(
    waited ? { ...computed, late: true, lateness: 'inferred', behindSeconds: waited } : computed,
    input,
  );

  // Without history, it is not known whether a repair has removed the rows.
  const comparison: RowComparison =
    evidence.notes instanceof ReadFailure || codesMismatch
      ? { seen: evidence.seen }
      : compareWithSeenRows(
          isJudgedWithoutRows(logSummary, progress) ? undefined : evidence.seen,
          evidence.logSummary,
          progress,
          notes.lastRemoval,
        );
  const concerns = codesMismatch
    ? []
    : findUnacceptedProblems(logSummary, evidence.logSummary.done, progress, notes, clock, evidence.earlierRuns);
  if (comparison.concern) concerns.push(comparison.concern);
  const runs = [...newest, ...(evidence.earlierRuns ?? [])];
  const withRemarks = !codesMismatch && newest.some(({ remark }) => remark) ? listStandingRuns(newest, notes) : [];
  const { remark, concerns: ofRemarks } = findUnusualRemarks(withRemarks, runs, evidence.seen?.remark);
  concerns.push(...ofRemarks.filter(({ key }) => !notes.accepted.includes(key)));
  const stopped = findStoppedTitles(runs, evidence.seen?.stopped ?? [], schedule, clock).filter(
    (each) => !notes.accepted.includes(describeStoppedTitle(each).key),
  );
  if (logSummary.complete && !progress.inactive) concerns.push(...stopped.map(describeStoppedTitle));
  comparison.seen &&= {
    ...comparison.seen,
    remark,
    stopped: unlessEmpty(stopped),
    failedRuns: unlessEmpty(recalled.failures),
  };
  const rowProblems = findRowProblems(logSummary, progress, !codesMismatch);
  const reasons = truthyItems([
    codesMismatch && doubtOf(codesMismatch, 'editLog'),
    evidence.rowsHidden && doubtOf(evidence.rowsHidden, 'editConnection'),
    ...readFailures,
    notes.doubt && doubtOf(notes.doubt, notes.doubtRemedy ?? []),
    dataClock?.note && doubtOf(dataClock.note, dataClock.lagHidden ? { setting: 'settle' } : 'setUpJob'),
    ...rowProblems.doubts.map((text) => doubtOf(text, 'editLog')),
  ]);
  const doubts = [...new Set(reasons.map(({ message }) => message))];
  const isLatenessOpen = progress.lateness === 'open' && logSummary.complete && hasRun && active.length === 0;
  const openFacts = isLatenessOpen ? [describeOpenLateness()] : [];
  const mendable = [...reasons, ...openFacts.map((text) => doubtOf(text, 'answerQuestion'))];
  const findings = { concerns, comparison, rowProblems, doubts, openFacts, mendable };
  return { logSummary, corrections, newest, hasRun, usual, active, notes, progress, ...findings };
}

/** A row that a scheduler has made ahead for a run whose time has not come. */
const isPlanned = ({ state, startedAt = '' }: Run, { now }: Clock) => state === 'idle' && startedAt > now;

const unlessEmpty = <T>(list: T[]) => (list.length > 0 ? list : undefined);

/** A scheduler purges the runs of the jobs that it lists. One that is then inactive or late is not taken to have recovered. */
const isJudgedWithoutRows = ({ listing, newest }: LogSummary, { inactive, late }: SessionProgress) =>
  listing !== undefined && newest.length === 0 && (inactive !== undefined || late);

function worstSessionState(
  analysis: ReturnType<typeof analyseLogAndHistory>,
  counts: SessionHealth['counts'],
): SessionState {
  const { logSummary, newest, hasRun, active, notes, progress, concerns, doubts, openFacts } = analysis;
  const applies: Record<SessionState, boolean> = {
    stuck: counts.stuck > 0,
    failed: counts.failed > 0,
    missing: counts.missing > 0,
    differs: notes.mismatches.length > 0,
    stale: false,
    unusual: false,
    waiting: counts.waiting > 0 || findPassedOverRun(newest) !== undefined,
    inactive: progress.inactive !== undefined,
    overlaps: concerns.some(({ state }) => state === 'overlaps'),
    unknown: doubts.length + openFacts.length > 0 || concerns.some(({ state }) => state === 'unknown'),
    late: progress.late,
    'at-risk': false,
    reading: !logSummary.complete,
    running: active.length > counts.waiting,
    healthy: hasRun,
    empty: true,
  };
  return SESSION_STATES.find((state) => applies[state]) ?? 'empty';
}

function whyHistoryIsUnreliable(
  notes: ValueOrReadFailure<HistorySummary>,
  concerns: UnrepairableProblem[],
): string | undefined {
  if (notes instanceof ReadFailure) return notes.why;
  return notes.doubt ?? concerns.find(({ key }) => key.startsWith('history '))?.text;
}

function watermarkErrorOf(inConfig: string | undefined, inRows: string | undefined): ErrorInfo | undefined {
  if (inConfig) return { code: 'config', message: inConfig };
  return inRows ? { code: 'attention', message: inRows } : undefined;
}

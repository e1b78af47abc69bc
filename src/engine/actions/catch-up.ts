import type { SessionHealth } from '../../core/health/health';
import {
  fromErrorInfo,
  usageError,
  toErrorInfo,
  TidemarkError,
  unansweredQuestionError,
} from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import type { Question } from '../../core/messages/question';
import { joinSentences, truthyItems } from '../../core/messages/text';
import type { PlannedWindow } from '../../core/model/plan';
import type { Clock } from '../../core/time/clock';
import { boundingInterval, formatInterval } from '../../core/time/interval';
import { addSeconds, type Time } from '../../core/time/time';
import { hasWindows } from '../../logs/capabilities';
import { firstStartRequiredError } from '../../logs/write/writer';
import type { SessionReport } from '../health/inspect';
import { refuseIfRunningOrStuck, refuseIfHealthUnknown, refuseIfHistoryUncertain } from '../health/refusals';
import { performCatchUp, secondsToWaitAfterWindowEnd, type CatchUpRequest } from '../load/catch-up';
import { DueWindowCalculator } from '../load/complete';
import { createSessionJob, type SessionJob } from '../load/job';
import { refuseUnstatedPeriod } from '../load/period';
import { refuseIfDoneCodeUnknown } from '../questions/status';
import type { UnconfirmedTimeZone } from '../questions/zone';
import { Log } from '../workspace/log';
import { checkFirstLoadAndListWarnings } from '../workspace/new-session';
import { createPlan, nothingToDoPlan, type Action, type PlanDetails } from './action';
import { countHolesBehindWatermark, planHoleWindows } from './holes';
import { assessLoadRisks } from './load-risks';
import type { Plan } from './plan';

/** The Catch Up action: loads a session's windows from its watermark up to now, until none is due. */
export const catchUpAction: Action<CatchUpRequest, CatchUpRequest> = {
  kind: 'catch-up',

  whyNotAllowed(log, health) {
    const { session, restrictions } = health;
    if (!hasWindows(log.layout, health)) return t('{session} has no windows to catch up. Run it instead.', { session });
    return log.jobsOf(session)[0]?.logsItself ? undefined : (restrictions['catch-up'] ?? restrictions.load);
  },

  isInapplicable: (log, health) => !hasWindows(log.layout, health),
  hasWorkFor: (log, { session, inactive }) => !inactive && log.jobsOf(session).length > 0,
  // With only a "rerunJob", due windows are the scheduler's to load, and are no trouble until they are late.
  isOverdueFor: (log, { session, late, counts, undated }) =>
    hasWindows(log.layout, { undated }) && (late || (counts.due > 0 && Boolean(log.sessionSettings(session).job))),

  plan: planSessionCatchUp,

  limitPlanToWindows: (plan, windows) => ({
    ...plan,
    windows,
    title: formatCatchUpTitle(plan.session, windows),
    effect: describeCatchUpEffect(windows),
    question: undefined,
    instructions: { ...plan.instructions, until: boundingInterval(windows).end },
  }),

  requestToResume: ({ instructions }) => instructions,

  perform: performCatchUp,
};

/** What a catch-up would load if it ran now. */
interface CatchUpBacklog {
  /** Where loading starts. May be undefined for a job that picks its own windows, such as an ODI package. */
  start: Time | undefined;
  gaps: PlannedWindow[];
  due: PlannedWindow[];
  clock: Clock;
  /** The unanswered question about the session's time zone. Set only if an answer could let more windows load. */
  question: Question | undefined;
}

async function planSessionCatchUp(
  log: Log,
  health: SessionReport,
  request: CatchUpRequest,
): Promise<Plan<CatchUpRequest>> {
  const { session, watermark } = health;
  const job = await createSessionJob(log, session, 'main');
  refuseUnstatedPeriod(log, health);
  refuseIfRunningOrStuck(health);
  await refuseIfDoneCodeUnknown(log, health);
  if (health.watermarkError) throw fromErrorInfo(health.watermarkError);
  const start = watermark ?? (job.picksWindow ? undefined : log.sessionSettings(session).firstStart);
  if (!start && !job.picksWindow) throw firstStartRequiredError(session);

  let clock: Clock;
  try {
    clock = await log.dataClock(session).read();
  } catch (error) {
    return createPlan(log, session, 'catch-up', request, {
      title: t('Catch up {session}, whose source cannot be read', { session }),
      fault: toErrorInfo(error),
      jobs: [job.description],
      next: t('The failure is put on record.'),
    });
  }

  const source = await DueWindowCalculator.forSession(log, health, job);
  // The real load may first wait for the current second to end, so list the windows that will be due after that wait.
  const reading = source.waitsForNextSecond(clock)
    ? advanceClock(clock, await secondsToWaitAfterWindowEnd(log))
    : clock;
  const gaps = request.gaps ? planHoleWindows(log, health, request.until) : [];
  const due = start ? await source.listDueWindows(start, reading, request.until) : [];
  const zone = start
    ? await findBlockingUnconfirmedZone(source, health, due.at(-1)?.end ?? start, reading, request.until)
    : undefined;
  const backlog = { start, gaps, due, clock, question: zone?.question };

  if (start && gaps.length + due.length === 0) return nothingDuePlanOrThrow(log, health, request, backlog);
  const details = await (job.picksWindow ? buildPackagePlanDetails : buildLoadPlanDetails)(
    log,
    health,
    job,
    request,
    backlog,
  );
  return createPlan(log, session, 'catch-up', request, details);
}

/**
 * Returns the "nothing is due" plan. Throws instead if windows may still be due: the time zone is unconfirmed, a read
 * failed, or the source's clock reports a problem.
 */
function nothingDuePlanOrThrow(
  log: Log,
  health: SessionReport,
  request: CatchUpRequest,
  { start, clock, question }: CatchUpBacklog,
): Plan<never> {
  const { session } = health;
  if (question)
    throw unansweredQuestionError(
      t('{session} is loaded to {time}, and no further.', { session, time: start }),
      question,
    );
  if (request.gaps) refuseIfHealthUnknown(health);
  if (clock.note)
    throw new TidemarkError(
      'attention',
      joinSentences(t('{session} can load nothing past {time}.', { session, time: start }), clock.note),
    );
  return nothingToDoPlan(
    log,
    session,
    'catch-up',
    t('{session} has nothing due: it is loaded to {time}.', { session, time: start }),
  );
}

async function buildLoadPlanDetails(
  log: Log,
  health: SessionReport,
  job: SessionJob,
  request: CatchUpRequest,
  backlog: CatchUpBacklog,
): Promise<PlanDetails> {
  const { gaps, due, clock, question } = backlog;
  const windows = [...gaps, ...due];
  const warnings = await checkFirstLoadAndListWarnings(log, health);
  const assessment = await assessLoadRisks(log, health, job, windows);
  return {
    ...assessment,
    title: formatCatchUpTitle(health.session, windows),
    choice: 'last',
    question,
    warnings: [
      ...warnings,
      ...assessment.warnings,
      clock.note,
      question && joinSentences(question.text, question.evidence),
    ],
    evidence: truthyItems([...assessment.evidence, describeRemainingHoles(health, request)]),
    effect: describeCatchUpEffect(windows),
    next: t('It stops at the first failure.'),
  };
}

function describeCatchUpEffect(windows: PlannedWindow[]): string {
  const last = windows.at(-1);
  return last?.state === 'due'
    ? t('The watermark moves to {end}.', { end: last.end })
    : t('The watermark stays where it is.');
}

/**
 * Builds the plan's text for a job that picks its own windows, such as an ODI package. Such a job cannot go back to
 * missing or failed windows, so the session's "rerunJob" loads those.
 */
async function buildPackagePlanDetails(
  log: Log,
  health: SessionReport,
  job: SessionJob,
  request: CatchUpRequest,
  backlog: CatchUpBacklog,
): Promise<PlanDetails> {
  const { session } = health;
  const { start, gaps, due } = backlog;
  const warnings = await checkFirstLoadAndListWarnings(log, health);
  refuseIfHistoryUncertain(health, job.definition, true);
  if (request.until)
    throw usageError(t('The job of {session} picks its own windows, so it cannot stop at a given time.', { session }));
  const holeAssessment =
    gaps.length > 0
      ? await assessLoadRisks(log, health, await createSessionJob(log, session, 'rerun'), gaps)
      : undefined;
  return {
    title: t('Catch up {session} by starting its own package', { session }),
    windows: [...gaps, ...due],
    jobs: [job.description, ...(holeAssessment?.jobs ?? [])],
    warnings: [
      ...(start
        ? warnings
        : [t('The session has no rows, so the package begins at the current hour and skips the past.')]),
      ...(holeAssessment?.warnings ?? []),
    ],
    next: joinSentences(
      t(
        'The package picks its windows and writes the log. It is started again until nothing is due or the watermark stops moving.',
      ),
      describeRemainingHoles(health, request),
    ),
  };
}

function describeRemainingHoles(health: SessionHealth, request: CatchUpRequest): string | undefined {
  const holes = request.gaps ? 0 : countHolesBehindWatermark(health);
  if (holes === 0) return undefined;
  return t(
    '{count, plural, one {It leaves 1 hole behind the watermark.} other {It leaves # holes behind the watermark.}}',
    { count: holes },
  );
}

function formatCatchUpTitle(session: string, windows: PlannedWindow[]): string {
  const span = formatInterval(boundingInterval(windows));
  return t(
    '{count, plural, one {Catch up {session}: 1 window, {span}} other {Catch up {session}: # windows, {span}}}',
    { count: windows.length, session, span },
  );
}

/** Returns the unanswered time zone question, but only if its answer could make more windows due after `loadedTo`. */
async function findBlockingUnconfirmedZone(
  source: DueWindowCalculator,
  { late }: SessionHealth,
  loadedTo: Time,
  clock: Clock,
  until: Time | undefined,
): Promise<UnconfirmedTimeZone | undefined> {
  const { zone } = source;
  if (!zone) return undefined;
  // A source with no rows left to load can do without the answer, until the windows that it holds back make it late.
  if (!late && zone.newestRow !== undefined && zone.newestRow < loadedTo) return undefined;
  return (await source.listDueWindows(loadedTo, clock, until, false)).length > 0 ? zone : undefined;
}

const advanceClock = (clock: Clock, seconds: number): Clock => ({
  ...clock,
  now: addSeconds(clock.now, seconds),
  utc: addSeconds(clock.utc, seconds),
});

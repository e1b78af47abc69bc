import type { SessionHealth } from '../../core/health/health';
import type { ActiveRun } from '../../core/health/stuck';
import { configError, usageError, TidemarkError } from '../../core/messages/errors';
import { plural, truthyItems, joinSentences } from '../../core/messages/text';
import {
  hasDoneRow,
  planRerun,
  skippedWindowsNotRerun,
  type PlannedWindow,
  type RerunState,
} from '../../core/model/plan';
import {
  ALL_TIME,
  compareByStart,
  boundingInterval,
  intersection,
  isEmptyInterval,
  overlaps,
  sameBounds,
  formatInterval,
  type Interval,
} from '../../core/time/interval';
import { hasWindows } from '../../logs/capabilities';
import type { SessionReport } from '../health/inspect';
import { refuseIfRunningOrStuck, refuseIfHealthUnknown } from '../health/refusals';
import { createSessionJob } from '../load/job';
import { refuseRerunByGuessedPeriod } from '../load/period';
import { performRerun, rereadHealthIfTruncated, type RerunInstructions } from '../load/rerun';
import { readDoneRuns } from '../windows/read';
import { Log } from '../workspace/log';
import { createPlan, nothingToDoPlan, type Action } from './action';
import { catchUpAction } from './catch-up';
import { assessLoadRisks, wouldSkipDueWindows } from './load-risks';
import type { Plan } from './plan';
import { runAction } from './run';

export interface RerunRequest {
  /** Default: all of time. */
  ranges?: Interval[];
  states: readonly RerunState[];
  /** True if this rerun was added because the batch reruns the upstream windows that these windows are built from. */
  follows?: boolean;
}

/** Reloads failed, missing or done windows with their exact bounds. In a log without windows, repeats a failed run. */
export const rerunAction: Action<RerunRequest, unknown> = {
  kind: 'rerun',

  whyNotAllowed: (log, { session, restrictions }) =>
    log.jobsOf(session).at(-1)?.logsItself ? undefined : restrictions.load,

  hasWorkFor: (_log, { counts }) => counts.failed + counts.missing + counts.stale > 0,

  plan: (log, report, request) =>
    (!hasWindows(log.layout, report) ? planWindowlessRerun : planWindowRerun)(log, report, request),

  limitPlanToWindows: (plan, windows) => ({ ...plan, windows, title: formatRerunTitle(plan.session, windows) }),

  perform: (log, plan, context) => performRerun(log, plan as Plan<RerunInstructions>, context),
};

async function planWindowlessRerun(
  log: Log,
  report: SessionReport,
  { ranges = [ALL_TIME], states }: RerunRequest,
): Promise<Plan | Plan[]> {
  const { session } = report;
  if (ranges.some((range) => !sameBounds(range, ALL_TIME)) || !states.includes('failed')) {
    throw usageError(
      `${session} has no windows to choose from. Without a range and states, it is run again if its last run failed.`,
    );
  }
  if (report.counts.failed > 0) return runAction.plan(log, report, { again: true });
  refuseIfHealthUnknown(report);
  return nothingToDoPlan(log, session, 'rerun', `The last run of ${session} did not fail.`);
}

async function planWindowRerun(log: Log, report: SessionReport, given: RerunRequest): Promise<Plan> {
  const { session } = report;
  const request = { ...given, ranges: given.ranges ?? [ALL_TIME] };
  if (report.watermarkError?.code === 'config') throw configError(report.watermarkError.message);
  const health = await rereadHealthIfTruncated(log, report, boundingInterval(request.ranges));
  const requested = await listRequestedWindows(log, health, request);
  // Loading these would move the watermark past earlier due windows, which the scheduler would then never load.
  const ahead = new Set(requested.filter((window) => wouldSkipDueWindows(log, health, window)));
  const windows = requested.filter((window) => !ahead.has(window));
  const unreached = ahead.size > 0 ? describeWindowsAhead(log, health, [...ahead]) : undefined;
  if (unreached && windows.length === 0) throw new TidemarkError('attention', unreached);
  const leftOut = describeWindowsLeftOut(health, request, windows);
  if (windows.length === 0) return nothingToRerunPlanOrThrow(log, health, request, leftOut);

  const job = await createSessionJob(log, session, 'rerun');
  await refuseRerunByGuessedPeriod(log, health, job, windows);
  refuseIfRunningOrStuck(health);
  const assessment = await assessLoadRisks(log, health, job, windows);
  return createPlan(log, session, 'rerun', { unreached } satisfies RerunInstructions, {
    ...assessment,
    title: formatRerunTitle(session, windows),
    choice: 'any',
    warnings: [...assessment.warnings, unreached, ...leftOut, ...health.doubts],
    next: 'Each window is loaded with these bounds. It stops at the first failure.',
  });
}

type RerunRequestWithRanges = RerunRequest & { ranges: Interval[] };

/** The requested windows, oldest first and without duplicates. */
async function listRequestedWindows(
  log: Log,
  health: SessionReport,
  { ranges, states, follows }: RerunRequestWithRanges,
): Promise<PlannedWindow[]> {
  const { spans, grid, zone, stale } = health;
  const found = new Map<string, PlannedWindow>();
  for (const range of ranges) {
    const rows = states.includes('done') ? await readDoneRuns(log, health, range) : [];
    for (const window of planRerun({ spans, rows, stale }, range, states, grid, zone)) {
      if (follows && window.state === 'skipped') continue;
      found.set(formatInterval(window), follows && hasDoneRow(window) ? { ...window, stale: true } : window);
    }
  }
  return [...found.values()].toSorted(compareByStart);
}

function describeWindowsAhead(log: Log, health: SessionReport, ahead: PlannedWindow[]): string {
  const cause = `${formatInterval(boundingInterval(ahead))} is left out: ${health.session} has due windows before it, which a rerun would skip.`;
  const advice = catchUpAction.whyNotAllowed(log, health)
    ? 'Let its scheduler load those first.'
    : 'Catch it up instead.';
  return `${cause} ${advice}`;
}

/** If done windows are being rerun, returns a warning for each skipped or due part of the ranges that is left out. */
function describeWindowsLeftOut(
  { spans }: SessionHealth,
  { ranges, states, follows }: RerunRequestWithRanges,
  windows: PlannedWindow[],
): string[] {
  if (!states.includes('done')) return [];
  const skipped = ranges
    .flatMap((range) => skippedWindowsNotRerun(spans, range))
    .filter((span) => !windows.some((window) => overlaps(span, window)));
  const due = spans
    .filter(({ state }) => state === 'due' && !follows)
    .flatMap((span) => ranges.map((range) => intersection(span, range)))
    .filter((part) => !isEmptyInterval(part));
  return truthyItems([
    ...skipped.map(
      (span) => `${formatInterval(span)} was skipped on purpose, and is left out. To load it, rerun that window alone.`,
    ),
    due.length > 0 && `${formatInterval(boundingInterval(due))} is due, and is left out. Catching up loads it.`,
  ]);
}

function nothingToRerunPlanOrThrow(
  log: Log,
  health: SessionReport,
  { ranges, states }: RerunRequestWithRanges,
  leftOut: string[],
): Plan {
  const { session, active, watermark = '' } = health;
  // A window that is being rerun right now may still fail, so report that run instead of "nothing to rerun".
  const hidesHole = ({ window }: ActiveRun) =>
    window && window.start < watermark && overlaps(window, boundingInterval(ranges));
  if (active.some(hidesHole)) refuseIfRunningOrStuck(health);
  refuseIfHealthUnknown(health);
  const nothing =
    states.join() === 'failed'
      ? `${session} has no failed window to rerun.`
      : `${session} has no window to rerun in these states: ${states.join(', ')}.`;
  return { ...nothingToDoPlan(log, session, 'rerun', joinSentences(nothing, ...leftOut)), warnings: leftOut };
}

function formatRerunTitle(session: string, windows: PlannedWindow[]): string {
  const span = formatInterval(boundingInterval(windows));
  return plural(
    windows.length,
    `Rerun ${session}: 1 window, ${span}`,
    (n) => `Rerun ${session}: ${n} windows, ${span}`,
  );
}

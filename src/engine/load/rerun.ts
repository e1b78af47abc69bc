// Performs a rerun: loads the planned windows whose state has not changed since the preview.
import { isEntirelyUnloaded } from '../../core/health/health';
import { makeOverlapFinder } from '../../core/health/upstream';
import { TidemarkError } from '../../core/messages/errors';
import { joinSentences, plural } from '../../core/messages/text';
import { hasDoneRow, type PlannedWindow } from '../../core/model/plan';
import { ALL_TIME, boundingInterval, sameBounds, formatInterval, type Interval } from '../../core/time/interval';
import { wouldSkipDueWindows } from '../actions/load-risks';
import type { ActionContext, Plan } from '../actions/plan';
import { inspectWithoutUpstream, inspectSession, type SessionReport } from '../health/inspect';
import { readDoneRuns } from '../windows/read';
import { Log } from '../workspace/log';
import { selectFullyCommittedWindows } from './complete';
import { createJobAsPreviewed } from './job';
import { withSessionLocked } from './session';
import { reportWaitingWindows, selectUpstreamReadyWindows } from './upstream';

export interface RerunInstructions {
  /** Says which of the requested windows the plan leaves out, and why. The rerun ends with it, since they stay unloaded. */
  unreached: string | undefined;
}

export async function performRerun(log: Log, plan: Plan<RerunInstructions>, context: ActionContext): Promise<void> {
  const { session, windows } = plan;
  const job = await createJobAsPreviewed(log, plan, 'rerun');
  const ready = await selectUpstreamReadyWindows(log, session, windows);
  const { fixable, blocked } = await selectWindowsWorthRerunning(log, session, ready.windows, context);
  if (fixable.length > 0) {
    await withSessionLocked(log, job, context, boundingInterval(fixable).start, async ({ loadWindows: load }) => {
      const wanted = await selectUnchangedWindows(log, session, fixable);
      const dropped = fixable.length - wanted.length;
      const text = plural(
        dropped,
        'Left out: 1 window that another run has loaded or changed meanwhile.',
        (n) => `Left out: ${n} windows that another run has loaded or changed meanwhile.`,
      );
      if (dropped > 0) context.reportEvent({ type: 'note', text });
      const complete = await selectFullyCommittedWindows(log, context, job, wanted);
      await load(complete.windows);
      if (complete.held) throw new TidemarkError('attention', complete.held);
    });
  }
  reportWaitingWindows(ready, context, true);
  const unloaded = joinSentences(blocked, plan.instructions.unreached);
  if (unloaded) throw new TidemarkError('attention', unloaded);
}

/**
 * Drops the windows that a rerun for staleness would not help: those whose upstream window is itself still stale, and
 * those whose input has not changed after all, because the upstream rerun in this batch failed.
 */
async function selectWindowsWorthRerunning(
  log: Log,
  session: string,
  windows: PlannedWindow[],
  { upstreamFailed, upstreamLoaded, reportEvent }: ActionContext,
) {
  if (!windows.some((window) => window.stale)) return { fixable: windows };
  // If this batch has just loaded the direct upstream sessions, they have checked those further up, so skip those.
  const { stale } = await inspectSession(log, session, { upstream: upstreamLoaded ? 'direct' : 'all' });
  const staleOver = makeOverlapFinder(stale);
  const inherited = (window: PlannedWindow) => staleOver(window).find((each) => window.stale && each.inherited);
  const needless = (window: PlannedWindow) => window.stale && upstreamFailed && staleOver(window).length === 0;
  const spared = windows.filter(needless);
  if (spared.length > 0) {
    const text = `Left out: ${formatInterval(boundingInterval(spared))}, since what it is built on was not loaded again.`;
    reportEvent({ type: 'note', text });
  }
  const first = windows.flatMap((window) => inherited(window) ?? [])[0];
  return {
    fixable: windows.filter((window) => !inherited(window) && !needless(window)),
    blocked:
      first &&
      `${session} stays stale in ${formatInterval(first)}, since ${first.on.session} is stale there too. Rerun ${first.on.session} first.`,
  };
}

/** If the session had too many gaps and failures for one read, reads its health again for just `range`. */
export function rereadHealthIfTruncated(
  log: Log,
  health: SessionReport,
  range: Interval,
): Promise<SessionReport> | SessionReport {
  return health.cut && !sameBounds(range, ALL_TIME) ? inspectSession(log, health.session, { range }) : health;
}

/** Keeps the windows whose state is as it was in the preview, so that one loaded meanwhile is not loaded twice. */
async function selectUnchangedWindows(log: Log, session: string, chosen: PlannedWindow[]): Promise<PlannedWindow[]> {
  const health = await rereadHealthIfTruncated(
    log,
    await inspectWithoutUpstream(log, session),
    boundingInterval(chosen),
  );
  const withRows = chosen.filter(hasDoneRow);
  const rows = withRows.length > 0 ? await readDoneRuns(log, health, boundingInterval(withRows)) : [];
  const present = new Set(rows.map(({ window, state }) => `${state} ${window?.start} ${window?.end}`));
  return chosen.filter((window) =>
    hasDoneRow(window)
      ? present.has(`${window.state} ${window.start} ${window.end}`)
      : isEntirelyUnloaded(health, window) && !wouldSkipDueWindows(log, health, window),
  );
}

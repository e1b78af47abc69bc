import { RERUN_STATES } from '../../core/model/plan';
import { sessionIdOf } from '../../core/model/session';
import { rerunAction, type RerunRequest } from '../../engine/actions/rerun';
import { hasHolesToRerun } from '../../engine/api/sessions';
import { hasWindows } from '../../logs/capabilities';
import type { App } from '../app';
import { selectedTargetsFromArgs, selectedWindowsInSession } from '../model/targets';
import { requireMatchingSessions, getTargetsOrPickSession } from '../ui/pick';

/** Reruns the selected windows. For a selected session, reruns its failed, missing and stale windows. */
export async function rerunCommand(app: App, args: unknown[]): Promise<void> {
  const targets = await getTargetsOrPickSession(app, args, {
    title: 'Rerun',
    where: (session) => app.model.actionHasWork(rerunAction, session),
    none: 'No session has a failed, missing or stale window that can be rerun.',
  });
  const [first, second] = targets;
  const { layout } = (await app.model.open()).log(first.log);
  await app.runner.run(rerunAction, targets, {
    button: 'Rerun',
    oneClick: !second && (first.window !== undefined || !hasWindows(layout, app.model.findSessionReport(first))),
    buildRequest(session): RerunRequest {
      const ranges = selectedWindowsInSession(targets, session);
      return ranges.length > 0 ? { ranges, states: RERUN_STATES } : { states: ['failed', 'missing', 'stale'] };
    },
  });
}

export async function rerunAllFailed(app: App): Promise<void> {
  const sessionsWithHoles = await requireMatchingSessions(app, {
    title: 'Rerun All Failed',
    where: (session) => app.model.sessionPassesTest(hasHolesToRerun, session),
    none: 'No window is failed or missing, so there is nothing to rerun.',
  });
  await app.runner.run<RerunRequest>(rerunAction, sessionsWithHoles.map(sessionIdOf), {
    button: 'Rerun',
    buildRequest: () => ({ states: ['failed'] }),
    alternative: sessionsWithHoles.some(({ counts }) => counts.missing > 0)
      ? { button: 'Rerun Failed and Missing', buildRequest: () => ({ states: ['failed', 'missing'] }) }
      : undefined,
  });
}

/**
 * Reruns stale windows: those whose upstream data was reloaded after they ran. Covers the given sessions, or else all
 * unmuted sessions.
 */
export async function rerunStaleWindows(app: App, [given]: unknown[]): Promise<void> {
  const named = selectedTargetsFromArgs([undefined, given]);
  const sessions =
    named.length > 0
      ? named
      : await requireMatchingSessions(app, {
          title: 'Rerun Stale Windows',
          where: ({ muted, stale }) => !muted && stale.length > 0,
          none: 'No window is stale, so there is nothing to rerun.',
        });
  await app.runner.run<RerunRequest>(rerunAction, sessions.map(sessionIdOf), {
    button: 'Rerun',
    buildRequest: () => ({ states: ['stale'] }),
  });
}

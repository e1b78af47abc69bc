// Reads the health of sessions, and chooses those that a command acts on.
import { groupBy } from '../../core/collections';
import { toErrorInfo, type ErrorInfo } from '../../core/messages/errors';
import { sessionKeyOf, type SessionId } from '../../core/model/session';
import { whyActionRefused } from '../actions/action';
import { catchUpAction } from '../actions/catch-up';
import { isActionNeeded } from '../actions/index';
import { deleteStuckAction, markDoneAction } from '../actions/stuck';
import { LogHealthInspector, type InspectOptions, type LogReport, type SessionReport } from '../health/inspect';
import type { SessionRef } from '../workspace/find-session';
import { Log } from '../workspace/log';
import { Workspace } from '../workspace/workspace';
import { idOfChosen } from './choose-sessions';

export interface LogInspectionResults {
  reports: LogReport[];
  /** The logs that could not be read. `reports` still covers all the others. */
  unread: { log: string; error: ErrorInfo }[];
}

export async function inspectLogs(logs: Log[], options: InspectOptions = {}): Promise<LogInspectionResults> {
  const results = await Promise.allSettled(logs.map((log) => new LogHealthInspector(log).inspect(options)));
  return {
    reports: results.flatMap((result) => (result.status === 'fulfilled' ? result.value : [])),
    unread: results.flatMap((result, index) =>
      result.status === 'rejected' ? { log: logs[index]?.name ?? '', error: toErrorInfo(result.reason) } : [],
    ),
  };
}

/** Reads the health of the given sessions into a map keyed by `sessionKeyOf(id)`. Each log is read only once. */
export async function inspectSessions(
  workspace: Workspace,
  ids: readonly SessionId[],
): Promise<Map<string, SessionReport>> {
  const reports = await Promise.all(
    [...groupBy(ids, ({ log }) => log)].map(([name, own]) =>
      new LogHealthInspector(workspace.log(name)).inspect({
        only: own.map(({ session }) => session),
        skipQuestions: true,
      }),
    ),
  );
  return new Map(reports.flatMap(({ sessions }) => sessions).map((each) => [sessionKeyOf(each), each]));
}

/** Reads the health of the sessions that the user chose, in that order. */
export async function inspectChosenSessions(
  workspace: Workspace,
  chosen: readonly SessionRef[],
): Promise<SessionReport[]> {
  const ids = chosen.map(idOfChosen);
  const reports = await inspectSessions(workspace, ids);
  return ids.flatMap((id) => reports.get(sessionKeyOf(id)) ?? []);
}

export const sessionHasJob = (log: Log, { session }: SessionReport): boolean => log.jobsOf(session).length > 0;

/**
 * Whether the Catch Up All command lists this session. A late session is listed even if it cannot be loaded, so that
 * the preview can say why.
 */
export function needsCatchUp(log: Log, session: SessionReport): boolean {
  const { muted, counts, grid, late, doubts, inactive } = session;
  if (muted || inactive || catchUpAction.isInapplicable?.(log, session)) return false;
  if (whyActionRefused(catchUpAction, log, session))
    return sessionHasJob(log, session) && Boolean(catchUpAction.isOverdueFor?.(log, session));
  return sessionHasJob(log, session) ? counts.due + counts.waiting + counts.failed + doubts.length > 0 || !grid : late;
}

/** Whether the Rerun All Failed command lists this session. If it may not be rerun, the preview says why. */
export const hasHolesToRerun = (_log: Log, { muted, counts }: SessionReport): boolean =>
  !muted && counts.failed + counts.missing > 0;

/** Whether the Review Stuck Runs command lists this session. */
export function hasStuckToReview(log: Log, session: SessionReport): boolean {
  return !session.muted && [markDoneAction, deleteStuckAction].some((action) => isActionNeeded(action, log, session));
}

// Decides which changes of a session's state cause an alert. Times are in seconds, all read from one clock.
import { HOUR, MINUTE } from '../time/duration';
import { stateNeedsAttention, SESSION_STATES, type SessionHealth, type SessionState } from './health';

/** After this many alerts about a session in an hour, a change from one bad state to another sends no further alert. */
const MAX_ALERTS_PER_HOUR = 4;
/** A session that has exceeded MAX_ALERTS_PER_HOUR must stay healthy this long before its recovery is reported. */
export const MIN_RECOVERY_SECONDS = 30 * MINUTE;

/** The state of a session, or of a whole log, at one check for alerts. */
export interface ObservedAlertState {
  state: SessionState;
  /**
   * The time of the newest problem, such as a failed window's start. A later time than in the last alert means a new
   * problem.
   */
  mark: string;
  /** A run is in progress, so its outcome is not known yet. */
  busy: boolean;
}

/** The last alert about a session that was sent to one webhook, mailbox or command. This is a stored format. */
export interface LastSentAlert {
  state: SessionState;
  mark?: string;
  /** When the alerts of the last hour were sent. */
  sent?: number[];
  flapping?: boolean;
  wellSince?: number;
}

export function observeAlertState({ state, spans, active, mismatches, stale }: SessionHealth): ObservedAlertState {
  const marks: Partial<Record<SessionState, string>> = {
    stuck: active.findLast(({ stuck }) => stuck)?.run.startedAt,
    differs: mismatches.at(-1)?.start,
    stale: stale.at(-1)?.start,
  };
  const mark = marks[state] ?? spans.findLast((span) => span.state === state)?.start ?? '';
  return { state, mark, busy: active.some(({ stuck }) => !stuck) };
}

/**
 * Decides whether to send an alert. `next` is the state to pass as `previous` at the next check; if an alert is due,
 * store `next` only after delivering it.
 */
export function decideAlert(
  previous: LastSentAlert | undefined,
  observation: ObservedAlertState,
  now: number,
): { shouldSend: boolean; next: LastSentAlert } {
  const [wasInTrouble, isInTrouble] = [
    previous !== undefined && stateNeedsAttention(previous.state),
    stateNeedsAttention(observation.state),
  ];
  if (!previous || !wasInTrouble)
    return isInTrouble
      ? decisionToSendAlert(previous, observation, now)
      : { shouldSend: false, next: previous ?? { state: 'healthy' } };

  const { wellSince = now, ...troubled } = previous;
  const silentDecision = (next: LastSentAlert) => ({ shouldSend: false, next });
  // A rerun in progress makes the state look better, but it may fail again, so wait for its end.
  if (observation.busy && SESSION_STATES.indexOf(observation.state) > SESSION_STATES.indexOf(previous.state))
    return silentDecision(previous);
  // Only a run can show that a session has recovered.
  if (observation.state === 'empty') return silentDecision(previous);
  // Switching a job off mends nothing, so it is no recovery.
  if (observation.state === 'inactive') return silentDecision(previous);
  if (!isInTrouble)
    return previous.flapping && now - wellSince < MIN_RECOVERY_SECONDS
      ? silentDecision({ ...previous, wellSince })
      : decisionToSendAlert(previous, observation, now);
  const differs = observation.state !== previous.state || observation.mark > (previous.mark ?? '');
  return differs && alertTimesInLastHour(previous, now).length < MAX_ALERTS_PER_HOUR
    ? decisionToSendAlert(previous, observation, now)
    : silentDecision(troubled);
}

const alertTimesInLastHour = (previous: LastSentAlert | undefined, now: number) =>
  previous?.sent?.filter((at) => now - at < HOUR) ?? [];

function decisionToSendAlert(previous: LastSentAlert | undefined, { state, mark }: ObservedAlertState, now: number) {
  const sent = [...alertTimesInLastHour(previous, now), Math.round(now)];
  const next: LastSentAlert = stateNeedsAttention(state) ? { state, mark, sent } : { state: 'healthy', sent };
  return {
    shouldSend: true,
    next: stateNeedsAttention(state) && sent.length > MAX_ALERTS_PER_HOUR ? { ...next, flapping: true } : next,
  };
}

import type { UnrepairableProblem } from './concerns';
import { describeDuration } from '../time/duration';
import { findPassedOverRun } from '../model/run';
import type { SessionHealth } from './health';
import { formatStateCount } from './states';
import { isWaitingItsTurn } from './stuck';
import { plural } from '../messages/text';

/**
 * Short phrases for a session's problems, worst first, such as "stuck 2 h". With no problems, just the state's name.
 */
export function describeHealth(health: SessionHealth): string[] {
  const { state, counts, active, mismatches, late, behindSeconds, spans, doubts, concerns, recent } = health;
  const stuckFor = Math.max(...active.flatMap(({ stuck, ageSeconds }) => (stuck && ageSeconds) || []), 0);
  const queued = active.filter(isWaitingItsTurn).length;
  const hasConcern = (how: UnrepairableProblem['state']) => concerns.some((each) => each.state === how);
  const troubles = [
    counts.stuck > 0 && (stuckFor > 0 ? `stuck ${describeDuration(stuckFor)}` : 'stuck'),
    counts.failed > 0 && (spans.length > 0 ? formatStateCount(counts.failed, 'failed') : 'failed'),
    counts.missing > 0 && formatStateCount(counts.missing, 'missing'),
    mismatches.length > 0 && plural(mismatches.length, '1 window differs', (n) => `${n} windows differ`),
    counts.stale > 0 && formatStateCount(counts.stale, 'stale'),
    hasConcern('overlaps') && 'overlaps',
    (doubts.length > 0 || hasConcern('unknown') || state === 'unknown') && 'unknown',
    late && counts.stuck === 0 && (behindSeconds ? `late ${describeDuration(behindSeconds)}` : 'late'),
    active.some(({ stuck, run }) => !stuck && !run.queued) && 'running',
    queued > 0 && formatStateCount(queued, 'waiting'),
    health.inactive,
    health.waiting[0] && `waiting for ${health.waiting[0].on.session}`,
  ].filter((text) => typeof text === 'string');
  const phrases = troubles.length > 0 ? troubles : [state === 'empty' ? 'no runs yet' : state];
  const passedOver = findPassedOverRun(health.newest);
  if (passedOver) phrases.push(`last run ${passedOver.code}`);
  if (state === 'healthy' && health.lateness === 'on demand') phrases.push('on demand');
  // Add "3 of the last 10 runs failed", unless it would only repeat the failures that are already listed.
  const hasEarlierFailures = recent && recent.of > 1 && recent.failed > counts.failed;
  return hasEarlierFailures ? [...phrases, `${recent.failed} of the last ${recent.of} runs failed`] : phrases;
}

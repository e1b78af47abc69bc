import { t } from '../messages/l10n';
import type { UnrepairableProblem } from './concerns';
import { deadlinePhrases } from './deadline/describe';
import { describeDuration } from '../time/duration';
import { findPassedOverRun } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { secondsBetween, truncateToSecond } from '../time/time';
import type { SessionHealth } from './health';
import { formatStateCount, labelOfState } from './states';
import { isWaitingItsTurn } from './stuck';

export const labelOfInactivity = (why: NonNullable<SessionHealth['inactive']>): string =>
  why === 'paused' ? t('paused') : t('removed');

/** When a session's last run succeeded, if that was long after its watermark. Its source may be quiet. */
export function findRunPastWatermark({ newest, watermark, behindSeconds }: SessionHealth) {
  const [only, other] = newest;
  const ranAt = only?.state === 'done' && !other && runTimeOf(only);
  return ranAt && watermark && behindSeconds && secondsBetween(watermark, ranAt) > behindSeconds / 2 && ranAt;
}

/**
 * Short phrases for a session's problems, worst first, such as "stuck 2 h". With no problems, just the state's name.
 */
export function describeHealth(health: SessionHealth): string[] {
  const { state, counts, active, mismatches, late, behindSeconds, spans, doubts, concerns, recent, deadline } = health;
  const stuckFor = Math.max(...active.flatMap(({ stuck, ageSeconds }) => (stuck && ageSeconds) || []), 0);
  const queued = active.filter(isWaitingItsTurn).length;
  const hasConcern = (how: UnrepairableProblem['state']) => concerns.some((each) => each.state === how);
  const troubles = [
    counts.stuck > 0 &&
      (stuckFor > 0
        ? t(
            { message: 'stuck {duration}', comment: ['A label: stuck for this long'] },
            { duration: describeDuration(stuckFor) },
          )
        : labelOfState('stuck')),
    counts.failed > 0 && (spans.length > 0 ? formatStateCount(counts.failed, 'failed') : labelOfState('failed')),
    counts.missing > 0 && formatStateCount(counts.missing, 'missing'),
    mismatches.length > 0 &&
      t('{count, plural, one {1 window differs} other {# windows differ}}', { count: mismatches.length }),
    counts.stale > 0 && formatStateCount(counts.stale, 'stale'),
    health.unusual.length > 0 &&
      (spans.length > 0 ? formatStateCount(health.unusual.length, 'unusual') : labelOfState('unusual')),
    hasConcern('overlaps') && labelOfState('overlaps'),
    (doubts.length > 0 || hasConcern('unknown') || state === 'unknown') && labelOfState('unknown'),
    ...(deadline?.state === 'pending' ? [] : deadlinePhrases(health)),
    late &&
      deadline?.state !== 'missed' &&
      counts.stuck === 0 &&
      (behindSeconds
        ? t(
            { message: 'late {duration}', comment: ['A label: late by this long'] },
            { duration: describeDuration(behindSeconds) },
          )
        : labelOfState('late')),
    active.some(({ stuck, run }) => !stuck && !run.queued) && labelOfState('running'),
    queued > 0 && formatStateCount(queued, 'waiting'),
    health.inactive && labelOfInactivity(health.inactive),
    health.waiting[0] && !deadline?.heldUpBy && t('waiting for {session}', { session: health.waiting[0].on.session }),
  ].filter((text) => typeof text === 'string');
  const phrases = troubles.length > 0 ? troubles : [labelOfState(state)];
  const passedOver = findPassedOverRun(health.newest);
  if (passedOver)
    phrases.push(
      t(
        { message: 'last run {code}', comment: ['A label: the status code of the last run, which was passed over'] },
        { code: passedOver.code },
      ),
    );
  const ranAt = state === 'late' && findRunPastWatermark(health);
  if (ranAt) phrases.push(t('although it ran at {time}', { time: truncateToSecond(ranAt) }));
  if (state === 'healthy' && health.lateness === 'on demand') phrases.push(t('on demand'));
  // Add "3 of the last 10 runs failed", unless it would only repeat the failures that are already listed.
  const hasEarlierFailures = recent && recent.of > 1 && recent.failed > counts.failed;
  return hasEarlierFailures
    ? [...phrases, t('{failed} of the last {total} runs failed', { failed: recent.failed, total: recent.of })]
    : phrases;
}

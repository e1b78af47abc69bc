// Asks the user when a session is late, if neither the config, a scheduler nor a steady cadence tells.
import { adviceTo } from '../../core/messages/advice';
import { findRunPastWatermark } from '../../core/health/describe';
import type { SessionHealth } from '../../core/health/health';
import { t } from '../../core/messages/l10n';
import type { Question } from '../../core/messages/question';
import { joinSentences, truncateList, joinWithCommas } from '../../core/messages/text';
import { describeDuration } from '../../core/time/duration';
import { truncateToSecond } from '../../core/time/time';

const MAX_SESSIONS_NAMED = 5;

const listAnswers = () =>
  [
    [t('After 2 hours: it runs hourly'), '2h'],
    [t('After 26 hours: it runs daily'), '26h'],
    [t('After 4 days: it runs on working days'), '4d'],
    [t('After 8 days: it runs weekly'), '8d'],
    [t('After 35 days: it runs monthly'), '35d'],
    [t('Never: it runs on demand'), 'never'],
  ] as const;

/**
 * One question for all of a log's sessions whose lateness is open. For several, the answer is the log's "lateAfter",
 * because one under the pattern `*` would also overrule the sessions that have a schedule or a cadence.
 */
export function findLatenessQuestion(log: string, sessions: readonly SessionHealth[]): Question | undefined {
  const open = sessions.filter(({ lateness, muted, state }) => lateness === 'open' && !muted && state !== 'empty');
  const [first] = open;
  if (!first) return undefined;
  // In the config, a name that contains * is a pattern.
  const isAlone = open.length === 1 && !first.session.includes('*');
  const path = ['logs', log, ...(isAlone ? ['sessions', first.session] : []), 'lateAfter'];
  return {
    id: `logs.${log}.lateAfter`,
    fact: 'lateAfter',
    log,
    sessions: open.map(({ session }) => session),
    text: isAlone
      ? t('When is {session} late?', { session: first.session })
      : t('When is a session of {log} late?', { log }),
    evidence: joinSentences(
      t('The rows show no steady cadence for {sessions}.', {
        sessions: joinWithCommas(truncateList(open, MAX_SESSIONS_NAMED, describeSession)),
      }),
      t('Until that is stated, Tidemark cannot tell a job that has stopped from one that is well.'),
      !isAlone && adviceTo.setOwnLateness(),
    ),
    answers: listAnswers().map(([label, value]) => ({ label, path, value })),
  };
}

function describeSession(health: SessionHealth): string {
  const { session, behindSeconds, watermark } = health;
  if (!behindSeconds) return session;
  const age = describeDuration(behindSeconds);
  const ranAt = findRunPastWatermark(health);
  if (ranAt)
    return t('{session} (loaded to {age} ago, although it ran at {time})', {
      session,
      age,
      time: truncateToSecond(ranAt),
    });
  return watermark
    ? t('{session} (loaded to {age} ago)', { session, age })
    : t('{session} (last run {age} ago)', { session, age });
}

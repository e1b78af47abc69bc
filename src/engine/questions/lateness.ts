// Asks the user when a session is late, if neither the config, a scheduler nor a steady cadence tells.
import type { SessionHealth } from '../../core/health/health';
import type { Question } from '../../core/messages/question';
import { joinSentences, truncateList } from '../../core/messages/text';
import { describeDuration } from '../../core/time/duration';

const MAX_SESSIONS_NAMED = 5;

const ANSWERS = [
  ['After 2 hours: it runs hourly', '2h'],
  ['After 26 hours: it runs daily', '26h'],
  ['After 4 days: it runs on working days', '4d'],
  ['After 8 days: it runs weekly', '8d'],
  ['After 35 days: it runs monthly', '35d'],
  ['Never: it runs on demand', 'never'],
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
    text: isAlone ? `When is ${first.session} late?` : `When is a session of ${log} late?`,
    evidence: joinSentences(
      `The rows show no steady cadence for ${truncateList(open, MAX_SESSIONS_NAMED, describeSession).join(', ')}.`,
      'Until that is stated, Tidemark cannot tell a job that has stopped from one that is well.',
      !isAlone && 'A session that differs takes its own "lateAfter" or "every".',
    ),
    answers: ANSWERS.map(([label, value]) => ({ label, path, value })),
  };
}

function describeSession({ session, behindSeconds, watermark }: SessionHealth): string {
  if (!behindSeconds) return session;
  const age = describeDuration(behindSeconds);
  return watermark ? `${session} (loaded to ${age} ago)` : `${session} (last run ${age} ago)`;
}

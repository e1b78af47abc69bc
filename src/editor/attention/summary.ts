import { needsAttention, type Health } from '../../core/health';

/** How many sessions need a person, each counted under the worst that is true of it. */
export function attentionOf(sessions: readonly Health[]): { total: number; parts: string[] } {
  const troubled = sessions.filter(needsAttention);
  const parts = (['stuck', 'failed', 'missing', 'differs', 'late'] as const).flatMap((state) => {
    const count = troubled.filter((session) => session.state === state).length;
    const word = state === 'missing' ? 'with holes' : state === 'differs' ? 'differing' : state;
    return count > 0 ? `${count} ${word}` : [];
  });
  return { total: troubled.length, parts };
}

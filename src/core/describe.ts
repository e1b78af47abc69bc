import { describeDuration } from './duration';
import type { Health } from './health';
import { plural } from './text';

/** What is the matter with a session, worst first; or how it is, if nothing is. The tree and the CLI both say it so. */
export function describeHealth({ state, counts, active, mismatches, late, behindSeconds, spans }: Health): string[] {
  const stuckFor = Math.max(...active.flatMap(({ stuck, ageSeconds }) => (stuck && ageSeconds) || []), 0);
  const troubles = [
    counts.stuck > 0 && (stuckFor > 0 ? `stuck ${describeDuration(stuckFor)}` : 'stuck'),
    counts.failed > 0 && (spans.length > 0 ? `${counts.failed.toLocaleString('en-US')} failed` : 'failed'),
    counts.missing > 0 && `${counts.missing.toLocaleString('en-US')} missing`,
    mismatches.length > 0 && `${plural(mismatches.length, 'window')} ${mismatches.length === 1 ? 'differs' : 'differ'}`,
    late && counts.stuck === 0 && (behindSeconds ? `late ${describeDuration(behindSeconds)}` : 'late'),
    active.some(({ stuck }) => !stuck) && 'running',
  ].filter((text) => typeof text === 'string');
  return troubles.length > 0 ? troubles : [state === 'empty' ? 'no runs yet' : 'healthy'];
}

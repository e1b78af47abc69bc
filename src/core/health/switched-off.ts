import type { LogSummary } from '../model/run';
import { ON_DEMAND } from './lateness';
import type { SessionProgress } from './progress';

/**
 * Nothing is due of a job that the site's own table says is switched off. What has failed stays failed, since a site
 * may switch a job off for that very reason.
 */
export function withSwitchedOff(progress: SessionProgress, { newest }: LogSummary): SessionProgress {
  if (!newest[0]?.isSwitchedOff) return progress;
  const spans = progress.spans.filter(({ state }) => state !== 'due');
  return { ...progress, ...ON_DEMAND, inactive: 'paused', spans, due: 0, behindSeconds: undefined };
}

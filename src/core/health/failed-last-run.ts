import type { Run } from '../model/run';
import { periodStartAfter } from '../time/grid';
import { isEmptyInterval } from '../time/interval';
import { earlierOf, truncateToSecond } from '../time/time';
import { sessionProgressFromWindows, type SessionProgress, type SessionProgressInput } from './progress';

const isFailureWithNoEnd = ({ state, window }: Run) =>
  state === 'failed' && window !== undefined && isEmptyInterval(window);

/**
 * The progress of a session whose runs go on from a watermark. The row of a failed run may not say how far it meant to
 * load. It then stands for the next window that is due, and the session has failed even if none is.
 */
export function sessionProgressFromWatermark(input: SessionProgressInput): SessionProgress {
  const progress = sessionProgressFromWindows(input);
  const { logSummary, clock } = input;
  const failure = logSummary.others.find(isFailureWithNoEnd);
  if (!failure?.window) return progress;

  const { start } = failure.window;
  const { grid, frontier = truncateToSecond(clock.now) } = progress;
  const end = grid ? earlierOf(periodStartAfter(start, grid, 1), frontier) : frontier;
  if (end <= start) return { ...progress, failed: Math.max(1, progress.failed) };
  const others = [...logSummary.others, { ...failure, window: { start, end } }];
  return sessionProgressFromWindows({ ...input, logSummary: { ...logSummary, others } });
}

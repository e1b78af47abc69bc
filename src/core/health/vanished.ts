// Rows that vanish are never a recovery. Compares a session's rows with what an earlier read showed.
import { t } from '../messages/l10n';
import type { LogSummary } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { boundsOf, compareByStart, formatInterval, isEmptyInterval, overlaps, type Interval } from '../time/interval';
import { truncateToSecond, type Timestamp } from '../time/time';
import type { UnrepairableProblem } from './concerns';
import type { StateSpan } from './coverage';
import { VANISHED_KEY_PREFIX } from './notes';
import type { SeenFailure } from './overwritten-failure';
import type { SessionProgress } from './progress';
import type { StoppedTitle } from './stopped-titles';
import type { UnusualRemark } from './unusual-remark';

/** What was last seen of a session that had a finished run. This is a stored format. */
export interface SeenRows {
  /** `HistorySummary.lastRemoval` at that time. Once that has changed, rows may be gone for a known reason. */
  lastRemoval?: string;
  /** The newest failed window or, in a log without windows, the start of the last run if that had failed. */
  failure?: Interval | Timestamp;
  /** The id of an acknowledgement after which the session has been seen to be well. */
  spentAck?: string;
  /** It had a done window. */
  hasLoaded?: boolean;
  stopped?: StoppedTitle[];
  failedRuns?: SeenFailure[];
  remark?: UnusualRemark;
}

export interface RowComparison {
  /** What to compare the next read with. Undefined if the session has no rows to lose. */
  seen?: SeenRows;
  concern?: UnrepairableProblem;
  /** Why it is not known what the session has loaded. */
  whyWatermarkIsLost?: string;
}

export function compareWithSeenRows(
  before: SeenRows | undefined,
  logSummary: LogSummary,
  { spans, late }: SessionProgress,
  lastRemoval: string | undefined,
): RowComparison {
  const seen = before?.lastRemoval === lastRemoval ? before : undefined;
  const { newest, listing } = logSummary;
  // A scheduler's own list of jobs tells whether one without runs is switched off or overdue.
  if (listing?.inactive || (listing && late && newest.length === 0)) return { seen };
  const vanished = (text: string): RowComparison => ({
    seen,
    concern: { key: `${VANISHED_KEY_PREFIX}${lastRemoval ?? ''}`, text, state: 'unknown' },
  });
  if (seen && newest.length === 0)
    return {
      ...vanished(t('Its rows have vanished: they were deleted, or are hidden from this login.')),
      whyWatermarkIsLost: t(
        "The session's rows have vanished, so what it has loaded is not known. Restore them, or accept the session as it is.",
      ),
    };
  if (seen?.hasLoaded && newest.every(({ state, window }) => state === 'idle' && !window)) {
    const text = t(
      'Its watermark has been cleared, so what it has loaded is not known. Restore it, or accept the session as it is.',
    );
    return { ...vanished(text), whyWatermarkIsLost: text };
  }

  const failure = findNewestFailure(logSummary);
  if (seen?.failure && !failure && !isAccountedFor(seen.failure, logSummary, spans)) {
    return vanished(
      typeof seen.failure === 'string'
        ? t('The row of its failed run at {time} has vanished, and no run has taken its place.', {
            time: truncateToSecond(seen.failure),
          })
        : t('The row of its failed run of {window} has vanished, and no run has taken its place.', {
            window: formatInterval(seen.failure),
          }),
    );
  }
  const hasFinished = newest.some(({ state, isGuard }) => !isGuard && state !== 'running' && state !== 'idle');
  return { seen: hasFinished ? { lastRemoval, failure, hasLoaded: logSummary.done.length > 0 || undefined } : seen };
}

function findNewestFailure({ newest, others }: LogSummary): SeenRows['failure'] {
  const last = newest.find(({ state }) => state !== 'idle');
  if (!newest.some(({ window }) => window)) return last?.state === 'failed' ? runTimeOf(last) : undefined;
  const failed = others.flatMap(({ state, window }) => (state === 'failed' && window) || []);
  const window = failed.toSorted(compareByStart).findLast((each) => !isEmptyInterval(each));
  return window && boundsOf(window);
}

/** Whether the log still tells what became of a failure: a later run, or any state of its window but "due". */
function isAccountedFor(failure: Interval | Timestamp, { newest }: LogSummary, spans: readonly StateSpan[]): boolean {
  if (typeof failure === 'string') return newest.some((run) => (runTimeOf(run) ?? '') >= failure);
  // A run that loads from the last good cutoff starts where the failed one did, and may end there too.
  const isRetried = newest.some(({ window, state }) => state !== 'failed' && window?.start === failure.start);
  return isRetried || spans.some((span) => span.state !== 'due' && overlaps(span, failure));
}

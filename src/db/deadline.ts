import { describeDuration } from '../core/duration';
import { abortReason, type TidemarkError } from '../core/errors';

/** Runs `work` with a signal that is aborted along with `parent`, or with `expired(…)` after `seconds`. */
export async function withDeadline<T>(
  seconds: number,
  expired: (after: string) => TidemarkError,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  if (parent?.aborted) throw abortReason(parent);
  const controller = new AbortController();
  const follow = () => controller.abort(parent?.reason);
  const timer = setTimeout(() => controller.abort(expired(describeDuration(seconds))), seconds * 1000);
  parent?.addEventListener('abort', follow);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener('abort', follow);
  }
}

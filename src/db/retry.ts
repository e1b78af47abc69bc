import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../core/errors';

const PATIENCE_MS = 30_000;
const PAUSE_MS = 250;

/** Repeats work that is safe to repeat while the database is away, for as long as a restart takes. */
export async function persistently<T>(work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!hasCode(error, 'unreachable') || performance.now() > deadline) throw error;
      await sleep(PAUSE_MS);
    }
  }
}

import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for a condition, and returns its first truthy value. The limit only keeps a fault from hanging the run. */
export async function until<T>(what: string, condition: () => T | Promise<T>, seconds = 90): Promise<NonNullable<T>> {
  const deadline = performance.now() + seconds * 1000;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
    await sleep(40);
  }
}

import { spawn, type SpawnOptions } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { atExitOrSooner } from './on-exit';

const startLimitMs = 90_000;

/** Starts a server in a process group of its own and waits until it is ready. `stop()` ends that group alone. */
export async function startServer(
  command: string,
  args: string[],
  { isReady, ...options }: SpawnOptions & { isReady: () => Promise<boolean> },
) {
  const child = spawn(command, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  const record = (text: unknown) => (output = (output + String(text)).slice(-20_000));
  child.on('error', record);
  child.stdout.on('data', record);
  child.stderr.on('data', record);
  const isRunning = () => child.exitCode === null && child.signalCode === null;

  const kill = atExitOrSooner(() => {
    try {
      if (child.pid) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // The whole group has already ended.
    }
  });

  async function stop() {
    kill();
    while (isRunning()) await sleep(10);
  }

  const deadline = Date.now() + startLimitMs;
  while (!(await isReady().catch(() => false))) {
    if (!isRunning() || Date.now() > deadline) {
      await stop();
      throw new Error(`${command} did not start:\n${output}`);
    }
    await sleep(100);
  }
  return { stop };
}

import { TidemarkError } from '../../core/errors';
import type { Health } from '../../core/health';
import { spellRun } from '../../core/run';

/** A live run makes a session busy. A stuck one needs a person. */
export function refuseIfActive({ name, active }: Health): void {
  const blocker = active.find(({ stuck }) => stuck) ?? active[0];
  if (!blocker) return;
  const row = spellRun(blocker.run);
  if (!blocker.stuck)
    throw new TidemarkError('busy', `${name} is busy: ${row} is running. Try again when it has ended.`);
  const repair = blocker.run.window
    ? 'Delete the stuck row (delete-stuck) or mark it done (mark)'
    : 'Mark it failed or done (mark)';
  throw new TidemarkError('attention', `${name} is blocked: ${row} is stuck, as ${blocker.reason}. ${repair} first.`);
}

// What a session's health forbids.
import { TidemarkError } from '../../core/errors';
import { spellRun } from '../../core/run';
import type { SessionReport } from './inspect';

/** "There is nothing to do" is a verdict too, and needs every read to have worked. */
export function refuseIfInDoubt({ session, doubts }: SessionReport): void {
  if (doubts[0]) throw new TidemarkError('attention', `What ${session} needs is not known. ${doubts[0]}`);
}

/** A live run makes a session busy. A stuck one needs a person. */
export function refuseIfActive({ session, active, restrictions }: SessionReport): void {
  const blocker = active.find(({ stuck }) => stuck) ?? active[0];
  if (!blocker) return;
  const row = spellRun(blocker.run);
  if (!blocker.stuck)
    throw new TidemarkError(
      'busy',
      `${session} is busy: another run (${row}) is running. Try again when it has ended.`,
    );
  const { 'delete-stuck': noDelete, 'mark-failed': noFail, 'mark-done': noDone } = restrictions;
  const ways = [
    !noDelete && 'Delete it if it loaded nothing.',
    !noFail && 'Mark it failed if it did not finish.',
    !noDone && 'Mark it done if its rows have arrived.',
  ].filter(Boolean);
  const repair = ways.length > 0 ? ['It must be repaired first.', ...ways].join(' ') : noDone;
  throw new TidemarkError('attention', `${session} is blocked: a run (${row}) is stuck. ${blocker.reason} ${repair}`);
}

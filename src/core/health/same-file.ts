// A job that has taken a new file, or gone on from a new id, in each run, and now succeeds with the same one again and again.
import { t } from '../messages/l10n';
import type { Run } from '../model/run';
import { runTimeOf } from '../model/run-time';
import { secondsBetween, truncateToSecond } from '../time/time';

const MIN_STILL_RUNS = 4;
const MIN_MOVES = 5;

const listFiles = (runs: Run[]) =>
  runs.flatMap((run) => {
    const at = run.state === 'done' && !run.window && runTimeOf(run);
    return at && run.file ? { at, file: run.file } : [];
  });

export function repeatsOneFile(runs: Run[]): boolean {
  const last = listFiles(runs).slice(0, MIN_STILL_RUNS);
  return last.length === MIN_STILL_RUNS && last.every(({ file }) => file === last[0]?.file);
}

/** `runs` are newest first. The file must have stood for over twice as long as any before it. */
export function findSameFileAgain(runs: Run[]) {
  if (!repeatsOneFile(runs)) return undefined;
  const done = listFiles(runs);
  const firsts = done.filter(({ file }, index) => file !== done[index + 1]?.file);
  const [[last], [first, ...before]] = [done, firsts];
  if (!last || !first || before.length < MIN_MOVES) return undefined;
  const longest = Math.max(...before.map(({ at }, index) => secondsBetween(at, firsts[index]?.at ?? at)));
  if (secondsBetween(first.at, last.at) <= 2 * longest) return undefined;
  return {
    key: `same ${last.file}`,
    text: t('Its runs used to move on to another file or id, but each since {time} has had {file}.', {
      time: truncateToSecond(first.at),
      file: last.file,
    }),
    state: 'unknown' as const,
  };
}

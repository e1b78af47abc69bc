import { boundsOf, spellInterval, subtract, type Interval } from './interval';
import { keyOfFailure, type Notes } from './notes';
import type { Progress } from './progress';
import { identityOf, spellRun, type Run } from './run';
import { plural } from './text';

/** Something that no repair puts right. It counts as trouble until someone has looked at it and accepted it. */
export interface Concern {
  /** History stores it, so its spelling is fixed. */
  key: string;
  text: string;
  /** The state in which it puts its session. */
  state: 'failed' | 'overlaps' | 'unknown';
  window?: Interval;
}

/** What is of concern in a session, and has not been accepted. */
export function concernsOf(rows: readonly Run[], { overlaps, spans }: Progress, notes: Notes): Concern[] {
  const twice = overlaps
    .flatMap((each) => subtract(each, notes.reloaded))
    .map((window): Concern => {
      const text = `Done rows overlap in ${spellInterval(window)}, which may have been loaded twice.`;
      return { key: `overlap ${window.start} ${window.end}`, text, state: 'overlaps', window };
    });
  const unreadable = rows
    .filter(({ problem }) => problem)
    .map((run): Concern => ({
      key: `row ${identityOf(run)}`,
      text: `Tidemark cannot read a row (${spellRun(run)}). ${run.problem}`,
      state: 'unknown',
    }));
  const shown = new Set(spans.flatMap(({ again }) => (again ? spellInterval(again) : [])));
  const reruns = notes.failures
    .filter((failure) => failure.again && shown.has(spellInterval(failure)))
    .map((failure): Concern => {
      const text = `A rerun of ${spellInterval(failure)} failed. The window keeps its done row, and the target may hold part of the rerun.`;
      return { key: keyOfFailure(failure), text, state: 'failed', window: boundsOf(failure) };
    });
  const lost = notes.unreadable ?? 0;
  const text = plural(
    lost,
    '1 record of its history cannot be read: half-written, or from a newer Tidemark. It may be a failure.',
    (n) =>
      `${n} records of its history cannot be read: half-written, or from a newer Tidemark. A failure may be among them.`,
  );
  const history: Concern[] = lost > 0 ? [{ key: `history ${lost}`, text, state: 'unknown' }] : [];
  const accepted = new Set(notes.accepted);
  return [...twice, ...unreadable, ...reruns, ...history].filter(({ key }) => !accepted.has(key));
}

// When a session is late, where neither the config nor a scheduler states its schedule: its runs prove it, or it is open.
import { joinSentences } from '../messages/text';
import { adviceTo } from '../messages/advice';
import { t } from '../messages/l10n';
import type { LogSummary, Run } from '../model/run';
import { runTimeOf } from '../model/run-time';
import type { SessionSchedule } from '../model/session';
import type { Clock } from '../time/clock';
import { addSeconds, earlierOf, laterOf, secondsBetween, type Timestamp } from '../time/time';
import { findCadence, type Cadence } from './cadence';

export interface Lateness {
  late: boolean;
  /**
   * What `late` rests on. `stated`: the config or a scheduler's own schedule. `inferred`: the session's rows. The other
   * two are never late: `on demand` because the config says so, and `open` because nothing tells.
   */
  lateness: 'stated' | 'inferred' | 'on demand' | 'open';
}

// oxlint-disable-next-line tidemark/translated -- a value in JSON
export const ON_DEMAND: Lateness = { late: false, lateness: 'on demand' };

export const describeOpenLateness = (): string =>
  joinSentences(t('Whether it is late is not known, since its rows show no steady cadence.'), adviceTo.stateLateness());

/** The verdict of a cadence or, without one, of the log's own "lateAfter". `idleSeconds` is held against that. */
export function judgeByCadence(
  cadence: Cadence | undefined,
  { grid, logLateAfter }: SessionSchedule,
  idleSeconds: number,
): Lateness {
  if (cadence?.late !== undefined) return { late: cadence.late, lateness: 'inferred' };
  if (logLateAfter === Infinity || (grid === 'run' && logLateAfter === undefined)) return ON_DEMAND;
  return logLateAfter === undefined
    ? { late: false, lateness: 'open' }
    : { late: idleSeconds > logLateAfter, lateness: 'stated' };
}

/** The cadence of a session's runs. The runs of a log that records no times are placed at the ends of their windows. */
export function findCadenceOfRuns(
  { newest, earlier = [] }: Pick<LogSummary, 'newest' | 'earlier'>,
  { except }: SessionSchedule,
  clock: Clock,
): Cadence | undefined {
  const runs = [...newest, ...earlier].filter(({ state, isGuard }) => state !== 'idle' && !isGuard);
  const isTimed = runs.some(runTimeOf);
  const timed = runs.flatMap((run): TimedRun[] => {
    const at = isTimed ? runTimeOf(run) : run.window?.end;
    return at ? [{ at, run }] : [];
  });
  // An old window that is loaded again says nothing about the scheduler, so only the newest window's runs count.
  const newestEnd = timed[0]?.run.window?.end;
  const current = timed.filter(({ run }) => run.window?.end === newestEnd);
  if (current.length === 0) return undefined;
  const input = {
    last: timeOfNewestWindow(current, timed),
    clock,
    except: typeof except === 'string' ? undefined : except,
    lagGaps: isTimed ? 0 : 1,
  };
  const cadenceOf = (some: TimedRun[]) => findCadence({ ...input, starts: some.map(({ at }) => at) });
  // A run after a failure may be a retry, or the next regular run of a job that fails every time.
  return cadenceOf(timed.filter(isRegularRun)) ?? cadenceOf(timed);
}

/**
 * When the newest window's last run began. A window that was loaded far longer after its end than any other, as by a
 * late rerun, counts from when it would usually have been loaded: what came after its end is still not loaded.
 */
function timeOfNewestWindow(current: TimedRun[], all: TimedRun[]): Timestamp {
  const last = current.map(({ at }) => at).reduce(laterOf);
  const [done, again] = current.filter(({ run }) => run.state === 'done');
  const before = all.flatMap(({ at, run }) =>
    run.window && run.window.end !== done?.run.window?.end ? { at, ...run.window } : [],
  );
  const [previous] = before;
  // A cutoff that stands still over several runs is judged apart.
  if (!done?.run.window || again || !previous) return last;
  const longestLag = Math.max(0, ...before.map(({ at, end }) => secondsBetween(end, at)));
  return earlierOf(last, addSeconds(done.run.window.end, longestLag + secondsBetween(previous.start, previous.end)));
}

interface TimedRun {
  at: Timestamp;
  run: Run;
}

/** False for a retry, and for a window of a catch-up that the next one followed at once. `all` is newest first. */
function isRegularRun({ at, run }: TimedRun, index: number, all: TimedRun[]): boolean {
  const [next, before] = [all[index - 1], all[index + 1]];
  if (before?.run.state === 'failed' && run.window?.start === before.run.window?.start) return false;
  if (!next?.run.window || !run.window) return true;
  return secondsBetween(at, next.at) * 4 >= secondsBetween(run.window.end, next.run.window.end);
}

import { t } from '../messages/l10n';
import { windowOf } from '../model/history';
import {
  boundingInterval,
  boundsOf,
  mergeIntervals,
  overlaps as intersects,
  sameBounds,
  formatInterval,
  subtractIntervals,
  type Interval,
} from '../time/interval';
import type { StateSpan } from './coverage';
import { findLastingDisputes, whyRunIsDisputed } from './disputed';
import { acceptanceKeyOfFailure, acceptanceKeyOfRunRequest, type HistorySummary } from './notes';
import { findNamelessFailure } from './nameless';
import { findSameFileAgain } from './same-file';
import type { SessionProgress } from './progress';
import { rowIdentityOf, formatRun, type LogSummary, type Run } from '../model/run';
import { joinSentences, truthyItems } from '../messages/text';
import { ageInSeconds, type Clock } from '../time/clock';
import { HOUR } from '../time/duration';
import { truncateToSecond } from '../time/time';

/** A problem that Tidemark cannot repair, such as a double load. It is reported until a user accepts it as it is. */
export interface UnrepairableProblem {
  /** Identifies the problem. It is stored when a user accepts the problem, so its format must not change. */
  key: string;
  text: string;
  /** The state that the session shows because of this problem. */
  state: 'failed' | 'overlaps' | 'unknown';
  window?: Interval;
}

/** A session's unrepairable problems that no user has accepted yet. `logged` is what the log table shows as loaded. */
export function findUnacceptedProblems(
  { others: rows, newest, concurrent = [], loadedAgain = [], unloadedFiles = [] }: LogSummary,
  logged: readonly Interval[],
  { overlaps, spans }: SessionProgress,
  notes: HistorySummary,
  clock: Clock,
  earlier: Run[] = [],
): UnrepairableProblem[] {
  const accepted = new Set(notes.accepted);
  return [
    ...findOverlappingDoneRows(overlaps, notes),
    ...findUnreadableRows(rows),
    ...findDisputedRuns(newest, notes, clock),
    ...findLastingDisputes(newest, earlier, clock).map(({ since, text }): UnrepairableProblem => ({
      key: `disputed since ${since}`,
      text,
      state: 'unknown',
    })),
    ...findFailedParts(newest),
    ...truthyItems([findNamelessFailure(newest)]),
    ...truthyItems([findSameFileAgain([...newest, ...earlier])]),
    ...findUnloadedFiles(unloadedFiles, [...rows, ...newest.slice(0, 1)], notes, clock),
    ...findFailedReruns(spans, notes),
    ...findFailedReloads(rows, notes),
    ...findPartlyLoadedWindowsLoadedAgain(spans, notes),
    ...findLoadsRepeatedByScheduler(logged, loadedAgain, notes),
    ...findConcurrentLoads(concurrent, notes),
    ...findUnansweredRunRequests(notes),
    ...findUnreadableHistory(notes),
  ].filter(({ key }) => !accepted.has(key));
}

function findOverlappingDoneRows(overlaps: Interval[], notes: HistorySummary): UnrepairableProblem[] {
  return overlaps
    .flatMap((each) => subtractIntervals(each, notes.reloaded))
    .map((window): UnrepairableProblem => {
      const text = t('Done rows overlap in {window}, which may have been loaded twice.', {
        window: formatInterval(window),
      });
      return { key: `overlap ${window.start} ${window.end}`, text, state: 'overlaps', window };
    });
}

function findUnreadableRows(rows: Run[]): UnrepairableProblem[] {
  return rows
    .filter(({ problem }) => problem)
    .map((run): UnrepairableProblem => ({
      key: `row ${rowIdentityOf(run)}`,
      text: joinSentences(t('Tidemark cannot read a row ({run}).', { run: formatRun(run) }), run.problem),
      state: 'unknown',
    }));
}

const isRerun = ({ window, startedAt = '' }: Run, { reruns }: HistorySummary) =>
  reruns.some((rerun) => window && sameBounds(rerun, window) && rerun.startedAt > startedAt);

/** The done runs that no later run has replaced. */
export function listStandingRuns(newest: Run[], notes: HistorySummary): Run[] {
  const hasEnds = newest.some(({ state, endedAt }) => state === 'done' && endedAt);
  const isReplaced = ({ window }: Run, at: number) =>
    newest
      .slice(0, at)
      .filter(({ state, endedAt }) => state === 'done' && (endedAt ?? !hasEnds))
      .some((later) => !window || (later.window && sameBounds(later.window, window)));
  return newest.filter((run, at) => run.state === 'done' && !isReplaced(run, at) && !isRerun(run, notes));
}

function findDisputedRuns(newest: Run[], notes: HistorySummary, clock: Clock): UnrepairableProblem[] {
  return listStandingRuns(newest, notes).flatMap((run): UnrepairableProblem | [] => {
    const text = whyRunIsDisputed(run, newest, clock);
    if (!text) return [];
    return { key: `disputed ${rowIdentityOf(run)}`, text, state: 'unknown', window: run.window };
  });
}

/**
 * The failures that only successes of another title follow, as when a job writes a row for each of its tables. One of the
 * two titles must have run before, or the title may only describe its own run.
 */
function findFailedParts(newest: Run[]): UnrepairableProblem[] {
  const lastOfEachTitle = newest.filter(
    ({ title }, at) => title && newest.findIndex((run) => run.title === title && run.state !== 'running') === at,
  );
  const isHidden = (run: Run) => {
    const at = newest.indexOf(run);
    const later = newest.slice(0, at).filter(({ state }) => state === 'done');
    const ranBefore = ({ title }: Run) => newest.slice(at + 1).some((earlier) => earlier.title === title);
    return later.length > 0 && later.every(({ title }) => title) && [run, ...later].some(ranBefore);
  };
  return lastOfEachTitle
    .filter((run) => run.state === 'failed' && isHidden(run))
    .map((run): UnrepairableProblem => ({
      key: `part ${rowIdentityOf(run)}`,
      text: t('The last run of {title} ({run}) failed. The runs that succeeded after it have other titles.', {
        title: run.title,
        run: formatRun(run),
      }),
      state: 'unknown',
      window: run.window,
    }));
}

/** `shown` are the runs that give the session its state as it is, unless their code has no known meaning. */
function findUnloadedFiles(last: Run[], shown: Run[], notes: HistorySummary, clock: Clock): UnrepairableProblem[] {
  const identityOf = (run: Run) => `${rowIdentityOf(run)}|${run.file}`;
  const known = new Set(shown.filter(({ state }) => state !== 'unknown').map(identityOf));
  const mayStillRun = ({ state, startedAt }: Run) =>
    state === 'running' && startedAt && ageInSeconds(startedAt, clock) < HOUR;
  return last
    .filter((run) => !known.has(identityOf(run)) && !isRerun(run, notes) && !mayStillRun(run))
    .map((run): UnrepairableProblem => ({
      key: `file ${identityOf(run)}`,
      text: t('{file} was not loaded ({run}), and no later run has loaded it. Load it again, or accept that.', {
        file: run.file,
        run: formatRun(run),
      }),
      state: 'unknown',
      window: run.window,
    }));
}

function findFailedReruns(spans: StateSpan[], notes: HistorySummary): UnrepairableProblem[] {
  const shown = new Set(spans.flatMap(({ again }) => (again ? formatInterval(again) : [])));
  return notes.failures
    .filter((failure) => failure.again && shown.has(formatInterval(failure)))
    .map((failure): UnrepairableProblem => {
      const text =
        failure.markedAt === failure.at
          ? t('{window} was marked failed. Rerun it, unless another program has reloaded it since.', {
              window: formatInterval(failure),
            })
          : t('A rerun of {window} failed. The window keeps its done row, and the target may hold part of the rerun.', {
              window: formatInterval(failure),
            });
      return { key: acceptanceKeyOfFailure(failure), text, state: 'failed', window: boundsOf(failure) };
    });
}

function findFailedReloads(rows: Run[], { reruns }: HistorySummary): UnrepairableProblem[] {
  return rows.flatMap((run): UnrepairableProblem | [] => {
    const { notLoadedSince = [], startedAt = '' } = run;
    if (notLoadedSince.length === 0) return [];
    const rerun = mergeIntervals(reruns.filter((each) => each.startedAt >= startedAt));
    const open = notLoadedSince.flatMap((part) => subtractIntervals(part, rerun));
    if (open.length === 0) return [];
    const window = boundingInterval(open);
    const text = t(
      'A run failed over {window}, which was done before it. Rerun that time, unless the run changed nothing.',
      {
        window: formatInterval(window),
      },
    );
    return { key: `reload ${rowIdentityOf(run)}`, text, state: 'unknown', window };
  });
}

function findPartlyLoadedWindowsLoadedAgain(spans: StateSpan[], notes: HistorySummary): UnrepairableProblem[] {
  const done = spans.filter(({ state }) => state === 'done');
  return notes.partial
    .filter((window) => done.some((span) => intersects(span, window)))
    .map(({ at, ...window }): UnrepairableProblem => {
      const text = t(
        '{window} was partly loaded, and another program has loaded it since, so some of its rows may be there twice.',
        { window: formatInterval(window) },
      );
      return { key: `partial ${window.start} ${window.end} ${at}`, text, state: 'overlaps', window };
    });
}

function findLoadsRepeatedByScheduler(
  logged: readonly Interval[],
  loadedAgain: Interval[],
  notes: HistorySummary,
): UnrepairableProblem[] {
  const unlogged = notes.correctingEntries
    .filter(({ kind, partial }) => kind === 'attempt' || (kind === 'mark-done' && partial))
    .filter(({ again, unskips, repeatable }) => !again && !unskips && !repeatable)
    .flatMap((entry) => windowOf(entry) ?? [])
    .filter((window) => logged.some((each) => intersects(each, window)));
  return [...unlogged, ...loadedAgain].map((window): UnrepairableProblem => {
    const text = t(
      'Tidemark loaded {window}, and the log has since got a done row for it, so its rows may be there twice.',
      { window: formatInterval(window) },
    );
    return { key: `reloaded ${window.start} ${window.end}`, text, state: 'overlaps', window };
  });
}

function findConcurrentLoads(
  concurrent: NonNullable<LogSummary['concurrent']>,
  notes: HistorySummary,
): UnrepairableProblem[] {
  return concurrent
    .filter((window) => !notes.reruns.some((rerun) => sameBounds(rerun, window) && rerun.startedAt > window.at))
    .map(({ at, ...window }): UnrepairableProblem => {
      const text = t('Two runs loaded {window} at the same time, so its rows may be there twice.', {
        window: formatInterval(window),
      });
      return { key: `concurrent ${window.start} ${window.end} ${at}`, text, state: 'overlaps', window };
    });
}

function findUnansweredRunRequests(notes: HistorySummary): UnrepairableProblem[] {
  return truthyItems([notes.request]).map((request): UnrepairableProblem => {
    const text = t(
      'Its scheduler was asked for a run at {time}, and the log shows no sign of it. It may still start.',
      { time: truncateToSecond(request.at) },
    );
    return { key: acceptanceKeyOfRunRequest(request), text, state: 'unknown', window: windowOf(request) };
  });
}

function findUnreadableHistory(notes: HistorySummary): UnrepairableProblem[] {
  const lost = notes.unreadable ?? 0;
  const text = t(
    '{count, plural, one {1 record of its history cannot be read: half-written, or from a newer Tidemark. It may be a failure.} other {# records of its history cannot be read: half-written, or from a newer Tidemark. A failure may be among them.}}',
    { count: lost },
  );
  return lost > 0 ? [{ key: `history ${lost}`, text, state: 'unknown' }] : [];
}

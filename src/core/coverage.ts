import type { Failure } from './history';
import { byStart, firstEndingAfter, hull, intersection, isEmpty, merge, spellInterval, subtract } from './interval';
import type { Interval } from './interval';
import { spellRun, type Ledger, type Run } from './run';
import type { ActiveRun } from './stuck';
import { compareText, firstLine } from './text';
import { unskipped, type Time } from './time';

export type WindowState = 'running' | 'stuck' | 'done' | 'skipped' | 'unknown' | 'failed' | 'missing' | 'due';

/** A stretch of data time in one state. Done neighbours are merged; every other row keeps its own span. */
export interface Span extends Interval {
  state: WindowState;
  /** The first line of a failure, or an unknown status code. */
  summary?: string;
}

export interface Coverage {
  /** Oldest first, and free of overlaps. */
  spans: Span[];
  watermark: Time | undefined;
  problems: string[];
}

export interface CoverageInput {
  ledger: Ledger;
  active: readonly ActiveRun[];
  /** Failed attempts that left no row, newest first. */
  failures: readonly Failure[];
  /** Where a session with no done row begins. */
  firstStart?: Time;
  /** Absent where nothing is ever due. */
  frontier?: Time;
  /** An hour that its clocks skip is neither missing nor due. */
  zone?: string;
}

/** Paints the states in their order of precedence: each takes only the time that is still free. */
export function coverageOf({ ledger, active, failures, firstStart, frontier, zone }: CoverageInput): Coverage {
  const spans: Span[] = [];
  const paint = (interval: Interval, state: WindowState, summary?: string) => {
    for (const piece of subtract(interval, spans)) {
      if ((state === 'missing' || state === 'due') && unskipped(piece.start, zone) >= piece.end) continue;
      spans.splice(
        firstEndingAfter(spans, piece.start),
        0,
        summary ? { ...piece, state, summary } : { ...piece, state },
      );
    }
  };
  const rows = (state: Run['state']) =>
    ledger.others.flatMap((run) => (run.state === state && run.window ? [{ ...run.window, run }] : []));

  const covered = [...ledger.done, ...rows('skipped')];
  const whole = covered.length > 0 ? hull(covered) : undefined;
  const failed = [
    // A failure from before the first row belongs to a past that has been purged.
    ...failures.filter(({ end }) => !whole || end > whole.start),
    ...rows('failed').map(({ start, end, run }) => {
      return { start, end, at: run.endedAt ?? run.startedAt ?? '', summary: firstLine(run.message ?? '') };
    }),
  ].toSorted((a, b) => compareText(b.at, a.at));

  for (const { window, stuck } of active) if (window) paint(window, stuck ? 'stuck' : 'running');
  for (const stretch of merge(ledger.done)) paint(stretch, 'done');
  for (const row of rows('skipped')) paint(row, 'skipped');
  for (const row of rows('unknown')) paint(row, 'unknown', `status ${row.run.code ?? 'NULL'}`);
  for (const failure of failed) paint(failure, 'failed', failure.summary);
  if (whole) paint(whole, 'missing');
  const dueFrom = whole?.end ?? firstStart;
  if (dueFrom && frontier) paint({ start: dueFrom, end: frontier }, 'due');

  return { spans, watermark: whole?.end, problems: overlapsAmong(covered) };
}

function overlapsAmong(covered: readonly Interval[]): string[] {
  const twice: Interval[] = [];
  let furthest: Interval | undefined;
  for (const next of covered.toSorted(byStart)) {
    if (furthest && !isEmpty(intersection(furthest, next))) twice.push(intersection(furthest, next));
    if (!furthest || next.end > furthest.end) furthest = next;
  }
  return merge(twice).map((each) => `Done rows overlap in ${spellInterval(each)}, which may have been loaded twice.`);
}

/** The rows that could not be read, or whose status the layout does not map. */
export function problemsOfRows(runs: readonly Run[]): string[] {
  const unknown = new Set(runs.filter((run) => run.state === 'unknown').map((run) => run.code ?? 'NULL'));
  return [
    ...[...unknown].map((code) => `The status ${code} is not mapped. List it under "status" in tidemark.json.`),
    ...runs.filter((run) => run.problem).map((run) => `In ${spellRun(run)}, ${run.problem}.`),
  ];
}

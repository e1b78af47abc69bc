import { ageOf, frontierOf, type Clock } from './clock';
import { coverageOf, problemsOfRows, type Span, type WindowState } from './coverage';
import { DAY } from './duration';
import { inferGrid, lineAtOrBefore, periodsIn, type Grid } from './grid';
import type { Notes } from './history';
import { isEmpty } from './interval';
import { durationOf, type Ledger, type Run } from './run';
import { gridOf, type Schedule } from './session';
import { activeRuns, type ActiveRun, type Witness } from './stuck';
import { compareText, plural } from './text';
import { addSeconds, secondsBetween, type Time } from './time';

/** From the worst to the best. `differs` means that Verify found windows whose counts differ. */
const STATES = ['stuck', 'failed', 'missing', 'differs', 'late', 'running', 'healthy', 'empty'] as const;
export type SessionState = (typeof STATES)[number];

const PROBLEMS_SHOWN = 20;

export interface Health {
  name: string;
  title?: string;
  /** The worst that is true of the session. */
  state: SessionState;
  muted: boolean;
  late: boolean;
  /** How far the watermark is behind the frontier; without windows, how long ago the last run started. */
  behindSeconds?: number;
  /** In periods, but `stuck` in runs. Without windows, `failed` is 1 if the last run failed. */
  counts: { stuck: number; failed: number; missing: number; due: number };
  watermark?: Time;
  frontier?: Time;
  grid?: Grid;
  gridInferred: boolean;
  /** The zone of its windows, where that is known. */
  zone?: string;
  spans: Span[];
  active: ActiveRun[];
  /** The newest rows, without guards. */
  newest: Run[];
  usualSeconds?: number;
  mismatches: Notes['mismatches'];
  skips: Notes['skips'];
  problems: string[];
  /** False while only the newest rows have been read, so that older holes are not known yet. */
  complete: boolean;
}

export interface HealthInput {
  name: string;
  windowed: boolean;
  ledger: Ledger;
  schedule: Schedule;
  notes: Notes;
  /** The log's clock, which stamps its rows. */
  clock: Clock;
  /** The clock of the data: the source's for a load, else the log's. Absent if it could not be read. */
  dataClock: Clock | undefined;
  witnessOf(this: void, run: Run): Witness | undefined;
}

type Progress = Pick<
  Health,
  'late' | 'behindSeconds' | 'watermark' | 'frontier' | 'grid' | 'zone' | 'spans' | 'problems'
> &
  Omit<Health['counts'], 'stuck'>;

export function healthOf(input: HealthInput): Health {
  const { name, ledger, schedule, notes } = input;
  const running = ledger.others.filter((run) => run.state === 'running');
  const active = activeRuns(running, input.clock, schedule.stuckAfter, input.witnessOf);
  const newest = ledger.newest.filter((run) => !run.isGuard);
  const { failed, missing, due, ...progress } = input.windowed ? ofWindows(input, active) : ofRuns(input);
  const stuck = active.filter((run) => run.stuck).length;

  const holds: Record<SessionState, boolean> = {
    stuck: stuck > 0,
    failed: failed > 0,
    missing: missing > 0,
    differs: notes.mismatches.length > 0,
    late: progress.late,
    running: active.length > 0,
    healthy: newest.some((run) => run.state !== 'idle'),
    empty: true,
  };
  const problems = [...ledger.problems, ...problemsOfRows(ledger.others), ...progress.problems];
  const more = problems.length - PROBLEMS_SHOWN;
  return {
    ...progress,
    name,
    title: newest.find((run) => run.title)?.title,
    state: STATES.find((state) => holds[state]) ?? 'empty',
    muted: schedule.muted,
    counts: { stuck, failed, missing, due },
    gridInferred: progress.grid !== undefined && schedule.grid === undefined,
    active,
    newest,
    usualSeconds: usualDuration(newest),
    mismatches: notes.mismatches,
    skips: notes.skips,
    problems: more > 0 ? [...problems.slice(0, PROBLEMS_SHOWN), `And ${plural(more, 'more problem')}.`] : problems,
    complete: ledger.complete,
  };
}

function ofWindows({ ledger, schedule, notes, dataClock }: HealthInput, active: ActiveRun[]): Progress {
  const loaded = ledger.newest.flatMap((run) => (run.isGuard || run.state === 'skipped' ? [] : (run.window ?? [])));
  const grid = schedule.grid === undefined ? inferGrid(loaded) : gridOf(schedule);
  const frontier = dataClock && frontierOf(dataClock, schedule.settle, grid);
  const canBeDue = grid !== undefined || schedule.lateAfter !== undefined;
  const { firstStart, lateAfter } = schedule;
  const { failures } = notes;
  const zone = dataClock?.zone;
  const coverage = coverageOf({
    ledger,
    active,
    failures,
    firstStart,
    zone,
    frontier: canBeDue ? frontier : undefined,
  });
  const lineBefore = (time: Time) => (grid ? lineAtOrBefore(addSeconds(time, -1), grid, zone) : time);

  const start = coverage.watermark ?? firstStart;
  const behindSeconds = start && frontier ? Math.max(0, secondsBetween(start, frontier)) : undefined;
  const late =
    lateAfter === undefined
      ? Boolean(grid && start && frontier && start < lineBefore(lineBefore(frontier)))
      : (behindSeconds ?? 0) > lateAfter;
  const count = (state: WindowState) =>
    coverage.spans.reduce((sum, span) => sum + (span.state === state ? periodsIn(span, grid) : 0), 0);
  const counts = { failed: count('failed'), missing: count('missing'), due: count('due') };
  return { ...coverage, ...counts, grid, zone, frontier, behindSeconds, late };
}

/** Without windows, a session is late if it has not started within its period, and failed if its last run did. */
function ofRuns({ ledger, schedule, clock }: HealthInput): Progress {
  const grid = gridOf(schedule);
  const allowed = schedule.lateAfter ?? (grid?.period === 'month' ? 31 * DAY : grid?.period);
  const runs = ledger.newest.filter((run) => run.state !== 'idle');
  const lastStart = runs.find((run) => run.startedAt)?.startedAt;
  const behindSeconds = lastStart ? ageOf(lastStart, clock) : undefined;
  const late = allowed !== undefined && (behindSeconds ?? Infinity) > allowed;
  const failed = runs[0]?.state === 'failed' ? 1 : 0;
  return { grid, late, behindSeconds, failed, missing: 0, due: 0, spans: [], problems: [] };
}

function usualDuration(newest: readonly Run[]): number | undefined {
  const durations = newest
    .filter((run) => run.state === 'done' && !(run.window && isEmpty(run.window)))
    .flatMap((run) => durationOf(run) || [])
    .toSorted((a, b) => a - b);
  return durations[(durations.length - 1) >> 1];
}

export function needsAttention({ state, muted }: Health): boolean {
  return !muted && STATES.indexOf(state) <= STATES.indexOf('late');
}

/** Trouble first, then late, then the rest; by name within each. A run in flight does not move its session. */
export function byUrgency(a: Health, b: Health): number {
  const rank = ({ state }: Health) => STATES.indexOf(state === 'running' ? 'healthy' : state);
  return Number(a.muted) - Number(b.muted) || rank(a) - rank(b) || compareText(a.name, b.name);
}

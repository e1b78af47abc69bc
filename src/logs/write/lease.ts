// A lease is a renewable lock that keeps two Tidemark processes from working on one session. The "rows" and "never"
// writers use it. It does not stop the log's own scheduler.
import { adviceTo } from '../../core/messages/advice';
import { applyHistoryCorrections } from '../../core/health/corrections';
import type { ActiveRun } from '../../core/health/stuck';
import { sessionBusyError, hasErrorCode, errorMessageOf, TidemarkError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { joinSentences } from '../../core/messages/text';
import type { HistoryEntry } from '../../core/model/history';
import { hasDoneRow, type PlannedWindow } from '../../core/model/plan';
import { formatRun, type Run } from '../../core/model/run';
import { boundsOf, overlaps, formatInterval, type Interval } from '../../core/time/interval';
import type { Timestamp } from '../../core/time/time';
import type { Queryable } from '../../db/database';
import { DatabaseLock } from '../../db/lock';
import type { LeasedAttempt } from '../../history/leases/holder';
import { SessionLease } from '../../history/leases/lease';
import { isLeftBehind, isPresumedRunning } from '../mapping/row-state';
import { NEWEST_RUNS_PER_SESSION } from '../read/newest';
import { oldestAttemptFirstComparator } from '../read/attempts';
import { summarizeNewestRows } from '../read/log-summary';
import { readSessionRows } from '../read/rows';
import { Heartbeat, sessionLockLostError } from './heartbeat';
import { throwIfWindowTakenUp } from './overtaken';
import {
  runThenReleaseLock,
  type LoggedAttempt,
  type ReleasableLock,
  type LogRepair,
  type RunningJob,
  type SessionLock,
  type LogWriterContext,
  type SessionRunContext,
} from './writer';

const MAX_ROWS_CHECKED_FOR_CONFLICT = 1000;

/** A lock on a session that this process holds, and keeps renewing with a heartbeat. */
export interface HeldSessionLease extends RunningJob, ReleasableLock {
  /** Records in the lease which window is about to be loaded. Throws if this process has lost the lease. */
  recordAttempt(this: void, attempt: LeasedAttempt): Promise<void>;
  throwIfLockLost(this: void): Promise<void>;
  /** Makes `release` leave the lease in place, so that the session shows a stuck run for a person to repair. */
  leaveAsStuck(this: void): void;
}

interface LeaseOptions {
  /** Whether to go on if the lease cannot be stored. Set when the log's own rows already prevent concurrent runs. */
  optional?: boolean;
  /** The stuck run whose lease is taken over. */
  from?: ActiveRun;
}

/**
 * Locks a session in two steps. A database lock keeps out other Tidemark processes, even those with a separate history
 * store. The lease then records which process is running which job.
 */
async function acquireSessionLease(
  logContext: LogWriterContext,
  context: SessionRunContext,
  { optional, from }: LeaseOptions,
): Promise<HeldSessionLease> {
  const { session, reportEvent: report } = context;
  // When taking over a stuck run, skip the database lock: that run's process may be alive and still hold it.
  const lock = from ? undefined : await lockSessionInDatabase(logContext, session);
  const lease = new SessionLease(logContext.history, logContext.leases, logContext.clock, session);
  const unlessOptional = (error: unknown) => {
    if (!optional || !hasErrorCode(error, 'history')) throw error;
    report({ type: 'note', text: error.message });
    return undefined;
  };
  let taken: boolean | undefined;
  try {
    taken = await lease.acquire(from).then(() => true, unlessOptional);
  } catch (error) {
    await lock?.release();
    throw error;
  }
  const writeOrLose = async (write: () => Promise<boolean>) => {
    if (taken && (await write().catch(unlessOptional)) === false) throw sessionLockLostError(session);
  };
  const heartbeat = new Heartbeat();
  heartbeat.start(session, logContext.heartbeatTiming, async () => {
    await logContext.clock.read();
    return (!lock || (await lock.renew())) && (!taken || lease.renew());
  });
  let inDoubt = false;
  return {
    lost: heartbeat.lockLostSignal,
    // If saving the job's process id fails, the next heartbeat saves it.
    onProcessStarted: (pid) => void (taken && lease.recordCommandPid(pid).catch(() => {})),
    recordAttempt: (attempt) => writeOrLose(() => lease.recordAttempt(attempt)),
    throwIfLockLost: () => writeOrLose(() => lease.renew()),
    leaveAsStuck: () => (inDoubt = true),
    async release() {
      heartbeat.stop();
      // An unreleased lease expires by itself, so a failed release is only a note and does not fail the load.
      const noteExpiry = (error: unknown) =>
        report({
          type: 'note',
          text: joinSentences(
            t('{session} may count as busy for up to two minutes.', { session }),
            errorMessageOf(error),
          ),
        });
      if (taken) await lease.release(inDoubt).catch(noteExpiry);
      await lock?.release();
    },
  };
}

async function lockSessionInDatabase({ tables: { main } }: LogWriterContext, session: string): Promise<DatabaseLock> {
  const lock = new DatabaseLock(
    main.database,
    JSON.stringify([main.facts.identity, main.fields.session ? session : '']),
  );
  if (await lock.tryAcquire()) return lock;
  throw sessionBusyError(t('{session} is busy: another run of Tidemark is working on it.', { session }));
}

/** Waits until `--parallel` lets another session run, then takes the session's lease. `release` gives up both. */
export async function acquireJobLease(
  logContext: LogWriterContext,
  context: SessionRunContext,
  options: LeaseOptions,
): Promise<HeldSessionLease> {
  const freeSlot = await context.acquireConcurrencySlot();
  try {
    const lease = await acquireSessionLease(logContext, context, options);
    return { ...lease, release: () => lease.release().finally(freeSlot) };
  } catch (error) {
    freeSlot();
    throw error;
  }
}

/** The part of an attempt that reads and writes log rows. `open` writes the running row, if the log has such rows. */
export type AttemptRowWriter = Omit<LoggedAttempt, 'lost' | 'onProcessStarted' | 'leaveAsStuck' | 'throwIfLockLost'> & {
  open?(): Promise<void>;
};

/**
 * Prepares the log writes for one attempt to load a window. `seen` holds the window's existing rows or, if the log has
 * no windows, the session's last run.
 */
export type AttemptRowWriterFactory = (
  window: PlannedWindow | undefined,
  startedAt: Timestamp,
  seen: Run[],
) => Promise<AttemptRowWriter>;

export async function lockSessionWithLease(
  logContext: LogWriterContext,
  context: SessionRunContext,
  options: LeaseOptions,
  makeClaim: AttemptRowWriterFactory,
): Promise<SessionLock> {
  const {
    lost,
    onProcessStarted: started,
    recordAttempt: announce,
    throwIfLockLost: confirm,
    leaveAsStuck,
    release,
  } = await acquireJobLease(logContext, context, options);
  return {
    release,
    async beginAttempt(window) {
      const seen = await readWindowRows(logContext, context.session, window);
      const corrections = await logContext.history.readSessionSummary(context.session).then(
        (notes) => notes.correctingEntries,
        (error: unknown) => (options.optional ? [] : Promise.reject(error)),
      );
      await throwIfAnotherRunConflicts(logContext, context.session, window, seen, corrections);
      const startedAt = logContext.clock.estimateNow().now.slice(0, 23);
      const claim = await makeClaim(window, startedAt, seen);
      await announce({ window: window && boundsOf(window), startedAt, logged: claim.open !== undefined });
      await claim.open?.().catch((error: unknown) => {
        // The connection dropped, but the running row may still be committed. Keep the lease: it names this process, so
        // that the row can later be recognised as stuck.
        if (hasErrorCode(error, 'unreachable')) leaveAsStuck();
        throw error;
      });
      const attempt = { session: context.session, window, seen, hasRunningRow: claim.open !== undefined };
      const throwIfOvertaken = (transaction: Queryable) =>
        throwIfWindowTakenUp(logContext.tables.main, attempt, transaction);
      return { ...claim, lost, onProcessStarted: started, throwIfLockLost: confirm, throwIfOvertaken, leaveAsStuck };
    },
  };
}

export function readWindowRows(
  { tables }: LogWriterContext,
  session: string,
  window: Interval | undefined,
): Promise<Run[]> {
  return readSessionRows(
    tables,
    session,
    window ? { range: boundsOf(window), limit: MAX_ROWS_CHECKED_FOR_CONFLICT } : { limit: 1 },
  );
}

/** The session's running rows, except those superseded by a later attempt at the same period or window. */
async function readRunningRows(logContext: LogWriterContext, session: string): Promise<Run[]> {
  const { main } = logContext.tables;
  const rows = await readSessionRows(logContext.tables, session, {
    state: 'running',
    limit: MAX_ROWS_CHECKED_FOR_CONFLICT,
  });
  const newest = rows.some(({ window }) => !window)
    ? await readSessionRows(logContext.tables, session, { limit: NEWEST_RUNS_PER_SESSION })
    : [];
  const running: Run[] = [];
  for (const run of rows.filter((each) => !isLeftBehind(main.layout, each, newest))) {
    const canBeSuperseded = (main.shape.discrete && run.window) || isPresumedRunning(main, run);
    const attempts = canBeSuperseded ? await readWindowRows(logContext, session, run.window) : [];
    if (!attempts.some((other) => other.state !== 'running' && oldestAttemptFirstComparator(main)(other, run) > 0))
      running.push(run);
  }
  return running;
}

/** Throws if another run is active or has just loaded the window. The scheduler can start one at any time. */
async function throwIfAnotherRunConflicts(
  logContext: LogWriterContext,
  session: string,
  window: PlannedWindow | undefined,
  seen: Run[],
  corrections: HistoryEntry[],
): Promise<void> {
  const running = await readRunningRows(logContext, session);
  // Ignore a done row if a later attempt at the same window failed.
  const superseded = ({ state, startedAt = '' }: Run) =>
    state === 'done' && seen.some((run) => run.state === 'failed' && (run.startedAt ?? '') >= startedAt);
  const current = seen.filter((run) => !superseded(run) && !isPresumedRunning(logContext.tables.main, run));
  const { logSummary } = applyHistoryCorrections(summarizeNewestRows([...running, ...current]), corrections);
  const taken = (cause: string) => new TidemarkError('busy', joinSentences(cause, t('Look at it again.')));
  const active = logSummary.others.find(({ state }) => state === 'running');
  if (active) throw taken(t('{session} is busy: another run ({run}) is running.', { session, run: formatRun(active) }));
  if (!window || hasDoneRow(window)) return;
  if (logSummary.done.some((each) => overlaps(each, window)))
    throw taken(
      t('{session} is busy: another run has just loaded {window}.', { session, window: formatInterval(window) }),
    );
  const unknown = logSummary.others.find(({ state }) => state === 'unknown');
  if (!unknown) return;
  const cause = t('{session} is blocked: a row ({row}) has the status {code}, which is not mapped.', {
    session,
    row: formatRun(unknown),
    code: unknown.code ?? 'NULL',
  });
  throw new TidemarkError('attention', joinSentences(cause, adviceTo.explainCode()), { remedies: 'editLog' });
}

/**
 * Runs a repair while holding the session's lease (lock). Skip, Set Watermark and Undo fail at once if another process
 * holds the lease. Repairing a stuck run takes over that run's lease; if it has no lease, no lock is taken.
 */
export async function runRepairUnderLease(
  logContext: LogWriterContext,
  context: SessionRunContext,
  repair: LogRepair,
  options: LeaseOptions,
  work: () => Promise<HistoryEntry>,
): Promise<HistoryEntry> {
  if (!('target' in repair)) return runThenReleaseLock(await acquireSessionLease(logContext, context, options), work);
  const { target } = repair;
  return target.lease
    ? runThenReleaseLock(await acquireSessionLease(logContext, context, { from: target }), work)
    : logContext.clock.read().then(work);
}

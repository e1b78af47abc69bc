// Reads the log rows, locks, history and clocks from which core/health works out each session's state.
import { configuredSessionNames } from '../../config/sessions';
import type { SessionHealthInput } from '../../core/health/assess';
import { EMPTY_HISTORY_SUMMARY } from '../../core/health/notes';
import { catchReadFailure, ReadFailure, type ValueOrReadFailure } from '../../core/health/read';
import { isRunProcessDead } from '../../core/health/stuck';
import type { SeenRows } from '../../core/health/vanished';
import { t } from '../../core/messages/l10n';
import { formatRawRowValues, type LogSummary, type Run } from '../../core/model/run';
import { NAMELESS_SESSION } from '../../core/model/session';
import type { Clock } from '../../core/time/clock';
import type { VersionedHistorySummary } from '../../history/entries/history';
import { inspectLeaseHolder, type LeaseHolder } from '../../history/leases/holder';
import { progressCalculatorFor } from '../../logs/capabilities';
import type { LogTables } from '../../logs/mapping/describe';
import { OdiRunLookup } from '../../logs/odi/evidence';
import { readNewestRunsBySession } from '../../logs/read/newest';
import { Log } from '../workspace/log';
import { findLookalikeName } from '../workspace/new-session';
import { findWhyRowsAreHidden, seenSessionsOf } from './no-rows';
import { applyReloadsByOthers } from './reloads';
import { clearAnsweredRunRequest } from './requests';
import { readSettleSeconds } from './settle';

/** The cheap data that every refresh reads: each session's newest log rows, its lock holder and its history. */
export interface LogSnapshot {
  tables: LogTables;
  newest: Map<string, Run[]>;
  isWholeLog: boolean;
  /** What earlier reads showed. A session that is known from this is listed even if it has no rows now. */
  seen: Map<string, SeenRows>;
  /** The sessions that are listed for that reason alone. */
  rowless: string[];
  rowsHidden: string | undefined;
  /** Messages about the rows that have no name, where they make no session. */
  strayRows: string[];
  clock: Clock;
  holders: ValueOrReadFailure<Map<string, LeaseHolder>>;
  notes: Map<string, ValueOrReadFailure<VersionedHistorySummary>>;
}

export async function readLogSnapshot(
  log: Log,
  tables: LogTables,
  only: string[] | undefined,
  rowCount?: number,
): Promise<LogSnapshot> {
  // Read before the rows, so that a row which another process sees first is not taken to have vanished.
  const seen = seenSessionsOf(log, tables).read();
  const [newest, clock] = await Promise.all([readNewestRunsBySession(tables, only, rowCount), log.clock.read()]);
  const mustBeListed = only ?? [...seen.keys(), ...configuredSessionNames(log.config)];
  const strayRows = mustBeListed.includes(NAMELESS_SESSION) ? [] : describeStrayRows(tables, newest);
  if (strayRows.length > 0) newest.delete(NAMELESS_SESSION);
  const rowsHidden = newest.size === 0 ? await findWhyRowsAreHidden(log) : undefined;
  for (const name of only ?? configuredSessionNames(log.config)) if (!newest.has(name)) newest.set(name, []);
  const rowless = only ? [] : [...seen.keys()].filter((name) => !newest.has(name));
  for (const name of rowless) newest.set(name, []);
  // The order matters: log rows, then session locks (leases), then history. A Tidemark run locks before it writes its
  // row, and writes history before it unlocks. So a run whose row was read is also seen in the locks or the history.
  const holders = await catchReadFailure(log.leases.readHolders([...newest.keys()]));
  return {
    tables,
    newest,
    isWholeLog: !only,
    seen,
    rowless,
    rowsHidden,
    strayRows,
    clock,
    holders,
    notes: await log.history.readSessionSummaries([...newest.keys()]),
  };
}

const MAX_STRAY_ROWS = 3;

/** A few successes with no name are no job, and would only turn late. */
function describeStrayRows({ main }: LogTables, newest: Map<string, Run[]>): string[] {
  const runs = newest.get(NAMELESS_SESSION) ?? [];
  const isStray = ({ state, disputedBy, cells }: Run) =>
    state === 'done' && !disputedBy && cells[main.fields.session?.name ?? ''] === null;
  if (runs.length > MAX_STRAY_ROWS || !runs.every(isStray)) return [];
  return runs.map(({ cells }) =>
    t('A row of {table} names no session: {cells}.', { table: main.facts.label, cells: formatRawRowValues(cells) }),
  );
}

/**
 * Collects the data from which each session's health is worked out. If `whole` is false, it skips the slow steps:
 * reading each source's clock, and checking whether the process behind each running row is alive. `compares` is
 * false if the summaries cover only part of the rows, so that a row which they lack has not vanished.
 */
export async function gatherHealthEvidence(
  log: Log,
  snapshot: LogSnapshot,
  logSummaries: Map<string, LogSummary>,
  { whole, compares, odi }: { whole: boolean; compares: boolean; odi: OdiRunLookup | undefined },
): Promise<SessionHealthInput[]> {
  const { tables, clock, notes } = snapshot;
  const statuses = odi
    ? await catchReadFailure(odi.readRunStatuses([...logSummaries.values()].flatMap(runningRowsOf)))
    : new Map();
  const clocks = new Map<object, ValueOrReadFailure<Clock>>([[log.clock, clock]]);
  const names = [...logSummaries.keys()];
  const evidence: SessionHealthInput[] = [];
  for (const [session, logSummary] of logSummaries) {
    const running = runningRowsOf(logSummary);
    const lease = leaseOfSession(snapshot, session);
    const hasRunner =
      !whole || (lease !== undefined && !(lease instanceof ReadFailure) && !isRunProcessDead(lease.runner));
    const own = notes.get(session) ?? EMPTY_HISTORY_SUMMARY;
    evidence.push({
      log: log.name,
      session,
      logSummary: flagLikelyNameTypo(logSummary, session, names),
      ...(await readSourceTiming(log, session, clocks, whole)),
      clock,
      computeProgress: progressCalculatorFor(log.layout),
      codesMismatch: tables.codesMismatch,
      rowsHidden: snapshot.rowsHidden,
      seen: compares ? snapshot.seen.get(session) : undefined,
      notes:
        own instanceof ReadFailure
          ? own
          : await catchReadFailure(
              clearAnsweredRunRequest(tables, session, own, hasRunner).then((each) =>
                applyReloadsByOthers(log, session, each, clock.now),
              ),
            ),
      lease,
      runners:
        whole && running.length > 0 ? [await catchReadFailure(log.history.findRunProcesses(running)), statuses] : [],
      reported: undefined,
    });
  }
  return evidence;
}

const runningRowsOf = ({ others }: LogSummary) => others.filter((run) => run.state === 'running');

function leaseOfSession({ holders, clock }: LogSnapshot, session: string): SessionHealthInput['lease'] {
  if (holders instanceof ReadFailure) return holders;
  const holder = holders.get(session);
  return holder && { runner: inspectLeaseHolder(holder, clock), attempt: holder.attempt };
}

/** Flags a likely typo: a session with no rows whose name differs from another only in letter case or padding. */
function flagLikelyNameTypo(logSummary: LogSummary, session: string, names: string[]): LogSummary {
  const lookalike = logSummary.newest.length === 0 && findLookalikeName(session, names);
  if (!lookalike) return logSummary;
  const problem = t(
    'This name differs from {lookalike} only in letter case or padding. Names must match exactly: correct tidemark.json.',
    { lookalike },
  );
  return { ...logSummary, problems: [...logSummary.problems, problem] };
}

/**
 * Reads the two things that decide when a window is due: the source's clock, and how long to wait after the window's
 * end ("settle"). Queries nothing for a session in which nothing falls due. `clocks` caches one reading per source.
 */
async function readSourceTiming(
  log: Log,
  session: string,
  clocks: Map<object, ValueOrReadFailure<Clock>>,
  whole: boolean,
): Promise<Pick<SessionHealthInput, 'schedule' | 'dataClock'>> {
  const [schedule, source] = [log.sessionSettings(session), log.dataClock(session)];
  const isExpected = Number.isFinite(schedule.lateAfter) || schedule.readyBy !== undefined;
  const canBeDue = !schedule.muted && (schedule.grid !== 'run' || isExpected);
  if (!whole || !canBeDue) return { schedule, dataClock: source === log.clock ? clocks.get(source) : undefined };
  const unreadable = t('What is due is not known, since the source cannot be read.');
  const connection = log.jobsOf(session)[0]?.connections[0]?.name ?? log.config.connection;
  const remedyFor = { unreachable: { connection }, database: 'setUpJob' } as const;
  if (!clocks.has(source)) clocks.set(source, await catchReadFailure(source.read(), unreadable, remedyFor));
  const settle = await catchReadFailure(readSettleSeconds(log, session), unreadable, remedyFor);
  if (settle instanceof ReadFailure) return { schedule, dataClock: settle };
  return { schedule: { ...schedule, settle }, dataClock: clocks.get(source) };
}

import { adviceTo } from '../../core/messages/advice';
import { usageError } from '../../core/messages/errors';
import { LIMITS } from '../../core/limits';
import { progressOfRuns } from '../../core/health/scheduled';
import { t } from '../../core/messages/l10n';
import { truthyItems } from '../../core/messages/text';
import type { Run } from '../../core/model/run';
import { HOUR } from '../../core/time/duration';
import { secondsBetween } from '../../core/time/time';
import { fetchFirstClause, joinSql, sql } from '../../db/sql';
import { isLeftBehind, isPresumedRunning } from '../mapping/row-state';
import { oneOrZeroSql } from './scan-sql';
import type { LogShape, SessionScanResult } from './shape';
import { unplacedFailuresSql } from './unstarted';

const noWindowsMessage = () => t('The runs of this log load no particular span of time, so they have no window.');
const unplacedFailureMessage = () =>
  t('It has failed, and has no time or run number to show whether a later run succeeded.');

function throwNoWindowsError(): never {
  throw usageError(noWindowsMessage());
}

/** A log in which each row is a run with no window. Only a session's latest run decides its state. */
export const plainRunLogShape: LogShape = {
  mappedBy: ['startedAt'],
  noWindows: noWindowsMessage,
  resumes: false,
  inPlace: false,
  computeProgress: progressOfRuns,

  mappingProblem({ columns, runsTable }, log) {
    if (runsTable && !columns.status) return adviceTo.mapStatus(log);
    return columns.startedAt ? undefined : adviceTo.mapRunStart(log);
  },

  windowOfRow({ fields }, { state, startedAt, endedAt }) {
    // Do not check running or idle rows: if updated in place, they still hold the previous run's end time.
    const backwards = state !== 'running' && state !== 'idle' && startedAt && endedAt && endedAt < startedAt;
    // A zoned run across the moment at which the clocks go back ends, in local time, up to an hour before it starts.
    const mayBeClockChange = backwards && !fields.endedAt?.isZoneless && secondsBetween(endedAt, startedAt) <= HOUR;
    return { faults: backwards && !mayBeClockChange ? [t('The run ends before it starts.')] : [] };
  },

  orderNewestFirstSql(table) {
    const { runId, endedAt } = table.fields;
    const tie = runId?.type === 'number' ? runId : endedAt;
    // Where nothing tells which of two runs came last, a success must not hide a failure.
    const failedFirst = tie && tie === runId ? undefined : oneOrZeroSql(table.hasStateSql('failed'));
    const ties = truthyItems([tie?.order, failedFirst, runId !== tie && runId?.order]);
    return joinSql([sql`${table.column('startedAt').order} desc nulls last`, ...ties.map((each) => sql`${each} desc`)]);
  },

  overlapsRangeSql: (table, { start, end }) =>
    sql`${table.compareTimeSql('startedAt', '>=', start)} and ${table.compareTimeSql('startedAt', '<', end)}`,
  fieldValuesForWindow: throwNoWindowsError,
  matchesWindowSql: throwNoWindowsError,

  /** Reads the runs that are still running or have an unknown status code, and failures that may be the latest run. */
  async scanSessions(table, newest) {
    const finished = sql`${table.hasStateSql('done')} or ${table.hasStateSql('failed')} or ${table.hasStateSql('idle')}`;
    const open = await table.select(
      sql`${table.sessionFilterSql(...newest.keys())} and (not (${finished}) or (${unplacedFailuresSql(table)}))
        order by ${plainRunLogShape.orderNewestFirstSql(table)} ${fetchFirstClause(LIMITS.irregularRows)}`,
    );
    const rowsOf = (name: string): SessionScanResult => {
      const broken = newest
        .get(name)
        ?.filter(({ problem, state }) => problem && state !== 'running' && state !== 'unknown');
      const lastFinished = newest.get(name)?.find(({ state }) => state === 'done' || state === 'failed');
      const isSuperseded = (run: Run) =>
        (isPresumedRunning(table, run) && (run.startedAt ?? '') < (lastFinished?.startedAt ?? '')) ||
        isLeftBehind(table.layout, run, newest.get(name) ?? []);
      const own = open.filter((run) => run.session === name && !isSuperseded(run));
      // Where a failure is shown as the latest run, it does not matter when the others were.
      const unplaced = lastFinished?.state === 'failed' ? [] : own.filter(({ state }) => state === 'failed');
      return {
        done: [],
        others: [
          ...own.filter(({ state }) => state !== 'failed'),
          ...unplaced.map((run) => ({ ...run, problem: unplacedFailureMessage() })),
          ...(broken ?? []),
        ],
      };
    };
    return { rowsOf, cut: open.length >= LIMITS.irregularRows };
  },
};

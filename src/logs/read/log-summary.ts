import { adviceTo } from '../../core/messages/advice';
import { t } from '../../core/messages/l10n';
import { ALL_TIME, type Interval } from '../../core/time/interval';
import { LIMITS } from '../../core/limits';
import { getOrCreate } from '../../core/collections';
import { findUndatedFailure } from '../../core/health/scheduled';
import type { SessionTraits } from '../../core/model/listing';
import { formatRun, type LogSummary, type Run } from '../../core/model/run';
import { formatNumber, joinSentences } from '../../core/messages/text';
import { Time, truncateToSecond } from '../../core/time/time';
import { splitIntoBatches } from '../../db/sql';
import type { LogTables } from '../mapping/describe';
import type { LogTable } from '../mapping/table';
import { tableOfSession } from './newest';
import { readSessionRows } from './rows';

const MAX_SESSIONS_PER_SCAN = 100;

/** A summary built from the newest rows alone. It is enough for a first view, but misses older gaps. */
export function summarizeNewestRows(newest: Run[], traits?: SessionTraits<Run>): LogSummary {
  const done = newest.flatMap((run) => (run.state === 'done' ? (run.window ?? []) : []));
  const others = newest.filter((run) => run.state !== 'done' || run.problem);
  return { ...traits, done, others, newest, problems: [], complete: false };
}

/**
 * Reads each session's loaded intervals, and the rows that need attention, such as failed and running ones. For a
 * healthy session only the first and last row are fetched. With `range`, the summary covers only that range.
 */
export async function readLogSummaries(
  tables: LogTables,
  newest: Map<string, Run[]>,
  range?: Interval,
): Promise<Map<string, LogSummary>> {
  const { main } = tables;
  const logSummaries = new Map<string, LogSummary>();
  const scan = async (table: LogTable, batch: [string, Run[]][]): Promise<void> => {
    const { rowsOf, cut } = await table.shape.scanSessions(table, new Map(batch), range);
    if (cut && batch.length > 1) {
      for (const half of splitIntoBatches(batch, Math.ceil(batch.length / 2))) await scan(table, half);
      return;
    }
    const problems = cut
      ? [
          joinSentences(
            t('Only the newest {limit} irregular rows were read.', { limit: formatNumber(LIMITS.irregularRows) }),
            adviceTo.checkCodesAndEnds(),
          ),
        ]
      : [];
    const since = table.shape.discrete
      ? await table.facts.catalog?.readScheduledSince?.(batch.map(([name]) => name))
      : undefined;
    for (const [name, runs] of batch) {
      const { done, others } = rowsOf(name);
      const traits = main.traits.get(name);
      const undated = summarizeUndatedRuns(traits);
      const around = range ? await readDoneEndsAroundRange(tables, name, range) : [];
      logSummaries.set(name, {
        ...traits,
        // Runs that only people have started leave no gaps, unless the config says how often they are to start one.
        ...(since && { scheduledSince: since.get(name) ?? (table.scheduleOf(name).grid ? undefined : ALL_TIME.end) }),
        done: [...done, ...around],
        others: [...others, ...undated.others],
        newest: runs,
        problems: [...problems, ...undated.problems],
        complete: true,
        ...(cut && { cut }),
      });
    }
  };
  const byTable = new Map<LogTable, [string, Run[]][]>();
  for (const [name, runs] of newest) {
    const table = runs.length > 0 || main.allRuns ? await tableOfSession(main, name) : main;
    getOrCreate(byTable, table, () => []).push([name, runs]);
  }
  for (const [table, sessions] of byTable) {
    // The pool runs two queries at a time, so make an even number of equal batches.
    const pairs = Math.ceil(sessions.length / MAX_SESSIONS_PER_SCAN / 2);
    await Promise.all(
      splitIntoBatches(sessions, Math.ceil(sessions.length / pairs / 2)).map((each) => scan(table, each)),
    );
  }
  return logSummaries;
}

/** What a session of periods must show of its runs that stand for none. */
function summarizeUndatedRuns({ undated, latestRuns = [] }: SessionTraits<Run> = {}): Pick<
  LogSummary,
  'others' | 'problems'
> {
  const runs = undated ? [] : latestRuns;
  const failure = findUndatedFailure(runs);
  return {
    others: runs.filter((run) => run.undated && run.state === 'running'),
    problems: failure ? [describeUndatedFailure(failure)] : [],
  };
}

const describeUndatedFailure = (run: Run) =>
  run.startedAt && !run.problem
    ? t('Its last run, which started at {time} and stands for no period, has failed.', {
        time: truncateToSecond(run.startedAt),
      })
    : t('Its last run ({run}), which stands for no period, has failed.', { run: formatRun(run) });

/**
 * Gaps are detected only between done intervals, so a summary of a range needs the done rows outside it too. Returns
 * two zero-length stand-ins: at the end of the last done row that starts before the range, and at the watermark.
 */
async function readDoneEndsAroundRange(tables: LogTables, session: string, { start }: Interval): Promise<Interval[]> {
  const lastDone = async (end: Time) =>
    (await readSessionRows(tables, session, { state: 'done', limit: 10, range: { ...ALL_TIME, end } })).find(
      (run) => run.window,
    )?.window;
  const [before, last] = [start > ALL_TIME.start ? await lastDone(start) : undefined, await lastDone(ALL_TIME.end)];
  return [before, last].flatMap((row) => (row ? { start: row.end, end: row.end } : []));
}

import { getOrCreate, groupBy } from '../../core/collections';
import { compareText } from '../../core/messages/text';
import type { Run } from '../../core/model/run';
import { NAMELESS_SESSION } from '../../core/model/session';
import type { Interval } from '../../core/time/interval';
import { fetchFirstClause, splitIntoBatches, joinSql, rawSql, sql, type SqlRow, type Sql } from '../../db/sql';
import { decodeRun } from '../mapping/decode';
import type { LogTables } from '../mapping/describe';
import type { LogTable } from '../mapping/table';
import { sortAttemptsLatestFirst } from './attempts';
import { updateSessionTraits } from './traits';
import { placeUnstartedRuns, unstartedRowsSql } from './unstarted';

/** How many runs are read per session: enough to tell its period and its usual duration. */
export const NEWEST_RUNS_PER_SESSION = 10;
/** How many rows are read to guess a session's period: enough that a burst of retries does not skew the guess. */
const MAX_ROWS_FOR_PERIOD_GUESS = 30;
const MAX_SESSIONS_PER_QUERY = 50;
const MANY_IDLE_ROWS = 2;

/** Select lists for a nested query: `inner` aliases the columns, and `outer` casts them to text after filtering. */
function nestedQuerySelectLists(table: LogTable): { inner: Sql; outer: Sql } {
  const alias = (index: number) => rawSql(`c${index}`);
  return {
    inner: joinSql(table.mapped.map((column, index) => sql`${column.ref} ${alias(index)}`)),
    outer: joinSql(table.mapped.map((column, index) => column.castToTextSql(alias(index)))),
  };
}

/** The sessions that have rows, or that the log's product lists. */
export async function readSessionNames(table: LogTable): Promise<string[]> {
  const listed = (await table.facts.catalog?.listSessions())?.keys() ?? [];
  return [...new Set([...(await readNamesInRows(table.allRuns ?? table)), ...listed])];
}

async function readNamesInRows(table: LogTable): Promise<string[]> {
  const { database, facts } = table;
  const column = table.fields.session;
  if (!column) return [table.sessionName(null)];
  const rows = await database.query(
    facts.indexedBySession && (column.type === 'text' || column.type === 'char')
      ? database.dialect.distinctValuesQuery(facts.base, column.ref)
      : sql`select distinct ${column.text} from ${table.storedTable} t`,
  );
  return [...new Set(rows.map(([name = null]) => table.sessionName(name)))];
}

/** The last few runs of the named sessions, or of every session in the log, newest first. */
export async function readNewestRunsBySession(
  { main, runs }: LogTables,
  names?: string[],
  count = NEWEST_RUNS_PER_SESSION,
): Promise<Map<string, Run[]>> {
  const latest = await guessPeriodsAndRedecodeRuns(main, await readNewestRunsAndTraits(main, names, count), count);
  if (!runs) return latest;
  const past = await readNewestRunsOfTable(runs, names, count);
  const sessions = new Set([...latest.keys(), ...past.keys()]);
  return new Map(
    [...sessions].map((name) => [name, mergeLatestAndPastRuns(latest.get(name) ?? [], past.get(name) ?? [])]),
  );
}

/** Also has the sessions that the product lists, and for a session that stands for no periods, its plain runs. */
async function readNewestRunsAndTraits(
  table: LogTable,
  names: string[] | undefined,
  count: number,
): Promise<Map<string, Run[]>> {
  const [dated, undated] = await Promise.all([
    readNewestRunsOfTable(table, names, count),
    table.allRuns && readNewestRunsOfTable(table.allRuns, names, count),
  ]);
  if (!hasTraits(table)) return dated;
  const all = undated ?? dated;
  const runsOf = (name: string) =>
    table.traits.get(name)?.undated ? all.get(name) : dated.get(name)?.map(({ cells }) => decodeRun(table, cells));
  return new Map((await updateSessionTraits(table, names, dated, all)).map((name) => [name, runsOf(name) ?? []]));
}

const hasTraits = ({ allRuns, facts }: LogTable) => Boolean(allRuns ?? facts.catalog);

/** The table through which a session's rows are read: as periods or windows, or as plain runs. */
export async function tableOfSession(table: LogTable, session: string): Promise<LogTable> {
  await ensureSessionPeriodKnown(table, session);
  return (table.traits.get(session)?.undated && table.allRuns) || table;
}

/**
 * Guesses the length of the session's periods (such as a day) unless it is configured. Call this before reading a log
 * whose rows store only a business date or time, because each row's window is computed from that length.
 */
export async function ensureSessionPeriodKnown(table: LogTable, session: string): Promise<void> {
  const isUnread = table.allRuns
    ? !table.traits.has(session)
    : needsPeriodGuess(table, session) && !table.guesses.has(session);
  if (isUnread) await readNewestRunsBySession({ main: table }, [session]);
}

const needsPeriodGuess = (table: LogTable, session: string) =>
  table.shape.guessPeriodGrid &&
  typeof table.scheduleOf(session).grid !== 'object' &&
  !table.traits.get(session)?.grid &&
  !table.traits.get(session)?.undated &&
  !table.guesses.get(session)?.settled;

/** Guesses the period length of each session that needs a guess, and decodes its rows again with that length. */
async function guessPeriodsAndRedecodeRuns(
  table: LogTable,
  newest: Map<string, Run[]>,
  count: number,
): Promise<Map<string, Run[]>> {
  const open = [...newest].filter(([name]) => needsPeriodGuess(table, name));
  const long = open.flatMap(([name, runs]) => (count >= NEWEST_RUNS_PER_SESSION && runs.length === count ? name : []));
  const more = long.length > 0 ? await readNewestRunsOfTable(table, long, MAX_ROWS_FOR_PERIOD_GUESS) : undefined;
  for (const [name, runs] of open) {
    const grid = table.shape.guessPeriodGrid?.(table, more?.get(name) ?? runs);
    if (grid) table.guesses.set(name, { grid, settled: more?.has(name) ?? false });
    newest.set(
      name,
      runs.map(({ cells }) => decodeRun(table, cells)),
    );
  }
  return newest;
}

/** Merges an event log's latest rows with its past runs. A finished run is in both tables, and is listed once. */
export function mergeLatestAndPastRuns(latest: Run[], past: Run[]): Run[] {
  const again = past.findIndex((run) => latest.some((l) => l.startedAt === run.startedAt && l.state === run.state));
  // Only the latest row can be running or idle. A past row with such a status merely records a start.
  return [
    ...latest,
    ...past.filter((run, index) => index !== again && run.state !== 'running' && run.state !== 'idle'),
  ];
}

async function readNewestRunsOfTable(
  table: LogTable,
  names: string[] | undefined,
  count: number,
): Promise<Map<string, Run[]>> {
  const indexed = table.facts.indexedBySession || !table.fields.session;
  const batches =
    names || indexed ? splitIntoBatches(names ?? (await readNamesInRows(table)), MAX_SESSIONS_PER_QUERY) : [undefined];
  const sessions = new Map<string, Run[]>();
  const unstarted: Run[] = [];
  const unstartedSql = unstartedRowsSql(table);
  const rank = (row: SqlRow) => Number(row[table.mapped.length]);
  const readRanked = async (query: Sql) =>
    (await table.database.query(query)).toSorted((a, b) => rank(a) - rank(b)).map((row) => table.toRun(row));
  const read = async (batch: string[] | undefined) => {
    const runs = await readRanked(
      batch && indexed ? newestRunsByIndexQuery(table, batch, count) : newestRunsByFullScanQuery(table, batch, count),
    );
    for (const run of runs) getOrCreate(sessions, run.session, () => []).push(run);
    if (!unstartedSql) return;
    for (const run of await readRanked(newestRunsByFullScanQuery(table, batch, count, unstartedSql)))
      unstarted.push(run);
  };
  // The pool runs two queries at a time, so one batch is decoded while the server reads the next.
  await Promise.all(batches.map(read));
  // Rows that did not run, such as skipped or planned ones, must not push the last real runs out of sight:
  // lateness counts from those.
  for (const [name, runs] of sessions) {
    const beginsIdle = runs.slice(0, MANY_IDLE_ROWS).every(({ state }) => state === 'idle');
    const real = runs.filter(({ state }) => state !== 'idle').length;
    if (runs.length < count || table.shape.inPlace || !beginsIdle || real >= NEWEST_RUNS_PER_SESSION) continue;
    const ran = sql`${table.sessionFilterSql(name)} and not (${table.hasStateSql('idle')})`;
    const more = await table.select(sql`${ran} order by ${table.orderNewestFirstSql} ${fetchFirstClause(count)}`);
    runs.push(...more.slice(real));
  }
  for (const [name, runs] of groupBy(unstarted, ({ session }) => session)) {
    const byStart = sessions.get(name) ?? [];
    sessions.set(name, placeUnstartedRuns(table, byStart, runs).slice(0, Math.max(count, byStart.length)));
  }
  return new Map([...sessions].map(([name, runs]) => [name, sortAttemptsLatestFirst(table, table.runsOfRows(runs))]));
}

/** The newest `count` failed runs of each session within its range, with their whole messages. */
export async function readFailedRunsInRanges(
  table: LogTable,
  ranges: readonly (readonly [session: string, range: Interval])[],
  count: number,
): Promise<Run[]> {
  const runs: Run[][] = [];
  for (const batch of splitIntoBatches(ranges, MAX_SESSIONS_PER_QUERY)) {
    const own = batch.map(
      ([session, range]) => sql`(${table.sessionFilterSql(session)} and ${table.overlapsRangeSql(range, session)})`,
    );
    const where = sql`${table.hasStateSql('failed')} and (${joinSql(own, ' or ')})`;
    const names = batch.map(([session]) => session);
    const query = newestRunsByFullScanQuery(table, names, count, { where, order: table.orderNewestFirstSql });
    runs.push((await table.database.query(query)).map((row) => table.toRun(row)));
  }
  const endOf = ({ startedAt = '', endedAt = startedAt }: Run) => endedAt;
  return runs.flat().toSorted((a, b) => compareText(endOf(b), endOf(a)));
}

/** The query for a table with an index on the session: one short index read per session, however long the log is. */
function newestRunsByIndexQuery(table: LogTable, names: string[], count: number): Sql {
  const { session } = table.fields;
  const page = (where: Sql) =>
    sql`select ${table.facts.nestedColumns} from ${table.facts.from} t where ${where} order by ${table.orderNewestFirstSql} ${fetchFirstClause(count)}`;
  const pages =
    (session?.type === 'text' &&
      !names.includes(NAMELESS_SESSION) &&
      table.database.dialect.forEachText?.(names, (name) => page(sql`${session.ref} = ${name}`))) ||
    joinSql(
      names.map((name) => sql`select * from (${page(table.sessionFilterSql(name))}) p`),
      ' union all ',
    );
  return sql`select ${table.selectList}, ${newestFirstRankSql(table)} from (${pages}) t`;
}

/** The query for a table with no index on the session: one scan for all sessions, instead of one scan for each. */
function newestRunsByFullScanQuery(
  table: LogTable,
  names: string[] | undefined,
  count: number,
  only?: { where: Sql; order: Sql },
): Sql {
  const { inner, outer } = nestedQuerySelectLists(table);
  const own = names ? table.sessionFilterSql(...names) : rawSql('1 = 1');
  const where = only ? sql`${own} and ${only.where}` : own;
  const ranked = sql`select ${inner}, ${newestFirstRankSql(table, only?.order)} place from ${table.facts.from} t where ${where}`;
  return sql`select ${outer}, place from (${ranked}) r where place <= ${rawSql(String(count))}`;
}

function newestFirstRankSql(table: LogTable, order = table.orderNewestFirstSql): Sql {
  return sql`row_number() over (${table.partitionBySession} order by ${order})`;
}

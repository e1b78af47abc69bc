// For sessions that depend on others (the "after" setting), finds the windows that wait for upstream data, and those
// that are stale because upstream was reloaded. The rules are in core/health/upstream.ts.
import { isDeepStrictEqual } from 'node:util';
import { configPathOfAfterSetting, directUpstreamSessions } from '../../config/links';
import { configErrorAt, type Config } from '../../config/parse';
import { configuredSessionNames } from '../../config/sessions';
import { getOrCreate } from '../../core/collections';
import type { SessionHealth } from '../../core/health/health';
import { withUpstreamEffects } from '../../core/health/upstream-effects';
import { withTimeSincePreviousRuns } from '../../core/health/in-period';
import { catchReadFailure, ReadFailure, type ValueOrReadFailure } from '../../core/health/read';
import {
  unloadedIntervals,
  windowsMadeStaleBy,
  withoutAcceptedStaleWindows,
  findUnreadUpstreamLoads,
  type StaleWindow,
  type TimedRun,
  type UpstreamWait,
} from '../../core/health/upstream';
import { windowOf } from '../../core/model/history';
import type { Run } from '../../core/model/run';
import { sessionKeyOf, type SessionId } from '../../core/model/session';
import { toUtc, convertBetweenClocks, type Clock } from '../../core/time/clock';
import {
  ALL_TIME,
  boundsOf,
  boundingInterval,
  mergeIntervals,
  formatInterval,
  subtractIntervals,
  type Interval,
} from '../../core/time/interval';
import { START_OF_TIME } from '../../core/time/time';
import { hasRowPerPeriod } from '../../logs/capabilities';
import type { LogTable } from '../../logs/mapping/table';
import { canCompareLoadsInSql, readLatestDoneRuns, findLoadsPendingDownstream } from '../../logs/read/loads';
import { readDoneRuns } from '../windows/read';
import { Log } from '../workspace/log';

/** Up to this many time ranges get a query each. More are read with one query that spans them all. */
const MAX_SEPARATE_RANGE_QUERIES = 8;

/** A session at either end of a dependency, with its health before upstream sessions are taken into account. */
export interface LinkedSession {
  log: Log;
  health: SessionHealth & { revision: number };
  /** The clock in which the log records when runs start and end. */
  clock: Clock;
}

interface SessionDependency<End = LinkedSession> {
  up: End;
  down: End;
}

/** A session's id and change counter (`revision`), which are known before its full report is built. */
type SessionRevision = { health: SessionId & { revision: number } };

/**
 * Finds waiting and stale windows by comparing each session with those that it depends on. The result for a pair is
 * cached until either session changes.
 */
export class UpstreamResolver {
  private readonly known = new Map<string, { revisions: number[]; changes: ValueOrReadFailure<TimedRun[]> }>();
  private readonly pendingQueries = new Map<string, { revisions: number[]; rows: Promise<Run[] | undefined> }>();

  constructor(private readonly config: Config) {}

  /**
   * Starts early the queries that compare each session with its upstream sessions in the same log table. They run in
   * the background, and their results are awaited when the sessions' health is resolved.
   */
  prefetchComparisons(log: string, table: LogTable, revisions: Map<string, number>): void {
    if (!canCompareLoadsInSql(table) || hasRowPerPeriod(table.layout)) return;
    const links = [...revisions].flatMap(([session, revision]) =>
      directUpstreamSessions(this.config.logs, { log, session }).flatMap((id) => {
        const before = id.log === log && revisions.get(id.session);
        return before
          ? { up: { health: { ...id, revision: before } }, down: { health: { log, session, revision } } }
          : [];
      }),
    );
    this.startPendingLoadsQuery(
      table,
      links.filter((link) => this.needsNewComparison(link)),
    );
  }

  /**
   * Adds waiting and stale windows to each session's health. `order` must list upstream sessions first, and `members`
   * must include all of them.
   */
  async addWaitingAndStaleWindows(
    order: SessionId[],
    members: Map<string, ValueOrReadFailure<LinkedSession>>,
  ): Promise<Map<string, SessionHealth>> {
    const linksOf = (id: SessionId) => directUpstreamSessions(this.config.logs, id);
    const dataClock = memoize((source: { read(): Promise<Clock> }) => source.read());
    const clockOf = ({ log, health, clock }: LinkedSession) => {
      const source = log.dataClock(health.session);
      return source === log.clock ? clock : dataClock(source);
    };
    const pairs = order.flatMap((id) =>
      linksOf(id).flatMap((before) => {
        const [up, down] = [members.get(sessionKeyOf(before)), members.get(sessionKeyOf(id))];
        return isSessionReadable(up) && isSessionReadable(down) ? { up, down } : [];
      }),
    );
    await this.compareChangedLinks(pairs, clockOf);

    const resolved = new Map<string, SessionHealth>();
    // The messages that already say which upstream session could not be read. Sessions further downstream repeat them
    // unchanged, so that the prefix "What X has loaded is not known" does not pile up.
    const passedOn = new Set<string>();
    for (const id of order) {
      const down = members.get(sessionKeyOf(id));
      if (!isSessionReadable(down)) continue;
      const [waits, causes, doubts]: [UpstreamWait[], StaleWindow[], string[]] = [[], [], []];
      for (const on of linksOf(id)) {
        const [up, before] = [members.get(sessionKeyOf(on)), resolved.get(sessionKeyOf(on))];
        if (isSessionReadable(up)) this.refuseUnknownUpstream(id, up);
        const changes = isSessionReadable(up) ? this.known.get(keyOfLink({ up, down }))?.changes : up;
        const why = changes instanceof ReadFailure ? changes.why : before && whyLoadsAreUnknown(before);
        const doubt = why && (passedOn.has(why) ? why : `What ${on.session} has loaded is not known. ${why}`);
        if (doubt) {
          doubts.push(doubt);
          passedOn.add(doubt);
        }
        if (
          !isSessionReadable(up) ||
          !before ||
          !changes ||
          changes instanceof ReadFailure ||
          before.watermarkError ||
          before.undated ||
          before.cut
        ) {
          waits.push({ ...ALL_TIME, on, trouble: true });
          continue;
        }
        const moved = createZoneConverter(await clockOf(up), await clockOf(down));
        const loaded = comparesPeriods(down) ? { ...before, startsAfter: undefined, loadedUpTo: undefined } : before;
        waits.push(...unloadedIntervals(loaded).map((part) => ({ ...moved(part), on })));
        causes.push(...before.stale.map((each) => ({ ...moved(each), on, inherited: true })));
        causes.push(...changes.map(({ start, end, at = '' }) => ({ start, end, at, on, inherited: false })));
      }
      const stale = await findStaleWindows(down, causes, doubts);
      resolved.set(
        sessionKeyOf(id),
        linksOf(id).length > 0 ? withUpstreamEffects(down.health, { waits, stale, doubts }) : down.health,
      );
    }
    return resolved;
  }

  private refuseUnknownUpstream(id: SessionId, { log, health }: LinkedSession): void {
    const { session, newest, corrections } = health;
    if (newest.length > 0 || corrections.runs.length > 0 || configuredSessionNames(log.config).includes(session))
      return;
    const messageFor = (key: string) =>
      `${key} names ${session}, which is no session of ${log.name}. Correct the name, or add it under "sessions".`;
    throw configErrorAt(this.config, { path: configPathOfAfterSetting(this.config.logs, id), messageFor });
  }

  private needsNewComparison(link: SessionDependency<SessionRevision>): boolean {
    const known = this.known.get(keyOfLink(link));
    return !isCacheCurrentForLink(known, link) || known?.changes instanceof ReadFailure;
  }

  /**
   * Starts one query that finds, for each pair of sessions, the windows that were loaded upstream after the downstream
   * session last loaded them. Skips a pair whose query is already running, unless either session has changed.
   */
  private startPendingLoadsQuery(table: LogTable, links: SessionDependency<SessionRevision>[]): void {
    const open = links.filter((link) => !isCacheCurrentForLink(this.pendingQueries.get(keyOfLink(link)), link));
    const found = findLoadsPendingDownstream(
      table,
      open.map(({ up, down }) => [up.health.session, down.health.session]),
    );
    for (const [index, link] of open.entries()) {
      const rows = found.then((all) => all[index]);
      // Avoid an unhandled rejection: a failed query is reported where `rows` is awaited, which may be late or never.
      rows.catch(() => {});
      this.pendingQueries.set(keyOfLink(link), { revisions: revisionsOfLink(link), rows });
    }
  }

  /**
   * For each upstream/downstream pair in which either session has changed, finds and caches the time ranges that were
   * loaded upstream after the downstream session loaded them.
   */
  private async compareChangedLinks(
    links: SessionDependency[],
    clockOf: (member: LinkedSession) => Clock | Promise<Clock>,
  ): Promise<void> {
    const changed = links.filter((link) => this.needsNewComparison(link));
    const inOneTable = async ({ up, down }: SessionDependency) => {
      const { main } = await up.log.describeTables();
      const [one, other] = [await clockOf(up), await clockOf(down)];
      const isSameKind = up.health.startsAfter === undefined || comparesPeriods(down);
      const alike =
        !hasRowPerPeriod(main.layout) || (isSameKind && isDeepStrictEqual(up.health.grid, down.health.grid));
      return up.log === down.log && canCompareLoadsInSql(main) && alike && one.zone === other.zone;
    };
    const queriesByLink = memoize(async (log: Log) => {
      const own: SessionDependency[] = [];
      for (const link of changed)
        if (link.up.log === log && (await inOneTable(link).catch(() => false))) own.push(link);
      if (own.length > 0) this.startPendingLoadsQuery((await log.describeTables()).main, own);
      return new Map(own.map((link) => [link, this.pendingQueries.get(keyOfLink(link))?.rows]));
    });
    const whole = memoize(async ({ log, health }: LinkedSession) =>
      readLatestDoneRuns((await log.describeTables()).main, health.session),
    );

    const changesOf = async (link: SessionDependency) => {
      const { up, down } = link;
      const rows = (await (await queriesByLink(up.log)).get(link)) ?? (await whole(up));
      const { grid, startsAfter } = up.health;
      const own = await readLoadEndTimes(up, rows);
      const isExtended = grid && startsAfter !== undefined && !comparesPeriods(down);
      const loads = (isExtended ? withTimeSincePreviousRuns(own, rows, grid, startsAfter) : own).map(
        createZoneConverter(await clockOf(up), await clockOf(down)),
      );
      const done = down.health.spans.filter(({ state, again }) => state === 'done' || again);
      const built = loads.flatMap((load) =>
        subtractIntervals(load, subtractIntervals(load, done)).map((part) => ({ ...load, ...part })),
      );
      const suspects = findUnreadUpstreamLoads(built, rerunsWithUtcTimes(down));
      return findUnreadUpstreamLoads(suspects, await readRunStartTimes(down, suspects));
    };
    await Promise.all(
      changed.map(async (link) => {
        this.known.set(keyOfLink(link), {
          revisions: revisionsOfLink(link),
          changes: await catchReadFailure(changesOf(link)),
        });
        this.pendingQueries.delete(keyOfLink(link));
      }),
    );
  }
}

/**
 * The done windows that the upstream changes in `causes` make stale, except those that the user has accepted. If the
 * read fails, its reason is appended to `doubts`.
 */
async function findStaleWindows(down: LinkedSession, causes: StaleWindow[], doubts: string[]) {
  const done = await catchReadFailure(
    readRunStartTimes(down, causes),
    `Which windows of ${down.health.session} are stale is not known.`,
  );
  if (done instanceof ReadFailure) doubts.push(done.why);
  const windows = done instanceof ReadFailure ? [] : done.filter(({ again }) => !again);
  return withoutAcceptedStaleWindows(windowsMadeStaleBy(windows, causes), down.health.accepted);
}

/**
 * Whether a downstream session's runs start inside their periods. Such a run does not expect the data of its whole
 * period, so it is compared with the upstream session's periods as they stand.
 */
const comparesPeriods = ({ health }: LinkedSession) => health.startsAfter !== undefined;

const whyLoadsAreUnknown = ({ doubts, undated }: SessionHealth) =>
  undated ? 'Its runs stand for no period. Remove it from "after".' : doubts[0];

const isSessionReadable = (read: ValueOrReadFailure<LinkedSession> | undefined): read is LinkedSession =>
  read !== undefined && !(read instanceof ReadFailure);
const keyOfLink = ({ up, down }: SessionDependency<SessionRevision>) =>
  sessionKeyOf(up.health) + sessionKeyOf(down.health);
const revisionsOfLink = ({ up, down }: SessionDependency<SessionRevision>) => [
  up.health.revision,
  down.health.revision,
];
const isCacheCurrentForLink = (known: { revisions: number[] } | undefined, link: SessionDependency<SessionRevision>) =>
  revisionsOfLink(link).every((revision, at) => revision === known?.revisions[at]);

function memoize<K, V>(make: (key: K) => V): (key: K) => V {
  const made = new Map<K, V>();
  return (key) => getOrCreate(made, key, () => make(key));
}

const createZoneConverter =
  (from: Clock, to: Clock) =>
  <T extends Interval>(span: T): T => ({
    ...span,
    start: convertBetweenClocks(span.start, from, to),
    end: convertBetweenClocks(span.end, from, to),
  });

const rerunsWithUtcTimes = (
  { health, clock }: LinkedSession,
  time: 'startedAt' | 'endedAt' = 'startedAt',
): TimedRun[] => health.reruns.map((run) => ({ ...boundsOf(run), at: toUtc(run[time], clock), again: true }));

/**
 * Returns a session's loaded windows, each with the UTC time at which its load ended. They come from the log's rows and
 * from the reruns in Tidemark's history. If the log has no time columns, every load in the history is added.
 */
async function readLoadEndTimes(member: LinkedSession, rows: Run[]): Promise<TimedRun[]> {
  const { log, health, clock } = member;
  const timed = (await log.describeTables()).main.fields;
  const entries =
    (timed.startedAt ?? timed.endedAt) ? [] : await log.history.readSuccessfulLoads(health.session, ALL_TIME);
  const runs = [...rows, ...health.corrections.runs].flatMap(({ state, window, startedAt, endedAt = startedAt }) =>
    state === 'done' && window && endedAt ? { ...window, at: toUtc(endedAt, clock) } : [],
  );
  const recorded = entries.flatMap((entry) =>
    [windowOf(entry) ?? []].flat().map((each) => ({ ...each, at: entry.utc })),
  );
  const skipped = health.spans.filter(({ state }) => state === 'skipped');
  const loaded = runs.flatMap((run) => subtractIntervals(run, skipped).map((part) => ({ ...run, ...part })));
  const openEnded = health.openEndedLoads.map(({ endedBy, ...load }) => ({ ...load, at: toUtc(endedBy, clock) }));
  return [...loaded, ...recorded, ...openEnded, ...rerunsWithUtcTimes(member, 'endedAt')];
}

/**
 * Reads a session's done windows within `ranges`, each with the UTC time at which its run started. If the log has no
 * start time column, also returns the loads in Tidemark's history, marked with `again`.
 */
async function readRunStartTimes(
  { log, health, clock }: LinkedSession,
  ranges: readonly Interval[],
): Promise<TimedRun[]> {
  const apart = mergeIntervals(ranges);
  const found = new Map<string, TimedRun>();
  const recorded: TimedRun[] = [];
  const { startedAt: timed } = (await log.describeTables()).main.fields;
  for (const range of apart.length > MAX_SEPARATE_RANGE_QUERIES ? [boundingInterval(apart)] : apart) {
    const rows = (await readDoneRuns(log, health, range)).filter(({ state }) => state === 'done');
    for (const { window, startedAt, endedAt } of rows) {
      const at = startedAt ?? endedAt;
      const needsUpTo = health.startsAfter === undefined ? undefined : startedAt;
      if (window) found.set(formatInterval(window), { ...window, at: at && toUtc(at, clock), needsUpTo });
    }
    if (timed || rows.length === 0) continue;
    for (const entry of await log.history.readSuccessfulLoads(
      health.session,
      boundingInterval(rows.flatMap(({ window }) => window ?? [])),
    )) {
      const [window, at] = [windowOf(entry), toUtc(entry.startedAt ?? entry.at, clock)];
      if (window) recorded.push({ ...window, at, again: true });
    }
  }
  // If Tidemark's history has the start time that a row lacks, date the row as early as possible, so that only the
  // history's time counts when it is compared with upstream loads.
  const known = mergeIntervals(recorded);
  const rows = [...found.values()].map((row) =>
    !row.at && subtractIntervals(row, known).length === 0 ? { ...row, at: START_OF_TIME } : row,
  );
  return [...rows, ...recorded];
}

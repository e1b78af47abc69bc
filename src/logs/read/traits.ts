// Works out how each session of a product's log is run, from the product's table of jobs and the kinds of its rows.
import type { SessionListing, SessionTraits } from '../../core/model/listing';
import type { Run } from '../../core/model/run';
import { HOUR, WEEK } from '../../core/time/duration';
import { floorToPeriodStart, type PeriodGrid } from '../../core/time/grid';
import { allowForDaylightSaving, fitScheduleToFirings } from '../../core/time/scheduler-period';
import { addSeconds, secondsBetween, type Time } from '../../core/time/time';
import { fetchFirstClause, sql } from '../../db/sql';
import type { LogTable } from '../mapping/table';

/** The runs of this long ago still show the zone of a schedule. Older ones may be from before the clocks changed. */
const RECENT_FIRINGS_SECONDS = 2 * WEEK;

interface SessionFacts {
  /** The newest rows that stand for a period. */
  dated: Run[];
  hasRows: boolean;
  listing: SessionListing | undefined;
  readSampleFirings(this: void): Promise<Time[]>;
}

/**
 * Brings `table.traits` up to date for the named sessions, or else for all that have rows or that the product lists.
 * `dated` are each session's newest rows in `table`, and `all` those in `table.allRuns`. Returns the sessions' names.
 */
export async function updateSessionTraits(
  table: LogTable,
  names: string[] | undefined,
  dated: Map<string, Run[]>,
  all: Map<string, Run[]>,
): Promise<string[]> {
  const { catalog } = table.facts;
  const listings = (await catalog?.listSessions()) ?? new Map<string, SessionListing>();
  const listed = [...listings].flatMap(([name, { inactive }]) => (inactive === 'removed' ? [] : name));
  const sessions = names ?? [...new Set([...all.keys(), ...listed])];
  let samples: Promise<Map<string, Time[]>> | undefined;
  for (const name of sessions) {
    const hasRows = all.has(name);
    const traits = await findSessionTraits(table, name, {
      dated: dated.get(name) ?? [],
      hasRows,
      listing: listings.get(name) ?? (hasRows && catalog?.removesUnlisted ? { inactive: 'removed' } : undefined),
      readSampleFirings: async () => (await (samples ??= catalog?.readSampleFirings?.(sessions)))?.get(name) ?? [],
    });
    const latestRuns = table.allRuns && all.get(name)?.map((run) => ({ ...run, undated: isUndated(table, run) }));
    table.traits.set(name, { ...traits, latestRuns });
  }
  return sessions.filter((name) => all.has(name) || listings.has(name));
}

export const isUndated = (table: LogTable, { cells }: Run): boolean =>
  (cells[table.column('period').name] ?? null) === null;

async function findSessionTraits(table: LogTable, session: string, facts: SessionFacts): Promise<SessionTraits<Run>> {
  const { dated, hasRows, listing } = facts;
  const { runType } = table.fields;
  if (!table.allRuns) return { listing };
  // In a log that tells scheduled runs from others, only those others lack a period.
  if (listing?.inactive === 'removed' || (hasRows && dated.length === 0))
    return { listing: listing ?? (runType && { onDemand: true }), undated: true };

  const regular = dated.filter((run) => run.runType !== 'manual');
  const hasOwnEnd = regular[0] !== undefined && table.readWindowBound('end', regular[0].cells) !== undefined;
  const lastPeriod = regular[0] && table.readWindowBound('period', regular[0].cells);
  const lastFiring = runType && !hasOwnEnd ? lastPeriod : undefined;
  if (typeof table.scheduleOf(session).grid === 'object') return { listing, lastFiring };
  if (!listing?.schedule) {
    const onDemand = listing?.onDemand || (hasRows && regular.length === 0 && !(await hasRegularRun(table, session)));
    return onDemand ? { listing: { ...listing, onDemand }, undated: true } : { listing, lastFiring };
  }

  const firing = listing.nextPeriod ?? lastPeriod;
  // The runs of a timetable that is no period tell nothing of the time between them, unless each has its own interval.
  const nearest = firing && fitScheduleToFirings(listing.schedule, firing, []);
  if (!nearest) return { listing, undated: !hasOwnEnd };
  const known = table.traits.get(session);
  const delays = lastFiring ? [0, HOUR] : [0];
  const stillFits = (grid: PeriodGrid) => delays.includes(secondsBetween(floorToPeriodStart(firing, grid), firing));
  if (known?.grid && known.listing?.schedule === listing.schedule && stillFits(known.grid))
    return { listing, grid: known.grid, lastFiring };

  const firings = await facts.readSampleFirings();
  const recent = firings.filter((time) => time > addSeconds(firing, -RECENT_FIRINGS_SECONDS));
  const grid = fitScheduleToFirings(listing.schedule, firing, recent) ?? nearest;
  return { listing, grid: lastFiring ? allowForDaylightSaving(grid, firings) : grid, lastFiring };
}

async function hasRegularRun(table: LogTable, session: string): Promise<boolean> {
  const isRegular = sql`${table.column('runType').ref} <> 'manual'`;
  return (
    (await table.select(sql`${table.sessionFilterSql(session)} and ${isRegular} ${fetchFirstClause(1)}`)).length > 0
  );
}

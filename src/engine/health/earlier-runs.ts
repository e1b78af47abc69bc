// A session's few newest rows show that it is on time. To show that a silence is its usual night or weekend, or that
// uneven gaps repeat, takes weeks of runs. So does what is usual for one hour and weekday. Those are read only
// for the sessions that need them.
import { listSharedOddities } from '../../core/health/disputed';
import type { SessionHealth } from '../../core/health/health';
import { repeatsOneFile } from '../../core/health/same-file';
import { hasSeveralJobs } from '../../core/health/stopped-titles';
import { isOfUnusualRemark } from '../../core/health/unusual-remark';
import { hasOutlastedUsualTime } from '../../core/health/usual-time';
import type { Run } from '../../core/model/run';
import type { SessionSchedule } from '../../core/model/session';
import { DAY, WEEK } from '../../core/time/duration';
import { periodLengthSeconds } from '../../core/time/grid';
import { secondsBetween } from '../../core/time/time';
import { splitIntoBatches } from '../../db/sql';
import type { LogTables } from '../../logs/mapping/describe';
import { NEWEST_RUNS_PER_SESSION, readNewestRunsBySession } from '../../logs/read/newest';

/** The second read is for the sessions that run too often for the first to reach back far enough. */
const READS = [
  { runs: 100, sessions: 500 },
  { runs: 3000, sessions: 20 },
];
const ENOUGH_SECONDS = 2 * WEEK + DAY;

const mayHaveEarlierRuns = (newest: Run[]) => newest.length >= NEWEST_RUNS_PER_SESSION - 1;

/** Whether the newest runs cannot tell what is usual: for a run that takes long, for a title or a remark, or as all are odd. */
export function needsUsualRuns({ muted, newest, active, concerns }: SessionHealth, { main }: LogTables): boolean {
  if (muted || !mayHaveEarlierRuns(newest)) return false;
  return (
    active.some(hasOutlastedUsualTime) ||
    hasSeveralJobs(newest) ||
    concerns.some(isOfUnusualRemark) ||
    repeatsOneFile(newest) ||
    listSharedOddities(newest).some((name) => name !== 'end' || main.fields.endedAt)
  );
}

export function needsEarlierRuns(
  { muted, newest, late, lateness, grid, behindSeconds = 0 }: SessionHealth,
  schedule: SessionSchedule,
): boolean {
  if (muted || schedule.lateAfter !== undefined || !mayHaveEarlierRuns(newest)) return false;
  // One missed run a week ago looks like a weekly pause, until more weeks are read.
  const period = grid ? periodLengthSeconds(grid) : 0;
  if (!late && period >= DAY && behindSeconds >= 2 * period) return true;
  // No pause that comes every week lasts longer than one.
  if (lateness === 'inferred') return late && !(grid && behindSeconds > WEEK + DAY);
  return !grid || lateness === 'open';
}

/** The runs before each session's newest ones, newest first, with only what tells their cadence and duration. */
export async function readEarlierRuns(tables: LogTables, newest: Map<string, Run[]>): Promise<Map<string, Run[]>> {
  const earlier = new Map<string, Run[]>();
  let names = [...newest.keys()];
  for (const read of READS) {
    const unfinished: string[] = [];
    for (const batch of splitIntoBatches(names, read.sessions)) {
      for (const [name, runs] of await readNewestRunsBySession(tables, batch, read.runs)) {
        const older = runs.slice(newest.get(name)?.length).map((run) => ({ ...run, message: undefined, cells: {} }));
        earlier.set(name, older);
        if (runs.length >= read.runs && secondsCoveredBy(runs) < ENOUGH_SECONDS) unfinished.push(name);
      }
    }
    names = unfinished;
  }
  return earlier;
}

function secondsCoveredBy(newestFirst: Run[]): number {
  const times = newestFirst.flatMap(({ window, startedAt }) => window?.end ?? startedAt ?? []);
  const [last, first] = [times[0], times.at(-1)];
  return first && last ? secondsBetween(first, last) : Infinity;
}

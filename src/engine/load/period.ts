import { configError } from '../../core/messages/errors';
import { whyScheduleDoesNotFit } from '../../logs/write/fit';
import type { Log } from '../workspace/log';

/** Throws if Tidemark would have to write the session's windows to columns that are too coarse for them. */
export async function refuseUnfitPeriod(log: Log, session: string): Promise<void> {
  const { grid } = log.sessionSettings(session);
  if (!grid || !(await log.getWriter()).writesRows) return;
  const cause = whyScheduleDoesNotFit((await log.describeTables()).main, grid);
  // A source that holds only dates ends each window at a midnight, whenever the run starts.
  if (!cause || (grid === 'run' && (await log.dataClock(session).read()).wholeDays)) return;
  throw configError(`${cause} Give ${session} an "every" that it can hold, such as "1d".`);
}

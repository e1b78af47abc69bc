// The runs with no name may be those of several jobs, so one's success need not mend another's failure.
import { t } from '../messages/l10n';
import { formatRun, rowIdentityOf, type Run } from '../model/run';
import { NAMELESS_SESSION } from '../model/session';
import { DAY, MINUTE } from '../time/duration';
import { secondsBetween } from '../time/time';

const MAX_DRIFT_SECONDS = 10 * MINUTE;

/** A retry at once, or a run at the same time of a later day, is taken to be the same job's. */
const isOfSameJob = ({ startedAt }: Run, later: Run) =>
  startedAt &&
  later.startedAt &&
  (secondsBetween(startedAt, later.startedAt) + MAX_DRIFT_SECONDS) % DAY <= 2 * MAX_DRIFT_SECONDS;

export function findNamelessFailure(newest: Run[]) {
  if (newest[0]?.session !== NAMELESS_SESSION) return undefined;
  const run = newest.find((each, at) => {
    const later = newest.slice(0, at).filter(({ state }) => state === 'done');
    return (
      each.state === 'failed' && !each.window && later.length > 0 && !later.some((done) => isOfSameJob(each, done))
    );
  });
  return (
    run && {
      key: `nameless ${rowIdentityOf(run)}`,
      text: t('A run with no name ({run}) failed. The runs that succeeded after it may be those of another job.', {
        run: formatRun(run),
      }),
      state: 'unknown' as const,
    }
  );
}

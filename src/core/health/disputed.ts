// Finds the runs that are done by their status, though something else in their row says otherwise.
import { t } from '../messages/l10n';
import { formatNumber, joinSentences } from '../messages/text';
import { formatRun, runDurationSeconds, type Run } from '../model/run';
import { ageInSeconds, type Clock } from '../time/clock';
import { HOUR } from '../time/duration';

/** A job must have done better this often before a shortfall counts. */
const MIN_WHOLE_LOADS = 4;
/** Some jobs drop a few duplicates now and then. */
const MIN_SHARE_LOADED = 0.99;
const MAX_GROWTH_OF_LOSS = 5;

/** Why `run`, which is one of its session's `newest`, may not have succeeded. */
export function whyRunIsDisputed(run: Run, newest: Run[], clock: Clock): string | undefined {
  if (run.state !== 'done') return undefined;
  const { disputedBy: column, rows = 0, rowsRead = 0 } = run;
  if (column)
    return t('A run ({run}) is done by its status, but {column} tells of an error.', { run: formatRun(run), column });
  const done = newest.filter(({ state }) => state === 'done');
  if (run.isDry) return t('A run ({run}) is done by its status, but it was a dry run.', { run: formatRun(run) });
  if (run.hasNegativeCount && done.some((each) => each.rows !== undefined))
    return t('A run ({run}) is done by its status, but unlike the others its row count is negative.', {
      run: formatRun(run),
    });
  if (hasNeverEnded(run, done, clock))
    return t('A run ({run}) is done by its status, but unlike the others it has no end.', { run: formatRun(run) });
  if (isNewlyEmpty(run, done))
    return t('A run ({run}) is done by its status, but unlike the others it moved 0 bytes.', { run: formatRun(run) });
  if (!hasLostRows(run, done)) return undefined;
  return t(
    'A run ({run}) is done by its status, but unlike the others it loaded only {rows} of the {read} rows that it read.',
    {
      run: formatRun(run),
      rows: formatNumber(rows),
      read: formatNumber(rowsRead),
    },
  );
}

const ODDITIES = {
  end: ({ endedAt }: Run) => !endedAt,
  count: ({ hasNegativeCount }: Run) => Boolean(hasNegativeCount),
  rows: (run: Run) => isShort(run),
  bytes: ({ bytes }: Run) => bytes === 0,
};

/** The ways in which all the done runs among `newest` are odd alike. Only earlier runs can show whether that is new. */
export function listSharedOddities(newest: Run[]): (keyof typeof ODDITIES)[] {
  const done = newest.filter(({ state }) => state === 'done');
  return (['end', 'count', 'rows', 'bytes'] as const).filter((name) => done.length > 0 && done.every(ODDITIES[name]));
}

/** A dispute that has lasted for all of the newest runs. `since` is the start of the last run before it. */
export function findLastingDisputes(newest: Run[], earlier: Run[], clock: Clock): { since: string; text: string }[] {
  if (earlier.length === 0) return [];
  const done = [...newest, ...earlier].filter(({ state }) => state === 'done');
  return listSharedOddities(newest).flatMap((name) => {
    const count = done.findIndex((run) => !ODDITIES[name](run));
    const [first, before] = [done[count - 1], done[count]];
    const text = first && whyRunIsDisputed(first, done.slice(count - 1), clock);
    return text
      ? { since: before?.startedAt ?? '', text: joinSentences(text, t('Each run since has been like it.')) }
      : [];
  });
}

function hasNeverEnded({ startedAt, endedAt }: Run, done: Run[], clock: Clock): boolean {
  if (endedAt || !startedAt) return false;
  const durations = done.flatMap((run) => runDurationSeconds(run) ?? []);
  return durations.length > 0 && ageInSeconds(startedAt, clock) > Math.max(HOUR, 2 * Math.max(...durations));
}

const isShort = ({ rows, rowsRead }: Run) => rows !== undefined && rows < (rowsRead ?? 0) * MIN_SHARE_LOADED;

/** Whether the share of rows lost has grown by `factor`, or the share that is kept has more than halved. */
const isWorse = (loss: number, before: number, factor: number) => loss > factor * before || 1 - loss < (1 - before) / 2;

function hasLostRows(run: Run, done: Run[]): boolean {
  if (!isShort(run)) return false;
  const lossOf = ({ rows, rowsRead }: Run) => (rows !== undefined && rowsRead ? 1 - rows / rowsRead : 0);
  const lastAsBad = done.findLastIndex((each) => isShort(each) && !isWorse(lossOf(run), lossOf(each), 2));
  const before = done.slice(lastAsBad + 1).filter(({ rows, rowsRead }) => rowsRead && rows !== undefined);
  const worst = Math.max(...before.map((each) => Math.abs(lossOf(each))));
  return before.length >= MIN_WHOLE_LOADS && isWorse(lossOf(run), worst, MAX_GROWTH_OF_LOSS);
}

function isNewlyEmpty(run: Run, done: Run[]): boolean {
  if (!ODDITIES.bytes(run)) return false;
  const before = done.slice(done.findLastIndex(ODDITIES.bytes) + 1);
  return before.filter(({ bytes }) => bytes).length >= MIN_WHOLE_LOADS;
}

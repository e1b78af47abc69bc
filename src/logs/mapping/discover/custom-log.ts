// Works out the settings of a table that no preset describes, from a sample of its rows.
import { configError } from '../../../core/messages/errors';
import { t } from '../../../core/messages/l10n';
import { listWithAnd } from '../../../core/messages/text';
import { NAMELESS_SESSION } from '../../../core/model/session';
import { DAY, WEEK } from '../../../core/time/duration';
import { fromEpochSeconds, weekdayOf } from '../../../core/time/time';
import type { Database } from '../../../db/database';
import { parseSqlName } from '../../../db/names';
import type { CatalogTable } from './catalog';
import { isStored } from './columns';
import { draftLogSettings, type LogDraft } from './draft';
import { readErrorFlags } from './error-tables';
import { withJoinedColumns } from './keys';
import { readSampleAsLog, type LogReading } from './read-log';
import { TableSampler } from './read-sample';
import { isSkipped } from './result';
import { findSilentJobs } from './silent-jobs';
import type { DraftLogSettings } from './trial';

export interface LogSettingsProposal {
  draft: DraftLogSettings;
  /** What the user should know of the proposal: which columns look like a result, and are not read. */
  notes: string[];
}

/** `name` need not be among `tables`: it may be a synonym, or a system table. */
export async function readTableAsLog(database: Database, name: string, tables: CatalogTable[]): Promise<LogReading> {
  const sampler = await TableSampler.open(database, tables.find((table) => table.name === name) ?? { name });
  const sample = await withJoinedColumns(database, await sampler.readNewest('t'), tables);
  const reading = readSampleAsLog(sample, database.dialect);
  const flags = await readErrorFlags(database, reading, tables);
  if (flags.length === 0) return reading;
  return readSampleAsLog({ ...sample, columns: [...sample.columns, ...flags] }, database.dialect);
}

export async function proposeCustomLog(database: Database, reading: LogReading): Promise<LogSettingsProposal> {
  const { sample, idWatermark, results } = reading;
  if (idWatermark) {
    throw configError(
      t('{column} of {table} holds ids, and not times. Tidemark follows only a watermark that is a time.', {
        column: idWatermark.name,
        table: sample.table,
      }),
      'editLog',
    );
  }
  const { dialect } = database;
  const result = results[0]?.column;
  const allowed =
    result &&
    isStored(result) &&
    dialect.catalog.allowedValuesQuery?.(parseSqlName(sample.table, dialect), result.name);
  const declared = (allowed ? await database.query(allowed) : []).flatMap(([code]) => code ?? []);
  const drafted = draftLogSettings(reading, declared, dialect);
  const { draft, unreadResults } = drafted;
  const [unread, read] = [listWithAnd(unreadResults), result?.name];
  const notes =
    !draft.columns?.status && !draft.columns?.watermark
      ? [
          t('No column of {table} tells of a failure, so each run that has ended counts as a success.', {
            table: sample.table,
          }),
        ]
      : unread
        ? [
            t(
              'In {table}, the result is read from {column}, and not from {otherColumns}, which in the sampled rows tells of no further failure.',
              { table: sample.table, column: read, otherColumns: unread },
            ),
          ]
        : [];
  const silent = await findSilentJobs(database, reading);
  const daysOff = proveDaysOff(reading, drafted);
  // A run that has no key in the list of jobs is a deleted job's, or was started by hand.
  const hasNoJob = reading.names.some(({ join }) => join) && drafted.session?.values.includes(NAMELESS_SESSION);
  const nameless = hasNoJob && { [NAMELESS_SESSION]: { ...daysOff?.[NAMELESS_SESSION], lateAfter: 'never' } };
  const sessions = { ...daysOff, ...silent.sessions, ...nameless };
  return {
    draft: { ...draft, sessions: Object.keys(sessions).length > 0 ? sessions : undefined },
    notes: [...notes, ...silent.notes],
  };
}

/** How often a weekday must have gone by without a run before it is taken for a day off. */
const MIN_WEEKS_FOR_DAYS_OFF = 3;

/** The weekdays that a session with a business date has never had, and which would otherwise all be missing. */
function proveDaysOff({ sessions, times, results }: LogReading, { session }: LogDraft): DraftLogSettings['sessions'] {
  const { period } = times;
  if (!period?.holdsDays) return undefined;
  const settings = sessions.map((rows): [string, { except: string[] } | undefined] => {
    const days = rows.flatMap((row) => (isSkipped(results[0], row) ? [] : (period.seconds[row] ?? [])));
    const [first, last] = [Math.min(...days), Math.max(...days)];
    const seen = new Set(days.map((day) => weekdayOf(fromEpochSeconds(day))));
    const week = Array.from({ length: days.length > 0 ? 7 : 0 }, (_, at) =>
      weekdayOf(fromEpochSeconds(first + at * DAY)),
    );
    const except = week.filter((weekday) => !seen.has(weekday));
    const logged = rows.flatMap((row) => period.seconds[row] ?? []);
    const withRows = new Set(logged.map((day) => weekdayOf(fromEpochSeconds(day))));
    const unexplained = except.filter((weekday) => !withRows.has(weekday));
    const isProven =
      last - first >= (MIN_WEEKS_FOR_DAYS_OFF - 0.5) * WEEK && except.length > 0 && unexplained.length <= 2;
    const isDaily = new Set(logged).size > ((last - first) / DAY) * 0.5;
    return [
      session ? (session.values[rows[0] ?? 0] ?? NAMELESS_SESSION) : '*',
      isProven && isDaily ? { except: except.toSorted() } : undefined,
    ];
  });
  const proven = settings.flatMap(([name, each]) => (each ? [[name, each] as const] : []));
  const isShared =
    proven.length === settings.length && new Set(proven.map(([, { except }]) => except.join())).size === 1;
  if (proven.length === 0) return undefined;
  return Object.fromEntries(isShared ? proven.slice(0, 1).map(([, each]) => ['*', each]) : proven);
}

// Finds the runs that have a row in a table of errors: by the run's key, or else by the job's name and the time.
import { groupBy } from '../../../core/collections';
import type { Database } from '../../../db/database';
import { isTimeType, type Dialect } from '../../../db/dialect';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import {
  formatTableForSelect,
  bestOf,
  distinctValues,
  formatNameForSelect,
  groupRows,
  isStored,
  isText,
  shareOf,
  weigh,
  type SampledColumn,
  type TableSample,
  type TimeColumn,
} from './columns';
import { hasHarmlessLevel } from './lines';
import { findMessageColumn } from './messages';
import type { LogReading } from './read-log';
import { TableSampler } from './read-sample';
import { findRunClock } from './run-times';
import { asTextSql } from './text-sql';
import { findTimeColumns } from './times';
import { suggests } from './vocabulary';

/** A column for each table of errors that belongs to the log. It is 1 where a run has errors there. A log
 * that has no message of its own gets one with the error's text. */
export async function readErrorFlags(
  database: Database,
  reading: LogReading,
  tables: CatalogTable[],
): Promise<SampledColumn[]> {
  const own = tables.find(({ name }) => name === reading.sample.table);
  const near = tables.filter((table) => table !== own && table.schema === own?.schema && !table.isView);
  const flags: SampledColumn[] = [];
  for (const table of near.filter((each) => /err|exception|fail|エラー|오류/i.test(each.table))) {
    const flag =
      own &&
      ((await flagByKey(database, reading.sample, own, table)) ?? (await flagByTime(database, reading, own, table)));
    if (!flag) continue;
    const { text, ...counted } = flag;
    flags.push({ name: table.table, words: ' errors ', type: 'number', ...counted });
    if (text && !hasOwnMessage(reading)) flags.push(text);
  }
  return flags;
}

/** A text that never changes within a job only describes it. */
const hasOwnMessage = ({ message, sessions }: LogReading) =>
  message && (suggests(message, 'error') || sessions.some((rows) => groupRows(rows, [message]).length > 1));

type Flag = Pick<SampledColumn, 'sql' | 'inputs' | 'values'> & { text?: SampledColumn };

async function flagByKey(
  database: Database,
  sample: TableSample,
  own: CatalogTable,
  table: CatalogTable,
): Promise<Flag | undefined> {
  const [first] = own.columns;
  const declared = table.foreignKeys.find((each) => each.table === sample.table);
  const isEvident = first && first.toLowerCase() !== 'id' && table.columns.includes(first);
  const { column, key } = declared ?? (isEvident ? { column: first, key: first } : {});
  const ownKey = sample.columns.find(({ name, join }) => name === key && !join);
  if (!column || !ownKey || distinctValues(ownKey).length < sample.rows.length) return undefined;
  const sampler = await TableSampler.open(database, table);
  if (sampler.typeOf(column) !== ownKey.type) return undefined;
  const errors = await sampler.readByKey('e', column, distinctValues(ownKey));
  const errorKey = errors.columns.find(({ name }) => name === column);
  const { from, rows } = withoutWarnings(errors, database.dialect);
  const failed = new Set(rows.map((row) => errorKey?.values[row]));
  const failedKeys = `select ${errorKey?.sql} from ${from}`;
  const message = findMessageColumn(errors.columns);
  const textOf = new Map(rows.map((row) => [errorKey?.values[row], message?.values[row]]));
  const texts = message && asTextSql({ ...message, sql: `substr(${message.sql}, 1, 200)` }, database.dialect);
  const ofRun = withoutWarnings(errors, database.dialect, `${errorKey?.sql} = ${ownKey.sql}`).from;
  return {
    text: message && {
      ...message,
      type: 'text',
      words: wordsOf('error_message'),
      sql: `(case when ${ownKey.sql} in (${failedKeys}) then (select max(${texts}) from ${ofRun}) end)`,
      inputs: [ownKey],
      values: ownKey.values.map((value) => textOf.get(value) ?? null),
    },
    sql: `(case when ${ownKey.sql} in (${failedKeys}) then 1 else 0 end)`,
    inputs: [ownKey],
    values: ownKey.values.map((value) => (failed.has(value) ? '1' : '0')),
  };
}

/** The rows of a table of errors that are errors indeed, as SQL to select from and in the sample. */
function withoutWarnings({ table, columns, rows }: TableSample, dialect: Dialect, only?: string) {
  // oxlint-disable-next-line tidemark/translated -- SQL
  const from = `${formatTableForSelect(table, dialect)} e${only ? ` where ${only}` : ''}`;
  const level = columns.find((column) => isText(column) && / (level|lvl|severity) /.test(column.words));
  if (!level) return { from, rows };
  const harmless = hasHarmlessLevel(level, dialect);
  return {
    from: `${from} ${only ? 'and' : 'where'} (${level.sql} is null or not ${harmless.sql})`,
    rows: rows.filter((row) => !harmless.test(row)),
  };
}

const isStoredTime = (time: TimeColumn) => isStored(time) && isTimeType(time.type);

/**
 * An error belongs to the last run of its job that began before it. So a job that fails before it has written a row of
 * its own turns the run before it to failed. Where the log has only ends, it is the first run that ended after it, if any.
 */
async function flagByTime(
  database: Database,
  { sample, names, sessions, results, times }: LogReading,
  own: CatalogTable,
  table: CatalogTable,
): Promise<Flag | undefined> {
  const clock = times.startedAt ?? times.endedAt;
  const status = results.find(({ onlyFailures }) => !onlyFailures)?.column;
  const recordsFailures = status && distinctValues(status).length > 1;
  if (!clock || !isStoredTime(clock) || recordsFailures) return undefined;

  const errors = await (await TableSampler.open(database, table)).readNewest('e');
  const raisedAt = findRunClock(findTimeColumns(errors.columns, database.dialect).filter(isStoredTime));
  const job = findJobColumns(names, errors);
  const isOfOnlyJob = names.length === 0 && own.table.split('_')[0] === table.table.split('_')[0];
  // A status that has never varied is distrusted only once there are errors that it did not show.
  if (!raisedAt || !(job ?? isOfOnlyJob) || (status && errors.rows.length === 0)) return undefined;

  const isStart = suggests(clock, 'start') || (clock === times.startedAt && Boolean(times.endedAt));
  const secondsOf = (row: number) => clock.seconds[row] ?? 0;
  const inOrder = (job ? sample.rows : sessions.flat()).toSorted((a, b) => secondsOf(a) - secondsOf(b));
  const runsOfJob = job ? groupBy(inOrder, (row) => job.own.values[row]) : undefined;
  const { from, rows } = withoutWarnings(errors, database.dialect);
  const failed = new Set(
    rows.map((error) => {
      const at = raisedAt.seconds[error] ?? 0;
      const runs = job ? (runsOfJob?.get(job.other.values[error]) ?? []) : inOrder;
      return isStart
        ? runs.findLast((row) => secondsOf(row) <= at)
        : (runs.find((row) => secondsOf(row) >= at) ?? runs.at(-1));
    }),
  );

  const { dialect } = database;
  const ofRun = (column: SampledColumn) => `r.${formatNameForSelect([column.name], dialect)}`;
  const pick = (aggregate: string, ...conditions: string[]) => {
    const where = [...(job ? [`${ofRun(job.own)} = ${job.other.sql}`] : []), ...conditions].join(' and ');
    return `(select ${aggregate}(${ofRun(clock)}) from ${formatTableForSelect(sample.table, dialect)} r${where && ` where ${where}`})`;
  };
  const runOfError = isStart
    ? pick('max', `${ofRun(clock)} <= ${raisedAt.sql}`)
    : `coalesce(${pick('min', `${ofRun(clock)} >= ${raisedAt.sql}`)}, ${pick('max')})`;
  const [run, runs] = job
    ? [`(${job.own.sql}, ${clock.sql})`, `${job.other.sql}, ${runOfError}`]
    : [clock.sql, runOfError];
  return {
    sql: `(case when ${run} in (select ${runs} from ${from}) then 1 else 0 end)`,
    inputs: [],
    values: sample.rows.map((row) => (failed.has(row) ? '1' : '0')),
  };
}

/** The column of the log, and that of the table of errors, which name the same jobs. */
function findJobColumns(names: SampledColumn[], errors: TableSample) {
  const pairs = names
    .map((name) => name.join?.key ?? name)
    .filter(isStored)
    .flatMap((own) => errors.columns.map((other) => ({ own, other })));
  return bestOf(pairs, ({ own, other }) => {
    const known = new Set(own.values);
    const values = distinctValues(other);
    const share = shareOf(values, (value) => known.has(value));
    const isSameName = own.name === other.name;
    if (!isText(own) || !isText(other)) return Number(isSameName && own.type === other.type);
    return weigh(
      [isSameName, 1],
      [share > 0, 1 + share],
      [values.length === 0 && suggests(other, 'job') && suggests(other, 'name'), 0.5],
    );
  });
}

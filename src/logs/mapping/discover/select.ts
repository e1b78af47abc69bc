// Writes the SELECT of a log that cannot be mapped as it is. Either database takes this SQL.
import { truthyItems } from '../../../core/messages/text';
import type { Dialect } from '../../../db/dialect';
import { LOG_FIELDS, type LogField } from '../fields';
import { wordsOf } from '../words';
import { formatTableForSelect, type JoinedTable, type SampledColumn, type TimeColumn } from './columns';
import type { LogReading } from './read-log';
import type { StatusSettings } from './result';
import { asTextSql, literalFor } from './text-sql';

export type Fields = Partial<Record<LogField, SampledColumn & Partial<TimeColumn>>>;

/** The name of each field's column in a `select`. The fields' own names are reserved words. */
const ALIASES: Partial<Record<LogField, string>> = {
  session: 'session_name',
  file: 'file_name',
  mode: 'run_mode',
  runId: 'run_id',
  start: 'window_start',
  end: 'window_end',
  period: 'run_period',
  startedAt: 'started_at',
  endedAt: 'ended_at',
  nextRunAt: 'next_run_at',
  enabled: 'is_enabled',
  disabled: 'is_disabled',
  rows: 'row_count',
  rowsRead: 'rows_read',
  bytes: 'byte_count',
};
/** An interval keeps its column's name, which may hold its unit. */
export const aliasOf = (field: LogField, column?: SampledColumn) =>
  field === 'interval'
    ? `interval${wordsOf(column?.name ?? '').replace(/\W+/g, '_')}`.slice(0, 30)
    : (ALIASES[field] ?? field);

export function selectFields(
  fields: Fields,
  { sample: { table }, voidSigns, step }: LogReading,
  dialect: Dialect,
): string {
  const joins = new Set<JoinedTable>();
  const collect = ({ join, inputs = [] }: SampledColumn) => {
    for (const input of [...inputs, ...(join ? [join.key] : [])]) collect(input);
    if (join) joins.add(join);
  };
  const list = LOG_FIELDS.flatMap((field) => {
    const column = fields[field];
    if (column) collect(column);
    return column ? `${column.sql} as ${aliasOf(field, column)}` : [];
  });
  for (const { column } of voidSigns) collect(column);
  if (step) {
    collect(step);
    list.push(`${step.sql} as step_no`);
  }
  const from = formatTableForSelect(table, dialect);
  const where = voidSigns.length > 0 ? ` where ${voidSigns.map(({ keeps }) => keeps).join(' and ')}` : '';
  return `select ${list.join(', ')} from ${from} t${[...joins].map(({ on }) => ` left join ${on}`).join('')}${where}`;
}

/** SQL that tells whether the column `status` of an inner SELECT holds one of `codes`. */
function hasCodeSql(status: SampledColumn, codes: StatusSettings['done'] = [], dialect: Dialect): string {
  const list = codes.map((code) => literalFor(status, String(code).toUpperCase(), dialect));
  return `upper(${asTextSql({ ...status, sql: 'status' }, dialect)}) in (${list.join(', ')})`;
}

/** The status of a run that began, and was followed by the next one's beginning. */
export const DIED_CODE = 'never ended';

/** A run's last step is held against the mean of this many runs, which an occasional extra step hardly moves. */
const RUNS_COMPARED = 100;

export const aliasesOf = (fields: Fields, among: LogField[]) =>
  among.flatMap((field) => (fields[field] ? aliasOf(field, fields[field]) : []));

/**
 * Keeps of each run the row of its end, with the time of its beginning. A beginning that nothing follows is running.
 * `opening` is a code that each run writes once, so a run that has it twice in a row has died in between.
 */
export function selectRunsOfEvents(
  select: string,
  fields: Fields,
  codes: StatusSettings,
  opening: string | undefined,
  dialect: Dialect,
): string {
  const begins = fields.status
    ? hasCodeSql(fields.status, [...(codes.running ?? []), ...(codes.idle ?? [])], dialect)
    : '';
  const isFileAlwaysNamed = fields.file && !fields.file.values.includes(null);
  const same = aliasesOf(fields, ['session', 'period', 'start', ...(isFileAlwaysNamed ? (['file'] as const) : [])]);
  // A run's last row may repeat its start, and so is placed by its end.
  const isAlike = fields.endedAt && fields.endedAt.format === fields.startedAt?.format;
  const order = `order by ${isAlike ? 'coalesce(ended_at, started_at)' : 'started_at'}, case when ${begins} then 0 else 1 end`;
  const over = `over (${same.length > 0 ? `partition by ${same.join(', ')} ` : ''}${order})`;
  const { status } = fields;
  const opens = status && opening !== undefined && hasCodeSql(status, [opening], dialect);
  const hasDied = opens && `${opens} and next_status = status`;
  const outcome =
    status &&
    hasDied &&
    `case when ${hasDied} then ${literalFor(status, DIED_CODE, dialect)} else ${asTextSql({ ...status, sql: 'status' }, dialect)} end as status`;
  const kept = aliasesOf(fields, LOG_FIELDS)
    .filter((alias) => alias !== 'started_at')
    .map((alias) => (alias === 'status' && outcome) || alias);
  const times = fields.endedAt
    ? 'started_at'
    : `case when ${begins} then started_at else coalesce(began_at, started_at) end as started_at, case when not ${begins} then started_at end as ended_at`;
  const neighbours = `lag(case when ${begins} then started_at end) ${over} as began_at, lag(status) ${over} as last_status, lead(started_at) ${over} as next_at, lead(status) ${over} as next_status`;
  // An end that follows a failure, with no beginning between them, is that of the run which failed.
  const done = codes.done && fields.status && hasCodeSql(fields.status, codes.done, dialect);
  const followsFailure =
    done &&
    ` and not (${done} and began_at is null and last_status is not null and not ${done.replace('status', 'last_status')})`;
  return `select ${[...kept, times].join(', ')} from (select e.*, ${neighbours} from (${select}) e) r where status is null or (next_at is null or not ${begins}${hasDied ? ` or (${hasDied})` : ''})${followsFailure ?? ''}`;
}

/** Keeps of each run one row, which is that of a step that did not succeed if there is one, with the whole run's times. */
export function selectRunsOfSteps(
  select: string,
  fields: Fields,
  codes: StatusSettings,
  hasStepNumbers: boolean,
  dialect: Dialect,
): string {
  const { status } = fields;
  const run = `partition by ${aliasesOf(fields, ['session', 'runId', 'period', 'end', 'file']).join(', ')}`;
  // While it is not known which code is done, the step whose code is rarest stands for the run.
  const rarity = `count(*) over (partition by status)`;
  const worstFirst = !status
    ? []
    : [
        codes.failed && `case when ${hasCodeSql(status, codes.failed, dialect)} then 0 else 1 end`,
        codes.done ? `case when ${hasCodeSql(status, codes.done, dialect)} then 1 else 0 end` : 'commonness',
      ].flatMap((term) => term ?? []);
  const bySession = fields.session ? 'partition by session_name ' : '';
  const more = truthyItems([
    worstFirst.includes('commonness') && `${rarity} as commonness`,
    hasStepNumbers && `dense_rank() over (${bySession}order by step_no) as step_rank`,
  ]);
  const steps = more.length > 0 ? `select c.*, ${more.join(', ')} from (${select}) c` : select;
  const whole: Record<string, string> = {
    started_at: `min(started_at) over (${run})`,
    ended_at: `case when ended_at is not null then max(ended_at) over (${run}) end`,
    row_count: `sum(row_count) over (${run})`,
    rows_read: `sum(rows_read) over (${run})`,
  };
  const aliases = aliasesOf(fields, LOG_FIELDS);
  const list = aliases.map((alias) => (whole[alias] ? `${whole[alias]} as ${alias}` : alias));
  const lastFirst = aliasesOf(fields, ['endedAt', 'startedAt', 'runId']).map((alias) => `s.${alias} desc`);
  const place = `row_number() over (${run} order by ${[...worstFirst, ...lastFirst].join(', ')}) as place`;
  const runs = (last: string) =>
    `from (select ${list.join(', ')}${last}, ${place} from (${steps}) s) r where place = 1`;
  if (!hasStepNumbers || !status || !codes.done || !fields.endedAt || !fields.startedAt)
    return `select ${aliases.join(', ')} ${runs('')}`;
  // A run that dies between two steps leaves only successes. With no status and no end, it counts as running.
  const recent = `${bySession}order by started_at rows between ${RUNS_COMPARED} preceding and current row`;
  const isWhole = `not (${hasCodeSql(status, codes.done, dialect)}) or last_step + 0.5 >= avg(last_step * 1.0) over (${recent})`;
  const ifWhole = aliases.map((alias) =>
    alias === 'status' || alias === 'ended_at' ? `case when ${isWhole} then ${alias} end as ${alias}` : alias,
  );
  return `select ${ifWhole.join(', ')} ${runs(`, max(step_rank) over (${run}) as last_step`)}`;
}

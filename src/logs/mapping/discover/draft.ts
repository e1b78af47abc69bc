// Turns a reading into a log's settings. Where the table cannot be mapped as it is, that takes a `select`.
import type { Dialect } from '../../../db/dialect';
import { formatNameForConfig, parseSqlName } from '../../../db/names';
import { LOG_FIELDS, meaningOfStatusCode, type LogField, type StatusCodes } from '../fields';
import {
  asTextSql,
  distinctValues,
  formatNameForSelect,
  groupRows,
  isStored,
  shareOf,
  textLiteral,
  type JoinedTable,
  type SampledColumn,
  type TimeColumn,
} from './columns';
import type { LogReading } from './read-log';
import type { ResultColumn, StatusSettings } from './result';
import { proveStatusCodes } from './status-codes';
import type { DraftLogSettings } from './trial';

type Fields = Partial<Record<LogField, SampledColumn & Partial<TimeColumn>>>;

/** The name of each field's column in a `select`. The fields' own names are reserved words. */
const ALIASES: Partial<Record<LogField, string>> = {
  session: 'session_name',
  runId: 'run_id',
  start: 'window_start',
  end: 'window_end',
  period: 'run_period',
  startedAt: 'started_at',
  endedAt: 'ended_at',
  rows: 'row_count',
};
const aliasOf = (field: LogField) => ALIASES[field] ?? field;

export interface LogDraft {
  draft: DraftLogSettings;
  /** The session as the settings read it, in each sampled row. */
  session?: SampledColumn;
  /** Columns that look like a result, but are not read because they add nothing to the one that is. */
  unreadResults: string[];
}

/** `declared` are the codes that the result column's type or constraint allows. */
export function draftLogSettings(reading: LogReading, declared: string[], dialect: Dialect): LogDraft {
  const { sample, times, message, rows, runId, runKey } = reading;
  const { inclusiveEnds, ...timeFields } = times;
  const endedAt = times.endedAt ?? reading.computedEnd;
  const result = combineResults(reading, endedAt, declared, dialect);
  const hasSpan = Boolean(times.end ?? times.period ?? times.watermark);
  const fields: Fields = {
    ...timeFields,
    session: joinNames(reading, dialect),
    status: result.column,
    schedule: hasSpan ? undefined : reading.schedule,
    message,
    rows,
    runId,
  };
  const settings = { status: result.column && result.status, inclusiveEnds };
  const read = { session: fields.session, unreadResults: result.unreadResults };

  const isEvents = logsEvents(reading, result.column, result.status);
  if (!runKey && !isEvents && Object.values(fields).every((column) => !column || isStored(column))) {
    const columns = mapFields(fields, (_, { name }) => formatNameForConfig([name], dialect));
    return { draft: { layout: 'custom', table: sample.table, columns, ...settings }, ...read };
  }
  fields.endedAt = endedAt;
  let select = selectFields(fields, sample.table, dialect);
  if (isEvents) {
    select = selectRunsOfEvents(select, fields, result.status, dialect);
    fields.endedAt ??= fields.startedAt;
  } else if (runKey) select = selectRunsOfSteps(select, fields, result.status, dialect);
  return { draft: { layout: 'custom', select, columns: mapFields(fields, aliasOf), ...settings }, ...read };
}

function mapFields(fields: Fields, nameOf: (field: LogField, column: SampledColumn) => string) {
  const columns: DraftLogSettings['columns'] = {};
  for (const field of LOG_FIELDS) {
    const column = fields[field];
    if (column)
      columns[field] = column.format ? { name: nameOf(field, column), format: column.format } : nameOf(field, column);
  }
  return columns;
}

/** The session's name. A run whose job was deleted keeps its key for a name, and so do two jobs of one name. */
function joinNames({ names, sample }: LogReading, dialect: Dialect): SampledColumn | undefined {
  const [first] = names;
  if (!first || (names.length === 1 && !first.join)) return first;
  const parts = names.map((name) => {
    const key = name.join && asTextSql(name.join.key, dialect);
    return `coalesce(${asTextSql(name, dialect)}, ${key ? `${key}, ` : ''}'-')`;
  });
  const values = sample.rows.map((row) =>
    names.map(({ values, join }) => values[row] ?? join?.key.values[row] ?? '-').join(' / '),
  );
  return { ...first, type: 'text', sql: parts.join(" || ' / ' || "), inputs: names, values };
}

/** One status from all the columns that tell of the result, so that no failure is hidden behind another's success. */
function combineResults(reading: LogReading, endedAt: TimeColumn | undefined, declared: string[], dialect: Dialect) {
  const { results, message, sample } = reading;
  const [first, ...others] = results;
  if (!first) return { status: {}, unreadResults: [] };
  const fails = ({ column, failure }: ResultColumn, row: number) => {
    const value = column.values[row];
    return Boolean(value && failure?.test(value));
  };
  const computed = (sql: string, inputs: ResultColumn[], valueOf: (row: number) => string | null): SampledColumn => ({
    name: 'status',
    words: ' status ',
    type: 'text',
    sql,
    inputs: inputs.map(({ column }) => column),
    values: sample.rows.map(valueOf),
  });

  if (first.onlyFailures) {
    const signs = results.filter(({ failure }) => failure);
    const failed = (row: number) => signs.some((sign) => fails(sign, row));
    // What most runs have may be a remark that only sounds like a failure, such as "0 errors". So that is asked.
    const code = shareOf(sample.rows, failed) > 0.5 && first.rank === 1 ? 'see message' : 'failed';
    const running = endedAt ? ` when ${endedAt.sql} is null then 'running'` : '';
    const sql = `case when ${signs.map(({ failure }) => failure?.sql).join(' or ')} then ${textLiteral(code)}${running} else 'done' end`;
    const column = computed(`trim(${sql})`, signs, (row) => (failed(row) ? code : 'done'));
    return { column, status: { done: ['done'], failed: ['failed'], running: ['running'] }, unreadResults: [] };
  }

  const status = first.status ?? proveStatusCodes({ status: first.column, declared, message, endedAt });
  const mayBeDone = (row: number) => (meaningOf(status, first.column.values[row]) ?? 'done') === 'done';
  // A column that would call nearly every success a failure has another meaning than its name suggests.
  const disputing = others.filter((other) => {
    const share = shareOf(sample.rows.filter(mayBeDone), (row) => fails(other, row));
    return share > 0 && share < 0.9;
  });
  const unreadResults = others
    .filter((other) => !disputing.includes(other) && other.column !== first.column.join?.key && !other.column.join)
    .map(({ column }) => column.name);
  if (disputing.length === 0) return { column: first.column, status, unreadResults };

  // Whether such a run counts as done is for the user to say, so it gets a code of its own, which is asked about.
  const text = asTextSql(first.column, dialect);
  const doubted = distinctValues(first.column).filter((code) => (meaningOf(status, code) ?? 'done') === 'done');
  const suffixOf = ({ column }: ResultColumn) => ` but ${column.name}`;
  const cases = disputing.map(
    (other) =>
      `when ${text} in (${doubted.map(textLiteral).join(', ')}) and ${other.failure?.sql} then ${text} || ${textLiteral(suffixOf(other))}`,
  );
  const column = computed(`case ${cases.join(' ')} else ${text} end`, [first, ...disputing], (row) => {
    const other = mayBeDone(row) ? disputing.find((each) => fails(each, row)) : undefined;
    const code = first.column.values[row] ?? null;
    return other && code ? code + suffixOf(other) : code;
  });
  return { column, status, unreadResults };
}

function meaningOf({ otherwise, ...lists }: StatusSettings, code: string | null | undefined) {
  return code ? (meaningOfStatusCode(lists as Partial<StatusCodes>, code) ?? otherwise) : undefined;
}

/** Whether a run adds one row when it begins and another when it ends, and does not update the first. */
function logsEvents(
  { sessions, times }: LogReading,
  status: SampledColumn | undefined,
  codes: StatusSettings,
): boolean {
  const clock = times.startedAt;
  if (!status || !clock || times.watermark) return false;
  const isRunning = (row: number) => meaningOf(codes, status.values[row]) === 'running';
  const rows = sessions.flat();
  const [begun, ended] = [rows.filter(isRunning).length, rows.filter((row) => !isRunning(row)).length];
  return begun > sessions.length && ended > 0 && begun >= ended * 0.7 && groupRows(rows, [status]).length > 1;
}

function selectFields(fields: Fields, table: string, dialect: Dialect): string {
  const joins = new Set<JoinedTable>();
  const collect = ({ join, inputs = [] }: SampledColumn) => {
    for (const input of [...inputs, ...(join ? [join.key] : [])]) collect(input);
    if (join) joins.add(join);
  };
  const list = LOG_FIELDS.flatMap((field) => {
    const column = fields[field];
    if (column) collect(column);
    return column ? `${column.sql} as ${aliasOf(field)}` : [];
  });
  const from = formatNameForSelect(parseSqlName(table, dialect), dialect);
  return `select ${list.join(', ')} from ${from} t${[...joins].map(({ on }) => ` left join ${on}`).join('')}`;
}

/** SQL that tells whether the column `status` of an inner SELECT holds one of `codes`. */
function hasCodeSql(status: SampledColumn, codes: StatusSettings['done'] = [], dialect: Dialect): string {
  const list = codes.map((code) => textLiteral(String(code).toUpperCase()));
  return `upper(${asTextSql({ ...status, sql: 'status' }, dialect)}) in (${list.join(', ')})`;
}

const aliasesOf = (fields: Fields, among: LogField[]) =>
  among.flatMap((field) => (fields[field] ? aliasOf(field) : []));

/** Keeps of each run the row of its end, with the time of its beginning. A beginning that nothing follows is running. */
function selectRunsOfEvents(select: string, fields: Fields, codes: StatusSettings, dialect: Dialect): string {
  const begins = fields.status ? hasCodeSql(fields.status, codes.running, dialect) : '';
  const same = aliasesOf(fields, ['session', 'period', 'start']);
  const order = `order by started_at, case when ${begins} then 0 else 1 end`;
  const over = `over (${same.length > 0 ? `partition by ${same.join(', ')} ` : ''}${order})`;
  const kept = aliasesOf(fields, LOG_FIELDS).filter((alias) => alias !== 'started_at');
  const times = fields.endedAt
    ? 'started_at'
    : `case when ${begins} then started_at else coalesce(began_at, started_at) end as started_at, case when not ${begins} then started_at end as ended_at`;
  const neighbours = `lag(case when ${begins} then started_at end) ${over} as began_at, lead(started_at) ${over} as next_at`;
  return `select ${[...kept, times].join(', ')} from (select e.*, ${neighbours} from (${select}) e) r where next_at is null or status is null or not ${begins}`;
}

/** Keeps of each run one row, which is that of a step that did not succeed if there is one, with the whole run's times. */
function selectRunsOfSteps(select: string, fields: Fields, codes: StatusSettings, dialect: Dialect): string {
  const { status } = fields;
  const run = `partition by ${aliasesOf(fields, ['session', 'runId', 'period', 'end']).join(', ')}`;
  // While it is not known which code is done, the step whose code is rarest stands for the run.
  const rarity = `count(*) over (partition by status)`;
  const worstFirst = !status
    ? []
    : [
        codes.failed && `case when ${hasCodeSql(status, codes.failed, dialect)} then 0 else 1 end`,
        codes.done ? `case when ${hasCodeSql(status, codes.done, dialect)} then 1 else 0 end` : 'commonness',
      ].flatMap((term) => term ?? []);
  const steps = worstFirst.includes('commonness') ? `select c.*, ${rarity} as commonness from (${select}) c` : select;
  const whole: Record<string, string> = {
    started_at: `min(started_at) over (${run})`,
    ended_at: `case when ended_at is not null then max(ended_at) over (${run}) end`,
    row_count: `sum(row_count) over (${run})`,
  };
  const aliases = aliasesOf(fields, LOG_FIELDS);
  const list = aliases.map((alias) => (whole[alias] ? `${whole[alias]} as ${alias}` : alias));
  const lastFirst = aliasesOf(fields, ['endedAt', 'startedAt', 'runId']).map((alias) => `s.${alias} desc`);
  const place = `row_number() over (${run} order by ${[...worstFirst, ...lastFirst].join(', ')}) as place`;
  return `select ${aliases.join(', ')} from (select ${list.join(', ')}, ${place} from (${steps}) s) r where place = 1`;
}

// Tells a row's state from its status code and its times: once for rows that were read, and once in SQL. The two must
// agree, so they stand side by side.
import { isTidemarkRunId, type RawRowValues, type Run, type RunState } from '../../core/model/run';
import { joinSql, rawSql, sql, type Sql } from '../../db/sql';
import type { LogColumn } from './column';
import { meaningOfStatusCode, type LogField, type LogTableMapping, type StatusMeaning } from './fields';

interface MappedTable {
  fields: Partial<Record<LogField, LogColumn>>;
  layout: Pick<LogTableMapping, 'status' | 'otherStatus'>;
}

const NEVER = rawSql('1 = 0');
const NUMBER_PATTERN = /^-?\d+(\.\d+)?$/;

/**
 * The codes of a flag that is not set. Many jobs insert their row with "successful" false and set it when they end, so
 * on a row that has neither an end nor a message, these say nothing about the result yet.
 */
function unsetFlagCodes({ layout }: MappedTable): string[] {
  const failed = ['0', 'N'].filter(
    (code) => (meaningOfStatusCode(layout.status, code) ?? layout.otherStatus) === 'failed',
  );
  return ['false', ...(layout.status.running.length === 0 ? failed : [])];
}

/** With neither a running code nor an end, a run can show that it is under way only by having no result yet. */
function isRunningWhileBlank({ fields, layout }: MappedTable): boolean {
  return !fields.endedAt && !fields.watermark && layout.status.running.length === 0;
}

/** A row may be made ahead for its period, with its flag unset and no times. If it stays so, the period is a hole. */
const mayBeMadeAhead = ({ fields }: MappedTable) => Boolean((fields.period ?? fields.start) && fields.startedAt);

export function stateOfRow(table: MappedTable, cells: RawRowValues): RunState {
  const { status, startedAt, endedAt, message } = table.fields;
  const isBlank = (column: LogColumn | undefined) => column !== undefined && !cells[column.name]?.trim();
  const isUnfinished = isBlank(endedAt) && !isBlank(startedAt);
  if (!status) return isUnfinished ? 'running' : isBlank(endedAt) ? 'idle' : 'done';

  const code = cells[status.name]?.trim();
  if (!code && isBlank(startedAt) && isBlank(endedAt) && !(message && cells[message.name])) return 'idle';
  if (!code) return isUnfinished || (isRunningWhileBlank(table) && !isBlank(startedAt)) ? 'running' : 'unknown';
  const isUnset = meaningOfCode(status, { running: unsetFlagCodes(table) }, code) !== undefined;
  const isPending = isUnset && !(message && cells[message.name]);
  if (isPending && isUnfinished) return 'running';
  if (isPending && mayBeMadeAhead(table) && isBlank(startedAt) && isBlank(endedAt)) return 'idle';
  return meaningOfCode(status, table.layout.status, code) ?? table.layout.otherStatus ?? 'unknown';
}

/** Like `meaningOfStatusCode`, but a number is compared by its value, so that 0.00 is the code 0. */
export function meaningOfCode(
  column: LogColumn,
  lists: Partial<LogTableMapping['status']>,
  code: string,
): StatusMeaning | undefined {
  const listed = Object.values(lists).flat();
  const equal = column.type === 'number' && listed.find((each) => NUMBER_PATTERN.test(each) && +each === +code);
  return meaningOfStatusCode(lists, equal || code);
}

/**
 * Whether a row counts as running only because it has no end. A run that died leaves the same row, so a later run that
 * has done its work supersedes it.
 */
export function isPresumedRunning({ fields: { status }, layout }: MappedTable, { state, code }: Run): boolean {
  if (state !== 'running') return false;
  return !status || !code || (meaningOfCode(status, layout.status, code) ?? layout.otherStatus) !== 'running';
}

const MIN_LATER_SUCCESSES = 3;

/**
 * Whether a running row with no window was left behind: its job has succeeded several times since, so the row holds
 * nothing back.
 */
export function isLeftBehind({ heedsRunningRows }: LogTableMapping, run: Run, newest: Run[]): boolean {
  const { state, window, startedAt, runId } = run;
  if (heedsRunningRows || state !== 'running' || window || !startedAt || isTidemarkRunId(runId)) return false;
  return (
    newest.filter((later) => later.state === 'done' && (later.startedAt ?? '') > startedAt).length >=
    MIN_LATER_SUCCESSES
  );
}

/** SQL condition for the rows to which `stateOfRow` gives `state`. It is never NULL. */
export function hasStateSql(table: MappedTable, state: StatusMeaning): Sql {
  const { status, startedAt, endedAt, message } = table.fields;
  const unfinished = endedAt
    ? sql`(${isBlankSql(endedAt)}${startedAt ? sql` and not ${isBlankSql(startedAt)}` : rawSql('')})`
    : NEVER;
  if (!status) {
    const noEnd = endedAt ? isBlankSql(endedAt) : NEVER;
    const byState = { done: sql`not (${noEnd})`, running: unfinished, idle: sql`${noEnd} and not (${unfinished})` };
    return state === 'failed' ? NEVER : sql`(${byState[state]})`;
  }

  const { status: lists, otherStatus } = table.layout;
  const coded =
    state === otherStatus
      ? sql`(not ${isBlankSql(status)} and not (${hasCodeSql(status, Object.values({ ...lists, [state]: [] }).flat())}))`
      : hasCodeSql(status, lists[state]);
  if (state === 'running' && isRunningWhileBlank(table))
    return sql`(${coded} or (${isBlankSql(status)} and not (${startedAt ? isBlankSql(startedAt) : NEVER})))`;
  if (!endedAt) return coded;
  const flags = unsetFlagCodes(table);
  const noMessage = message ? sql` and coalesce(length(${message.text}), 0) = 0` : rawSql('');
  const unset = sql`(${hasCodeSql(status, flags)}${noMessage})`;
  const ahead =
    startedAt && mayBeMadeAhead(table) && sql`(${isBlankSql(startedAt)} and ${isBlankSql(endedAt)} and ${unset})`;
  if (state === 'idle' && startedAt)
    return sql`(${coded} or ${ahead || NEVER} or (${joinSql([status, startedAt, endedAt].map(isBlankSql), ' and ')}${noMessage}))`;
  if (state === 'running') return sql`(${coded} or (${unfinished} and (${isBlankSql(status)} or ${unset})))`;
  const hasFlag = flags.some((code) => (meaningOfStatusCode(lists, code) ?? otherStatus) === state);
  return hasFlag ? sql`(${coded} and not (${unfinished} and ${unset}) and not (${ahead || NEVER}))` : coded;
}

export function isBlankSql({ type, ref, text }: LogColumn): Sql {
  // Oracle treats '' as NULL, and PostgreSQL does not.
  return type === 'text' || type === 'char' ? sql`(coalesce(length(trim(${text})), 0) = 0)` : sql`(${ref} is null)`;
}

/** SQL condition for the rows that have one of `codes`, ignoring padding and letter case. It is never NULL. */
export function hasCodeSql(status: LogColumn, codes: string[]): Sql {
  const among = (value: Sql, list: Sql[]) =>
    list.length > 0 ? sql`(${value} is not null and ${value} in (${joinSql(list)}))` : NEVER;
  if (status.type === 'number') {
    // Literals, because PostgreSQL would refuse a parameter that the column's type cannot hold.
    return among(
      status.ref,
      codes.filter((code) => NUMBER_PATTERN.test(code)).map((code) => rawSql(code)),
    );
  }
  if (codes.length === 0) return NEVER;
  // Compare a CHAR column as it is, because casting it to text on every row makes a full scan much slower.
  const exact =
    status.type === 'char'
      ? among(
          status.ref,
          codes.map((code) => status.bind(code)),
        )
      : among(
          status.text,
          codes.map((code) => status.bindAsText(code)),
        );
  const folded = codes.map((code) => status.bindAsText(code.toUpperCase()));
  return sql`(${exact} or ${among(sql`upper(trim(${status.text}))`, folded)})`;
}

// Finds, in SQL, the gaps in a log whose rows each name a period. Periods can be uneven (months, cron schedules), so
// time is cut into equal slots, each inside one period. Done rows in adjacent slots form a chain, and only the first
// and last row of each chain are fetched.
import { getOrCreate } from '../../core/collections';
import { DAY, HOUR } from '../../core/time/duration';
import { periodStartAfter, type PeriodGrid } from '../../core/time/grid';
import type { Interval } from '../../core/time/interval';
import { LIMITS } from '../../core/limits';
import { isDoneOrSkipped, type Run } from '../../core/model/run';
import { earlierOf, secondsBetween, toEpochSeconds } from '../../core/time/time';
import { fetchFirstClause, joinSql, rawSql, sql, type Sql } from '../../db/sql';
import type { LogColumn } from '../mapping/column';
import { attemptOrderBySql } from './attempts';
import {
  truncatedColumnTextSql,
  oneOrZeroSql,
  mappedSelectListSql,
  distinctColumnListSql,
  utcTimesSelectListSql,
  withUtcTimes,
} from './scan-sql';
import type { ReadableLogTable } from './shape';

/** A division of each day into slots of equal `length`, shifted from midnight by `offset`. Both are in seconds. */
export interface EqualTimeSlots {
  length: number;
  offset: number;
}

export interface PeriodScanResult {
  /** `done`: the loaded intervals. `runs`: the first and last row of each such interval, and all rows not done. */
  bySession: Map<string, { done: Interval[]; runs: Run[] }>;
  cut: boolean;
}

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));

/**
 * Finds the longest slot length for which every period of the schedule starts on a slot boundary. For an uneven
 * schedule, it checks the starts over 400 days (more than a year), but at most 1440 of them (every minute of a day).
 */
export function timeSlotsForPeriodGrid(grid: PeriodGrid): EqualTimeSlots {
  // The period that holds 2001 is passed over: with a year field, a cron expression's began long before.
  const line = (index: number) => toEpochSeconds(periodStartAfter('2001-01-01 00:00:00', grid, index + 1));
  const first = line(0);
  let length = gcd(DAY, line(1) - first);
  if (typeof grid.period !== 'number') {
    for (let index = 2; line(index) - first < 400 * DAY && index <= 1440; index++)
      length = gcd(length, line(index) - first);
  }
  return { length, offset: first % length };
}

/** Text in UTC is cut into slots as it stands, so they must be short enough to fit the periods at any UTC offset. */
function slotsOfStoredTimes({ localClock }: LogColumn, slots: EqualTimeSlots): EqualTimeSlots {
  if (!localClock || localClock.zone === 'UTC') return slots;
  const length = gcd(slots.length, gcd(HOUR, Math.abs(Math.round(secondsBetween(localClock.utc, localClock.now)))));
  return { length, offset: slots.offset % length };
}

const slotNumberFromSecondsSql = (seconds: Sql, { offset, length }: EqualTimeSlots): Sql =>
  sql`floor((${seconds} - ${rawSql(String(offset))}) / ${rawSql(String(length))})`;

/**
 * Reads the first and last row of each unbroken sequence of done periods, and every row that is not done. If there are
 * more than `LIMITS.irregularRows` such rows, only the newest are read.
 */
export async function readPeriodBoundaryRows(
  table: ReadableLogTable,
  where: Sql,
  localSlots: EqualTimeSlots,
): Promise<PeriodScanResult> {
  const column = table.column('period');
  const slots = slotsOfStoredTimes(column, localSlots);
  const stored = distinctColumnListSql(table.mapped);
  const slotted = column.asSecondsSql
    ? sql`select ${stored}, ${slotNumberFromSecondsSql(column.asSecondsSql, slots)} tm_slot from ${table.facts.from} t where ${where}`
    : // OFFSET keeps the planner from recomputing the text or the slot for each use.
      sql`select ${stored}, ${slotNumberFromTextSql(column, rawSql('tm_text'), slots)} tm_slot from (
          select ${stored}, trim(${column.text}) tm_text from ${table.facts.from} t where ${where} offset 0 rows
        ) t offset 0 rows`;
  // For a date column, sort by the column itself: the order is the same as by slot number, and an index can serve it.
  const bySlot = column.type === 'date' ? column.order : rawSql('tm_slot');
  const own = ownIntervalSql(table);
  const inSlot = [...(own ? [sql`tm_from`] : []), ...attemptOrderBySql(table)];
  const order = sql`over (${table.partitionBySession} order by ${bySlot}, ${joinSql(inSlot)})`;
  const compared = ['done', ...(own ? ['from', 'to'] : [])];
  const beside = compared.map((name) => {
    const [value, last, next] = [rawSql(`tm_${name}`), rawSql(`tm_last_${name}`), rawSql(`tm_next_${name}`)];
    return sql`${value}, lag(${value}) ${order} ${last}, lead(${value}) ${order} ${next}`;
  });
  const [follows, precedes] = [joinsSql('tm_last', 'tm', Boolean(own)), joinsSql('tm', 'tm_next', Boolean(own))];
  const rows = await table.database.query(sql`
    select ${mappedSelectListSql(table, (each) => truncatedColumnTextSql(table, each))}, ${oneOrZeroSql(follows)} follows,
      ${utcTimesSelectListSql(table)}
    from (
      select ${stored}, tm_slot, ${joinSql(beside)}, ${isQuietSlotSql(table, slots)} tm_quiet from (
        select ${stored}, tm_slot, case when ${table.hasStateSql('done')} then tm_slot end tm_done${own ?? rawSql('')}
        from (${slotted}) t
      ) t
    ) t where tm_quiet * ${oneOrZeroSql(sql`${follows} and ${precedes}`)} = 0
    order by tm_slot desc, ${rawSql(own ? 'tm_from desc,' : '')} ${joinSql(attemptOrderBySql(table, 'desc'))}, follows desc
    ${fetchFirstClause(LIMITS.irregularRows)}`);

  const bySession: PeriodScanResult['bySession'] = new Map();
  for (const row of rows.toReversed()) {
    const run = withUtcTimes(table.toRun(row), row);
    const own = getOrCreate(bySession, run.session, () => ({ done: [], runs: [] }));
    const chain = row[table.mapped.length] === '1' ? own.runs.at(-1)?.window : undefined;
    if (run.window && isDoneOrSkipped(run))
      own.done.push({ start: earlierOf(run.window.start, (chain ?? run.window).start), end: run.window.end });
    own.runs.push(run);
  }
  return { bySession, cut: rows.length >= LIMITS.irregularRows };
}

/** More items for a select list: the bounds of a row that stores its own interval. Only if SQL can compare the two. */
function ownIntervalSql({ fields: { period, end }, layout }: ReadableLogTable): Sql | undefined {
  if (!period || period.type !== end?.type || period.format?.pattern !== end.format?.pattern || layout.endStep)
    return undefined;
  const ifOwn = (bound: LogColumn) => sql`case when ${period.order} < ${end.order} then ${bound.order} end`;
  return sql`, ${ifOwn(period)} tm_from, ${ifOwn(end)} tm_to`;
}

/** SQL condition that two neighbouring rows, named by the prefixes of their columns, are done and leave no gap. */
function joinsSql(first: string, second: string, hasOwnIntervals: boolean): Sql {
  const bySlot = `${second}_done - ${first}_done <= 1`;
  if (!hasOwnIntervals) return rawSql(bySlot);
  return rawSql(`(${first}_to is null and ${second}_to is null and ${bySlot}
    or ${first}_done + ${second}_done is not null and ${first}_to between ${second}_from and ${second}_to)`);
}

/**
 * SQL that is 0 if all rows of a slot must be read, and else 1. They must where one is not done, and the last attempt
 * alone may not decide: see period-attempts.ts.
 */
function isQuietSlotSql({ fields: { session, period, runType } }: ReadableLogTable, slots: EqualTimeSlots): Sql {
  if (!runType && (period?.isZoneless || slots.length > HOUR)) return rawSql('1');
  const slot = joinSql([...(session ? [session.ref] : []), rawSql('tm_slot')]);
  return sql`min(${oneOrZeroSql(rawSql('tm_done is not null'))}) over (partition by ${slot})`;
}

/** The positions of year, month, day, hour, minute and second in `YYYY-MM-DD HH:MM:SS`. */
const TIMESTAMP_PART_POSITIONS = [0, 5, 8, 11, 14, 17].map((at) => ({ at, length: at === 0 ? 4 : 2 }));
const MAX_DAYS_BY_MONTH = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

/**
 * SQL for the number of the time slot that contains a time stored as text, or NULL if the text is not a time. It does
 * arithmetic on the digits, because parsing one bad date would fail the whole query. It treats every year as a leap
 * year; the false gap at the end of February only causes a few extra rows to be read.
 */
function slotNumberFromTextSql({ format }: LogColumn, text: Sql, { length, offset }: EqualTimeSlots): Sql {
  const parts = (format?.fields ?? TIMESTAMP_PART_POSITIONS).map(
    ({ at, length: width }) => sql`substr(${text}, ${rawSql(`${at + 1}, ${width}`)})`,
  );
  const [year = text, month = text, day = text] = parts;
  const clock = parts.slice(3, 6);
  const number = (part: Sql) => sql`cast(${part} as integer)`;
  const byMonth = (value: (index: number) => number) =>
    sql`case ${number(month)} ${rawSql(MAX_DAYS_BY_MONTH.map((_, index) => `when ${index + 1} then ${value(index)}`).join(' '))} end`;

  const daysBefore = byMonth((index) => MAX_DAYS_BY_MONTH.slice(0, index).reduce((sum, days) => sum + days, 0));
  // Adding 2^32 makes the database compute in 64 bits, so that the slot number cannot overflow.
  const days = sql`((4294967296 + ${number(year)}) * 366 + ${daysBefore} + ${number(day)})`;
  const unit = gcd(length, offset);
  const needed = clock.slice(
    0,
    [DAY, 3600, 60, 1].findIndex((each) => unit % each === 0),
  );
  const seconds = joinSql(
    [
      rawSql(String(DAY - offset)),
      ...needed.map((part, index) => sql`${number(part)} * ${rawSql(String(60 ** (2 - index)))}`),
    ],
    ' + ',
  );
  const slot = sql`${days} * ${rawSql(String(DAY / length))} + cast(floor((${seconds}) / ${rawSql(String(length))}) as integer)`;
  if (!format) return sql`case when substr(${text}, 5, 1) = '-' then ${slot} end`;

  const isReal = [
    sql`${number(day)} between 1 and ${byMonth((index) => MAX_DAYS_BY_MONTH[index] ?? 0)}`,
    ...clock.map((part, index) => sql`${number(part)} < ${rawSql(index === 0 ? '24' : '60')}`),
  ];
  const blank = format.write('0000-00-00 00:00:00');
  const width = format.hasLooseFraction ? (format.fields[6]?.at ?? 1) - 1 : undefined;
  const fixed = width ? sql`substr(${text}, 1, ${rawSql(String(width))})` : text;
  return sql`case when translate(${fixed}, '123456789', '000000000') = ${blank.slice(0, width)} then case when ${joinSql(isReal, ' and ')} then ${slot} end end`;
}

// Finds the columns that hold times, however they are stored.
import { DAY } from '../../../core/time/duration';
import { isRealTime, toEpochSeconds, type Timestamp } from '../../../core/time/time';
import { parseTimeFormat } from '../../../core/time/time-format';
import type { RawRowValues } from '../../../core/model/run';
import { isTimeType, type Column, type Dialect } from '../../../db/dialect';
import { wordsOf } from '../words';
import { distinctValues, isText, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { withOnlyDays } from './mixed-dates';
import { asPlainTextSql, textLiteral } from './text-sql';
import { suggests } from './vocabulary';

/** The time formats to try. All start with the year, because 03/04 could be in March or in April. */
const CANDIDATE_TIME_FORMATS = [
  ...['', 'HH', 'HHmm', 'HHmmss', 'HHmmssSSS', ' HHmmss', ' HH:mm:ss'].map((time) => `yyyyMMdd${time}`),
  ...['yyyy-MM-dd', 'yyyy/MM/dd', 'yyyy.MM.dd'].flatMap((day) =>
    ['', ' HH:mm', ' HH:mm:ss', ' HH:mm:ss.SSS', ' HH:mm:ss.SSSSSS', ' HHmmss'].map((time) => day + time),
  ),
  ...['', '.SSS', '.SSSSSS'].flatMap((fraction) => ['', "'Z'"].map((z) => `yyyy-MM-dd'T'HH:mm:ss${fraction}${z}`)),
  'yyyyMMdd HH:mm',
  'yyyyMMdd HHmm',
].flatMap((pattern) => parseTimeFormat(pattern) ?? []);

/** The time format that parses most of a column's values. An empty column is judged by its name and length. */
export function guessTimeFormat({ name, length }: Column, { rows }: { rows: RawRowValues[] }): string | undefined {
  const values = rows.flatMap((row) => row[name]?.trim() || []).slice(0, 100);
  if (values.length > 0) return formatOfValues(values);
  const isNamedAsTime = suggests({ words: wordsOf(name) }, 'start', 'end', 'period', 'time');
  return isNamedAsTime ? { 14: 'yyyyMMddHHmmss', 8: 'yyyyMMdd' }[length ?? 0] : undefined;
}

function formatOfValues(values: string[]): string | undefined {
  // Many numbers parse as a date, so accept only the years 19xx and 20xx.
  if (shareOf(values, (value) => /^(19|20)\d\d/.test(value)) < 0.7) return undefined;
  const shares = CANDIDATE_TIME_FORMATS.map((format) => shareOf(values, (value) => format.read(value)));
  const best = Math.max(...shares);
  // Where fractions of any length are read, the format that the column was written in is the one of its length.
  const fitting = CANDIDATE_TIME_FORMATS.filter((_, at) => shares[at] === best && best >= 0.7);
  const longest = Math.max(...values.map((value) => value.length));
  return (fitting.find((format) => format.write('2000-01-01 00:00:00').length === longest) ?? fitting[0])?.pattern;
}

/** The sample's times: stored ones, and those that a SELECT can make of epoch numbers or of a date beside a time. */
export function findTimeColumns(columns: SampledColumn[], dialect: Dialect): TimeColumn[] {
  const stored = columns.flatMap(
    (column) => asTimeColumn(withOnlyDays(column, dialect)) ?? convertToTime(column, dialect) ?? [],
  );
  const clocks = columns.filter((column) => isTimeOfDay(column) && !stored.some(({ sql }) => sql === column.sql));
  const days = stored.filter(({ holdsDays }) => holdsDays);
  const combined = clocks.flatMap((clock) => {
    const day = dayBeside(clock, days, columns);
    return (day && withTimeOfDay(day, clock, dialect)) ?? [];
  });
  // A date whose name says start or end, and which has its time of day beside it, is only half of a time.
  const isHalf = (time: TimeColumn) =>
    combined.some((whole) => whole.inputs?.includes(time) && (!suggests(time, 'period') || isTwin(time, whole)));
  return [...combined, ...stored.filter((time) => !isHalf(time)).map((time) => withHour(time, columns, dialect))];
}

/** A business date that has its hour in another column names an hour. */
function withHour(day: TimeColumn, columns: SampledColumn[], dialect: Dialect): TimeColumn {
  const isHour = (column: SampledColumn) =>
    suggests(column, 'hour') &&
    !suggests(column, 'duration', 'start', 'end') &&
    column.join === day.join &&
    distinctValues(column).length > 1 &&
    distinctValues(column).every((value) => /^([01]?\d|2[0-3])$/.test(value));
  const hour = day.holdsDays && suggests(day, 'period') && columns.find(isHour);
  if (!hour) return day;
  // A daily job leaves the hour empty.
  const values = hour.values.map((value) => `${(value ?? '').padStart(2, '0')}:00:00`);
  const sql = `lpad(coalesce(${asPlainTextSql(hour, dialect)}, '0'), 2, '0') || ':00:00'`;
  const time = withTimeOfDay(day, { ...hour, type: 'text', variety: undefined, sql, values }, dialect);
  return time ? { ...time, name: day.name, words: day.words, inputs: [day, hour] } : day;
}

function asTimeColumn(column: SampledColumn): TimeColumn | undefined {
  if (isTimeType(column.type)) return withSeconds(column, (value) => (isRealTime(value) ? value : undefined));
  if (column.type === 'other' || column.type === 'long-text') return undefined;
  const isNamedAsTime = suggests(column, 'time', 'period', 'start', 'end', 'watermark');
  // Run numbers are often made of the time at which the run began.
  if (suggests(column, 'id') && !isNamedAsTime) return undefined;
  const rows = distinctValues(column).map((value) => ({ [column.name]: value }));
  const pattern = guessTimeFormat(column, { rows });
  const format = pattern && parseTimeFormat(pattern);
  return format ? { ...withSeconds(column, (value) => format.read(value)), format: pattern } : undefined;
}

function withSeconds(column: SampledColumn, read: (value: string) => Timestamp | undefined): TimeColumn {
  const seconds = column.values.map((value) => {
    const stamp = value === null ? undefined : read(value);
    return stamp && stamp < '9999' ? toEpochSeconds(stamp) : undefined;
  });
  const known = seconds.filter((each) => each !== undefined);
  const holdsDays = known.length > 0 ? known.every((each) => each % DAY === 0) : column.type === 'date';
  return { ...column, seconds, holdsDays };
}

/** A time that no format describes: seconds or milliseconds since 1970, text with an offset, or a month. */
function convertToTime(column: SampledColumn, dialect: Dialect): TimeColumn | undefined {
  const values = distinctValues(column);
  const all = (pattern: RegExp) => values.length > 0 && values.every((value) => pattern.test(value));
  const computed = (sql: string, toSeconds: (value: string) => number): TimeColumn => ({
    ...column,
    sql,
    type: 'timestamptz',
    inputs: [column],
    holdsDays: false,
    seconds: column.values.map((value) => (value === null ? undefined : toSeconds(value))),
  });
  if (isText(column) && all(/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?[+-]\d\d:\d\d$/))
    return computed(dialect.discovery.fromIsoText(column.sql), (value) => Date.parse(value) / 1000);
  if (suggests(column, 'period') && all(/^(19|20)\d\d-?(0[1-9]|1[0-2])$/)) {
    const first = values[0]?.includes('-') ? '-01' : '01';
    const sql = unlessNullSql(column, `${asPlainTextSql(column, dialect)} || ${textLiteral(first)}`);
    const days = column.values.map((value) => value && value + first);
    return asTimeColumn({ ...column, sql, type: 'text', inputs: [column], values: days });
  }
  if (column.type !== 'number' || !suggests(column, 'time', 'start', 'end', 'created', 'updated')) return undefined;
  // A watermark that has never moved is 0.
  const unit = all(/^([12]\d{9}|0)(\.\d+)?$/) ? 1 : all(/^([12]\d{12}|0)(\.0+)?$/) ? 1000 : undefined;
  if (!unit || all(/^0/)) return undefined;
  const seconds = unit === 1 ? column.sql : `${column.sql} / 1000.0`;
  return computed(dialect.discovery.fromEpochSeconds(seconds), (value) => Number(value) / unit);
}

/** Oracle joins NULL as empty text, so text that is joined to a column must be made NULL with it. */
const unlessNullSql = ({ sql }: SampledColumn, joined: string) => `case when ${sql} is not null then ${joined} end`;

function isTimeOfDay(column: SampledColumn): boolean {
  const values = distinctValues(column);
  const pattern = column.type === 'number' ? /^\d{1,6}$/ : /^([01]\d|2[0-3]):?[0-5]\d(:?[0-5]\d(\.\d+)?)?$/;
  const isNamedSo =
    / (hms|hhmmss) /.test(column.words) ||
    (suggests(column, 'time') && suggests(column, 'start', 'end', 'run', 'created', 'job'));
  const fitsClock = (value: string) => /^([01]\d|2[0-3])[0-5]\d[0-5]\d$/.test(value.padStart(6, '0'));
  if (column.type === 'number' && (!suggests(column, 'start', 'end') || !values.every(fitsClock))) return false;
  return isNamedSo && !/durat|elapsed/.test(column.words) && values.length > 0 && values.every((v) => pattern.test(v));
}

/** As `log_ymd` is of `log_hms`. A business date's own time of day would be no run's. */
function isTwin(day: SampledColumn, clock: SampledColumn): boolean {
  const stem = /^(.+) (ymd|yyyymmdd) $/.exec(wordsOf(day.name))?.[1];
  const isBusinessDate = suggests({ words: wordsOf(`${stem}_date`) }, 'period');
  return stem !== undefined && !isBusinessDate && wordsOf(clock.name).startsWith(`${stem} `);
}

/** The date that a time of day belongs to: one on the same side of the run, or else the nearest before it. */
function dayBeside(clock: SampledColumn, days: TimeColumn[], columns: SampledColumn[]): TimeColumn | undefined {
  const placeOf = ({ sql }: SampledColumn) => columns.findIndex((each) => each.sql === sql);
  const near = days.filter((day) => day.join === clock.join && !day.inputs);
  const side = (['start', 'end'] as const).find((each) => suggests(clock, each));
  const own = near.find((day) => (side ? suggests(day, side) : isTwin(day, clock)));
  // An end without a date of its own would be a day early after midnight.
  if (own || side === 'end') return own;
  const before = near.filter((day) => placeOf(day) < placeOf(clock));
  return before.findLast((day) => !suggests(day, 'period'));
}

function withTimeOfDay(day: TimeColumn, clock: SampledColumn, dialect: Dialect): TimeColumn | undefined {
  const daySql = day.format ? asPlainTextSql(day, dialect) : `to_char(${day.sql}, 'YYYY-MM-DD')`;
  const clockText = asPlainTextSql(clock, dialect);
  const clockSql = clock.type === 'number' ? `lpad(${clockText}, 6, '0')` : `substr(${clockText}, 1, 8)`;
  const values = day.values.map((date, row) => {
    const time = clock.values[row];
    if (!date || !time) return null;
    return `${day.format ? date : date.slice(0, 10)} ${clock.type === 'number' ? time.padStart(6, '0') : time.slice(0, 8)}`;
  });
  const sql = `case when length(${clockText}) > 0 and ${day.sql} is not null then ${daySql} || ' ' || ${clockSql} end`;
  return asTimeColumn({ ...clock, sql, type: 'text', values, inputs: [day, clock] });
}

/** `time`, with `other` in the rows that lack it. Undefined if the two are not stored alike. */
export function withFallbackTime(time: TimeColumn, other: TimeColumn, dialect: Dialect): TimeColumn | undefined {
  const [format, otherFormat] = [time, other].map((each) => each.format && parseTimeFormat(each.format));
  if (Boolean(format) !== Boolean(otherFormat) || (format && (!isText(time) || !isText(other)))) return undefined;
  // Padded and national text become plain, so that the two columns are of one type.
  const plainSql = (column: TimeColumn) => (format ? asPlainTextSql(column, dialect) : column.sql);
  let otherSql = plainSql(other);
  if (format && otherFormat && time.format !== other.format) {
    // Spell the other column in this one's format, field by field.
    const blank = format.write('0000-00-00 00:00:00');
    const pieces: string[] = [];
    let at = 0;
    for (const [index, field] of format.fields.slice(0, Math.min(6, otherFormat.fields.length)).entries()) {
      const from = (otherFormat.fields[index]?.at ?? 0) + 1;
      if (field.at > at) pieces.push(textLiteral(blank.slice(at, field.at)));
      pieces.push(`substr(${asPlainTextSql(other, dialect)}, ${from}, ${field.length})`);
      at = field.at + field.length;
    }
    if (at < blank.length) pieces.push(textLiteral(blank.slice(at)));
    otherSql = unlessNullSql(other, pieces.join(' || '));
  }
  return {
    ...time,
    ...(format && { type: 'text', variety: undefined }),
    sql: `coalesce(${plainSql(time)}, ${otherSql})`,
    inputs: [time, other],
    seconds: time.seconds.map((seconds, row) => seconds ?? other.seconds[row]),
  };
}

/** `time` as text in the format of `other`, if only that is text. A window's two bounds are compared with each other. */
export function storedLike(time: TimeColumn, { format }: TimeColumn): TimeColumn {
  if (time.format || !format) return time;
  const mask = format
    .replace('HH', 'HH24')
    .replace('mm', 'MI')
    .replace(/S+/, (s) => `FF${s.length}`)
    .replaceAll("'", '"');
  // A time in whole seconds takes no mask with a fraction.
  const exact = time.type === 'datetime' ? `cast(${time.sql} as timestamp)` : time.sql;
  return {
    ...time,
    sql: `to_char(${exact}, ${textLiteral(mask.toUpperCase())})`,
    type: 'text',
    format,
    inputs: [time],
  };
}

/** The end of a run that stores how long it took, as an interval or as a number whose name gives its unit. */
export function endFromDuration(start: TimeColumn, columns: SampledColumn[], dialect: Dialect): TimeColumn | undefined {
  for (const column of start.format ? [] : columns.filter((each) => !each.join && suggests(each, 'duration'))) {
    const unit = / (ms|msec|millis\w*) /.test(column.words)
      ? 1000
      : / (s|secs?|seconds) |秒|초/.test(column.words)
        ? 1
        : 0;
    const isInterval = column.type === 'other' && distinctValues(column).every((value) => /\d:\d\d/.test(value));
    if (!isInterval && !(unit && column.type === 'number')) continue;
    const seconds = unit === 1000 ? `${column.sql} / 1000.0` : column.sql;
    return {
      ...start,
      name: column.name,
      sql: `${start.sql} + ${isInterval ? column.sql : dialect.discovery.secondsToInterval(seconds)}`,
      inputs: [start, column],
      seconds: start.seconds.map((each, row) => (column.values[row] === null ? undefined : each)),
    };
  }
  return undefined;
}

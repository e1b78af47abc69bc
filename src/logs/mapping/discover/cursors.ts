// A text column of cursors, in which each job spells its time in its own way, and some keep an id.
import { toEpochSeconds, isRealTime } from '../../../core/time/time';
import type { Dialect } from '../../../db/dialect';
import { isText, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { findRunClock, timesOfRuns } from './run-times';
import { asPlainTextSql, textLiteral } from './text-sql';
import { storedLike } from './times';
import { suggests } from './vocabulary';

const FORMAT = 'yyyyMMddHHmmss';
/** It means the same in JavaScript and in both databases. */
const TIME_IN_TEXT = '^.*(20[0-9]{2})[-/]([0-9]{2})[-/]([0-9]{2})([T ]([0-9]{2}):([0-9]{2})(:([0-9]{2}))?)?.*$';

function secondsIn(value: string | null): number | undefined {
  const [, year, month, day, , hour = '00', minute = '00', , second = '00'] =
    new RegExp(TIME_IN_TEXT).exec(value ?? '') ?? [];
  const stamp = `${year}-${month}-${day} ${hour}:${minute}:${second}` as const;
  return isRealTime(stamp) ? toEpochSeconds(stamp) : undefined;
}

/** `times`, with such a column as one of them. A job that keeps an id is taken to be loaded up to its run. */
export function withMixedCursor(times: TimeColumn[], columns: SampledColumn[], dialect: Dialect): TimeColumn[] {
  const column = columns.find((each) => {
    if (!isText(each) || each.join || !suggests(each, 'watermark') || suggests(each, 'name', 'result')) return false;
    const read = times.find((time) => time.name === each.name && !time.join);
    const filled = [...each.values.keys()].filter((row) => each.values[row]);
    return shareOf(filled, (row) => read?.seconds[row] === undefined) > 0.05 && each.values.some(secondsIn);
  });
  if (!column) return times;
  const others = times.filter(({ name, join }) => join ?? name !== column.name);
  const clock = findRunClock(timesOfRuns([...column.values.keys()], others).filter(({ format }) => !format));
  const cursor = {
    ...column,
    type: 'text',
    variety: undefined,
    format: FORMAT,
    holdsDays: false,
    seconds: [],
  } satisfies TimeColumn;
  const text = asPlainTextSql(column, dialect);
  const digits = dialect.discovery.replaceAll(text, textLiteral(TIME_IN_TEXT), String.raw`'\1\2\3\5\6\8'`);
  // oxlint-disable-next-line tidemark/translated -- SQL
  const hasTime = ['-', '/'].map((sign) => `${text} like '%20__${sign}__${sign}__%'`).join(' or ');
  const orRun = clock ? ` when length(${text}) > 0 then ${storedLike(clock, cursor).sql}` : '';
  return [
    ...others,
    {
      ...cursor,
      sql: `case when ${hasTime} then rpad(${digits}, 14, '0')${orRun} end`,
      inputs: [column],
      seconds: column.values.map((value, row) => (value ? (secondsIn(value) ?? clock?.seconds[row]) : undefined)),
    },
  ];
}

// Reads a result from the times of the last failure and the last success.
import { type TimeColumn } from './columns';
import { type ResultColumn } from './result';
import { suggests } from './vocabulary';

/** A time such as `last_error_at` tells of a failure, unless a success came after it. */
export function resultsFromTimes(all: TimeColumn[], ofRuns: TimeColumn[]): ResultColumn[] {
  const success = ofRuns.find((time) => suggests(time, 'success') && !time.format);
  return all
    .filter((time) => suggests(time, 'error') && !time.join)
    .map((column) => {
      const since = success && !column.format ? ` and ${column.sql} >= coalesce(${success.sql}, ${column.sql})` : '';
      const failure = { sql: `${column.sql} is not null${since}`, test: () => true };
      return { column, rank: 1, onlyFailures: true, failure };
    });
}

/** A row that is updated in place may keep its last error for ever. A success that came after it has mended it. */
export function untilNextSuccess(result: ResultColumn, all: TimeColumn[], ofRuns: TimeColumn[]): ResultColumn {
  const success = ofRuns.find((time) => suggests(time, 'success') && !time.format && !time.join);
  const failed = all.find((time) => suggests(time, 'error') && !time.format && !time.join);
  if (!success || !failed || !result.failure) return result;
  // oxlint-disable-next-line tidemark/translated -- SQL
  const sql = `${result.failure.sql} and case when ${success.sql} > ${failed.sql} then 1 else 0 end = 0`;
  return { ...result, rank: 2, failure: { ...result.failure, sql } };
}

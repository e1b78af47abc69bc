// Weighs the signs that a table is a log of jobs: first by its names, to choose what to sample, and then by its rows.
import { obviousStatusMeaning } from '../code-words';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import { distinctValues, weigh } from './columns';
import type { LogReading } from './read-log';
import { wordsWithComment } from './read-sample';
import { scoreAsSessionName } from './session-score';
import { suggests, type NameHint } from './vocabulary';

/** From this score on, a table's names make it so likely a log that it is sampled however many others there are. */
export const LIKELY_BY_NAMES = 5;
const LOG_BY_ROWS = 5;

/** Returns a function that scores a table by its names alone: 0 if it cannot be a log. */
export function createNameScorer(): (table: CatalogTable) => number {
  // A warehouse has few distinct column names, and tens of thousands of columns.
  const known = new Map<string, Set<NameHint>>();
  const hints: NameHint[] = [
    'job',
    'subject',
    'result',
    'success',
    'error',
    'exitCode',
    'rows',
    'start',
    'end',
    'duration',
    'watermark',
    'latest',
    'time',
    'period',
    'business',
  ];
  const hintsOf = (name: string, comment = '') => {
    let found = known.get(name + comment);
    if (!found) {
      const column = { words: wordsWithComment(name, comment) };
      known.set(name + comment, (found = new Set(hints.filter((hint) => suggests(column, hint)))));
    }
    return found;
  };
  return (table) => {
    const columns = table.columns.map((name) => hintsOf(name, table.comments.get(name)));
    const has = (...wanted: NameHint[]) => columns.some((column) => wanted.some((hint) => column.has(hint)));
    const named = scoreTableName(table);
    // Times may be text under any name, or lie in a header.
    const mayHaveTimes =
      has('time', 'start', 'end', 'period', 'watermark', 'latest') ||
      named >= 1 ||
      (table.foreignKeys.length > 0 && has('result'));
    if (table.timeColumns.length === 0 && !mayHaveTimes) return 0;
    const score = weigh(
      [has('job'), 1.5],
      [has('subject'), 0.5],
      [has('result', 'success', 'exitCode'), 1],
      [has('error'), 1],
      [has('rows'), 1],
      [has('start') && has('end', 'duration'), 1],
      [table.timeColumns.length > 1, 0.5],
      [has('watermark'), 2],
      [has('business'), -2],
    );
    return Math.max(0, score + named);
  };
}

function scoreTableName({ schema, table, comments }: CatalogTable): number {
  const name = { words: wordsWithComment(table, comments.get('')) };
  return weigh(
    [suggests(name, 'job', 'loading', 'watermark'), 2],
    [suggests(name, 'record'), 1],
    [suggests({ words: wordsOf(schema) }, 'job', 'loading', 'record'), 0.5],
  );
}

/** Whether the rows bear out that the table is a log of jobs, and not of orders, logins or a program's messages. */
export function isLogOfJobs(table: CatalogTable, reading: LogReading): boolean {
  const { sample, sessions, names, times, results, message, steadiness, idWatermark } = reading;
  const [result] = results;
  const time = times.startedAt ?? times.period ?? times.end;
  const watermark = times.watermark ?? idWatermark;
  const isOfJobs = suggests(sample, 'job', 'loading', 'watermark');
  const isBusiness = sample.columns.some(
    (column) => !column.join && suggests(column, 'business') && !suggests(column, 'rows', 'count'),
  );
  const named = Math.max(0, ...names.map(scoreAsSessionName));
  if (watermark) {
    const isPlain = suggests(watermark, 'watermark');
    const hasLittleElse = sample.columns.filter(({ join }) => !join).length <= 4;
    const score = weigh(
      [isOfJobs, 2],
      [suggests(sample, 'record'), 1],
      [isPlain, 2],
      [named > 1, 1],
      [named >= 2.5 && hasLittleElse, 2],
      [isBusiness, -3],
    );
    return score >= 3 && (isPlain || isOfJobs || named > 1);
  }
  if (!time) return false;

  const hasEnd = Boolean(times.endedAt ?? reading.computedEnd);
  const saysHowRunsEnd = tellsHowRunsEnd(reading);
  // With one row for each name, the table lists jobs or anything else, unless the row tells of a last run.
  const isList = names.length > 0 && sample.rows.length > 1 && sessions.length === sample.rows.length;
  if (
    isList &&
    !(result && (saysHowRunsEnd || (suggests(time, 'latest', 'loading', 'start') && !suggests(time, 'created'))))
  )
    return false;
  // A program's messages and a trigger's trail of changes have a time and a name too, but no result and no run's end.
  if (!result && !reading.lines && !hasEnd && !reading.rows && !times.end && !(isOfJobs && steadiness > 0.6))
    return false;
  const { openings = [], endings, steadiness: ofRuns = 0 } = reading.lines ?? {};
  const hasWholeRuns = openings.length > 0 && Boolean(endings?.closing.length) && (names.length > 0 || ofRuns > 0.6);
  const isSteady = steadiness > 0.6 || (hasWholeRuns && ofRuns > 0.6);
  const hasSpan = Boolean(times.end ?? times.period);
  const looksLikeRuns =
    isSteady && result && (names.length > 0 || hasSpan || saysHowRunsEnd) && (hasEnd || reading.rows || times.start);
  // Any program has loggers.
  const isNamedSo = named >= 2.5 && !names.some((name) => suggests(name, 'logger'));
  if (!isOfJobs && !isNamedSo && !looksLikeRuns && !hasWholeRuns) return false;

  const score = weigh(
    [named >= 2.5, 1],
    [names.length > 0, 1],
    [result, 1],
    [saysHowRunsEnd || reading.lines, 1],
    [hasWholeRuns, 1],
    [message, 0.5],
    [reading.rows, 1],
    [hasEnd, 1],
    [hasSpan, 1],
    [isSteady, 2.5],
    [isBusiness, -4],
  );
  return score + scoreTableName(table) >= LOG_BY_ROWS;
}

/** Whether the result is plainly that of a run, and not a setting such as "enabled". */
export function tellsHowRunsEnd({ results: [result] }: LogReading): boolean {
  const isOutcome = (code: string) => /done|failed/.test(obviousStatusMeaning(code) ?? '');
  if (!result || (result.rank === 1 && !suggests(result.column, 'error'))) return false;
  return Boolean(result.status ?? result.onlyFailures) || distinctValues(result.column).some(isOutcome);
}

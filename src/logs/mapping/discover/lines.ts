// A log of lines: a job writes a few messages as it goes, and no row holds the result of the whole run.
import { MINUTE } from '../../../core/time/duration';
import type { Dialect } from '../../../db/dialect';
import { obviousStatusMeaning } from '../code-words';
import {
  asTextSql,
  distinctValues,
  groupRows,
  isText,
  shareOf,
  textLiteral,
  type SampledColumn,
  type TimeColumn,
} from './columns';
import { resultFromMessage } from './result';
import { usualGapOf } from './session';
import { suggests } from './vocabulary';

export interface LineLog {
  /** Reads a line as `failed`, as `done` if a run may end with it, or as `running`. */
  status: SampledColumn;
  /** A session's lines belong to one run while they are at most this far apart. Absent if a key ties them together. */
  gapSeconds?: number;
}

const FAILURE_LEVELS = ['ERROR', 'ERR', 'FATAL', 'CRITICAL', 'SEVERE', 'E', 'F'];
const ENDING_STEMS = ['finish', 'complet', 'success', 'done', 'end', '終了', '完了', '종료', '완료', '完成'];

/** The column that grades each line, as INFO or ERROR. It may also mark a run's START and END. */
export function findLevelColumn(columns: SampledColumn[]): SampledColumn | undefined {
  return columns.find((column) => {
    const values = column.join || column.type === 'long-text' ? [] : distinctValues(column);
    const ordinary = / (level|lvl|severity) /.test(column.words) ? /^(info|debug|notice|log|i)$/i : /^(info|debug)$/i;
    return values.length <= 8 && values.some((value) => ordinary.test(value));
  });
}

export interface LineEvidence {
  sessions: number[][];
  clock: TimeColumn;
  runKey?: SampledColumn;
  level?: SampledColumn;
  message?: SampledColumn;
}

/** Undefined unless the rows have levels, or else come in bursts of messages. */
export function readAsLines(evidence: LineEvidence, dialect: Dialect): LineLog | undefined {
  const { sessions, clock, runKey, level, message } = evidence;
  const failure = level ? levelTest(level, 'failed', dialect) : message && messageTest(message);
  if (!failure || (!runKey && clock.format)) return undefined;
  const secondsOf = (row: number) => clock.seconds[row] ?? 0;
  const ordered = sessions.map((rows) => rows.toSorted((a, b) => secondsOf(a) - secondsOf(b)));
  const gapSeconds = runKey ? undefined : longestGapInRun(ordered.map((rows) => rows.map(secondsOf)));
  const runs = ordered.flatMap((rows) => {
    if (runKey) return groupRows(rows, [runKey]);
    const opens = rows.flatMap((row, at) =>
      at === 0 || secondsOf(row) - secondsOf(rows[at - 1] ?? row) > (gapSeconds ?? 0) ? at : [],
    );
    return opens.map((from, at) => rows.slice(from, opens[at + 1]));
  });
  if (!level && shareOf(runs, (run) => run.length > 1) < 0.7) return undefined;

  const ending = findEnding(
    runs.filter((run) => !run.some(failure.test)),
    evidence,
    dialect,
  );
  const otherwise = ending ? `when ${ending.sql} then 'done' else 'running'` : "else 'done'";
  const values = clock.seconds.map((_, row) =>
    failure.test(row) ? 'failed' : !ending || ending.test(row) ? 'done' : 'running',
  );
  const sql = `trim(case when ${failure.sql} then 'failed' ${otherwise} end)`;
  return { status: { name: 'status', words: ' status ', type: 'text', sql, values, inputs: [] }, gapSeconds };
}

/** A condition on a line, as SQL and of a sampled row. */
interface LineTest {
  sql: string;
  test: (row: number) => boolean;
}

function levelTest(level: SampledColumn, meaning: 'failed' | 'done', dialect: Dialect): LineTest | undefined {
  const seen = distinctValues(level).filter((code) => obviousStatusMeaning(code) === meaning);
  const codes = [
    ...new Set([...seen.map((code) => code.toUpperCase()), ...(meaning === 'failed' ? FAILURE_LEVELS : [])]),
  ];
  if (codes.length === 0) return undefined;
  return {
    sql: `upper(${asTextSql(level, dialect)}) in (${codes.map(textLiteral).join(', ')})`,
    test: (row) => codes.includes(level.values[row]?.toUpperCase() ?? ''),
  };
}

function messageTest(message: SampledColumn): LineTest | undefined {
  const { failure } = resultFromMessage(message);
  if (!failure || suggests(message, 'error')) return undefined;
  return { sql: failure.sql, test: (row) => message.values[row] !== null && failure.test(message.values[row] ?? '') };
}

/** What the last line of nearly every good run has, and the fewest others. A run that lacks it has not ended. */
function findEnding(runs: number[][], { level, message }: LineEvidence, dialect: Dialect): LineTest | undefined {
  const byWords = ENDING_STEMS.flatMap((stem): LineTest | [] =>
    message && isText(message)
      ? {
          sql: `lower(${message.sql}) like ${textLiteral(`%${stem}%`)}`,
          test: (row) => message.values[row]?.toLowerCase().includes(stem) ?? false,
        }
      : [],
  );
  const byLevel = level && levelTest(level, 'done', dialect);
  const lines = runs.flat();
  // Lines of one second have no order, so the ending may be any of a run's lines.
  return [...(byLevel ? [byLevel] : []), ...byWords]
    .filter(({ test }) => shareOf(runs, (run) => run.slice(-2).some(test)) >= 0.8)
    .toSorted((a, b) => shareOf(lines, a.test) - shareOf(lines, b.test))[0];
}

/** Three times the longest pause within a run, and well below the time between two runs of the busiest session. */
function longestGapInRun(times: number[][]): number {
  const gaps = times.map((each) => each.slice(1).map((time, at) => time - (each[at] ?? time)));
  const between = Math.min(...gaps.flatMap((each) => (each.length > 3 && usualGapOf(each)) || []), 86_400);
  const within = Math.max(0, ...gaps.flat().filter((gap) => gap < between / 4));
  return Math.ceil(Math.min(Math.max(3 * within, 5 * MINUTE), between / 3));
}

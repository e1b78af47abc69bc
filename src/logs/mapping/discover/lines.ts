// A log of lines: a job writes a few messages as it goes, and no row holds the result of the whole run.
import { gapsBetween } from '../../../core/collections';
import { truthyItems } from '../../../core/messages/text';
import { DAY, HOUR, MINUTE } from '../../../core/time/duration';
import type { Dialect } from '../../../db/dialect';
import { obviousStatusMeaning } from '../code-words';
import { distinctValues, groupRows, shareOf, type SampledColumn, type TimeColumn } from './columns';
import { findEndings, NO_ENDINGS, type Endings, type Wording } from './endings';
import { shareBeforeOutage } from './line-places';
import { holdsOnlyErrors, namesFailure } from './messages';
import { measureSteadiness, usualGapOf } from './steadiness';
import { asTextSql, containsWordSql, literalListFor } from './text-sql';
import { matcherOf, readLine, wordingOf, type LogLine } from './wordings';

export interface LineLog {
  /** Reads a line as `failed`, as `alarming` or, by its level, as `done`. The `endings` judge it further. */
  status: SampledColumn;
  /** Absent if the lines have no message. */
  endings?: Endings;
  endsByLevel: boolean;
  /** The lines with which runs begin. A run that has not ended then lasts until the next. */
  openings: Wording[];
  /** A session's lines belong to one run while they are at most this far apart. Absent if a key ties them together. */
  gapSeconds?: number;
  /** The share of runs, and not of lines, that come at their session's usual interval. */
  steadiness: number;
}

/** Any level that is not among these, nor an ordinary one in the sample, is a failure. */
const HARMLESS_LEVELS = ['TRACE', 'DEBUG', 'INFO', 'NOTICE', 'LOG', 'WARN', 'WARNING', 'SUCCESS', 'OK', 'D', 'I', 'W'];
const WARNING_LEVELS = ['WARN', 'WARNING', 'W'];
// oxlint-disable-next-line tidemark/translated -- the words of a log
const RETRY_PHRASES = [', retrying', '. retrying', 'will retry', 'リトライします', '再試行します', '재시도합니다'];
/** These undo the run's work, at whatever level they are logged. */
// oxlint-disable-next-line tidemark/translated -- the words of a log
const ROLLBACK_PHRASES = ['rolled back', 'ロールバックしました', '롤백되', '롤백했'];
const MAX_OPENINGS = 30;
const KIND_OF_LINE =
  /(log|msg|message|ログ|メッセージ|로그|메시지) ?(kbn|type|tp|div|gb|gubun|se |cl|kind|区分|種別|レベル|구분|유형|레벨)/;

/** The column that grades each line, as INFO or ERROR. It may also mark a run's START and END. */
export function findLevelColumn(columns: SampledColumn[]): SampledColumn | undefined {
  return columns.find((column) => {
    if (column.join || column.type === 'long-text') return false;
    const values = distinctValues(column);
    const ordinary = / (level|lvl|severity) /.test(column.words)
      ? /^(info|debug|notice|log|i)$/i
      : /^(info|debug|情報|정보)$/i;
    const isKindOfLine =
      KIND_OF_LINE.test(column.words) && shareOf(column.values, (value) => /^(i|inf)$/i.test(value ?? '')) > 0.5;
    return values.length <= 8 && (isKindOfLine || values.some((value) => ordinary.test(value)));
  });
}

export interface LineEvidence {
  sessions: number[][];
  session?: SampledColumn;
  clock: TimeColumn;
  runKey?: SampledColumn;
  level?: SampledColumn;
  message?: SampledColumn;
}

/** Undefined unless the rows have levels, or else come in bursts of messages. */
export function readAsLines(evidence: LineEvidence, dialect: Dialect): LineLog | undefined {
  const { sessions, session, clock, runKey, level, message } = evidence;
  const failure = level ? isFailureLevel(level, dialect) : message && messageTest(message, dialect);
  if (!failure || (!runKey && clock.format && clock.holdsDays)) return undefined;
  const lines = clock.seconds.map((_, row) => readLine(message?.values[row] ?? '', session?.values[row] ?? undefined));
  const secondsOf = (row: number) => clock.seconds[row] ?? 0;
  const ordered = sessions.map((rows) => inOrderOfWriting(rows, secondsOf, lines));
  const gaps = runKey ? undefined : measureGaps(ordered.map((rows) => rows.map(secondsOf)));
  const runsOfSessions = ordered.map((rows) => {
    if (!gaps) return groupRows(rows, truthyItems([runKey]));
    const opens = rows.flatMap((row, at) =>
      at === 0 || secondsOf(row) - secondsOf(rows[at - 1] ?? row) > gaps.inRun ? at : [],
    );
    return opens.map((from, at) => rows.slice(from, opens[at + 1]));
  });
  const runs = runsOfSessions.flat();
  const comesInBursts = (own: number[][]) => shareOf(own, (run) => run.length > 1) >= 0.7;
  if (!level && !comesInBursts(runs) && !runsOfSessions.some((own) => own.length > 4 && comesInBursts(own)))
    return undefined;

  const linesOf = (run: number[]) => run.flatMap((row) => lines[row] ?? []).filter(({ text }) => text);
  const good = runsOfSessions.map((own) => own.filter((run) => !run.some(failure.test)));
  const byWording = findEndings(
    good.map((own) => ({ name: session?.values[own[0]?.[0] ?? -1] ?? '', runs: own.map(linesOf) })),
  );
  const byLevel = level && findEndingLevel(good, level, byWording.closing.length > 0, dialect);
  const endings = message && (byLevel ? NO_ENDINGS : byWording);
  const openings = findOpenings(runs.map(linesOf));
  const whens = truthyItems([
    `when ${failure.sql} then 'failed'`,
    level && message && whenItOwnsUp(good.flat(), byLevel, level, message, dialect),
    byLevel && `when ${byLevel.sql} then 'done'`,
  ]);
  const sql = `trim(case ${whens.join(' ')} else '${byLevel || message ? 'running' : 'done'}' end)`;
  const values = clock.seconds.map((_, row) => (failure.test(row) ? 'failed' : 'done'));
  return {
    status: { name: 'status', words: ' status ', type: 'text', sql, values, inputs: [] },
    endings,
    endsByLevel: Boolean(byLevel),
    openings: openings.wordings,
    gapSeconds: openings.inEveryRun ? gaps?.afterRun : gaps?.inRun,
    steadiness: measureSteadiness(
      runsOfSessions.map((own) => own.flatMap(([first]) => first ?? [])),
      clock,
    ),
  };
}

/** The lines of one second are in the order of the sample, which may be the newest first. An opening comes first. */
function inOrderOfWriting(rows: number[], secondsOf: (row: number) => number, lines: LogLine[]): number[] {
  const isReversed = secondsOf(rows[0] ?? 0) > secondsOf(rows.at(-1) ?? 0);
  const isLater = (row: number) => Number(!lines[row]?.saysStart);
  return (isReversed ? rows.toReversed() : rows).toSorted(
    (a, b) => secondsOf(a) - secondsOf(b) || isLater(a) - isLater(b),
  );
}

/**
 * A script may log its failure at an ordinary level. That counts in any line but a warning, unless good runs say such
 * things too. The others are `alarming`, which counts in a last line, as in "finished with errors".
 */
function whenItOwnsUp(
  good: number[][],
  ending: LineTest | undefined,
  level: SampledColumn,
  message: SampledColumn,
  dialect: Dialect,
) {
  const { sql, test } = tellsOfLastingFailure(message, dialect);
  const warns = hasLevel(level, WARNING_LEVELS, dialect);
  const isAlarming = (row: number) => !warns.test(row) && test(row);
  const isRare = shareOf(good, (run) => run.some(isAlarming)) <= 0.05;
  const counts = truthyItems([ending?.sql, isRare && `not ${warns.sql}`]).join(' or ');
  const rollsBack = unlessRetried(saysAny(message, ROLLBACK_PHRASES, dialect), message, dialect);
  const whenRolledBack =
    shareOf(good, (run) => run.some(rollsBack.test)) < 0.5 ? `when ${rollsBack.sql} then 'failed' ` : '';
  return `${whenRolledBack}when ${sql} then ${counts ? `case when ${counts} then 'failed' else 'alarming' end` : "'alarming'"}`;
}

/** A condition on a line, as SQL and of a sampled row. */
interface LineTest {
  sql: string;
  test: (row: number) => boolean;
}

function hasLevel(level: SampledColumn, codes: string[], dialect: Dialect): LineTest {
  const folded = [...new Set(codes.map((code) => code.toUpperCase()))];
  return {
    sql: `upper(${asTextSql(level, dialect)}) in (${literalListFor(level, folded, dialect)})`,
    test: (row) => folded.includes(level.values[row]?.toUpperCase() ?? ''),
  };
}

export const hasHarmlessLevel = (level: SampledColumn, dialect: Dialect): LineTest =>
  hasLevel(level, HARMLESS_LEVELS, dialect);

function isFailureLevel(level: SampledColumn, dialect: Dialect): LineTest {
  const isOrdinary = (code: string) =>
    (obviousStatusMeaning(code) ?? (shareOf(level.values, (value) => value === code) > 0.2 ? 'done' : 'failed')) !==
    'failed';
  const harmless = hasLevel(level, [...HARMLESS_LEVELS, ...distinctValues(level).filter(isOrdinary)], dialect);
  return { sql: `not ${harmless.sql}`, test: (row) => level.values[row] !== null && !harmless.test(row) };
}

/** A level such as END or SUCCESS, if good runs end with it. One that steps have too gives way to a closing wording. */
function findEndingLevel(sessions: number[][][], level: SampledColumn, hasClosing: boolean, dialect: Dialect) {
  const codes = distinctValues(level).filter((code) => obviousStatusMeaning(code) === 'done');
  if (codes.length === 0) return undefined;
  const ending = hasLevel(level, codes, dialect);
  const runs = sessions.filter((own) => own.length > 0);
  const endsMost = shareOf(runs, (own) => shareBeforeOutage(own.map((run) => ending.test(run.at(-1) ?? -1))) >= 0.5);
  const repeats = shareOf(runs.flat(), (run) => run.filter(ending.test).length > 1) > 0.2;
  return endsMost >= 0.8 && !(repeats && hasClosing) ? ending : undefined;
}

function messageTest(message: SampledColumn, dialect: Dialect): LineTest | undefined {
  return holdsOnlyErrors(message) ? undefined : tellsOfLastingFailure(message, dialect);
}

const saysAny = (message: SampledColumn, phrases: string[], dialect: Dialect): LineTest => ({
  sql: `(${phrases.map((phrase) => containsWordSql(message, phrase, dialect)).join(' or ')})`,
  test: (row) => phrases.some((phrase) => message.values[row]?.toLowerCase().includes(phrase)),
});

/** A line that announces another try leaves the result to the lines after it. */
function unlessRetried({ sql, test }: LineTest, message: SampledColumn, dialect: Dialect): LineTest {
  const retries = saysAny(message, RETRY_PHRASES, dialect);
  // oxlint-disable-next-line tidemark/translated -- SQL
  return { sql: `(${sql} and not ${retries.sql})`, test: (row) => test(row) && !retries.test(row) };
}

function tellsOfLastingFailure(message: SampledColumn, dialect: Dialect): LineTest {
  const { sql, test } = namesFailure(message, dialect);
  return unlessRetried({ sql, test: (row) => test(message.values[row] ?? '') }, message, dialect);
}

/** The wordings that say "started", and that nearly every run has once. A step's comes several times, or later. */
function findOpenings(runs: LogLine[][]) {
  const firsts = runs.map(([line]) => (line?.saysStart ? wordingOf(line).replace(/%?$/, '%') : undefined));
  const later = runs.flatMap((run) => run.slice(1));
  const distinct = truthyItems([...new Set(firsts)]);
  const patterns =
    distinct.length > MAX_OPENINGS
      ? []
      : distinct.filter((pattern) => later.filter(matcherOf(pattern)).length <= runs.length / 10);
  const opened = shareOf(firsts, (first) => first && patterns.includes(first));
  return { wordings: opened < 0.8 ? [] : patterns.map((pattern) => ({ pattern })), inEveryRun: opened > 0.98 };
}

/**
 * `inRun` is three times the longest pause within a run. A remark may follow a run's end for as long as `afterRun`. Both
 * are well below the time between two runs of the busiest session.
 */
function measureGaps(times: number[][]) {
  const gaps = times.map(gapsBetween);
  const between = Math.min(...gaps.flatMap((each) => (each.length > 3 && usualGapOf(each)) || []), DAY);
  const within = Math.max(0, ...gaps.flat().filter((gap) => gap < between / 4));
  const atLeast = (seconds: number) => Math.ceil(Math.min(Math.max(3 * within, seconds), between / 3));
  return { inRun: atLeast(5 * MINUTE), afterRun: atLeast(HOUR) };
}

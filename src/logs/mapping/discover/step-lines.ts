// A procedure writes START, a row for each step and END, and from its handler a row with the error. Those are lines of
// one run. As sessions, the handler's would stay failed for ever.
import type { Dialect } from '../../../db/dialect';
import { obviousStatusMeaning } from '../code-words';
import { distinctValues, isText, shareOf, type SampledColumn } from './columns';
import { failureInMessage } from './messages';
import { findResultColumns } from './result';
import { asTextSql } from './text-sql';
import { suggests } from './vocabulary';

const FIRST_STEP = /^(\S+[ _])?(start|begin|開始|시작)$|^(処理|처리)(開始|시작)$/i;
const LAST_STEP = /^(\S+[ _])?(end|finish|終了|종료)$|^(処理|처리)(終了|종료)$/i;
const MAX_STEPS = 200;

function marksRuns(column: SampledColumn): boolean {
  const values = isText(column) && !column.join ? distinctValues(column) : [];
  if (values.length > MAX_STEPS) return false;
  const [first = 0, last = 0] = [FIRST_STEP, LAST_STEP].map((mark) =>
    shareOf(column.values, (each) => mark.test(each ?? '')),
  );
  const steps = values.filter((each) => !FIRST_STEP.test(each) && !LAST_STEP.test(each) && !obviousStatusMeaning(each));
  return first > 0.02 && last > first / 2 && shareOf(column.values, (each) => steps.includes(each ?? '')) > first / 2;
}

/** A level and a message for such rows, if their only result is an error's code or text. */
export function findStepLines(columns: SampledColumn[], dialect: Dialect) {
  const step = columns.find(marksRuns);
  if (!step) return undefined;
  const others = columns.filter((column) => column !== step && !column.join);
  const [code, ...more] = findResultColumns(others, dialect);
  const text = others.find((column) => isText(column) && suggests(column, 'error') && column !== code?.column);
  const sign = code ?? (text && { column: text, failure: failureInMessage(text, dialect) });
  if (!sign?.failure || [code, ...more].some((each) => each && !each.status?.otherwise)) return undefined;

  const { sql, test } = sign.failure;
  const fails = sign.column.values.map((value) => value !== null && test(value));
  const inputs = [step, sign.column, ...(text ? [text] : [])];
  const level: SampledColumn = {
    name: 'level',
    words: ' level ',
    type: 'text',
    sql: `trim(case when ${sql} then 'ERROR' else 'INFO' end)`,
    values: fails.map((failed) => (failed ? 'ERROR' : 'INFO')),
    inputs,
  };
  const shortSql = (column: SampledColumn) => asTextSql({ ...column, sql: `substr(${column.sql}, 1, 200)` }, dialect);
  // On Oracle, national text may not meet plain text.
  const error = text && (text.variety === 'national') === (step.variety === 'national') ? text : undefined;
  const message: SampledColumn = {
    ...step,
    words: ' message ',
    sql: error ? `coalesce(case when ${sql} then ${shortSql(error)} end, ${shortSql(step)})` : step.sql,
    inputs,
  };
  return { level, message };
}

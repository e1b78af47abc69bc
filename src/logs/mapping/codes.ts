import { listWithOr } from '../../core/messages/text';
import { fetchFirstClause, sql } from '../../db/sql';
import { mayMeanDone } from './code-words';
import { isSameStatusCode, type StatusCodes } from './fields';
import { meaningOfCode } from './row-state';
import type { LogTableSqlBuilder } from './table-sql';

const MAX_ROWS_SAMPLED_FOR_CODES = 5000;
const MAX_CODES_IN_MESSAGE = 10;

export interface MatchedStatusCodes {
  status: StatusCodes;
  inferredDone?: string;
  codesMismatch?: string;
}

/**
 * Compares the config's status codes with those in the table: corrects their letter case, guesses a missing done code
 * and reports a mismatch. Skips the tables of products such as Airflow, whose codes are fixed.
 */
export async function matchStatusCodes(
  table: LogTableSqlBuilder & { layout: { product?: string } },
  log: string,
): Promise<MatchedStatusCodes> {
  const { database, layout, facts } = table;
  const column = table.fields.status;
  if (!column || layout.product) return { status: layout.status };
  const sample = sql`select trim(${column.text}) code from ${facts.from} t ${fetchFirstClause(MAX_ROWS_SAMPLED_FOR_CODES)}`;
  const rows = await database.query(sql`select code from (${sample}) s group by code order by count(*) desc, code`);
  const found = rows.flatMap(([code]) => code || []);

  const inTableCase = (codes: string[]) => codes.map((code) => matchLetterCase(code, found));
  const { running, done, failed, idle } = layout.status;
  const status = {
    running: inTableCase(running),
    done: inTableCase(done),
    failed: inTableCase(failed),
    idle: inTableCase(idle),
  };
  const unlisted = found.filter((code) => !meaningOfCode(column, status, code));
  if (layout.otherStatus || unlisted.length === 0 || status.done.some((code) => found.includes(code)))
    return { status };
  if (done.length === 0) {
    // The config names no done code. Most runs succeed, so guess the commonest code that has no other meaning.
    const guess = unlisted.find(mayMeanDone);
    return guess ? { status: { ...status, done: [guess] }, inferredDone: guess } : { status };
  }

  const [anyDone] = await database.query(
    sql`select 1 from ${facts.from} t where ${table.hasStateSql('done')} ${fetchFirstClause(1)}`,
  );
  if (anyDone) return { status };
  const [wanted, present] = [listWithOr(done), found.slice(0, MAX_CODES_IN_MESSAGE).join(', ')];
  return {
    status,
    codesMismatch: `The codes in tidemark.json do not fit ${facts.label}: no row has the done code ${wanted}, and its rows have ${present}; correct "status" in logs.${log}.`,
  };
}

/**
 * Returns `code` in the table's letter case, because the scheduler compares codes exactly. A code that no row has at
 * present, as is usual for the running code, is given the letter case of the codes in `found`.
 */
function matchLetterCase(code: string, found: string[]): string {
  const seen = found.find((each) => isSameStatusCode(each, code));
  if (seen) return seen;
  const all = found.join('');
  if (letterCaseOf(all) === 'upper' && letterCaseOf(code) === 'lower') return code.toUpperCase();
  return letterCaseOf(all) === 'lower' && letterCaseOf(code) === 'upper' ? code.toLowerCase() : code;
}

function letterCaseOf(text: string): 'upper' | 'lower' | undefined {
  const [upper, lower] = [text === text.toUpperCase(), text === text.toLowerCase()];
  return upper === lower ? undefined : upper ? 'upper' : 'lower';
}

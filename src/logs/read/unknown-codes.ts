import { groupBy } from '../../core/collections';
import { compareText, truthyItems } from '../../core/messages/text';
import { fetchFirstClause, joinSql, rawSql, sql } from '../../db/sql';
import type { LogTables } from '../mapping/describe';
import { STATUS_MEANINGS } from '../mapping/fields';
import { hasCodeSql, hasStateSql } from '../mapping/row-state';
import type { LogTable } from '../mapping/table';

/** A column with more unknown codes than this is asked about in turns. */
const MAX_CODES_READ = 10;

/** A status code of no known meaning, and what its rows are like. */
export interface UnknownCode {
  code: string;
  sessions: string[];
  rows: number;
  /** How many of the rows have an end time. */
  ended: number;
  /** The message of the newest row that has one. */
  message?: string;
}

/** The commonest codes of no known meaning in the rows of these sessions. It scans the table. */
export async function readUnknownCodes({ main, runs }: LogTables, sessions: Set<string>): Promise<UnknownCode[]> {
  const tables = truthyItems([main.allRuns ?? main, runs]);
  const counts = (await Promise.all(tables.map(countUnknownCodes)))
    .flat()
    .filter(({ session }) => sessions.has(session));
  const codes = [...groupBy(counts, ({ code }) => code.toUpperCase()).values()]
    .flatMap((same) =>
      same.slice(0, 1).map(({ code, table }) => ({
        code,
        table,
        sessions: [...new Set(same.map(({ session }) => session))].toSorted(compareText),
        rows: same.reduce((sum, { rows }) => sum + rows, 0),
        ended: same.reduce((sum, { ended }) => sum + ended, 0),
      })),
    )
    .toSorted((a, b) => b.rows - a.rows || compareText(a.code, b.code));
  return Promise.all(
    codes
      .slice(0, MAX_CODES_READ)
      .map(async ({ table, ...found }) => ({ ...found, message: await readMessage(table, found.code) })),
  );
}

async function countUnknownCodes(table: LogTable) {
  const { session, endedAt } = table.fields;
  const status = table.column('status');
  const known = joinSql(
    STATUS_MEANINGS.map((meaning) => hasStateSql(table, meaning)),
    ' or ',
  );
  const rows = await table.database.query(sql`
    select ${status.text} code, ${session?.text ?? rawSql('null')} name, count(*) n, count(${endedAt?.ref ?? status.ref}) ended
    from ${table.storedTable} t where not (${known})
    group by ${joinSql(truthyItems([status, session]).map(({ ref }) => ref))}`);
  return rows.flatMap(([code, name = null, count, ended]) =>
    code?.trim()
      ? { table, code: code.trim(), session: table.sessionName(name), rows: Number(count), ended: Number(ended) }
      : [],
  );
}

async function readMessage(table: LogTable, code: string): Promise<string | undefined> {
  const { message } = table.fields;
  if (!message) return undefined;
  const [run] = await table.select(sql`${hasCodeSql(table.column('status'), [code])} and length(${message.text}) > 0
    order by ${table.orderNewestFirstSql} ${fetchFirstClause(1)}`);
  return run?.message;
}

import type { Queryable } from '../../db/database';
import type { DialectName } from '../../db/dialect';
import { useZone as useOracleZone } from '../../db/oracle/dialect';
import { raw, sql, type Sql } from '../../db/sql';

// RESET ALL leaves the role alone, and it also undoes what a pooler or our own BEGIN has set, so those are set again.
// Deferred triggers run first, under the job's settings. Temporary tables go, since they could hide the log's.
const WRITE_RESTORE = raw(`
  select format('do %L', format(
    'begin set constraints all immediate; reset session authorization; reset all; discard temp;
       perform set_config(''role'', %L, false); %s end',
    current_setting('role'),
    string_agg(format('perform set_config(%L, %L, %L);', name, setting, name = 'idle_in_transaction_session_timeout'), ' ')))
  from pg_settings where source = 'session' and name !~ '^transaction_'`);

/**
 * A PostgreSQL statement that brings a connection back to the settings that it has now. It is needed after every job,
 * since any function that the job calls may change them.
 */
export async function restoringStatement(transaction: Queryable): Promise<Sql> {
  const [[statement] = []] = await transaction.query(WRITE_RESTORE);
  return raw(String(statement));
}

/** Sets the zone in which `:start` and `:end` meet a column that has one. */
export async function useZone(
  on: Queryable,
  dialect: DialectName,
  zone: string | undefined,
  inTransaction: boolean,
): Promise<void> {
  // No rollback resets it on Oracle, so there every job sets it anew.
  if (dialect === 'oracle') await useOracleZone((statement) => on.query(statement), zone);
  else if (zone) await on.query(sql`select set_config('TimeZone', ${zone}, ${raw(String(inTransaction))})`);
}

import type { ColumnType, Dialect } from '../dialect';
import { quoteIdentifier, quoteColumnList } from '../names';
import { joinSql, rawSql, sql, type Sql } from '../sql';
import { postgresCatalogQueries } from './catalog';
import { postgresDiscoverySql } from './discovery';
import { postgresScriptSyntax } from './script';
import { sqlTypeFor } from './types';
import { queryOpenTransactions, tryAdvisoryLockQuery } from './transactions';
import { readStandbyProgress, rowSecurityQuery } from './visibility';

const timestampToTextSql = (expression: Sql) => sql`to_char(${expression}, 'YYYY-MM-DD HH24:MI:SS.US')`;

const toLocalTimestampSql = (expression: Sql, type: ColumnType, zone?: string) =>
  type === 'timestamptz' && zone ? sql`${expression} at time zone ${zone}` : sql`${expression}::timestamp`;

function toTextSql(expression: Sql, type: ColumnType, zone?: string): Sql {
  if (type === 'text') return expression;
  if ((type === 'timestamptz' && zone) || type === 'date')
    return timestampToTextSql(toLocalTimestampSql(expression, type, zone));
  return type === 'timestamp' || type === 'timestamptz' ? timestampToTextSql(expression) : sql`${expression}::text`;
}

// Generates a DO block that restores the session's current settings after a job. In order, the block:
// - runs deferred triggers, while the job's settings still apply;
// - resets all settings, and drops temporary tables, which could hide a log table of the same name;
// - restores the role, and whatever a connection pooler or Tidemark itself had SET before the job.
const restoreSettingsQuery = rawSql(`
  select format('do %L', format(
    'begin set constraints all immediate; reset session authorization; reset all; discard temp;
       perform set_config(''role'', %L, false); %s end',
    current_setting('role'),
    string_agg(format('perform set_config(%L, %L, %L);', name, setting, name = 'idle_in_transaction_session_timeout'), ' ')))
  from pg_settings where source = 'session' and name !~ '^transaction_'`);

export const postgresDialect: Dialect = {
  foldCase: (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  toText: toTextSql,

  fromText(value, type, zone) {
    if (type === 'timestamptz') {
      return zone ? sql`(${value}::timestamp at time zone ${zone})` : sql`${value}::timestamp::timestamptz`;
    }
    // Any other value is left untyped, and the server reads it as the column's type.
    return type === 'timestamp' || type === 'date' ? sql`${value}::timestamp` : sql`${value}`;
  },

  toLosslessText: (expression) => expression,
  // A number is cast through text, because casting a float directly to numeric keeps only 15 digits.
  toInteger: (expression, type) => sql`round(${expression}${rawSql(type === 'number' ? '::text' : '')}::numeric)`,
  toDouble: (expression) => sql`${expression}::float8`,
  toUtf8Bytes: (text) => sql`convert_to(coalesce(${text}, ''), 'UTF8')`,
  bucketOfTime(expression, type, bounds) {
    const [name, offset] = type === 'timestamptz' ? [rawSql('timestamptz'), '+00'] : [rawSql('timestamp'), ''];
    const list = `{${bounds.map((bound) => bound + offset).join()}}`;
    return sql`width_bucket(${expression}::${name}, ${list}::${name}[])`;
  },

  formatTime(expression, type, mask, zone) {
    // TO_CHAR returns NULL for an infinite timestamp, so fall back to its plain text.
    return sql`coalesce(to_char(${toLocalTimestampSql(expression, type, zone)}, ${mask}), ${expression}::text)`;
  },
  toWallClockSeconds: (expression, type, zone) =>
    sql`case when isfinite(${expression}) then date_part('epoch', ${toLocalTimestampSql(expression, type, zone)}) end`,
  neighbourFrame: rawSql('rows current row'),

  literalRowsQuery: (names, rows) =>
    sql`select * from (values ${joinSql(rows.map((row) => sql`(${joinSql(row)})`))}) tm_rows (${rawSql(names.join(', '))})`,

  addMicroseconds: (expression, _type, microseconds) =>
    sql`(${expression} + interval '${rawSql(String(microseconds))} microseconds')`,

  clock: sql`select ${timestampToTextSql(rawSql('now()'))}, ${timestampToTextSql(rawSql("now() at time zone 'UTC'"))}, current_setting('TimeZone')`,

  // PostgreSQL has no index skip scan for DISTINCT, so a recursive query looks up each value from the previous one.
  distinctValuesQuery: (table, column) => sql`
    with recursive found (value) as (
      select min(${column}) from ${table} t
      union all
      select (select min(t.${column}) from ${table} t where t.${column} > found.value) from found where value is not null
    ) select value from found where value is not null or exists (select from ${table} t where t.${column} is null)`,

  forEachText: (texts, query) =>
    sql`select p.* from unnest(array[${joinSql(texts)}]::text[]) tm_each (tm_text), lateral (${query(rawSql('tm_text'))}) p`,

  // Character 31 is ASCII's own separator of fields.
  packCells: {
    aggregate: (texts) =>
      sql`string_agg(${joinSql(
        texts.map((text) => sql`coalesce(${text}, '')`),
        ' || chr(31) || ',
      )}, chr(31))`,
    unpack: (packed) => packed.split('\x1f'),
  },

  readStandbyProgress: readStandbyProgress,
  readOpenTransactions: queryOpenTransactions,
  objectTraitsQuery: (names) => sql`
    with recursive named as (select oid from pg_class where lower(relname) = any (array[${joinSql(names)}]::text[])),
    used (oid) as (
      select oid from named
      union
      select d.refobjid from used
      join pg_class v on v.oid = used.oid and v.relkind = 'v'
      join pg_rewrite r on r.ev_class = v.oid
      join pg_depend d on d.classid = 'pg_rewrite'::regclass and d.objid = r.oid and d.refclassid = 'pg_class'::regclass
    )
    select 'remote' from used join pg_class c on c.oid = used.oid where relkind = 'f'
    union
    select 'copy' from used join pg_class c on c.oid = used.oid
    where relkind = 'm' or c.oid in (select srrelid from pg_subscription_rel)
    union
    select 'zoned' from named join pg_attribute on attrelid = named.oid
    where atttypid = 'timestamptz'::regtype and lower(attname) = any (array[${joinSql(names)}]::text[])`,
  tryLockQuery: tryAdvisoryLockQuery,
  instance: sql`select ${timestampToTextSql(rawSql("pg_postmaster_start_time() at time zone 'UTC'"))} || ' ' || oid || ' ' || datname
    from pg_database where datname = current_database()`,
  rowSecurityQuery: rowSecurityQuery,
  catalog: postgresCatalogQueries,
  discovery: postgresDiscoverySql,

  syntax: postgresScriptSyntax,
  async setSessionTimeZone(query, zone, inTransaction) {
    if (zone) await query(sql`select set_config('TimeZone', ${zone}, ${rawSql(String(inTransaction))})`);
  },
  restoreSettingsQuery,

  createIndexStatement: (name, table, columns, inUse) =>
    sql`create index ${rawSql(inUse ? 'concurrently ' : '')}${quoteIdentifier(name)} on ${quoteIdentifier(...table)} (${quoteColumnList(columns)})`,
  grantStatements: (privileges, table, user) => [
    ...table
      .slice(-2, -1)
      .map((schema) => sql`grant usage on schema ${quoteIdentifier(schema)} to ${quoteIdentifier(user)}`),
    sql`grant ${rawSql(privileges.join(', '))} on ${quoteIdentifier(...table)} to ${quoteIdentifier(user)}`,
  ],

  sqlTypeFor,
  types: {
    text: (length) => `varchar(${length})`,
    longText: 'text',
    integer: 'integer',
    zonedKey: 'timestamp(6) with time zone',
  },
};

import { configError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { isRealTime, skipDaylightSavingGap } from '../../core/time/time';
import type { Column, ColumnType, Dialect } from '../dialect';
import { quoteIdentifier, quoteColumnList, quoteConfiguredName } from '../names';
import { bindNationalText, joinSql, rawSql, sql, type QueryRunner, type Sql, type SqlValue } from '../sql';
import { oracleCatalogQueries } from './catalog';
import { oracleDiscoverySql } from './discovery';
import { oracleScriptSyntax } from './script';
import { MAX_NATIONAL_BIND_BYTES, sqlTypeFor } from './values';
import { queryOpenTransactions } from './transactions';
import { readStandbyProgress, rowSecurityQuery } from './visibility';

const SECONDS_FORMAT_MASK = rawSql("'YYYY-MM-DD HH24:MI:SS'");
const MICROSECONDS_FORMAT_MASK = rawSql("'YYYY-MM-DD HH24:MI:SS.FF6'");

/** SQL for the time zone of the server's operating system. SESSIONTIMEZONE would give the client's zone instead. */
const SERVER_TIME_ZONE_SQL = rawSql("to_char(systimestamp, 'TZR')");

const LOCAL_ZONE_TIMESTAMP_TYPE = 'timestamp(6) with local time zone';

/** A time zone (by default the server's) as inline SQL. Binding it can make Oracle drop the connection (ORA-03113). */
function timeZoneSql(name: string | undefined): Sql {
  if (name === undefined) return SERVER_TIME_ZONE_SQL;
  if (/^[\w/:+-]+$/.test(name)) return rawSql(`'${name}'`);
  throw configError(t('"{name}" is not a time zone. Use a name such as "Asia/Seoul".', { name }), 'openConfig');
}

/** Sets the connection's time zone, by default to the server's. A rollback does not undo this. */
export async function setSessionTimeZone(query: QueryRunner, zone?: string): Promise<void> {
  const name = zone ?? String((await query(sql`select ${SERVER_TIME_ZONE_SQL} from dual`))[0]?.[0]);
  await query(sql`alter session set time_zone = ${timeZoneSql(name.trim())}`);
}

const timestampToTextSql = (expression: Sql) => sql`to_char(${expression}, ${MICROSECONDS_FORMAT_MASK})`;
const isOracleDateType = (type: ColumnType) => type === 'date' || type === 'datetime';

function toTextSql(expression: Sql, type: ColumnType, zone?: string): Sql {
  if (type === 'text' || type === 'long-text') return expression;
  if (type === 'char') return sql`rtrim(${expression})`;
  // Add the leading zero that Oracle omits: it formats 0.5 as `.5`.
  if (type === 'number') return sql`regexp_replace(to_char(${expression}, 'TM9'), '^(-?)[.]', '\\10.')`;
  if (isOracleDateType(type)) return sql`to_char(${expression}, ${SECONDS_FORMAT_MASK})`;
  if (type === 'timestamptz') return timestampToTextSql(sql`(${expression}) at time zone (${timeZoneSql(zone)})`);
  return type === 'timestamp' ? timestampToTextSql(expression) : sql`to_char(${expression})`;
}

/** A local time as a moment. One that daylight saving skips becomes the gap's end, since Oracle refuses it (ORA-01878). */
function zonedTimeSql(time: SqlValue, zone: string | undefined): Sql {
  const zoneSql = timeZoneSql(zone);
  const existing = time && isRealTime(time) ? skipDaylightSavingGap(time, zone) : time;
  return sql`from_tz(${fromTextSql(existing, 'timestamp')}, ${zoneSql})`;
}

function nationalTextSql(value: SqlValue, type: ColumnType): Sql {
  const bind = bindNationalText(value);
  if (type === 'long-text') return sql`to_nclob(${bind})`;
  // A longer value is bound as a LOB, which cannot be compared.
  const text = Buffer.byteLength(value ?? '') > MAX_NATIONAL_BIND_BYTES ? sql`to_nchar(${bind})` : bind;
  return type === 'char' && value ? sql`cast(${text} as nchar(${rawSql(String(value.length))}))` : text;
}

function fromTextSql(value: SqlValue, type: ColumnType, zone?: string, variety?: Column['variety']): Sql {
  if (variety === 'national') return nationalTextSql(value, type);
  // Bind a DATE, not a TIMESTAMP: otherwise Oracle converts the DATE column to compare it, and cannot use its index.
  if (isOracleDateType(type)) return sql`to_date(${value?.slice(0, 19) ?? null}, ${SECONDS_FORMAT_MASK})`;
  if (type === 'timestamp') {
    return sql`to_timestamp(${value?.length === 19 ? `${value}.000000` : value}, ${MICROSECONDS_FORMAT_MASK})`;
  }
  if (type === 'timestamptz') return zonedTimeSql(value, zone);
  if (type === 'number') return sql`cast(${value} as number)`;
  if (type === 'long-text') return sql`to_clob(${value})`;
  // Cast the bind to CHAR: Oracle ignores trailing spaces in a comparison only if both sides are CHAR.
  if (type === 'char' && value) return sql`cast(${value} as char(${rawSql(String(value.length))} char))`;
  return sql`${value}`;
}

function losslessExportSql(expression: Sql, type: ColumnType): Sql {
  if (isOracleDateType(type)) return toTextSql(expression, type);
  // FF gives as many digits as the column has. For TIMESTAMP(0) that is none, and the point must go too.
  if (type === 'timestamp') return sql`rtrim(to_char(${expression}, 'YYYY-MM-DD HH24:MI:SS.FF'), '.')`;
  if (type === 'timestamptz')
    return sql`replace(replace(to_char(${expression}, 'YYYY-MM-DD HH24:MI:SS.FFTZH:TZM'), '.+', '+'), '.-', '-')`;
  // Use CAST so that a BLOB raises an error. TO_CHAR would silently garble it.
  return type === 'other' ? sql`cast(${expression} as varchar2(4000))` : expression;
}

function formatTimeSql(expression: Sql, type: ColumnType, mask: string, zone?: string): Sql {
  if (type === 'timestamptz') return sql`to_char((${expression}) at time zone (${timeZoneSql(zone)}), ${mask})`;
  // Cast a DATE to TIMESTAMP, since TO_CHAR of a DATE rejects a mask with fractional seconds.
  return sql`to_char(${isOracleDateType(type) ? sql`cast(${expression} as timestamp)` : expression}, ${mask})`;
}

function addMicrosecondsSql(expression: Sql, type: ColumnType, microseconds: number): Sql {
  // A DATE drops fractions of a second, so the step is rounded up to a whole second.
  const step = isOracleDateType(type) ? Math.ceil(microseconds / 1e6) * 1e6 : microseconds;
  const count = (unit: number, limit: number) => String(Math.floor(Math.abs(step) / unit) % limit);
  const time = `${count(3600e6, 24)}:${count(60e6, 60)}:${count(1e6, 60)}.${count(1, 1e6).padStart(6, '0')}`;
  const interval = `interval '${count(86_400e6, Infinity)} ${time}' day(9) to second(6)`;
  return sql`(${expression} ${rawSql(`${step < 0 ? '-' : '+'} ${interval}`)})`;
}

export const oracleDialect: Dialect = {
  foldCase: (name) => name.toUpperCase(),
  toText: toTextSql,
  fromText: fromTextSql,
  // Cast the value to match a WITH LOCAL TIME ZONE column. Otherwise Oracle converts the column and skips its index.
  castForIndex: (value, { localZone }) =>
    localZone ? sql`cast(${value} as ${rawSql(LOCAL_ZONE_TIMESTAMP_TYPE)})` : value,
  toLosslessText: losslessExportSql,
  toInteger: (expression) => sql`round(cast(${expression} as number))`,
  toDouble: (expression) => sql`cast(${expression} as binary_double)`,
  toUtf8Bytes: (text) => sql`utl_i18n.string_to_raw(${text}, 'AL32UTF8')`,
  formatTime: formatTimeSql,
  literalRowsQuery: (names, rows) =>
    joinSql(
      rows.map(
        (row) => sql`select ${joinSql(row.map((value, at) => sql`${value} ${rawSql(names[at] ?? '')}`))} from dual`,
      ),
      ' union all ',
    ),

  addMicroseconds: addMicrosecondsSql,

  // The zone name is NULL, because an Oracle server usually knows only its UTC offset.
  clock: sql`select ${timestampToTextSql(rawSql('systimestamp'))}, ${timestampToTextSql(rawSql("systimestamp at time zone 'UTC'"))}, null from dual`,

  distinctValuesQuery: (table, column) => sql`select distinct ${column} as value from ${table}`,
  readStandbyProgress: readStandbyProgress,
  readOpenTransactions: queryOpenTransactions,
  objectTraitsQuery(names) {
    const isNamed = (column: string) => sql`${rawSql(column)} in (${joinSql(names.map((name) => name.toUpperCase()))})`;
    return sql`
      select 'remote' from all_synonyms where db_link is not null and ${isNamed('synonym_name')}
      union
      select 'remote' from all_db_links where ${isNamed("regexp_substr(db_link, '[^.]+')")}
      union
      select 'copy' from all_objects where object_type = 'MATERIALIZED VIEW' and ${isNamed('object_name')}
      union
      select 'zoned' from all_tab_columns
      where data_type like '%TIME ZONE' and ${isNamed('table_name')} and ${isNamed('column_name')}`;
  },
  rowSecurityQuery: rowSecurityQuery,
  catalog: oracleCatalogQueries,
  discovery: oracleDiscoverySql,
  schedulerRuns: 'user_scheduler_job_run_details',

  syntax: {
    ...oracleScriptSyntax,
    bindTypedValue: fromTextSql,
    refusesSkippedTimes: true,
    comparisonBind: (value) => fromTextSql(value, 'datetime'),
    // Character sets count a surrogate pair differently, so a CHAR might pad it or cut it.
    comparedTextBind: (value) => fromTextSql(value, /[\u{10000}-\u{10ffff}]/u.test(value) ? 'text' : 'char'),
  },
  setSessionTimeZone: setSessionTimeZone,

  // The index is built without ONLINE, which needs Oracle's Enterprise Edition, so writers wait for it.
  createIndexStatement: (name, table, columns) =>
    sql`create index ${quoteIdentifier(...table.slice(0, -1), name)} on ${quoteIdentifier(...table)} (${quoteColumnList(columns)})`,
  // Parse the user name like any SQL identifier. A Kerberos login has none, so write a placeholder instead.
  grantStatements: (privileges, table, user) => [
    sql`grant ${rawSql(privileges.join(', '))} on ${quoteIdentifier(...table)} to ${user ? quoteConfiguredName(user, oracleDialect) : rawSql('<user>')}`,
  ],

  sqlTypeFor,
  types: {
    text: (length) => `varchar2(${length} char)`,
    longText: 'clob',
    integer: 'number(10)',
    zonedKey: LOCAL_ZONE_TIMESTAMP_TYPE,
  },
};

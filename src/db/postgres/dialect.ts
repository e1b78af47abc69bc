import type { ColumnType, Dialect } from '../dialect';
import { quote } from '../names';
import { join, raw, sql, type Sql } from '../sql';

const stamp = (expression: Sql) => sql`to_char(${expression}, 'YYYY-MM-DD HH24:MI:SS.US')`;
const regclass = (name: string[]) => sql`to_regclass(${quote(...name).parts.join('')})`;

function toText(expression: Sql, type: ColumnType, zone?: string): Sql {
  if (type === 'text') return expression;
  if (type === 'timestamptz' && zone) return stamp(sql`${expression} at time zone ${zone}`);
  if (type === 'date') return stamp(sql`${expression}::timestamp`);
  return type === 'timestamp' || type === 'timestamptz' ? stamp(expression) : sql`${expression}::text`;
}

export const postgres: Dialect = {
  name: 'postgres',
  lengthUnit: 'characters',
  fold: (name) => name.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  fromNothing: raw(''),
  toText,

  fromText(value, type, zone) {
    if (type === 'timestamptz') {
      return zone ? sql`(${value}::timestamp at time zone ${zone})` : sql`${value}::timestamp::timestamptz`;
    }
    // Any other value is left untyped, and the server reads it as the column's type.
    return type === 'timestamp' || type === 'date' ? sql`${value}::timestamp` : sql`${value}`;
  },

  exact: (expression) => expression,
  toInteger: (expression) => sql`round(${expression}::numeric)`,

  formatTime(expression, type, mask, zone) {
    const wall =
      type === 'timestamptz' && zone ? sql`${expression} at time zone ${zone}` : sql`${expression}::timestamp`;
    // TO_CHAR makes NULL of infinity.
    return sql`coalesce(to_char(${wall}, ${mask}), ${expression}::text)`;
  },

  addMicroseconds: (expression, _type, microseconds) =>
    sql`(${expression} + interval '${raw(String(microseconds))} microseconds')`,

  clock: sql`select ${stamp(raw('now()'))}, ${stamp(raw("now() at time zone 'UTC'"))}, current_setting('TimeZone')`,

  // PostgreSQL does not skip through an index for DISTINCT, so each value is found from the one before.
  distinctIndexed: (table, column) => sql`
    with recursive found (value) as (
      select min(${column}) from ${table}
      union all
      select (select min(t.${column}) from ${table} t where t.${column} > found.value) from found where value is not null
    ) select value from found where value is not null`,

  forEachText: (texts, query) =>
    sql`select p.* from unnest(array[${join(texts)}]::text[]) tm_each (tm_text), lateral (${query(raw('tm_text'))}) p`,

  tableFacts: (name) => sql`
    select 'name', n.nspname || '.' || c.relname
    from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid = ${regclass(name)}
    union all
    select 'view', null from pg_class where oid = ${regclass(name)} and relkind in ('v', 'm')
    union all
    select 'generated', attname::text from pg_attribute
    where attrelid = ${regclass(name)} and (attgenerated <> '' or attidentity = 'a')
    union all
    select case when i.indisunique and i.indnkeyatts = 1 then 'unique' else 'index' end, a.attname::text
    from pg_index i join pg_attribute a on a.attrelid = i.indrelid and a.attnum = i.indkey[0]
    where i.indrelid = ${regclass(name)} and i.indisvalid and i.indpred is null`,

  indexColumns: (name) => sql`
    select i.indexrelid::text, a.attname::text
    from pg_index i cross join unnest(i.indkey) with ordinality k (attnum, place)
    left join pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
    where i.indrelid = ${regclass(name)} and i.indisvalid and i.indpred is null and k.place <= i.indnkeyatts
    order by 1, k.place`,

  catalog: sql`
    select n.nspname, c.relname, a.attname
    from pg_class c join pg_namespace n on n.oid = c.relnamespace join pg_attribute a on a.attrelid = c.oid
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition and a.attnum > 0 and not a.attisdropped
      and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
      and has_schema_privilege(n.oid, 'USAGE') and has_table_privilege(c.oid, 'SELECT')
    order by 1, 2, a.attnum`,

  writePrivileges: (name) => sql`
    select p from unnest(array['INSERT', 'UPDATE', 'DELETE']) p where has_table_privilege(${regclass(name)}, p)`,

  types: { text: (length) => `varchar(${length})`, longText: 'text', integer: 'integer' },
};

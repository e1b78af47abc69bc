import type { DiscoverySql } from '../discovery';
import { sql } from '../sql';

export const postgresDiscoverySql: DiscoverySql = {
  tables: sql`
    select n.nspname, c.relname, a.attname, case when t.typcategory = 'D' then 'Y' else 'N' end,
      case when c.relkind in ('v', 'f') then 'Y' else 'N' end
    from pg_class c join pg_namespace n on n.oid = c.relnamespace join pg_attribute a on a.attrelid = c.oid
    join pg_type t on t.oid = a.atttypid
    where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition and a.attnum > 0 and not a.attisdropped
      and n.nspname !~ '^pg_' and n.nspname <> 'information_schema'
      and has_schema_privilege(n.oid, 'USAGE') and has_table_privilege(c.oid, 'SELECT')
    order by 1, 2, a.attnum`,
  tablesLike: (schema, pattern) =>
    sql`select tablename from pg_tables where schemaname = ${schema} and tablename like ${pattern}`,
  comments: sql`
    select n.nspname, c.relname, a.attname, left(d.description, 300)
    from pg_description d join pg_class c on c.oid = d.objoid join pg_namespace n on n.oid = c.relnamespace
    left join pg_attribute a on a.attrelid = c.oid and a.attnum = d.objsubid
    where d.classoid = 'pg_class'::regclass`,
  foreignKeys: sql`
    select n.nspname, c.relname, a.attname, pn.nspname, p.relname, pa.attname
    from pg_constraint k
    join pg_class c on c.oid = k.conrelid join pg_namespace n on n.oid = c.relnamespace
    join pg_class p on p.oid = k.confrelid join pg_namespace pn on pn.oid = p.relnamespace
    join pg_attribute a on a.attrelid = c.oid and a.attnum = k.conkey[1]
    join pg_attribute pa on pa.attrelid = p.oid and pa.attnum = k.confkey[1]
    where k.contype = 'f' and cardinality(k.conkey) = 1`,
  readsAsText: ({ variety }) => variety !== 'bytes',
  fromEpochSeconds: (seconds) => `to_timestamp(${seconds})`,
  fromIsoText: (text) => `nullif(${text}, '')::timestamptz`,
  jsonField: (json, key) => `(nullif(${json}::text, '')::json ->> '${key}')`,
  replaceAll: (text, pattern, replacement) => `regexp_replace(${text}, ${pattern}, ${replacement}, 'g')`,
  secondsToInterval: (seconds) => `${seconds} * interval '1 second'`,
};

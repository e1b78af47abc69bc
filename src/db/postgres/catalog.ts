import type { CatalogQueries } from '../catalog';
import { quoteIdentifier } from '../names';
import { sql } from '../sql';

/** SQL for the OID of the table with this name, or NULL if there is none. */
export const tableOidSql = (name: string[]) => sql`to_regclass(${quoteIdentifier(...name).parts.join('')})`;

// PostgreSQL has `attgenerated` only since 12 and `indnkeyatts` since 11, so neither can be named as a column.
const isGeneratedSql = sql`(coalesce(to_jsonb(a) ->> 'attgenerated', '') <> '' or a.attidentity = 'a')`;
const keyColumnCountSql = sql`cardinality(i.indoption::int2[])`;

export const postgresCatalogQueries: CatalogQueries = {
  tableFactsQuery: (name) => sql`
    select 'name', n.nspname || '.' || c.relname
    from pg_class c join pg_namespace n on n.oid = c.relnamespace where c.oid = ${tableOidSql(name)}
    union all
    select 'view', null from pg_class where oid = ${tableOidSql(name)} and relkind in ('v', 'm')
    union all
    select 'generated', attname::text from pg_attribute a
    where attrelid = ${tableOidSql(name)} and ${isGeneratedSql}
    union all
    select case when i.indisunique and ${keyColumnCountSql} = 1 then 'unique' else 'index' end, a.attname::text
    from pg_index i join pg_attribute a on a.attrelid = i.indrelid and a.attnum = i.indkey[0]
    where i.indrelid = ${tableOidSql(name)} and i.indisvalid and i.indpred is null`,

  mayCreateTable: sql`select 1 where has_schema_privilege(current_schema(), 'CREATE') and not pg_is_in_recovery()`,

  allowedValuesQuery: (name, column) => sql`
    with mine as (select * from pg_attribute where attrelid = ${tableOidSql(name)} and attname = ${column})
    select e.enumlabel::text from mine a join pg_enum e on e.enumtypid = a.atttypid
    union
    select replace(found[1], '''''', '''') from mine a
    join pg_constraint c on c.conrelid = a.attrelid and c.contype = 'c' and c.conkey = array[a.attnum]
    cross join regexp_matches(pg_get_constraintdef(c.oid), '''((?:[^'']|'''')*)''', 'g') found
    where pg_get_constraintdef(c.oid) like '%= ANY (%'
    order by 1`,
  columnFactsQuery: (name) => sql`
    select attname::text, case when typnamespace = 'pg_catalog'::regnamespace then format_type(atttypid, atttypmod) end,
      case when attidentity = 'a' then 'identity' when atthasdef or attidentity <> '' or typdefault is not null then 'filled' end,
      null, case typtype when 'e' then 'enum' when 'd' then format_type(typbasetype, typtypmod) else format_type(atttypid, atttypmod) end
    from pg_attribute join pg_type t on t.oid = atttypid where attrelid = ${tableOidSql(name)} and attnum > 0`,

  // The table id includes the server's start time, to tell a database from a restored backup, which has the same OIDs.
  tableIdentitiesQuery: (name) => sql`
    with recursive parts (id) as (
      select ${tableOidSql(name)}::oid union select inhrelid from pg_inherits join parts on inhparent = id
    ), wholes (id) as (
      select ${tableOidSql(name)}::oid union select inhparent from pg_inherits join wholes on inhrelid = id
    )
    select concat_ws(' ', extract(epoch from pg_postmaster_start_time()), current_database(), oid), relname::text
    from pg_class where oid in (table parts union table wholes) order by oid <> ${tableOidSql(name)}`,

  indexColumnsQuery: (name) => sql`
    select i.indexrelid::text, a.attname::text
    from pg_index i cross join unnest(i.indkey) with ordinality k (attnum, place)
    left join pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
    where i.indrelid = ${tableOidSql(name)} and i.indisvalid and i.indpred is null and k.place <= ${keyColumnCountSql}
    order by 1, k.place`,

  writeConstraintsQuery: (name) => sql`
    select case when ${isGeneratedSql} then 'generated' else 'required' end, attname::text, null
    from pg_attribute a join pg_type t on t.oid = a.atttypid
    where attrelid = ${tableOidSql(name)} and attnum > 0 and not attisdropped and (${isGeneratedSql}
      or (attnotnull and not atthasdef and attidentity = '' and t.typdefault is null))
    union all
    select case when attidentity <> '' or pg_get_expr(adbin, adrelid) ~* '\\w\\(|timestamp' then 'varies' else 'constant' end,
      attname::text, null
    from pg_attribute left join pg_attrdef on adrelid = attrelid and adnum = attnum
    where attrelid = ${tableOidSql(name)} and (atthasdef or attidentity <> '')
    union all
    select 'distinct-nulls', null, null
    union all
    select 'key', a.attname::text, i.indexrelid::regclass::text
    from pg_index i cross join unnest(i.indkey) with ordinality k (attnum, place)
    left join pg_attribute a on a.attrelid = i.indrelid and a.attnum = k.attnum
    where i.indrelid = ${tableOidSql(name)} and i.indisunique and i.indpred is null and k.place <= ${keyColumnCountSql}
    union all
    select 'partition', a.attname::text, null
    from pg_partitioned_table p left join pg_attribute a on a.attrelid = p.partrelid and a.attnum = any (p.partattrs)
    where p.partrelid = ${tableOidSql(name)}
    union all
    select case when tgtype & 7 = 7 then 'fills' else 'hook' end, null, null from pg_trigger
    where tgrelid = ${tableOidSql(name)} and not tgisinternal and tgenabled <> 'D'
    union all
    select 'hook', null, null from pg_class where oid = ${tableOidSql(name)} and (relhasrules or relrowsecurity)`,

  writePrivilegesQuery: (name) => sql`
    select p from unnest(array['INSERT', 'UPDATE', 'DELETE']) p where has_table_privilege(${tableOidSql(name)}, p)`,
};

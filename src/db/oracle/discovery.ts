import type { DiscoverySql } from '../discovery';
import { sql } from '../sql';

const escapeCodeUnit = (unit: string) => `\\${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}`;

export const oracleDiscoverySql: DiscoverySql = {
  // Synonyms are left out; their tables are listed.
  tables: sql`
    select c.owner, c.table_name, c.column_name,
      case when c.data_type = 'DATE' or c.data_type like 'TIMESTAMP%' then 'Y' else 'N' end,
      case when v.view_name is null then 'N' else 'Y' end
    from all_tab_columns c join all_users u on u.username = c.owner
    left join all_views v on v.owner = c.owner and v.view_name = c.table_name
    where u.oracle_maintained = 'N' and c.table_name not like 'BIN$%'
    order by c.owner, c.table_name, c.column_id`,
  tablesLike: (schema, pattern) =>
    sql`select table_name from all_tables where owner = ${schema} and table_name like ${pattern}`,
  comments: sql`
    select c.owner, c.table_name, c.column_name, substr(c.comments, 1, 300)
    from all_col_comments c join all_users u on u.username = c.owner
    where u.oracle_maintained = 'N' and c.comments is not null
    union all
    select c.owner, c.table_name, null, substr(c.comments, 1, 300)
    from all_tab_comments c join all_users u on u.username = c.owner
    where u.oracle_maintained = 'N' and c.comments is not null`,
  foreignKeys: sql`
    select k.owner, k.table_name, min(c.column_name), min(p.owner), min(p.table_name), min(p.column_name)
    from all_constraints k join all_users u on u.username = k.owner
    join all_cons_columns c on c.owner = k.owner and c.constraint_name = k.constraint_name
    join all_cons_columns p on p.owner = k.r_owner and p.constraint_name = k.r_constraint_name
    where u.oracle_maintained = 'N' and k.constraint_type = 'R'
    group by k.owner, k.table_name, k.constraint_name having count(*) = 1`,
  readsAsText: ({ type, variety, typeName = '', fetchOnly }) =>
    !fetchOnly && (type !== 'other' || variety === 'boolean' || typeName.startsWith('INTERVAL')),
  // Days and seconds are added apart: an interval takes under 2^31 seconds, and a fraction of a day would be rounded.
  fromEpochSeconds: (seconds) =>
    `from_tz(timestamp '1970-01-01 00:00:00' + numtodsinterval(trunc(${seconds} / 86400), 'DAY') + numtodsinterval(mod(${seconds}, 86400), 'SECOND'), 'UTC')`,
  // The text is given a fraction first. Oracle may take any sign for the mask's point, even that of an offset.
  fromIsoText: (text) =>
    `to_timestamp_tz(regexp_replace(replace(trim(${text}), 'Z', '+00:00'), '^(.{10}).(.{8})[.]?([0-9]{0,8})[0-9]*', '\\1 \\2.\\30 '), 'YYYY-MM-DD HH24:MI:SS.FF9 TZH:TZM')`,
  // JSON is read only from text in the database's character set.
  jsonField: (json, key, isNational) => `json_value(${isNational ? `to_clob(${json})` : json}, '$.${key}')`,
  // A statement is converted to the database's character set before it is read, and so are its N'…' literals.
  nationalLiteral: (text) => `unistr('${text.replace(/[^ -~]|['\\]/g, escapeCodeUnit)}')`,
  replaceAll: (text, pattern, replacement) => `regexp_replace(${text}, ${pattern}, ${replacement})`,
  secondsToInterval: (seconds) => `numtodsinterval(${seconds}, 'SECOND')`,
};

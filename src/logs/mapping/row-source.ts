// What a log's queries read from: its table, or its SELECT, in which a name may stand for a table for each month.
import { configError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { compareText, escapeForRegExp, truthyItems } from '../../core/messages/text';
import type { Clock } from '../../core/time/clock';
import { DAY } from '../../core/time/duration';
import { addSeconds } from '../../core/time/time';
import { DatabaseClock } from '../../db/clock';
import type { Database } from '../../db/database';
import { parseSqlName, quoteConfiguredName, quoteIdentifier } from '../../db/names';
import { joinSql, rawSql, sql, type Sql } from '../../db/sql';

const SERIES_PATTERN = /(?<=\bfrom\s+)([^\s'(),{]+\.[^\s'(),{]*)\{(yyyy|(?:yy)?yy_?MM(?:_?dd)?)\}([^\s'(),]*)/u;

/** How many tables are read, by the digits in their dates: enough to hold the last runs of a monthly job. */
const TABLES_READ: Record<number, number> = { 4: 3, 6: 13, 8: 100 };

/** The digits of a date in a table's name, with a year of four. */
export const digitsOfDate = (date: string): string => date.replaceAll('_', '').replace(/^(?!20)/, '20');

/** Of the tables that have these dates, those that are read, newest first. A site may make its tables long ahead. */
export function pickCurrentTables<T>(tables: T[], dateOf: (table: T) => string, { now }: Clock): T[] {
  const digitsOf = (table: T) => digitsOfDate(dateOf(table));
  // The site's zone may be ahead of the database's.
  const tomorrow = addSeconds(now, DAY).replace(/\D/g, '');
  return tables
    .filter((table) => digitsOf(table) <= tomorrow)
    .toSorted((a, b) => compareText(digitsOf(b), digitsOf(a)))
    .filter((table, place) => place < (TABLES_READ[digitsOf(table).length] ?? 0));
}

export async function openRowSource(
  database: Database,
  { table, select = '' }: { table?: string; select?: string },
): Promise<{ base: Sql; hasRolledOver?: () => Promise<boolean> }> {
  const { dialect } = database;
  if (table) return { base: quoteConfiguredName(table, dialect) };
  const query = `(${select.replace(/[;\s]+$/, '')}\n)`;
  const [series, before, format = '', after] = SERIES_PATTERN.exec(query) ?? [];
  if (!series) return { base: rawSql(query) };

  const [schema = '', like = ''] = parseSqlName(`${before}%${after}`, dialect);
  const pattern = new RegExp(`^${escapeForRegExp(like).replace('%', `(${format.replace(/[yMd]/g, '[0-9]')})`)}$`);
  const undated = like.replace(/_?%/, '');
  const listTables = async () => {
    const names = (await database.query(dialect.discovery.tablesLike(schema, like.replace('_%', '%')))).flat();
    const dated = truthyItems(names).filter((name) => pattern.test(name));
    const clock = await new DatabaseClock(database, undefined).read();
    const current = pickCurrentTables(dated, (name) => pattern.exec(name)?.[1] ?? '', clock);
    return names.includes(undated) ? [undated, ...current] : current;
  };
  const names = await listTables();
  if (names.length === 0)
    throw configError(
      t('{database} has no table like {table} that this user can see.', { database: database.label, table: series }),
      'editLog',
    );
  const tables = names.map((name) => quoteIdentifier(schema, name));
  const union = (await unionOfTables(database, tables)).parts.join('');
  return {
    base: rawSql(query.replaceAll(series, () => `(${union})`)),
    hasRolledOver: async () => (await listTables()).join() !== names.join(),
  };
}

/** It has the columns of the first table. One that an older table lacks is NULL there. */
async function unionOfTables(database: Database, tables: Sql[]): Promise<Sql> {
  const columns = await Promise.all(tables.map((table) => database.describeColumns(table)));
  const wanted = columns[0]?.filter(({ fetchOnly }) => !fetchOnly) ?? [];
  const selects = tables.map((table, at) => {
    const has = (name: string) => columns[at]?.some((column) => column.name === name);
    return sql`select ${joinSql(wanted.map(({ name }) => (has(name) ? quoteIdentifier(name) : rawSql('null'))))} from ${table}`;
  });
  return joinSql(selects, ' union all ');
}

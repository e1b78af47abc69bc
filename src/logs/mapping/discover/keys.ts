// Follows a log's keys to the tables that hold a job's name, a status's word or a header's business date.
import type { Database } from '../../../db/database';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import {
  formatTableForSelect,
  distinctValues,
  isText,
  shareOf,
  type JoinedTable,
  type SampledColumn,
  type TableSample,
} from './columns';
import { sharedPrefixOf, TableSampler } from './read-sample';
import { subjectsOfKey, suggests } from './vocabulary';

/** A step leads to its header, and that to its job. */
const MAX_KEYS_IN_A_ROW = 2;
const MAX_JOINS = 6;
/** How many tables are tried for a key that is not declared. */
const MAX_TABLES_PER_KEY = 3;
/** The share of a key's values that the other table must hold. Jobs are deleted while their runs stay. */
const MIN_SHARE_FOUND = 0.6;

/** Adds the columns of the tables that the sample's keys lead to, each lined up with the sample's rows. */
export async function withJoinedColumns(
  database: Database,
  sample: TableSample,
  tables: CatalogTable[],
): Promise<TableSample> {
  const columns = [...sample.columns];
  const joined = new Set([sample.table]);
  let keys = sample.columns;
  for (let depth = 0; depth < MAX_KEYS_IN_A_ROW; depth++) {
    const added: SampledColumn[] = [];
    for (const key of keys.filter((each) => !suggests(each, 'circumstance') || suggests(each, 'job', 'result'))) {
      const owner = tables.find(({ name }) => name === (key.join?.table ?? sample.table));
      for (const target of owner ? findKeyTargets(key, owner, tables) : []) {
        if (joined.has(target.table.name) || joined.size > MAX_JOINS) continue;
        const found = await readJoinedColumns(database, key, target, `j${joined.size}`);
        if (!found) continue;
        joined.add(target.table.name);
        added.push(...found);
        break;
      }
    }
    columns.push(...added);
    keys = added;
  }
  return { ...sample, columns };
}

interface KeyTarget {
  table: CatalogTable;
  column: string;
  isDeclared: boolean;
}

const lettersOf = (name: string) => wordsOf(name).replaceAll(' ', '');

const withoutShortPrefix = (name: string) => wordsOf(name).replace(/^ [a-z]{1,3}(?= \S+ \S)/, '');

const spellingsOf = (name: string) => ({ words: wordsOf(name), letters: lettersOf(name) });

const holdsRuns = ({ columns, timeColumns }: CatalogTable) =>
  timeColumns.length > 1 || columns.some((name) => suggests({ words: wordsOf(name) }, 'result', 'success', 'exitCode'));

/** Where a column may lead: as declared, or else to a table whose first column has its name, or is the `id` of it. */
function findKeyTargets(key: SampledColumn, owner: CatalogTable, tables: CatalogTable[]): KeyTarget[] {
  const declared = owner.foreignKeys.filter(({ column }) => column === key.name);
  if (declared.length > 0) {
    return declared.flatMap(({ table: other, key: column }) =>
      tables.filter(({ name }) => name === other).map((table) => ({ table, column, isDeclared: true })),
    );
  }
  const values = distinctValues(key);
  if (values.length === 0 || !(suggests(key, 'id') || key.type === 'number')) return [];

  const name = key.name.toLowerCase();
  const mayBeOwnId = values.length === key.values.length && key.name === owner.columns[0];
  // A column that was added later may lack the prefix of the others.
  const alike = owner.columns.filter((each) => each[0] === key.name[0]);
  const prefix = alike.length > owner.columns.length * 0.7 ? sharedPrefixOf(alike) : sharedPrefixOf(owner.columns);
  const subjects = [name, name.slice(prefix.length), withoutShortPrefix(key.name)]
    .map(lettersOf)
    .flatMap(subjectsOfKey);
  const isNamedAfterKey = ({ table }: CatalogTable) => {
    const { words, letters } = spellingsOf(table);
    if (letters.length > 3 && subjects.some((each) => each.endsWith(letters))) return true;
    // Two Latin letters occur in too many words.
    return subjects.some((each) => (/^[a-z]{1,2}$/.test(each) ? words.includes(` ${each} `) : letters.includes(each)));
  };
  const closeness = (table: CatalogTable) =>
    (table.schema === owner.schema ? 0 : 1000) + (isNamedAfterKey(table) ? 0 : 100) + table.table.length;
  return tables
    .filter((table) => {
      const first = table.columns[0]?.toLowerCase();
      if (table === owner || table.isView || name === 'id') return false;
      // A row's own key may be that of its job or its header too. A table that is named after this one holds its details.
      if (mayBeOwnId && (!isNamedAfterKey(table) || table.table.includes(owner.table))) return false;
      if (first === name) return table.schema === owner.schema || isNamedAfterKey(table);
      // A table that has this key beside its own refers to the same thing, and is not that thing.
      return (
        (first === 'id' || first === 'code') &&
        !(mayBeOwnId && isNamedAfterKey(owner) && holdsRuns(table)) &&
        !table.columns.includes(key.name) &&
        isNamedAfterKey(table)
      );
    })
    .toSorted((a, b) => closeness(a) - closeness(b))
    .slice(0, MAX_TABLES_PER_KEY)
    .map((table) => ({ table, column: table.columns[0] ?? '', isDeclared: false }));
}

/** The other table's columns, if each of the key's values finds at most one row there, and most find one. */
async function readJoinedColumns(
  database: Database,
  key: SampledColumn,
  { table, column, isDeclared }: KeyTarget,
  alias: string,
): Promise<SampledColumn[] | undefined> {
  const sampler = await TableSampler.open(database, table);
  const type = sampler.typeOf(column);
  if (!type || (type !== key.type && !(isText(key) && isText({ name: column, type })))) return undefined;
  if (type === 'other' && !isDeclared && !distinctValues(key).every((value) => /^[\da-f-]{36}$/.test(value)))
    return undefined;
  const wanted = distinctValues(key);
  const other = await sampler.readByKey(alias, column, wanted);
  const otherKey = other.columns.find(({ name }) => name === column);
  const rowOf = new Map(otherKey?.values.map((value, row) => [value, row]));
  if (!otherKey || rowOf.size < other.rows.length) return undefined;
  if (!isDeclared && shareOf(wanted, (value) => rowOf.has(value)) < MIN_SHARE_FOUND) return undefined;

  const { dialect } = database;
  // Padded text equals only text that is padded too.
  const side = (each: SampledColumn) => (each.type === 'char' && type !== key.type ? `rtrim(${each.sql})` : each.sql);
  const join: JoinedTable = {
    table: table.name,
    alias,
    column,
    on: `${formatTableForSelect(table.name, dialect)} ${alias} on ${side(otherKey)} = ${side(key)}`,
    key,
  };
  return other.columns
    .filter((each) => each !== otherKey)
    .map((each) => ({
      ...each,
      join,
      inKey: false,
      // A bare `name` or `code` is that of what the key stands for.
      words: /^ (name|nm|title|label|code|description) $/.test(each.words)
        ? `${wordsOf(key.name).replace(/ (id|no|key) /, ' ')}${each.words.slice(1)}`
        : each.words,
      values: key.values.map((value) => (value === null ? null : (each.values[rowOf.get(value) ?? -1] ?? null))),
    }));
}

import { groupBy } from '../../../core/collections';
import { readTableFacts, readWriteConstraints } from '../../../db/catalog-facts';
import type { Database } from '../../../db/database';
import { isTimeType, type Column, type Dialect } from '../../../db/dialect';
import { quoteConfiguredName, quoteIdentifier } from '../../../db/names';
import { fetchFirstClause, joinSql, rawSql, splitIntoBatches, sql, type Sql } from '../../../db/sql';
import { wordsOf } from '../words';
import type { CatalogTable } from './catalog';
import { formatNameForSelect, isText, type SampledColumn, type TableSample } from './columns';
import { suggests } from './vocabulary';

export const MAX_SAMPLE_ROWS = 3000;
/** A comment up to this length is the column's name in words, as is the habit in Korea and Japan. */
const MAX_LOGICAL_NAME_LENGTH = 24;
/** Up to four words in Latin letters take more room, and are a name too. */
const LATIN_NAME = /^[a-z]+( [a-z]+){0,3}$/i;

/** Reads some rows of a table. It never scans: rows are the newest by an index, or else the first that come. */
export class TableSampler {
  private constructor(
    private readonly database: Database,
    private readonly table: Pick<CatalogTable, 'name'> & Partial<CatalogTable>,
    private readonly columns: Column[],
    private readonly uniqueKeys: string[][],
    /** The columns with which an index begins. */
    private readonly indexed: string[],
  ) {}

  static async open(database: Database, table: TableSampler['table']): Promise<TableSampler> {
    const { dialect } = database;
    const columns = await database.describeColumns(quoteConfiguredName(table.name, dialect));
    const [rules, facts] = await Promise.all([
      readWriteConstraints(database, table.name),
      readTableFacts(database, table.name),
    ]);
    const keys = groupBy(
      rules.filter(([kind]) => kind === 'key'),
      ([, , index]) => index,
    );
    return new TableSampler(
      database,
      table,
      columns.filter((column) => dialect.discovery.readsAsText(column)),
      [...keys.values()].map((key) => key.map(([, column]) => String(column))),
      facts.flatMap(([kind, column]) => (kind === 'index' || kind === 'unique' ? String(column) : [])),
    );
  }

  async readNewest(alias: string): Promise<TableSample> {
    const isSerial = ({ name, type }: Column) =>
      type === 'number' && this.uniqueKeys.some((key) => key.join() === name);
    const indexed = this.columns.filter(({ name }) => this.indexed.includes(name));
    const order = indexed.find(isSerial);
    const first = await this.read(alias, order ? sql`${newestFirstSql(order)}` : rawSql(''));
    const time = indexed.find(({ type }) => isTimeType(type));
    // Ordering by a time leaves out the rows that lack it, so a table that fits in the sample is read without.
    return time && !order && first.rows.length === MAX_SAMPLE_ROWS ? this.read(alias, newestFirstSql(time)) : first;
  }

  /** The rows whose `column` holds one of `values`, if an index can find them. Otherwise the newest rows. */
  readByKey(alias: string, column: string, values: string[]): Promise<TableSample> {
    const { type, variety } = this.columns.find(({ name }) => name === column) ?? {};
    if (!type || !this.indexed.includes(column) || values.length === 0) return this.readNewest(alias);
    const { dialect } = this.database;
    // Oracle takes at most 1,000 values in one list.
    const lists = splitIntoBatches(values, 1000).map(
      (batch) =>
        sql`${quoteIdentifier(column)} in (${joinSql(batch.map((value) => dialect.fromText(value, type, undefined, variety)))})`,
    );
    return this.read(alias, sql`where ${joinSql(lists, ' or ')}`);
  }

  typeOf(column: string): Column['type'] | undefined {
    return this.columns.find(({ name }) => name === column)?.type;
  }

  private async read(alias: string, rest: Sql): Promise<TableSample> {
    const { database, table, columns } = this;
    const { dialect } = database;
    const messages = columns.filter((column) => isText(column) && suggests({ words: wordsOf(column.name) }, 'message'));
    const texts = [
      ...columns.map((column) => shortTextSql(column, dialect)),
      ...messages.map((column) => tailSql(column, dialect)),
    ].map((text, at) => sql`${text} ${rawSql(`c${at}`)}`);
    const from = quoteConfiguredName(table.name, dialect);
    const rows =
      columns.length === 0
        ? []
        : await database.query(
            sql`select ${joinSql(texts)} from ${from} t ${rest} ${fetchFirstClause(MAX_SAMPLE_ROWS)}`,
          );
    const prefix = sharedPrefixOf(columns.map(({ name }) => name));
    const isGlued = columns.every(({ name }) => /^([a-z]+|[A-Z]+)$/.test(name));
    return {
      table: table.name,
      words: wordsWithComment(table.table ?? table.name, table.comments?.get('')),
      rows: rows.map((_, row) => row),
      columns: columns.map((column, at): SampledColumn => {
        const comment = table.comments?.get(column.name);
        const name =
          prefix.length === 3 && column.name.startsWith(prefix) ? column.name.replace(prefix, '$& ') : column.name;
        return {
          ...column,
          comment,
          words: wordsWithComment(isGlued ? `${name} ${ungluedWordsOf(column, prefix)}` : name, comment),
          sql: `${alias}.${formatNameForSelect([column.name], dialect)}`,
          values: rows.map((row) => row[at]?.trim() || null),
          tails: messages.includes(column)
            ? rows.map((row) => row[columns.length + messages.indexOf(column)] ?? null)
            : undefined,
          inKey: this.uniqueKeys.some((key) => key.includes(column.name)),
        };
      }),
    };
  }
}

function newestFirstSql({ name }: Column): Sql {
  return sql`where ${quoteIdentifier(name)} is not null order by ${quoteIdentifier(name)} desc`;
}

function shortTextSql({ name, type }: Column, dialect: Dialect): Sql {
  return sql`substr(${dialect.toText(quoteIdentifier(name), type)}, 1, 100)`;
}

/** A job's output tells of its result last. */
function tailSql({ name, type }: Column, dialect: Dialect): Sql {
  const text = dialect.toText(quoteIdentifier(name), type);
  return sql`case when length(${text}) > 100 then substr(${text}, greatest(length(${text}) - 299, 1)) end`;
}

/** The words of a name, followed by those of its comment's first phrase if that is short enough to be a name too. */
export function wordsWithComment(name: string, comment = ''): string {
  // What the codes mean is no part of the name: "0=failed" does not make it a flag for failures.
  const [phrase = ''] = comment.split(/[(（:：,，;；.[\n]|\w+ ?[=＝]|[=＝]|(?<![A-Za-z\d])\d\b(?=.*\d)/);
  return wordsOf(phrase.length <= MAX_LOGICAL_NAME_LENGTH || LATIN_NAME.test(phrase) ? `${name} ${phrase}` : name);
}

/** The abbreviations with which a name ends, and those that stand before them. They are too short to be sought anywhere. */
const GLUED_TIME =
  /^(.*?)(to|fro?m|fr|(?<!la)sta?|ed(?!at$)|beg|bgng|(?<![aelmps])end|hwm)??(ymdhms|ymd|dt?tm|dt|tm|ts|at)$/;
const GLUED_OTHER =
  /^(.*?)((?:sta?t?|sts|rslt)(?=cd)|scs|succ|try|tbl|svr)??(stt?s|stat|id|no|nr|sn|seq|cd|nm|yn|flg|cnt|ip|ok)$/;

/** The parts of a name whose words are glued together, as those of `ExecStDt` are once a database has folded its case. */
function ungluedWordsOf({ name, type }: Column, prefix: string): string {
  const letters = name.slice(prefix.length).toLowerCase();
  const patterns = isTimeType(type) ? [GLUED_TIME] : [GLUED_OTHER, GLUED_TIME];
  const [, ...parts] = patterns.map((pattern) => pattern.exec(letters)).find(Boolean) ?? [];
  return parts.filter(Boolean).length > 1 ? parts.join(' ') : prefix && letters;
}

/** Up to three letters that begin every column's name, as some designs mark a column's table. Empty if there are none. */
export function sharedPrefixOf(columns: string[]): string {
  const names = columns.filter((name) => name.toLowerCase() !== 'id');
  const prefixes = [3, 2, 1].map((length) => names[0]?.slice(0, length) ?? '');
  const isShared = (prefix: string) => /^[a-z\d]+_?$/i.test(prefix) && names.every((name) => name.startsWith(prefix));
  return (names.length > 2 && prefixes.find(isShared)) || '';
}

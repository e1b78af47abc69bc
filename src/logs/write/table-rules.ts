import { getOrCreate, groupBy } from '../../core/collections';
import { configError, TidemarkError } from '../../core/messages/errors';
import { buttonOrCommandName } from '../../core/messages/front-end';
import { listWithAnd } from '../../core/messages/text';
import type { RawRowValues } from '../../core/model/run';
import { Database, type Queryable } from '../../db/database';
import { isDatabaseFault } from '../../db/driver';
import { parseSqlName } from '../../db/names';
import { rawSql, sql, type SqlRow } from '../../db/sql';
import { LogTable } from '../mapping/table';

export type WritePrivilege = 'INSERT' | 'UPDATE' | 'DELETE';

export interface UniqueKey {
  name: string;
  /** A part that is an expression has the name ''. */
  columns: string[];
}

/** Why a table cannot take a writer's rows. `remedy` is the change that would let it, with no full stop. */
export interface Misfit {
  cause: string;
  remedy: string;
}

/** What a writer asks of a log's tables. The choice of a writer and the writer's own check both go by it. */
export interface WriterNeeds {
  misfit?: Misfit;
  grants: [TableWriteRules, WritePrivilege[]][];
}

/** `log` is the log's name in the config. */
export const describeMisfit = ({ cause, remedy }: Misfit, log: string): string =>
  `${cause} ${remedy}, or set "writes": "never" in logs.${log}.`;

export async function requireWriterNeeds({ misfit, grants }: WriterNeeds, log: string): Promise<void> {
  if (misfit) throw configError(describeMisfit(misfit, log));
  for (const [rules, privileges] of grants) await rules.requirePrivileges(privileges, log);
}

const rulesByTable = new WeakMap<LogTable, Promise<TableWriteRules>>();

/** The constraints, triggers and privileges that affect writes to a table, read from the database catalog. */
export class TableWriteRules {
  private constructor(
    private readonly table: LogTable,
    private readonly facts: SqlRow[],
    private readonly privileges: SqlRow[],
  ) {}

  /** The rules are read once for each description of a table. A read that fails is tried again. */
  static of(table: LogTable): Promise<TableWriteRules> {
    const rules = getOrCreate(rulesByTable, table, () => TableWriteRules.readFromCatalog(table));
    rules.catch(() => rulesByTable.delete(table));
    return rules;
  }

  private static async readFromCatalog(table: LogTable): Promise<TableWriteRules> {
    const { database, facts } = table;
    const name = parseSqlName(facts.label, database.dialect);
    const { catalog } = database.dialect;
    const read = [catalog.writeConstraintsQuery(name), catalog.writePrivilegesQuery(name)].map((each) =>
      database.query(each),
    );
    const [known = [], privileges = []] = await Promise.all(read);
    return new TableWriteRules(table, known, privileges);
  }

  /** Whether an INSERT must give the column a value. Never so if the table has a trigger, which might fill it in. */
  isRequired(column: string): boolean {
    return !this.hasCatalogFact('fills') && this.columnsWithCatalogFact('required').includes(column);
  }

  /** Names the required columns that an INSERT of `given` would leave empty. Undefined if there are none. */
  findUnfilledColumns(given: string[]): Misfit | undefined {
    const missing = this.columnsWithCatalogFact('required').filter(
      (column) => this.isRequired(column) && !given.includes(column),
    );
    if (missing.length === 0) return undefined;
    return {
      cause: `A new row of ${this.table.facts.label} needs ${listWithAnd(missing)}, for which Tidemark has no value.`,
      remedy: missing.length === 1 ? 'Give it a default' : 'Give them a default',
    };
  }

  /** Whether the table may give the column another value in each new row: from a sequence, a clock or a trigger. */
  differsByDefault(column: string): boolean {
    const kinds = ['generated', 'varies'];
    return this.hasCatalogFact('fills') || kinds.some((kind) => this.columnsWithCatalogFact(kind).includes(column));
  }

  /** Whether two new rows that agree in all else may still differ in a key, through its columns that are left `unset`. */
  keepsRowsApart(unset: string[], key: string[]): boolean {
    if (unset.some((column) => column === '' || this.differsByDefault(column))) return true;
    const nulls = unset.filter((column) => !this.columnsWithCatalogFact('constant').includes(column));
    return nulls.length >= (this.hasCatalogFact('distinct-nulls') ? 1 : key.length);
  }

  /** Whether the table has a trigger, a rule or a row security policy, any of which can change what a write does. */
  get hasWriteHooks(): boolean {
    return this.hasCatalogFact('fills') || this.hasCatalogFact('hook');
  }

  get partitionedBy(): string[] {
    return this.columnsWithCatalogFact('partition');
  }

  get isPartitioned(): boolean {
    return this.hasCatalogFact('partition');
  }

  /** Whether a unique index allows only one row for each combination of values in these columns. */
  hasUniqueIndexOn(columns: string[]): boolean {
    return this.uniqueKeys.some((key) => key.columns.every((column) => columns.includes(column)));
  }

  get uniqueKeys(): UniqueKey[] {
    const parts = this.facts.filter(([kind]) => kind === 'key');
    return [...groupBy(parts, ([, , index]) => index ?? '')].map(([name, rows]) => ({
      name,
      columns: rows.map(([, column]) => column ?? ''),
    }));
  }

  /** Removes the generated columns from a row, because an INSERT may not set them. */
  withoutGeneratedColumns(cells: RawRowValues): RawRowValues {
    const generated = this.columnsWithCatalogFact('generated');
    return Object.fromEntries(Object.entries(cells).filter(([column]) => !generated.includes(column)));
  }

  /** Names the privileges that the catalog does not show the login to hold. Undefined if it holds them all. */
  whyPrivilegesLack(privileges: WritePrivilege[]): string | undefined {
    const missing = this.missingPrivileges(privileges);
    const { database, facts } = this.table;
    return missing.length > 0 ? `${database.label} lacks ${missing.join(', ')} on ${facts.label}.` : undefined;
  }

  missingPrivileges(privileges: WritePrivilege[]): WritePrivilege[] {
    return privileges.filter((privilege) => !this.privileges.some(([held]) => held === privilege));
  }

  /** Throws unless the login holds the privileges. `log` is the log's name in the config. */
  async requirePrivileges(privileges: WritePrivilege[], log: string): Promise<void> {
    const refused: WritePrivilege[] = [];
    for (const privilege of this.missingPrivileges(privileges))
      if (await this.isPrivilegeDenied(privilege)) refused.push(privilege);
    if (refused.length === 0) return;
    const { database, facts } = this.table;
    throw new TidemarkError(
      'database',
      `${database.label} lacks ${refused.join(', ')} on ${facts.label}, so nothing was written. Ask the owner for the grants that ${buttonOrCommandName('printSql')} lists, or set "writes": "never" in logs.${log}.`,
    );
  }

  /** Tests a privilege with a statement that touches no row, since the catalog does not show every kind of grant. */
  private async isPrivilegeDenied(privilege: WritePrivilege): Promise<boolean> {
    const { database, storedTable, fields } = this.table;
    const { ref } = fields.status ?? fields.end ?? this.table.mapped.at(-1) ?? { ref: rawSql('') };
    const statements = {
      INSERT: sql`insert into ${storedTable} (${ref}) select ${ref} from ${storedTable} where 1 = 0`,
      UPDATE: sql`update ${storedTable} set ${ref} = ${ref} where 1 = 0`,
      DELETE: sql`delete from ${storedTable} where 1 = 0`,
    };
    try {
      await runAndRollBack(database, (transaction) => transaction.execute(statements[privilege]));
      return false;
    } catch (error) {
      if (isDatabaseFault(error, 'privilege', 'missing-table')) return true;
      throw error;
    }
  }

  private hasCatalogFact(kind: string): boolean {
    return this.facts.some(([each]) => each === kind);
  }

  private columnsWithCatalogFact(kind: string): string[] {
    return this.facts.flatMap(([each, column]) => (each === kind && column) || []);
  }
}

/** Runs statements in a transaction that is always rolled back. */
export async function runAndRollBack(
  database: Database,
  work: (transaction: Queryable) => Promise<unknown>,
): Promise<void> {
  const rollBack = new Error('The rehearsal is over.');
  await database
    .transaction((transaction) => work(transaction).then(() => Promise.reject(rollBack)))
    .catch((error: unknown) => (error === rollBack ? undefined : Promise.reject(error)));
}

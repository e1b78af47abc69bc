import type { SqlJobConfig } from '../../config/job-schema';
import { configError } from '../../core/messages/errors';
import type { Interval } from '../../core/time/interval';
import { firstLine, formatRowCount } from '../../core/messages/text';
import { DatabaseClock } from '../../db/clock';
import type { Database, Transaction } from '../../db/database';
import { DatabaseError } from '../../db/driver';
import { ScriptError, type ScriptSyntax } from '../../db/script';
import { rawSql, type Sql } from '../../db/sql';
import { checkSourceComplete, addStandbyLagToClock } from '../../db/standby';
import type { TimeColumnConfig } from '../../db/time-column';
import type { Job, JobDefinition, JobResult, JobRunContext, JobEnvironment, JobSource } from '../job';
import { splitIntoPeriods } from '../periods';
import { isTimeColumn, readSourceTraits } from '../source-inspection';
import { boundsConventionsOf } from './comparisons';
import { bindStatement, parseScript, type JobStatement } from './script';
import { readSqlFile } from './source';

export function defineSqlJob(config: SqlJobConfig, setting: JobEnvironment): JobDefinition {
  return {
    label: 'SQL',
    clock: clockForOtherConnection(config, setting),
    logsItself: config.logsItself ?? false,
    connections: [{ name: config.connection, writes: true }],
    atomic: commitsWithLogRow(config, setting),
    source: describeSqlJobSource(config, setting),
    // What a scheduler loads on the job's behalf is outside the job's transaction.
    rollsBack: config.transaction !== false && !config.logsItself,
    repeatable: config.repeatable ?? false,
    rewindable: config.repeatable ?? false,
    create: () => createSqlJob(config, setting),
    async checkWithoutRunning(hasWindows) {
      if (!hasWindows || config.logsItself || (await createSqlJob(config, setting)).needsWindow) return [];
      return ['Its SQL uses neither :start nor :end, so every window loads the same rows. Add them.'];
    },
  };
}

/** Whether the job runs in the transaction in which Tidemark writes its done row. Any other job commits on its own. */
const commitsWithLogRow = ({ transaction, logsItself, connection }: SqlJobConfig, setting: JobEnvironment) =>
  transaction !== false && !logsItself && setting.database(connection) === setting.database();

function describeSqlJobSource(config: SqlJobConfig, setting: JobEnvironment): JobSource {
  const [database, { folder }] = [setting.database(config.connection), setting];
  const statements = async () =>
    parseScript(await readSqlText(config, folder), database.dialect.syntax, config.transaction !== false);
  return {
    database,
    async readTraits() {
      const text = await readSqlText(config, folder);
      const traits = await readSourceTraits(database, text);
      // If the job itself refreshes the materialized view that it reads, waiting for a refresh would never end.
      return { ...traits, copy: traits.copy && !/\brefresh\b/i.test(text) };
    },
    readBoundsConventions: async () => conventionsOfScript(await statements()),
    async timeColumns() {
      const compared = (await statements()).flatMap(({ comparisons }) => comparisons);
      const named = compared.flatMap(({ column, tables }) => tables.map((table) => ({ table, column })));
      const found: TimeColumnConfig[] = [];
      for (const each of new Map(named.map((one) => [JSON.stringify(one), one])).values())
        if (await isTimeColumn(database, each))
          found.push({ ...each, timeZone: await setting.timeZoneFor?.(database) });
      return found;
    },
  };
}

const readSqlText = async ({ file, sql = '' }: SqlJobConfig, folder: string) =>
  file === undefined ? sql : readSqlFile(file, folder);

/**
 * Returns a clock that reads the log database's time and, if the job's own database is a standby, its replication lag.
 * Undefined if the job uses the same connection as the log table.
 */
function clockForOtherConnection({ connection }: SqlJobConfig, setting: JobEnvironment): JobDefinition['clock'] {
  const [own, logs] = [setting.database(connection), setting.database()];
  if (own === logs) return undefined;
  return setting.getOrCreateShared(`sql clock ${connection}`, () => ({
    read: async () =>
      addStandbyLagToClock(await new DatabaseClock(logs, await setting.timeZoneFor?.(logs)).read(), own),
  }));
}

/** A job's parsed SQL. */
interface ParsedSqlScript {
  database: Database;
  statements: JobStatement[];
  /** The file or the config key that holds the SQL, for messages. */
  origin: string;
  inTransaction: boolean;
}

const bindsWindowBounds = ({ binds }: JobStatement) => binds.some((bind) => bind !== 'session');

const boundsUsedBy = (statements: JobStatement[]) =>
  statements.flatMap(({ binds }) => binds.filter((bind) => bind !== 'session'));

const conventionsOfScript = (statements: JobStatement[]) =>
  boundsConventionsOf(
    statements.flatMap(({ comparisons }) => comparisons),
    boundsUsedBy(statements).length,
  );

/**
 * Whether a script uses just one of :start and :end to pick a single period, as `day = :start` does. False for a range
 * such as `created >= :start`, which covers a window of any length.
 */
const loadsOnePeriod = (statements: JobStatement[]) =>
  new Set(boundsUsedBy(statements)).size === 1 && conventionsOfScript(statements).length === 0;

/** Splits a window into periods (say, days) if the script loads only one period per run. Otherwise keeps it whole. */
const splitWindowForScript = async ({ statements }: ParsedSqlScript, setting: JobEnvironment, window: Interval) =>
  loadsOnePeriod(statements) ? splitIntoPeriods(window, setting) : [window];

async function createSqlJob(config: SqlJobConfig, setting: JobEnvironment): Promise<Job> {
  const database = setting.database(config.connection);
  const { dialect } = database;
  const text = await readSqlText(config, setting.folder);
  const origin = config.file ?? `logs.${setting.log}.sessions.${setting.session}`;
  const inTransaction = config.transaction !== false;
  const statements = parseJobSql(text, origin, dialect.syntax, inTransaction);
  const script = { database, statements, origin, inTransaction };

  let restore: Sql | undefined;
  async function runAndRestore(run: JobRunContext, transaction: Transaction): Promise<JobResult> {
    if (dialect.restoreSettingsQuery)
      restore ??= rawSql(String((await transaction.query(dialect.restoreSettingsQuery))[0]?.[0]));
    const result = await runScript(script, setting, run, transaction);
    if (restore) {
      await transaction
        .runJob(restore, run.signal)
        .catch((error: unknown) => rethrowWithLocation(error, `At the end of ${origin}.`));
    }
    return result;
  }

  const common = {
    description: text.replace(/\r\n?/g, '\n').trim(),
    repeatable: config.repeatable ?? false,
    needsWindow: statements.some(bindsWindowBounds),
    loadsOnePeriod: loadsOnePeriod(statements),
  };
  const clock = clockForOtherConnection(config, setting);
  const preflight = async (windows: readonly Interval[]) => {
    for (const window of windows) await splitWindowForScript(script, setting, window);
    return clock ? checkSourceComplete(await clock.read(), windows) : [];
  };
  if (commitsWithLogRow(config, setting)) return { ...common, atomic: true, preflight, run: runAndRestore };
  async function run(each: JobRunContext): Promise<JobResult> {
    if (each.window) await preflight([each.window]);
    return inTransaction
      ? database.withStandaloneTransaction((transaction) => runAndRestore(each, transaction))
      : database.withAutocommitConnection((connection) => runScript(script, setting, each, connection));
  }
  return { ...common, atomic: false, preflight, run };
}

async function runScript(
  script: ParsedSqlScript,
  setting: JobEnvironment,
  run: JobRunContext,
  connection: Transaction,
): Promise<JobResult> {
  let total: number | undefined;
  for (const window of run.window ? await splitWindowForScript(script, setting, run.window) : [undefined]) {
    const { rows } = await runStatements(script, setting, { ...run, window }, connection);
    if (rows !== undefined) total = (total ?? 0) + rows;
  }
  return total === undefined ? {} : { rows: total };
}

async function runStatements(
  { database, statements, origin, inTransaction }: ParsedSqlScript,
  setting: JobEnvironment,
  { window, signal, output }: JobRunContext,
  connection: Transaction,
): Promise<JobResult> {
  const { dialect } = database;
  const bounded = statements.find(bindsWindowBounds);
  if (bounded && !window) {
    const reason = `:start and :end have no value, since the runs of ${setting.session} have no window. Remove them.`;
    throw configError(`Line ${bounded.line} of ${origin}: ${reason}`);
  }
  await dialect.setSessionTimeZone(
    (each) => connection.query(each),
    await setting.timeZoneFor?.(database),
    inTransaction,
  );
  let rows: number | undefined;
  for (const [index, statement] of statements.entries()) {
    const location = `In statement ${index + 1} of ${statements.length}, at line ${statement.line} of ${origin}: ${statementPreview(statement)}`;
    const { count } = await connection
      .runJob(bindStatement(statement, dialect.syntax, setting.session, window), signal)
      .catch((error: unknown) => rethrowWithLocation(error, location));
    if (count !== undefined) rows = (rows ?? 0) + count;
    const result = count === undefined ? 'done' : formatRowCount(count);
    output(`${statementPreview(statement)}: ${result}\n`);
  }
  return rows === undefined ? {} : { rows };
}

function parseJobSql(text: string, origin: string, syntax: ScriptSyntax, inTransaction: boolean): JobStatement[] {
  try {
    const statements = parseScript(text, syntax, inTransaction);
    if (statements.length === 0) throw configError(`There is no statement in ${origin}. Write one.`);
    return statements;
  } catch (error) {
    if (error instanceof ScriptError) throw configError(`Line ${error.line} of ${origin}: ${error.message}`);
    throw error;
  }
}

function statementPreview({ parts, binds }: JobStatement): string {
  return firstLine(
    parts.reduce((text, part, at) => `${text}:${binds[at - 1]}${part}`),
    80,
  );
}

/**
 * Rethrows a database error with the failing statement's location appended as a new line. The cause stays on the first
 * line, which is all that a list of errors shows.
 */
function rethrowWithLocation(error: unknown, location: string): never {
  if (!(error instanceof DatabaseError)) throw error;
  throw new DatabaseError(error.fault, `${error.message}\n${location}`, { cause: error });
}

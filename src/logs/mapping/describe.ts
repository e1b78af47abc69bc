import { adviceTo } from '../../core/messages/advice';
import { configError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { joinSentences } from '../../core/messages/text';
import type { Clock } from '../../core/time/clock';
import { readTableFacts } from '../../db/catalog-facts';
import { DatabaseClock } from '../../db/clock';
import { isTimeType, type Column, type Dialect } from '../../db/dialect';
import { isDatabaseFault } from '../../db/driver';
import { nestedColumnsSql, parseSqlName } from '../../db/names';
import { sql } from '../../db/sql';
import { readColumnByteLimits } from '../../db/text-size';
import { plainRunLogShape } from '../read/runs';
import { matchStatusCodes, type StatusCodeFindings } from './codes';
import { LogColumn } from './column';
import { BOUND_FIELDS, LOG_FIELDS, TIME_FIELDS, type ColumnSettings, type LogField } from './fields';
import { refuseIdWatermark } from './id-watermark';
import { openRowSource } from './row-source';
import { LogTable, type LogSource } from './table';
import type { LogTableMetadata } from './table-sql';

export interface LogTables extends Partial<StatusCodeFindings> {
  /** The log table. An event log has two tables; this is the one that holds each session's latest run. */
  main: LogTable;
  /** An event log's table of past runs. */
  runs?: LogTable;
}

/**
 * Checks a log's settings against its real tables. Throws an error that names any table or column that does not fit.
 */
export async function describeLogTables(source: LogSource): Promise<LogTables> {
  const { layout } = source;
  const facts = await describeTable(source, layout.table);
  const { status, ...doubts } = await matchStatusCodes(new LogTable(source, facts), source.name, source.seenCodes);
  const table = (each: LogTableMetadata) => new LogTable({ ...source, layout: { ...layout, status } }, each);
  const runs = layout.runsTable ? table(await describeTable(source, layout.runsTable, true)) : undefined;
  return { main: openMainTable({ ...source, layout: { ...layout, status } }, facts), runs, ...doubts };
}

function openMainTable(source: LogSource, facts: LogTableMetadata): LogTable {
  const { layout } = source;
  const { period } = facts.fields;
  if (layout.shape.deriveColumns) return new LogTable(source, layout.shape.deriveColumns(new LogTable(source, facts)));
  if (!period || !layout.columns.period?.nullable) return new LogTable(source, facts);
  const allRuns = new LogTable({ ...source, layout: { ...layout, shape: plainRunLogShape } }, facts);
  const from = sql`(select * from ${facts.from} t where ${period.ref} is not null)`;
  return new LogTable(source, { ...facts, from }, allRuns);
}

async function describeTable(source: LogSource, table: string | undefined, isRuns = false): Promise<LogTableMetadata> {
  const { name, database, layout, zone } = source;
  const { dialect } = database;
  const label = table ?? `logs.${name}.select`;
  const { base, hasRolledOver } = await openRowSource(database, { table, select: layout.select });
  const open = async () => {
    const from = layout.view ? sql`(${await layout.view(base, database)})` : base;
    return { from, described: await readColumnByteLimits(database, table, await database.describeColumns(from)) };
  };
  const { from, described } = await open().catch((error: unknown) => {
    if (!table || !isDatabaseFault(error, 'missing-table')) throw error;
    const key = isRuns ? 'runsTable' : 'table';
    const advice = layout.product ? adviceTo.checkTable(key, name) : adviceTo.checkOrCreateTable(key, name);
    throw configError(
      joinSentences(
        t('{database} has no table {table} that this user can see.', { database: database.label, table }),
        advice,
      ),
      layout.product ? 'editLog' : ['setUpTables', 'editLog'],
    );
  });

  for (const wanted of [layout.columns.watermark, layout.columns.end]) {
    const column = wanted && !wanted.format && findColumn(described, wanted.name, dialect);
    if (column && !isTimeType(column.type))
      await refuseIdWatermark(database, from, new LogColumn(column, dialect, zone), label);
  }
  const hasUtcText = Object.values(layout.columns).some(({ format }) => format?.utcSuffix);
  const clock = hasUtcText ? await new DatabaseClock(database, zone).read() : undefined;
  const fields = mapFieldsToColumns({ ...source, clock }, label, described, isRuns);
  const { start, end } = fields;
  if (start && end && isTimeType(start.type) !== isTimeType(end.type)) {
    throw configError(
      t(
        'Of {startColumn} and {endColumn}, only one is stored as a time, so they cannot be compared. Read {table} through a "select" that converts the other.',
        { startColumn: start.name, endColumn: end.name, table: label },
      ),
      { setting: 'table' },
    );
  }
  const facts = table ? await readTableFacts(database, table) : [];
  const holds = (kind: string, field: LogField) =>
    facts.some((fact) => fact[0] === kind && fact[1] === fields[field]?.name);
  const generated = facts.flatMap(([kind, column]) => (kind === 'generated' ? column : []));
  return {
    label,
    identity: facts.find(([kind]) => kind === 'name')?.[1] ?? table ?? layout.select ?? '',
    from,
    base,
    hasRolledOver,
    nestedColumns: nestedColumnsSql(described),
    fields,
    columns: described.flatMap(
      (column) =>
        Object.values(fields).find((each) => each.name === column.name) ??
        (generated.includes(column.name) ? [] : new LogColumn(column, dialect, zone)),
    ),
    isTable: table !== undefined && !layout.view && !facts.some(([kind]) => kind === 'view'),
    indexedBySession: holds('index', 'session') || holds('unique', 'session'),
    uniqueRunId: holds('unique', 'runId'),
    catalog: await layout.openCatalog?.(database, zone),
  };
}

/** Finds the table's column for each field that the settings map. Throws if a required column is missing. */
function mapFieldsToColumns(
  source: LogSource & { clock?: Clock },
  label: string,
  described: Column[],
  isRuns: boolean,
): LogTableMetadata['fields'] {
  const { name, database, layout, zone } = source;
  const { dialect } = database;
  const fields: Partial<Record<LogField, LogColumn>> = {};
  for (const field of [...LOG_FIELDS, 'runType' as const]) {
    const wanted = layout.columns[field];
    if (!wanted) continue;
    const stored = parseSqlName(wanted.name, dialect).join('.');
    const column = findColumn(described, wanted.name, dialect);
    if (column?.fetchOnly) {
      if (wanted.optional) continue;
      throw configError(
        t(
          '{column} of {table} is a LONG, which Oracle can neither search nor shorten, so it cannot be the log\'s "{field}". Map another column or none, or ask the table\'s owner to make it a CLOB.',
          { column: column.name, table: label, field },
        ),
        'editLog',
      );
    }
    if (column)
      fields[field] = TIME_FIELDS.has(field)
        ? createTimeColumn(source, column, wanted, field)
        : new LogColumn({ ...column, prose: field === 'message' }, dialect, zone);
    else if (!wanted.optional && !(isRuns && field === 'title')) {
      const present = described.map((each) => each.name).join(', ');
      const advice = adviceTo.chooseColumn(field, name);
      throw configError(
        joinSentences(
          t('{table} has no column {column}. It has: {columns}.', { table: label, column: stored, columns: present }),
          advice,
        ),
        'editLog',
      );
    }
  }
  return fields;
}

/** The column that SQL would find under `name` or, failing that, the only one that differs in letter case alone. */
function findColumn(described: Column[], name: string, dialect: Dialect): Column | undefined {
  const stored = parseSqlName(name, dialect).join('.');
  const alike = described.filter((each) => each.name.toLowerCase() === name.toLowerCase());
  return described.find((each) => each.name === stored) ?? (alike.length === 1 ? alike[0] : undefined);
}

function createTimeColumn(
  { name, database, zone, layout, clock }: LogSource & { clock?: Clock },
  column: Column,
  wanted: ColumnSettings,
  field: LogField,
): LogColumn {
  const native = isTimeType(column.type);
  const actual = native ? column.type : 'text';
  if (wanted.type && wanted.type !== actual && actual !== 'datetime') {
    throw configError(adviceTo.correctColumnType(column.name, actual, field, name, wanted.type), {
      setting: 'columns',
    });
  }
  if (!native && !wanted.format) {
    const example = `{ "name": "${wanted.name}", "format": "yyyy-MM-dd HH:mm:ss" }`;
    throw configError(
      joinSentences(
        t('{column} is not a date or a timestamp.', { column: column.name }),
        adviceTo.giveColumnFormat(field, name, example),
      ),
      'editLog',
    );
  }
  const format = native ? undefined : wanted.format;
  const holdsBounds = BOUND_FIELDS.some((each) => each === field);
  return new LogColumn(column, database.dialect, zone, {
    format,
    localClock: format?.utcSuffix ? clock : undefined,
    holdsBounds,
    holdsLastLoaded: layout.bounds === '(]' && holdsBounds && field !== 'period',
  });
}

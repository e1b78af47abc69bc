import { PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { LoadJobConfig } from '../../../config/job-schema';
import type { VerifySide } from '../../../config/session-schema';
import { abortReason, badConfig, TidemarkError } from '../../../core/errors';
import type { Interval } from '../../../core/interval';
import { numeral, plural } from '../../../core/text';
import type { Transaction } from '../../../db/database';
import { isTimeType } from '../../../db/dialect';
import type { RowFormat } from '../../../db/driver';
import { parseName, quote, sqlName } from '../../../db/names';
import { fetchFirst, join, sql } from '../../../db/sql';
import { findTimeColumn, type TimeColumn } from '../../../db/time-column';
import type { JobSetting } from '../../job';
import type { Target, Writer } from '../target';
import { binaryValues, keyOf, pairColumns, type Pair, type Route } from './columns';
import { fitCheck, limitOf } from './fit';

/** A table, on the source's database or on another. */
export function tableTarget(config: LoadJobConfig, table: string, setting: JobSetting): Target {
  const { connection, mode = 'append', key = [] } = config.to;
  const route = { config, table, from: setting.database(config.from.connection), to: setting.database(connection) };
  const { from } = config;
  return {
    describe(source) {
      const target = route.to.label;
      if (mode === 'replace')
        return `Copy ${from.table} on ${source}, by ${from.column}, to ${table} on ${target}, in place of the window's rows`;
      if (mode === 'merge')
        return `Copy ${from.table} on ${source}, by ${from.column}, to ${table} on ${target}, merged by ${key.join(', ')}`;
      return `Copy ${from.table} on ${source}, by ${from.column}, to ${table} on ${target}, appended`;
    },
    connections: [{ name: connection, writes: true }],
    atomic: route.to === setting.database(),
    repeatable: mode !== 'append',
    rewindable: mode !== 'append',
    counted: countedSide(config, table),
    open: () => tableWriter(route),
  };
}

/** The target can be counted if the source's column arrives there as it is. */
function countedSide(
  { from, to, columns = [from.column], cast }: LoadJobConfig,
  table: string,
): VerifySide | undefined {
  const own = columns
    .map((each) => (typeof each === 'string' ? { name: each } : each))
    .find(({ name }) => name.toLowerCase() === from.column.toLowerCase());
  const general = from.format ? undefined : cast?.timestamp;
  if (!own || (own.cast ?? general ?? 'text') !== 'text') return undefined;
  return { ...from, connection: to.connection, table, column: own.as ? quote(own.as).parts.join('') : own.name };
}

/** What one window needs to know of the two tables. */
interface Fitting {
  pairs: Pair[];
  key: Pair[];
  /** The target's copy of the source's time column, in the modes that need it. */
  time?: TimeColumn;
}

export function tableWriter(route: Route): Writer {
  const { config, table, from, to } = route;
  const { mode = 'append' } = config.to;
  const name = sqlName(table, to.dialect);

  async function fit(source: TimeColumn): Promise<Fitting> {
    const pairs = await pairColumns(route, source.columns);
    await refuseOwnSource(route);
    return {
      pairs,
      key: keyOf(route, pairs),
      time: mode === 'append' ? undefined : await targetTime(route, source, pairs),
    };
  }

  return {
    check: async (source) => (await fit(source)).time?.warnings ?? [],

    async write(source, { window, signal, output }, given) {
      const fitting = await fit(source);
      const { time } = fitting;
      async function write(transaction: Transaction) {
        if (time && mode === 'replace') {
          const { count = 0 } = await transaction.runJob(sql`delete from ${name} where ${time.within(window)}`, signal);
          output(plural(count, `1 row deleted from ${table}\n`, (n) => `${n} rows deleted from ${table}\n`));
        }
        return transfer(route, fitting, source, window, transaction, signal);
      }
      const rows = await (given ? write(given) : to.loneTransaction(write));
      output(
        plural(
          rows,
          `1 row copied from ${from.label} to ${table}\n`,
          (n) => `${n} rows copied from ${from.label} to ${table}\n`,
        ),
      );
      return { rows, notes: time?.warnings ?? [] };
    },
  };
}

/** Each window would double the source's rows, or delete them. */
async function refuseOwnSource({ config, table, from, to }: Route): Promise<void> {
  if (from.place !== to.place) return;
  const nameOn = async (database: Route['to'], name: string) => {
    const facts = await database.query(database.dialect.catalog.tableFacts(parseName(name, database.dialect)));
    return facts.find(([kind]) => kind === 'name')?.[1] ?? name;
  };
  if ((await nameOn(from, config.from.table)) !== (await nameOn(to, table))) return;
  throw badConfig(`${table} is the source of this load. Name another table or connection under "to".`);
}

async function targetTime({ config, table, from, to }: Route, source: TimeColumn, pairs: Pair[]): Promise<TimeColumn> {
  const needs = `"mode": "${config.to.mode}" compares ${source.column.name} in both tables.`;
  const pair = pairs.find(({ column }) => column === source.column);
  if (!pair) throw badConfig(`${needs} List it in "columns", with "cast": "text" to keep it exact.`);
  if (isTimeType(source.column.type) && !isTimeType(pair.target.type)) {
    throw badConfig(`${needs} Make ${pair.target.name} of ${table} a timestamp.`);
  }
  if (source.column.type === 'timestamptz' && !source.zone && from !== to) {
    throw badConfig(
      `"mode": "${config.to.mode}" compares ${source.column.name} in both tables, and the source's server does not name its zone. Set "timeZone" under "from".`,
    );
  }
  const column = quote(pair.target.name).parts.join('');
  return findTimeColumn(to, { table, column, timeZone: source.zone, format: config.from.format });
}

/**
 * Streams a window from the source into the transaction, and returns its rows. The target's stream is ended only when
 * all is known to be well. It is opened first, since a transaction that waits idly for a slow source is cut off.
 */
async function transfer(
  route: Route,
  fitting: Fitting,
  source: TimeColumn,
  window: Interval,
  transaction: Transaction,
  signal: AbortSignal,
): Promise<number> {
  const { table, from, to } = route;
  const { pairs, key, time } = fitting;
  const limits = pairs.map(({ column, target }) => ({ name: target.name, limit: limitOf(column, target) }));
  const checks = await fitCheck(table, limits);
  // The checks read CSV.
  const binary = checks.length === 0 ? binaryValues(pairs) : undefined;
  const format: RowFormat = binary ? 'binary' : 'csv';
  const query = sql`select ${join(binary ?? pairs.map(({ value }) => value))} from ${source.table} where ${source.within(window)}`;
  const destination = {
    format,
    table: sqlName(table, to.dialect),
    columns: pairs.map(({ target }) => target),
    merge:
      time && key.length > 0 ? { key: key.map(({ target }) => target.name), version: time.column.name } : undefined,
  };

  const pipe = new PassThrough().on('error', () => {});
  const failure = new AbortController();
  const stop = AbortSignal.any([signal, failure.signal]);
  async function read(): Promise<number> {
    if (key.length > 0) await checkKey(route, key, source, window, stop);
    const rows = await from.csv(
      query,
      stop,
      (data) => pipeline([data, ...checks, pipe], { end: false, signal: stop }),
      format,
    );
    pipe.end();
    return rows;
  }
  const [written = 0, rows = 0] = await Promise.all([
    transaction.load(destination, pipe, stop).catch((error: unknown) => failure.abort(error)),
    // A target that fails breaks the pipe, and its own error says why.
    read().catch((error: unknown) => (pipe.destroyed ? undefined : failure.abort(error))),
  ]);
  pipe.destroy();
  if (stop.aborted) throw signal.aborted ? abortReason(signal) : failure.signal.reason;
  if (written === rows || destination.merge) return rows;
  const cause = plural(
    written,
    `${table} took 1 row of the window's ${numeral(rows)}, so none were kept.`,
    (n) => `${table} took ${n} rows of the window's ${numeral(rows)}, so none were kept.`,
  );
  throw new TidemarkError('job-failed', `${cause} Check its triggers, or load into a plain table.`);
}

/** A row with NULL in its key would be added by every rerun, and of two equally new rows one would be lost. */
async function checkKey(
  { config, from }: Route,
  key: Pair[],
  source: TimeColumn,
  window: Interval,
  signal: AbortSignal,
): Promise<void> {
  const parts = join(key.map(({ value }, at) => sql`${value} ${quote(`k${at}`)}`));
  const names = key.map((_, at) => quote(`k${at}`));
  const query = sql`
    select ${join(names)} from (
      select ${parts}, ${quote(source.column.name)} changed from ${source.table} where ${source.within(window)}
    ) keyed group by ${join(names)}, changed
    having count(*) > 1 or ${join(
      names.map((name) => sql`${name} is null`),
      ' or ',
    )} ${fetchFirst(1)}`;
  const [row] = (await from.jobTransaction((transaction) => transaction.runJob(query, signal))).rows;
  if (!row) return;
  const spelled = key.map((pair, at) => `${pair.source.name} = ${row[at] ?? 'NULL'}`).join(', ');
  const found = row.includes(null)
    ? `${config.from.table} has a row with ${spelled}, which cannot be merged.`
    : `${config.from.table} has several rows with ${spelled} and the same ${source.column.name}, which cannot be merged.`;
  throw new TidemarkError('job-failed', `${found} Choose a "key" that tells all rows apart.`);
}

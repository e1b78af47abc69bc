import { dirname } from 'node:path';
import { addAbortSignal, type Readable } from 'node:stream';
import type { LoadJobConfig } from '../../../config/job-schema';
import { projectPath } from '../../../config/paths';
import { abortReason, messageOf, TidemarkError } from '../../../core/errors';
import { spellInterval, type Interval } from '../../../core/interval';
import { plural } from '../../../core/text';
import type { Database } from '../../../db/database';
import { join, sql, type Sql } from '../../../db/sql';
import { checkFolder } from '../../files';
import type { JobSetting } from '../../job';
import { namesBound } from '../../placeholders';
import { chooseFields, headerLine } from '../fields';
import type { Target, Writer } from '../target';
import { parsePlaces } from './place';
import { replacing } from './replace';
import type { Content, Store } from './store';

/** A CSV file for each window, on disk or in a bucket. */
export function fileTarget(config: LoadJobConfig, setting: JobSetting): Target {
  const { file, folder, mode } = config.to;
  const { table, column } = config.from;
  return {
    describe: (source) =>
      mode === 'replace'
        ? `Copy ${table} on ${source}, by ${column}, to ${file ?? folder}, in place of this job's earlier files`
        : `Copy ${table} on ${source}, by ${column}, to ${file ?? folder}`,
    connections: [],
    atomic: false,
    repeatable: true,
    // Any other target keeps the files of its earlier windows, whose bounds may differ from those of the new ones.
    rewindable: mode === 'replace' || (file !== undefined && !namesBound(file)),
    open: () => fileWriter(config, setting),
  };
}

function fileWriter(config: LoadJobConfig, setting: JobSetting): Writer {
  const { to } = config;
  const database = setting.database(config.from.connection);
  const places = parsePlaces(to, setting);
  /** Of the windows that share this, only the last one's rows are kept. */
  const spotOf = (window: Interval) => {
    const { folder, name } = places.place(window);
    return to.mode === 'replace' ? folder : folder + name;
  };
  let opened: Store | undefined;
  let last: { window: Interval; rows: number } | undefined;

  return {
    async check(source, windows) {
      chooseFields(config, source.columns, database.dialect);
      const folder = to.folder ?? dirname(to.file ?? '');
      if (!/^s3:/i.test(folder))
        checkFolder(projectPath(setting.folder, folder), 'Mend that, or change "to" in the job.');
      const lost = windows.length - new Set(windows.map(spotOf)).size;
      if (lost === 0) return [];
      const cause = `Each window replaces the one before in ${to.file ?? to.folder}, so the rows of ${lost} of these ${windows.length} windows will be gone at the end.`;
      const advice = 'To keep them all, load to a folder that keeps its files, or put {start:compact} in a file name.';
      return [`${cause} ${advice}`];
    },

    async write(source, { window, signal, output }) {
      const { folder, name } = places.place(window);
      const fields = chooseFields(config, source.columns, database.dialect);
      const query = sql`select ${join(fields.map(({ value }) => value))} from ${source.table} where ${source.within(window)}`;
      const store = (opened ??= await places.open());
      const path = folder + name;
      const write = () =>
        copy(database, query, headerLine(fields), signal, (content) => store.write(path, content, signal));
      const rows = await (
        to.mode === 'replace' ? replacing(setting, { store, folder, name, window, signal }, write) : write()
      ).catch((error: unknown) => {
        throw signal.aborted ? abortReason(signal) : writeError(error, store.spell(path));
      });
      const file = store.spell(path);
      output(plural(rows, `1 row written to ${file}\n`, (n) => `${n} rows written to ${file}\n`));

      const before = last;
      last = { window, rows };
      if (!before?.rows || before.window.end > window.start || spotOf(before.window) !== spotOf(window))
        return { rows, notes: [] };
      const span = spellInterval(before.window);
      const note = plural(
        before.rows,
        `This replaced the 1 row of ${span}.`,
        (n) => `This replaced the ${n} rows of ${span}.`,
      );
      return { rows, notes: [note] };
    },
  };
}

/** Streams the header and the rows into `write`. Returns the number of rows. */
async function copy(
  database: Database,
  query: Sql,
  header: string,
  signal: AbortSignal,
  write: (content: Content) => Promise<void>,
): Promise<number> {
  async function* content(data: Readable): AsyncGenerator<Uint8Array> {
    yield Buffer.from(header);
    yield* data;
  }
  let writing: Promise<void> | undefined;
  try {
    // The stream can fail before the store starts to read; it then throws that error to its reader.
    return await database.csv(
      query,
      signal,
      (data) => (writing = write(content(addAbortSignal(signal, data).on('error', () => {})))),
    );
  } finally {
    // After a cancel the database stops waiting, but the store must finish cleaning up before the window is freed.
    await writing?.catch(() => {});
  }
}

function writeError(cause: unknown, place: string): TidemarkError {
  if (cause instanceof TidemarkError) return cause;
  const advice = place.startsWith('s3://')
    ? 'Check the bucket, "endpoint", "region" and the AWS credentials.'
    : "Check the folder's permissions and free space, and that no other program has the file open.";
  const reason = (messageOf(cause) || String(cause)).replace(/\.$/, '');
  return new TidemarkError('job-failed', `Cannot write ${place}: ${reason}. ${advice}`, { cause });
}

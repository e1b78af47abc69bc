import { throwUsageError, requireNonEmpty } from '../../../core/messages/answers';
import { formatRowCount } from '../../../core/messages/text';
import { parseDuration } from '../../../core/time/duration';
import { DatabaseClock } from '../../../db/clock';
import type { Database } from '../../../db/database';
import { tableExists } from '../../../engine/setup/create';
import { keepsOnlyWatermark } from '../../../logs/capabilities';
import type { StatusCodeCount } from '../../../logs/mapping/discover/codes';
import { findJobDateParameters } from '../../../logs/mapping/discover/parameters';
import { countStatusCodes, readPresetColumns } from '../../../logs/mapping/discover/sample';
import {
  findLogTables,
  listTables,
  findLogByTableName,
  type CatalogTable,
  type DiscoveredLogTable,
} from '../../../logs/mapping/discover/tables';
import { previewLog, type DraftLogSettings } from '../../../logs/mapping/discover/trial';
import { meaningOfStatusCode, isSameStatusCode } from '../../../logs/mapping/fields';
import { LOG_PRESETS } from '../../../logs/mapping/presets/index';
import type { Wizard } from '../wizard';
import { askStatusCodeMeanings } from './codes';
import { askColumnMapping } from './mapping';
import { askWhoWritesLog } from './writes';
import { askLogTimeZone } from './zone';

export interface ChosenLog {
  draft: DraftLogSettings;
  /** Whether the log's table has yet to be created. */
  create: boolean;
}

export async function askLogTableAndSettings(
  wizard: Wizard,
  database: Database,
  mayWrite: boolean,
  existingLogKey: (table: string) => string | undefined,
): Promise<ChosenLog> {
  const tables = await wizard.runTaskOnce('looking for logs', () => listTables(database));
  const found = await wizard.runTaskOnce('looking for logs', () => findLogTables(database, tables));
  const create = {
    label: 'Create a new log table…',
    icon: 'add',
    description: 'if no scheduler keeps one',
    value: 'new' as const,
  };
  const chosen = await wizard.pick<DiscoveredLogTable | 'other' | 'new'>(
    'Log',
    found.length > 0 ? 'Choose the log' : `No table that ${database.label} can read looks like a log`,
    [
      ...found.map((log) => ({
        label: log.table,
        icon: 'table',
        description: LOG_PRESETS[log.layout].title,
        value: log,
      })),
      { heading: '' },
      { label: 'Another table or view…', icon: 'search', value: 'other' },
      ...(mayWrite ? [create] : []),
    ],
  );
  if (chosen === 'new') return { draft: await askNewLogTable(wizard, database), create: true };

  const typed = chosen === 'other' ? await askTable(wizard, tables) : '';
  const log =
    chosen === 'other'
      ? await wizard.runTaskOnce('looking at the table', async () =>
          findLogByTableName(tables, typed, database.dialect),
        )
      : chosen;
  await wizard.runTaskOnce('looking at the table', async () => {
    const key = existingLogKey(log.table);
    if (key) throwUsageError(`${log.table} is in tidemark.json already, as the log ${key}. Choose another table.`);
  });
  const draft =
    log.layout === 'custom'
      ? await askColumnMapping(wizard, database, log.table)
      : await askSettingsForPreset(wizard, database, log);
  const trial = await wizard.runTaskOnce('reading the log', () => previewLog(database, log.table, draft));
  const timeZone = await askLogTimeZone(wizard, log.table, trial);
  const sessions = keepsOnlyWatermark(trial.layout) ? await askLateAfterSetting(wizard) : undefined;
  const writing = mayWrite ? await askWhoWritesLog(wizard, log.table, trial) : { writes: 'never' as const };
  return { draft: { ...draft, timeZone, ...writing, sessions }, create: false };
}

/**
 * For the log table of a known scheduler, asks for the settings that the built-in preset cannot supply: the status
 * codes, or which job parameter holds the date to load.
 */
async function askSettingsForPreset(
  wizard: Wizard,
  database: Database,
  log: DiscoveredLogTable,
): Promise<DraftLogSettings> {
  const { columns, status } = LOG_PRESETS[log.layout];
  if (columns.status && !status.done) return { ...log, status: await askStatusCodes(wizard, database, log) };
  const parameters = await wizard.runTaskOnce('reading its parameters', () => findJobDateParameters(database, log));
  if (parameters.length === 0) return log;
  const parameter = await wizard.pick('Period', 'Which job parameter names the date that a run loads?', [
    ...parameters.map(({ name, example, setting, jobsWithoutIt }) => ({
      label: name,
      description: example,
      detail:
        jobsWithoutIt.length > 0 ? `These jobs lack it, and will not be shown: ${jobsWithoutIt.join(', ')}` : undefined,
      value: setting,
    })),
    { label: 'None', icon: 'circle-slash', description: 'only the last run of each job counts', value: undefined },
  ]);
  return { ...log, parameter };
}

/** Asks for a table, and returns its name as it should be written in the config. */
export async function askTable(wizard: Wizard, tables: CatalogTable[], usual?: string): Promise<string> {
  const fits = tables.filter(({ name, table }) =>
    [name, table].some((each) => each.toLowerCase() === usual?.toLowerCase()),
  );
  // Preselect a table only if exactly one matches `usual`. Otherwise "Type a name…" is preselected, prefilled with
  // `usual`.
  const current = fits.length === 1 ? fits[0]?.name : undefined;
  const choices = tables.map(({ name, columns }) => ({
    label: name,
    description: columns.slice(0, 12).join(', '),
    picked: name === current,
    value: name === current ? usual : name,
  }));
  const typed = {
    label: 'Type a name…',
    icon: 'edit',
    description: 'such as that of a synonym',
    picked: usual !== undefined && !current,
    value: undefined,
  };
  return (
    (await wizard.pick('Table', 'Choose a table or a view', [...choices, typed])) ??
    wizard.text('Table name', {
      prompt: 'The table, as you write it in SQL.',
      example: 'schema.table',
      value: usual,
      read: requireNonEmpty,
    })
  );
}

async function askNewLogTable(wizard: Wizard, database: Database): Promise<DraftLogSettings> {
  const prompt = `The table to create on ${database.label}. A preview of its SQL comes first.`;
  const table = await wizard.text('New table', { prompt, value: 'etl_job_log', read: requireNonEmpty });
  await wizard.runTaskOnce('checking the name', async () => {
    if (await tableExists(database, table))
      throwUsageError(`${table} exists. Choose another name, or go back and pick it.`);
  });
  const { zone: timeZone } = await wizard.runTaskOnce('reading its clock', () =>
    new DatabaseClock(database, undefined).read(),
  );
  return { layout: 'etl-job-log', table, status: { done: ['E'] }, timeZone, writes: 'guard' };
}

export const parseDoneCode = (text: string, running: string[]): string =>
  running.some((code) => isSameStatusCode(code, text))
    ? throwUsageError(`${text} means running.`)
    : requireNonEmpty(text);

/**
 * Asks what the status codes mean. The scheduler's preset fixes the code for running; the rest vary by installation.
 */
async function askStatusCodes(
  wizard: Wizard,
  database: Database,
  log: DiscoveredLogTable,
): Promise<DraftLogSettings['status']> {
  const known = LOG_PRESETS[log.layout].status;
  const all = await wizard.runTaskOnce('reading its codes', async () =>
    countStatusCodes(database, log.table, await readPresetColumns(database, log)),
  );
  const codes = all.filter(({ code }) => !meaningOfStatusCode(known, code));
  const done = await askDoneCode(wizard, codes, known.running ?? []);
  if (done === undefined) return undefined;
  return askStatusCodeMeanings(
    wizard,
    { done: [done] },
    codes.filter(({ code }) => !isSameStatusCode(code, done)),
  );
}

async function askDoneCode(wizard: Wizard, codes: StatusCodeCount[], running: string[]): Promise<string | undefined> {
  const chosen = await wizard.pick<{ code: string } | 'other' | 'later'>(
    'Done code',
    'Which status means that a window is loaded? It differs by site',
    [
      ...codes.map((each) => ({
        label: `${each.code} means done`,
        description: formatRowCount(each.rows),
        value: each,
      })),
      { heading: '' },
      { label: 'Another code…', icon: 'edit', value: 'other' },
      {
        label: 'Decide later',
        icon: 'question',
        description: 'it is guessed for viewing, and asked before a write',
        value: 'later',
      },
    ],
  );
  if (chosen === 'later') return undefined;
  if (chosen !== 'other') return chosen.code;
  const prompt = 'The status that the scheduler writes when a window is loaded.';
  return wizard.text('Code', { prompt, read: (text) => parseDoneCode(text, running) });
}

/**
 * Asks how far a session may fall behind before it counts as late. Needed for a log that stores only a watermark,
 * because it has no past runs from which to infer a schedule.
 */
async function askLateAfterSetting(wizard: Wizard): Promise<DraftLogSettings['sessions']> {
  const lateAfter = await wizard.text('Late after', {
    prompt: 'How far may a watermark fall behind before its session is late? Leave it empty if they run on demand.',
    value: '2d',
    read: (text) =>
      !text || parseDuration(text) ? text : throwUsageError('This is not a duration. Write it like 2h or 1d.'),
  });
  return { '*': { lateAfter: lateAfter || 'never' } };
}

import { throwUsageError, requireNonEmpty } from '../../../core/messages/answers';
import { t } from '../../../core/messages/l10n';
import { joinWithDots, truthyItems } from '../../../core/messages/text';
import { DatabaseClock } from '../../../db/clock';
import type { Database } from '../../../db/database';
import { tableExists } from '../../../engine/setup/create';
import {
  findLogTables,
  listTables,
  findLogByTableName,
  type CatalogTable,
  type DiscoveredLogTable,
} from '../../../logs/mapping/discover/tables';
import type { DraftLogSettings } from '../../../logs/mapping/discover/trial';
import { isSameStatusCode } from '../../../logs/mapping/fields';
import { LOG_PRESETS } from '../../../logs/mapping/presets/index';
import type { Wizard } from '../wizard';

export interface ChosenLogs {
  /** The logs to show on the page, one after another. */
  chosen: DiscoveredLogTable[];
  /** Every log that was found and is not in the config, but for copies and the like. */
  found: DiscoveredLogTable[];
  /** The settings of a log whose table has yet to be created. */
  created?: DraftLogSettings;
}

export async function askLogs(
  wizard: Wizard,
  database: Database,
  mayWrite: boolean,
  existingLogKey: (log: DiscoveredLogTable) => Promise<string | undefined>,
): Promise<ChosenLogs> {
  const tables = await wizard.runTaskOnce(t('looking for logs'), () => listTables(database));
  const all = await wizard.runTaskOnce(t('looking for logs'), () => findLogTables(database, tables));
  const keys = await wizard.runTaskOnce(t('looking for logs'), () => Promise.all(all.map(existingLogKey)));
  const found = all.filter(({ leftOut }, at) => !leftOut && keys[at] === undefined);
  const picked = await wizard.pick<DiscoveredLogTable[] | 'other' | 'new'>(
    t('Log'),
    all.length > 0
      ? t('Choose the log')
      : t('No table that {database} can read looks like a log', { database: database.label }),
    truthyItems([
      found.length > 1 && {
        label: t('All {count} logs', { count: found.length }),
        icon: 'check-all',
        description: t('each is shown before it is saved'),
        value: found,
      },
      ...all.map((log, at) => ({
        label: log.series ?? log.table,
        icon: 'table',
        description: joinWithDots(LOG_PRESETS[log.layout].title, keys[at] && t('in tidemark.json')),
        detail: log.leftOut,
        value: [log],
      })),
      { heading: '' },
      { label: t('Another table or view…'), icon: 'search', value: 'other' as const },
      mayWrite && {
        label: t('Create a new log table…'),
        icon: 'add',
        description: t('if no scheduler keeps one'),
        value: 'new' as const,
      },
    ]),
  );
  if (picked === 'new') return { chosen: [], found: [], created: await askNewLogTable(wizard, database) };

  const typed = picked === 'other' ? await askTable(wizard, tables) : '';
  const chosen = await wizard.runTaskOnce(t('looking at the table'), async () => {
    const logs = picked === 'other' ? [findLogByTableName(tables, typed, database.dialect)] : picked;
    const [only, second] = logs;
    const key = only && !second && (await existingLogKey(only));
    if (key)
      throwUsageError(
        t('{table} is in tidemark.json already, as the log {log}. Change it with Edit Log.', {
          table: only.table,
          log: key,
        }),
      );
    if (only && typed && !(await tableExists(database, only.table)))
      throwUsageError(
        t('{database} has no table {table} that this user can see.', { database: database.label, table: only.table }),
      );
    return logs;
  });
  return { chosen, found };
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
    label: t('Type a name…'),
    icon: 'edit',
    description: t('such as that of a synonym'),
    picked: usual !== undefined && !current,
    value: undefined,
  };
  return (
    (await wizard.pick(t('Table'), t('Choose a table or a view'), [...choices, typed])) ??
    wizard.text(t('Table name'), {
      prompt: t('The table, as you write it in SQL.'),
      example: 'schema.table',
      value: usual,
      read: requireNonEmpty,
    })
  );
}

async function askNewLogTable(wizard: Wizard, database: Database): Promise<DraftLogSettings> {
  const prompt = t('The table to create on {database}. A preview of its SQL comes first.', {
    database: database.label,
  });
  const table = await wizard.text(t('New table'), { prompt, value: 'etl_job_log', read: requireNonEmpty });
  await wizard.runTaskOnce(t('checking the name'), async () => {
    if (await tableExists(database, table))
      throwUsageError(t('{table} exists. Choose another name, or go back and pick it.', { table }));
  });
  const { zone: timeZone } = await wizard.runTaskOnce(t('reading its clock'), () =>
    new DatabaseClock(database, undefined).read(),
  );
  return { layout: 'etl-job-log', table, status: { done: ['E'] }, timeZone, writes: 'guard' };
}

export const parseDoneCode = (text: string, running: string[]): string =>
  running.some((code) => isSameStatusCode(code, text))
    ? throwUsageError(t('{code} means running.', { code: text }))
    : requireNonEmpty(text);

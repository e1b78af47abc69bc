// Changing what Connect to a Database has set up.
import * as vscode from 'vscode';
import { withSetting } from '../../config/edit';
import { parseConfig } from '../../config/parse';
import { badUsage } from '../../core/errors';
import { spellAddress } from '../../db/address';
import type { AddressForm } from '../../db/form';
import { parseAddress } from '../../db/kinds';
import { createMissing } from '../../engine/setup/create';
import { HISTORY_TABLE, shareHistory, spellShared } from '../../engine/setup/history';
import { setupScript } from '../../engine/setup/script';
import { Log } from '../../engine/workspace/log';
import { Workspace } from '../../engine/workspace/workspace';
import type { App } from '../app';
import { logOf } from '../model/targets';
import { askInDialog, notify } from '../ui/notify';
import { pickOne } from '../ui/pick';
import { askAccess, confirmCreation } from './connect';
import { FORMS, newConnection } from './connect/connection';
import { Wizard } from './wizard';

async function chooseLog(
  app: App,
  args: unknown[],
  title: string,
  offered: (log: Log) => boolean = () => true,
  none = '',
): Promise<Log> {
  const workspace = await app.model.open();
  const named = logOf(args);
  const logs = (named ? [workspace.log(named)] : workspace.logs).filter(offered);
  const [only, second] = logs;
  if (!only) throw badUsage(none);
  const choices = logs.map((log) => ({ label: log.name, description: log.database.label, value: log }));
  return second ? pickOne(title, choices, 'Choose a log') : only;
}

export async function removeLog(app: App, args: unknown[]): Promise<void> {
  const { name } = await chooseLog(app, args, 'Remove Log');
  const detail = 'Its settings and jobs leave tidemark.json. Its table, its history and its connection stay.';
  await askInDialog({ title: `Remove the log ${name} from Tidemark?`, detail }, 'Remove Log');
  await app.configFile.edit([{ path: ['logs', name], value: undefined }]);
  await app.model.reload();
}

/** The keys that say where a database is and how to log in. */
const ADDRESS_KEYS = ['url', 'user', 'ssh', 'tls', 'configDir', 'wallet'] as const;

export async function editConnection(app: App, args: unknown[]): Promise<void> {
  const { config } = await app.model.open();
  const usual = config.logs[logOf(args) ?? '']?.connection;
  const { name, connected, access } = await Wizard.run('Edit Connection', async (wizard) => {
    const known = Object.entries(config.connections).map(([key, each]) => ({
      label: key,
      description: spellAddress(parseAddress(each)),
      picked: key === usual,
      value: key,
    }));
    const key = await wizard.pick('Connection', 'Which connection?', known);
    const kind = { label: 'Production, test or read-only…', icon: 'shield', value: undefined };
    const form = await wizard.pick<AddressForm['ask'] | undefined>('Change', `What should change in ${key}?`, [
      kind,
      { heading: 'Its address' },
      ...FORMS,
    ]);
    if (!form) return { name: key, access: await askAccess(wizard, false) };
    return { name: key, connected: await newConnection(wizard, form, config.folder, []) };
  });
  const fresh = connected?.fresh;
  if (fresh?.password !== undefined) await app.passwords.set(fresh.address, fresh.password);
  const values = fresh
    ? ADDRESS_KEYS.map((key) => [key, fresh.config[key]] as const)
    : (['production', 'readOnly'] as const).map((key) => [key, access?.[key]] as const);
  await app.configFile.edit(values.map(([key, value]) => ({ path: ['connections', name, key], value })));
  await app.model.refresh();
  notify('info', `The connection ${name} is saved in tidemark.json.`);
}

/** Makes a history table if there is none, moves this machine's entries into it, and then names it in the config. */
export async function shareHistoryOf(app: App, args: unknown[]): Promise<void> {
  const log = await chooseLog(
    app,
    args,
    'Share History',
    (each) => !each.whyReadOnly,
    'A read-only connection cannot hold a history table. Change that with Edit Connection.',
  );
  const { config } = log.workspace;
  const { history } = log.config;
  const setting = { path: ['logs', log.name, 'history'], value: { table: log.sharedStore?.place ?? HISTORY_TABLE } };
  const changed = parseConfig(withSetting(config.text, setting.path, setting.value), config.file);
  const shared = new Workspace(changed, { open: (_, name) => log.databaseOf(name) }).log(log.name);
  const dir = history && 'dir' in history ? history.dir : undefined;

  const statements = await createMissing(shared, true);
  const what = `This machine's failures and repairs are copied into the table ${setting.value.table}. Everyone whose tidemark.json names it then sees them, and can undo them.`;
  const detail = [`Database: ${log.database.label}`, what, ...statements].join('\n\n');
  await askInDialog(
    { title: `Share the history of ${log.name}?`, detail, grave: log.connection.production },
    'Share History',
  );
  const progress = { location: vscode.ProgressLocation.Notification, title: 'Sharing the history…' };
  const result = await vscode.window.withProgress(progress, async () => {
    await createMissing(shared);
    return shareHistory(shared, { dir });
  });
  await app.configFile.edit([setting]);
  await app.model.refresh({ logs: [log.name] });
  notify('info', result ? spellShared(result) : `The history of ${log.name} is now kept in ${setting.value.table}.`);
}

/** Creates the tables that a log lacks, or shows the SQL and the grants for a DBA. */
export async function setUpTables(app: App, args: unknown[]): Promise<void> {
  const log = await chooseLog(app, args, 'Set Up Tables');
  const creates = await pickOne(`Set Up Tables for ${log.name}`, [
    { label: 'Create what is missing', icon: 'add', description: 'a preview comes first', value: true },
    { label: 'Show the SQL and the grants', icon: 'file-code', description: 'for a DBA', value: false },
  ]);
  if (!creates) {
    const content = setupScript(await app.model.open(), [log]);
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'sql', content }));
    return;
  }
  const statements = await createMissing(log, true);
  if (statements.length > 0) await confirmCreation(log.database.label, log.connection, statements);
  await createMissing(log);
  const shared = await shareHistory(log);
  await app.model.refresh({ logs: [log.name], full: true });
  notify('info', shared?.moved ? spellShared(shared) : `${log.name} has all the tables that it needs.`);
}

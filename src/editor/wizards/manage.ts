// Commands that manage a configured log: Remove Log, Share History and Set Up Tables.
import * as vscode from 'vscode';
import { usageError } from '../../core/messages/errors';
import { createMissingTablesOrThrow } from '../../engine/setup/create';
import { HISTORY_TABLE, copyHistoryFolderToTable, describeHistoryCopy } from '../../engine/setup/history';
import { buildSetupSqlScript } from '../../engine/setup/script';
import { Log } from '../../engine/workspace/log';
import type { App } from '../app';
import { clickedLogName } from '../model/targets';
import { askInDialog, notify } from '../ui/notify';
import { pickOne } from '../ui/pick';
import { confirmTableCreation } from './connect/tables';
import { moveHistoryToTable } from './share-history';

async function chooseLog(
  app: App,
  args: unknown[],
  title: string,
  offered: (log: Log) => boolean = () => true,
  none = '',
): Promise<Log> {
  const workspace = await app.model.open();
  const named = clickedLogName(args);
  const logs = (named ? [workspace.log(named)] : workspace.logs).filter(offered);
  const [only, second] = logs;
  if (!only) throw usageError(none);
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

export async function shareHistoryCommand(app: App, args: unknown[]): Promise<void> {
  const log = await chooseLog(
    app,
    args,
    'Share History',
    (each) => !each.whyReadOnly,
    'A read-only connection cannot hold a history table. Change that with Edit Connection.',
  );
  await moveHistoryToTable(app, log, log.sharedStore?.location ?? HISTORY_TABLE);
}

/** Creates the tables that a log lacks, or shows the SQL and the grants for a DBA. */
export async function setUpTables(app: App, args: unknown[]): Promise<void> {
  const log = await chooseLog(app, args, 'Set Up Tables');
  const creates = await pickOne(`Set Up Tables for ${log.name}`, [
    { label: 'Create what is missing', icon: 'add', description: 'a preview comes first', value: true },
    { label: 'Show the SQL and the grants', icon: 'file-code', description: 'for a DBA', value: false },
  ]);
  if (!creates) {
    const content = buildSetupSqlScript(await app.model.open(), [log]);
    await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ language: 'sql', content }));
    return;
  }
  const statements = await createMissingTablesOrThrow(log, true);
  if (statements.length > 0) await confirmTableCreation(log.database.label, log.connection, statements);
  await createMissingTablesOrThrow(log);
  const shared = await copyHistoryFolderToTable(log);
  await app.model.refresh({ logs: [log.name], full: true });
  notify('info', shared?.moved ? describeHistoryCopy(shared) : `${log.name} has all the tables that it needs.`);
}

// The last part of Connect to a Database: each chosen log is shown on a page, and saved from there.
import { parse } from 'jsonc-parser';
import { withSetting, type SettingChange } from '../../../config/edit';
import { makeLogConfigKey } from '../../../config/keys';
import { keysOf, valueAt } from '../../../config/values';
import { hasErrorCode } from '../../../core/messages/errors';
import { t } from '../../../core/messages/l10n';
import { truthyItems } from '../../../core/messages/text';
import { passwordStorageKey } from '../../../db/address';
import type { Database } from '../../../db/database';
import { isDatabaseFault } from '../../../db/driver';
import { formatDatabaseLine } from '../../../engine/api/preview';
import { tableExists } from '../../../engine/setup/create';
import { LogForm } from '../../../engine/setup/form/form';
import type { LogSettingsProposal } from '../../../logs/mapping/discover/custom-log';
import { proposeSettingsForTable } from '../../../logs/mapping/discover/propose';
import type { DiscoveredLogTable } from '../../../logs/mapping/discover/tables';
import type { DraftLogSettings } from '../../../logs/mapping/discover/trial';
import type { App } from '../../app';
import { PageDatabases } from '../../log/databases';
import { LogPage } from '../../log/page';
import type { ConnectionAccess } from './access';
import type { VerifiedConnection } from './connection';
import { createTables } from './tables';

interface ConnectAnswers {
  connected: VerifiedConnection;
  url: string;
  access: ConnectionAccess;
  chosen: DiscoveredLogTable[];
  history: NonNullable<DraftLogSettings['history']>;
}

/** What discovery proposes or, if it cannot make sense of the table, only the table and why, for the user to map. */
export async function proposeSettings(database: Database, found: DiscoveredLogTable): Promise<LogSettingsProposal> {
  try {
    return await proposeSettingsForTable(database, found);
  } catch (error) {
    if (!hasErrorCode(error, 'config', 'usage', 'database') || isDatabaseFault(error, 'lost')) throw error;
    return { draft: { layout: found.layout, table: found.table }, notes: [error.message] };
  }
}

/** Yields each log that the user saves. Closing the page leaves out the log on show and those after it. */
export async function* showLogsOnPage(
  app: App,
  { connected, url, access, chosen, history }: ConnectAnswers,
  save: (changes: SettingChange[]) => Promise<void>,
): AsyncIterable<{ table: string; name: string }> {
  const { configFile, passwords } = app;
  const { name: connection, unsaved } = connected;
  const file = configFile.userConfigPath;
  const typedKey = unsaved && passwordStorageKey(unsaved.address);
  const databases = new PageDatabases(file, {
    get: async (address) => (passwordStorageKey(address) === typedKey && unsaved?.password) || passwords.get(address),
  });
  const open = async (reconnect: boolean) => {
    const text = await configFile.read(file);
    const whole = unsaved ? withSetting(text, ['connections', connection], { ...unsaved.config, ...access }) : text;
    return databases.open(whole, connection, reconnect);
  };

  const page = new LogPage(app);
  try {
    for (const [at, found] of chosen.entries()) {
      const name = makeLogConfigKey(
        found.series ?? found.table,
        keysOf(valueAt(parse(await configFile.read(file)), 'logs')),
      );
      const path = ['logs', name];
      const form = new LogForm(name, async (database) => {
        // A history table that is yet to be created holds nothing, and cannot be read.
        const exists = !('table' in history) || (await tableExists(database, history.table));
        const { draft, notes } = await proposeSettings(database, found);
        return {
          draft: { ...draft, history: exists ? history : undefined },
          notes: [...new Set(truthyItems([found.leftOut, ...notes]))],
        };
      });
      const outcome = await page.edit({
        form,
        title:
          chosen.length > 1
            ? t('Add Log {number} of {count}: {table}', { number: at + 1, count: chosen.length, table: found.table })
            : t('Add Log: {table}', { table: found.table }),
        subtitle: formatDatabaseLine(connected.database.label, access.production),
        saveLabel: at + 1 < chosen.length ? t('Save and Show Next') : t('Save'),
        skippable: chosen.length > 1,
        isNew: true,
        open,
        async save({ changes, draft }) {
          await createTables((await open(false)).database, url, access, { ...draft, history });
          await save([...changes, { path: [...path, 'history'], value: history }]);
        },
      });
      if (outcome === 'closed') return;
      if (outcome === 'saved') yield { table: found.table, name };
    }
  } finally {
    databases.close();
    await page.close();
  }
}

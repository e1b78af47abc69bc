import * as vscode from 'vscode';
import { TidemarkError } from '../../core/errors';
import { setUp } from '../../engine/setup';
import type { App } from '../app';
import { notify } from '../notify';
import { freeKey } from './answers';
import { askConnection, keepConnection, type Access } from './connect/connection';
import { askLog } from './connect/log';
import { Wizard } from './wizard';

/** Connect to a Database: adds a log, and a connection if it is new, to tidemark.json. */
export async function connect(app: App): Promise<void> {
  const { model, configFile } = app;
  // The new log belongs in the user's own config, not in the demo's.
  configFile.use(undefined);
  await model.reload();
  if (model.configError) throw model.configError;

  const { connected, draft, create, access } = await Wizard.run('Connect to a Database', async (wizard) => {
    const chosen = await askConnection(wizard, app, 'Where is the log?');
    const log = await askLog(wizard, chosen.database, !model.config?.connections[chosen.name]?.readOnly);
    return { connected: chosen, ...log, access: chosen.fresh ? await askAccess(wizard, log.create) : {} };
  });

  const name = freeKey(draft.table?.split('.').at(-1) ?? '', Object.keys(model.config?.logs ?? {}));
  await configFile.edit([
    ...(await keepConnection(app, connected, access)),
    { path: ['logs', name], value: { connection: connected.name, ...draft } },
  ]);
  const workspace = await model.open();
  const failure = create ? (await setUp(workspace.log(name))).find(({ error }) => error)?.error : undefined;
  await vscode.commands.executeCommand('tidemark.sessions.focus');
  if (failure) throw new TidemarkError(failure.code, failure.message);
  await model.refresh({ logs: [name] });

  const setUpJob = { title: 'Set Up Job', command: 'tidemark.setUpJob', args: [{ log: name }] };
  const actions = [...(create ? [setUpJob] : []), { title: 'Open Config', command: 'tidemark.openConfig' }];
  notify('info', `The log ${name} on ${connected.database.label} is now in tidemark.json.`, ...actions);
}

function askAccess(wizard: Wizard, mustWrite: boolean): Promise<Access> {
  const readOnly = {
    label: 'Read-only',
    icon: 'lock',
    description: 'Tidemark never writes',
    value: { readOnly: true },
  };
  return wizard.pick<Access>('Access', 'What kind of database is this?', [
    {
      label: 'Production',
      icon: 'shield',
      description: 'a preview comes before every write',
      value: { production: true },
    },
    { label: 'Development or test', icon: 'beaker', description: 'Rerun takes one click', value: {} },
    ...(mustWrite ? [] : [readOnly]),
  ]);
}

import * as vscode from 'vscode';
import { plural } from '../../core/text';
import type { App } from '../app';
import { attentionOf } from '../attention/summary';
import { inert } from '../inert';
import type { Model } from '../model/model';
import { fieldOf, targetOf } from '../targets';
import { describeLog, faultsOf, staleness } from './log-nodes';
import { dotted, present, type Node } from './node';
import { SessionsProvider } from './provider';
import { reveal } from './reveal';

const VIEW = 'tidemark.sessions';

export function register({ context, model, runner, registerCommand }: App): void {
  const provider = new SessionsProvider(model);
  const view = vscode.window.createTreeView(VIEW, {
    treeDataProvider: provider,
    canSelectMany: true,
    showCollapseAll: true,
  });
  const draw = () => {
    provider.update();
    decorate(view, model);
    setContextKeys(model);
  };
  model.setVisible(VIEW, view.visible);
  context.subscriptions.push(
    provider,
    view,
    model.onDidChange(draw),
    view.onDidChangeVisibility(({ visible }) => model.setVisible(VIEW, visible)),
    runner.onProgress((progress) => progress.type === 'outcome' && provider.reread(progress)),
  );
  registerCommand('tidemark.showMore', (node) => provider.showMore(fieldOf(node, 'list') ?? ''));
  registerCommand('tidemark.reveal', (argument) => {
    const target = targetOf(argument);
    return target ? reveal(model, provider, view, target) : vscode.commands.executeCommand(`${VIEW}.focus`);
  });
}

/** A row shows one line, so the view's message carries the whole of an error. */
function decorate(view: vscode.TreeView<Node>, { logs, sessions, configError, filter }: Model): void {
  const [only, second] = logs;
  const single = second ? undefined : only;
  const failing = logs.find(({ error }) => error);
  const failure =
    failing?.error && present([second && `${failing.log.name}:`, failing.error.message, staleness(failing)]).join(' ');
  const message = configError ? faultsOf(configError) : failure;
  view.message = message && inert(message);
  view.description = dotted(filter.text && `filter: ${filter.text}`, single && describeLog(single));

  const { total, parts } = attentionOf(sessions);
  view.badge = { value: total, tooltip: `${plural(total, 'session')} to look at: ${parts.join(', ')}` };
}

function setContextKeys({ loaded, logs, filter }: Model): void {
  const keys = {
    loaded,
    hasLogs: logs.length > 0,
    canWrite: logs.some(({ log }) => !log.connection.readOnly),
    filtered: filter.text !== '',
    showsMuted: filter.showMuted,
  };
  for (const [key, value] of Object.entries(keys))
    void vscode.commands.executeCommand('setContext', `tidemark.${key}`, value);
}

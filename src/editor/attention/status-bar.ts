import * as vscode from 'vscode';
import { describeHealth } from '../../core/health/describe';
import { needsAttention } from '../../core/health/health';
import { plural, truncateList } from '../../core/messages/text';
import type { App } from '../app';
import { escapeMarkdown } from '../ui/inert';
import { countSessionsNeedingAttention } from './summary';

const MAX_SESSIONS_IN_TOOLTIP = 10;

/**
 * Registers the status bar item. It shows only while a session needs attention, a log is empty, or there is an error.
 */
export function registerStatusBar({ context, model }: App): void {
  const item = vscode.window.createStatusBarItem('tidemark.attention', vscode.StatusBarAlignment.Left);
  item.name = 'Tidemark';
  item.command = 'tidemark.sessions.focus';

  const updateItem = () => {
    const { sessions, logStates: logs } = model;
    const unreadableLogs = logs.filter(({ error }) => error).length;
    const emptyLogs = logs.filter(({ report, error }) => !error && report?.whyEmpty).length;
    const parts = [
      ...(model.configError ? ['tidemark.json has a fault'] : []),
      ...countSessionsNeedingAttention(sessions).parts,
      ...(emptyLogs > 0 ? [plural(emptyLogs, '1 log shows no rows', (n) => `${n} logs show no rows`)] : []),
      ...(unreadableLogs > 0 ? [plural(unreadableLogs, 'cannot read 1 log', (n) => `cannot read ${n} logs`)] : []),
    ];
    if (parts.length === 0) return item.hide();
    const lines = truncateList(
      sessions.filter(needsAttention),
      MAX_SESSIONS_IN_TOOLTIP,
      (each) => `${each.session}: ${describeHealth(each).join(', ')}`,
    );
    item.text = `$(${unreadableLogs > 0 ? 'debug-disconnect' : 'warning'}) Tidemark: ${parts.join(', ')}`;
    item.tooltip = new vscode.MarkdownString(
      [...lines, 'As of the last refresh. Click to open Sessions.'].map(escapeMarkdown).join('\n\n'),
    );
    item.show();
  };
  context.subscriptions.push(item, model.onDidChange(updateItem));
}

import * as vscode from 'vscode';
import type { App } from '../app';
import { TimelinePanel } from './panel';

const VIEW_TYPE = 'tidemark.timeline';

/** There is one timeline in a window. The editor brings it back after a reload. */
export function register(app: App): void {
  let current: vscode.WebviewPanel | undefined;

  function adopt(panel: vscode.WebviewPanel): void {
    // A restored tab wakes only when it is shown, by which time another may have been opened.
    current?.dispose();
    current = panel;
    panel.onDidDispose(() => (current = undefined));
    new TimelinePanel(app, panel);
  }

  app.registerCommand('tidemark.openTimeline', () => {
    if (current) current.reveal();
    else adopt(vscode.window.createWebviewPanel(VIEW_TYPE, 'Timeline', vscode.ViewColumn.Active));
  });
  app.context.subscriptions.push(
    vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, { deserializeWebviewPanel: async (panel) => adopt(panel) }),
  );
}

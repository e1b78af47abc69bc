import * as vscode from 'vscode';
import type { App } from '../app';

/** Starts afresh: reads the config, logs in again even after a refusal, and reads every row. */
export async function refresh({ model, reports }: App): Promise<void> {
  await vscode.window.withProgress({ location: { viewId: 'tidemark.sessions' } }, async () => {
    model.reconnect();
    await model.refresh({ full: true });
  });
  reports.update();
}

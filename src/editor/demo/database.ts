import { existsSync } from 'node:fs';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import { createDemo } from '../../demo/folder';
import { holdDemo, type DemoHold } from '../../demo/hold';
import { isDemo } from '../../demo/place';

/** Holds a demo's database for as long as that demo's config is the one on show. */
export class DemoDatabase implements vscode.Disposable {
  private held: { folder: string; hold: DemoHold } | undefined;

  constructor(private readonly cli: string) {}

  /** Calls must not overlap. One after the server has gone starts it again. */
  async follow(config: string): Promise<void> {
    const folder = dirname(config);
    if (folder === this.held?.folder) return;
    this.dispose();
    if (!isDemo(folder) || !existsSync(config)) return;

    createDemo(folder);
    const hold = await vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title: "Starting the demo's database…" },
      () => holdDemo(folder, this.cli),
    );
    this.held = { folder, hold };
    void hold.ended.then(() => {
      if (this.held?.hold === hold) this.held = undefined;
    });
  }

  dispose(): void {
    this.held?.hold.release();
    this.held = undefined;
  }
}

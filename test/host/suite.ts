// Runs inside the extension host, where the whole `vscode` API is at hand.
import assert from 'node:assert/strict';
import * as vscode from 'vscode';

export async function run(): Promise<void> {
  const extension = vscode.extensions.getExtension('tidemark.tidemark');
  assert.ok(extension, 'the extension is installed');
  await extension.activate();
  assert.ok(extension.isActive, 'the extension activates');
  await vscode.commands.executeCommand('tidemark.sessions.focus');
}

// Runs inside the extension host, where the whole `vscode` API is at hand.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import * as vscode from 'vscode';

export async function run(): Promise<void> {
  const extension = vscode.extensions.getExtension('tidemark.tidemark');
  assert.ok(extension, 'the extension is installed');
  const loaded = (part: string) =>
    Object.keys(require.cache).filter((file) => file.startsWith(join(extension.extensionPath, 'dist', part)));

  const began = performance.now();
  await extension.activate();
  console.log(`Activation took ${(performance.now() - began).toFixed(1)} ms.`);
  assert.ok(extension.isActive, 'the extension activates');
  assert.equal(loaded('extension.js').length, 1, 'loaded bundles can be seen from here');

  const registered = new Set(await vscode.commands.getCommands());
  for (const { command } of extension.packageJSON.contributes.commands) assert.ok(registered.has(command), command);

  await vscode.commands.executeCommand('tidemark.clearFilter');
  await vscode.commands.executeCommand('tidemark.sessions.focus');
  assert.equal(loaded('editor.js').length, 1, "a command loads the editor's code");
  assert.deepEqual(loaded('vendor'), [], 'no driver loads before a database is read');
}

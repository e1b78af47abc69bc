// Runs inside the extension host, in a folder that has no config yet, and writes its figures to BENCH_RESULT.
import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as vscode from 'vscode';

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

async function settledMemory() {
  for (let round = 0; round < 5; round++) await sleep(1000).then(() => collect());
  const { rss, heapUsed, external } = process.memoryUsage();
  return { resident: rss / 1e6, heap: (heapUsed + external) / 1e6 };
}

export async function run(): Promise<void> {
  const extension = vscode.extensions.getExtension('tidemark.tidemark')!;
  const before = await settledMemory();
  if (extension.isActive) throw new Error('The extension was activated before it could be measured.');

  const began = performance.now();
  await extension.activate();
  const activation = performance.now() - began;
  const drivers = Object.keys(require.cache).filter((file) =>
    file.startsWith(join(extension.extensionPath, 'dist', 'vendor')),
  );
  await vscode.commands.executeCommand('tidemark.clearFilter');
  const ready = performance.now() - began;

  copyFileSync(process.env.BENCH_CONFIG!, join(vscode.workspace.workspaceFolders![0]!.uri.fsPath, 'tidemark.json'));
  await sleep(2000);
  await vscode.commands.executeCommand('tidemark.sessions.focus');
  await vscode.commands.executeCommand('tidemark.refresh');
  await vscode.commands.executeCommand('tidemark.reveal', { log: 'nightly', session: 'LOAD_001' });
  const after = await settledMemory();

  const added = { resident: after.resident - before.resident, heap: after.heap - before.heap };
  writeFileSync(process.env.BENCH_RESULT!, JSON.stringify({ activation, ready, drivers: drivers.length, ...added }));
}

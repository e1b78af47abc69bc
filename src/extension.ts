import * as vscode from 'vscode';
import type { Editor } from './editor/main';

interface Manifest {
  contributes: { commands: { command: string }[] };
}

/** Registers forwarders only. The editor's code is a bundle of its own, which loads once activation is over. */
export function activate(context: vscode.ExtensionContext): void {
  let loading: Promise<Editor> | undefined;
  const editor = () => (loading ??= import('./editor/main').then(({ start }) => start(context)));
  const { contributes }: Manifest = context.extension.packageJSON;
  const timer = setTimeout(() => void editor());

  context.subscriptions.push(
    { dispose: () => clearTimeout(timer) },
    ...contributes.commands.map(({ command }) =>
      vscode.commands.registerCommand(command, async (...args: unknown[]) => (await editor()).execute(command, args)),
    ),
  );
}

import * as vscode from 'vscode';

export function activate(context: vscode.ExtensionContext): void {
  const sessions: vscode.TreeDataProvider<vscode.TreeItem> = { getChildren: () => [], getTreeItem: (item) => item };
  context.subscriptions.push(vscode.window.registerTreeDataProvider('tidemark.sessions', sessions));
}

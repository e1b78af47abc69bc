import * as vscode from 'vscode';
import { tabName } from './reports';

const SCHEME = 'tidemark-preview';

/** A preview is one moment's plan and cannot be made again, so its text is kept while its document is open. */
const texts = new Map<string, string>();
let count = 0;

export function servePreviews(): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: ({ query }) => texts.get(query),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === SCHEME && texts.delete(uri.query)),
  );
}

export async function showPreview(text: string): Promise<void> {
  const query = String(++count);
  texts.set(query, text);
  await vscode.window.showTextDocument(vscode.Uri.from({ scheme: SCHEME, path: tabName('Preview'), query }));
}

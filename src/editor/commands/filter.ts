import * as vscode from 'vscode';
import type { App } from '../app';

/** Filters as the user types. Escape puts the filter back as it was. */
export function filter({ model }: App): void {
  let kept = model.filter.text;
  const box = vscode.window.createInputBox();
  box.title = 'Filter Sessions';
  box.prompt = 'Words of a name, or a state: stuck, failed, missing, late, running, healthy.';
  box.value = kept;
  box.onDidChangeValue((text) => model.setFilter({ text: text.trim() }));
  box.onDidAccept(() => {
    kept = box.value.trim();
    box.hide();
  });
  box.onDidHide(() => {
    model.setFilter({ text: kept });
    box.dispose();
  });
  box.show();
}

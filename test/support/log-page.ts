import { expect } from 'vitest';
import type { Editor } from '../../scripts/rig/editor';

/** Works the page of a log's settings. Each change waits for the view that follows it. */
export function logPageOf(editor: Pick<Editor, 'webviewFrame'>) {
  const frame = editor.webviewFrame();
  const settled = () => frame.locator('main[aria-busy="false"]').waitFor();
  const field = (label: string) => frame.locator('.settings').getByLabel(label, { exact: true });
  const button = (name: string | RegExp) => frame.getByRole('button', { name, exact: true });
  const rowsOf = (area: string) =>
    frame
      .locator(`${area} tbody tr`)
      .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent).join(' | ')));

  return {
    frame,
    field,
    button,
    settled,
    writer: (name: string) => frame.getByRole('radio', { name: new RegExp(`^${name}`) }),
    /** Waits for the first view of the log whose title holds the text. */
    async at(title: string) {
      await frame.locator('h1', { hasText: title }).waitFor();
      await settled();
    },
    async choose(label: string, value: string) {
      await field(label).selectOption(value);
      await settled();
    },
    async type(label: string, text: string) {
      await field(label).fill(text);
      await field(label).press('Enter');
      await settled();
    },
    alert: (text: string | RegExp) => frame.getByRole('alert').filter({ hasText: text }).waitFor(),
    rows: () => rowsOf('.rows'),
    verdict: (pattern: RegExp) => expect.poll(async () => (await rowsOf('.verdicts')).join('\n')).toMatch(pattern),
    canSave: async () => (await button(/^Save/).getAttribute('aria-disabled')) === 'false',
    save: () => button(/^Save/).click(),
  };
}

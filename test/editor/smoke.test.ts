import { statSync } from 'node:fs';
import { expect, inject, test } from 'vitest';
import { freshDir } from '../support/fresh';
import { freshEditor } from '../support/fresh-editor';

test('the package is under 8 MB', () => {
  expect(statSync(inject('vsix')).size).toBeLessThan(8_000_000);
});

test('the packaged extension installs and shows its view', async () => {
  const editor = await freshEditor({ folder: freshDir() });
  await editor.openSessions();
  await expect.poll(() => editor.sideBar.innerText()).toMatch(/sessions/i);
  await editor.sideBar.locator('.monaco-progress-container.active').first().waitFor({ state: 'hidden' });
  await expect.poll(() => editor.sideBar.innerText()).not.toContain('no data provider');
  await editor.screenshot('smoke');
});

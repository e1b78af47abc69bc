import { readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { logPageOf } from '../support/log-page';
import { sharedEditor } from '../support/shared-editor';
import { freshSite } from '../support/site';

const show = sharedEditor();
const withComment = (text: string) =>
  text.replace('"status": {', '// As our scheduler writes them.\n      "status": {');

async function openPage(firstRow: string | RegExp, edit = withComment) {
  const site = await freshSite({ log: { grace: '5s' } });
  await site.done('LOAD_ORDERS', -5, -3);
  await site.row('LOAD_ORDERS', -3, -2, 'X');
  await site.done('LOAD_ORDERS', -2, 0);
  const editor = await show(site, firstRow, edit);
  const page = logPageOf(editor);
  await editor.runCommand('Tidemark: Edit Log');
  await page.at('Edit Log: nightly');
  return { site, editor, page, text: () => readFileSync(editor.file, 'utf8') };
}

test('Edit Log changes a code, the zone and the writer, and nothing else of the file', async () => {
  const { editor, page, text } = await openPage('LOAD_ORDERS');
  await page.verdict(/LOAD_ORDERS \| .*unknown/);
  expect(await page.writer('A scheduler that waits').isChecked()).toBe(true);

  // By keyboard: the list keeps the focus while the page is drawn again.
  await page.field('X').focus();
  await editor.page.keyboard.press('ArrowDown');
  await page.verdict(/LOAD_ORDERS \| healthy/);
  await editor.page.keyboard.press('ArrowDown');
  await page.verdict(/LOAD_ORDERS \| 1 failed/);
  await page.choose('Time zone', 'UTC');
  await page.writer('A product').check();
  await page.settled();

  for (const theme of ['Light', 'Dark']) {
    await editor.runCommand('Preferences: Toggle between Light/Dark Themes');
    await page.frame.locator(`body.vscode-${theme.toLowerCase()}`).waitFor();
    for (const width of [860, 1440]) {
      await editor.page.setViewportSize({ width, height: 900 });
      await expect.poll(() => page.frame.locator('body').evaluate((body) => body.clientWidth > 720)).toBe(width > 860);
      await editor.screenshot(`edit-log-${theme}-${width}`);
    }
  }

  // An edit that is made while the page is open is read, and kept.
  const before = text().replace('"grace": "5s"', '"grace": "6s", "lateAfter": "3d"');
  writeFileSync(editor.file, before);
  await expect.poll(() => page.field('Late after').inputValue()).toBe('3d');
  await page.save();
  await editor.row(/LOAD_ORDERS.*1 failed/).waitFor();
  const added = /,\s+"failed": \["X"\]|,\s+"timeZone": "UTC"|,\s+"writes": "never"/g;
  expect(text().match(added)).toHaveLength(3);
  expect(text().replace(added, '')).toBe(before);
});

test('a log whose settings make the config invalid is mended on the page', async () => {
  const broken = (text: string) =>
    text.replace('"grace"', '"timeZone": "Mars", "columns": { "status": "gone" }, "grace"');
  const { editor, page, text } = await openPage('tidemark.json has a fault', broken);
  await page.alert('timeZone');
  expect(await page.canSave()).toBe(false);
  expect(await page.rows()).toHaveLength(5);
  await page.choose('Time zone', '');
  await page.alert('has no column gone');
  await page.choose('Status', 'status');
  await page.choose('E', 'done');
  await page.choose('X', 'failed');
  await page.save();
  await editor.row(/LOAD_ORDERS.*1 failed/).waitFor();
  expect(text()).not.toMatch(/Mars|gone/);
});

test('a slow trial does not hide a later choice, and a lost database is an error until it is tried again', async () => {
  const { site, editor, page, text } = await openPage('LOAD_ORDERS');
  const before = text();
  const holder = await site.postgres.connect();
  await holder.query('begin; lock table etl_job_log');
  await page.field('X').selectOption('done');
  await page.field('X').selectOption('failed');
  await holder.end();
  await page.settled();
  expect(await page.field('X').inputValue()).toBe('failed');
  await page.verdict(/LOAD_ORDERS \| 1 failed/);

  await site.postgres.setReachable(false);
  await page.save();
  await page.button('Try Again').waitFor();
  expect(await page.canSave()).toBe(false);
  await editor.screenshot('edit-log-lost');
  await site.postgres.setReachable(true);
  await page.button('Try Again').click();
  await page.verdict(/LOAD_ORDERS \| 1 failed/);
  await page.button('Cancel').click();
  await editor.page.getByRole('tab', { name: /Edit Log/ }).waitFor({ state: 'detached' });
  expect(text()).toBe(before);
});

test("a SELECT is shown, and a question's answer goes into the settings", async () => {
  const select = 'select l.* from etl_job_log l';
  const { editor, page, text } = await openPage('LOAD_ORDERS', (config) =>
    config.replace('"grace"', `"select": "${select}", "grace"`),
  );
  expect(await page.frame.locator('pre').innerText()).toBe(select);
  const question = page.frame.locator('.questions').getByRole('group', { name: /\bX\b/ });
  await question.waitFor();
  await editor.screenshot('edit-log-select');
  await question.getByRole('button', { name: /fail/i }).click();
  await page.verdict(/LOAD_ORDERS \| 1 failed/);
  expect(await page.field('X').inputValue()).toBe('failed');
  await page.save();
  await editor.row(/LOAD_ORDERS.*1 failed/).waitFor();
  expect(text()).toContain('"failed": ["X"]');
});

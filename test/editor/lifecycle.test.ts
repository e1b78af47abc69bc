import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sharedEditor } from '../support/shared-editor';
import { APPEND, freshSite } from '../support/site';

const show = sharedEditor();

/** Starts a catch-up of three windows, whose first waits on a lock that the test holds. */
async function heldCatchUp(name: string) {
  const job = { type: 'sql', sql: `select pg_advisory_xact_lock(1); ${APPEND.sql}` };
  const site = await freshSite({ sessions: { [name]: { every: '1h', job } } });
  await site.done(name, -4, -3);
  const holder = await site.postgres.connect();
  await holder.query('select pg_advisory_lock(1)');
  const editor = await show(site, new RegExp(`${name}.*late`));
  await editor.clickInline(name, 'Catch Up');
  await editor.dialogButton('Catch Up');
  await expect.poll(() => site.rows(name)).toContain('-3 -2 S');
  return { site, editor, release: () => holder.end() };
}

/** The parent of the process that history names as the one behind the run. */
function parentOfWorker(folder: string): string {
  const files = readdirSync(join(folder, '.tidemark'), { recursive: true, withFileTypes: true }).filter((each) =>
    each.isFile(),
  );
  const pid = /"pid":(\d+)/.exec(
    files.map((file) => readFileSync(join(file.parentPath, file.name), 'utf8')).join(),
  )![1]!;
  return execFileSync('ps', ['-o', 'ppid=', '-p', pid], { encoding: 'utf8' }).trim();
}

test('Cancel stops the job and frees its window', async () => {
  const { site, editor } = await heldCatchUp('CANCELLED');
  await editor.expand('CANCELLED');
  await editor.row(/running .*usually/).waitFor();
  await editor.screenshot('progress');
  await editor.clickInNotification('0 of 3', 'Cancel');
  await editor.notification('cancelled.');
  expect(await site.rows('CANCELLED')).toEqual(['-4 -3 E']);
  expect(await site.loaded('CANCELLED')).toEqual([]);
});

test('after a reload, a run that is still going shows again, and its window finishes', async () => {
  const { site, editor, release } = await heldCatchUp('RELOADED');
  await editor.reload();
  await editor.openSessions();
  await editor.row(/RELOADED.*running/).waitFor();
  await release();
  await expect.poll(() => site.rows('RELOADED')).toEqual(['-4 -3 E', '-3 -2 E']);
  await editor.gone('running');
  expect(await site.loaded('RELOADED')).toEqual(['-3 -2']);
});

test('when the editor closes, the window in flight finishes and no other starts', async () => {
  const { site, editor, release } = await heldCatchUp('CLOSED');
  const extensionHost = parentOfWorker(site.folder);
  await editor.close();
  // The extension host outlives its editor by a moment.
  await expect.poll(() => parentOfWorker(site.folder)).not.toBe(extensionHost);
  await release();
  await expect.poll(() => site.rows('CLOSED')).toEqual(['-4 -3 E', '-3 -2 E']);
  expect(await site.loaded('CLOSED')).toEqual(['-3 -2']);
});

// The packaged extension in Korean and Japanese, and in the pseudo-language, where any English that is left stands out.
import { IntlMessageFormat } from 'intl-messageformat';
import type { Locator } from 'playwright-core';
import { expect, test } from 'vitest';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { freshDir } from '../support/fresh';
import { freshEditor } from '../support/fresh-editor';
import { findEnglish } from '../support/plain-english';
import { LETTERS } from '../support/pseudo-cli';
import { APPEND, FRAGILE, freshSite, type Site } from '../support/site';
import { SITE_TEXTS, troubledSite } from '../support/troubled-site';

/** Is given the texts of each part of the screen that has Tidemark's words. */
type Check = (name: string, texts: string) => unknown;

/** The visible texts of a part, with those that only a screen reader or a pointer gets. It is empty if the part has gone. */
const textsOf = (part: Locator) =>
  part.evaluateAll((roots: HTMLElement[]) => {
    const all = (selector: string) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
    const attributes = ['aria-label', 'aria-description', 'aria-valuetext', 'title', 'placeholder', 'alt'];
    const visible = all('*').filter((each) => each.checkVisibility());
    const texts = [
      ...roots.flatMap((root) => root.innerText.split('\n')),
      ...visible.flatMap((each) => attributes.flatMap((name) => each.getAttribute(name) ?? [])),
      ...all('option, svg title').map((each) => each.textContent),
    ];
    return [...new Set(texts)].join('\n').replaceAll('\u00a0', ' ');
  });

const LOADED = '{count, plural, one {1 window loaded} other {# windows loaded}}';

async function open(site: Site, locale: string, check: Check) {
  await site.act(catchUpAction, 'FAILS');
  const settings = { 'tidemark.notifications': false };
  const editor = await freshEditor({ folder: site.folder, env: { ...site.env, HOME: freshDir() }, locale, settings });
  await editor.page.setViewportSize({ width: 1440, height: 1200 });
  await editor.openSessions();
  /** A message as the editor should show it. One that has no translation fails the test. */
  function say(english: string, values: Record<string, string | number> = {}) {
    const translated = editor.translations.message(english);
    expect(translated).not.toBe(english);
    return String(new IntlMessageFormat(translated.replaceAll("'", "''"), locale).format(values));
  }
  const look = async (name: string, part: Locator) => check(name, await textsOf(part));
  return { ...editor, say, check, look, body: editor.webviewFrame().locator('body') };
}

type TranslatedEditor = Awaited<ReturnType<typeof open>>;

async function playJourney(site: Site, editor: TranslatedEditor) {
  const { say, look, body, dialog, page } = editor;
  async function expectResult(text: string | RegExp) {
    await look('notification', (await editor.keepNotification(text)).locator('.notification-list-item-message'));
    await editor.runCommand('Notifications: Clear All Notifications');
  }
  async function confirm(button: string) {
    await dialog.waitFor();
    await look(button, dialog);
    await editor.dialogButton(button);
  }
  /** The part of a repair's result that comes before its window. */
  const repaired = (english: string) => say(english, { session: 'STUCK', window: '\0' }).split('\0')[0]!;

  const failed = editor.sideBar.locator('[aria-level]:not([aria-expanded])', { hasText: 'division by zero' }).last();
  const fails = await editor.steadyRow(/^FAILS(?!_)/);
  if ((await fails.getAttribute('aria-expanded')) !== 'true') await fails.locator('.monaco-tl-twistie').click();
  await (await editor.steadyRow(failed)).click();
  const document = page.locator('.editor-instance .view-lines', { hasText: /division.by.zero/ });
  await document.waitFor();
  await look('tree', editor.sideBar.getByRole('tree'));
  await look('error', document);
  // A redraw of the tree closes a tooltip.
  let tooltip = '';
  while (!tooltip) tooltip = await textsOf(await editor.tooltip(/^STUCK/, 'STUCK'));
  await editor.check('tooltip', tooltip);
  await page.mouse.move(0, 0);

  // This result is worded by the worker, which is a process of its own.
  await editor.clickInline(failed, 'Rerun');
  await confirm('Rerun');
  const sessionAndWindow = `FAILS ${site.hour(-1)} – ${site.hour(0)}`;
  await expectResult(say('{sessionAndWindow} failed: {message}', { sessionAndWindow, message: 'division by zero' }));

  await site.mend();
  await editor.clickInline(failed, 'Rerun');
  await confirm('Rerun');
  await expectResult(say(LOADED, { count: 1 }));
  expect(await site.loaded('FAILS')).toEqual(['-1 0']);

  await editor.clickInline(/^STUCK/, 'Delete Stuck Row');
  await confirm('Delete Stuck Row');
  await expectResult(repaired('{session}: the stuck run is deleted ({window}).'));
  expect(await site.rows('STUCK')).toEqual(['-6 -5 E', '-5 -4 E']);

  await editor.runCommand('Tidemark: Undo a Repair');
  await editor.quickInput.getByText('STUCK').first().waitFor();
  await look('repairs', editor.quickInput);
  await editor.quickPick(/STUCK/);
  await confirm('Undo');
  await expectResult(repaired('{session}: the repair is undone ({window}).'));
  expect(await site.rows('STUCK')).toEqual(['-6 -5 E', '-5 -4 E', '-4 -3 S']);

  await editor.runCommand('Tidemark: Catch Up All');
  await body.locator('.line', { hasText: 'LATE' }).waitFor();
  await look('review', body);
  await editor.reviewButton('Catch Up');
  await body
    .locator('.line', { hasText: 'LATE' })
    .getByText(say(LOADED, { count: 4 }))
    .waitFor();
  await body.getByRole('button', { name: say('Close'), exact: true }).waitFor();
  await look('review-ended', body);
  await editor.reviewButton('Close');
  expect(await site.loaded('LATE')).toEqual(['-4 -3', '-3 -2', '-2 -1', '-1 0']);

  await editor.runCommand('Tidemark: Open Timeline');
  await body
    .getByRole('tabpanel', { name: say('Coverage') })
    .locator('.mark')
    .first()
    .waitFor();
  await look('timeline', body);
}

test.each([
  ['ko', /\p{Script=Hangul}/u],
  ['ja', /[\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Han}]/u],
])('the main journey in %s', async (locale, letters) => {
  const site = await freshSite({
    connection: { production: true },
    sessions: { '*': { every: '1h', job: APPEND }, FAILS: { job: FRAGILE } },
  });
  for (const name of ['STUCK', 'LATE', 'BEHIND']) await site.done(name, -6, -4);
  await site.row('STUCK', -4, -3, 'S');
  await site.done('FAILS', -4, -1);
  const editor = await open(site, locale, async (name, texts) => {
    expect(texts, name).toMatch(letters);
    if (/^(tree|review|timeline)/.test(name)) await editor.screenshot(`${locale}-${name}`);
  });
  await playJourney(site, editor);
});

/** Intl does not know the pseudo-language, and speaks English for it. */
const INTL = [
  /\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b/g,
  /\d (sec|min|hr|hours?|minutes?|days?)\b/g,
];
const WORKBENCH = [
  /^(Cancel|Back.*|Close Dialog|Warning|Progress|\d+ Results|(Control|Shift)\+.*)$/gm,
  /\(?Press 'Enter' to confirm.*/g,
];
/** Rows' changes, columns, time zones, files, URLs and values of sslmode. A row's label runs into its description. */
const AS_TYPED = [
  /^(insert|delete) sess_no=.*/gm,
  /^\s*(status|[A-Z][a-z]+\/[\w/-]+)\s*$/gm,
  'jobs/ODD.sql',
  'or jdbc:',
  /(prefer|require|disable|verify-ca|verify-full)$/gm,
  'nightlydwh',
];

test('no English is left in the pseudo-language', async () => {
  const site = await troubledSite();
  await site.query('create table more_runs as table job_runs');
  const editor = await open(site, 'qps-ploc', (name, texts) => {
    expect.soft(texts, name).toMatch(LETTERS['qps-ploc']);
    expect.soft(findEnglish(texts, [...SITE_TEXTS, ...AS_TYPED, ...INTL, ...WORKBENCH]), name).toEqual([]);
  });
  const { say, look, body, quickInput } = editor;
  await playJourney(site, editor);

  for (const [tab, content] of [
    ['Run Time', '.trend .mark'],
    ['Volume', '.volume-summary strong'],
    ['Statistics', 'tbody tr'],
    ['History', 'tbody tr'],
  ] as const) {
    await body.getByRole('tab', { name: say(tab) }).click();
    await body
      .getByRole('tabpanel', { name: say(tab) })
      .locator(content)
      .first()
      .waitFor();
    await look(tab, body);
  }
  await editor.runCommand('View: Close All Editors');

  /** Looks at a step of a wizard, and answers it: with a choice, a text, or what is offered. */
  async function answer(step: string, given: { pick?: string; type?: string } = {}) {
    await quickInput
      .locator('.quick-input-title', { hasText: new RegExp(`: ${editor.translations.message(step)}$`) })
      .waitFor();
    await look(step, quickInput);
    if (given.pick) return editor.quickPick(given.pick);
    return given.type ? editor.typeInput(given.type) : quickInput.locator('.quick-input-box input').press('Enter');
  }

  await editor.contextMenu(/^COPIES/, 'Verify');
  await quickInput.getByText(say('Last {days} days', { days: 7 })).waitFor();
  await look('verify-range', quickInput);
  await editor.quickPick(say('Last {days} days', { days: 7 }));
  await body.locator('.session tbody tr').first().waitFor();
  await look('verify', body);
  await editor.runCommand('View: Close All Editors');

  await editor.runCommand('Tidemark: Connect to a Database');
  await answer('Connection', { pick: 'Paste a URL' });
  await answer('URL', { type: site.postgres.url });
  await answer('TLS', { pick: 'If the server offers it' });
  await answer('Password', { type: site.postgres.password });
  await answer('Log', { pick: 'public.more_runs' });
  await answer('Access', { pick: 'Production' });
  await answer('History', { pick: 'On this machine, for me alone' });
  await body.locator('main[aria-busy="false"] .rows tbody tr').first().waitFor();
  await look('new-log', body);
  await editor.runCommand('View: Close All Editors');

  await editor.contextMenu(/^nightly/, 'Edit Log');
  await body.locator('main[aria-busy="false"] .verdicts tbody tr').first().waitFor();
  await look('log', body);
  await editor.runCommand('View: Close All Editors');

  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.contextMenu(/^ODD/, 'Set Up Job');
  await answer('Job', { pick: 'SQL file' });
  await answer('SQL file');
  await answer('Loading twice');
  await answer('Period');
  await answer('Status code', { pick: 'The run failed' });
  // On a busy machine, a notice of progress comes first, and goes away.
  const progress = say('Checking the job of {session} against the database…', { session: 'ODD' });
  const result = await editor.notification(new RegExp(`^(?![^]*${progress})[^]*ODD`));
  await look('job', result.locator('.notification-list-item-message'));
});

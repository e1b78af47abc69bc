import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { rerunAction } from '../../src/engine/actions/rerun';
import { LogHealthInspector } from '../../src/engine/health/inspect';
import { tryLogSettings } from '../../src/engine/setup/trial';
import { DIALECTS, FRAGILE, freshSite, type Site } from '../support/site';

const filesOf = (site: Site) => readdirSync(site.folder, { recursive: true, encoding: 'utf8' }).toSorted();
const states = ({ sessions }) => sessions.map(({ session, state }) => `${session} ${state}`);

describe.each(DIALECTS)('a trial of unsaved settings on %s', (dialect) => {
  test('gives the verdicts of the saved settings, and leaves the database open', async () => {
    const site = await freshSite({ dialect });
    await site.done('GOOD', -4, 0);
    await site.done('HOLED', -4, -2);
    await site.done('HOLED', -1, 0);
    const { report } = await tryLogSettings(site.log.database, 'nightly', { status: { done: ['E'] } });
    expect(states(report)).toEqual(['HOLED missing', 'GOOD healthy']);
    expect(states(await new LogHealthInspector(site.log).inspect())).toEqual(states(report));
  });

  test('says what does not fit, with no line of a file', async () => {
    const { database } = (await freshSite({ dialect })).log;
    await expect(tryLogSettings(database, 'own', { columns: { status: 'nope' } })).rejects.toThrow(/no column nope/i);
    await expect(tryLogSettings(database, 'own', { timeZone: 'Mars' })).rejects.toThrow(/^logs\.own\.timeZone/);
  });

  test('reads the history of the config around it, and changes no file', async () => {
    const sessions = { A: { every: '1h', job: FRAGILE } };
    const site = await freshSite({ dialect, sessions });
    await site.done('A', -4, -2);
    await site.done('A', -1, 0);
    await site.act(rerunAction, 'A', { states: ['missing'] });
    // Without this file, an ordinary read records whose history the folder is.
    for (const file of filesOf(site).filter((each) => each.endsWith('origin.json'))) rmSync(join(site.folder, file));
    const before = filesOf(site);
    const around = { file: site.file, text: readFileSync(site.file, 'utf8'), connection: 'dwh' };
    const { report } = await tryLogSettings(
      site.log.database,
      'nightly',
      { status: { done: ['E'] }, sessions },
      around,
    );
    expect(states(report)).toEqual(['A failed']);
    expect(filesOf(site)).toEqual(before);
  });
});

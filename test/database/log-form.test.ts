import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { LogForm } from '../../src/engine/setup/form/form';
import { proposeSettingsForTable } from '../../src/logs/mapping/discover/propose';
import { findLogTables, listTables } from '../../src/logs/mapping/discover/tables';
import { fixture, freshSite } from '../support/site';

const FIXTURES = readdirSync(new URL('../fixtures', import.meta.url)).filter((name) => name.endsWith('.postgres.sql'));

test.each(FIXTURES)('each log that is found in %s can be saved as it is proposed', async (name) => {
  const { file, log, workspace } = await freshSite({ ddl: fixture(name) });
  const { database } = log;
  const found = (await findLogTables(database, await listTables(database))).filter(({ leftOut }) => !leftOut);
  expect(found).not.toEqual([]);
  for (const each of found) {
    const form = new LogForm('own', () => proposeSettingsForTable(database, each));
    const view = await form.read(database, { file, text: workspace.config.text, connection: 'dwh' });
    expect(view.problem, each.table).toBeUndefined();
    expect(
      view.columns.filter(({ role }) => role),
      each.table,
    ).not.toEqual([]);
    expect(
      view.rows.flatMap(({ read }) => read?.problem ?? []),
      each.table,
    ).toEqual([]);
  }
});

import { readFileSync } from 'node:fs';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { freshDatabase } from '../support/fresh';
import { loopback } from '../support/ports';
import { startPostgres } from '../support/postgres';

async function logIn({ port, user, password, name }, overrides = {}) {
  const client = new pg.Client({ host: loopback, port, user, password, database: name, ...overrides });
  await client.connect();
  await client.end();
}

test('a fresh database answers in text and refuses a wrong password', async () => {
  const database = await freshDatabase();
  expect(await database.query('SELECT 0; SELECT 1 AS n, true AS b, NULL AS x')).toEqual([{ n: '1', b: 't', x: null }]);
  await expect(logIn(database, { password: 'wrong' })).rejects.toMatchObject({ code: '28P01' });
});

test('a private cluster speaks TLS and keeps its rows through a crash and an outage', async () => {
  const postgres = await startPostgres({ tls: true });
  onTestFinished(postgres.stop);
  const database = await postgres.createDatabase();
  await logIn(database, { ssl: { ca: readFileSync(postgres.certificateFile!) } });

  await database.query('CREATE TABLE kept AS SELECT 1 AS n');
  await postgres.restart('immediate');
  await postgres.halt();
  await expect(logIn(database)).rejects.toMatchObject({ code: 'ECONNREFUSED' });
  await postgres.restart();
  expect(await database.query('SELECT n FROM kept')).toEqual([{ n: '1' }]);
});

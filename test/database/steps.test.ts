// The writes of a transaction, as PostgreSQL gets them: in one round trip, and prepared once they repeat.
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../src/db/open';
import { raw, sql } from '../../src/db/sql';
import { freshRace } from '../proof/rig/fresh';
import { isLogWrite } from '../proof/rig/proxy';
import { freshDatabase, sharedPostgres } from '../support/fresh';
import { startPgBouncer } from '../support/pgbouncer';

async function counter(urlOf = (server) => server.url) {
  const server = await freshDatabase();
  await server.query('create table seen (k integer primary key); create table total as select 0 n');
  const database = openDatabase({ url: urlOf(server) }, '.', async () => server.password);
  onTestFinished(() => database.close());
  const steps = (k: number) => [
    { statement: sql`update total set n = n + 1` },
    { statement: sql`insert into seen values (${String(k)})` },
  ];
  return {
    database,
    steps,
    count: async (from: number, to: number) => {
      for (let k = from; k <= to; k++) await database.commitSteps(...steps(k));
    },
    prepared: () => database.query(sql`select name, prepare_time from pg_prepared_statements order by statement`),
    totals: async () => (await database.query(sql`select n, (select count(*) from seen) from total`))[0]!.map(Number),
  };
}

test('a short run leaves nothing on the server, and a long one has its statements planned afresh', async () => {
  const { count, prepared, totals } = await counter();
  await count(1, 4);
  expect(await prepared()).toEqual([]);
  await count(5, 10);
  const first = await prepared();
  expect(first).toHaveLength(2);
  await count(11, 200);
  expect(await prepared()).toEqual(first);
  await count(201, 210);
  const later = await prepared();
  expect(later.map(([name, at], index) => name === first[index]![0] && at! > first[index]![1]!)).toEqual([true, true]);
  expect(await totals()).toEqual([210, 210]);
});

test.each([4, 5, 6])('an error at use %i does not keep statements from being prepared', async (use) => {
  const { database, steps, count, prepared, totals } = await counter();
  await count(1, use - 1);
  await expect(database.commitSteps(...steps(1).toReversed())).rejects.toMatchObject({ fault: 'duplicate' });
  await count(use, 20);
  expect([await totals(), (await prepared()).length]).toEqual([[20, 20], 2]);
});

test('a statement that is gone is sent again, and what came before it is done once', async () => {
  const { database, steps, count, prepared, totals } = await counter();
  await count(1, 10);
  const [[second] = []] = await prepared();
  await database.jobTransaction(async (transaction) => {
    await transaction.execute(sql`insert into seen values (0)`);
    await transaction.execute(raw(`deallocate ${second}`));
    await transaction.takeSteps(...steps(11));
  });
  expect(await totals()).toEqual([11, 12]);
});

test('a table that changes between uses is written as it now is', async () => {
  const { database, count, totals } = await counter();
  await count(1, 10);
  await database.execute(sql`alter table seen alter k type bigint, add note text`);
  await count(11, 20);
  expect(await totals()).toEqual([20, 20]);
});

test('behind PgBouncer, nothing is prepared, and each step is done once', async () => {
  const pooler = await startPgBouncer(sharedPostgres());
  onTestFinished(() => pooler.stop());
  const { database, count, prepared, totals } = await counter(pooler.urlOf);
  const backend = async () => (await database.query(sql`select pg_backend_pid()`))[0]![0];
  await database.jobTransaction(() => database.jobTransaction(() => database.jobTransaction(async () => {})));
  expect(await backend()).not.toBe(await backend());
  await Promise.all([count(1, 40), count(41, 80)]);
  expect(await totals()).toEqual([80, 80]);
  expect([await prepared(), await prepared(), await prepared()].flat()).toEqual([]);
});

test('a job that drops every prepared statement still loads each window', async () => {
  const { arena } = await freshRace();
  const session = { every: '10m', job: { type: 'sql', sql: "do $$ begin execute 'deallocate all'; end $$" } };
  const { code, json } = await arena.run(['catch-up', 'A', '--until', arena.hour(-1)], { session });
  expect([code, json.windows.map(({ state }) => state)]).toEqual([0, Array(18).fill('done')]);
  expect(await arena.running()).toEqual([]);
});

test("a window's four writes take two round trips, and no COMMIT goes with them", async () => {
  const { arena, proxy, proxied, expectWhole } = await freshRace();
  const writes = [];
  proxy.apply((statement) => {
    if (isLogWrite(statement)) writes.push(statement);
  });
  const { code, json } = await arena.run(['catch-up', 'A', '--until', arena.hour(0)], proxied);
  // The guard is inserted before them, and deleted after.
  expect([code, json.windows.length, writes.length]).toEqual([0, 4, 1 + 4 * 2 + 1]);
  expect(writes.filter((each) => /\bcommit\b/.test(each))).toEqual([]);
  await expectWhole();
});

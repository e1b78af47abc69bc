// What only Oracle has: synonyms, roles, DATE with a time of day, PL/SQL.
import { describe, expect, test } from 'vitest';
import { secondsBetween } from '../../src/core/time/time';
import { parseSqlName } from '../../src/db/names';
import { oracleDialect } from '../../src/db/oracle/dialect';
import { rawSql, sql } from '../../src/db/sql';
import { useH2Zone } from '../support/oracle/bridge';
import { freshOracle, onRealOracle } from '../support/oracle/index';

useH2Zone('Asia/Seoul');

test('an inclusive end in a DATE moves on by a whole second', async () => {
  const server = await freshOracle();
  await server.query("create table t (v date); insert into t values (timestamp '2026-02-28 23:59:59')");
  const end = oracleDialect.toText(oracleDialect.addMicroseconds(rawSql('v'), 'datetime', 1000), 'datetime');
  expect(await server.open().query(sql`select ${end} from t`)).toEqual([['2026-03-01 00:00:00']]);
});

test('empty text is NULL', async () => {
  const database = (await freshOracle()).open();
  expect(await database.query(sql`select coalesce(${''}, 'null') from dual`)).toEqual([['null']]);
});

test("a job's own placeholder is refused", async () => {
  const database = (await freshOracle()).open();
  await expect(database.query(sql`select :other from dual`)).rejects.toMatchObject({ fault: 'statement' });
});

test.runIf(onRealOracle)('a job may be a PL/SQL block or a call', async () => {
  const server = await freshOracle();
  await server.query('create table t (v timestamp)');
  await server.query('create procedure p (moment timestamp) as begin insert into t values (moment); end;');
  const start = oracleDialect.fromText('2026-03-08 02:30:00', 'timestamp');
  await server.open().withJobTransaction(async (transaction) => {
    for (const job of [sql`begin p(${start}); p(${start}); end;`, sql`call p(${start})`]) {
      expect((await transaction.runJob(job, new AbortController().signal)).count).toBeUndefined();
    }
  });
  expect(await server.query('select count(*) from t')).toEqual([['3']]);
});

// A real server's user could not make these other owners, nor move the server.
describe.skipIf(onRealOracle)('on H2', () => {
  test("the clock, and a time with a zone, follow the server's zone", async () => {
    const database = (await freshOracle()).open();
    const [[local, utc] = []] = await database.query(oracleDialect.clock);
    expect(secondsBetween(utc!, local!)).toBeCloseTo(9 * 3600);
    const midnight = oracleDialect.fromText('2026-01-01 00:00:00', 'timestamptz', 'UTC');
    const rows = await database.query(sql`select ${oracleDialect.toText(midnight, 'timestamptz')} from dual`);
    expect(rows).toEqual([['2026-01-01 09:00:00.000000']]);
  });

  async function othersTables() {
    const server = await freshOracle();
    await server.query(`
      create schema odi;
      create table odi.runs (a integer primary key, b integer);
      create view odi.recent as select a from odi.runs;
      create synonym mine for odi.runs;
      create synonym public.everyones for odi.runs;
      create synonym public.mine for odi.recent;
      create role loader;
      create role strangers;
      grant loader to tidemark;
      grant insert on odi.runs to loader;
      grant update on odi.runs to strangers`);
    return server;
  }

  test.each([
    ['odi.runs', ['name,ODI.RUNS', 'unique,A'], ['INSERT']],
    ['mine', ['name,ODI.RUNS', 'unique,A'], ['INSERT']],
    ['tidemark.mine', ['name,ODI.RUNS', 'unique,A'], ['INSERT']],
    ['everyones', ['name,ODI.RUNS', 'unique,A'], ['INSERT']],
    ['odi.recent', ['name,ODI.RECENT', 'view,'], []],
    ['odi.everyones', [], []],
    ['runs', [], []],
  ])("facts and privileges of another owner's table, as %s", async (name, facts, privileges) => {
    const database = (await othersTables()).open();
    expect(
      (await database.query(oracleDialect.catalog.tableFactsQuery(parseSqlName(name, oracleDialect)))).map(String),
    ).toEqual(facts);
    expect(
      (await database.query(oracleDialect.catalog.writePrivilegesQuery(parseSqlName(name, oracleDialect)))).map(String),
    ).toEqual(privileges);
  });

  test('a grant to everyone and a system privilege count, and the catalog has other owners', async () => {
    const server = await othersTables();
    await server.query("grant delete on odi.runs to public; insert into session_privs values ('UPDATE ANY TABLE')");
    const database = server.open();
    expect(await database.query(oracleDialect.catalog.writePrivilegesQuery(['MINE']))).toHaveLength(3);
    expect((await database.query(oracleDialect.discovery.tables)).map(String)).toEqual([
      'ODI,RECENT,A,N,Y',
      'ODI,RUNS,A,N,N',
      'ODI,RUNS,B,N,N',
    ]);
  });
});

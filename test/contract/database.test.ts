// What the rest of Tidemark may expect of a Database, whichever dialect it speaks.
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { secondsBetween } from '../../src/core/time/time';
import type { Database } from '../../src/db/database';
import type { ColumnType } from '../../src/db/dialect';
import { parseSqlName, quoteConfiguredName } from '../../src/db/names';
import { openDatabase } from '../../src/db/open';
import { joinSql, rawSql, sql, type SqlValue } from '../../src/db/sql';
import { testNow } from '../support/database-clock';
import { freshDatabase } from '../support/fresh';
import { freshOracle, onRealOracle } from '../support/oracle/index';
import { keepDeclared } from '../support/oracle/variants';

interface Rig {
  name: 'postgres' | 'oracle';
  types: Partial<Record<ColumnType, string>>;
  open: (script: string) => Promise<Database>;
}

const common = { char: 'char(5)', timestamp: 'timestamp(6)', timestamptz: 'timestamp(6) with time zone' };

const rigs: Rig[] = [
  {
    name: 'postgres',
    types: { ...common, text: 'varchar(60)', 'long-text': 'text', number: 'numeric', date: 'date' },
    async open(script) {
      const server = await freshDatabase();
      await server.query(script);
      const database = openDatabase({ url: server.url }, '.', async () => server.password);
      onTestFinished(() => database.close());
      return database;
    },
  },
  {
    name: 'oracle',
    types: { ...common, text: 'varchar2(60)', 'long-text': 'clob', number: 'number', datetime: 'date' },
    async open(script) {
      const server = await freshOracle();
      await server.query(script);
      return server.open();
    },
  },
];

const VALUES: [ColumnType, SqlValue[]][] = [
  ['text', ['주문 적재', '受注😀', `it's "x" :b1 -- ?`, ' padded ', null]],
  ['char', ['S', 'DONE', null]],
  ['long-text', ['short', '한'.repeat(1400), 'é\n'.repeat(40_000), null]],
  ['number', ['0', '-2147483647', '0.5', '-0.000001', '1000', '12345678901234567890123456789.123456789', null]],
  ['date', ['2026-03-08 00:00:00.000000', null]],
  ['datetime', ['2026-03-08 02:30:59.000000', '1970-01-01 00:00:00.000000', null]],
  ['timestamp', ['2026-03-08 02:30:00.000001', '9999-12-31 23:59:59.999999', '0001-01-01 00:00:00.000000', null]],
  ['timestamptz', ['2026-07-01 12:00:00.123456', null]],
];

const KEYS = 'create table t (k integer primary key, v integer)';
const withFraction = (value: SqlValue | undefined) => value?.replace(/^(.{10} .{8})$/, '$1.000000') ?? null;
const state = (pending: Promise<unknown>) => Promise.race([pending.then(() => 'done'), sleep(300, 'waiting')]);

describe.each(rigs)('$name', ({ name: dialectName, types, open }) => {
  const samples = VALUES.filter(([type]) => types[type]);

  test('describes columns', async () => {
    keepDeclared('text', 'time');
    const database = await open(`create table t (${samples.map(([type], n) => `"c${n}" ${types[type]}`).join()})`);
    const expected = samples.map(([type], n) => ({
      name: `c${n}`,
      type: type === 'long-text' && dialectName === 'postgres' ? 'text' : type,
      ...((type === 'text' || type === 'char') && { length: type === 'text' ? 60 : 5 }),
    }));
    expect(await database.describeColumns(quoteConfiguredName('t', database.dialect))).toMatchObject(expected);
    expect(await database.describeColumns(sql`(select "c0" from t)`)).toMatchObject(expected.slice(0, 1));
  });

  test.each(samples)('%s values come back as they went, and equal themselves', async (type, values) => {
    keepDeclared('text', 'time');
    const database = await open(`create table t (k integer, v ${types[type]})`);
    const { dialect } = database;
    for (const [n, value] of values.entries()) {
      const key = dialect.fromText(String(n), 'number');
      const bound = dialect.fromText(value, type);
      expect(await database.execute(sql`insert into t (k, v) values (${key}, ${bound})`)).toBe(1);
      const [row] = await database.query(sql`select ${dialect.toText(rawSql('v'), type)} from t where k = ${key}`);
      expect(withFraction(row![0])).toBe(value);
      if (value === null || type === 'long-text') continue;
      expect(await database.query(sql`select k from t where v = ${bound}`)).toEqual([[String(n)]]);
    }
  });

  test('a number is exact text even without toText', async () => {
    const database = await open(`create table t (v ${types.number}); insert into t values (-0.25)`);
    const rows = await database.query(sql`select v, 9007199254740993, count(*) over () from t`);
    expect(rows).toEqual([['-0.25', '9007199254740993', '1']]);
  });

  test('a time with a zone is read and written in the zone that is asked for', async () => {
    const database = await open(`create table t (v ${types.timestamptz})`);
    const { dialect } = database;
    const noon = dialect.fromText('2026-07-01 12:00:00.000001', 'timestamptz', 'Asia/Seoul');
    await database.execute(sql`insert into t (v) values (${noon})`);
    const inZones = ['UTC', 'America/New_York'].map((zone) => dialect.toText(rawSql('v'), 'timestamptz', zone));
    expect(await database.query(sql`select ${joinSql(inZones)} from t`)).toEqual([
      ['2026-07-01 03:00:00.000001', '2026-06-30 23:00:00.000001'],
    ]);
  });

  test.each([
    [1, '2026-03-01 00:00:00.000000'],
    [1000, '2026-03-01 00:00:00.000999'],
    [86_400e6, '2026-03-01 23:59:59.999999'],
  ])('adds %i microseconds', async (step, expected) => {
    keepDeclared('time');
    const database = await open(`create table t (v ${types.timestamp})`);
    const { dialect } = database;
    await database.execute(sql`insert into t values (${dialect.fromText('2026-02-28 23:59:59.999999', 'timestamp')})`);
    const moved = dialect.toText(dialect.addMicroseconds(rawSql('v'), 'timestamp', step), 'timestamp');
    expect(await database.query(sql`select ${moved} from t`)).toEqual([[expected]]);
  });

  test('tells the time', async () => {
    const database = await open(KEYS);
    const [[local, utc] = []] = await database.query(database.dialect.clock);
    expect(local).toMatch(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}$/);
    const expected = onRealOracle && dialectName === 'oracle' ? new Date() : testNow();
    expect(Math.abs(secondsBetween(utc!, expected.toISOString().slice(0, 19)))).toBeLessThan(300);
    expect(Math.abs(Math.round(secondsBetween(utc!, local!))) % 900).toBe(0);
    expect(await database.query(database.dialect.literalRowsQuery(['v'], [[sql`${'x'}`]]))).toEqual([['x']]);
  });

  test('a transaction shows only once it commits, and an error rolls it back', async () => {
    const database = await open(KEYS);
    await database.withJobTransaction(async (transaction) => {
      await transaction.execute(sql`insert into t values (1, 0)`);
      expect(await database.query(sql`select k from t`)).toEqual([]);
    });
    const failing = database.transaction(async (transaction) => {
      await transaction.execute(sql`insert into t values (2, 0)`);
      await transaction.query(sql`select 1 / v from t`);
    });
    await expect(failing).rejects.toMatchObject({ fault: 'statement' });
    expect(await database.query(sql`select k from t`)).toEqual([['1']]);
  });

  test('steps see those before them, and commit together', async () => {
    const database = await open(`${KEYS}; insert into t values (1, 0)`);
    const counts = [];
    const statements = [sql`insert into t values (2, 0)`, sql`update t set v = 1`, sql`delete from t where v = 0`];
    const steps = statements.map((statement) => ({ statement, checkRowCount: (n) => void counts.push(n) }));
    await database.transaction((transaction) => transaction.runSteps(...steps));
    expect(counts).toEqual([1, 2, 0]);
    expect(await database.query(sql`select k from t where v = 1 order by k`)).toEqual([['1'], ['2']]);
  });

  test('the first step that fails or is refused gives the error, and none is kept', async () => {
    const database = await open(`${KEYS}; insert into t values (1, 0)`);
    const write = { statement: sql`insert into t values (2, 0)` };
    const twin = { statement: sql`insert into t values (1, 0)` };
    const refused = { statement: sql`update t set v = 1`, checkRowCount: () => expect.unreachable('refused') };
    const take = (...steps) => database.transaction((transaction) => transaction.runSteps(...steps));
    await expect(take(write, refused, twin)).rejects.toThrow('refused');
    await expect(take(write, twin, refused)).rejects.toMatchObject({ fault: 'duplicate' });
    expect(await database.query(sql`select k, v from t`)).toEqual([['1', '0']]);
  });

  test('an insert waits for an uncommitted twin, and is then a duplicate', async () => {
    const database = await open(KEYS);
    const { second } = await database.withJobTransaction(async (transaction) => {
      await transaction.execute(sql`insert into t values (1, 1)`);
      const second = database.execute(sql`insert into t values (1, 2)`).catch((error: unknown) => error);
      expect(await state(second)).toBe('waiting');
      return { second };
    });
    expect(await second).toMatchObject({ fault: 'duplicate' });
  });

  test('an update waits for a locked row, and then reads it again', async () => {
    const database = await open(`${KEYS}; insert into t values (1, 0)`);
    const claim = sql`update t set v = 1 where v = 0`;
    const { second } = await database.withJobTransaction(async (transaction) => {
      expect(await transaction.execute(claim)).toBe(1);
      const second = database.execute(claim);
      expect(await state(second)).toBe('waiting');
      return { second };
    });
    expect(await second).toBe(0);
  });

  test('a cancel ends a job that waits for a lock, and undoes its work', async () => {
    const database = await open(`${KEYS}; insert into t values (1, 0)`);
    await database.withJobTransaction(async (holder) => {
      await holder.execute(sql`update t set v = 1`);
      const job = database.withJobTransaction(async (transaction) => {
        await transaction.execute(sql`insert into t values (2, 0)`);
        await transaction.runJob(sql`update t set v = 2`, AbortSignal.timeout(300));
      });
      await expect(job).rejects.toMatchObject({ code: 'cancelled' });
      expect(await database.execute(sql`insert into t values (2, 5)`)).toBe(1);
    });
  });

  test('a job reports a count only for rows that it changed', async () => {
    const database = await open(`${KEYS}; insert into t values (1, 0)`);
    const count = (statement: string) =>
      database.withAutocommitConnection(
        async (job) => (await job.runJob(rawSql(statement), new AbortController().signal)).count,
      );
    expect(await count('-- first\n/* all */ UPDATE t set v = 1')).toBe(1);
    expect(await count('select k from t')).toBeUndefined();
    expect(await count('create table u (k integer)')).toBeUndefined();
  });

  test('names a missing table and a missing column', async () => {
    const database = await open(KEYS);
    await expect(database.query(sql`select k from absent`)).rejects.toMatchObject({ fault: 'missing-table' });
    await expect(database.query(sql`select absent from t`)).rejects.toMatchObject({ fault: 'missing-column' });
  });

  test('knows views, indexes, columns and privileges', async () => {
    const database = await open(`
      create table t (a integer, b integer, c integer, primary key (a, b));
      create index t_c on t (c, b);
      create view w as select a from t`);
    const { dialect } = database;
    const [a, b, c, t] = ['a', 'b', 'c', 't'].map((name) => dialect.foldCase(name));
    const facts = async (name: string) =>
      (await database.query(dialect.catalog.tableFactsQuery(parseSqlName(name, dialect)))).map(String);
    expect((await facts('t')).toSorted()).toEqual([
      `index,${a}`,
      `index,${c}`,
      expect.stringMatching(/^name,\w+\.t$/i),
    ]);
    expect(await facts('w')).toEqual([expect.stringMatching(/^name,/), 'view,']);
    expect(await facts('absent')).toEqual([]);

    const catalog = await database.query(dialect.discovery.tables);
    expect(catalog.filter(([, table]) => table === t).map(([, , column]) => column)).toEqual([a, b, c]);
    expect(catalog.filter(([schema]) => /^(sys|information_schema|pg_catalog)$/i.test(schema!))).toEqual([]);
    const privileges = await database.query(dialect.catalog.writePrivilegesQuery([t!]));
    expect(privileges.map(String).toSorted()).toEqual(['DELETE', 'INSERT', 'UPDATE']);
  });

  test('lists the distinct values of an indexed column', async () => {
    keepDeclared('text');
    const inserts = ["'b'", "'a'", 'null', "'b'", "'주문'"].map((value) => `insert into t values (${value})`);
    const database = await open(`create table t (v ${types.text}); create index t_v on t (v); ${inserts.join(';')}`);
    const rows = await database.query(database.dialect.distinctValuesQuery(rawSql('t'), rawSql('v')));
    expect(rows.map(([value]) => String(value)).toSorted()).toEqual(['a', 'b', 'null', '주문']);
  });

  test("makes a table from the dialect's types", async () => {
    const database = await open(KEYS);
    const { types: named } = database.dialect;
    await database.execute(rawSql(`create table u (a ${named.text(3)}, b ${named.longText}, c ${named.integer})`));
    expect(await database.execute(sql`insert into u values (${'한국어'}, ${'x'.repeat(5000)}, -2147483647)`)).toBe(1);
  });

  test('streams CSV', async () => {
    keepDeclared('text');
    const database = await open(`create table t (k integer, v ${types.text})`);
    const values = ['plain', null, 'a,b', 'say "x"', 'two\nlines', 'cr\rhere', ' 한글 ', '\\.'];
    for (const [n, value] of values.entries()) {
      await database.execute(sql`insert into t values (${database.dialect.fromText(String(n), 'number')}, ${value})`);
    }
    async function csv(query: string) {
      let all = '';
      const count = await database.exportCsv(rawSql(query), new AbortController().signal, async (data) => {
        all = await text(data);
      });
      return { count, all };
    }
    expect(await csv('select k, v from t order by k')).toEqual({
      count: 8,
      all: '0,plain\n1,\n2,"a,b"\n3,"say ""x"""\n4,"two\nlines"\n5,"cr\rhere"\n6, 한글 \n7,\\.\n',
    });
    expect(await csv('select v from t where k in (1, 7) order by k')).toEqual({ count: 2, all: '\n"\\."\n' });
    expect(await csv('select v from t where k < 0')).toEqual({ count: 0, all: '' });
    expect(await csv('select 1 from t a, t b, t c, t d')).toEqual({ count: 4096, all: '1\n'.repeat(4096) });
  });
});

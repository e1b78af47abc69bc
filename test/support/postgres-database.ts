import { randomBytes } from 'node:crypto';
import pg from 'pg';
import { loopback } from '../../scripts/rig/ports';
import { installClockSql, setClockSql, shiftTo, TEST_SHIFT } from './database-clock';

/** Where a cluster listens, and its superuser. */
export interface PostgresLogin {
  port: number;
  user: string;
  password: string;
}

export type TestDatabase = Awaited<ReturnType<typeof createDatabase>>;
type TextRow = Record<string, string | null>;

const everyValueAsText = { getTypeParser: () => (text: string) => text };

/** Makes an empty database with a name and a clock of its own. `options` are those of CREATE DATABASE. */
export async function createDatabase({ port, user, password }: PostgresLogin, options = '') {
  const name = `test_${randomBytes(6).toString('hex')}`;
  const settings = { host: loopback, port, user, password, ssl: false, types: everyValueAsText };

  async function connect(database: string) {
    const client = new pg.Client({ ...settings, database });
    client.on('error', ignoreIdleLoss);
    await client.connect();
    return client;
  }

  async function administer(statement: string, database = 'postgres') {
    const client = await connect(database);
    await client.query(statement).finally(() => client.end());
  }

  await administer(`CREATE DATABASE ${name} ${options}`);
  await administer(installClockSql(TEST_SHIFT), name);
  const pool = new pg.Pool({ ...settings, database: name, allowExitOnIdle: true }).on('error', ignoreIdleLoss);

  return {
    name,
    port,
    user,
    password,
    url: `postgres://${user}@${loopback}:${port}/${name}`,
    /** Several statements may be given when there are no values; the rows are then those of the last. */
    async query(text: string, values?: unknown[]): Promise<TextRow[]> {
      return [await pool.query<TextRow>(text, values)].flat().at(-1)!.rows;
    },
    /** A connection of the caller's own, to hold a transaction or a lock. `drop()` cuts it. */
    connect: () => connect(name),
    /** Sets the database's clock to a time in UTC, from which it runs on. */
    setClock: (utc: string) => administer(setClockSql(shiftTo(utc)), name),
    /** For a test beside a program that goes by the machine's clock. It must hold whenever the hour or the day turns. */
    useMachineClock: () => administer(setClockSql(0), name),
    /** With false, it cuts every connection to this database and refuses new ones. */
    async setReachable(reachable: boolean) {
      await administer(`ALTER DATABASE ${name} ALLOW_CONNECTIONS ${reachable}`);
      if (!reachable)
        await administer(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '${name}'`);
    },
    async drop() {
      if (!pool.ending) void pool.end();
      await administer(`DROP DATABASE IF EXISTS ${name} WITH (FORCE)`);
    },
  };
}

/** Tests restart servers and drop databases on purpose. A query in flight still rejects. */
function ignoreIdleLoss() {}

import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { startCli } from '../support/cli';
import type { TestDatabase } from '../support/postgres-database';
import { inTurns, timed, under, type Line } from './measure';

const [TABLES, LOG_ROWS] = [5000, 10_000_000];

/** Tables of 50 rows each. Every tenth has the names and columns of a log, so that only its rows tell it from one. */
const createTablesSql = (from: number, to: number) => `do $$ begin for n in ${from}..${to} loop
    execute format(case when n % 10 = 0
      then 'create table dw.import_%s as select i id, ''file'' || i source_file, ''NEW'' status, 9.5 amount, now() created_at, now() loaded_at from generate_series(1, 50) i'
      else 'create table dw.t_%s as select i id, ''n'' || i name, i qty, ''x'' note, now() created_at, now() updated_at from generate_series(1, 50) i' end, n);
  end loop; end $$`;

/** A log whose names are behind a key that is not declared. */
const LOG = `create table ops.job (job_id int primary key, job_name text);
  insert into ops.job select n, 'job_' || n from generate_series(1, 200) n;
  create table ops.job_run as select n run_id, n % 200 + 1 job_id, t started_at, t + interval '3 min' ended_at,
      case when n % 997 = 0 then 'FAILED' else 'SUCCESS' end status, n % 500 row_count
    from generate_series(1, ${LOG_ROWS}) n, lateral (select now() - (${LOG_ROWS} - n) / 200 * interval '1 hour' t) at;
  alter table ops.job_run add primary key (run_id)`;

const ROWS_READ = "select seq_tup_read + idx_tup_fetch n from pg_stat_user_tables where relname = 'job_run'";

export async function benchDiscovery(database: TestDatabase, folder: string): Promise<Line[]> {
  await database.query(`create schema dw; create schema ops; ${LOG}`);
  for (let from = 1; from <= TABLES; from += 500) await database.query(createTablesSql(from, from + 499));
  await database.query('vacuum analyze');
  async function init() {
    const args = ['init', database.url, '--dry-run', '--json'];
    const { json } = await startCli(args, { cwd: folder, env: { PGPASSWORD: database.password } }).ended;
    assert.deepEqual(Object.keys(json.config.logs), ['job_run']);
    assert.match(json.config.logs.job_run.select, /left join ops\.job /);
  }
  const times = await inTurns(3, {
    init: () => timed(init),
    scan: () => timed(() => database.query('select status, count(*) from ops.job_run group by status')),
  });

  // A backend reports what it has read when it ends, or within ten seconds.
  const rowsRead = async () => Number((await sleep(11_000).then(() => database.query(ROWS_READ)))[0]!.n);
  const before = await rowsRead();
  await init();
  const read = (await rowsRead()) - before;
  return [
    under(
      '`init` on 5,000 tables and a log of 10 million rows, beside one scan of it',
      times.init,
      10_000,
      'ms',
      times.scan,
    ),
    under("Of that log's rows, those read", read, 100_000, 'rows', LOG_ROWS),
  ];
}

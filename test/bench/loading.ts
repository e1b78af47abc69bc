import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { startCli } from '../support/cli';
import type { TestDatabase } from '../support/postgres-database';
import { openWorkspace } from './big-log';
import { inTurns, timed, under, within, type Line } from './measure';

/** Loads the log table itself as a source: it is there, at one million rows and at ten. */
export async function benchLoad(small: TestDatabase, large: TestDatabase, folder: string): Promise<Line[]> {
  const [ours, theirs, peak, probe] = ['load.csv', 'psql.csv', 'peak', 'peak.cjs'].map((name) =>
    join(folder, name),
  ) as string[];
  writeFileSync(
    probe,
    `process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(peak)}, '' + process.resourceUsage().maxRSS))`,
  );
  let count = 0;

  async function load(database: TestDatabase) {
    const session = `COPY_${++count}`;
    await database.query("delete from etl_job_log where sess_name >= 'COPY_' and sess_name < 'COPZ'");
    const job = { type: 'load', from: { table: 'source', column: 'sess_start_time' }, to: { file: 'load.csv' } };
    openWorkspace(database, folder, { [session]: { every: 'run', job } }).close();
    const env = { BENCH_PASSWORD: database.password, NODE_OPTIONS: `--require ${JSON.stringify(probe)}` };
    // With a bound in the past, the run does not wait for the second in progress to end.
    const [{ now }] = await database.query(
      "select to_char(localtimestamp - interval '2 seconds', 'YYYYMMDDHH24MISS') now",
    );
    const took = await timed(async () =>
      assert.equal((await startCli(['catch-up', session, '--until', now!], { cwd: folder, env }).ended).code, 0),
    );
    return { took, megabytes: Number(readFileSync(peak, 'utf8')) / 1024 };
  }

  for (const database of [small, large])
    await database.query("create view source as select * from etl_job_log where sess_name like 'LOAD%'");
  const copy = `\\copy (select * from source) to '${theirs}' with (format csv, header)`;
  let megabytes = 0;
  const times = await inTurns(5, {
    psql: () =>
      timed(() =>
        promisify(execFile)('psql', ['-X', small.url, '-c', copy], {
          env: { ...process.env, PGPASSWORD: small.password },
        }),
      ),
    async tidemark() {
      const result = await load(small);
      megabytes = Math.max(megabytes, result.megabytes);
      return result.took;
    },
  });
  assert.equal(statSync(ours).size, statSync(theirs).size, 'both must write the same rows');
  const tenfold = await load(large);
  for (const file of [ours, theirs]) rmSync(file);
  return [
    within('Loading 1 million rows to a file, through the CLI', times.tidemark, times.psql, 2, "psql's `\\copy`"),
    under('Its peak memory', megabytes, 200, 'MB'),
    under('Its peak memory at 10 million rows', tenfold.megabytes, 200, 'MB'),
  ];
}

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeTempDir, removeDir } from '../../scripts/rig/temp';
import { runHostSuite } from '../host/launch';
import type { TestDatabase } from '../support/postgres-database';
import { openWorkspace } from './big-log';
import { median, under, within, type Line } from './measure';

/** What the host itself frees or loads meanwhile moves a single reading by several MB. */
const ROUNDS = 3;

async function scans(database: TestDatabase) {
  const [row] = await database.query("select idx_tup_read n from pg_stat_user_indexes where relname = 'etl_job_log'");
  return Number(row!.n);
}

async function measure(database: TestDatabase) {
  const [folder, aside] = [makeTempDir('workspace'), makeTempDir('bench')];
  try {
    const { file } = openWorkspace(database, aside).config;
    const env = { BENCH_CONFIG: file, BENCH_RESULT: join(aside, 'result.json'), BENCH_PASSWORD: database.password };
    const before = await scans(database);
    await runHostSuite('bench/editor-suite', { folder, env });
    assert.ok((await scans(database)) > before, 'The editor must have read the log');
    const result = JSON.parse(readFileSync(env.BENCH_RESULT, 'utf8'));
    assert.equal(result.drivers, 0, 'Activation must load no driver');
    return result;
  } finally {
    for (const each of [folder, aside]) removeDir(each);
  }
}

const medians = (results: Record<string, number>[]) =>
  Object.fromEntries(Object.keys(results[0]!).map((name) => [name, median(results.map((each) => each[name]!))]));

export async function benchEditor(small: TestDatabase, large: TestDatabase): Promise<Line[]> {
  const rounds = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await measure(small), await measure(large)]);
  const [one, ten] = [0, 1].map((size) => medians(rounds.map((round) => round[size])));
  return [
    under('Activation', one.activation, 50),
    { work: "From activation to the first command's end", measured: one.ready, unit: 'ms', target: '', met: true },
    under('Extension host: resident memory added', one.resident, 50, 'MB'),
    within('The same at 10×', ten.resident, one.resident, 1.3, 'the line above', 'MB'),
    under('Extension host: live heap added', one.heap, 50, 'MB'),
    within('The same at 10×', ten.heap, one.heap, 1.3, 'the line above', 'MB'),
  ];
}

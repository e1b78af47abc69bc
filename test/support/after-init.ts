// A site whose log, `job_log`, has only been through `init`.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { startCli } from './cli';
import { freshDatabase, freshDir } from './fresh';

/** For a FROM: a month of nights, where `t` is the time of the run `n` nights ago, and two values of `job`. */
export const DAYS = "generate_series(0, 30) n, lateral (select now() - n * interval '1 d' - interval '13 h' t) x";
export const JOBS = "unnest(array['a', 'b']) job";

export async function afterInit(ddl: string, settings = {}) {
  const database = await freshDatabase();
  const cwd = freshDir();
  const cli = (...args: string[]) => startCli(args, { cwd, env: { PGPASSWORD: database.password } }).ended;
  await database.query(ddl);
  await cli('init', database.url);
  const file = join(cwd, 'tidemark.json');
  const config = parse(readFileSync(file, 'utf8'));
  const alerts = [{ type: 'command', run: [process.execPath, '-e', 'process.stdin.resume()'] }];
  const configure = (more) => {
    Object.assign(config.logs.job_log, more);
    writeFileSync(file, JSON.stringify({ ...config, alerts }));
  };
  configure(settings);
  return {
    cli,
    configure,
    log: config.logs.job_log,
    query: (text: string) => database.query(text),
    states: async () => (await cli('status', '--json')).json.sessions.map(({ state }) => state),
    statesByName: async () =>
      Object.fromEntries((await cli('status', '--json')).json.sessions.map(({ name, state }) => [name, state])),
    alert: async () => (await cli('alert', '--json')).json.deliveries.flatMap(({ changes }) => changes),
  };
}

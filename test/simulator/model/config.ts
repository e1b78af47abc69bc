// What operators add to the config that `init` wrote: only what no table can tell. They leave the rest to questions.
import type { DatabaseName } from '../machine/server';
import { holdsSql, type Job, type Session, type Site } from './site';
import { formatWall } from './time';
import type { World } from './world';

export const PASSWORD = 'pw-7Qx2-hunter';
export const ALERT_TOKEN = 'T0-alert-9fK3';

export const environmentOf = ({ notifies }: Site) => ({
  DWH_PASSWORD: PASSWORD,
  ...(notifies && { CHAT_WEBHOOK: `http://127.0.0.1/hooks/${ALERT_TOKEN}` }),
});

/** `init` writes one log, under a name of its own choice. */
export interface Config {
  connections: Record<string, object>;
  logs: Record<string, Record<string, any>>;
}

export const logOf = ({ logs }: Config) => Object.values(logs)[0]!;

export const urlOf = ({ site, network }: World, database: string, password?: string): string =>
  `postgres://${site.login}${password ? `:${password}` : ''}@127.0.0.1:${network.server.port}/${database}`;

export function connectionsOf(world: World, database: DatabaseName) {
  const { site } = world;
  const to = (name: string) => ({ url: urlOf(world, name), passwordEnv: 'DWH_PASSWORD' });
  return {
    dwh: to(database),
    ...(site.sessions.some(({ job }) => job.type === 'sql' && job.ownConnection) && { jobs: to(database) }),
    ...(site.sessions.some(({ sourceDatabase }) => sourceDatabase === 'erp') && { erp: to('erp') }),
  };
}

export function addJobs(world: World, config: Config): void {
  const { log, sessions, notifies } = world.site;
  const settings = logOf(config);
  config.connections = { ...connectionsOf(world, 'dwh'), ...config.connections };
  settings.writes = log.writes;
  for (const session of sessions)
    for (const [key, value] of Object.entries(sessionConfig(world, session)))
      setAt(settings, ['sessions', session.name, key], value);
  if (!notifies) return;
  settings.onFailure = ['./notify', '{session}', '{message}'];
  setAt(config, ['alerts'], [{ type: 'webhook', urlEnv: 'CHAT_WEBHOOK' }]);
}

export function sessionConfig(world: World, session: Session) {
  return {
    every: session.every,
    ...(!world.site.scheduler && { firstStart: formatWall(world.firstStart) }),
    ...(session.after && { after: [session.after] }),
    job: jobConfig(world, session, session.job),
  };
}

function jobConfig({ site }: World, { source, sourceDatabase, target }: Session, job: Job) {
  if (job.type === 'request')
    return { type: 'command', logsItself: true, run: ['./ask-scheduler', '{session}', '{start}', '{end}'] };
  if (job.type === 'load') {
    const places = { file: { file: `../out/${target}.csv` }, folder: { folder: `../out/${target}` } };
    const table = {
      table: target,
      ...(job.mode !== 'append' && { mode: job.mode }),
      ...(job.mode === 'merge' && { key: ['id'] }),
    };
    return {
      type: 'load',
      from: { connection: sourceDatabase, table: source, column: 'changed_at' },
      to: places[job.mode] ?? table,
    };
  }
  const repeatable = job.deletesFirst && { repeatable: true };
  if (job.type === 'command') {
    const bounds = job.spelling === 'environment' ? [] : [`{start${job.spelling}}`, `{end${job.spelling}}`];
    return { type: 'command', run: ['./load', '{session}', ...bounds], ...repeatable };
  }
  const within = holdsSql(site.log, ':start', ':end');
  const insert = `insert into ${target} (id, changed_at) select distinct id, changed_at from ${source} where ${within}`;
  const statements = job.deletesFirst
    ? [`delete from ${target} where ${within}`, insert]
    : [`${insert} and id % 2 = 1`, `${insert} and id % 2 = 0`];
  return {
    type: 'sql',
    sql: statements.join('; '),
    ...repeatable,
    ...(!job.transaction && { transaction: false }),
    ...(job.ownConnection && { connection: 'jobs' }),
  };
}

export function setAt(config: object, path: string[], value: unknown): void {
  const parent = path.slice(0, -1).reduce((object, key) => (object[key] ??= {}), config);
  parent[path.at(-1)!] = value;
}

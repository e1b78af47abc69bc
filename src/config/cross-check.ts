import type { LogConfig, SessionConfig, Settings } from './schema';
import { sessionConfig } from './sessions';

export interface Complaint {
  path: (string | number)[];
  /** Goes on from the path: "is missing". */
  text: string;
}

/** The rules that reach across keys, which a schema cannot state. */
export function crossCheck({ connections, logs }: Settings): Complaint[] {
  const known = Object.keys(connections);
  return Object.entries(logs).flatMap(([name, log]) => {
    const dangling = connectionsUsed(log)
      .filter(([, used]) => used !== undefined && !known.includes(used))
      .map(([path, used]) => ({
        path,
        text: `names "${used}", but the connections are: ${known.join(', ') || 'none'}`,
      }));
    const sessions = Object.keys(log.sessions ?? {})
      .filter((key) => !key.includes('*'))
      .flatMap((key) => checkSession(sessionConfig(log, key)).map((text) => ({ path: ['sessions', key], text })));
    return [...dangling, ...checkSource(log), ...sessions].map(({ path, text }) => {
      return { path: ['logs', name, ...path], text };
    });
  });
}

export function connectionsUsed(log: LogConfig): [path: string[], name: string | undefined][] {
  const inSessions = Object.entries(log.sessions ?? {}).flatMap(([key, { job, rerunJob, verify }]) =>
    Object.entries({
      job: job?.type === 'sql' ? job : undefined,
      'job.from': job?.type === 'load' ? job.from : undefined,
      rerunJob: rerunJob?.type === 'sql' ? rerunJob : undefined,
      'verify.source': verify?.source,
      'verify.target': verify?.target,
    }).map(([path, holder]): [string[], string | undefined] => {
      return [['sessions', key, ...path.split('.'), 'connection'], holder?.connection];
    }),
  );
  return [[['connection'], log.connection], [['odi', 'connection'], log.odi?.connection], ...inSessions];
}

function checkSource({ table, select, layout }: LogConfig): Complaint[] {
  if (table && select) return [{ path: ['select'], text: 'stands beside "table". Keep one of the two' }];
  if (layout === 'custom' && !table && !select) return [{ path: [], text: 'needs "table" or "select"' }];
  return [];
}

function checkSession({ job, rerunJob, every, offset }: SessionConfig): string[] {
  const logsItself = job?.type === 'command' && job.logsItself;
  return [
    rerunJob && !logsItself && 'has a "rerunJob", which goes only with a job that has "logsItself": true',
    offset && (every === undefined || every === 'run') && 'has an "offset", which needs a period in "every"',
  ].filter((text) => typeof text === 'string');
}

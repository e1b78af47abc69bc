// Each fault starts an act's commands in its own way, and counts only what really struck.
import type { ChildProcess } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Postgres } from '../../support/postgres';
import type { Arena, Ending, Setup } from '../rig/arena';
import { isCommit, isLogWrite, type Proxy } from '../rig/proxy';
import type { Random } from '../rig/random';
import { until } from '../rig/until';
import type { Tally } from './tally';

export interface Call {
  child: ChildProcess;
  ended: Promise<Ending>;
}

export interface Act {
  arena: Arena;
  server: Postgres;
  proxy: Proxy;
  poolerPort: number;
  random: Random;
  tally: Tally;
  /** Starts the runners and the repairs, all at once. */
  begin(setup?: Setup): Call[];
  call(args: string[]): Call;
}

const allEnded = (calls: Call[]) => Promise.all(calls.map(({ ended }) => ended));

/** Calls `strike` as one of the act's first writes to the log passes the proxy, if there are that many. */
function atRandomWrites({ proxy, random }: Act, strikes: (() => void)[]): void {
  const moments = strikes.map(() => random.between(1, random.pick([10, 60, 200])));
  let writes = 0;
  proxy.apply((statement) => {
    if (!isLogWrite(statement)) return undefined;
    writes++;
    for (const [index, strike] of strikes.entries()) if (moments[index] === writes) strike();
    return undefined;
  });
}

function signalling(signal: NodeJS.Signals, name: string, code: number | null) {
  return async (act: Act) => {
    const calls = act.begin({ port: act.proxy.port });
    atRandomWrites(
      act,
      calls.map(({ child }) => child.kill.bind(child, signal)),
    );
    act.tally.add(`fault: ${name}`, (await allEnded(calls)).filter((ending) => ending.code === code).length);
  };
}

export const FAULTS = {
  kill: signalling('SIGKILL', 'kill -9', null),
  cancel: signalling('SIGINT', 'cancel', 130),

  async cut(act: Act) {
    const { proxy, random, tally, arena } = act;
    proxy.apply((statement) => {
      const commit = isCommit(statement);
      if (!random.chance(commit ? 0.15 : isLogWrite(statement) ? 0.02 : 0)) return undefined;
      const cut = random.pick(['before', 'after', 'late'] as const);
      const what = commit ? 'COMMIT' : 'another write';
      tally.add(cut === 'late' ? `fault: ${what} arrived late` : `fault: connection cut ${cut} ${what}`);
      return cut === 'late' ? { cut, until: sleep(random.between(0, arena.graceMs * 1.2)) } : { cut };
    });
    await allEnded(act.begin({ port: proxy.port }));
  },

  async silence(act: Act) {
    const strike = () => {
      act.tally.add('fault: silent network');
      act.proxy.silence(sleep(act.random.between(2200, 4000)));
    };
    atRandomWrites(act, [strike]);
    await allEnded(act.begin({ port: act.proxy.port, queryTimeout: '2s' }));
  },

  async crash(act: Act) {
    let restarted: Promise<void> | undefined;
    const strike = () => {
      act.tally.add('fault: database crashed and restarted');
      restarted = act.server.restart('immediate');
    };
    atRandomWrites(act, [strike]);
    await allEnded(act.begin({ port: act.proxy.port }));
    await restarted;
  },

  async pooler(act: Act) {
    act.tally.add('fault: call through PgBouncer', (await allEnded(act.begin({ port: act.poolerPort }))).length);
  },

  /** Only sessions whose job waits at the gate are forced, so the live row is surely Tidemark's. */
  async force(act: Act) {
    const { arena, tally } = act;
    const gate = await arena.closeGate();
    const since = (await arena.query('select localtimestamp as now'))[0]!.now;
    let over = false;
    const ended = allEnded(act.begin()).then(() => (over = true));
    const live = async () => {
      const rows = await arena.query(
        `select sess_name from etl_job_log
        where status = 'S' and sess_no < 0 and sess_end_time is null and sess_start_time >= $1`,
        [since],
      );
      return rows.map((row) => row.sess_name!);
    };
    await until('a job at the gate', async () => over || (await live()).length > 0);
    await sleep(arena.graceMs / 4);
    const names = await live();
    if (names.length > 0) {
      const { json } = await act.call(['delete-stuck', '--force', ...names]).ended;
      tally.add('fault: live row of Tidemark deleted by force', json?.repairs?.length ?? 0);
    }
    await gate.open();
    await ended;
  },
};

export type Fault = keyof typeof FAULTS;

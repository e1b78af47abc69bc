import type { PostgresLogin } from '../../support/postgres-database';
import { createArena } from '../rig/arena';
import { audit } from '../rig/audit';
import { Scheduler } from '../rig/scheduler';
import { until } from '../rig/until';

/** Removes a stuck row from each session while its scheduler polls, lets the scheduler catch up, and audits. */
export async function removeStuckRows(
  how: 'plain DELETE' | 'delete-stuck',
  { server, ...options }: { server: PostgresLogin; graceMs: number; cli?: string },
  seed: number,
  sessions: number,
) {
  const arena = await createArena(server, options);
  const scheduler = new Scheduler(arena, seed);
  try {
    for (let index = 0; index < sessions; index++) {
      await arena.addSession(`S${index}`, -6);
      await arena.addRows(`S${index}`, -6, -4, 'S');
      scheduler.start(`S${index}`);
    }
    await until('the schedulers to poll', () => scheduler.counts.passes > 4 * sessions);
    if (how === 'plain DELETE') await arena.query(`delete from etl_job_log where status = 'S'`);
    else await arena.run(['delete-stuck', '--all']);
    await until('the schedulers to catch up', async () => (await arena.behind()).length === 0);
    await scheduler.stop();
    return { ...(await audit(arena)), breached: scheduler.breached };
  } finally {
    await scheduler.stop();
    await arena.close();
  }
}

import type { Command } from 'commander';
import { nothingToDo } from '../engine/proposal';
import { proposeStuckRepair } from '../engine/repair/propose';
import type { StuckTask } from '../engine/repair/stuck';
import { carryOut } from './carry-out';
import type { Cli, Reply } from './command';
import { planFor } from './sessions';

export interface StuckOptions {
  all?: boolean;
  force?: boolean;
}

export function addStuckOptions(command: Command): Command {
  return command
    .option('--all', 'every stuck run')
    .option('--force', 'accept a run that looks alive, in a session that you name');
}

/** Repairs the stuck runs of some sessions. A live run is taken only where its session is named and has no stuck one. */
export async function repairStuckRuns(
  cli: Cli,
  names: string[],
  kind: StuckTask['kind'],
  { all, force }: StuckOptions,
): Promise<Reply> {
  const plan = await planFor(cli, {
    names,
    all,
    kind,
    applies: (log, { counts }) =>
      counts.stuck > 0 &&
      (kind === 'mark-done' || (kind === 'delete-stuck' ? log.windowed : log.layout.status.failed.length > 0)),
    async propose(log, health) {
      const stuck = health.active.filter((each) => each.stuck);
      const targets = stuck.length > 0 ? stuck : health.active;
      if (targets.length === 0) return nothingToDo(log, health.name, `${health.name} has no stuck run.`);
      return Promise.all(targets.map((target) => proposeStuckRepair(log, health, target, kind, force)));
    },
  });
  return carryOut(cli, plan);
}

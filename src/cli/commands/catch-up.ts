import { parseTime, type Time } from '../../core/time';
import { proposeCatchUp } from '../../engine/load/propose';
import { carryOut } from '../carry-out';
import type { CommandSpec } from '../command';
import { addBulk } from '../options';
import { planFor } from '../sessions';

export const catchUp: CommandSpec<{ all?: boolean; until?: Time; gaps?: boolean }> = {
  usage: 'catch-up [session...]',
  summary: 'load every window from the watermark to now',
  writes: true,
  options: (command) =>
    addBulk(command, 'every session that has a job')
      .option('--until <time>', 'stop at this time, rounded down to the grid', parseTime)
      .option('--gaps', 'first fill the holes behind the watermark'),
  async run(cli, names, { all, until, gaps }) {
    const plan = await planFor(cli, {
      names,
      all,
      kind: 'catch-up',
      applies: (log, { name }) => log.windowed && log.settings(name).job !== undefined,
      propose: (log, health) => proposeCatchUp(log, health, { until, gaps }),
    });
    return carryOut(cli, plan);
  },
};

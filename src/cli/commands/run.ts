import { proposeRun } from '../../engine/load/propose';
import { carryOut } from '../carry-out';
import type { CommandSpec } from '../command';

export const run: CommandSpec = {
  usage: 'run <session>',
  summary: "run an event log's script, and log its start and end",
  writes: true,
  async run(cli, [name = '']) {
    const { log, health } = await cli.session(name);
    return carryOut(cli, { proposals: [await proposeRun(log, health)] });
  },
};

import { parseTime } from '../../core/time';
import { proposeWatermark } from '../../engine/repair/propose';
import { carryOut } from '../carry-out';
import type { CommandSpec } from '../command';

export const setWatermark: CommandSpec<{ reason?: string }> = {
  usage: 'set-watermark <session> <time>',
  summary: 'skip ahead, rewind, or start a new session',
  writes: true,
  options: (command) => command.option('--reason <text>', 'why, for the history').option('--yes', 'accept the change'),
  async run(cli, [name = '', time = ''], { reason }) {
    const to = parseTime(time);
    const { log, health } = await cli.session(name, true);
    return carryOut(cli, { proposals: [await proposeWatermark(log, health, to, reason)] });
  },
};

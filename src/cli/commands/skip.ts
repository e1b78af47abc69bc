import { parseTime } from '../../core/time';
import { proposeSkip } from '../../engine/repair/propose';
import { carryOut } from '../carry-out';
import type { CommandSpec } from '../command';
import { rangeOf, type RangeOptions } from '../options';

export const skip: CommandSpec<RangeOptions & { reason: string }> = {
  usage: 'skip <session>',
  summary: 'accept a hole, so that it stops counting as trouble',
  writes: true,
  options: (command) =>
    command
      .requiredOption('--from <time>', "the hole's start", parseTime)
      .requiredOption('--to <time>', "the hole's end", parseTime)
      .requiredOption('--reason <text>', 'why, for the history'),
  async run(cli, [name = ''], options) {
    const window = rangeOf(options);
    const { log, health } = await cli.session(name);
    return carryOut(cli, { proposals: [await proposeSkip(log, health, window, options.reason)] });
  },
};

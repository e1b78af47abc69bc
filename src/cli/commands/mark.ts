import { TidemarkError } from '../../core/errors';
import type { CommandSpec } from '../command';
import { addStuckOptions, repairStuckRuns, type StuckOptions } from '../stuck-runs';

export const mark: CommandSpec<StuckOptions & { done?: boolean; failed?: boolean }> = {
  usage: 'mark [session...]',
  summary: 'mark a stuck run as done or as failed',
  writes: true,
  options: (command) =>
    addStuckOptions(command)
      .option('--done', 'the load committed, and only the update of the log died')
      .option('--failed', 'the run died (in a log that has a failed code)'),
  async run(cli, names, options) {
    if (options.done === options.failed)
      throw new TidemarkError('usage', 'Say how to mark it: either --done or --failed.');
    return repairStuckRuns(cli, names, options.done ? 'mark-done' : 'mark-failed', options);
  },
};

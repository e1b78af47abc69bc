import type { CommandSpec } from '../command';
import { addStuckOptions, repairStuckRuns, type StuckOptions } from '../stuck-runs';

export const deleteStuck: CommandSpec<StuckOptions> = {
  usage: 'delete-stuck [session...]',
  summary: 'delete a stuck row, so that its window is loaded again',
  writes: true,
  options: addStuckOptions,
  run: (cli, names, options) => repairStuckRuns(cli, names, 'delete-stuck', options),
};

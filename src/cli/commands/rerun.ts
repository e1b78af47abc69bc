import { InvalidArgumentError } from 'commander';
import { TidemarkError } from '../../core/errors';
import { RERUN_STATES, type RerunState } from '../../core/plan';
import { proposeRerun } from '../../engine/load/propose';
import { carryOut } from '../carry-out';
import type { CommandSpec } from '../command';
import { addBulk, addRange, rangeOf, type RangeOptions } from '../options';
import { planFor } from '../sessions';

function parseStates(text: string): RerunState[] {
  return text.split(',').map((word) => {
    const state = RERUN_STATES.find((each) => each === word.trim().toLowerCase());
    if (!state) throw new InvalidArgumentError(`The states are ${RERUN_STATES.join(', ')}.`);
    return state;
  });
}

export const rerun: CommandSpec<RangeOptions & { all?: boolean; state?: RerunState[] }> = {
  usage: 'rerun [session...]',
  summary: 'load failed, missing or done windows again, with their own bounds',
  writes: true,
  options: (command) =>
    addRange(addBulk(command, 'every session that has a job')).option(
      '--state <states>',
      'any of failed, missing and done, with commas (default: failed)',
      parseStates,
    ),
  async run(cli, names, options) {
    const { all, from, to, state: states = ['failed'] } = options;
    if (states.includes('done') && !(from && to)) {
      throw new TidemarkError('usage', 'Rerunning done windows needs a range and --yes. Give both --from and --to.');
    }
    const ranges = [rangeOf(options)];
    const choosesWindows = Boolean(from ?? to) || !states.includes('failed');
    const plan = await planFor(cli, {
      names,
      all,
      kind: 'rerun',
      applies: (log, { name }) => log.settings(name).job !== undefined && (log.windowed || !choosesWindows),
      propose(log, health) {
        if (log.windowed || !choosesWindows) return proposeRerun(log, health, { ranges, states });
        const advice = 'Without --from, --to and --state, it is run again if its last run failed.';
        throw new TidemarkError('usage', `${health.name} has no windows to choose from. ${advice}`);
      },
    });
    return carryOut(cli, plan);
  },
};

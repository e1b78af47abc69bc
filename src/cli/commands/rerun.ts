import { InvalidArgumentError } from 'commander';
import { usageError } from '../../core/messages/errors';
import { RERUN_STATES, type RerunState } from '../../core/model/plan';
import { rerunAction } from '../../engine/actions/rerun';
import { addDownstreamReruns } from '../../engine/api/downstream';
import { Log } from '../../engine/workspace/log';
import { hasWindows } from '../../logs/capabilities';
import type { CommandSpec } from '../command';
import { addMultiSessionOptions, addTimeRangeOptions, timeRangeFromOptions, type TimeRangeOptions } from '../options';
import { runOrPreviewBatch } from '../run-batch';
import { planForSessions } from '../sessions';

function parseRerunStates(text: string): RerunState[] {
  return text.split(',').map((word) => {
    const state = RERUN_STATES.find((each) => each === word.trim().toLowerCase());
    if (!state) throw new InvalidArgumentError(`The states are ${RERUN_STATES.join(', ')}.`);
    return state;
  });
}

export const rerunCommand: CommandSpec<
  TimeRangeOptions & { all?: boolean; downstream?: boolean; state?: RerunState[] }
> = {
  usage: 'rerun [session...]',
  summary: 'load failed, missing, stale or done windows again, with their own bounds',
  writes: true,
  changesLog: true,
  addOptions: (command) =>
    addTimeRangeOptions(addMultiSessionOptions(command, 'every session that has a job'))
      .option('--downstream', 'then rerun what was built on those windows, in order')
      .option(
        '--state <states>',
        'any of failed, missing, stale and done, with commas (default: failed)',
        parseRerunStates,
      ),
  async run(cli, names, options) {
    const { all, from, to, state: states = ['failed'] } = options;
    if (states.includes('done') && !(from && to)) {
      throw usageError('Rerunning done windows needs a range and --yes. Give both --from and --to.');
    }
    const ranges = [timeRangeFromOptions(options)];
    const choosesWindows = Boolean(from ?? to) || !states.includes('failed');
    const fits = (log: Log) => !choosesWindows || hasWindows(log.layout);
    // --all normally selects only sessions with a problem. With --state done it must select healthy ones too.
    const action = states.includes('done') ? { ...rerunAction, hasWorkFor: () => true } : rerunAction;
    const batch = await planForSessions(cli, action, names, all, { ranges, states }, fits);
    return runOrPreviewBatch(cli, options.downstream ? await addDownstreamReruns(await cli.workspace(), batch) : batch);
  },
};

import type { CommandJobConfig } from '../../config/job-schema';
import { TidemarkError } from '../../core/errors';
import type { Job, JobRun, JobSetting } from '../job';
import { namesBound, placeholders } from '../placeholders';
import { commandEnvironment, runCommand } from './run';

export function commandJob(config: CommandJobConfig, { session, folder }: JobSetting): Job {
  const needsWindow = config.run.some(namesBound);
  const noBounds = (why: string) =>
    new TidemarkError('config', `The command of ${session} uses {start} or {end}, but ${why}`);
  if (needsWindow && config.logsItself) throw noBounds('one that logs itself gets no bounds. Move them to "rerunJob".');

  return {
    description: config.run.map((word) => (/^[^\s"']+$/.test(word) ? word : JSON.stringify(word))).join(' '),
    repeatable: config.repeatable ?? false,
    needsWindow,
    atomic: false,
    async run({ window, signal, output }: JobRun) {
      if (needsWindow && !window) throw noBounds('its runs have no window. Remove them.');
      const [values, env] = [placeholders(session, window), commandEnvironment(session, window)];
      await runCommand({ words: config.run, values, env, folder, signal, output });
      return {};
    },
  };
}

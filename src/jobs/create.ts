import type { JobConfig } from '../config/job-schema';
import { commandJob } from './command/job';
import type { Job, JobSetting } from './job';
import { loadJob } from './load/job';
import { sqlJob } from './sql/job';

/** Refuses a bad job before anything is claimed. It connects to no database and loads no driver. */
export async function createJob(config: JobConfig, setting: JobSetting): Promise<Job> {
  switch (config.type) {
    case 'sql':
      return sqlJob(config, setting);
    case 'command':
      return commandJob(config, setting);
    case 'load':
      return loadJob(config, setting);
  }
}

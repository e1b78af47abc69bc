import { ensureProgram } from '../../../scripts/programs/index';

/** Installs ahead of the tests that start these, so that no download carries a test into the next hour. */
export default function () {
  for (const name of ['airflow', 'wine', 'windowsNode'] as const) ensureProgram(name);
}

import { chownSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isRoot, outputOf } from '../../scripts/programs/shell';

/**
 * PostgreSQL and PgBouncer refuse to run as root. Hands `dir` and its files to an account that they accept, and
 * returns the options that spawn a process there under that account.
 */
export function asServerAccount(dir: string): { cwd: string; uid?: number; gid?: number } {
  if (!isRoot) return { cwd: dir };
  const account = outputOf('id', 'postgres') ? 'postgres' : 'nobody';
  const uid = Number(outputOf('id', '-u', account));
  const gid = Number(outputOf('id', '-g', account));
  for (const name of ['.', ...readdirSync(dir)]) chownSync(join(dir, name), uid, gid);
  return { cwd: dir, uid, gid };
}

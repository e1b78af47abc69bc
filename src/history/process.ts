import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, uptime, userInfo } from 'node:os';
import { systemCode } from '../core/errors';

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

export const WHO = { user: userName(), host: hostname() };

/**
 * Names the place in which a process id means one process. A host's name does not: containers and cloned machines share
 * theirs. It is this boot of the kernel and, on Linux, the namespace of process ids.
 */
function pidSpace(): string {
  try {
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`;
  } catch {
    return process.platform === 'linux' ? '' : `${WHO.host} ${Math.round((Date.now() / 1000 - uptime()) / 10)}`;
  }
}

export const THIS_PROCESS = { pid: process.pid, pidSpace: pidSpace() };

/** True only where that is beyond doubt. Otherwise its heartbeat decides. */
export function isGone({ pid, pidSpace: space }: { pid?: number; pidSpace?: string }): boolean {
  if (pid === undefined || !space || space !== THIS_PROCESS.pidSpace) return false;
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return systemCode(error) === 'ESRCH';
  }
}

import type { App } from '../app';
import { repairStuckRuns } from './stuck-runs';

export function deleteStuck(app: App, args: unknown[]): Promise<void> {
  return repairStuckRuns(app, args, { kind: 'delete-stuck', action: 'Delete Stuck Row', needs: 'guard' });
}

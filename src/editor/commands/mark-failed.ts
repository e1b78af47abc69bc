import type { App } from '../app';
import { repairStuckRuns } from './stuck-runs';

export function markFailed(app: App, args: unknown[]): Promise<void> {
  return repairStuckRuns(app, args, { kind: 'mark-failed', action: 'Mark Failed', needs: 'markFailed' });
}

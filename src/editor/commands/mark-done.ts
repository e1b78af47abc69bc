import type { App } from '../app';
import { repairStuckRuns } from './stuck-runs';

export function markDone(app: App, args: unknown[]): Promise<void> {
  return repairStuckRuns(app, args, { kind: 'mark-done', action: 'Mark Done', needs: 'markDone' });
}

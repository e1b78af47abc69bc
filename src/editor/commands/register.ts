import type { App } from '../app';
import { catchUp } from './catch-up';
import { catchUpAll } from './catch-up-all';
import { deleteStuck } from './delete-stuck';
import { enterPassword } from './enter-password';
import { filter } from './filter';
import { markDone } from './mark-done';
import { markFailed } from './mark-failed';
import { mute, unmute } from './mute';
import { openConfig } from './open-config';
import { openError } from './open-error';
import { refresh, retry } from './refresh';
import { rerun } from './rerun';
import { rerunAllFailed } from './rerun-all-failed';
import { rerunRange } from './rerun-range';
import { reset } from './reset';
import { reviewStuck } from './review-stuck';
import { runScript } from './run-script';
import { saveInferred } from './save-inferred';
import { setWatermark } from './set-watermark';
import { showHistory } from './show-history';
import { skipWindow } from './skip-window';
import { undo } from './undo';

/** By the verb of their id. */
const COMMANDS: Record<string, (app: App, args: unknown[]) => unknown> = {
  catchUp,
  catchUpAll,
  deleteStuck,
  enterPassword,
  filter,
  markDone,
  markFailed,
  mute,
  openConfig,
  openError,
  refresh,
  rerun,
  rerunAllFailed,
  rerunRange,
  reset,
  retry,
  reviewStuck,
  runScript,
  saveInferred,
  setWatermark,
  showHistory,
  skipWindow,
  undo,
  unmute,
  clearFilter: ({ model }) => model.setFilter({ text: '' }),
  showMuted: ({ model }) => model.setFilter({ showMuted: true }),
  hideMuted: ({ model }) => model.setFilter({ showMuted: false }),
  showOutput: ({ output }) => output.show(),
};

export function register(app: App): void {
  for (const [verb, command] of Object.entries(COMMANDS))
    app.registerCommand(`tidemark.${verb}`, (...args) => command(app, args));
}

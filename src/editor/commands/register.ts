import * as vscode from 'vscode';
import { verifyRowCountsCommand } from '../insights/verify';
import { deleteStuckAction, markDoneAction, markFailedAction } from '../../engine/actions/stuck';
import type { App } from '../app';
import { editLog } from '../log/edit-log';
import { runConnectWizard } from '../wizards/connect';
import { editConnection } from '../wizards/edit-connection';
import { removeLog, setUpTables, shareHistoryCommand } from '../wizards/manage';
import { setUpJob } from '../wizards/set-up-job';
import { acceptWindowsCommand } from './accept';
import { answerQuestionCommand } from './answer';
import { catchUpAllCommand, catchUpCommand } from './catch-up';
import { enterPassword } from './enter-password';
import { filterSessions } from './filter';
import { muteSessions, unmuteSessions } from './mute';
import { openConfig } from './open-config';
import { openErrorDocument } from './open-error';
import { reconnectAndRefreshLogs, retryReadingLog } from './refresh';
import { rerunAllFailed, rerunCommand, rerunStaleWindows } from './rerun';
import { rerunRange } from './rerun-range';
import { resetToFirstStart } from './reset';
import { reviewStuckRuns } from './review-stuck';
import { runScriptCommand } from './run-script';
import { saveInferredSettings } from './save-inferred';
import { setWatermarkCommand } from './set-watermark';
import { skipWindow } from './skip-window';
import { createStuckRunCommand } from './stuck-runs';
import { undoRepairCommand } from './undo';

/** Command handlers, keyed by the command id without its `tidemark.` prefix. */
const COMMAND_HANDLERS: Record<string, (app: App, args: unknown[]) => unknown> = {
  accept: acceptWindowsCommand,
  answerQuestion: answerQuestionCommand,
  catchUp: catchUpCommand,
  catchUpAll: catchUpAllCommand,
  connect: runConnectWizard,
  deleteStuck: createStuckRunCommand(deleteStuckAction, 'Delete Stuck Row'),
  editConnection,
  editLog,
  enterPassword,
  filter: filterSessions,
  markDone: createStuckRunCommand(markDoneAction, 'Mark Done'),
  markFailed: createStuckRunCommand(markFailedAction, 'Mark Failed'),
  mute: muteSessions,
  openConfig,
  openError: openErrorDocument,
  openWalkthrough,
  refresh: reconnectAndRefreshLogs,
  removeLog,
  rerun: rerunCommand,
  rerunAllFailed,
  rerunRange,
  rerunStale: rerunStaleWindows,
  reset: resetToFirstStart,
  retry: retryReadingLog,
  reviewStuck: reviewStuckRuns,
  runScript: runScriptCommand,
  saveInferred: saveInferredSettings,
  setUpJob,
  setUpTables,
  setWatermark: setWatermarkCommand,
  shareHistory: shareHistoryCommand,
  skipWindow,
  undo: undoRepairCommand,
  unmute: unmuteSessions,
  verify: verifyRowCountsCommand,
  clearFilter: ({ model }) => model.setFilter({ text: '' }),
  showMuted: ({ model }) => model.setFilter({ showMuted: true }),
  hideMuted: ({ model }) => model.setFilter({ showMuted: false }),
  showOutput: ({ output }) => output.show(),
};

async function openWalkthrough({ context }: App): Promise<void> {
  // VS Code ignores the first request, which only makes it load the extensions' walkthroughs, so send two.
  const category = `${context.extension.id}#start`;
  for (const wanted of [category, { category, step: 'demo' }])
    await vscode.commands.executeCommand('workbench.action.openWalkthrough', wanted);
}

export function registerCommands(app: App): void {
  for (const [verb, command] of Object.entries(COMMAND_HANDLERS))
    app.registerCommand(`tidemark.${verb}`, (...args) => command(app, args));
}

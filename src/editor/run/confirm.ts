import * as vscode from 'vscode';
import { cancelled } from '../../core/errors';
import { hasRow } from '../../core/plan';
import { firstLine, plural } from '../../core/text';
import { previewText, previewTitle, WHOLE, type PreviewSize } from '../../engine/preview';
import type { Outcome, Proposal } from '../../engine/task';
import { showPreview } from '../documents/preview';
import { inert } from '../inert';

interface Previewed {
  proposals: Proposal[];
  refused: Outcome[];
}

const IN_FULL = 'Open in Full';
/** A longer hole is a bulk action, although it is one row of the tree. */
const ONE_CLICK_WINDOWS = 24;
const LONGEST_LINE = 400;

export function needsPreview({ proposals, refused }: Previewed): boolean {
  const risky = ({ production, windows, warnings, needsYes }: Proposal) =>
    production ||
    windows.some(hasRow) ||
    windows.length > ONE_CLICK_WINDOWS ||
    warnings.length > 0 ||
    needsYes !== undefined;
  return proposals.length + refused.length > 1 || proposals.some(risky);
}

function textOf({ proposals, refused }: Previewed, size: PreviewSize): string {
  const reasons = refused
    .slice(0, size.proposals)
    .map(({ session, error }) => `  ${session}: ${firstLine(error?.message ?? '', LONGEST_LINE)}`);
  const leftOut = refused.length > 0 ? [`\nLeft out: ${plural(refused.length, 'session')}`, ...reasons] : [];
  return [previewText(proposals, size), ...leftOut].join('\n');
}

/** Shows the preview, and returns the action that the user chose. It throws `cancelled` if they chose none. */
export async function confirm(plan: Previewed, actions: string[]): Promise<string> {
  const title = previewTitle(plan.proposals);
  const whole = textOf(plan, WHOLE);
  // A dialog does not scroll.
  const size = plan.proposals.length === 1 ? { proposals: 2, lines: 4 } : { proposals: 3, lines: 1 };
  const detail = textOf(plan, size).replace(/^.+$/gm, (line) =>
    line.length > LONGEST_LINE ? firstLine(line, LONGEST_LINE) : line,
  );
  const grave = plan.proposals.some(({ production, warnings }) => production || warnings.length > 0);
  const show = grave ? vscode.window.showWarningMessage : vscode.window.showInformationMessage;

  let chosen = await show(title, { modal: true, detail }, ...actions, ...(detail === whole ? [] : [IN_FULL]));
  if (chosen === IN_FULL) {
    // A dialog would cover the document, so the question goes on in a notification.
    await showPreview(`${title}\n\n${whole}\n`);
    chosen = await vscode.window.showWarningMessage(inert(`${title}. Go ahead?`), ...actions, 'Cancel');
  }
  if (chosen === undefined || !actions.includes(chosen)) throw cancelled();
  return chosen;
}

import { TidemarkError } from '../../../core/messages/errors';
import type { RowChange } from '../../../core/model/history';
import { hasDoneRow } from '../../../core/model/plan';
import { earlierOf, type Time } from '../../../core/time/time';
import { requireWriterNeeds } from '../table-rules';
import { forbidWrites, type LogWriterContext } from '../writer';
import { rowsWriterNeeds } from './fit';
import type { LogRowFormat } from './row-format';

/** How to write a table with one watermark per session. The value is updated only if unchanged since it was read. */
export function createWatermarkTableFormat(logContext: LogWriterContext): LogRowFormat {
  const { main } = logContext.tables;
  const { label } = main.facts;

  /** The row change that moves the session's watermark to `to`. Throws if the watermark is no longer at `from`. */
  async function move(session: string, from: Time | null, to: Time): Promise<RowChange[]> {
    const [row] = await main.select(main.sessionFilterSql(session));
    const present = row?.window?.end;
    if (present !== undefined && present !== from) {
      throw new TidemarkError('busy', `The watermark of ${session} has moved to ${present}. Look at it again.`);
    }
    const cells = main.fieldValuesToCells({
      session,
      ...main.fieldValuesForWindow({ start: earlierOf(from ?? to, to), end: to }, session),
    });
    return [{ before: row?.cells ?? null, after: { ...row?.cells, ...cells } }];
  }

  return {
    restrictions: forbidWrites(
      `${label} holds a value, and no runs. Delete a stuck run, and set the watermark if it had loaded.`,
      'record',
      'mark-done',
      'mark-failed',
    ),
    loadDescription: `After each new window, the session's value in ${label} moves to the window's end, unless it has changed meanwhile.`,
    checkWriteAllowed: async () => requireWriterNeeds(await rowsWriterNeeds(logContext.tables), logContext.name),

    async planRunRowChanges(session, window) {
      const changes = window && !hasDoneRow(window) ? await move(session, window.start, window.end) : [];
      return { changesToEndRun: (_running, { state }) => (state === 'done' ? changes : []) };
    },

    async planRepairRowChanges(session, repair) {
      if (repair.kind === 'skip') return move(session, repair.window.start, repair.window.end);
      return repair.kind === 'set-watermark' ? move(session, repair.from, repair.to) : [];
    },
  };
}

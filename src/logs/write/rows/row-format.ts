import type { RowChange } from '../../../core/model/history';
import type { PlannedWindow } from '../../../core/model/plan';
import type { RawRowValues, Run } from '../../../core/model/run';
import type { Timestamp } from '../../../core/time/time';
import { isSignOfError, obviousStatusMeaning } from '../../mapping/code-words';
import { ERROR_FIELDS } from '../../mapping/fields';
import type { LogTable } from '../../mapping/table';
import type { LogFieldValues } from '../../mapping/table-sql';
import type { LogRepair, WriteRestrictions, WriteKind, LogWriter } from '../writer';

/** The way in which the user's own ETL jobs write rows to one kind of log table, so that Tidemark can do the same. */
export interface LogRowFormat {
  restrictions: WriteRestrictions;
  /** A sentence that tells the user, in the preview, what a load will write to the log. */
  loadDescription: string;
  /** Whether a run's first write fails if another run has started, so that no separate lock is needed. */
  exclusive?: boolean;
  /** Throws if the table would reject this kind of write. */
  checkWriteAllowed(write: WriteKind): Promise<void>;
  planRunRowChanges(session: string, window: PlannedWindow | undefined, startedAt: Timestamp): Promise<RunRowChanges>;
  record?: LogWriter['recordRunEvent'];
  planRepairRowChanges(session: string, repair: Exclude<LogRepair, { kind: 'undo' }>): Promise<RowChange[]>;
}

/** The rows that one run writes. */
export interface RunRowChanges {
  /** The change that writes the running row. Absent if the run gets no running row. */
  begin?: RowChange;
  /** The changes that end the run. `running` is the row from `begin`, as the table stored it. */
  changesToEndRun(running: Run | undefined, end: RunEndDetails): RowChange[];
}

export interface RunEndDetails {
  state: 'done' | 'failed';
  at: Timestamp;
  message?: string;
  rows?: number;
}

/** What a new run puts in the `errors` columns of a row that it takes over. Undefined leaves a column as it is. */
export function clearedErrors({ fields, layout }: LogTable, cells: RawRowValues | null | undefined): LogFieldValues {
  const names = ERROR_FIELDS.map((field) => [field, fields[field]?.name] as const);
  return Object.fromEntries(
    names.map(([field, name]) => [
      field,
      name && name !== fields.message?.name && !layout.columns[field]?.ok
        ? clearedError(cells?.[name]?.trim())
        : undefined,
    ]),
  );
}

function clearedError(old: string | undefined) {
  if (!old || !isSignOfError(old)) return undefined;
  if (/^-?\d+$/.test(old)) return '0';
  // A second status is left, since only the site knows its code for a success.
  return { true: 'false', y: 'N' }[old.toLowerCase()] ?? (obviousStatusMeaning(old) ? undefined : null);
}

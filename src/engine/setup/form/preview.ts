// What a log's settings come to: its rows beside how they are read, and each session's verdict.
import { describeHealth } from '../../../core/health/describe';
import type { DisplayState } from '../../../core/health/states';
import { maskSecretsInTruncatedText } from '../../../core/messages/secrets';
import { firstLine, joinWithDots } from '../../../core/messages/text';
import type { RawRowValues, Run } from '../../../core/model/run';
import { formatPeriod } from '../../../core/time/grid';
import { formatInterval } from '../../../core/time/interval';
import { truncateToSecond } from '../../../core/time/time';
import { fetchFirstClause, sql } from '../../../db/sql';
import { keepsOnlyWatermark } from '../../../logs/capabilities';
import { decodeRun } from '../../../logs/mapping/decode';
import { LOG_FIELDS } from '../../../logs/mapping/fields';
import { ensureSessionPeriodKnown } from '../../../logs/read/newest';
import type { LogReport } from '../../health/inspect';
import type { LogTrial } from '../trial';
import { findColumn, labelOfField, mappedName } from './columns';
import type { FormContext } from './field';

const MAX_ROWS_SHOWN = 25;

export interface RowsPreview {
  /** `role` names the fields that are mapped to the column. */
  columns: { name: string; role: string }[];
  rows: {
    cells: (string | null)[];
    /** Absent while the settings do not fit. */
    read?: { session: string; state: DisplayState; time: string; problem?: string };
  }[];
}

export interface SessionVerdict {
  session: string;
  state: DisplayState;
  verdict: string;
  period: string;
  problems: string[];
}

/** The newest rows, with the columns that are not mapped. */
export async function readNewestRuns({ tables: { main } }: LogTrial): Promise<Run[]> {
  const { startedAt, endedAt, start, end, period, watermark } = main.fields;
  const time = startedAt ?? start ?? end ?? period ?? watermark ?? endedAt;
  const order = time ? sql`order by ${time.order} desc nulls last` : sql``;
  const rows = await main.selectAllColumns(sql`1 = 1 ${order} ${fetchFirstClause(MAX_ROWS_SHOWN)}`);
  for (const session of new Set(rows.map((run) => run.session))) await ensureSessionPeriodKnown(main, session);
  return rows.map(({ cells }) => decodeRun(main, cells));
}

/** Shows `runs`, or without them the first rows of the sample. */
export function previewRows({ draft, sample, trial }: FormContext, runs: Run[] | undefined): RowsPreview {
  if (!sample) return { columns: [], rows: [] };
  const columns = sample.columns.filter(({ name }) => !runs?.[0] || name in runs[0].cells);
  const cellsOf = (row: RawRowValues) =>
    columns.map(({ name }) => (row[name] ? firstLine(maskSecretsInTruncatedText(row[name])) : (row[name] ?? null)));
  const timeOf = ({ window, startedAt, endedAt }: Run) => {
    if (!window) return truncateToSecond(startedAt ?? endedAt ?? '');
    return trial && keepsOnlyWatermark(trial.log.layout) ? `up to ${window.end}` : formatInterval(window);
  };
  const mapped = LOG_FIELDS.map((field) => ({ field, column: findColumn(sample, mappedName(draft, field, sample)) }));
  return {
    columns: columns.map((column) => ({
      name: column.name,
      role: joinWithDots(...mapped.map((each) => each.column === column && labelOfField(each.field))),
    })),
    rows:
      runs?.map((run) => ({
        cells: cellsOf(run.cells),
        read: { session: run.session, state: run.state, time: timeOf(run), problem: run.problem },
      })) ?? sample.rows.slice(0, MAX_ROWS_SHOWN).map((row) => ({ cells: cellsOf(row) })),
  };
}

export function listVerdicts({ sessions }: LogReport): SessionVerdict[] {
  return sessions.map((health) => ({
    session: health.session,
    state: health.state,
    verdict: joinWithDots(...describeHealth(health), health.muted && 'muted'),
    period: typeof health.grid === 'object' ? formatPeriod(health.grid.period) : '',
    problems: health.problems,
  }));
}

import { getOrCreate } from '../../core/collections';
import { isTidemarkRunId, type RawRowValues, type Run } from '../../core/model/run';
import { exemptNameFromMasking, maskSecretsInTruncatedText } from '../../core/messages/secrets';
import { joinSentences } from '../../core/messages/text';
import { tellingPartOf } from '../../core/messages/wording';
import { secondsBetween, type Timestamp } from '../../core/time/time';
import type { ReadableLogTable } from '../read/shape';
import {
  DRY_ARGUMENT_PATTERN,
  isDryMode,
  isSignOfError,
  readFlag,
  tellsOfFailure,
  wordingOfRemark,
} from './code-words';
import { suggests } from './discover/vocabulary';
import { ERROR_FIELDS, isSameStatusCode, type LogField } from './fields';
import { readInterval } from './intervals';
import { stateOfRow } from './row-state';
import { isTidemarkRunIdFor } from './token';
import { wordsOf } from './words';

/**
 * The longest window of an anchor row, a done row that Tidemark writes only to set the watermark. The window is empty
 * where possible, but needs a length in the scheduler's current period, where the scheduler deletes empty windows.
 */
export const ANCHOR_ROW_LENGTH_SECONDS = 2;

/** Decodes a row into a run. Never throws: whatever cannot be read is described in the run's `problem`. */
export function decodeRun(table: ReadableLogTable, cells: RawRowValues): Run {
  const { fields } = table;
  const cell = (field: LogField) => cells[fields[field]?.name ?? ''] ?? null;
  const faults: string[] = [];
  const stamp = (field: LogField): Timestamp | undefined => {
    const read = fields[field]?.readTime(cell(field));
    if (!read && cell(field)?.trim()) faults.push(table.column(field).describeBadTime(cells));
    return read;
  };

  const code = cell('status')?.trim() || null;
  const runId = cell('runId')?.trim() || null;
  const [startedAt, endedAt] = [stamp('startedAt'), stamp('endedAt')];
  const session = table.sessionName(cell('session'));
  const row = { session, cells, startedAt, endedAt, state: stateOfRow(table, cells) };
  const { window, state: read = row.state, faults: misplaced } = table.shape.windowOfRow(table, row);
  let state = read;
  faults.push(...misplaced);
  if (window && state === 'done' && startedAt && startedAt === endedAt) {
    if (isTidemarkRunIdFor('skip', runId)) state = 'skipped';
    if (isTidemarkRunIdFor('anchor', runId) && secondsBetween(window.start, window.end) <= ANCHOR_ROW_LENGTH_SECONDS)
      window.start = window.end;
  }

  exemptNameFromMasking(session);
  // Mask secrets in this copy only. `cells` keeps the original message, because Undo writes the cells back.
  const text = cell('message')?.trimEnd();
  const message = text ? maskSecretsInTruncatedText(text) : undefined;
  const isGuard = !table.shape.noWindows && state === 'running' && isTidemarkRunId(runId) && endedAt !== undefined;
  const disputing = state === 'done' ? listDisputingColumns(table, cells, [session, cell('title') ?? '']) : [];
  return {
    session,
    title: cell('title')?.trim() || undefined,
    file: cell('file')?.trim() || undefined,
    state,
    code,
    runId,
    window,
    startedAt,
    // A running row that is updated in place may still hold the previous run's end time, so ignore it.
    endedAt: state === 'running' && !isGuard ? undefined : endedAt,
    message,
    remark: state === 'done' ? remarkOf(table, message ?? '', runId) : undefined,
    disputedBy: disputing[0],
    isDisputedByMessage: (disputing.length === 1 && disputing[0] === fields.message?.name) || undefined,
    previousEndedAt: state === 'running' && !isGuard && endedAt && endedAt < (startedAt ?? '') ? endedAt : undefined,
    isDry: isDryRun(cell('mode')) || undefined,
    isSwitchedOff: readFlag(cell('enabled')) === false || readFlag(cell('disabled')) || undefined,
    rows: parseRowCount(cell('rows')),
    hasNegativeCount: Number(cell('rows')) < 0 || undefined,
    rowsRead: parseRowCount(cell('rowsRead')),
    bytes: parseRowCount(cell('bytes')),
    schedule: cell('schedule')?.trim() || undefined,
    scheduleZone: cell('scheduleZone')?.trim() || undefined,
    interval: fields.interval && readInterval(cell('interval') ?? '', fields.interval.name),
    nextRunAt: fields.nextRunAt?.readTime(cell('nextRunAt')),
    runType: cell('runType') ?? undefined,
    queued: (state === 'running' && table.layout.queuedCodes?.includes(code ?? '')) || undefined,
    isGuard,
    problem: joinSentences(...new Set(faults)) || undefined,
    cells,
  };
}

export const parseRowCount = (cell: string | null | undefined): number | undefined =>
  cell && /^\s*\d+(\.0*)?\s*$/.test(cell) ? Number(cell) : undefined;

const isDryRun = (mode: string | null) => mode !== null && (isDryMode(mode) || DRY_ARGUMENT_PATTERN.test(mode));

/** Whether the message column is a sign of failure, and by its name holds errors and no remarks. */
export const isAnyMessageAnError = ({ fields }: Pick<ReadableLogTable, 'fields'>): boolean =>
  canMessageDispute({ fields }) && suggests({ words: wordsOf(fields.message?.name ?? '') }, 'error');

const canMessageDispute = ({ fields }: Pick<ReadableLogTable, 'fields'>) =>
  ERROR_FIELDS.some((field) => fields[field] && fields[field].name === fields.message?.name);

// Cached, because it is asked for each row.
const holdsRemarksCache = new WeakMap<object, boolean>();
const holdsRemarks = (table: ReadableLogTable) =>
  getOrCreate(holdsRemarksCache, table.fields, () => canMessageDispute(table) && !isAnyMessageAnError(table));

function remarkOf(table: ReadableLogTable, message: string, runId: string | null): string | undefined {
  if (!holdsRemarks(table)) return undefined;
  const isOwn = isTidemarkRunId(runId) || message.includes('Tidemark');
  return isOwn ? undefined : tellingPartOf(message).toLowerCase();
}

/** A remark counts only where it names a failure, and none of Tidemark's own notes does. */
function listDisputingColumns({ fields, layout }: ReadableLogTable, cells: RawRowValues, names: string[]): string[] {
  const disputes = (column: string, ok?: string[]) => {
    const cell = cells[column];
    if (!cell?.trim()) return false;
    if (column !== fields.message?.name)
      return ok ? !ok.some((code) => isSameStatusCode(code, cell.trim())) : isSignOfError(cell);
    if (cell.includes('Tidemark') || ok?.includes(wordingOfRemark(cell))) return false;
    if (isAnyMessageAnError({ fields })) return isSignOfError(cell);
    return tellsOfFailure(cell) && tellsOfFailure(withoutNames(cell, names));
  };
  return ERROR_FIELDS.flatMap((field) => {
    const column = fields[field]?.name;
    return column && disputes(column, layout.columns[field]?.ok) ? column : [];
  });
}

/** A job may be named "failed_payments". One that is named by a single word keeps it, since a real error may use it too. */
const withoutNames = (message: string, names: string[]) =>
  names
    .flatMap((name) => name.split(' / '))
    .filter((name) => tellsOfFailure(name) && !/^[a-z]+$/i.test(name))
    .reduce((rest, name) => rest.replaceAll(name, ' '), message);

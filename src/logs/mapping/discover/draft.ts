// Turns a reading into a log's settings. Where the table cannot be mapped as it is, that takes a `select`.
import type { Dialect } from '../../../db/dialect';
import { formatNameForConfig } from '../../../db/names';
import { ERROR_FIELDS, LOG_FIELDS, type LogField } from '../fields';
import { isStored, type SampledColumn } from './columns';
import { combineResults, withHeaderResult } from './combined-status';
import { findOpeningCode, logsEvents } from './events';
import type { LogReading } from './read-log';
import type { StatusSettings } from './result';
import { aliasOf, DIED_CODE, selectFields, selectRunsOfEvents, selectRunsOfSteps, type Fields } from './select';
import { selectRunsOfLines } from './select-lines';
import { joinNames } from './session-name';
import type { DraftLogSettings } from './trial';
import { suggests } from './vocabulary';

export interface LogDraft {
  draft: DraftLogSettings;
  /** The session as the settings read it, in each sampled row. */
  session?: SampledColumn;
  /** Columns that look like a result, but are not read because they add nothing to the one that is. */
  unreadResults: string[];
}

/** `declared` are the codes that the result column's type or constraint allows. */
export function draftLogSettings(reading: LogReading, declared: string[], dialect: Dialect): LogDraft {
  const { sample, times, message, rows, runId, runKey, lines, voidSigns, jobSwitch } = reading;
  const { inclusiveEnds, ...timeFields } = times;
  const endedAt = times.endedAt ?? reading.computedEnd;
  const own = combineResults(reading, endedAt, declared, dialect);
  const isEvents = logsEvents(reading, own.column, own.status);
  const result = {
    ...own,
    ...(own.column && !isEvents && !lines && withHeaderResult(reading, own.column, own.status, dialect)),
  };
  const hasSpan = Boolean(times.end ?? times.period ?? times.watermark);
  const fields: Fields = {
    ...timeFields,
    session: joinNames(reading.names, sample.rows, dialect),
    title: reading.title,
    file: reading.file,
    mode: reading.mode,
    status: result.column,
    ...Object.fromEntries(ERROR_FIELDS.map((field, at) => [field, result.errors?.[at]])),
    schedule: hasSpan ? undefined : reading.schedule,
    ...reading.timetable,
    ...(jobSwitch && { [jobSwitch.field]: jobSwitch.column }),
    message,
    rows,
    rowsRead: reading.rowsRead,
    bytes: reading.bytes,
    runId,
  };
  const settings = { status: result.column && result.status, inclusiveEnds };
  const read = { session: fields.session, unreadResults: result.unreadResults };

  const hasRowPerRun = !runKey && !isEvents && voidSigns.length === 0;
  if (hasRowPerRun && Object.values(fields).every((column) => !column || isStored(column))) {
    const columns = mapFields(fields, (_, { name }) => formatNameForConfig([name], dialect));
    return { draft: { layout: 'custom', table: sample.table, columns, ...settings }, ...read };
  }
  fields.endedAt = endedAt;
  // Mapped to one column, the two are read as a remark that may name a failure, and not as an error's text.
  const remark =
    message && !suggests(message, 'error') && ERROR_FIELDS.find((field) => fields[field]?.sql === message.sql);
  const ok = remark ? fields[remark]?.ok : undefined;
  const errorsInMessage = remark && { [remark]: ok ? { name: aliasOf('message'), ok } : aliasOf('message') };
  if (remark) fields[remark] = undefined;
  let select = selectFields(fields, reading, dialect);
  if (lines) {
    select = selectRunsOfLines(select, fields, lines, dialect);
    fields.endedAt = fields.startedAt;
  } else if (isEvents) {
    const opening = findOpeningCode(reading, result.column, result.status);
    select = selectRunsOfEvents(select, fields, result.status, opening, dialect);
    const codes: StatusSettings = result.status;
    if (opening !== undefined) settings.status = { ...codes, failed: [...(codes.failed ?? []), DIED_CODE] };
    fields.endedAt ??= fields.startedAt;
  } else if (runKey) select = selectRunsOfSteps(select, fields, result.status, Boolean(reading.step), dialect);
  const columns = { ...mapFields(fields, aliasOf), ...errorsInMessage };
  return { draft: { layout: 'custom', select, columns, ...settings }, ...read };
}

function mapFields(fields: Fields, nameOf: (field: LogField, column: SampledColumn) => string) {
  const columns: DraftLogSettings['columns'] = {};
  for (const field of LOG_FIELDS) {
    const column = fields[field];
    if (!column) continue;
    const { format, nullable, ok } = column;
    const name = nameOf(field, column);
    const settings = { ...(format && { format }), ...(nullable && { nullable }), ...(ok && { ok }) };
    columns[field] = Object.keys(settings).length > 0 ? { name, ...settings } : name;
  }
  return columns;
}

// The fields that say which column means what.
import type { SettingChange } from '../../../config/edit';
import { textAt, valueAt, withChanges } from '../../../config/values';
import { t } from '../../../core/messages/l10n';
import { isTimeType, type Column } from '../../../db/dialect';
import { formatNameForConfig } from '../../../db/names';
import { guessTimeFormat } from '../../../logs/mapping/discover/times';
import type { DraftLogSettings } from '../../../logs/mapping/discover/trial';
import { LOG_FIELDS, TIME_FIELDS, type LogField } from '../../../logs/mapping/fields';
import type { RawRows } from '../../../logs/mapping/raw-rows';
import { withPresentValue, type FormContext, type FormField } from './field';

/** The fields that are always offered. Another is shown only where the config maps it. */
const fieldLabels = (): Partial<Record<LogField, string>> => ({
  session: t('Session name'),
  status: t('Status'),
  start: t('Window start'),
  end: t('Window end'),
  period: t('Business date'),
  watermark: t('Watermark'),
  startedAt: t('Run started'),
  endedAt: t('Run ended'),
  runId: t('Run number'),
  file: t('Loaded file'),
  mode: t('Mode or arguments'),
  message: t('Message'),
  errors: t('Second sign of failure'),
  rows: t('Row count'),
  rowsRead: t('Rows read'),
});

const unmappedHints = (): Partial<Record<LogField, string>> => ({
  session: t('The whole table is one session.'),
  status: t('No row can show as failed.'),
});

/** A row says in one way what it loaded, so mapping the key's field unmaps those in its list. */
const CONFLICTING_FIELDS: Partial<Record<LogField, LogField[]>> = {
  start: ['period', 'watermark'],
  end: ['period', 'watermark'],
  period: ['start', 'end', 'watermark'],
  watermark: ['start', 'end', 'period'],
};

const rareFieldLabels = (): Partial<Record<LogField, string>> => ({
  title: t('Title'),
  bytes: t('Size in bytes'),
  errors2: t('Third sign of failure'),
  errors3: t('Fourth sign of failure'),
  schedule: t('Cron expression'),
  scheduleZone: t('Zone of the cron expression'),
  interval: t('Interval between runs'),
  nextRunAt: t('Next run'),
  enabled: t('Job is switched on'),
  disabled: t('Job is switched off'),
});

export const labelOfField = (field: LogField): string => fieldLabels()[field] ?? rareFieldLabels()[field] ?? field;

/** The name that the settings, or else the layout, give the field's column. Empty if it has none. */
export function mappedName(draft: DraftLogSettings, field: LogField, sample: RawRows): string {
  const given = valueAt(draft, 'columns', field);
  if (given !== undefined) return textAt(given, 'name') || textAt(given);
  const preset = sample.presetColumns[field];
  return preset && (!preset.optional || findColumn(sample, preset.name)) ? preset.name : '';
}

export function findColumn({ columns }: RawRows, configured: string): Column | undefined {
  const quoted = /^"(.*)"$/.exec(configured)?.[1]?.replaceAll('""', '"');
  if (quoted !== undefined) return columns.find(({ name }) => name === quoted);
  const alike = columns.filter(({ name }) => name.toLowerCase() === configured.toLowerCase());
  // Of names that differ only in case, an unquoted one means that which is all in one case.
  return alike.find(({ name }) => name === name.toLowerCase() || name === name.toUpperCase()) ?? alike[0];
}

export function buildColumnFields(context: FormContext): FormField[] {
  const { draft, original, sample } = context;
  if (!sample) return [];
  const stated = LOG_FIELDS.filter((field) => valueAt(draft, 'columns', field) ?? valueAt(original, 'columns', field));
  const offered = new Set([...(Object.keys(fieldLabels()) as LogField[]), ...stated]);
  return [...offered].flatMap((field) => {
    const name = mappedName(draft, field, sample);
    const column = findColumn(sample, name);
    const value = column?.name ?? name;
    const options = [
      { value: '', label: t('None') },
      ...sample.columns.map(({ name }) => ({ value: name, label: name })),
    ];
    const choice: FormField = {
      id: `columns.${field}`,
      label: labelOfField(field),
      control: 'select',
      value,
      options: withPresentValue(options, value),
      hint: name ? (column ? undefined : t('There is no such column.')) : unmappedHints()[field],
      open: Boolean(name && !column),
      choose: (chosen, now) => mapColumn({ ...context, draft: now }, sample, field, chosen),
    };
    return column && needsFormat(field, column) ? [choice, buildFormatField(draft, sample, field, column)] : [choice];
  });
}

const needsFormat = (field: LogField, { type }: Column) => TIME_FIELDS.has(field) && !isTimeType(type);

function buildFormatField(draft: DraftLogSettings, sample: RawRows, field: LogField, column: Column): FormField {
  const path = ['columns', field];
  const value = textAt(draft, ...path, 'format') || (sample.presetColumns[field]?.format?.pattern ?? '');
  return {
    id: `columns.${field}.format`,
    label: t(
      { message: '{field} format', comment: ['The label of a time format. The field is such as "Window start".'] },
      { field: labelOfField(field) },
    ),
    control: 'text',
    value,
    options: [],
    hint: value ? undefined : t('How {column} spells a time, such as yyyy/MM/dd HH:mm:ss.', { column: column.name }),
    open: !value,
    choose(format, now) {
      const name = mappedName(now, field, sample);
      const isObject = textAt(now, ...path, 'name');
      if (isObject && (format || valueAt(now, ...path, 'nullable')))
        return [{ path: [...path, 'format'], value: format || undefined }];
      return name ? [{ path, value: format ? { name, format } : name }] : [];
    },
  };
}

/** Maps a field to the column of that name, or to none, and removes the settings that cannot stand beside it. */
function mapColumn(context: FormContext, sample: RawRows, field: LogField, name: string): SettingChange[] {
  const { draft, original, dialect } = context;
  const column = sample.columns.find((each) => each.name === name);
  const unmap = (each: LogField) => ({ path: ['columns', each], value: sample.presetColumns[each] ? null : undefined });
  const restore = (...path: string[]) => ({ path, value: valueAt(original, ...path) });
  const isOriginal = column !== undefined && column === findColumn(sample, mappedName(original, field, sample));

  const changes: SettingChange[] = column ? (CONFLICTING_FIELDS[field] ?? []).map(unmap) : [unmap(field)];
  if (isOriginal) changes.push(restore('columns', field));
  else if (column) {
    const configured = formatNameForConfig([column.name], dialect);
    const format = needsFormat(field, column) ? guessTimeFormat(column, sample) : undefined;
    changes.push({ path: ['columns', field], value: format ? { name: configured, format } : configured });
  }
  // The codes of one column say nothing about those of another.
  if (field === 'status') changes.push(isOriginal ? restore('status') : { path: ['status'], value: undefined });

  const has = (each: LogField) => mappedName(withChanges(draft, ...changes), each, sample) !== '';
  if ((field === 'start' || field === 'end') && isOriginal) changes.push(restore('inclusiveEnds'), restore('bounds'));
  if (!has('start') || !has('end')) changes.push({ path: ['inclusiveEnds'], value: undefined });
  if (!has('end') && !has('watermark')) changes.push({ path: ['bounds'], value: undefined });
  return changes;
}

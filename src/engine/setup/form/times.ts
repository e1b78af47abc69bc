// The fields that say how a log's times are read, and when its sessions are due.
import type { SettingChange } from '../../../config/edit';
import { keysOf, textAt, valueAt } from '../../../config/values';
import { joinSentences, listWithAnd, truthyItems } from '../../../core/messages/text';
import { parseDuration } from '../../../core/time/duration';
import { parsePeriod } from '../../../core/time/grid';
import type { JobDateParameter } from '../../../logs/mapping/discover/parameters';
import { whyScheduleDoesNotFit } from '../../../logs/write/fit';
import { judgeZone } from '../first-log';
import { presetOf } from './codes';
import { mappedName } from './columns';
import { withPresentValue, type FieldOption, type FormContext, type FormField } from './field';

const PERIODS = ['5m', '10m', '15m', '30m', '1h', '2h', '3h', '4h', '6h', '12h', '1d', '1w', '1mo', '3mo', '6mo', '1y'];

const BOUNDS_OPTIONS = [
  { value: '[)', label: 'Its start, not its end' },
  { value: '(]', label: 'Its end, not its start' },
];
const INCLUSIVE_END_OPTIONS = [
  { value: '1d', label: 'Both: the end is the last day' },
  { value: '1s', label: 'Both: it ends at :59' },
  { value: '1ms', label: 'Both: it ends at :59.999' },
  { value: '1us', label: 'Both: it ends at :59.999999' },
];

export const listZoneOptions = (): FieldOption[] =>
  [...new Set(['UTC', ...Intl.supportedValuesOf('timeZone')])].map((zone) => ({ value: zone, label: zone }));

export function buildZoneField({ draft, trial }: FormContext): FormField {
  const value = textAt(draft, 'timeZone');
  const doubt = !value && trial ? judgeZone(trial).question?.evidence : undefined;
  const zone = !value && trial?.report.clock.zone;
  const unset = { value: '', label: zone ? `Not stated (${zone})` : "Not stated (the database's)" };
  return {
    id: 'timeZone',
    label: 'Time zone',
    control: 'select',
    value,
    options: withPresentValue([unset, ...listZoneOptions()], value),
    hint: value && trial ? `It is ${trial.report.clock.now.slice(0, 16)} there now.` : doubt,
    open: doubt !== undefined,
    choose: (chosen) => [{ path: ['timeZone'], value: chosen || undefined }],
  };
}

export function buildBoundsField({ draft, sample }: FormContext): FormField | undefined {
  const value = textAt(draft, 'inclusiveEnds') || textAt(draft, 'bounds');
  const [hasStart, hasEnd, hasWatermark] = (['start', 'end', 'watermark'] as const).map(
    (each) => sample && mappedName(draft, each, sample),
  );
  if (!hasEnd && !hasWatermark && !value) return undefined;
  const usual = BOUNDS_OPTIONS.find((option) => option.value === presetOf(draft)?.bounds);
  const unset = { value: '', label: usual ? `${usual.label} (by default)` : 'Not stated' };
  const among = (options: FieldOption[], chosen: string) => options.find((each) => each.value === chosen)?.value;
  return {
    id: 'bounds',
    label: 'A window holds',
    control: 'select',
    value,
    options: withPresentValue([unset, ...BOUNDS_OPTIONS, ...(hasStart && hasEnd ? INCLUSIVE_END_OPTIONS : [])], value),
    choose: (chosen) => [
      { path: ['bounds'], value: among(BOUNDS_OPTIONS, chosen) },
      { path: ['inclusiveEnds'], value: among(INCLUSIVE_END_OPTIONS, chosen) },
    ],
  };
}

export function buildPeriodField({ draft, trial }: FormContext): FormField {
  const path = ['sessions', '*', 'every'];
  const value = textAt(draft, ...path);
  const offset = parseDuration(textAt(draft, 'sessions', '*', 'offset')) ?? 0;
  const refusalOf = (every: string) => {
    const period = parsePeriod(every);
    const grid = every === 'run' ? every : period && { period, offset };
    return trial && grid ? whyScheduleDoesNotFit(trial.tables.main, grid) : undefined;
  };
  const usual = [
    { value: '', label: 'As the rows show' },
    ...PERIODS.map((each) => ({ value: each, label: each })),
    { value: 'run', label: 'No fixed period' },
  ];
  const options = withPresentValue(usual, value).map((option) => ({ ...option, refusal: refusalOf(option.value) }));
  const hasOwn = keysOf(draft.sessions).some((key) => !key.includes('*') && valueAt(draft, 'sessions', key, 'every'));
  return {
    id: path.join('.'),
    label: 'Period',
    control: 'select',
    value,
    options,
    hint: joinSentences(
      options.some(({ refusal }) => refusal) && 'Only periods that the table can hold can be chosen.',
      hasOwn && 'A session that has a period of its own keeps it.',
    ),
    misfit: refusalOf(value),
    choose(every) {
      const changes: SettingChange[] = [{ path, value: every || undefined }];
      return parsePeriod(every) ? changes : [...changes, { path: ['sessions', '*', 'offset'], value: undefined }];
    },
  };
}

/** The log's own "lateAfter", and that of each session for which it was answered since the settings were opened. */
export function buildLateAfterFields({ draft, original }: FormContext): FormField[] {
  const fieldAt = (path: string[], label: string, hint?: string): FormField => ({
    id: path.join('.'),
    label,
    control: 'text',
    value: textAt(draft, ...path),
    options: [],
    hint,
    choose: (text) => [{ path, value: text || undefined }],
  });
  const ofSessions = keysOf(draft.sessions).map((session) => {
    const path = ['sessions', session, 'lateAfter'];
    return valueAt(draft, ...path) !== valueAt(original, ...path) && fieldAt(path, `${session} is late after`);
  });
  const hint = 'Such as 26h, or never. For sessions that show no period.';
  return truthyItems([fieldAt(['lateAfter'], 'Late after', hint), ...ofSessions]);
}

export function buildParameterField({ draft }: FormContext, parameters: JobDateParameter[]): FormField | undefined {
  const value = textAt(draft, 'parameter', 'name') || textAt(draft, 'parameter');
  if (parameters.length === 0 && !value) return undefined;
  const named = (name: string) => parameters.find((each) => each.name === name);
  const lacking = named(value)?.jobsWithoutIt ?? [];
  const options = parameters.map(({ name, example }) => ({ value: name, label: `${name} (${example})` }));
  return {
    id: 'parameter',
    label: 'Date parameter',
    control: 'select',
    value,
    options: withPresentValue([{ value: '', label: "None: only a job's last run counts" }, ...options], value),
    hint:
      lacking.length > 0
        ? `These jobs lack it: ${listWithAnd(lacking)}.`
        : 'The job parameter that names the date that a run loads.',
    choose: (name) => [{ path: ['parameter'], value: named(name)?.setting }],
  };
}

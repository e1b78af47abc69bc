import type { SettingChange } from '../../../config/edit';
import type { Dialect } from '../../../db/dialect';
import type { DraftLogSettings } from '../../../logs/mapping/discover/trial';
import type { RawRows } from '../../../logs/mapping/raw-rows';
import type { LogTrial } from '../trial';

export interface FieldOption {
  value: string;
  label: string;
  detail?: string;
  /** Why it cannot be chosen. */
  refusal?: string;
}

/** One choice about a log, such as its status column or its time zone. */
export interface FormField {
  id: string;
  label: string;
  control: 'select' | 'radio' | 'buttons' | 'text';
  value: string;
  options: FieldOption[];
  hint?: string;
  /** Whether the user should look at it, because it is neither stated nor proven. */
  open?: boolean;
  /** Why the present value keeps the settings from being saved. */
  misfit?: string;
  /**
   * The changes that choosing `value` makes, with paths that begin inside the log's settings. `draft` may be newer than
   * the one for which the field was built.
   */
  choose(this: void, value: string, draft: DraftLogSettings): SettingChange[];
}

export interface FormSection {
  title: string;
  /** Whether it starts closed, because there is seldom a reason to change it. */
  folded?: boolean;
  fields: FormField[];
}

/** What the fields are built from. */
export interface FormContext {
  /** The settings as they were saved or proposed, and as they are now. Either may be invalid. */
  original: DraftLogSettings;
  draft: DraftLogSettings;
  dialect: Dialect;
  /** Absent if the table cannot be read. */
  sample?: RawRows;
  /** Absent if the settings do not fit the table. */
  trial?: LogTrial;
}

/** Adds the present value to `options` if it is not among them, so that a list never shows another in its place. */
export const withPresentValue = (options: FieldOption[], value: string): FieldOption[] =>
  options.some((option) => option.value === value) ? options : [...options, { value, label: value }];

// Schemas of all messages between the extension and the page of a log's settings.
import * as z from 'zod/mini';
import { stateNameSchema } from '../messages';

const text = z.string();
const [optionalText, optionalFlag] = [z.optional(text), z.optional(z.boolean())];

/** The fields of the engine's `FormField` that the page shows. */
const fieldSchema = z.object({
  id: text,
  label: text,
  control: z.enum(['select', 'radio', 'buttons', 'text']),
  value: text,
  options: z.array(z.object({ value: text, label: text, detail: optionalText, refusal: optionalText })),
  hint: optionalText,
  open: optionalFlag,
  misfit: optionalText,
});
export type Field = z.infer<typeof fieldSchema>;

/** The fields of the engine's `LogFormView` that the page shows. */
export const logViewSchema = z.object({
  problem: optionalText,
  select: optionalText,
  sections: z.array(z.object({ title: text, folded: optionalFlag, fields: z.array(fieldSchema) })),
  questions: z.array(fieldSchema),
  verdicts: z.optional(
    z.array(z.object({ session: text, state: stateNameSchema, verdict: text, period: text, problems: z.array(text) })),
  ),
  notes: z.array(text),
  changed: z.boolean(),
  columns: z.array(z.object({ name: text, role: text })),
  rows: z.array(
    z.object({
      cells: z.array(z.nullable(text)),
      read: z.optional(
        z.object({ session: text, state: stateNameSchema, code: z.nullable(text), time: text, problem: optionalText }),
      ),
    }),
  ),
});
export type LogView = z.infer<typeof logViewSchema>;

export const messageToLogPageSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('open'),
    log: text,
    title: text,
    subtitle: text,
    saveLabel: text,
    /** Whether it is one of several logs, so that it can be left out. */
    skippable: z.boolean(),
    isNew: z.boolean(),
  }),
  z.object({ type: z.enum(['reading', 'saving']) }),
  /** `notice` says why the last choice or Save came to nothing. */
  z.object({ type: z.literal('view'), view: logViewSchema, notice: optionalText }),
]);
export type MessageToLogPage = z.infer<typeof messageToLogPageSchema>;

/** A message names its log, so that a second click never reaches the log that the page shows next. */
export const messageFromLogPageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'save', 'skip', 'dismiss', 'retry', 'reset', 'openConfig']), log: text }),
  z.object({ type: z.literal('choose'), log: text, field: text, value: text }),
]);
export type MessageFromLogPage = z.infer<typeof messageFromLogPageSchema>;

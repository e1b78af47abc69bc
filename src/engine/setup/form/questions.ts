import { buttonOrCommandName } from '../../../core/messages/front-end';
import type { Question } from '../../../core/messages/question';
import type { FormField } from './field';
import { listZoneOptions } from './times';

/** A question as fields: a button for each answer and, if it asks for a zone, a list of all the others. */
export function buildQuestionFields({ id, text, evidence, answers, zonePath }: Question): FormField[] {
  // A path begins with "logs" and the log's name.
  const inLog = (path: string[]) => path.slice(2);
  const asked: FormField = {
    id: `question.${id}`,
    label: text,
    control: 'buttons',
    value: '',
    options: answers.map(({ label, needsSetUp }) => ({
      value: label,
      label,
      refusal: needsSetUp ? `That moves the history, which ${buttonOrCommandName('shareHistory')} does.` : undefined,
    })),
    hint: evidence,
    choose: (chosen) =>
      answers.flatMap(({ label, path, value }) => (label === chosen ? { path: inLog(path), value } : [])),
  };
  if (!zonePath) return [asked];
  const otherZone: FormField = {
    id: `question.${id}.other`,
    label: 'Another zone',
    control: 'select',
    value: '',
    options: [{ value: '', label: '' }, ...listZoneOptions()],
    choose: (zone) => (zone ? [{ path: inLog(zonePath), value: zone }] : []),
  };
  return [asked, otherZone];
}

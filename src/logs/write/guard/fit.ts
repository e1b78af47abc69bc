import type { Field } from '../../mapping/fields';
import { LogTable } from '../../mapping/table';
import type { Site } from '../writer';

const GUARD_FIELDS: Field[] = ['runId', 'startedAt', 'endedAt'];

/** A sentence on why a table cannot hold a guard's row, if it cannot. */
export function whyNoGuard(table: LogTable): string | undefined {
  if (!table.fields.start) return 'Its rows have no start and end.';
  const lacking = GUARD_FIELDS.filter((field) => !table.fields[field]);
  if (lacking.length > 0) return `These are not mapped under "columns": ${lacking.join(', ')}.`;
  const coarse = (['start', 'end', 'endedAt'] as const).map((field) => table.column(field)).find((c) => !c.hasSeconds);
  if (coarse) return `${coarse.name} holds no seconds.`;
  if (table.layout.endStep) return 'Its ends are inclusive.';
  if (table.layout.status.running.length === 0) return '"status" lists no running code.';
  const runId = table.column('runId');
  if (table.facts.uniqueRunId) return `${runId.name} is unique, and a run writes several rows under one number.`;
  const holdsToken = runId.type === 'number' || (runId.type !== 'other' && runId.cut('-2147483647').length === 11);
  return holdsToken ? undefined : `${runId.name} cannot hold a negative run number.`;
}

/** Whether the scheduler that the guard answers may be at work. With no grace, only Tidemark writes a custom table. */
export const hasScheduler = ({ tables, graceSeconds }: Site): boolean =>
  Boolean(tables.main.layout.guarded) || graceSeconds > 0;

/** The scheduler takes the greatest code of the rows that end last, so a guard stops it only if its code is the greater. */
export function codeOrderWarnings({ tables, graceSeconds }: Site): string[] {
  const { status, guarded } = tables.main.layout;
  const [guardCode = ''] = status.running;
  if (!guarded || graceSeconds === 0) return [];
  return (['done', 'failed'] as const).flatMap((state) => {
    const stronger = status[state].find((code) => code > guardCode);
    const cause = `The code ${stronger} sorts after the running code ${guardCode}, so Tidemark's running row may not hold the scheduler back.`;
    return stronger ? `${cause} Pause the scheduler for this session first.` : [];
  });
}

// Finds the flag with which a site switches a job off.
import { obviousStatusMeaning, readFlag } from '../code-words';
import { shareOf, type SampledColumn } from './columns';
import type { ResultColumn } from './result';
import { suggests } from './vocabulary';

export interface JobSwitch {
  field: 'enabled' | 'disabled';
  column: SampledColumn;
}

/**
 * A flag of the job, and not of a run: it is in the job's only row, or in the list that holds its name. Most jobs at
 * rest are on, which is not so of an "active" that means "running now".
 */
export function findJobSwitch(
  columns: SampledColumn[],
  names: SampledColumn[],
  sessions: number[][],
  results: ResultColumn[],
): JobSwitch | undefined {
  const hasRowPerJob = sessions.every((rows) => rows.length === 1);
  const isOfJob = ({ join }: SampledColumn) => (join ? names.some((name) => name.join === join) : hasRowPerJob);
  const isRunning = (row: number) =>
    results.some(({ column }) => obviousStatusMeaning(column.values[row] ?? '') === 'running');
  const atRest = sessions.flatMap(([row = -1]) => (hasRowPerJob && isRunning(row) ? [] : row));
  return columns
    .filter((column) => isOfJob(column) && suggests(column, 'switchedOn', 'switchedOff'))
    .map((column): JobSwitch => ({ field: suggests(column, 'switchedOff') ? 'disabled' : 'enabled', column }))
    .find(({ field, column }) => {
      const flags = atRest.flatMap((row) => column.values[row] ?? []).map(readFlag);
      return !flags.includes(undefined) && shareOf(flags, (flag) => flag === (field === 'enabled')) >= 0.5;
    });
}

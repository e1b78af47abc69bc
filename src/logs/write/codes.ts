import { configError } from '../../core/messages/errors';
import type { LogTables } from '../mapping/describe';

/** The status code to write for a state: the first one in the config. Throws if the code is missing or only guessed. */
export function requireStatusCode({ main, inferredDone }: LogTables, state: 'running' | 'done' | 'failed'): string {
  // A table with no status column has only done rows, and takes no code.
  if (!main.fields.status && state === 'done') return '';
  const [code] = main.layout.status[state];
  const guess = state === 'done' && inferredDone;
  if (code !== undefined && !guess) return code;
  const hint = guess ? ` Its rows suggest "status": { "done": ["${guess}"] }.` : '';
  throw configError(`Writing this row to ${main.facts.label} needs "status.${state}" in tidemark.json.${hint}`);
}

import { paragraphs } from '../../core/text';
import { verifySession } from '../../engine/reports/verify';
import { findSession } from '../../engine/workspace/find-session';
import type { CommandSpec } from '../command';
import { addRange, rangeOf, type RangeOptions } from '../options';
import { inert, table } from '../print';

const WINDOWS_SHOWN = 100;

export const verify: CommandSpec<RangeOptions> = {
  usage: 'verify <session>',
  summary: 'count the rows of done windows in source and target, and flag those that differ',
  options: addRange,
  async run(cli, [typed = ''], options) {
    const range = rangeOf(options);
    const { log, name } = await findSession(await cli.logs(), typed);
    // Without this, Ctrl-C would leave the counts running on the servers.
    const cancel = new AbortController();
    process.once('SIGINT', () => cancel.abort());
    const { windows, mismatches, unchecked, summary, notes } = await verifySession(log, name, {
      range,
      signal: cancel.signal,
    });
    const json = { windows, differing: mismatches.length, unchecked, notes };
    const newest = mismatches.at(-1);
    const error = { code: 'attention', message: summary } as const;
    if (!newest && unchecked > 0) return { json, text: inert(paragraphs(...notes)), error };
    if (!newest) return { json, text: inert(paragraphs(summary, ...notes)) };

    const shown = mismatches.slice(-WINDOWS_SHOWN);
    const rows = shown.map(({ start, end, source, target }) => [start, end, source, target, target - source]);
    const word = /^[\p{L}\p{N}_.-]+$/u.test(name) ? name : 'SESSION';
    const rerun = `tidemark rerun ${word} --state done --from "${newest.start}" --to "${newest.end}" --yes`;
    const text = paragraphs(
      table(['START', 'END', 'SOURCE', 'TARGET', 'DIFFERENCE'], rows),
      shown.length < mismatches.length && 'Older ones differ too. Use --to, or --json.',
      inert(notes.join('\n')),
      shown.length > 1 ? `To load the newest again: ${rerun}` : `To load it again: ${rerun}`,
    );
    return { json, text, error };
  },
};

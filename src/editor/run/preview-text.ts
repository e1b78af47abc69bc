import { spellInterval } from '../../core/interval';
import { firstLine, plural } from '../../core/text';
import { previewText, spellChange, WHOLE } from '../../engine/preview';
import type { Outcome, Proposal } from '../../engine/task';

export interface Previewed {
  proposals: Proposal[];
  refused: Outcome[];
}

const LONGEST_LINE = 400;

/** The first line of an outcome's error, which names its session. */
export function reasonOf({ session, error }: Outcome): string {
  const message = firstLine(error?.message ?? '', LONGEST_LINE);
  return message.includes(session) ? message : `${session}: ${message}`;
}

const leftOut = (refused: Outcome[]) => (refused.length > 0 ? [`Left out: ${plural(refused.length, 'session')}`] : []);

export function wholeText({ proposals, refused }: Previewed): string {
  return [previewText(proposals, WHOLE), '', ...leftOut(refused), ...refused.map((each) => `  ${reasonOf(each)}`)]
    .join('\n')
    .trimEnd();
}

/** The preview for a dialog, which is narrow, drops indentation and does not scroll. `cut` says that there is more. */
export function dialogText({ proposals, refused }: Previewed): { text: string; cut: boolean } {
  const [only, second] = proposals;
  let cut = second !== undefined;
  const few = (lines: string[], most: number) => {
    const shown = lines.length > most + 1 ? lines.slice(0, most) : lines;
    const rest = lines.length - shown.length;
    cut ||= rest > 0 || shown.some((line) => line.length > LONGEST_LINE);
    const short = shown.map((line) => (line.length > LONGEST_LINE ? firstLine(line, LONGEST_LINE) : line));
    return rest > 0 ? [...short, `… and ${rest.toLocaleString('en-US')} more`] : short;
  };
  const distinct = (pick: (proposal: Proposal) => string[]) => [...new Set(proposals.flatMap(pick))];
  const [job, otherJob] = distinct((each) => (each.job ? [each.job.trim()] : []));
  const jobLines = job ? ['Job:', ...few(job.split(/\r?\n/), second ? 2 : 6)] : [];

  const body =
    only && !second
      ? [
          only.evidence.length > 0 ? [only.evidence.join(' · ')] : [],
          few(
            only.windows.map((window) => `${spellInterval(window)}  ${window.state}`),
            4,
          ),
          few(only.changes.map(spellChange), 2),
          jobLines,
          [`Next: ${only.next}`],
        ]
      : [
          few(
            proposals.map(
              ({ title, next, task, job: own }) => `• ${title}${own || task.kind === 'undo' ? '' : `. ${next}`}`,
            ),
            job ? 6 : 3,
          ),
          otherJob ? ['Each session runs its own job.'] : jobLines,
        ];
  const sections = [
    distinct(({ database, production }) => [`Database: ${database}${production ? ' (production)' : ''}`]),
    ...body,
    few(
      distinct(({ warnings }) => warnings.map((warning) => `Warning: ${warning}`)),
      4,
    ),
    [
      ...leftOut(refused),
      ...few(
        refused.map((each) => `• ${reasonOf(each)}`),
        1,
      ),
    ],
  ];
  const text = sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n');
  return { text, cut };
}

import { cancelled } from '../../core/errors';
import type { SessionId } from '../../core/session';
import { shorten } from '../../core/text';
import { Inspector } from '../../engine/health/inspect';
import type { ActionKind } from '../../engine/run/plan';
import type { Log } from '../../engine/workspace/log';
import { ConfigFile } from '../model/config-file';
import { doneGuess, periodGuess, type Guess } from '../model/inferred';
import { Model } from '../model/model';
import { askInDialog, notify } from '../ui/notify';

const LOADS = new Set<ActionKind>(['catch-up', 'rerun', 'run']);
const GUESSES_SHOWN = 10;

/** Offers what the engine would refuse a write for: a job, or a guess that has not been saved. */
export async function offerWhatIsLacking(
  { model, configFile }: { model: Model; configFile: ConfigFile },
  kind: ActionKind,
  subjects: SessionId[],
): Promise<void> {
  const workspace = await model.open();
  const [only, second] = subjects;
  if (only && !second && LOADS.has(kind)) offerJob(workspace.log(only.log), only.session);

  const guesses: Guess[] = [];
  for (const name of new Set(subjects.map(({ log }) => log))) {
    const sessions = subjects.filter(({ log }) => log === name).map(({ session }) => session);
    // A log that cannot be read is reported when its sessions are planned.
    guesses.push(...(await guessesNeeded(workspace.log(name), kind, sessions).catch(() => [])));
  }
  if (guesses.length === 0) return;

  const detail = [
    'Tidemark inferred this from the table, and never writes on a guess:\n',
    ...shorten(guesses, GUESSES_SHOWN, ({ text }) => `• ${text}`),
  ].join('\n');
  await askInDialog({ title: 'Save the inferred settings to tidemark.json?', detail }, 'Save and Continue');
  await configFile.edit(guesses.flatMap(({ settings }) => settings));
}

function offerJob(log: Log, session: string): void {
  if (log.jobsOf(session).length > 0 || log.whyReadOnly) return;
  const setUp = { title: 'Set Up Job', command: 'tidemark.setUpJob', args: [{ log: log.name, session }] };
  notify('info', `${session} has no job yet, so Tidemark does not know how to load it.`, setUp);
  throw cancelled();
}

async function guessesNeeded(log: Log, kind: ActionKind, sessions: string[]): Promise<Guess[]> {
  if (kind === 'mark-failed' || kind === 'accept' || log.whyReadOnly) return [];
  const lacksPeriod = (name: string) =>
    LOADS.has(kind) && !log.layout.shape.noWindows && log.jobsOf(name).length > 0 && !log.settings(name).grid;
  if (!(await log.tables()).inferredDone && !sessions.some(lacksPeriod)) return [];

  const report = await new Inspector(log).inspect({ only: sessions });
  // Deleting a stuck row writes a done one only as the anchor of a session that would be empty.
  const writesDone = kind !== 'delete-stuck' || report.sessions.some(({ watermark }) => !watermark);
  return [
    ...(writesDone ? doneGuess(report) : []),
    ...report.sessions.filter(({ session }) => lacksPeriod(session)).flatMap(periodGuess),
  ];
}

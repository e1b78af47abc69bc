import * as vscode from 'vscode';
import { DAY } from '../../core/duration';
import { TidemarkError } from '../../core/errors';
import { ALL_TIME, boundsOf, type Interval } from '../../core/interval';
import { addSeconds, parseTime, startOfDay, wholeSecond, type Time } from '../../core/time';
import { verifySession } from '../../engine/verify';
import type { App } from '../app';
import { notify } from '../notify';
import { ask, askTime, pickOne, targetsOrPick } from '../pick';
import { subjectsOf } from '../targets';
import { cancellable } from './cancellable';

const TITLE = 'Verify';

/** Counts done windows in source and target. The tree flags those that differ, because history records them. */
export async function verify(app: App, args: unknown[]): Promise<void> {
  const targets = await targetsOrPick(app, args, {
    title: TITLE,
    where({ log, name }) {
      const settings = app.model.state(log)?.log.settings(name);
      return settings?.verify !== undefined || settings?.job?.type === 'load';
    },
    none: 'No session can be verified yet. Give one a "verify" setting in tidemark.json, with its source and target.',
  });
  const workspace = await app.model.open();
  const [first] = targets;
  const { now } = await workspace.log(first.log).dataClock(first.session).read();
  const range = await chooseRange(wholeSecond(now));

  for (const subject of subjectsOf(targets)) {
    const { log, session } = subject;
    const { mismatches, summary, notes } = await cancellable(`Verifying ${session}…`, (signal) =>
      verifySession(workspace.log(log), session, { range, signal }),
    );
    await app.model.refresh({ logs: [log] });
    const newest = mismatches.at(-1);
    const next = newest ? ['Rerun a flagged window to load it again.'] : [];
    notify(newest || notes.length > 0 ? 'warning' : 'info', [summary, ...next, ...notes].join(' '));
    if (newest) await vscode.commands.executeCommand('tidemark.reveal', { ...subject, window: boundsOf(newest) });
  }
}

async function chooseRange(now: Time): Promise<Interval> {
  const last = (days: number) => ({ start: addSeconds(now, -days * DAY), end: ALL_TIME.end });
  const chosen = await pickOne<Interval | 'span'>(
    TITLE,
    [
      { label: 'Last 7 days', icon: 'calendar', value: last(7) },
      { label: 'Last 30 days', icon: 'calendar', value: last(30) },
      { label: 'All done windows', description: 'may read both tables whole', icon: 'database', value: ALL_TIME },
      { label: 'A span…', icon: 'arrow-both', value: 'span' },
    ],
    'Choose the data time to count',
  );
  if (chosen !== 'span') return chosen;

  const start = await askTime(TITLE, 'From, as YYYY-MM-DD HH:mm:ss.', startOfDay(addSeconds(now, -DAY)));
  const read = (text: string) => {
    const end = parseTime(text);
    if (end <= start) throw new TidemarkError('usage', `The end must come after ${start}.`);
    return { start, end };
  };
  return ask({ title: TITLE, prompt: 'Up to, and not including.', value: now, read });
}

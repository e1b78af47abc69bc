import { spellInterval } from '../../core/interval';
import { evidenceOf } from '../../core/stuck';
import { plural } from '../../core/text';
import type { StuckTask } from '../../engine/repair/stuck';
import type { App } from '../app';
import { pickMany, pickOne, sessionsWhere, type Choice } from '../pick';
import { subjectOf, type Target } from '../targets';
import { proposeRepairs } from './stuck-runs';

const TITLE = 'Review Stuck Runs';

/** Lists every stuck run with its evidence, and repairs the chosen ones as one batch. */
export async function reviewStuck(app: App): Promise<void> {
  const { model } = app;
  const sessions = await sessionsWhere(app, {
    title: TITLE,
    where: (session) => !session.muted && session.counts.stuck > 0 && model.may(session).markDone,
    none: 'No run is stuck in a log that can be repaired.',
  });
  const runs = sessions.flatMap((session) =>
    session.active
      .filter(({ stuck }) => stuck)
      .map((active): Choice<Target> => ({
        label: session.name,
        description: [
          session.title,
          active.window && spellInterval(active.window),
          model.logs.length > 1 && session.log,
        ]
          .filter(Boolean)
          .join(' · '),
        detail: [...evidenceOf(active, session.usualSeconds), active.reason].join(' · '),
        picked: true,
        value: { ...subjectOf(session), window: active.window, startedAt: active.run.startedAt },
      })),
  );
  const targets = await pickMany(TITLE, runs, 'Choose the runs to repair');

  const deletable = targets.filter(({ log, session }) => model.may({ log, name: session }).guard).length;
  const free =
    deletable === targets.length ? 'Delete Stuck Rows' : deletable === 0 ? 'Mark Failed' : 'Delete or Mark Failed';
  const freeing = deletable > 0 ? 'Their windows will be loaded again.' : 'They can then run again.';
  const [kind, action] = await pickOne<[StuckTask['kind'], string]>(
    `${TITLE}: ${plural(targets.length, 'run')}`,
    [
      {
        label: free,
        icon: 'trash',
        detail: `The runs died before they had loaded. ${freeing}`,
        value: [deletable > 0 ? 'delete-stuck' : 'mark-failed', free],
      },
      {
        label: 'Mark Done',
        icon: 'check',
        detail: 'The loads committed, and only the update of the log died.',
        value: ['mark-done', 'Mark Done'],
      },
    ],
    'What happened to them? A preview comes next',
  );
  await app.runner.run({
    kind,
    targets,
    action,
    propose: (log, health) =>
      proposeRepairs(
        log,
        health,
        targets,
        kind === 'delete-stuck' && !model.may(health).guard ? 'mark-failed' : kind,
        false,
      ),
  });
}

import { describeHealth } from '../../../core/describe';
import type { SessionReport } from '../../../engine/inspect';
import type { Log } from '../../../engine/log';
import { refuse, required } from '../answers';
import type { Wizard } from '../wizard';

/** One of the sessions, or a new name in one of the logs. */
export async function askSession(
  wizard: Wizard,
  logs: Log[],
  sessions: SessionReport[],
): Promise<{ log: Log; session: string }> {
  const { log, session } = await wizard.pick<{ log: Log; session?: string }>(
    'Session',
    'Which session gets a job?',
    logs.flatMap((each) => [
      { heading: each.name },
      ...sessions
        .filter((health) => health.log === each.name)
        .map((health) => ({
          label: health.name,
          description: [health.title, ...describeHealth(health), each.settings(health.name).job && 'has a job']
            .filter(Boolean)
            .join(' · '),
          value: { log: each, session: health.name },
        })),
      ...(each.layout.columns.session
        ? [{ label: 'New session…', icon: 'add', description: `in ${each.name}`, value: { log: each } }]
        : []),
    ]),
  );
  if (session !== undefined) return { log, session };

  const { main } = await wizard.work('reading the log', () => log.tables());
  const name = await wizard.text('Name', {
    prompt: `The name under which its runs are logged in ${main.shape.label}.`,
    example: 'LOAD_ORDERS',
    read(text) {
      const twin = sessions.find((each) => each.log === log.name && each.name.toLowerCase() === text.toLowerCase());
      if (twin) refuse(`${twin.name} exists. Go back and pick it, or choose another name.`);
      return main.column('session').whole(required(text));
    },
  });
  return { log, session: name };
}

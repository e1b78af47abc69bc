import { startOfDay } from '../../core/time';
import { inspectSession } from '../../engine/inspect';
import { proposeWatermark } from '../../engine/repair/propose';
import type { App } from '../app';
import { ask, askTime, targetsOrPick } from '../pick';

export async function setWatermark(app: App, args: unknown[]): Promise<void> {
  const [{ log, session }] = await targetsOrPick(app, args, {
    title: 'Set Watermark',
    where: (each) => app.model.may(each).guard,
    none: 'No log here has a watermark that can be set.',
  });
  const opened = (await app.model.open()).log(log);
  const { watermark } = await inspectSession(opened, session);
  const title = `Set Watermark of ${session}`;
  const to = watermark
    ? await askTime(
        title,
        `It is loaded to ${watermark}. A later time skips, and an earlier one loads again.`,
        watermark,
      )
    : await askTime(
        title,
        'It has loaded nothing yet. Where should it begin?',
        startOfDay(opened.clock.estimate().now),
      );
  const prompt = 'Why is this skipped? The reason is shown in the tree, and may be left empty.';
  const reason = watermark && to > watermark ? await ask({ title, prompt, read: (text) => text.trim() }) : '';

  await app.runner.run({
    kind: 'set-watermark',
    targets: [{ log, session }],
    action: 'Set Watermark',
    propose: (each, health) => proposeWatermark(each, health, to, reason || undefined),
  });
}

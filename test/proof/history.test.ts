import { readdirSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { freshRace } from './rig/fresh';

/** A limit on file size makes every write fail as on a full disk, and fills none. */
const diskFull = { through: ['sh', '-c', 'ulimit -f 0 && exec "$@"', 'sh'] };

describe.skipIf(process.platform === 'win32')('with no room for history', () => {
  test('a catch-up still loads each window once, and says that it could not keep a record', async () => {
    const { arena, expectWhole } = await freshRace();
    const { code, json } = await arena.run(['catch-up', 'A'], diskFull);
    expect(code).toBe(0);
    expect(json.sessions[0].notes).toContainEqual(expect.stringContaining('Cannot write to the history'));
    await expectWhole();
  });

  test('a failed job still frees its window and shows its message', async () => {
    const { arena } = await freshRace();
    await arena.failJobs(100);
    const { code, json } = await arena.run(['catch-up', 'A'], diskFull);
    expect([code, json.error.message]).toEqual([1, expect.stringContaining('planned failure')]);
    expect(await arena.running()).toEqual([]);
  });

  test('no repair is made, since it could not be undone', async () => {
    const { arena } = await freshRace();
    await arena.addRows('A', -4, -2, 'S');
    await arena.addSession('B', -4);
    const log = () => arena.query('select * from etl_job_log order by 2, 3');
    const before = await log();
    for (const args of [
      ['delete-stuck', 'A'],
      ['mark', 'A', '--done'],
      ['set-watermark', 'B', arena.hour(-5), '--yes'],
    ]) {
      expect(await arena.run(args, diskFull)).toMatchObject({ code: 2, json: { error: { code: 'history' } } });
    }
    expect(await log()).toEqual(before);
  });
});

test('a half-written entry spoils neither the one before it nor the next', async () => {
  const { arena } = await freshRace();
  await arena.addRows('A', -4, -2, 'S');
  const { json } = await arena.run(['delete-stuck', 'A']);
  const names = readdirSync(arena.folder, { recursive: true, encoding: 'utf8' });
  const file = join(
    arena.folder,
    names.find((name) => name.endsWith('notable.jsonl'))!,
  );
  truncateSync(file, statSync(file).size - 100);

  expect(JSON.stringify((await arena.run(['status'])).json)).toContain('half-written');
  expect(await arena.run(['undo', json.repairs[0].id])).toMatchObject({ code: 0 });
  expect(await arena.running()).toEqual(['A -4 -2']);
  expect((await arena.run(['undo', json.repairs[0].id])).json.error.message).toContain('undone already');
});

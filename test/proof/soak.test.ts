import { expect, test } from 'vitest';
import { sharedPostgres } from '../support/fresh';
import { audit } from './rig/audit';
import { freshRace } from './rig/fresh';
import { removeStuckRows } from './soak/control';
import { onStage, playRounds } from './soak/rounds';

const graceMs = 1000;

test('the audit counts lost rows and doubled ones', async () => {
  const { arena } = await freshRace();
  await arena.load('A', -4, -2);
  await arena.load('A', -3, -1);
  expect(await audit(arena)).toEqual({ rows: 12, damage: [{ name: 'A', lost: 3, doubled: 3 }] });
});

test('a plain DELETE of a stuck row loses its window', async () => {
  const { damage } = await removeStuckRows('plain DELETE', { server: sharedPostgres(), graceMs }, 1, 24);
  expect(damage).toContainEqual({ name: expect.any(String), lost: 6, doubled: 0 });
});

test('delete-stuck in the same race loses nothing', async () => {
  const result = await removeStuckRows('delete-stuck', { server: sharedPostgres(), graceMs }, 1, 24);
  expect(result, `Slower than G: [${result.breached.join(', ')}]`).toMatchObject({ rows: 24 * 18, damage: [] });
});

test('a short soak with every fault loses and doubles nothing', { timeout: 400_000 }, async () => {
  const tally = await onStage({ graceMs }, async (stage) => {
    await playRounds(stage, { seed: 1, rounds: 1, sessionsPerRound: 70, actsPerRound: 7 });
    return stage.tally;
  });
  const report = tally.report(graceMs);
  if (tally.breached.length > 0) console.warn(report);
  expect(tally, report).toMatchObject({ sessions: 70, damage: [], surprises: [] });
  expect(tally.counts.get('rows loaded by tidemark'), report).toBeGreaterThan(0);
  expect(tally.counts.get('rows loaded by scheduler'), report).toBeGreaterThan(0);
});

// Times at which the newest row of a log says "running", and all is not well.
import { MINUTE } from '../machine/clock';
import type { Operator } from './operator';
import { patienceOf } from './verdicts';
import { Violation } from './world';

type PassLines = (count: number, then: number) => Promise<void>;

const statesSeenBy = async (operator: Operator) =>
  new Map((await operator.look()).sessions.map(({ name, state }) => [name, state]));

/** While a target is out of order, the operator looks after a failure, and again in the middle of the next try. */
export async function watchRetry(operator: Operator, passLines: PassLines): Promise<void> {
  const { world, schedulers } = operator.team;
  await passLines(1, 30 * MINUTE);
  const before = await statesSeenBy(operator);
  const failed = [...schedulers].filter(([{ name }]) => before.get(name) === 'failed');
  if (failed.length === 0) return;
  const releases = failed.map(([, scheduler]) => scheduler.slowDown());
  await passLines(1, (world.site.scheduler?.lag ?? 0) + 3 * MINUTE);
  const during = await statesSeenBy(operator);
  for (const release of releases) release();
  world.count('retries watched');
  const [hidden] = failed.find(([{ name }]) => /^(running|healthy)$/.test(during.get(name) ?? '')) ?? [];
  if (hidden)
    throw new Violation('false verdict', `${hidden.name} is no longer failed, though its retry has not ended.`);
}

/** Each run of the scheduler dies as soon as it has logged its start. The operator looks just after one has. */
export async function watchEndlessDeaths(operator: Operator, passLines: PassLines): Promise<void> {
  const { world, schedulers } = operator.team;
  for (const scheduler of schedulers.values()) scheduler.alwaysDies = true;
  world.tell('scheduler', 'dies in every run from now on');
  world.count('schedulers that die in every run');
  const lines = Math.ceil(patienceOf(world) / world.site.period) + 2;
  await passLines(lines, (world.site.scheduler?.lag ?? 0) + 3 * MINUTE);
  const [name, state] = [...(await statesSeenBy(operator))].find(([, each]) => /^(running|healthy)$/.test(each)) ?? [];
  if (name) throw new Violation('false verdict', `${name} is ${state}, though its last ${lines} runs have died.`);
}

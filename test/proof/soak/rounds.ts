import { startPgBouncer } from '../../support/pgbouncer';
import { startPostgres } from '../../support/postgres';
import { seeded } from '../rig/random';
import { FAULTS, type Fault } from './faults';
import { playRound, type Stage } from './round';
import { Tally } from './tally';

/** Runs `work` with a durable cluster of its own, which may be crashed, and PgBouncer in front of it. */
export async function onStage<T>(options: { graceMs: number; cli?: string }, work: (stage: Stage) => Promise<T>) {
  const server = await startPostgres({ durable: true });
  const pooler = await startPgBouncer(server);
  try {
    return await work({ ...options, server, poolerPort: pooler.port, tally: new Tally() });
  } finally {
    await pooler.stop();
    await server.stop();
  }
}

export interface Programme {
  seed: number;
  rounds: number;
  sessionsPerRound: number;
  actsPerRound: number;
}

/** Faults are dealt from a shuffled deck, so each comes up before any comes up again. */
export async function playRounds(stage: Stage, programme: Programme, onRound?: (faults: Fault[]) => void) {
  const { seed, rounds, sessionsPerRound, actsPerRound } = programme;
  const random = seeded(seed);
  const deck: Fault[] = [];
  for (let round = 1; round <= rounds; round++) {
    while (deck.length < actsPerRound) deck.push(...random.shuffle(Object.keys(FAULTS) as Fault[]));
    const faults = deck.splice(0, actsPerRound);
    const names = Array.from({ length: sessionsPerRound }, (_, index) => `R${round}_S${index}`);
    await playRound(stage, random.nextSeed(), names, faults);
    onRound?.(faults);
  }
}

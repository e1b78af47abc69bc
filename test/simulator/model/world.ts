// What all who act at one site share.
import type pg from 'pg';
import { seeded, type Random } from '../../proof/rig/random';
import type { Clock } from '../machine/clock';
import type { Network } from '../machine/network';
import type { DatabaseName } from '../machine/server';
import type { Site } from './site';
import { floorTo, formatWall, wallOf, type Wall } from './time';

export type Rule = 'false verdict' | 'doubled' | 'destroyed' | 'leak' | 'dead end' | 'crash';

/** The product has broken a rule. */
export class Violation extends Error {
  constructor(
    readonly rule: Rule,
    message: string,
  ) {
    super(message);
  }
}

export class World {
  readonly trace: string[] = [];
  /** How often each thing happened, to show that a clean run was not an idle one. */
  readonly counts: Record<string, number> = {};
  /** After `init` Tidemark only watches, until it is told of the jobs. */
  stage: 'past' | 'watching' | 'loading' = 'past';
  /** How long a session may go without a run, in microseconds, once an operator has said so. */
  lateAfter = 0;
  /** The troubles have not begun, or are over. */
  calm = true;
  /** It rejects when one who acts in the background throws. */
  readonly crashed: Promise<never>;
  crash!: (error: unknown) => void;

  constructor(
    readonly site: Site,
    readonly clock: Clock,
    readonly network: Network,
    readonly folder: string,
    private readonly seeds: Random,
  ) {
    this.crashed = new Promise((_, reject) => (this.crash = reject));
  }

  get wall(): Wall {
    return wallOf(this.clock.now, this.site.zone);
  }

  /** Where the first window starts. */
  get firstStart(): Wall {
    return wallOf(this.site.origin, this.site.zone);
  }

  newRandom(): Random {
    return seeded(this.seeds.nextSeed());
  }

  connect(database: DatabaseName = 'dwh', user = 'app'): Promise<pg.Client> {
    return this.network.connect(database, user, this.site.zone);
  }

  start(work: Promise<unknown>): void {
    work.catch(this.crash);
  }

  tell(who: string, what: string): void {
    this.trace.push(`${formatWall(floorTo(this.wall, 1000)).slice(0, 23).padEnd(23)}  ${who}: ${what}`);
  }

  count(what: string, times = 1): void {
    this.counts[what] = (this.counts[what] ?? 0) + times;
  }
}

/** One of the site's statements failed because its target is out of order. Any other error is the simulator's own. */
export function isPlanned(error: unknown): error is Error {
  if (error instanceof Error && /out of order|deadlock/.test(error.message)) return true;
  throw error;
}

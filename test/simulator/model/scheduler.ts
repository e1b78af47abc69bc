// The site's own scheduler, for one session. It knows nothing of Tidemark. Left alone it fails, dies and falls behind, but
// it never doubles a row or logs as done what it has not loaded. So any such damage is Tidemark's.
import type pg from 'pg';
import type { Random } from '../../proof/rig/random';
import { DAY, HOUR, MILLISECOND, MINUTE, SECOND } from '../machine/clock';
import type { Flow } from './flow';
import type { Scheduler as Habits } from './log';
import { LogTable } from './log-table';
import { comesAgain, floorTo, formatWindow, nextLine, skipClockGap, type Wall, type Window } from './time';
import { isPlanned, type World } from './world';

/** From reading its start to inserting its row it takes two of these at most, which is within the default grace. */
const LONGEST_PAUSE = 2 * SECOND;

export class Scheduler {
  /** While it is down or paused, it starts no run of its own accord. */
  holds = 0;
  /** The passes in progress, and the runs that it has been asked for. */
  busy = 0;
  /** Its runs that died. The row of only the last may still say that it is running. */
  readonly deaths: Window[] = [];
  /** An operator has dealt with the last of them, and has told the log's owners. */
  ownersKnow = false;
  alwaysDies = false;
  /** What a load waits for before it begins. */
  private delay: Promise<void> | undefined;
  private readonly table: LogTable;
  private readonly random: Random;
  private turn: Promise<unknown> = Promise.resolve();
  private behind = false;
  private lastPeriod: Wall = 0;
  private lastOwnRun: { window: Window; ended: number } | undefined;

  constructor(
    private readonly world: World,
    private readonly habits: Habits,
    private readonly flow: Flow,
    private readonly client: pg.Client,
    private readonly isWatched: () => boolean,
  ) {
    this.table = new LogTable(world, client, flow.name);
    this.random = world.newRandom();
  }

  async live(): Promise<never> {
    const { clock, site } = this.world;
    if (site.log.shape === 'watermark') await this.table.moveWatermark(this.world.firstStart);
    for (;;) {
      const lag = this.habits.lag + (this.flow.session.after ? 2 * MINUTE : 0);
      await clock.sleepUntil(nextLine(clock.now, site.period, site.zone) + lag + this.random.between(0, SECOND));
      await this.fire();
    }
  }

  /** ODI in catch-up starts over without a pause. That is played only while a run of Tidemark's can be affected by it. */
  nudge(): void {
    if (this.behind && this.busy === 0) this.world.start(this.fire());
  }

  async fire(): Promise<void> {
    const { clock, site } = this.world;
    const isAmbiguous = () => comesAgain(clock.now, site.zone) || comesAgain(clock.now - HOUR, site.zone);
    for (let again = true; again;) {
      while (this.flow.source.openTransactions > 0) await clock.sleep(10 * SECOND);
      if (this.holds > 0 || isAmbiguous()) return;
      this.busy++;
      const cutoff = await this.cutoff();
      again = await this.inTurn(() => (this.habits.kind === 'odi' ? this.odiPass(cutoff) : this.pass(cutoff)));
      this.busy--;
    }
  }

  /** It runs the window some time later, unless by then it has run it anyway. */
  async request(window: Window): Promise<void> {
    const { clock } = this.world;
    const asked = clock.elapsed;
    this.busy++;
    await clock.sleep(this.random.between(SECOND, this.random.pick([5, 5, 50]) * SECOND));
    await this.inTurn(async () => {
      const own = this.lastOwnRun;
      if (own && own.ended > asked && own.window.start === window.start) return;
      if (await this.table.begin(window, true)) await this.run(window, false);
    });
    this.busy--;
  }

  /** Its next runs log their start, and go no further until the returned function is called. */
  slowDown(): () => void {
    let release = () => {};
    this.delay = new Promise((resolve) => (release = resolve));
    return release;
  }

  async deadRun(): Promise<Window | undefined> {
    const last = this.deaths.at(-1);
    return last && (await this.table.has(['running'], last)) ? last : undefined;
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result;
    return result;
  }

  private pause(): Promise<void> {
    return this.world.clock.sleep(this.random.between(MILLISECOND, LONGEST_PAUSE));
  }

  private async cutoff(): Promise<Wall> {
    const { world, flow, random } = this;
    if (this.habits.cutoff === 'grid') return skipClockGap(floorTo(world.wall, world.site.period), world.site.zone);
    if (this.habits.cutoff === 'newest row') return Math.max(0, ...flow.source.rows.map(({ at }) => at));
    // A busy source writes in the same second, on either side.
    const { wall } = world;
    await flow.source.insert();
    world.start(world.clock.sleep(random.between(2000, 300_000)).then(() => flow.source.insert()));
    await world.clock.sleep(MILLISECOND);
    return world.site.log.timeType.startsWith('y') ? floorTo(wall, SECOND) : wall + 1;
  }

  /** A session of a chain goes no further than the one before it has. */
  private async limit(cutoff: Wall): Promise<Wall> {
    const { after } = this.flow.session;
    return after ? Math.min(cutoff, (await this.table.greatestEnd('done', after)) ?? 0) : cutoff;
  }

  /** Returns whether it starts over at once. */
  private async odiPass(cutoff: Wall): Promise<boolean> {
    const { site, firstStart } = this.world;
    const limit = await this.limit(cutoff);
    const start = (await this.table.greatestEnd()) ?? firstStart;
    const window = { start, end: Math.min(limit, skipClockGap(start + 2 * site.period, site.zone)) };
    this.behind = limit >= start + 2 * site.period;
    await this.pause();
    if (window.end <= start || (await this.table.newestIsRunning())) return this.behind && this.isWatched();
    await this.pause();
    if (await this.table.begin(window)) return (await this.run(window)) && this.behind;
    await this.table.remove(window);
    return false;
  }

  private async pass(cutoff: Wall): Promise<boolean> {
    const { table, habits } = this;
    const { site, firstStart } = this.world;
    const { shape } = site.log;
    if (shape === 'periods') {
      const window = { start: cutoff - DAY, end: cutoff };
      if (cutoff <= this.lastPeriod || (await table.has(['done', 'running'], window))) return false;
      this.lastPeriod = cutoff;
      if (await table.begin(window)) await this.run(window);
      return false;
    }

    if (shape !== 'watermark' && habits.kind === 'retries' && (await this.isBlocked())) return false;
    const limit = await this.limit(cutoff);
    const start = (await table.greatestEnd(habits.kind === 'retries' ? 'done' : undefined)) ?? firstStart;
    const next = skipClockGap(floorTo(start, site.period) + site.period, site.zone);
    const window = { start, end: habits.cutoff === 'grid' ? Math.min(limit, next) : limit };
    if (window.end <= start) return false;
    await this.pause();
    if (shape === 'watermark') {
      await table.noteBesideWatermark('running');
      if (this.alwaysDies) return false;
      const loaded = await this.load(window, () => table.moveWatermark(window.end));
      if (!loaded) await table.noteBesideWatermark('failed');
      return loaded && window.end < limit;
    }
    if (!(await table.begin(window))) return false;
    return ((await this.run(window)) || habits.kind === 'moves on') && window.end < limit;
  }

  /** Where Tidemark may not write the log, its owners come to end a dead run themselves, a while later. */
  private async isBlocked(): Promise<boolean> {
    const { world, table } = this;
    const { writes } = world.site.log;
    const come = (writes === 'never' || this.ownersKnow) && (world.calm || this.random.chance(0.3));
    const dead = come && !this.isWatched() && (await this.deadRun());
    if (dead) {
      const state = (await this.flow.isLoaded(dead)) ? 'done' : 'failed';
      world.tell('scheduler', `its owners set ${this.flow.name} ${formatWindow(dead)} to ${state}`);
      await table.end(dead, state);
    }
    return table.has(['running']);
  }

  /** Takes a run from its running row to its end. Returns whether it succeeded. */
  private async run(window: Window, own = true): Promise<boolean> {
    const { world, random, table } = this;
    const { troubles } = world.site;
    if (this.alwaysDies) return false;
    const dies = own && troubles.deaths && !world.calm && random.chance(0.15) && !(await this.deadRun());
    const loaded = (!dies || random.chance(0.5)) && (await this.load(window));
    if (dies) {
      this.deaths.push(window);
      this.ownersKnow = false;
      world.tell('scheduler', `dies in ${this.flow.name} ${formatWindow(window)}`);
      world.count('deaths of the scheduler');
      return false;
    }
    await world.clock.sleep(random.between(MILLISECOND, SECOND));
    if (loaded) await table.end(window, 'done');
    else if (this.habits.kind === 'odi') await table.remove(window);
    else {
      await table.end(window, 'failed');
      await table.addDryRun(window);
    }
    if (own) this.lastOwnRun = { window, ended: world.clock.elapsed };
    return loaded;
  }

  /** One transaction, which does what the session's job does. */
  private async load(window: Window, beforeCommit?: () => Promise<void>): Promise<boolean> {
    const { world, flow, client } = this;
    const { job } = flow.session;
    const work = () => world.clock.sleep(this.random.between(MILLISECOND, world.site.longestJob));
    const what = `${flow.name} ${formatWindow(window)}`;
    await this.delay;
    await client.query('begin');
    try {
      const rows = (await flow.inputRows()).filter(flow.within(window));
      const replaces = job.type === 'load' ? job.mode === 'replace' : 'deletesFirst' in job && job.deletesFirst;
      // A predecessor loads each window once, and may share its target with another session.
      if (replaces && rows.length > 0 && world.site.scheduler) await flow.clear(window, client);
      await flow.insert(client, rows);
      await work();
      await beforeCommit?.();
      await client.query('commit');
      world.tell('scheduler', `loads ${what}`);
      return true;
    } catch (error) {
      if (isPlanned(error)) await client.query('rollback');
      world.tell('scheduler', `fails to load ${what}`);
      return false;
    }
  }
}

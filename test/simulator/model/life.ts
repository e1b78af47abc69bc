// A site's life: its past, `init`, troubles and repairs, and then a calm in which following the advice must put all right.
import type { Random } from '../../proof/rig/random';
import { HOUR, MINUTE, SECOND } from '../machine/clock';
import { addJobs } from './config';
import { runInit, takeFirstLook } from './first-day';
import { watchEndlessDeaths, watchRetry } from './hidden-trouble';
import { Operator } from './operator';
import { repair } from './repairs';
import { formatRow } from './source';
import { stepsFor, type Situation } from './steps';
import type { Team } from './team';
import { nextLine } from './time';
import { patienceOf } from './verdicts';
import { Violation, type World } from './world';
import { playWrongData } from './wrong-data';

const STEPS = { least: 4, most: 8 };
const ROUNDS = 8;

export class Life {
  private readonly world: World;
  private readonly random: Random;
  private readonly operators: Operator[];
  /** What ends each trouble that is going on. */
  private readonly mends = new Map<string, () => Promise<unknown>>();

  constructor(private readonly team: Team) {
    this.world = team.world;
    this.random = team.world.newRandom();
    this.operators = team.terminals.map((terminal) => new Operator(team, terminal));
  }

  /** The life up to the first verdicts, which rest on nothing but `init` and the answers to its questions. */
  async begin(): Promise<void> {
    const { world, team } = this;
    const [operator] = this.operators;
    await team.open();
    await this.passPast();
    await runInit(operator!);
    await takeFirstLook(operator!);
    if (world.site.fate === 'stops early') await this.stopScheduler();
    else if (world.site.scheduler?.kind === 'retries' && world.site.troubles.failures) {
      await this.breakTarget();
      await watchRetry(operator!, (count, then) => this.passLines(count, then));
      await this.mend(1);
    }
  }

  async live(): Promise<void> {
    const { world, team, random } = this;
    await this.begin();
    addJobs(world, team.config);
    world.stage = 'loading';
    team.saveConfig();
    world.tell('the team', `adds its jobs: ${JSON.stringify(team.config)}`);
    world.count(`writers: ${world.site.log.writes}`);
    world.calm = false;
    for (let steps = random.between(STEPS.least, STEPS.most); steps > 0; steps--) {
      await this.changeTroubles();
      await this.passTime();
      await this.step();
    }
    if (world.site.fate === 'stops') await this.stopScheduler();
    await this.calmDown();
    await this.putRight();
    await playWrongData(random.pick(this.operators));
    if (world.site.fate === 'emptied') await this.emptyLog();
    else if (world.site.troubles.deaths && [...team.schedulers.values()].some(({ holds }) => holds === 0))
      await watchEndlessDeaths(random.pick(this.operators), (count, then) => this.passLines(count, then));
  }

  /** A past may hold failures, up to its last day, so that `init` does not always see the same codes. */
  private async passPast(): Promise<void> {
    const { world, team, random } = this;
    const { past, scheduler, troubles } = world.site;
    for (let line = 1; line <= past; line++) {
      await this.passLines(1, 30 * MINUTE);
      await this.mend(0.7);
      if (scheduler && troubles.failures && line > 2 && line < past && random.chance(0.15)) await this.breakTarget();
    }
    if (!scheduler) {
      await team.pauseScheduler();
      team.schedulers.clear();
    }
    world.stage = 'watching';
  }

  /** The sources go on writing, so whoever is told later that all is well is told something false. */
  private async stopScheduler(): Promise<void> {
    const { world, team } = this;
    const resume = await team.pauseScheduler();
    world.tell('scheduler', 'stops, and nobody notices');
    world.count('schedulers that stop');
    await this.passLines(Math.ceil(patienceOf(world) / world.site.period) + 2, 30 * MINUTE);
    await this.readStatus(this.operators[0]!, 1);
    // Tidemark takes over where it may write the log. Elsewhere it says that catching up is the scheduler's business.
    if (world.site.log.writes === 'never')
      this.mends.set('stop', async () => (world.tell('scheduler', 'is started again'), resume()));
  }

  /** Somebody's clean-up takes all the rows, and the operator who saw them before looks again. */
  private async emptyLog(): Promise<void> {
    const { world, team, random } = this;
    const { terminal } = random.pick(this.operators);
    await team.pauseScheduler();
    await terminal.run(['status', '--json'], { instant: true });
    const { rowCount } = await team.client.query(`delete from ${world.site.log.table}`);
    if (!rowCount) return;
    world.tell('somebody', 'empties the log');
    world.count('logs emptied');
    await world.clock.sleep(random.between(SECOND, 10 * MINUTE));
    const { exitCode, sessions = [] } = await terminal.run(['status', '--check', '--json'], { instant: true });
    if (exitCode === 0 || sessions.some(({ state }) => state === 'healthy'))
      throw new Violation('false verdict', `${terminal.user} is told that all is well with a log whose rows are gone.`);
  }

  private async passLines(count: number, then: number): Promise<void> {
    const { clock, site } = this.world;
    let line = clock.now;
    for (let passed = 0; passed < count; passed++) line = nextLine(line, site.period, site.zone);
    await clock.sleepUntil(line + then + this.random.between(1, SECOND));
  }

  /** People come at any time, cron just after the hour, and some just as the scheduler starts. */
  private async passTime(): Promise<void> {
    const { random } = this;
    const { clock, site } = this.world;
    const lag = site.scheduler?.lag ?? 0;
    const lines = random.pick([0, 1, 1, 2, 3, 5]);
    const times = [
      random.between(0, site.period),
      random.between(0, 5 * SECOND),
      lag + random.between(-8 * SECOND, 8 * SECOND),
    ];
    if (lines === 0) await clock.sleep(random.between(SECOND, 10 * MINUTE));
    else await this.passLines(lines, random.pick(times));
    if (random.chance(0.3)) random.pick(this.team.flows).source.insertSlowly();
    await clock.sleep(random.between(1, SECOND));
  }

  private async changeTroubles(): Promise<void> {
    const { world, team, random } = this;
    const { troubles } = world.site;
    if (troubles.failures && random.chance(0.45)) await this.breakTarget();
    if (troubles.downtime && team.schedulers.size > 0 && !this.mends.has('downtime') && random.chance(0.35)) {
      const resume = await team.pauseScheduler();
      world.tell('scheduler', 'is down');
      this.mends.set('downtime', async () => {
        world.tell('scheduler', 'is up again');
        resume();
        for (const scheduler of team.schedulers.values())
          world.start(world.clock.sleep(random.between(SECOND, 20 * SECOND)).then(() => scheduler.fire()));
      });
    }
    if (troubles.clockJumps && !team.isAtWork && random.chance(0.3)) {
      const by = random.between(SECOND, 2 * HOUR);
      world.tell('the clock', `jumps ${Math.round(by / SECOND)} s ahead`);
      world.count('jumps of the clock');
      world.clock.jump(by);
    }
  }

  private async breakTarget(): Promise<void> {
    const { world, team, random } = this;
    if (this.mends.has('failure')) return;
    const { target } = random.pick(team.flows).session;
    world.tell(target, 'is out of order');
    await team.client.query(`insert into out_of_order values ('${target}')`);
    this.mends.set('failure', () => (world.tell(target, 'is mended'), team.client.query('delete from out_of_order')));
  }

  private async mend(odds: number): Promise<void> {
    for (const [trouble, mend] of this.mends) {
      if (!this.random.chance(odds)) continue;
      this.mends.delete(trouble);
      await mend();
    }
  }

  private async step(): Promise<void> {
    const { random, team } = this;
    await this.mend(0.6);
    const [operator, colleague = operator!] = random.shuffle(this.operators);
    const sessions = await this.readStatus(operator!, 0.4);
    const { orders } = this.world.counts;
    const flow = random.pick(team.flows);
    const status = sessions.find(({ name }) => name === flow.name);
    if (status) {
      const situation: Situation = { operator: operator!, colleague, flow, status };
      const step = random.pick(
        stepsFor(situation).flatMap(([weight, each]) => Array.from({ length: weight }, () => each)),
      );
      await step(situation);
    } else await operator!.order(['catch-up', flow.name]);
    if (this.world.counts.orders !== orders) await random.pick(this.operators).look();
  }

  /** Not every question is answered at first sight. */
  private async readStatus(operator: Operator, diligence: number) {
    const { sessions, questions = [], text } = await operator.look();
    const answered = questions.filter(() => this.random.chance(diligence));
    await operator.answerAll(answered);
    const changed = await operator.follow(text);
    return answered.length > 0 || changed ? (await operator.look()).sessions : sessions;
  }

  private async calmDown(): Promise<void> {
    const { world, team } = this;
    world.calm = true;
    world.tell('the site', 'is calm, and its sources write no more');
    for (const { source } of team.flows) source.writing = false;
    await this.mend(1);
    await this.passLines(1, 30 * MINUTE);
  }

  private async putRight(): Promise<void> {
    const { world, team, random } = this;
    const [operator, colleague] = random.shuffle(this.operators);
    for (let round = 1; ; round++) {
      const sessions = await this.readStatus(operator!, 1);
      const wrong: string[] = [];
      for (const flow of team.flows) {
        const status = sessions.find(({ name }) => name === flow.name);
        const [row] = await flow.lacking();
        // Verify compares counts, which stay apart where the source has moved or dropped a row.
        const differs = status?.state === 'differs' && (flow.session.updates || flow.source.purged.length > 0);
        if (!row && (status?.state === 'healthy' || differs)) continue;
        wrong.push(`${flow.name} is ${status?.state ?? 'not shown'}${row ? ` and lacks ${formatRow(row)}` : ''}`);
        if (round > ROUNDS) continue;
        if (status) await repair(operator!, status, team.schedulers.size > 0 && round < 4);
        else await operator!.order(['catch-up', flow.name]);
      }
      if (wrong.length === 0) break;
      if (round > ROUNDS)
        throw new Violation('dead end', `After ${ROUNDS} rounds of following the advice, ${wrong.join('; ')}.`);
      // The sources write no more, so each further window would be empty and unusual too.
      if (round % 2 === 0 && !sessions.some(({ state }) => state === 'unusual')) await this.passLines(1, 30 * MINUTE);
      else await world.clock.sleep(3 * MINUTE);
    }
    await colleague?.look();
  }
}

// A person who uses Tidemark. They read no manual, do what it tells them, and tell it nothing that is false.
import type { Random } from '../../proof/rig/random';
import { MILLISECOND, MINUTE, SECOND } from '../machine/clock';
import { durationOf, followMessage, trueAnswer } from './answers';
import type { Consent } from './audit';
import { setAt } from './config';
import type { Flow } from './flow';
import { isToFiles } from './site';
import type { Team } from './team';
import { problemsOf, type Question, type Reply, type SessionStatus, type Terminal } from './terminal';
import { boundsOf, checkVerdicts, listWindows } from './verdicts';
import type { World } from './world';

const MOST_TRIES = 7;

export class Operator {
  readonly random: Random;
  private readonly world: World;

  constructor(
    readonly team: Team,
    readonly terminal: Terminal,
  ) {
    this.world = team.world;
    this.random = team.world.newRandom();
  }

  /** Looks at `status`. All the rules are checked at that instant. */
  async look(): Promise<Reply & { sessions: SessionStatus[] }> {
    const { world, team, terminal } = this;
    await world.clock.sleep(MILLISECOND);
    for (const flow of team.flows) await team.audit.checkRows(flow);
    const reply = await terminal.run(['status', '--json'], { instant: true });
    const { sessions = [], questions = [], error } = reply;
    const seen = sessions.map(({ name, state, watermark, doubts }) =>
      [name, state, `to ${watermark}`, ...doubts].join(' '),
    );
    world.tell(
      terminal.user,
      `sees ${[...seen, ...questions.map(({ fact }) => `a question on ${fact}`), error?.message ?? []].flat().join('; ')}`,
    );
    for (const flow of team.flows) await checkVerdicts(world, team.audit, terminal, flow, sessions);
    world.count('checks');
    return { ...reply, sessions };
  }

  /** Two answers may set the same list of codes, so the second must wait until it is asked afresh. */
  async answerAll(questions: Question[]): Promise<void> {
    for (const question of new Map(questions.map((each) => [each.fact === 'status' || each.id, each])).values())
      await this.answer(question);
  }

  async answer(question: Question): Promise<void> {
    const { world, team } = this;
    const { path, value, needsSetUp } = trueAnswer(world.site, question, this.random);
    world.tell(this.terminal.user, `sets ${path.join('.')} to ${JSON.stringify(value)}`);
    world.count('answers');
    world.count(`answers: ${question.fact}`);
    if (question.fact === 'lateAfter') world.lateAfter = durationOf(value);
    setAt(team.config, path, value);
    team.saveConfig();
    if (needsSetUp) for (const terminal of team.terminals) await terminal.run(['setup', '--json']);
  }

  /**
   * Gives a command, and gives it again after each refusal that says what it needs. It never adds --force, since no
   * operator wants rows destroyed or a false record.
   */
  async order(command: string[]): Promise<Reply> {
    const { world, team, terminal, random } = this;
    const args = [...command, '--json'];
    let resume: (() => void) | undefined;
    for (let tries = 1; ; tries++) {
      const consents = args.includes('--yes') ? await this.consentTo(args) : [];
      const reply = await terminal.run(args, { risky: true });
      world.count('windows loaded', reply.windows?.filter(({ state }) => state === 'done').length ?? 0);
      world.count('repairs', reply.repairs?.length ?? 0);
      if (consents.length > 0) world.start(this.spend(consents));

      const problems = problemsOf(reply);
      const question = problems.find((problem) => problem.question)?.question;
      const [flag] = ['--paused', '--yes'].filter(
        (each) =>
          !args.includes(each) && problems.some(({ message }) => new RegExp(`needs [^.]*${each}`).test(message)),
      );
      const agrees = flag && (world.calm || random.chance(0.8));
      const changed = await this.follow(reply.text);
      if (tries === MOST_TRIES || !(question || agrees || changed)) {
        resume?.();
        return reply;
      }
      if (question) await this.answer(question);
      else if (agrees) args.push(flag);
      if (args.includes('--paused') && !resume) {
        world.tell(terminal.user, 'pauses the scheduler');
        resume = await team.pauseScheduler();
      }
    }
  }

  /** Does what a message asks for. Returns whether it asked for anything. */
  async follow(message: string): Promise<boolean> {
    if (!/(Move|Create) it with \\?"tidemark setup/.test(message)) return followMessage(this.team, message);
    await this.terminal.run(['setup', '--json']);
    return true;
  }

  flowOf(name: string | undefined): Flow {
    return this.team.flows.find((flow) => flow.name === name)!;
  }

  /** --yes is consent to what the preview warns of, for its windows. A catch-up goes on past them. */
  private async consentTo(args: string[]): Promise<Consent[]> {
    if (/^(delete-stuck|mark)$/.test(args[0]!)) return this.consentToRepair(args);
    const { windows = [], warnings = [] } = await this.terminal.run([...args, '--dry-run'], { instant: true });
    const onlyScheduler = !/twice|partly/.test(warnings.join()) && windows.every(({ state }) => state !== 'done');
    this.world.count('consents');
    return windows.map((window) => {
      const goesOn = args[0] === 'catch-up' && window.state === 'due';
      const { start, end } = boundsOf(window);
      const reach = goesOn ? Math.max(end, this.world.wall + 10 * MINUTE) : end;
      return this.team.audit.consent(this.flowOf(window.session), { start, end: reach }, onlyScheduler);
    });
  }

  /** --yes on the repair of a stuck run is consent to the scheduler's loading its window again. */
  private async consentToRepair(args: string[]): Promise<Consent[]> {
    const flow = this.team.flows.find(({ name }) => args.includes(name))!;
    const stuck = (await listWindows(this.terminal, flow)).filter(({ state }) => /^(stuck|running)$/.test(state));
    this.world.count('consents');
    return stuck.map((window) => this.team.audit.consent(flow, boundsOf(window), true));
  }

  /** Consent lasts until all that its command has set going is over. Doubles in files stay, so there it lasts for good. */
  private async spend(consents: Consent[]): Promise<void> {
    const { team, world } = this;
    while (team.isAtWork) await world.clock.sleep(SECOND);
    for (const flow of team.flows) await team.audit.checkRows(flow);
    for (const consent of consents) consent.spent = !isToFiles(consent.flow.session.job);
  }
}

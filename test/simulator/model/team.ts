// A site at work: its data, its scheduler, and its operators with the config that they share.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type pg from 'pg';
import { SECOND } from '../machine/clock';
import { Host } from '../machine/host';
import type { Product } from '../machine/product';
import { Audit } from './audit';
import type { Config } from './config';
import { Flow } from './flow';
import { programsOf } from './programs';
import { Scheduler } from './scheduler';
import { Source } from './source';
import { schemaOf } from './tables';
import { Terminal } from './terminal';
import type { World } from './world';

export class Team {
  readonly flows: Flow[] = [];
  readonly schedulers = new Map<Flow, Scheduler>();
  readonly audit: Audit;
  /** What `init` wrote, with all that was added since. */
  config!: Config;
  readonly terminals: Terminal[];
  /** A connection for what people do by hand. */
  client!: pg.Client;
  private readonly hosts: Host[];

  constructor(
    readonly world: World,
    product: Product,
  ) {
    const { site, clock } = world;
    this.audit = new Audit(world);
    const programs = programsOf(world, this.flows, this.schedulers, this.audit);
    this.hosts = (site.oneMachine ? ['shared'] : ['first', 'second']).map(
      (name) => new Host(name, clock, programs, world.crash),
    );
    const watcher = {
      onStart: () => this.schedulers.forEach((scheduler) => scheduler.nudge()),
      onEnd: (printed: string) => {
        this.audit.checkText("the CLI's output", printed);
        for (const flow of this.flows) flow.deliver();
      },
    };
    this.terminals = ['ann', 'bo']
      .slice(0, site.operators)
      .map((user, index) => new Terminal(world, user, this.hosts[index] ?? this.hosts[0]!, product, watcher));
  }

  /** Makes the tables, and sets the sources and the scheduler going. */
  async open(): Promise<void> {
    const { world } = this;
    const { site } = world;
    this.client = await world.connect();
    await this.client.query(schemaOf(site, 'dwh'));
    const erp = site.sessions.some(({ sourceDatabase }) => sourceDatabase === 'erp') && (await world.connect('erp'));
    if (erp) await erp.query(schemaOf(site, 'erp'));

    const { jobs, columns } = site.log;
    const habits = site.scheduler ?? site.predecessor;
    for (const [index, session] of site.sessions.entries()) {
      if (jobs) await this.client.query(`insert into ${jobs.table} (${columns.session}) values ('${session.name}')`);
      const writer = (session.sourceDatabase === 'erp' && erp) || (await world.connect());
      const input = session.after ? this.flows[0]! : new Source(world, session, writer, 1000 * (index + 1));
      const flow = new Flow(world, session, input, this.client);
      this.flows.push(flow);
      if (input instanceof Source) world.start(input.live());
      if (!habits) continue;
      const scheduler = new Scheduler(world, habits, flow, await world.connect(), () => this.hasProcesses);
      this.schedulers.set(flow, scheduler);
      world.start(scheduler.live());
    }
  }

  close(): void {
    for (const { processes } of this.hosts) for (const process of processes.values()) process.signal('SIGKILL');
  }

  /** A run of Tidemark's, or a program that one has started, is alive. */
  get hasProcesses(): boolean {
    return this.hosts.some(({ processes }) => processes.size > 0);
  }

  get isAtWork(): boolean {
    return this.hasProcesses || [...this.schedulers.values()].some(({ busy }) => busy > 0);
  }

  /** The config is in version control, so a change reaches every checkout. */
  saveConfig(): void {
    for (const { checkout } of this.terminals)
      writeFileSync(join(checkout, 'tidemark.json'), JSON.stringify(this.config));
  }

  /** Stops the scheduler and waits for its runs to end. The function that is returned lets it go on. */
  async pauseScheduler(): Promise<() => void> {
    const all = [...this.schedulers.values()];
    for (const scheduler of all) scheduler.holds++;
    while (all.some(({ busy }) => busy > 0)) await this.world.clock.sleep(SECOND);
    return () => all.forEach((scheduler) => scheduler.holds--);
  }
}

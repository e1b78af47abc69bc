import type { Ending } from '../rig/arena';
import type { Damage } from '../rig/audit';

/** What happened in a soak, as opposed to what was planned. */
export class Tally {
  sessions = 0;
  rows = 0;
  slowestMs = 0;
  /** Sessions whose scheduler was once slower than the grace period. They are audited like the others. */
  readonly breached: string[] = [];
  readonly damage: Damage[] = [];
  /** The log rows of damaged sessions. */
  readonly evidence: string[] = [];
  /** What no fault excuses: a crash of the CLI, or a session that could not be brought level. */
  readonly surprises: string[] = [];
  readonly counts = new Map<string, number>();

  add(what: string, count = 1): void {
    if (count > 0) this.counts.set(what, (this.counts.get(what) ?? 0) + count);
  }

  /** Counts what a call of the CLI says it did. Returns the sessions in which it was turned away as busy. */
  hear([command]: string[], { code, json, stderr }: Ending): string[] {
    if (code === null) return [];
    if (!json) this.surprises.push(`${command} exited with ${code} and no document: ${stderr}`);
    const sessions: any[] = json?.sessions ?? [];
    for (const error of [json?.error, ...sessions.map((each) => each.error)]) {
      if (['internal', 'config', 'database', 'history'].includes(error?.code))
        this.surprises.push(`${command}: ${error.message}`);
    }
    for (const { kind } of json?.repairs ?? []) this.add(`repair: ${kind}`);
    for (const { state, message } of json?.windows ?? []) {
      if (/planned failure/.test(message)) this.add('fault: job of Tidemark failed');
      if (state === 'unknown') this.add('outcome reported as unknown');
    }
    const busy = sessions.filter(({ error }) => error?.code === 'busy').map(({ name }) => name);
    this.add('turned away as busy', busy.length);
    return busy;
  }

  total(kind: 'lost' | 'doubled'): number {
    return this.damage.reduce((sum, each) => sum + each[kind], 0);
  }

  get summary(): string {
    return `${this.sessions} sessions, ${this.rows} rows: ${this.total('lost')} lost, ${this.total('doubled')} doubled`;
  }

  report(graceMs: number): string {
    const excuse = (name: string) => (this.breached.includes(name) ? ' (its scheduler was slower than G)' : '');
    return [
      ...[...this.counts].map(([what, count]) => `  ${what}: ${count}`).toSorted(),
      `G was ${graceMs} ms. The scheduler took at most ${Math.round(this.slowestMs)} ms from step 1 to its insert.`,
      ...(this.breached.length > 0
        ? [`CONDITION BREACHED: the scheduler was slower than G in ${this.breached.join(', ')}.`]
        : []),
      ...this.damage.map(
        ({ name, lost, doubled }) => `DAMAGE in ${name}: ${lost} lost, ${doubled} doubled${excuse(name)}`,
      ),
      ...this.evidence,
      ...this.surprises.map((surprise) => `SURPRISE: ${surprise}`),
      this.summary,
    ].join('\n');
  }
}

// Several statements in one round trip. The driver's own pipeline mode goes on after an error, and cannot run COPY.
import { createHash } from 'node:crypto';
import type { Client, Connection, Submittable } from 'pg';
import { systemCode } from '../../core/errors';
import type { Value } from '../sql';

export interface Statement {
  text: string;
  values: Value[];
}

/** How many rows each statement changed, up to the one that failed. */
export interface Answer {
  counts: number[];
  error?: unknown;
}

/** A statement is prepared at this use, so that a short run leaves nothing on the server. */
const PREPARE_AT = 5;
/** And again after so many uses, since a plan that was made for a small table may not suit it once it has grown. */
const PLAN_USES = 200;
const NO_SUCH_STATEMENT = '26000';

type Message = Statement & { name?: string; parsed?: boolean };

const plain = (text: string): Message => ({ text, values: [] });

/** Gives a row unless a pooler stands between, which names a process of its own and may not keep prepared statements. */
function directConnection(client: Client): Message {
  const { processID = 0 } = client as { processID?: number };
  return { text: 'select where pg_catalog.pg_backend_pid() = $1', values: [String(processID)] };
}

/** Sends the writes of a transaction, and has the server keep the plans of those that repeat. */
export class Pipeline {
  private readonly seen = new Map<string, { name: string; uses: number }>();
  private prepares: boolean | undefined;

  constructor(private readonly client: Client) {}

  /** `opening` begins the transaction, unless one is open. */
  async send(statements: Statement[], opening: string[] = []): Promise<Answer> {
    if (this.prepares === undefined) {
      const { counts, error } = await this.exchange([directConnection(this.client)]);
      if (error) return { counts: [], error };
      this.prepares = counts[0] === 1;
    }
    const messages = this.prepares ? statements.map((each) => this.named(each)) : statements;
    const mayBeGone = messages.some(({ parsed }: Message) => parsed);
    const before = mayBeGone ? [...opening, 'savepoint tidemark'] : opening;
    const { counts, error } = await this.exchange([...before.map(plain), ...messages]);
    // The server has skipped whatever followed the error, and may not have prepared it.
    if (error) this.seen.clear();
    if (!mayBeGone || systemCode(error) !== NO_SUCH_STATEMENT) return { counts: counts.slice(before.length), error };

    // A job has run DEALLOCATE, and may do so in every window.
    this.prepares = false;
    return this.send(statements, ['rollback to savepoint tidemark']);
  }

  private named(statement: Statement): Message {
    const { text } = statement;
    // The demo's connections share one session, so a name must mean the same statement in all of them.
    const use = this.seen.get(text) ?? { name: `tidemark_${hash(text)}`, uses: 0 };
    this.seen.set(text, use);
    if (++use.uses < PREPARE_AT) return statement;
    return { ...statement, name: use.name, parsed: use.uses % PLAN_USES !== PREPARE_AT };
  }

  private exchange(messages: Message[]): Promise<Answer> {
    return new Promise((resolve) => this.client.query(new Exchange(messages, resolve)));
  }
}

const hash = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 32);

/** One Sync ends all the messages, so that the server runs none of them after one has failed. */
class Exchange implements Submittable {
  private readonly counts: number[] = [];

  constructor(
    private readonly messages: Message[],
    private readonly answer: (answer: Answer) => void,
  ) {}

  submit(connection: Connection): void {
    connection.stream.cork();
    for (const { text, values, name = '', parsed } of this.messages) {
      if (name && !parsed) connection.close({ type: 'S', name }, true);
      if (!parsed) connection.parse({ text, name, types: [] }, true);
      connection.bind({ statement: name, values }, true);
      connection.execute({}, true);
    }
    connection.sync();
    connection.stream.uncork();
  }

  handleDataRow(): void {}

  handleCommandComplete({ text }: { text: string }): void {
    this.counts.push(Number(/\d*$/.exec(text)?.[0]));
  }

  handleError(error: unknown): void {
    this.answer({ counts: this.counts, error });
  }

  handleReadyForQuery(): void {
    this.answer({ counts: this.counts });
  }
}

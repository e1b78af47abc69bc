// An operator meets Tidemark: `init` with nothing but an address, a first look, and the answers that it asks for.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { SECOND } from '../machine/clock';
import { logOf, PASSWORD, urlOf } from './config';
import { LogTable } from './log-table';
import type { Operator } from './operator';
import { formatWall, parseWall } from './time';
import { Violation } from './world';

/** One answer may bring up the next question. */
const ROUNDS = 4;

/** The team keeps whatever `init` writes. */
export async function runInit({ team, terminal }: Operator): Promise<void> {
  const { world } = team;
  const { log, zone, statesZone } = world.site;
  const { exitCode, error } = await terminal.run(['init', urlOf(world, 'dwh', PASSWORD), '--json']);
  if (exitCode !== 0) throw new Violation('dead end', `The log ${log.table} is not found: ${error?.message}`);
  const text = readFileSync(join(terminal.checkout, 'tidemark.json'), 'utf8');
  team.audit.checkText('the config', text);
  team.config = parse(text);
  world.tell('init', `writes ${JSON.stringify(team.config.logs)}`);
  const found = Object.keys(team.config.logs);
  if (found.length > 1) throw new Violation('dead end', `The site has one log, and init finds ${found.join(' and ')}.`);
  // Whatever its owners allow, a query cannot be written.
  if (logOf(team.config).select) log.writes = 'never';
  if (statesZone) logOf(team.config).timeZone = zone;
  team.saveConfig();
  world.count(`logs in ${['one table', 'two tables', 'three tables'][[log.jobs, log.header].filter(Boolean).length]}`);
}

/** Once all is answered, each session must be shown under its own name, and as loaded as far as its log says. */
export async function takeFirstLook(operator: Operator): Promise<void> {
  const { team } = operator;
  const { world } = team;
  let reply = await operator.look();
  for (let round = 0; round < ROUNDS && reply.questions?.length; round++) {
    await operator.answerAll(reply.questions);
    reply = await operator.look();
  }
  const { sessions, error } = reply;
  const misread = (what: string) => new Violation('dead end', `The log ${world.site.log.table} is misread: ${what}.`);
  if (error) throw misread(error.message);
  const stranger = sessions.find(({ name }) => !operator.flowOf(name));
  if (stranger) throw misread(`it has no session ${stranger.name}`);
  for (const flow of team.flows) {
    const loadedTo = await new LogTable(world, team.client, flow.name).greatestEnd('done');
    const shown = sessions.find(({ name }) => name === flow.name)?.watermark;
    // Whether an end of 59:59 holds its last second may still be open.
    if (loadedTo && !(shown && Math.abs(parseWall(shown) - loadedTo) <= SECOND))
      throw misread(`${flow.name} is loaded to ${formatWall(loadedTo)}, and not to ${shown}`);
  }
}

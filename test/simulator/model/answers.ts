// The true answers to Tidemark's questions, and the changes that its messages ask for.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Random } from '../../proof/rig/random';
import { DAY, HOUR } from '../machine/clock';
import { logOf, sessionConfig, setAt } from './config';
import type { Flow } from './flow';
import type { Log } from './log';
import type { Site } from './site';
import { targetTable } from './tables';
import type { Team } from './team';
import type { Question } from './terminal';
import { Violation } from './world';

type Answer = Question['answers'][number];

/** Reads an answer such as `26h`. */
export const durationOf = (text: unknown): number =>
  text === 'never' ? Infinity : Number.parseInt(String(text)) * (String(text).endsWith('d') ? DAY : HOUR);

/** The answer adds a code to the list for one state. */
function isTrueOfCode({ codes }: Log, { path, value }: Answer): boolean {
  return codes[path.at(-1)!] === (value as string[]).at(-1);
}

export function trueAnswer(site: Site, { fact, text, answers, zonePath }: Question, random: Random): Answer {
  const { bounds, writes } = site.log;
  const worksAlone = site.operators === 1 && random.chance(0.5);
  const tests: Record<string, (answer: Answer) => boolean> = {
    timeZone: ({ value }) => value === site.zone,
    bounds: ({ value }) => value === (bounds === '[]' ? '1s' : bounds),
    writes: ({ value }) => value === writes,
    status: (answer) => isTrueOfCode(site.log, answer),
    // Without a scheduler, a job runs when somebody starts it.
    lateAfter: ({ value }) => (site.scheduler ? durationOf(value) > site.period : value === 'never'),
    history: ({ needsSetUp = false }) => needsSetUp !== worksAlone,
    // No site's database moves.
    sameDatabase: ({ value }) => !JSON.stringify(value).includes('true'),
  };
  const answer = zonePath ? { path: zonePath, value: site.zone } : answers.find(tests[fact] ?? (() => false));
  if (answer) return answer;
  throw new Violation('dead end', `No answer to "${text}" is true: ${JSON.stringify(answers)}`);
}

/** Makes the change that a message asks for. Returns whether it asked for one. */
export async function followMessage(team: Team, message: string): Promise<boolean> {
  const { world, flows, client } = team;
  const change = (flow: Flow, what: string) => {
    world.tell('the team', what);
    logOf(team.config).sessions[flow.name].job = sessionConfig(world, flow.session).job;
    team.saveConfig();
    return true;
  };

  if (message.includes('Move these away')) {
    const files = message.match(/(?<=\/out\/)[\w./-]+\.csv/g) ?? [];
    for (const file of files) rmSync(join(world.folder, 'out', file), { force: true });
    world.tell('the team', `moves away ${files.join(', ')}`);
    return files.length > 0;
  }

  // No row shows a code that has never been written.
  const [, state] = /needs \\?"status\.(\w+)/.exec(message) ?? [];
  const code = state && world.site.log.codes[state];
  if (code) {
    world.tell('the team', `states the code for ${state}`);
    setAt(logOf(team.config), ['status', state], [code]);
    team.saveConfig();
    return true;
  }

  const [first, second] = flows;
  if (second && first!.session.target === second.session.target && flows.every(({ name }) => message.includes(name))) {
    second.session.target = 'target_2';
    await client.query(targetTable(world.site, second.session));
    await client.query(`with moved as (delete from target_1 where id > 2000 returning id, changed_at, loaded_by)
      insert into target_2 (id, changed_at, loaded_by) select * from moved`);
    return change(second, `gives ${second.name} a target of its own`);
  }
  for (const flow of flows) {
    const { job, target } = flow.session;
    if (job.type === 'command' && job.spelling === ':yyyyMMdd' && message.includes(job.spelling)) {
      job.spelling = '';
      return change(flow, `passes plain bounds to the job of ${flow.name}`);
    }
    if (
      job.type === 'load' &&
      job.mode === 'file' &&
      message.includes(`${target}.csv`) &&
      message.includes('to a folder')
    ) {
      job.mode = 'folder';
      return change(flow, `has ${flow.name} load to a folder`);
    }
    if (job.type === 'load' && job.mode === 'replace' && flow.session.updates && /\bmerge\b/.test(message)) {
      job.mode = 'merge';
      await flow.removeDoubles(true);
      await client.query(`alter table ${target} add primary key (id)`);
      return change(flow, `has ${flow.name} merge`);
    }
  }
  if (world.site.log.key !== 'session and end' || !message.includes('one_end')) return false;
  world.site.log.key = 'none';
  await client.query(`alter table ${world.site.log.table} drop constraint one_end`);
  world.tell('the team', 'drops the index one_end');
  return true;
}

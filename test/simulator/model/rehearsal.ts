// An operator tries a repair on a copy of the database first, with a second config in the same checkout.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { trueAnswer } from './answers';
import { connectionsOf, logOf, setAt } from './config';
import { tablesOf } from './log-schema';
import type { Operator } from './operator';
import { isToFiles, type Session } from './site';
import { schemaOf } from './tables';
import { problemsOf } from './terminal';

const FILE = 'staging.json';

export async function rehearse({ team, terminal, random }: Operator, { name, job }: Session): Promise<void> {
  const { world, client } = team;
  const { site } = world;
  // The site's programs and files know only production.
  if (job.type !== 'sql' && (job.type !== 'load' || isToFiles(job))) return;
  world.tell(terminal.user, 'copies the database to staging');
  world.count('rehearsals');
  const staging = await world.connect('staging');
  await staging.query(schemaOf(site, 'staging'));
  const data = site.sessions.flatMap(({ source, sourceDatabase, target }) =>
    sourceDatabase === 'dwh' ? [source, target] : [target],
  );
  const copied = new Map(data.map((table) => [table, 'id, changed_at']));
  // The copy numbers its own runs, so that its sequence is ahead of them.
  for (const table of tablesOf(site.log))
    copied.set(table.name, table.columns.flatMap(([column]) => (column === 'id' ? [] : column)).join());
  for (const [table, columns] of copied) {
    const { rows } = await client.query(`select json_agg(t) as all from ${table} t`);
    await staging.query(
      `insert into ${table} (${columns}) select ${columns} from json_populate_recordset(null::${table}, $1)`,
      [rows[0].all],
    );
  }
  await staging.end();

  const config = { ...structuredClone(team.config), connections: connectionsOf(world, 'staging') };
  const run = (...args: string[]) => {
    writeFileSync(join(terminal.checkout, FILE), JSON.stringify(config));
    return terminal.run([...args, '--config', join(terminal.checkout, FILE), '--json']);
  };
  if (logOf(config).history?.table) await run('setup');
  for (let tries = 0; tries < 4; tries++) {
    const reply = await run('rerun', name, '--state', 'failed,missing', '--yes');
    const question = problemsOf(reply).find((problem) => problem.question)?.question;
    if (!question) return;
    const { path, value, needsSetUp } = trueAnswer(site, question, random);
    setAt(config, path, value);
    if (needsSetUp) await run('setup');
  }
}

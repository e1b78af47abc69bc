// A command says which sessions and windows it leaves out, and does not exit with 0 over a refusal.
import { expect, test } from 'vitest';
import { auditSite } from '../support/audit-site';
import { APPEND, fixture, freshSite } from '../support/site';

test('catch-up --all gives a late session the refusal that naming it gives, and an up-to-date one a note', async () => {
  const site = await freshSite({
    ddl: `create table marks (name text, upto timestamptz);
      insert into marks values ('A', date_trunc('hour', now()) - interval '9 hours')`,
    log: {
      layout: 'custom',
      select: 'select * from marks',
      columns: { session: 'name', watermark: 'upto' },
      status: undefined,
    },
    sessions: { A: { every: '1h', job: APPEND } },
  });
  const named = await site.cli('catch-up', 'A', '--json');
  expect(named).toMatchObject({ code: 2, json: { error: { message: expect.stringContaining('logsItself') } } });
  for (const more of [[], ['--dry-run']])
    expect(await site.cli('catch-up', '--all', '--json', ...more)).toMatchObject({
      code: 2,
      json: { error: named.json.error },
    });

  site.configure({ sessions: { A: { every: '1h' } } });
  expect(await site.cli('catch-up', '--all')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Note on A: It was left out. It has no job.'),
  });

  site.configure({});
  await site.query(`update marks set upto = date_trunc('hour', now())`);
  expect(await site.cli('catch-up', '--all')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Note on A: It was left out. Tidemark does not write'),
  });
});

test('a rerun says which window would have jumped the watermark, and loads the others', async () => {
  const site = await auditSite({ writes: 'rows' });
  await site.query('delete from runs');
  for (const [hour, status] of [
    [-6, 'FAILED'],
    [-5, 'SUCCESS'],
    [-2, 'FAILED'],
  ] as const)
    await site.attempt(hour, status);
  const said = expect.stringContaining('is left out: A has due windows before it');
  expect((await site.cli('rerun', 'A', '--dry-run', '--json')).json.warnings).toEqual([said]);
  expect(await site.cli('rerun', 'A')).toMatchObject({ code: 5, stderr: said });
  expect(await site.loaded('A')).toEqual(['-6 -5']);
});

test('rerun --all --state done takes healthy sessions too, and names one that has no job', async () => {
  const site = await freshSite({ sessions: { A: { every: '1h', job: APPEND } } });
  for (const session of ['A', 'B']) await site.done(session, -2, 0);
  const range = ['--from', site.hour(-2), '--to', site.hour(-1)];
  expect(await site.cli('rerun', '--all', '--state', 'done', '--yes', ...range)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('Note on B: It was left out. It has no job.'),
  });
  expect(await site.loaded('A')).toEqual(['-2 -1']);
});

test('delete-stuck --all says why a stuck script stays, and catch-up --all passes over scripts', async () => {
  const site = await freshSite({
    ddl: fixture('event-log.postgres.sql'),
    log: { layout: 'event-log', status: undefined },
    sessions: { S003: { every: '1d', job: { type: 'sql', sql: 'select 1' } } },
  });
  expect(await site.cli('delete-stuck', '--all')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('never deleted'),
  });
  expect(await site.cli('catch-up', '--all')).toMatchObject({ code: 0, stdout: expect.not.stringContaining('S003') });
});

// The writers that have no guard, on a table that Tidemark did not design.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { addSeconds } from '../../src/core/time/time';
import { errorMessageOf } from '../../src/core/messages/errors';
import { RERUN_STATES } from '../../src/core/model/plan';
import { allowedActionsFor } from '../../src/engine/actions';
import { catchUpAction } from '../../src/engine/actions/catch-up';
import { rerunAction, type RerunRequest } from '../../src/engine/actions/rerun';
import { skipAction } from '../../src/engine/actions/skip';
import { deleteStuckAction, markDoneAction, markFailedAction } from '../../src/engine/actions/stuck';
import { planUndo } from '../../src/engine/actions/undo';
import { listFailures } from '../../src/engine/reports/failures';
import { listWindows } from '../../src/engine/windows/list';
import { setUpTablesAndIndexes } from '../../src/engine/setup/create';
import { AUDIT_MAPPING, auditSite, type AuditOptions, type AuditSite } from '../support/audit-site';
import { APPEND, DIALECTS, FRAGILE } from '../support/site';

const HOLES = { states: ['failed', 'missing'] } as const;
const fragile = { '*': { every: '1h', job: FRAGILE } };
const undone = async (site: AuditSite, id: string) => (await site.perform(await planUndo(site.log, id)))[0]!;

describe.each(DIALECTS)('%s', (dialect) => {
  describe.each(['rows', 'never'] as const)('under %s', (writes) => {
    const open = (options: AuditOptions = {}) => auditSite({ dialect, writes, ...options });

    test('a rerun behind the watermark needs no yes, loads each hole once, and leaves the session healthy', async () => {
      const site = await open();
      const plan = await site.plan(rerunAction, 'A', HOLES);
      expect(plan).toMatchObject({ warnings: [], needsYes: undefined, writes: expect.stringContaining('runs') });
      expect(await site.perform(plan)).toMatchObject([{ windows: [{ state: 'done' }, { state: 'done' }] }]);
      expect(await site.loaded('A')).toEqual(['-4 -3', '-3 -2']);
      expect(await site.health('A')).toMatchObject({ state: 'healthy', active: [] });
      // The same plan again finds that there is nothing left.
      expect(await site.perform(plan)).toMatchObject([{ windows: [], notes: [expect.stringContaining('Left out')] }]);
      expect(await site.loaded('A')).toHaveLength(2);
    });

    test('a failed job shows its message, and loads nothing', async () => {
      const site = await open({ sessions: fragile });
      const { error } = await site.act(rerunAction, 'A', { states: ['missing'] });
      expect(error!.code).toBe('job-failed');
      const health = await site.health('A');
      expect(health).toMatchObject({ counts: { failed: 2, missing: 0 }, active: [] });
      const { errors } = await listFailures(site.log, health, 10, site.window(-3));
      expect(errors).toMatchObject([{ source: 'tidemark', message: expect.stringMatching(/zero/i) }]);
      expect(await site.loaded('A')).toEqual([]);
    });

    test('a rerun of a done window is warned of, is no overlap afterwards, and shows if it fails', async () => {
      const site = await open({ sessions: fragile });
      const request = { states: ['done'], ranges: [site.window(-6)] } as RerunRequest;
      expect(await site.plan(rerunAction, 'A', request)).toMatchObject({
        warnings: [expect.stringContaining('twice')],
        needsYes: expect.any(String),
      });
      await site.act(rerunAction, 'A', request);
      expect(await site.spans()).toContain('-6 -5 failed');
      await site.mend();
      expect((await site.act(rerunAction, 'A', HOLES)).error).toBeUndefined();
      expect(await site.loaded('A')).toEqual(['-6 -5', '-4 -3', '-3 -2']);
      expect(await site.health('A')).toMatchObject({ state: 'healthy', concerns: [] });
    });

    test('a window that the scheduler will come back for needs a yes, also if the job is repeatable', async () => {
      const site = await open({ log: { grace: '5s', timeZone: 'UTC' } });
      await site.attempt(-1, 'FAILED');
      const request = { states: ['failed'], ranges: [site.window(-1)] } as RerunRequest;
      const risk = [expect.stringContaining('Pause it first')];
      const repeat = [expect.stringMatching(/will load .* again.* watermark.*retry.*"rows".*logsItself.*repeatable/)];
      expect(await site.plan(rerunAction, 'A', request)).toMatchObject({
        warnings: writes === 'never' ? repeat : risk,
        needsYes: expect.any(String),
      });
      site.configure({ sessions: { '*': { every: '1h', job: { ...APPEND, repeatable: true } } } });
      expect(await site.plan(rerunAction, 'A', request)).toMatchObject({
        warnings: risk,
        needsYes: expect.any(String),
      });
    });

    test('a window needs no period if its row has its bounds, and a refusal gives the inferred one', async () => {
      const site = await open({ sessions: { A: { job: APPEND } } });
      await expect(site.plan(rerunAction, 'A', HOLES)).rejects.toThrow('add "every": "1h" to logs.nightly.sessions.A');
      expect((await site.act(rerunAction, 'A', { states: ['failed'] })).error).toBeUndefined();
      expect(await site.loaded('A')).toEqual(['-4 -3']);

      site.configure({ sessions: { A: { job: { type: 'command', run: [process.execPath, '-v', '{start}'] } } } });
      const again = { states: ['done'], ranges: [site.window(-6)] } as RerunRequest;
      await expect(site.plan(rerunAction, 'A', again)).rejects.toThrow('"every": "1h"');
    });

    test('a failed run with no start takes its place by its end, or else its run number', async () => {
      const columns = { ...AUDIT_MAPPING.columns, start: undefined, end: undefined };
      const site = await open({ log: { columns }, sessions: { A: { lateAfter: '1d' } } });
      const fail = (end: string) =>
        site.query(`insert into runs (job_name, ended_at, status) values ('A', ${end}, 'FAILED')`);
      const state = async () => (await site.health('A')).state;
      for (let hour = -20; hour < -6; hour++) await site.attempt(hour, 'SUCCESS');
      await fail(`timestamp '${site.hour(-30)}'`);
      expect(await state()).toBe('healthy');
      await fail(`timestamp '${site.hour(0)}'`);
      expect(await state()).toBe('failed');
      for (const range of [undefined, { start: site.hour(-1), end: site.hour(1) }]) {
        const listed = await listWindows(site.log, await site.health('A'), { range, limit: 2 });
        expect(listed.map((each) => each.state)).toEqual(['failed', 'done']);
      }
      await site.attempt(-1, 'SUCCESS');
      expect(await state()).toBe('healthy');
      await fail('null');
      expect(await state()).toBe('failed');
      await site.attempt(-1, 'SUCCESS');
      expect(await state()).toBe('healthy');

      await site.attempt(-1, 'SUCCESS', { at: addSeconds(site.hour(0), 60) });
      site.configure({ log: { ...AUDIT_MAPPING, writes, columns: { ...columns, runId: undefined } } });
      expect(await state()).toBe('unknown');
    });

    test('nothing runs while the log shows the session running, even if that began after the preview', async () => {
      const site = await open({ log: { stuckAfter: '1d' } });
      const plan = await site.plan(rerunAction, 'A', HOLES);
      await site.attempt(-1, 'RUNNING');
      expect(await site.perform(plan)).toMatchObject([{ error: { code: 'busy' } }]);
      await expect(site.plan(rerunAction, 'A', HOLES)).rejects.toThrow('is running');
      expect(await site.loaded('A')).toEqual([]);
    });

    test('a skip shows with its reason, is left out of a rerun of its day, and can be undone', async () => {
      const site = await open();
      const before = await site.everything();
      const { repair } = await site.act(skipAction, 'A', { window: site.window(-4), reason: '독 데이터' });
      expect(await site.spans()).toEqual(['-6 -4 done', '-4 -3 skipped', '-3 -2 missing', '-2 -1 done']);
      const items = await listWindows(site.log, await site.health('A'), { range: site.window(-4), limit: 5 });
      expect(items).toMatchObject([{ state: 'skipped', summary: expect.stringContaining('독 데이터') }]);

      const day = await site.plan(rerunAction, 'A', {
        states: RERUN_STATES,
        ranges: [{ start: site.hour(-6), end: site.hour(-1) }],
      });
      expect(day.windows.map(({ start }) => site.spell(start))).toEqual(['-6', '-5', '-3', '-2']);
      expect(day.warnings).toContainEqual(expect.stringContaining('skipped on purpose'));

      expect((await undone(site, repair!.id)).error).toBeUndefined();
      expect(await site.spans()).toContain('-4 -3 failed');
      expect(await site.everything()).toEqual(before);
    });

    test('a skipped window is loaded when it is asked for alone', async () => {
      const site = await open();
      await site.act(skipAction, 'A', { window: site.window(-3), reason: 'closed' });
      await site.act(rerunAction, 'A', { states: RERUN_STATES, ranges: [site.window(-3)] });
      expect(await site.spans()).toEqual(['-6 -4 done', '-4 -3 failed', '-3 -1 done']);
      expect(await site.health('A')).toMatchObject({ concerns: [] });
    });

    test.each([
      [deleteStuckAction, '-3 -2 missing'],
      [markFailedAction, '-3 -2 failed'],
      [markDoneAction, '-3 -1 done'],
    ])('a stuck run is repaired, and Undo brings it back: %#', async (action, span) => {
      const site = await open();
      await site.attempt(-3, 'RUNNING');
      const before = await site.everything();
      await expect(site.plan(rerunAction, 'A', HOLES)).rejects.toThrow('Delete it if it loaded nothing');
      const plan = await site.plan(action, 'A');
      expect(plan.needsPause).toBeUndefined();
      const [outcome] = await site.perform(plan);
      expect(await site.spans()).toContain(span);
      expect((await undone(site, outcome!.repair!.id)).error).toBeUndefined();
      expect(await site.spans()).toContain('-3 -2 stuck');
      expect(await site.everything()).toEqual(before);
    });

    test('deleting the row from which the scheduler goes on needs that paused', async () => {
      const site = await open({ log: { grace: '5s' } });
      await site.attempt(-1, 'RUNNING', { at: site.hour(-3) });
      expect(Boolean((await site.plan(deleteStuckAction, 'A')).needsPause)).toBe(writes === 'rows');
    });

    test('runners that share a history table load a window once', async () => {
      const site = await open({ log: { history: { table: 'tidemark_history' } } });
      await setUpTablesAndIndexes(site.log);
      const plan = await site.plan(rerunAction, 'A', HOLES);
      await Promise.all([1, 2, 3].map(() => site.perform(plan)));
      expect(await site.loaded('A')).toEqual(['-4 -3', '-3 -2']);
      expect(await site.health('A')).toMatchObject({ state: 'healthy' });
    });

    test('no refusal advises what the log refuses too', async () => {
      const site = await open({ log: { status: { running: ['RUNNING'], done: ['SUCCESS'], idle: ['FAILED'] } } });
      await site.attempt(-3, 'RUNNING');
      const health = await site.health('A');
      const blocked = await site.plan(rerunAction, health, HOLES).then(() => '', errorMessageOf);
      expect(blocked.includes('Mark it failed')).toBe(allowedActionsFor(site.log, health)['mark-failed']);
      for (const reason of Object.values(health.restrictions)) expect(reason).toMatch(/"\w+"|Rerun windows/);
    });
  });

  describe('the writer "rows"', () => {
    test('adds an attempt under a number that the table makes, and no other row', async () => {
      const site = await auditSite({ dialect, writes: 'rows' });
      await site.act(rerunAction, 'A', HOLES);
      expect([await site.attempts(-4), await site.attempts(-3)]).toEqual([['FAILED', 'SUCCESS'], ['SUCCESS']]);
      const rows = await site.everything();
      expect(rows.map(([number]) => Number(number))).toEqual([1, 2, 3, 4, 5, 6]);
      expect(rows.at(-1)!.slice(-3)).toEqual(['SUCCESS', '1', null]);
    });

    test('updates the row where the key allows one for a window', async () => {
      const site = await auditSite({ dialect, writes: 'rows', key: 'natural' });
      await site.act(rerunAction, 'A', { states: ['failed'] });
      expect((await site.everything()).at(-1)!.slice(-3)).toEqual(['SUCCESS', '1', null]);
      expect(await site.attempts(-4)).toEqual(['SUCCESS']);
    });

    test('writes a failure with its message', async () => {
      const site = await auditSite({ dialect, writes: 'rows', sessions: fragile });
      await site.act(rerunAction, 'A', { states: ['missing'] });
      expect((await site.everything()).at(-1)!.slice(-3)).toEqual(['FAILED', null, expect.stringMatching(/zero/i)]);
    });

    test('catches up, after naming the risk unless only Tidemark writes the log', async () => {
      const site = await auditSite({ dialect, writes: 'rows' });
      expect((await site.plan(catchUpAction, 'A')).needsYes).toBeUndefined();
      site.configure({ log: { ...AUDIT_MAPPING, writes: 'rows', grace: '1ms', timeZone: 'UTC' } });
      const plan = await site.plan(catchUpAction, 'A');
      expect(plan.needsYes).toContain('scheduler');
      await site.perform(plan);
      expect([await site.loaded('A'), await site.attempts(-1)]).toEqual([['-1 0'], ['SUCCESS']]);
    });

    test('refuses beforehand a table that needs a value which it does not have', async () => {
      const site = await auditSite({ dialect, writes: 'rows', extra: ', agent varchar(10)' });
      await site.query("update runs set agent = 'cron'");
      await site.query(`alter table runs ${dialect === 'oracle' ? 'modify agent' : 'alter agent set'} not null`);
      await expect(site.plan(rerunAction, 'A', HOLES)).rejects.toThrow(/needs agent.*Give it a default/i);
    });
  });

  describe('the writer "never"', () => {
    test('lays a result over the log, and a later row wins', async () => {
      const site = await auditSite({ dialect, writes: 'never' });
      const before = await site.everything();
      await site.act(rerunAction, 'A', HOLES);
      expect(await site.everything()).toEqual(before);
      const items = await listWindows(site.log, await site.health('A'), { range: site.window(-4), limit: 5 });
      expect(items).toMatchObject([{ state: 'done', rows: 1, summary: 'by Tidemark, not in the log' }]);

      await site.attempt(-4, 'FAILED', { at: site.hour(0) });
      expect(await site.spans()).toEqual(['-6 -4 done', '-4 -3 failed', '-3 -1 done']);
      // History knows that the window was loaded, so loading it again is warned of.
      expect((await site.plan(rerunAction, 'A', HOLES)).warnings).toEqual([expect.stringContaining('loaded before')]);
    });

    test('leaves catching up to the scheduler', async () => {
      const site = await auditSite({ dialect, writes: 'never' });
      await expect(site.plan(catchUpAction, 'A')).rejects.toThrow('a job with "logsItself"');
    });

    test('is the writer of a view, of a SELECT, and of a table that the guard does not fit', async () => {
      const site = await auditSite({ dialect });
      await site.query('create view recent_runs as select * from runs');
      const before = await site.everything();
      const sources = [{}, { table: 'recent_runs' }, { table: undefined, select: 'select * from runs' }];
      for (const [index, source] of sources.entries()) {
        site.configure({ log: { ...AUDIT_MAPPING, ...source, history: { dir: `history-${index}` } } });
        expect(await site.act(rerunAction, 'A', { states: ['failed'] })).toMatchObject({
          windows: [{ state: 'done' }],
        });
      }
      expect(await site.everything()).toEqual(before);
      site.configure({ log: { ...AUDIT_MAPPING, table: 'recent_runs', writes: 'rows' } });
      await expect(site.plan(rerunAction, 'A', HOLES)).rejects.toThrow('Set "writes": "never"');
    });

    describe('with a rerunJob that logs itself', () => {
      const asking = {
        type: 'command',
        logsItself: true,
        run: [process.execPath, '-e', 'fs.writeFileSync("asked", process.argv[1])', '{start}'],
      };

      test.each([
        ['SUCCESS', undefined, '-6 -3 done'],
        ['FAILED', 'timeout', '-4 -3 failed'],
        [undefined, 'stopped after', '-4 -3 failed'],
      ])('only a new done row counts as success: %s', async (status, error, span) => {
        const site = await auditSite({
          dialect,
          writes: 'never',
          sessions: { A: { every: '1h', rerunJob: asking, timeout: status ? '1m' : '2s' } },
        });
        const outcome = site.act(rerunAction, 'A', { states: ['failed'] });
        await expect.poll(() => readFileSync(join(site.folder, 'asked'), 'utf8')).toBe(site.hour(-4));
        if (status) await site.attempt(-4, status, { at: site.hour(0) });
        const message = (await outcome).error?.message;
        if (error) expect(message).toMatch(status ? error : /stopped after|no new done run/);
        else expect(message).toBeUndefined();
        expect(await site.spans()).toContain(span);
      });
    });
  });
});

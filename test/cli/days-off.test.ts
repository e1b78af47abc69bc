import { expect, test } from 'vitest';
import { APPEND, freshSite } from '../support/site';

test.each(['guard', 'rows'])('a catch-up with days off ends, and then has nothing due: %s', async (writes) => {
  const site = await freshSite({
    log: { writes },
    sessions: { A: { every: '1d', except: ['sat', 'sun'], job: APPEND } },
  });
  await site.row('A', '2026-03-04 00:00:00', '2026-03-05 00:00:00', 'E');
  const loaded = () =>
    site.query(`select to_char(win_start, 'Dy') a, to_char(win_end, 'Dy') b from target order by win_start`);
  const catchUp = async (until: string) => (await site.cli('catch-up', 'A', '--until', until, '--yes')).code;
  const week = [
    ['Thu', 'Fri'],
    ['Fri', 'Sat'],
  ];

  expect([await catchUp('2026-03-07'), await loaded()]).toEqual([0, week]);
  expect([await catchUp('2026-03-09'), await loaded()]).toEqual([0, week]);
  expect([await catchUp('2026-03-10'), await loaded()]).toEqual([0, [...week, ['Sat', 'Tue']]]);
});

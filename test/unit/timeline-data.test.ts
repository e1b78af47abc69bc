import { describe, expect, test } from 'vitest';
import { DAY, HOUR } from '../../src/core/duration';
import {
  addedBy,
  barsOf,
  baselineBefore,
  dayAt,
  nightOf,
  timingOfActive,
  trendOf,
  type Timing,
} from '../../src/core/night';
import type { ActiveRun } from '../../src/core/stuck';
import { fromSeconds, toSeconds } from '../../src/core/time';
import { spansOfRuns } from '../../src/editor/timeline/lanes';
import { durationTicks, headlineOf, keptDay, spellTick } from '../../src/webview/layout/night';
import { toExtension, toWebview, type Bar } from '../../src/webview/messages';

const T = toSeconds('2026-03-02 00:00:00');

function done(day: number, hour: number, seconds: number, periods = 1): Timing {
  const start = T + day * DAY + hour * HOUR;
  return { start, end: start + seconds, state: 'done', sample: { at: fromSeconds(start), seconds, periods } };
}

describe('a night', () => {
  const earlier = [done(-40, 22, 9000), done(-3, 22, 600), done(-2, 26, 500), done(-1, 22, 700), done(-1, 12, 9000)];

  test.each([
    [17, -1],
    [18, 0],
    [26, 0],
  ])('hour %d belongs to day %d', (hour, day) => expect(dayAt(T + hour * HOUR, 'night')).toBe(T + day * DAY));

  test('its baseline is of the same hours of the four weeks before', () => {
    expect(baselineBefore([...earlier, done(0, 22, 9000)], T, 'night')).toBe(600);
  });

  test.each<[string, Timing, number | undefined]>([
    ['a slow run', done(0, 22, 900), 300],
    ['a catch-up of two periods', done(0, 22, 1200, 2), 0],
    ['a run that has only just begun', { start: T + 23 * HOUR - 60, state: 'running' }, 0],
    ['a run that goes on', { start: T + 22 * HOUR, state: 'running' }, 3000],
    ['a stuck row', { start: T, state: 'stuck' }, undefined],
  ])('the time added by %s', (_, timing, added) => {
    const bars = barsOf([...earlier, timing], nightOf(T, 'night'), 600, T + 23 * HOUR);
    expect([bars.length, addedBy(bars)]).toEqual([1, added]);
  });

  test('a catch-up of two periods that is still running is allowed twice as long', () => {
    const window = { start: '2026-03-02 20:00:00', end: '2026-03-02 22:00:00' };
    const active = { run: { startedAt: window.end }, window, stuck: false } as ActiveRun;
    const timing = timingOfActive(active, { period: HOUR, offset: 0 })!;
    const addedAfter = (seconds: number) => addedBy(barsOf([timing], nightOf(T, 'night'), 600, timing.start + seconds));
    expect([1100, 1500].map(addedAfter)).toEqual([0, 300]);
  });

  test.each([
    ['is kept on the day it was chosen', { day: T - 3 * DAY, defaultDay: T }, T - 3 * DAY],
    ['gives way to the new night on the next day', { day: T - DAY, defaultDay: T - DAY }, undefined],
    ['is never one that has not begun', { day: T + DAY, defaultDay: T }, T],
  ])('one that the user went to %s', (_, chosen, day) => {
    expect(keptDay(chosen, { defaultDay: T, latestDay: T })).toBe(day);
  });

  test('the trend has one median a night, per period', () => {
    const points = trendOf([done(0, 20, 100), done(0, 26, 600, 2), done(0, 12, 9000), done(-1, 20, 50)], 'night');
    expect(points).toEqual([
      [T - DAY, 50],
      [T, 200],
    ]);
  });

  const row = (session: string, end: number, usual?: number, state: Bar['state'] = 'done') => {
    return { log: 'l', session, bars: [{ start: 0, end, state, usual }], added: usual && end - usual };
  };
  test.each([
    [[], 'Nothing ran in these hours.'],
    [[row('A', 620, 600)], 'No session took longer than usual.'],
    [[row('A', 620)], 'There are no earlier runs to compare with.'],
    [
      [row('A', 3000, 600), row('B', 900, 600), row('C', 9, undefined, 'stuck')],
      'A took 40 min longer than usual. B also ran long. C is stuck.',
    ],
  ])('headline %#', (rows, expected) => expect(headlineOf(rows).join(' ').trim()).toBe(expected));

  test.each([
    [0, '0, 1 s'],
    [100, '0, 30 s, 1 min, 90 s, 2 min'],
    [5000, '0, 30 min, 1 h, 90 min'],
  ])('the levels up to %d seconds', (longest, labels) => {
    expect(durationTicks(longest).map(spellTick).join(', ')).toBe(labels);
  });
});

test('runs become spans that have a length and do not overlap, and a failure is not hidden', () => {
  const runs: Timing[] = [
    { start: 50, state: 'running' },
    { start: 20.7, end: 20.7, state: 'failed' },
    { start: 20.1, end: 20.2, state: 'done' },
    { start: 0, end: 30, state: 'done' },
  ];
  expect(spansOfRuns(runs, 60)).toEqual([
    [0, 20, 'done'],
    [20, 21, 'failed'],
    [50, 60, 'running'],
  ]);
});

describe('messages', () => {
  const subject = { log: 'l', session: 's' };
  test.each([
    [{ type: 'open', ...subject }, true],
    [{ type: 'rerun', sessions: [subject], range: { start: T, end: T + 1 } }, true],
    [null, false],
    [{ type: 'execute', command: 'x' }, false],
    [{ type: 'open', ...subject, at: '1' }, false],
    [{ type: 'open', ...subject, at: NaN }, false],
    [{ type: 'open', ...subject, at: 1e15 }, false],
    [{ type: 'rerun', sessions: ['s'], range: { start: T, end: T + 1 } }, false],
    [{ type: 'rerun', sessions: [subject] }, false],
  ])('to the extension: %j', (message, valid) => expect(toExtension(message)).toBe(valid));

  test.each([
    [[0, 1, 'done'], true],
    [[0, 1, 'done" onload="x'], false],
    [[0, 1], false],
  ])('to the page, with the span %j', (span, valid) => {
    const lane = {
      ...subject,
      status: '',
      health: 'healthy',
      trouble: false,
      windowed: true,
      rerunnable: true,
      now: T,
      spans: [span],
    };
    expect(toWebview({ type: 'lanes', lanes: [lane], filter: '', loading: false, problems: [] })).toBe(valid);
  });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ageInSeconds, latestLoadableTime } from '../../src/core/time/clock';
import { parseDuration } from '../../src/core/time/duration';
import {
  cutAtPeriodBoundaries,
  floorToPeriodStart,
  inferPeriodGrid,
  parsePeriod,
  countPeriodsIn,
} from '../../src/core/time/grid';
import { truncateToBytes, toStorableMessage } from '../../src/core/messages/text';
import {
  addMicroseconds,
  addSeconds,
  fromEpochSeconds,
  parseTime,
  toEpochSeconds,
  utcToWallTime,
} from '../../src/core/time/time';
import { parseTimeFormat } from '../../src/core/time/time-format';

const SEED = { seed: 20260306, numRuns: 300 };
const grid = (every: string, offset = '0s') => ({ period: parsePeriod(every)!, offset: parseDuration(offset)! });
const clockAt = (utc: string, zone: string) => ({ utc, zone, now: utcToWallTime(utc, zone) });
const anyTime = fc.integer({ min: -1e9, max: 4e9 }).map(fromEpochSeconds);

test.each([
  '2026-03-06 00:00:00',
  '2026-03-06T00:00:00',
  '2026-03-06t00:00',
  '2026/03/06 00:00:00',
  '2026/3/6',
  '2026.03.06',
  '20260306000000',
  '20260306',
  ' 2026-03-06\r\n',
  '２０２６／０３／０６',
  '2026-03-06 00:00:00.000',
])('%j is read as a time', (typed) => expect(parseTime(typed)).toBe('2026-03-06 00:00:00'));

test.each([
  ['03/06/2026', 'ambiguous'],
  ['2026-03-06T00:00:00Z', 'Leave out the zone'],
  ['2026-03-06 00:00:00+09:00', 'Leave out the zone'],
  ['2026-03-06 00:00:00.1234567', 'six decimals'],
  ['2026-02-30', 'not on the calendar'],
  ['2026-03-06 24:00', 'not on the calendar'],
  ['2026-03-06 23:59:60', 'not on the calendar'],
  ['yesterday', 'YYYY-MM-DD'],
])('%j is refused: %s', (typed, cause) => expect(() => parseTime(typed)).toThrow(cause));

test('a fraction is kept', () => expect(parseTime('2026-03-06 00:00:00.5')).toBe('2026-03-06 00:00:00.500000'));

test('seconds and times convert both ways, and agree with UTC', () => {
  fc.assert(
    fc.property(fc.integer({ min: -1e9, max: 4e9 }), (seconds) => {
      expect(fromEpochSeconds(seconds)).toBe(new Date(seconds * 1000).toISOString().slice(0, 19).replace('T', ' '));
      expect(toEpochSeconds(fromEpochSeconds(seconds))).toBe(seconds);
    }),
    SEED,
  );
});

test('microseconds carry into the next day', () => {
  expect(addMicroseconds('2026-12-31 23:59:59.999999', 1)).toBe('2027-01-01 00:00:00.000000');
});

test.each([
  ['90s', 90],
  ['1H30M', 5400],
  ['1h 30m', 5400],
  ['500ms', 0.5],
  ['5', undefined],
  ['-5m', undefined],
  ['1mo', undefined],
  ['', undefined],
])('the duration %j is %s s', (text, seconds) => expect(parseDuration(text)).toBe(seconds));

test.each(['7m', '5h', '2d', '2w', '2mo', '1s'])('%s is no period', (text) =>
  expect(parsePeriod(text)).toBeUndefined(),
);

test.each([
  ['15m', '0s', '2026-03-06 10:44:59', '2026-03-06 10:30:00'],
  ['1d', '6h', '2026-03-06 05:59:59', '2026-03-05 06:00:00'],
  ['1w', '0s', '2026-03-08 23:00:00', '2026-03-02 00:00:00'],
  ['1mo', '0s', '2024-02-29 12:00:00', '2024-02-01 00:00:00'],
  ['1mo', '2d', '2026-01-02 12:00:00', '2025-12-03 00:00:00'],
])('%s shifted by %s rounds %s down to %s', (every, offset, time, floor) => {
  expect(floorToPeriodStart(time, grid(every, offset))).toBe(floor);
});

test('a cut covers its span exactly, with no empty window and inner bounds on the grid', () => {
  const anyGrid = fc.constantFrom(grid('1h'), grid('1d', '6h'), grid('1w'), grid('1mo', '1d'));
  fc.assert(
    fc.property(
      anyTime,
      fc.nat(90 * 86_400),
      anyGrid,
      fc.integer({ min: 1, max: 40 }),
      (start, length, each, periods) => {
        const span = { start, end: addSeconds(start, length) };
        const windows = [...cutAtPeriodBoundaries(span, each, periods)];
        const bounds = [start, ...windows.map(({ end }) => end)];
        expect(windows.map((window) => window.start)).toEqual(bounds.slice(0, -1));
        expect(bounds.at(-1)).toBe(span.end);
        expect(windows.every((window) => window.start < window.end)).toBe(true);
        expect(bounds.slice(1, -1).every((bound) => floorToPeriodStart(bound, each) === bound)).toBe(true);
        expect(windows.length).toBe(Math.ceil(countPeriodsIn(span, each) / periods));
      },
    ),
    { ...SEED, numRuns: 100 },
  );
});

test.each([
  ['hourly, with catch-ups', ['01-01 00:00', '01-01 02:00', '01-01 03:00', '01-01 05:00'], grid('1h')],
  ['daily from six', ['01-01 06:00', '01-02 06:00', '01-04 06:00'], grid('1d', '6h')],
  ['monthly', ['01-01 00:00', '02-01 00:00', '03-01 00:00'], grid('1mo')],
  [
    'hourly after a short first window',
    ['01-01 00:30', '01-01 01:00', '01-01 02:00', '01-01 03:00', '01-01 04:00'],
    grid('1h'),
  ],
  ['irregular', ['01-01 00:07', '01-01 01:58', '01-01 09:11'], undefined],
])('the grid of a log that is %s is inferred', (_, bounds, expected) => {
  const times = bounds.map((bound) => `2026-${bound}:00`);
  expect(inferPeriodGrid(times.slice(1).map((end, index) => ({ start: times[index]!, end })))).toEqual(expected);
});

test.each([
  ['a late commit is waited for', 'UTC', '2026-03-06 11:00:05', '5m', '1h', '2026-03-06 10:00:00'],
  ['and is due once it has settled', 'UTC', '2026-03-06 11:05:00', '5m', '1h', '2026-03-06 11:00:00'],
  ['part of a period is not due', 'UTC', '2026-10-16 12:00:00', '0s', '1d', '2026-10-16 00:00:00'],
  ['days are local', 'Asia/Seoul', '2026-01-14 23:00:00', '0s', '1d', '2026-01-15 00:00:00'],
  ['a repeated hour, first pass', 'America/Los_Angeles', '2023-11-05 08:20:00', '0s', '15m', '2023-11-05 01:00:00'],
  [
    'a repeated hour, its last second',
    'America/Los_Angeles',
    '2023-11-05 09:59:59',
    '0s',
    '15m',
    '2023-11-05 01:00:00',
  ],
  ['a repeated hour, over', 'America/Los_Angeles', '2023-11-05 10:00:00', '0s', '15m', '2023-11-05 02:00:00'],
  ['a skipped hour, still settling', 'America/New_York', '2024-03-10 07:02:00', '5m', '1h', '2024-03-10 01:00:00'],
  ['a skipped hour, settled', 'America/New_York', '2024-03-10 07:05:00', '5m', '1h', '2024-03-10 03:00:00'],
])('the frontier: %s', (_, zone, utc, settle, every, frontier) => {
  expect(latestLoadableTime(clockAt(utc, zone), parseDuration(settle)!, grid(every))).toBe(frontier);
});

test.each([
  ['America/New_York', '2024-03-10 01:00', '2024-03-10 03:30', '30m', ['01:30', '03:00', '03:30']],
  ['America/New_York', '2024-03-10 02:00', '2024-03-10 05:00', '1h', ['04:00', '05:00']],
  ['America/New_York', '2024-03-10 02:00', '2024-03-10 03:00', '1h', []],
  ['America/Santiago', '2024-09-07 00:00', '2024-09-09 00:00', '1d', ['01:00', '00:00']],
  ['Australia/Lord_Howe', '2024-10-06 01:30', '2024-10-06 03:00', '15m', ['01:45', '02:30', '02:45', '03:00']],
  ['Asia/Seoul', '2024-03-10 01:00', '2024-03-10 03:00', '1h', ['02:00', '03:00']],
])('no window ends in a skipped hour, or is made of one: %s from %s to %s', (zone, from, to, every, ends) => {
  const windows = [...cutAtPeriodBoundaries({ start: `${from}:00`, end: `${to}:00` }, grid(every), 1, zone)];
  expect(windows.map(({ end }) => end.slice(11, 16))).toEqual(ends);
});

test('a daily line in the skipped hour is due when the clocks have jumped', () => {
  const clock = clockAt('2024-03-10 07:10:00', 'America/New_York');
  expect(latestLoadableTime(clock, 0, grid('1d', '2h30m'))).toBe('2024-03-10 03:00:00');
});

test.each([
  ['2024-03-10 01:59:55', '2024-03-10 07:00:05'],
  ['2024-11-03 01:59:55', '2024-11-03 06:00:05'],
  ['2024-11-03 01:30:00', '2024-11-03 06:30:10'],
])('a heartbeat at %s stays fresh when the clocks change', (stamp, utc) => {
  expect(ageInSeconds(stamp, clockAt(utc, 'America/New_York'))).toBe(10);
});

test.each([
  ['YYYYMMDDHH24MISS', '20260306070809', '2026-03-06 07:08:09', true],
  ['yyyy/MM/dd HH:mm:ss', '2026/03/06 07:08:09', '2026-03-06 07:08:09', true],
  ["yyyy-MM-dd'T'HH:mm:ss.SSS", '2026-03-06T07:08:09.123', '2026-03-06 07:08:09.123', true],
  ["yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'", '2026-03-06T07:08:09.123456Z', '2026-03-06 07:08:09.123456', true],
  ['YYYY-MM-DD"T"HH24:MI:SS"+00:00"', '2026-03-06T07:08:09+00:00', '2026-03-06 07:08:09', true],
  ["yyyy-MM-dd 'at' HH'h'mm", '2026-03-06 at 07h08', '2026-03-06 07:08:00', true],
  ['dd.MM.yyyy', '06.03.2026', '2026-03-06 00:00:00', false],
  ['yyyy年MM月dd日', '2026年03月06日', '2026-03-06 00:00:00', true],
])('the format %s reads and writes %s', (pattern, text, stamp, sortable) => {
  const format = parseTimeFormat(pattern)!;
  expect([format.read(text), format.write(stamp), format.sortable, format.read(`0${text}`)]).toEqual([
    stamp,
    text,
    sortable,
    undefined,
  ]);
});

test.each([
  ['09Z', '09'],
  ['09.5Z', '09.5'],
  ['09.123456789Z', '09.123456'],
  ['09.Z', undefined],
  ['09.5', undefined],
])('ISO text that ends in %s has the seconds %s', (ending, seconds) => {
  const format = parseTimeFormat("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'")!;
  expect(format.read(`2026-03-06T07:08:${ending}`)?.slice(17)).toBe(seconds);
});

test.each(['yy/MM/dd', 'HH:mm', 'yyyy-MM-dd mm', 'yyyy-MON-dd', 'yyyy-MM-dd HH:mmZ', "yyyy-MM-dd HH:mm'+09:00'"])(
  '%s is no format',
  (pattern) => {
    expect(parseTimeFormat(pattern)).toBeUndefined();
  },
);

test('a message is cut between characters, and a long one keeps both of its ends', () => {
  expect([truncateToBytes('a가😀', 3), truncateToBytes('a가😀', 7), truncateToBytes('a가😀', 8)]).toEqual([
    'a',
    'a가',
    'a가😀',
  ]);
  expect(toStorableMessage(`first\0${'x'.repeat(100_000)}last`)).toMatch(
    /^first\uFFFDx+\n\[… 34,474 characters cut …\]\nx+last$/,
  );
});

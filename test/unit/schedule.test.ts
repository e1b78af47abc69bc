import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Cron } from 'croner';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/parse';
import { resolveSessionSettings } from '../../src/config/sessions';
import { latestLoadableTime } from '../../src/core/time/clock';
import {
  inferPeriodGrid,
  windowStartAt,
  parseEverySetting,
  countPeriodsIn,
  formatPeriod,
  periodLengthSeconds,
  periodStartAfter,
} from '../../src/core/time/grid';
import { planCatchUp } from '../../src/core/model/plan';
import { configuredPeriodGrid } from '../../src/core/model/session';
import {
  addSeconds,
  fromEpochSeconds,
  parseTime,
  skipDaylightSavingGap,
  utcToWallTime,
} from '../../src/core/time/time';

const folder = mkdtempSync(join(tmpdir(), 'tidemark-schedule-'));
afterAll(() => rmSync(folder, { recursive: true }));

function settingsOf(session) {
  const logs = { log: { connection: 'db', sessions: { A: session } } };
  const text = JSON.stringify({ version: 1, connections: { db: { url: 'postgres://u@localhost/d' } }, logs });
  return resolveSessionSettings(parseConfig(text, join(folder, 'tidemark.json')).logs.log, 'A', folder);
}

/** The bounds of a catch-up's windows, which must follow one another. */
function bounds(session, from, to, more = {}) {
  const windows = planCatchUp(parseTime(from), parseTime(to), { ...settingsOf(session), ...more });
  return windows.map(({ start, end }) => `${start.slice(5, 16)}>${end.slice(5, 16)}`.replaceAll(' 00:00', ''));
}

test.each([
  ['3mo', '3mo'],
  [' 6MO ', '6mo'],
  ['12mo', '1y'],
  ['１ｙ', '1y'],
  ['0  6 * *\tMON-FRI', '0 6 * * MON-FRI'],
  ['@daily', '@daily'],
])('every %j is %s', (typed, spelled) => expect(formatPeriod(parseEverySetting(typed))).toBe(spelled));

test.each([
  ['2mo', 'is not a period'],
  ['3M', 'could mean minutes or months'],
  ['0 6 * *', 'it has 4 fields, not 5 to 7'],
  ['0 0 6 ? * 2-6', 'the weekday 2-6 is ambiguous'],
  ['0 0 6 ? * 6L', 'the weekday 6L is ambiguous'],
  ['0 0 6 ? * 6#3', 'the weekday 6#3 is ambiguous'],
  ['0 12 * * ? *', 'only its day or its weekday may be'],
  ['* 0 6 * * *', 'too short for a period'],
  ['0 0 6 ? * 0 *', 'is not a cron expression'],
  ['61 * * * *', 'is not a cron expression'],
  ['0 0 30 2 *', 'never fires'],
  ['@reboot', 'is not a cron expression'],
])('every %j is refused', (every, why) => expect(() => settingsOf({ every })).toThrow(why));

test.each([
  [{ every: '3mo' }, '2025-11-15', '2026-07-01', ['11-15>01-01', '01-01>04-01', '04-01>07-01']],
  [{ every: '6mo', offset: '5d' }, '2026-01-06', '2027-01-06', ['01-06>07-06', '07-06>01-06']],
  [{ every: '1y' }, '2024-01-01', '2026-01-01', ['01-01>01-01', '01-01>01-01']],
  [
    { every: '0 6 * * 1-5' },
    '2026-03-05 06:00',
    '2026-03-09 06:00',
    ['03-05 06:00>03-06 06:00', '03-06 06:00>03-09 06:00'],
  ],
  [{ every: '0 0 L * *' }, '2028-01-31', '2028-03-31', ['01-31>02-29', '02-29>03-31']],
  [{ every: '0 0 13 * 5' }, '2026-04-03', '2026-04-17', ['04-03>04-10', '04-10>04-13', '04-13>04-17']],
  [{ every: '0 0 * * 5#3' }, '2026-03-20', '2026-04-17', ['03-20>04-17']],
  [
    { every: '1d', except: ['sat', 'Sunday'] },
    '2026-03-06',
    '2026-03-11',
    ['03-06>03-07', '03-07>03-10', '03-10>03-11'],
  ],
  [{ every: '1d', except: ['sat', 'sun'] }, '2026-03-06', '2026-03-09', ['03-06>03-07']],
  [{ every: '1d', except: ['sat', 'sun'] }, '2026-03-06', '2026-03-06', []],
  [{ every: '1d', except: ['sat', 'sun'] }, '2026-03-07', '2026-03-09', []],
  [{ every: '1d', except: ['sat', 'sun'] }, '2026-03-11', '2026-03-10', []],
  [{ every: '1d', except: '2026-03-04', periodsPerRun: 2 }, '2026-03-03', '2026-03-07', ['03-03>03-06', '03-06>03-07']],
])('%j from %s to %s', (session, from, to, windows) => expect(bounds(session, from, to)).toEqual(windows));

test('a log of periods loads one period at a time, and no day off', () => {
  const session = { every: '1d', except: ['sat', 'sun'], periodsPerRun: 5 };
  expect(bounds(session, '2026-03-05', '2026-03-10', { discrete: true })).toEqual([
    '03-05>03-06',
    '03-06>03-07',
    '03-09>03-10',
  ]);
});

test.each([
  ['30 2 * * *', '2026-03-07 02:30', '2026-03-09 02:30', ['03-07 02:30>03-08 03:00', '03-08 03:00>03-09 02:30']],
  [
    '*/30 * * * *',
    '2026-03-08 01:00',
    '2026-03-08 03:30',
    ['03-08 01:00>03-08 01:30', '03-08 01:30>03-08 03:00', '03-08 03:00>03-08 03:30'],
  ],
  ['30 1 * * *', '2026-10-31 01:30', '2026-11-02 01:30', ['10-31 01:30>11-01 01:30', '11-01 01:30>11-02 01:30']],
])('%s across a change of daylight saving, from %s', (every, from, to, windows) => {
  expect(bounds({ every }, from, to, { zone: 'America/New_York' })).toEqual(windows);
});

test.each([
  ['2026-11-01 05:45:00', '2026-10-31 01:30:00'],
  ['2026-11-01 06:45:00', '2026-10-31 01:30:00'],
  ['2026-11-01 07:00:00', '2026-11-01 01:30:00'],
])('at %s UTC, a firing in the repeated hour has closed the window that ends at %s', (utc, frontier) => {
  const zone = 'America/New_York';
  expect(
    latestLoadableTime(
      { utc, zone, now: utcToWallTime(utc, zone) },
      0,
      configuredPeriodGrid(settingsOf({ every: '30 1 * * *' })),
    ),
  ).toBe(frontier);
});

// 1 March 2026 is a Sunday.
test.each([
  ['0/15 * * * *', '03-01 00:15:00', '03-01 00:30:00'],
  ['50/5 3/12 * * *', '03-01 03:50:00', '03-01 03:55:00'],
  ['@weekly', '03-08 00:00:00', '03-15 00:00:00'],
  ['0/30 0 6 * * *', '03-01 06:00:00', '03-01 06:00:30'],
  ['0 0 6 * * ?', '03-01 06:00:00', '03-02 06:00:00'],
  ['0 0 6 1/10 * ?', '03-01 06:00:00', '03-11 06:00:00'],
  ['0 0 6 ? * MON-FRI', '03-02 06:00:00', '03-03 06:00:00'],
  ['0 0 6 ? * FRI#3', '03-20 06:00:00', '04-17 06:00:00'],
  ['0 0 6 ? * FRIL', '03-27 06:00:00', '04-24 06:00:00'],
  ['0 0 6 L * ?', '03-31 06:00:00', '04-30 06:00:00'],
  ['0 0 6 L-2 * ?', '03-29 06:00:00', '04-28 06:00:00'],
  ['0 0 6 LW 5 ?', '05-29 06:00:00', '2027-05-31 06:00:00'],
  ['0 0 6 15W * ?', '03-16 06:00:00', '04-15 06:00:00'],
  // Only Spring has these: no "?", a weekday 0, or both a day and a weekday.
  ['0 0 6 * * 1', '03-02 06:00:00', '03-09 06:00:00'],
  ['0 0 6 * * SAT-SUN', '03-01 06:00:00', '03-07 06:00:00'],
  ['0 0 6 * * */2', '03-01 06:00:00', '03-02 06:00:00'],
  ['0 0 6 ? * 0', '03-01 06:00:00', '03-08 06:00:00'],
  ['0 0 6 13 * FRI', '03-13 06:00:00', '11-13 06:00:00'],
  // Only Quartz has a year.
  ['0 0 6 ? * 1 *', '03-01 06:00:00', '03-08 06:00:00'],
  ['0 0 6 ? * 6L *', '03-27 06:00:00', '04-24 06:00:00'],
  ['0 0 6 ? * 6#3 2027-2030', '2027-01-15 06:00:00', '2027-02-19 06:00:00'],
])('%j fires at %s and %s', (every, ...times) => {
  const { grid } = settingsOf({ every });
  expect([1, 2].map((step) => periodStartAfter('2026-03-01 00:00:00', grid, step).replace('2026-', ''))).toEqual(times);
});

test('firings are counted, not listed, and a year field leaves their mean gap as it is', () => {
  const { grid } = settingsOf({ every: '0/10 * * * * ?' });
  expect(countPeriodsIn({ start: '1970-01-01 00:00:00', end: '2070-01-01 00:00:00' }, grid)).toBe(36_525 * 8640);
  expect(periodLengthSeconds(settingsOf({ every: '0 0 * * * ? 2026' }).grid)).toBeCloseTo(3600, -1);
});

test('numbered firings are those that the library finds one by one', () => {
  const field = (...values) => fc.constantFrom(...values);
  const crons = fc.tuple(
    field('0', '*/20', '5,35'),
    field('*', '6', '9-17/4'),
    field('*', '1', '15,28'),
    field('*', '2', '*/3'),
    field('*', '1-5', '0'),
  );
  fc.assert(
    fc.property(crons, fc.integer({ min: 0, max: 4e9 }), (fields, seconds) => {
      const grid = { period: { cron: fields.join(' ') }, offset: 0 };
      const firings = new Cron(grid.period.cron, { utcOffset: 0 }).nextRuns(4, new Date(seconds * 1000));
      const times = firings.map((date) => fromEpochSeconds(date.getTime() / 1000));
      expect([1, 2, 3, 4].map((step) => periodStartAfter(fromEpochSeconds(seconds), grid, step))).toEqual(times);
      expect(countPeriodsIn({ start: times[0], end: times[3] }, grid)).toBe(3);
    }),
    { seed: 13, numRuns: 60 },
  );
});

test('a catch-up around days off leaves no time out, and holds each working period once', () => {
  const days = fc.subarray(['mon', 'tue', 'wed', 'thu', 'fri', 'sat'], { minLength: 1 });
  fc.assert(
    fc.property(
      days,
      fc.constantFrom('6h', '1d', '0 9,21 * * *'),
      fc.integer({ min: 1, max: 5 }),
      (except, every, periodsPerRun) => {
        const settings = settingsOf({ every, except, periodsPerRun });
        const grid = configuredPeriodGrid(settings);
        const span = {
          start: periodStartAfter('2026-03-03 00:00:00', grid, 0),
          end: periodStartAfter('2026-03-26 00:00:00', grid, 0),
        };
        const windows = planCatchUp(span.start, span.end, settings);
        expect(windows.map(({ start }) => start)).toEqual([span.start, ...windows.slice(0, -1).map(({ end }) => end)]);
        const held = windows.map((window) => countPeriodsIn(window, grid));
        expect(held.reduce((a, b) => a + b)).toBe(countPeriodsIn(span, grid));
        expect(held.slice(0, -1).filter((count) => count !== periodsPerRun)).toEqual([]);
      },
    ),
    { seed: 13, numRuns: 80 },
  );
});

test('days off add no window: none is empty, and nothing is due after a catch-up', () => {
  // From the day before a change of daylight saving, by half hours.
  const times = fc
    .oneof(fc.integer({ min: 50, max: 56 }), fc.nat(400))
    .map((n) => addSeconds('2026-03-07 00:00:00', n * 1800));
  const sessions = fc.record({
    every: fc.constantFrom('30m', '1h', '1d', '1w', '0 9,21 * * *'),
    except: fc.subarray(['wed', 'fri', 'sat', 'sun', '2026-03-10'], { minLength: 1 }),
    periodsPerRun: fc.integer({ min: 1, max: 3 }),
  });
  const clocks = fc.record({ zone: fc.constantFrom(undefined, 'America/New_York'), discrete: fc.boolean() });
  fc.assert(
    fc.property(sessions, clocks, times, times, (session, more, start, now) => {
      const cutting = { ...settingsOf(session), ...more };
      const frontier = windowStartAt(now, configuredPeriodGrid(cutting), more.zone);
      const windows = planCatchUp(start, frontier, cutting);
      expect(windows.filter((each) => skipDaylightSavingGap(each.start, more.zone) >= each.end)).toEqual([]);
      expect(planCatchUp(windows.at(-1)?.end ?? start, frontier, cutting)).toEqual([]);
    }),
    { seed: 13, numRuns: 1000 },
  );
});

test('quarters are inferred from their windows', () => {
  const lines = ['2025-01-01', '2025-04-01', '2025-07-01', '2025-10-01'].map(parseTime);
  expect(inferPeriodGrid(lines.slice(1).map((end, index) => ({ start: lines[index], end })))).toEqual({
    period: 'quarter',
    offset: 0,
  });
});

let files = 0;
function datesIn(content) {
  const file = `days ${++files}.csv`;
  writeFileSync(join(folder, file), content);
  return configuredPeriodGrid(settingsOf({ every: '1d', except: file })).except.dates.map((day) =>
    fromEpochSeconds(day * 86_400).slice(0, 10),
  );
}

test.each([
  '2026-03-01\n2026-12-25\n',
  '\uFEFF2026-03-01\r\n\r\n2026-12-25',
  '# Public holidays\n2026/3/1  # Sunday\n20261225\n',
  'Date,Name\n"2026-03-01","Independence Day"\n2026-12-25;Christmas;;\n,,\n',
  '날짜,이름\n2026년 3월 1일,삼일절\n2026. 12. 25.\t성탄절\n',
  'Holidays 2026\n\nName;Date\nIndependence Day;2026-03-01\nChristmas;2026-12-25\n',
  '1 Mar 2026\nDecember 25th, 2026\n',
  '2026-03-01 00:00:00\n2026-12-25T00:00:00.000Z\n',
  'Start date,Subject\n2026-03-01,3월 1일\n2026-12-25 12월 25일\n',
  'id,date,name\n1,2026-03-01,Independence Day\n2,2026-12-25,Christmas\n',
  'date,name\n2026-03-01,"Independence\r\nDay, since 1919"\n2026-12-25,"The ""big"" one"\n',
  'Sunday, March 1, 2026\nFriday,"December 25, 2026",for 2026-12-27\n',
  'from,to,is_holiday,days\n2026-03-01,2026-03-01,Y,1\n2026-12-25,2026-12-25,Y,1\n',
  "-- Holidays\n'2026-03-01', // see 2026-03-02\n'2026-12-25'\n",
])('a file of dates: %j', (content) => expect(datesIn(content)).toEqual(['2026-03-01', '2026-12-25']));

/** A row for each of the first days of 2026 for which `row` gives one. It is told whether the day is on a weekend. */
const eachDay = (count, row) =>
  Array.from({ length: count }, (_, index) =>
    row(addSeconds('2026-01-01 00:00:00', index * 86_400).slice(0, 10), [2, 3].includes(index % 7)),
  ).join('\n');

const calendar = (...events) =>
  `BEGIN:VCALENDAR\nVERSION:2.0\n${events.map((each) => `BEGIN:VEVENT\nSUMMARY:Off\n${each.replaceAll(' ', '\n')}\nEND:VEVENT\n`).join('')}END:VCALENDAR\n`;
const DEC_24 = 'DTSTART;VALUE=DATE:20261224';

test.each([
  [[DEC_24], '2026-12-24'],
  [[`${DEC_24}\t\rCLASS:PUBLIC`], '2026-12-24'],
  [['DTSTART;VALUE=DATE:20240229 RRULE:FREQ=YEARLY;UNTIL=20281231'], '2024-02-29 2028-02-29'],
  [[`${DEC_24} DTEND;VALUE=DATE:20261224`], '2026-12-24'],
  [[`${DEC_24} DTEND;VALUE=DATE:20261227`], '2026-12-24 2026-12-25 2026-12-26'],
  [[`${DEC_24} DURATION:P2D RRULE:FREQ=YEARLY;COUNT=2`], '2026-12-24 2026-12-25 2027-12-24 2027-12-25'],
  [
    ['DTSTART;VALUE=DATE:20261126 RRULE:FREQ=YEARLY;BYMONTH=11;BYDAY=4TH;UNTIL=20281231 EXDATE;VALUE=DATE:20271125'],
    '2026-11-26 2028-11-23',
  ],
  [[`${DEC_24} RDATE;VALUE=DATE:20270105`], '2026-12-24 2027-01-05'],
  [
    [
      `UID:a ${DEC_24} RRULE:FREQ=YEARLY;COUNT=2`,
      'UID:a RECURRENCE-ID;VALUE=DATE:20271224 DTSTART;VALUE=DATE:20271227',
      'UID:b DTSTART;VALUE=DATE:20271224 RRULE:FREQ=DAILY;COUNT=1',
    ],
    '2026-12-24 2027-12-27 2027-12-24',
  ],
  [
    [DEC_24, 'DTSTART;VALUE=DATE:20261225 STATUS:CANCELLED', 'DTSTART:20261231T130000 DTEND:20261231T180000'],
    '2026-12-24',
  ],
  [['DTSTART;TZID=Asia/Seoul:20261224T000000 DTEND;TZID=Asia/Seoul:20261225T235900'], '2026-12-24 2026-12-25'],
])('iCalendar: %j', (events, days) => expect(datesIn(calendar(...events)).join(' ')).toBe(days));

test('an event that repeats for ever is listed for years to come, and a long shutdown is days off', () => {
  const year = new Date().getUTCFullYear() + 5;
  expect(datesIn(calendar('DTSTART;VALUE=DATE:20001225 RRULE:FREQ=YEARLY'))).toContain(`${year}-12-25`);
  expect(datesIn(eachDay(60, (day) => `${day},${day.endsWith('01') ? 'Holiday' : 'Shutdown'}`))).toHaveLength(60);
  expect(datesIn(eachDay(730, (day, weekend) => (weekend ? day : '')))).toHaveLength(208);
});

test.each([
  [
    `day,kind\n${eachDay(365, (day, weekend) => `${day},${weekend ? 2 : 0}`)}`,
    /lists every day.* by "kind" \("0", "2"\)/,
  ],
  [eachDay(31, (day, weekend) => `${day},${weekend ? 'off' : ''}`), /lists every day.* by column 2/],
  ['date,isOffDay\n2026-02-14,false\n2026-02-17,true\n', /working days too.* by "isOffDay"/],
  [eachDay(365, (day, weekend) => (weekend ? '' : day)), /seems to hold working days/],
  ['2026-03-01,"Spring\n2026-05-01,May\n2026-12-25,Christmas"\n', /csv:3: A quoted cell holds other rows/],
  ['2026-03-01,"Spring\n2026-12-25\n', /quote is left open/],
  ['id,date\n1,12/01/2026\n', /csv:2: .*ambiguous/],
  ['2026-12-24,26\n', /more than one date/],
  ['2026년 2월 16일~18일\n', /more than one date/],
  [calendar(`${DEC_24} RRULE:FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30`), /rule that is not supported/],
  [calendar(`${DEC_24} RRULE:RSCALE=CHINESE;FREQ=YEARLY`), /rule that is not supported/],
  [calendar(), /no all-day event/],
  [calendar(DEC_24).replace('END:VCALENDAR', ''), /cannot be read as a calendar/],
  [calendar('DTSTART:20261223T150000Z DTEND:20261224T150000Z'), /which days it means is not known/],
  [calendar(`${DEC_24} RRULE:FREQ=DAILY`), /seems to hold working days/],
  ['2026-03-01\n12/01/2026\n', /csv:2: .*ambiguous/],
  ['12/01/2026\n2026-03-01\n', /csv:1: .*ambiguous/],
  ['2026-02-30\n', /csv:1: .*not on the calendar/],
  ['2026-03-01, 2026-03-02\n', /csv:1: .*more than one date/],
  ['2026-12-24 to 26\n', /more than one date/],
  ['2026-03-01\nChristmas\n', /csv:2: "Christmas" is not a weekday or a date/],
  ['Christmas\nEaster\n', /holds no date/],
  ['', /holds no date/],
  ['Dec 24\n2026-12-25\n', /csv:1: /],
  [Buffer.from('2026-03-01\n', 'utf16le'), /not UTF-8/],
  ['2026-03-01\n'.repeat(30_000), /over the limit of 256 KiB/],
])('a file of dates is refused: %#', (content, why) => expect(() => datesIn(content)).toThrow(why));

test('a file of dates is read again when it changes, and nothing is planned while it is gone', () => {
  const log = parseConfig(
    '{"version":1,"connections":{"db":{"url":"postgres://u@localhost/d"}},"logs":{"l":{"connection":"db","sessions":{"A":{"every":"1d","except":"./off"}}}}}',
    join(folder, 'tidemark.json'),
  ).logs.l;
  const weekdays = () => configuredPeriodGrid(resolveSessionSettings(log, 'A', folder)).except.weekdays;
  expect(weekdays).toThrow('which "except" names, cannot be read');
  writeFileSync(join(folder, 'off'), 'sat\n');
  expect(weekdays()).toEqual([5]);
  writeFileSync(join(folder, 'off'), 'sat\nsun\n');
  expect(weekdays()).toEqual([5, 6]);
});

test.each([
  [{ except: ['sat', 'sundy'] }, '"sundy" is not a weekday or a date'],
  [{ every: '1w', except: 'mon' }, 'would never be due'],
  [{ every: 'run', offset: '1h' }, 'needs a period in "every"'],
])('%j is refused', (session, why) => expect(() => settingsOf(session)).toThrow(why));

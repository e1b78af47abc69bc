import fc from 'fast-check';
import { expect, test } from 'vitest';
import { latestLoadableTime } from '../../src/core/time/clock';
import { addSeconds, secondsBetween, utcToWallTime } from '../../src/core/time/time';
import {
  maxSecondsBehindClock,
  provesSameZoneAsClock,
  clocksInPossibleZones,
  collectZoneEvidence,
  zonesFitting,
} from '../../src/core/time/zone';

const UTC = '2026-01-14 12:05:00';
const clockIn = (zone: string) => ({ utc: UTC, now: utcToWallTime(UTC, zone), zone });

test.each([
  [[], ['UTC', 'America/Denver']],
  [['2026-01-14 11:00:00'], ['UTC']],
  [['2026-01-14 20:55:00'], ['Asia/Seoul', 'Asia/Tokyo', 'Australia/Brisbane', 'Australia/Adelaide']],
  // Past in no zone.
  [['2026-01-15 09:00:00'], ['UTC', 'America/Denver']],
])('for the times %j, the zones %j are offered', (stamps, zones) => {
  const clock = clockIn('UTC');
  expect(zonesFitting(collectZoneEvidence(clock, stamps), clock, ['UTC', 'America/Denver'])).toEqual(zones);
});

test.each([
  ['UTC', [], 12 * 3600],
  ['UTC', ['2026-01-14 12:04:00'], 0],
  ['UTC', ['2026-01-14 11:30:00'], 0],
  ['UTC', ['2026-01-14 07:04:00'], 5 * 3600],
  // A clock that is a few minutes fast is not taken for the next zone's.
  ['UTC', ['2026-01-14 07:09:00'], 5 * 3600],
  ['Asia/Seoul', ['2026-01-14 12:04:00'], 9 * 3600],
  ['Asia/Seoul', ['2025-01-01 00:00:00'], 21 * 3600],
])('on a database in %s, the times %j allow a lag of %d s', (zone, stamps, lag) => {
  expect(maxSecondsBehindClock(collectZoneEvidence(clockIn(zone), stamps), clockIn(zone))).toBe(lag);
});

test('a run in the future disproves the zone, and a bound in the future does not', () => {
  const [clock, future] = [clockIn('UTC'), '2026-01-14 21:00:00'];
  expect(provesSameZoneAsClock(collectZoneEvidence(clock, [UTC, future]), clock)).toBe(false);
  expect(provesSameZoneAsClock(collectZoneEvidence(clock, [UTC], [future]), clock)).toBe(true);
});

test("the lag never puts the writer's clock later than it is", () => {
  const zone = fc.constantFrom(
    'UTC',
    'Asia/Seoul',
    'America/New_York',
    'Asia/Kathmandu',
    'America/St_Johns',
    'Pacific/Honolulu',
  );
  const property = fc.property(zone, zone, fc.nat(200_000), (database, writer, age) => {
    const [clock, now] = [clockIn(database), utcToWallTime(UTC, writer)];
    const lag = maxSecondsBehindClock(collectZoneEvidence(clock, [addSeconds(now, -age)]), clock);
    expect(secondsBetween(addSeconds(clock.now, -lag), now)).toBeGreaterThanOrEqual(0);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a clock that names no zone is not past an hour that may yet repeat', () => {
  const reached = (now: string) =>
    clocksInPossibleZones({ now, utc: '2026-11-01 05:30:00' })
      .map((each) => latestLoadableTime(each, 0, undefined))
      .toSorted()[0];
  expect(reached('2026-11-01 01:30:00')).toBe('2026-11-01 01:00:00');
  expect(reached('2026-11-01 14:30:00')).toBe('2026-11-01 14:30:00');
});

// Formats times, states and session names for the timeline.
import { DAY, describeDuration } from '../../core/time/duration';
import type { DisplayState } from '../../core/health/states';
import { fromEpochSeconds, weekdayOf } from '../../core/time/time';
import type { TimeRange } from '../messages';

const SHORT_MONTH_NAMES = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export const formatYear = (time: number): string => fromEpochSeconds(time).slice(0, 4);
export const formatMonth = (time: number): string =>
  SHORT_MONTH_NAMES[Number(fromEpochSeconds(time).slice(5, 7)) - 1] ?? '';
export const formatDayAndMonth = (time: number): string =>
  `${Number(fromEpochSeconds(time).slice(8, 10))} ${formatMonth(time)}`;
export const formatWeekdayAndDate = (time: number): string =>
  `${weekdayOf(fromEpochSeconds(time))} ${formatDayAndMonth(time)}`;

const STATE_LABELS: Record<DisplayState, string> = {
  empty: 'No runs yet',
  idle: 'Idle',
  inactive: 'Inactive',
  reading: 'Reading',
  healthy: 'Healthy',
  late: 'Late',
  done: 'Done',
  unlogged: 'Done by Tidemark, not in the log',
  skipped: 'Skipped',
  due: 'Due',
  waiting: 'Waiting',
  stale: 'Stale',
  overlaps: 'Overlaps',
  differs: 'Differs',
  unknown: 'Unknown',
  missing: 'Missing',
  failed: 'Failed',
  running: 'Running',
  stuck: 'Stuck',
};

export const formatState = (state: DisplayState): string => STATE_LABELS[state];

/** Formats a time of day as "14:05", or as "14:05:30" if the seconds are not zero. */
export const formatTimeOfDay = (time: number): string => fromEpochSeconds(time).slice(11).replace(/:00$/, '');

export const formatDateTime = (time: number): string =>
  `${fromEpochSeconds(time).slice(0, 10)} ${formatTimeOfDay(time)}`;

export function formatTimeRange({ start, end }: TimeRange): string {
  const sameDay = Math.floor(start / DAY) === Math.floor(end / DAY);
  return `${formatDateTime(start)} – ${sameDay ? formatTimeOfDay(end) : formatDateTime(end)}`;
}

export function formatSignedDuration(seconds: number): string {
  return `${seconds < 0 ? '−' : '+'}${describeDuration(Math.abs(seconds))}`;
}

/**
 * How many columns of a long name stay visible after the ellipsis, since session names often differ only at the end.
 */
const MAX_NAME_TAIL_COLUMNS = 8;

export function splitNameForEllipsis(name: string): [head: string, tail: string] {
  const letters = Array.from(new Intl.Segmenter().segment(name), ({ segment }) => segment);
  const widths = letters.map((letter): number => (letter < '\u1100' ? 1 : 2));
  const from = widths.findIndex((_, index) => widths.slice(index).reduce((a, b) => a + b) <= MAX_NAME_TAIL_COLUMNS);
  return from < MAX_NAME_TAIL_COLUMNS / 2
    ? [name, '']
    : [letters.slice(0, from).join(''), letters.slice(from).join('')];
}

// How the timeline spells times and states.
import { DAY, describeDuration } from '../../core/duration';
import { fromSeconds, weekdayOf } from '../../core/time';
import type { Range, State } from '../messages';

const MONTHS = ['Jan', 'Feb', 'Mar', 'Apr', 'May', 'Jun', 'Jul', 'Aug', 'Sep', 'Oct', 'Nov', 'Dec'];

export const yearOf = (time: number): string => fromSeconds(time).slice(0, 4);
export const monthOf = (time: number): string => MONTHS[Number(fromSeconds(time).slice(5, 7)) - 1] ?? '';
export const dayAndMonth = (time: number): string => `${Number(fromSeconds(time).slice(8, 10))} ${monthOf(time)}`;
export const spellDay = (time: number): string => `${weekdayOf(fromSeconds(time))} ${dayAndMonth(time)}`;
export const spellState = (state: State): string => state.charAt(0).toUpperCase() + state.slice(1);

/** Seconds are spelled only where there are some. */
export const spellClock = (time: number): string => fromSeconds(time).slice(11).replace(/:00$/, '');

export const spellMoment = (time: number): string => `${fromSeconds(time).slice(0, 10)} ${spellClock(time)}`;

export function spellRange({ start, end }: Range): string {
  const sameDay = Math.floor(start / DAY) === Math.floor(end / DAY);
  return `${spellMoment(start)} – ${sameDay ? spellClock(end) : spellMoment(end)}`;
}

export function spellAdded(seconds: number): string {
  return `${seconds < 0 ? '−' : '+'}${describeDuration(Math.abs(seconds))}`;
}

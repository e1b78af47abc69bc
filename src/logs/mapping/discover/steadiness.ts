// Measures how evenly the rows of a group follow each other.
import { gapsBetween } from '../../../core/collections';
import { type TimeColumn } from './columns';

/** The gap that takes up much of the time, so that the short gaps within a burst of rows do not pass for the usual. */
export function usualGapOf(gaps: number[]): number {
  const total = gaps.reduce((sum, gap) => sum + gap, 0);
  let covered = 0;
  return gaps.toSorted((a, b) => a - b).find((gap) => (covered += gap) * 3 >= total) ?? 0;
}

export const gapsOfRows = (rows: number[], { seconds }: TimeColumn): number[] =>
  gapsBetween(rows.flatMap((row) => seconds[row] ?? []).toSorted((a, b) => a - b));

/** The share of rows that follow the one before in their group at that group's usual interval, give or take a fifth. */
export function measureSteadiness(groups: number[][], time: TimeColumn): number {
  let [steady, all] = [0, 0];
  for (const group of groups) {
    const gaps = gapsOfRows(group, time);
    const usual = usualGapOf(gaps);
    all += Math.max(gaps.length, 1);
    if (gaps.length > 1 && usual > 0) steady += gaps.filter((gap) => Math.abs(gap - usual) <= usual / 5).length;
  }
  return steady / (all || 1);
}

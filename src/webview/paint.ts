// What each state looks like. Height, fill and sign tell them apart, so that colour is never the only clue.
import { html, svg } from './dom';
import type { Mark } from './layout/marks';
import type { Tick } from './layout/ticks';
import { clamp } from './layout/view';
import { spellState } from './layout/words';
import type { State } from './messages';

export const LANE_HEIGHT = 38;

/** Failed reaches higher and missing lower than all else, so that neither is hidden when they share a pixel. */
const BANDS: Record<State, [top: number, bottom: number]> = {
  done: [13, 25],
  skipped: [17, 21],
  due: [13, 25],
  unknown: [13, 25],
  missing: [13, 28],
  failed: [10, 25],
  running: [13, 25],
  stuck: [12, 26],
};

/** Each is drawn from the middle of its mark. */
const SIGNS: Partial<Record<State, (x: number) => string>> = {
  failed: (x) => `M${x - 2.5} 2.5l5 5m0-5l-5 5`,
  stuck: (x) => `M${x - 1.5} 3.5v6m3-6v6`,
  running: (x) => `M${x - 2} 4.5l4 2.5l-4 2.5z`,
  missing: (x) => `M${x} 30.5a2.3 2.3 0 1 0 .01 0`,
  unknown: (x) => `M${x - 2} 4.5c0-3 6-2 2 2m0 3v.5`,
};
const SIGN_ROOM = 9;
const LETTER_WIDTH = 7;
const OUTLINED: State[] = ['missing', 'due', 'unknown'];

export function paintMarks(state: State, marks: readonly Mark[], width: number): SVGElement[] {
  const [top, bottom] = BANDS[state];
  // An outline is sharp only on the middle of a pixel.
  const inset = OUTLINED.includes(state) ? 0.5 : 0;
  const boxes = marks.map(
    ({ left, right }) => `M${left + inset} ${top + inset}H${right - inset}V${bottom - inset}H${left + inset}z`,
  );
  const body = svg('path', { class: `mark ${state}`, d: boxes.join('') });
  const sign = SIGNS[state];
  if (!sign) return [body];
  const places: number[] = [];
  for (const { left, right } of marks) {
    const x = (clamp(left, 0, width) + clamp(right, 0, width)) / 2;
    if (x - (places.at(-1) ?? -Infinity) >= SIGN_ROOM) places.push(x);
  }
  return [body, svg('path', { class: `sign ${state}`, d: places.map(sign).join('') })];
}

export function paintWatermark(x: number): SVGElement {
  return svg('path', { class: 'watermark', d: `M${x - 1} 10h2v19l3 5h-8l3-5z` });
}

export function paintBox(name: string, { left, right }: Mark, top: number, bottom: number): SVGElement {
  return svg('rect', { class: name, x: left, y: top, width: right - left, height: bottom - top });
}

export function paintLines(name: string, places: readonly number[], top: number, bottom: number): SVGElement {
  return svg('path', { class: name, d: places.map((x) => `M${Math.round(x) + 0.5} ${top}V${bottom}`).join('') });
}

/** A label that the right edge would cut is left out. */
export function paintTicks(ticks: readonly Tick[], width: number, top: number, bottom: number): SVGElement[] {
  return ticks.flatMap(({ x, label, major }) => [
    paintLines('rule', [x], top, bottom),
    ...(x + 5 + label.length * LETTER_WIDTH > width
      ? []
      : [svg('text', { x: Math.round(x) + 5, y: bottom - 7, class: major ? 'major' : undefined }, label)]),
  ]);
}

export function swatch(...parts: SVGElement[]): SVGElement {
  return svg('svg', { class: 'swatch', viewBox: `0 0 16 ${LANE_HEIGHT}`, 'aria-hidden': true }, ...parts);
}

export const stateSwatch = (state: State): SVGElement => swatch(...paintMarks(state, [{ left: 1, right: 15 }], 16));
export const legendItem = (picture: SVGElement, label: string): HTMLElement => html('li', {}, picture, label);
export const stateLegend = (state: State): HTMLElement => legendItem(stateSwatch(state), spellState(state));

/** The fills that the style sheet refers to. */
export function patterns(): SVGElement {
  const pattern = (id: string, turn: number) =>
    svg(
      'pattern',
      { id, width: 5, height: 5, patternUnits: 'userSpaceOnUse', patternTransform: `rotate(${turn})` },
      svg('rect', { class: 'ground', width: 5, height: 5 }),
      svg('rect', { class: 'stripe', width: 1.6, height: 5 }),
    );
  const all = [pattern('hatch-missing', 45), pattern('hatch-stuck', -45), pattern('hatch-over', 45)];
  return svg('svg', { class: 'patterns', 'aria-hidden': true }, svg('defs', {}, ...all));
}

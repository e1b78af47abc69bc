import { fill, html } from './dom';
import { clamp } from './layout/view';

export interface Tip {
  picture?: SVGElement;
  heading: string;
  subject: string;
  /** A fact without a value is left out. */
  facts: [name: string, value: string | false | undefined][];
  message?: string;
  hint?: string;
}

/** What a tip points at, in the page's coordinates. */
export interface Anchor {
  x: number;
  top: number;
  bottom: number;
}

const EDGE = 8;

/** A live region, so that a screen reader says what the keyboard's cursor stands on. */
export const tooltip = html('div', { class: 'tooltip', role: 'status' });

export function showTip({ picture, heading, subject, facts, message, hint }: Tip, { x, top, bottom }: Anchor): void {
  fill(
    tooltip,
    html('header', {}, picture, html('strong', {}, heading), ' ', html('span', {}, subject)),
    html('dl', {}, ...facts.flatMap(([name, value]) => (value ? [html('dt', {}, name), html('dd', {}, value)] : []))),
    Boolean(message) && html('p', { class: 'message' }, message),
    Boolean(hint) && html('p', { class: 'hint' }, hint),
  );
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const left = clamp(x - width / 2, EDGE, Math.max(EDGE, innerWidth - width - EDGE));
  const y = bottom + height + EDGE > innerHeight ? Math.max(0, top - height) : bottom;
  tooltip.style.transform = `translate(${Math.round(left)}px, ${Math.round(y)}px)`;
}

export function hideTip(): void {
  if (tooltip.hasChildNodes()) fill(tooltip);
}

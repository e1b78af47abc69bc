// The label, colour and shape that show each state of a session or a window, in both the tree view and the timeline.
import { formatNumber } from '../messages/text';

/** Ids of the editor theme's colours. */
export const THEME_COLOR_BY_TONE = {
  bad: 'charts.red',
  doubtful: 'charts.yellow',
  good: 'charts.green',
  active: 'charts.blue',
  quiet: 'descriptionForeground',
} as const;
export type ColorTone = keyof typeof THEME_COLOR_BY_TONE;

export type WindowShape = 'plain' | 'thin' | 'hollow' | 'dotted' | 'box' | 'hatched' | 'tall' | 'striped';
export type WindowSymbol = 'cross' | 'pause' | 'play' | 'ring' | 'question' | 'unequal' | 'plus';

export interface StateStyle {
  word: string;
  tone: ColorTone;
  /** The name of a VS Code icon (a codicon). */
  icon: string;
  /** How the timeline draws a window in this state. Absent for states that only whole sessions have. */
  body?: WindowShape;
  sign?: WindowSymbol;
}

/**
 * How each state is shown. For colour-blind users, no two states differ by colour alone. Where windows share a pixel of
 * the timeline, a state later in this list is painted on top.
 */
export const STATE_STYLES = {
  empty: { word: 'no runs yet', tone: 'quiet', icon: 'dash' },
  idle: { word: 'idle', tone: 'quiet', icon: 'dash' },
  inactive: { word: 'inactive', tone: 'quiet', icon: 'circle-slash' },
  reading: { word: 'reading', tone: 'quiet', icon: 'loading~spin' },
  healthy: { word: 'healthy', tone: 'good', icon: 'pass' },
  late: { word: 'late', tone: 'doubtful', icon: 'history' },
  done: { word: 'done', tone: 'good', icon: 'check', body: 'plain' },
  unlogged: { word: 'done by Tidemark, not in the log', tone: 'good', icon: 'check', body: 'hollow' },
  skipped: { word: 'skipped', tone: 'quiet', icon: 'debug-step-over', body: 'thin' },
  due: { word: 'due', tone: 'quiet', icon: 'clock', body: 'dotted' },
  waiting: { word: 'waiting', tone: 'quiet', icon: 'debug-line-by-line', body: 'box' },
  stale: { word: 'stale', tone: 'doubtful', icon: 'sync-ignored', body: 'hatched' },
  overlaps: { word: 'overlaps', tone: 'doubtful', icon: 'layers', body: 'striped', sign: 'plus' },
  differs: { word: 'differs', tone: 'doubtful', icon: 'diff', body: 'tall', sign: 'unequal' },
  unknown: { word: 'unknown', tone: 'doubtful', icon: 'question', body: 'box', sign: 'question' },
  missing: { word: 'missing', tone: 'doubtful', icon: 'circle-large-outline', body: 'hatched', sign: 'ring' },
  failed: { word: 'failed', tone: 'bad', icon: 'error', body: 'tall', sign: 'cross' },
  running: { word: 'running', tone: 'active', icon: 'sync~spin', body: 'tall', sign: 'play' },
  stuck: { word: 'stuck', tone: 'bad', icon: 'debug-pause', body: 'striped', sign: 'pause' },
} as const satisfies Record<string, StateStyle>;

export type DisplayState = keyof typeof STATE_STYLES;
export const STATE_NAMES = Object.keys(STATE_STYLES) as DisplayState[];

export const styleOfState = (state: DisplayState): StateStyle => STATE_STYLES[state];
export const isDisplayState = (name: string): name is DisplayState => Object.hasOwn(STATE_STYLES, name);
export const isTroubleState = (state: DisplayState): boolean => ['bad', 'doubtful'].includes(STATE_STYLES[state].tone);

export const formatStateCount = (count: number, state: DisplayState): string =>
  `${formatNumber(count)} ${STATE_STYLES[state].word}`;

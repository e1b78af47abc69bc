import type { LogTableMapping } from '../mapping/fields';
import { cutoffLogShape } from './cutoffs';
import { periodLogShape } from './periods';
import { watermarkLogShape } from './watermark';
import { plainRunLogShape } from './runs';
import type { LogShape } from './shape';
import { windowLogShape } from './windows';

const LOG_SHAPES: LogShape[] = [watermarkLogShape, periodLogShape, windowLogShape, cutoffLogShape, plainRunLogShape];

/** Tells the kind of a log from its mapped columns. With no window, period or watermark, it is a log of plain runs. */
export function detectLogShape(columns: LogTableMapping['columns']): LogShape {
  return LOG_SHAPES.find(({ mappedBy }) => mappedBy.some((field) => columns[field])) ?? plainRunLogShape;
}

import * as z from 'zod';
import { errorMessageOf } from '../core/messages/errors';
import { partsWithoutDaysOff, parseEverySetting } from '../core/time/grid';
import { parseTime } from '../core/time/time';
import { collectDaysOff, parseDayOffItem } from './except';
import { jobSchema, rerunJobSchema } from './job-schema';
import {
  columnFormatSchema,
  durationSchema,
  lateAfterSchema,
  nonBlankStringSchema,
  positiveDurationSchema,
  zodMessageOptions,
  timeZoneSchema,
  type ConfigMessageBuilder,
} from './schema-parts';

/** A string schema that converts with `parse`. An error that `parse` throws becomes the validation message. */
function throwingParserSchema<T>(parse: (text: string) => T) {
  return z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      context.addIssue(errorMessageOf(error));
      return z.NEVER;
    }
  });
}

const [timeSchema, periodSchema, dayOffSchema] = [
  throwingParserSchema(parseTime),
  throwingParserSchema(parseEverySetting),
  throwingParserSchema(parseDayOffItem),
];

const verifyTableSchema = z.strictObject({
  connection: nonBlankStringSchema.optional().describe("Default: the log's connection."),
  table: nonBlankStringSchema,
  column: nonBlankStringSchema.describe('The date or timestamp column that places a row in a window.'),
  timeZone: timeZoneSchema.optional().describe('The zone in which to read a column that has one.'),
  format: columnFormatSchema.optional(),
});

export const sessionSchema = z.strictObject({
  every: periodSchema
    .optional()
    .describe('The period: a divisor of a day, "1d", "1w", "1mo", "3mo", "6mo", "1y", a cron expression, or "run".'),
  except: z
    .union([z.array(dayOffSchema), dayOffSchema])
    .optional()
    .describe('Weekdays ("sat"), dates, or files of dates. Periods that start on them are never due or missing.'),
  offset: durationSchema
    .refine(
      (seconds) => Number.isInteger(seconds) && seconds < 28 * 86_400,
      zodMessageOptions((key) => `${key} must be whole seconds, and less than 28d.`),
    )
    .optional()
    .describe('Shifts the grid: "1d" with "6h" runs from 06:00 to 06:00.'),
  periodsPerRun: z.int().min(1).max(10_000).optional().describe('Periods in one window of a catch-up. Default: 1.'),
  settle: durationSchema
    .optional()
    .describe(
      "How long after its end a window is due. Default: once the source's open transactions have ended, or 5m where they do not show.",
    ),
  firstStart: timeSchema.optional().describe('Where a session with no rows begins.'),
  timeout: positiveDurationSchema.optional().describe('The longest that one window may take. Default: 24h.'),
  lateAfter: lateAfterSchema
    .optional()
    .describe('How much may be due before the session is late, or "never" if it runs on demand. Default: two periods.'),
  stuckAfter: durationSchema
    .optional()
    .describe("The age at which another program's run is stuck. Default: the log's."),
  muted: z.boolean().optional().describe('Hide the session, and leave it out of checks and of actions on all.'),
  after: z
    .array(
      z.union([nonBlankStringSchema, z.strictObject({ log: nonBlankStringSchema, session: nonBlankStringSchema })]),
    )
    .optional()
    .describe('The sessions that must have loaded a span before this one does. A plain name is in the same log.'),
  retries: z.int().min(0).max(20).optional().describe('How often a failed window is tried again at once. Default: 0.'),
  retryAfter: durationSchema
    .refine(
      (seconds) => seconds <= 3600,
      zodMessageOptions((key) => `${key} must be at most 1h.`),
    )
    .optional()
    .describe('The pause before each retry. Default: 30s.'),
  job: jobSchema.optional().describe('What loads a window.'),
  rerunJob: rerunJobSchema.optional().describe('What loads a chosen window, where "job" logs itself.'),
  verify: z
    .strictObject({ source: verifyTableSchema, target: verifyTableSchema })
    .optional()
    .describe('The two tables whose rows Verify counts per window.'),
});

export type SessionConfig = z.output<typeof sessionSchema>;
export type VerifyTableConfig = z.output<typeof verifyTableSchema>;

/**
 * The calendar repeats its weekdays every 28 years, so a schedule with no due period in this range will never have one.
 */
const WEEKDAY_CYCLE_28_YEARS = { start: '2001-01-01 00:00:00', end: '2029-01-01 00:00:00' };

/** Finds contradictions among a session's "every", "offset" and "except" settings. */
export function findScheduleProblems({ every, offset = 0, except = [] }: SessionConfig): ConfigMessageBuilder[] {
  const grid = every === undefined || every === 'run' ? undefined : { period: every, offset };
  if (offset && !grid) return [(key) => `${key} has an "offset", which needs a period in "every".`];
  const { weekdays } = collectDaysOff([except].flat());
  const calendar = grid && { ...grid, except: { weekdays, dates: [] } };
  const never =
    weekdays.length === 7 ||
    (weekdays.length > 0 && partsWithoutDaysOff(WEEKDAY_CYCLE_28_YEARS, calendar).length === 0);
  return never
    ? [
        (key) =>
          `${key} would never be due, because "except" lists every weekday on which its periods start. Take one out.`,
      ]
    : [];
}

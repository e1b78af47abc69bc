import * as z from 'zod';
import { nonBlankStringSchema, timeFormatSchema as format } from './schema-parts';

const columnMappingSchema = z
  .union([
    nonBlankStringSchema,
    z.strictObject({
      name: nonBlankStringSchema,
      type: z
        .enum(['text', 'date', 'timestamp', 'timestamptz'])
        .optional()
        .describe('The type of a time column. Default: as the database describes it.'),
      format: format.optional().describe('How a text column spells times, such as "yyyyMMddHHmmss".'),
    }),
    z.null(),
  ])
  .optional();

const columnMappingsSchema = z.strictObject({
  session: columnMappingSchema.describe("The session's name. With null, the whole table is one session."),
  title: columnMappingSchema.describe('A readable name, shown beside the session.'),
  runId: columnMappingSchema.describe("The run's number."),
  start: columnMappingSchema.describe("The window's start. With null, runs have no window."),
  end: columnMappingSchema.describe(
    `The window's end. Without "start", a run loads from the last good run's end to its own.`,
  ),
  period: columnMappingSchema.describe(
    'A time inside the period that the run loads, such as a business date. In place of "start".',
  ),
  watermark: columnMappingSchema.describe(
    'The time up to which the session is loaded, where the table has one row for each.',
  ),
  startedAt: columnMappingSchema.describe('When the run started.'),
  endedAt: columnMappingSchema.describe('When the run ended.'),
  status: columnMappingSchema.describe('The status code. Without one, each row that has ended is a success.'),
  errors: columnMappingSchema.describe(
    'A second sign of failure, such as an exit code or an error count. A done run that has one is in doubt.',
  ),
  message: columnMappingSchema.describe("The run's message."),
  rows: columnMappingSchema.describe('How many rows the run loaded.'),
  schedule: columnMappingSchema.describe("The job's cron expression, in a log whose runs have no window."),
  scheduleZone: columnMappingSchema.describe("The zone of that expression. Default: the log's."),
});

const statusCodeSchema = z
  .union([nonBlankStringSchema, z.number(), z.boolean()])
  .transform((value) => String(value).trim());
const statusCodeListSchema = z.array(statusCodeSchema).optional();

const statusMappingSchema = z.strictObject({
  running: statusCodeListSchema.describe('Codes of a run in progress. The first is written.'),
  done: statusCodeListSchema.describe('Codes of a run that succeeded. The first is written.'),
  failed: statusCodeListSchema.describe('Codes of a run that failed.'),
  idle: statusCodeListSchema.describe('Codes of a row that has not run.'),
  otherwise: z
    .enum(['done', 'failed', 'running', 'idle'])
    .optional()
    .describe('The state of every code that is not listed, such as any exit code but 0.'),
});

export const LAYOUT_NAMES = [
  'etl-job-log',
  'event-log',
  'watermark',
  'airflow',
  'kettle',
  'talend',
  'spring-batch',
  'pg-cron',
  'oracle-scheduler',
  'custom',
] as const;

/** The config keys that say where a log's rows are, how to read them, and whether Tidemark may write them. */
export const logMappingSchemaFields = {
  layout: z.enum(LAYOUT_NAMES).optional().describe('The preset that the other keys override. Default: etl-job-log.'),
  table: nonBlankStringSchema.optional().describe("The log table or view. Default: the layout's."),
  runsTable: nonBlankStringSchema.optional().describe("An event log's table of past runs."),
  select: nonBlankStringSchema
    .optional()
    .describe('A SELECT to read in place of a table. Such a log is never written.'),
  parameter: z
    .union([
      nonBlankStringSchema,
      z.strictObject({ name: nonBlankStringSchema, format: format.describe('How its value spells a time.') }),
    ])
    .optional()
    .describe('Spring Batch: the job parameter that names the period of a run. Default format: yyyy-MM-dd.'),
  columns: columnMappingsSchema.optional().describe("Columns that differ from the layout's."),
  status: statusMappingSchema.optional().describe('What the status codes mean.'),
  writes: z
    .enum(['guard', 'rows', 'never'])
    .optional()
    .describe(
      `What Tidemark may do to the log. With "guard", it holds the scheduler back with a running row of its own while it writes. With "rows", it writes the rows that your own job would. With "never", it does not write the log.`,
    ),
  bounds: z
    .enum(['[)', '(]'])
    .optional()
    .describe(
      'Which end a window holds: "[)" its start, or "(]" its end. On a date, "(]" is the last day that is loaded.',
    ),
  inclusiveEnds: z
    .enum(['1us', '1ms', '1s', '1d'])
    .optional()
    .describe('The step between the end of one window and the start of the next, where ends are inclusive.'),
};

export type ColumnsConfig = z.output<typeof columnMappingsSchema>;
export type LayoutName = (typeof LAYOUT_NAMES)[number];

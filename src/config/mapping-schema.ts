import * as z from 'zod';
import { t } from '../core/messages/l10n';
import { nonBlankStringSchema, timeFormatSchema as format } from './schema-parts';

const columnSettingsSchema = z.strictObject({
  name: nonBlankStringSchema,
  type: z
    .enum(['text', 'date', 'timestamp', 'timestamptz'])
    .optional()
    .describe(t('The type of a time column. Default: as the database describes it.')),
  format: format.optional().describe(t('How a text column spells times, such as "yyyyMMddHHmmss".')),
});

const columnMappingSchema = z.union([nonBlankStringSchema, columnSettingsSchema, z.null()]).optional();

const periodSettingsSchema = columnSettingsSchema.extend({
  nullable: z
    .boolean()
    .optional()
    .describe(t('Whether a run may have no period. A session with none is shown as runs.')),
});

const statusCodeSchema = z
  .union([nonBlankStringSchema, z.number(), z.boolean()])
  .transform((value) => String(value).trim());
const statusCodeListSchema = z.array(statusCodeSchema).optional();

const errorsSettingsSchema = columnSettingsSchema.extend({
  ok: statusCodeListSchema.describe(t('The codes that tell of no failure. Any other code does.')),
});
const errorsMappingSchema = z.union([nonBlankStringSchema, errorsSettingsSchema, z.null()]).optional();

const columnMappingsSchema = z.strictObject({
  session: columnMappingSchema.describe(t("The session's name. With null, the whole table is one session.")),
  title: columnMappingSchema.describe(t('A readable name, shown beside the session.')),
  file: columnMappingSchema.describe(
    t('The file that the run loads. Only a run of the same file makes up for a failure.'),
  ),
  runId: columnMappingSchema.describe(t("The run's number.")),
  start: columnMappingSchema.describe(t("The window's start. With null, runs have no window.")),
  end: columnMappingSchema.describe(
    t('The window\'s end. Without "start", a run loads from the last good run\'s end to its own.'),
  ),
  period: z
    .union([nonBlankStringSchema, periodSettingsSchema, z.null()])
    .optional()
    .describe(t('A time inside the period that the run loads, such as a business date. In place of "start".')),
  watermark: columnMappingSchema.describe(
    t('The time up to which the session is loaded, where the table has one row for each.'),
  ),
  mode: columnMappingSchema.describe(t("The run's mode or arguments. A dry run's success is in doubt.")),
  startedAt: columnMappingSchema.describe(t('When the run started.')),
  endedAt: columnMappingSchema.describe(t('When the run ended.')),
  status: columnMappingSchema.describe(t('The status code. Without one, each row that has ended is a success.')),
  errors: errorsMappingSchema.describe(
    t('A second sign of failure, such as an exit code or an error count. A done run that has one is in doubt.'),
  ),
  errors2: errorsMappingSchema.describe(t('A further sign of failure, read like "errors".')),
  errors3: errorsMappingSchema.describe(t('A further sign of failure, read like "errors".')),
  message: columnMappingSchema.describe(t("The run's message.")),
  rows: columnMappingSchema.describe(t('How many rows the run loaded.')),
  rowsRead: columnMappingSchema.describe(t('How many rows the run read.')),
  bytes: columnMappingSchema.describe(t('How many bytes the run moved.')),
  schedule: columnMappingSchema.describe(t("The job's cron expression, in a log whose runs have no window.")),
  scheduleZone: columnMappingSchema.describe(t("The zone of that expression. Default: the log's.")),
  interval: columnMappingSchema.describe(t('How often the job is to run, such as "DAILY" or "15 minutes".')),
  nextRunAt: columnMappingSchema.describe(t('When the job is to run next. It is late once that has passed.')),
  enabled: columnMappingSchema.describe(
    t('A flag that is unset for a job that is switched off. Such a job is never late.'),
  ),
  disabled: columnMappingSchema.describe(
    t('A flag that is set for a job that is switched off. Such a job is never late.'),
  ),
});

const statusMappingSchema = z.strictObject({
  running: statusCodeListSchema.describe(t('Codes of a run in progress. The first is written.')),
  done: statusCodeListSchema.describe(t('Codes of a run that succeeded. The first is written.')),
  failed: statusCodeListSchema.describe(t('Codes of a run that failed.')),
  idle: statusCodeListSchema.describe(t('Codes of a row that has not run.')),
  otherwise: z
    .enum(['done', 'failed', 'running', 'idle'])
    .optional()
    .describe(t('The state of every code that is not listed, such as any exit code but 0.')),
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
  layout: z.enum(LAYOUT_NAMES).optional().describe(t('The preset that the other keys override. Default: etl-job-log.')),
  table: nonBlankStringSchema.optional().describe(t("The log table or view. Default: the layout's.")),
  runsTable: nonBlankStringSchema.optional().describe(t("An event log's table of past runs.")),
  select: nonBlankStringSchema
    .optional()
    .describe(t('A SELECT to read in place of a table. Such a log is never written.')),
  parameter: z
    .union([
      nonBlankStringSchema,
      z.strictObject({ name: nonBlankStringSchema, format: format.describe(t('How its value spells a time.')) }),
    ])
    .optional()
    .describe(t('Spring Batch: the job parameter that names the period of a run. Default format: yyyy-MM-dd.')),
  columns: columnMappingsSchema.optional().describe(t("Columns that differ from the layout's.")),
  status: statusMappingSchema.optional().describe(t('What the status codes mean.')),
  writes: z
    .enum(['guard', 'rows', 'never'])
    .optional()
    .describe(
      t(
        'What Tidemark may do to the log. With "guard", it holds the scheduler back with a running row of its own while it writes. With "rows", it writes the rows that your own job would. With "never", it does not write the log.',
      ),
    ),
  bounds: z
    .enum(['[)', '(]'])
    .optional()
    .describe(
      t('Which end a window holds: "[)" its start, or "(]" its end. On a date, "(]" is the last day that is loaded.'),
    ),
  inclusiveEnds: z
    .enum(['1us', '1ms', '1s', '1d'])
    .optional()
    .describe(t('The step between the end of one window and the start of the next, where ends are inclusive.')),
};

export type ColumnsConfig = z.output<typeof columnMappingsSchema>;
export type LayoutName = (typeof LAYOUT_NAMES)[number];

import * as z from 'zod';
import { mayMeanMonths, parseDuration } from '../core/duration';
import { messageOf } from '../core/errors';
import { parsePeriod } from '../core/grid';
import { parseTime } from '../core/time';
import { parseTimeFormat } from '../core/time-format';
import { jobSchema, rerunJobSchema } from './job-schema';
import { command, name, parsed, timeZone } from './schema-parts';

const unlessAmbiguous = (complaint: string) => (text: string) =>
  mayMeanMonths(text)
    ? 'could mean minutes or months. Write minutes with "m", and a month as "1mo" or in days'
    : complaint;

const duration = parsed(
  parseDuration,
  unlessAmbiguous('is not a duration. Write it like "30s", "5m", "1h30m" or "2d"'),
);
const positiveDuration = duration.refine((seconds) => seconds > 0 && seconds <= 24 * 86_400, {
  error: 'must be more than zero, and at most 24d',
});

const time = z.string().transform((text, context) => {
  try {
    return parseTime(text);
  } catch (error) {
    context.addIssue(messageOf(error));
    return z.NEVER;
  }
});

const every = parsed(
  (text) => (text.trim().toLowerCase() === 'run' ? ('run' as const) : parsePeriod(text)),
  unlessAmbiguous(
    'is not a period. Use a divisor of a day of 10s or more (such as "15m" or "1h"), "1d", "1w", "1mo" or "run"',
  ),
);

const connection = z.strictObject({
  url: name.describe('postgres://user@host:5432/database, oracle://user@host:1521/service or a JDBC URL. No password.'),
  user: name.optional().describe('The user, where the URL names none.'),
  passwordEnv: name.optional().describe('The environment variable that holds the password.'),
  production: z.boolean().optional().describe('Show a preview before every write.'),
  readOnly: z.boolean().optional().describe('Offer no write.'),
  queryTimeout: positiveDuration.optional().describe("The deadline of Tidemark's own statements. Default: 60s."),
  tls: z
    .strictObject({
      mode: z.enum(['disable', 'require', 'verify-ca', 'verify-full']).describe('As sslmode in PostgreSQL.'),
      ca: name.optional().describe("A PEM file with the server's certificate authority."),
      cert: name.optional().describe('A PEM file with the client certificate.'),
      key: name.optional().describe("A PEM file with the client certificate's key."),
    })
    .optional()
    .describe('PostgreSQL: encryption of the connection.'),
  configDir: name.optional().describe('Oracle: the folder of tnsnames.ora. Default: TNS_ADMIN.'),
  wallet: name.optional().describe('Oracle: the folder of ewallet.pem.'),
  walletPasswordEnv: name.optional().describe("Oracle: the environment variable that holds the wallet's password."),
});

const column = z
  .union([
    name,
    z.strictObject({
      name,
      type: z
        .enum(['text', 'date', 'timestamp', 'timestamptz'])
        .optional()
        .describe('The type of a time column. Default: as the database describes it.'),
      format: parsed(parseTimeFormat, 'is not a time format. Write it like "yyyy/MM/dd HH:mm:ss"')
        .optional()
        .describe('How a text column spells times, such as "yyyyMMddHHmmss".'),
    }),
    z.null(),
  ])
  .optional();

const columns = z.strictObject({
  session: column.describe("The session's name. With null, the whole table is one session."),
  title: column.describe('A readable name, shown beside the session.'),
  runId: column.describe("The run's number."),
  start: column.describe("The window's start. With null, runs have no window."),
  end: column.describe("The window's end."),
  startedAt: column.describe('When the run started.'),
  endedAt: column.describe('When the run ended.'),
  status: column.describe('The status code.'),
  message: column.describe("The run's message."),
  rows: column.describe('How many rows the run loaded.'),
});

const code = z.union([name, z.number(), z.boolean()]).transform((value) => String(value).trim());
const codes = z.array(code).optional();

const status = z.strictObject({
  running: codes.describe('Codes of a run in progress. The first is written.'),
  done: codes.describe('Codes of a run that succeeded. The first is written.'),
  failed: codes.describe('Codes of a run that failed.'),
  idle: codes.describe('Codes of a row that has not run.'),
});

const verifySide = z.strictObject({
  connection: name.optional().describe("Default: the log's connection."),
  table: name,
  column: name.describe('The date or timestamp column that places a row in a window.'),
  timeZone: timeZone.optional().describe('The zone in which to read a column that has one.'),
});

const session = z.strictObject({
  every: every.optional().describe('The period: a divisor of a day, "1d", "1w", "1mo", or "run".'),
  offset: duration
    .refine((seconds) => Number.isInteger(seconds) && seconds < 28 * 86_400, {
      error: 'must be whole seconds, and less than 28d',
    })
    .optional()
    .describe('Shifts the grid: "1d" with "6h" runs from 06:00 to 06:00.'),
  periodsPerRun: z.int().min(1).max(10_000).optional().describe('Periods in one window of a catch-up. Default: 1.'),
  settle: duration.optional().describe('How long to wait for late commits before a window is due. Default: 0s.'),
  firstStart: time.optional().describe('Where a session with no rows begins.'),
  timeout: positiveDuration.optional().describe('The longest that one window may take. Default: 24h.'),
  lateAfter: duration.optional().describe('How much may be due before the session is late. Default: two periods.'),
  stuckAfter: duration.optional().describe("The age at which another program's run is stuck. Default: the log's."),
  muted: z.boolean().optional().describe('Hide the session, and leave it out of checks and of actions on all.'),
  job: jobSchema.optional().describe('What loads a window.'),
  rerunJob: rerunJobSchema.optional().describe('What loads a chosen window, where "job" logs itself.'),
  verify: z
    .strictObject({ source: verifySide, target: verifySide })
    .optional()
    .describe('The two tables whose rows Verify counts per window.'),
});

export const LAYOUT_NAMES = [
  'etl-job-log',
  'event-log',
  'spring-batch',
  'pg-cron',
  'oracle-scheduler',
  'custom',
] as const;

const log = z.strictObject({
  connection: name.describe('A key of "connections".'),
  layout: z.enum(LAYOUT_NAMES).optional().describe('The preset that the other keys override. Default: etl-job-log.'),
  table: name.optional().describe("The log table or view. Default: the layout's."),
  runsTable: name.optional().describe("An event log's table of past runs."),
  select: name.optional().describe('A SELECT to read in place of a table. Such a log is read-only.'),
  columns: columns.optional().describe("Columns that differ from the layout's."),
  status: status.optional().describe('What the status codes mean.'),
  inclusiveEnds: z
    .enum(['1us', '1ms', '1s', '1d'])
    .optional()
    .describe('The step between the end of one window and the start of the next, where ends are inclusive.'),
  timeZone: timeZone.optional().describe("The zone of the log's times. Default: the database's."),
  grace: duration
    .refine((seconds) => seconds <= 60, { error: 'must be at most 60s' })
    .optional()
    .describe('How long the guard waits for the scheduler. Default: 5s. Use 0s where only Tidemark writes.'),
  stuckAfter: duration.optional().describe("The age at which another program's run is stuck. Default: 1h."),
  history: z
    .union([z.strictObject({ dir: name }), z.strictObject({ table: name })])
    .optional()
    .describe('Where attempts and repairs are kept. Default: the folder .tidemark beside this file.'),
  onFailure: command.optional().describe('A command to run when a job fails. {message} holds the error.'),
  odi: z
    .strictObject({
      connection: name.optional().describe("Default: the log's connection."),
      schema: name.optional().describe('The schema of the work repository.'),
    })
    .optional()
    .describe("Oracle Data Integrator's repository, for its messages and statuses."),
  sessions: z.record(z.string(), session).optional().describe('Settings by session name. A key may hold *.'),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, { error: 'must be 1. A higher version needs a newer Tidemark' }),
  connections: z.record(z.string(), connection).default({}),
  logs: z.record(z.string(), log).default({}),
});

/** tidemark.json as it is written. */
export type ConfigFile = z.input<typeof configSchema>;
export type Settings = z.output<typeof configSchema>;
export type ConnectionConfig = z.output<typeof connection>;
export type LogConfig = z.output<typeof log>;
export type SessionConfig = z.output<typeof session>;
export type ColumnsConfig = z.output<typeof columns>;
export type VerifySide = z.output<typeof verifySide>;
export type LayoutName = (typeof LAYOUT_NAMES)[number];

export function configJsonSchema(): object {
  const schema = z.toJSONSchema(configSchema, { target: 'draft-7', io: 'input' });
  return { ...schema, title: 'Tidemark', allowComments: true, allowTrailingCommas: true };
}

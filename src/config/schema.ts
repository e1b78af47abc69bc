import * as z from 'zod';
import { alertSchema } from './alert-schema';
import { logMappingSchemaFields } from './mapping-schema';
import {
  SSH_HOST_PATTERN,
  commandLineSchema,
  durationSchema,
  lateAfterSchema,
  nonBlankStringSchema,
  positiveDurationSchema,
  zodMessageOptions,
  timeZoneSchema,
} from './schema-parts';
import { sessionSchema } from './session-schema';

const connectionSchema = z.strictObject({
  url: nonBlankStringSchema.describe(
    'postgres://user@host:5432/database, oracle://user@host:1521/service or a JDBC URL. No password.',
  ),
  user: nonBlankStringSchema.optional().describe('The user, where the URL names none.'),
  passwordEnv: nonBlankStringSchema.optional().describe('The environment variable that holds the password.'),
  ssh: z
    .string()
    .regex(SSH_HOST_PATTERN, {
      error: 'It must be a host as ssh takes it, such as "user@bastion" or "user@bastion:2222".',
    })
    .optional()
    .describe(
      "A bastion to tunnel through, with this machine's ssh and its settings. The URL's host is as the bastion sees it.",
    ),
  production: z.boolean().optional().describe('Show a preview before every write.'),
  readOnly: z.boolean().optional().describe('Offer no write.'),
  queryTimeout: positiveDurationSchema.optional().describe("The deadline of Tidemark's own statements. Default: 60s."),
  tls: z
    .strictObject({
      mode: z.enum(['disable', 'require', 'verify-ca', 'verify-full']).describe('As sslmode in PostgreSQL.'),
      ca: nonBlankStringSchema.optional().describe("A PEM file with the server's certificate authority."),
      cert: nonBlankStringSchema.optional().describe('A PEM file with the client certificate.'),
      key: nonBlankStringSchema.optional().describe("A PEM file with the client certificate's key."),
    })
    .optional()
    .describe('PostgreSQL: encryption of the connection.'),
  configDir: nonBlankStringSchema.optional().describe('Oracle: the folder of tnsnames.ora. Default: TNS_ADMIN.'),
  wallet: nonBlankStringSchema.optional().describe('Oracle: the folder of ewallet.pem.'),
  walletPasswordEnv: nonBlankStringSchema
    .optional()
    .describe("Oracle: the environment variable that holds the wallet's password."),
});

const logSchema = z.strictObject({
  connection: nonBlankStringSchema.describe('A key of "connections".'),
  ...logMappingSchemaFields,
  timeZone: timeZoneSchema.optional().describe("The zone of the log's times. Default: the database's."),
  grace: durationSchema
    .refine(
      (seconds) => seconds <= 60,
      zodMessageOptions((key) => `${key} must be at most 60s.`),
    )
    .optional()
    .describe(
      'How long Tidemark waits for a scheduler that is just starting a run, once its own running row holds later ones back. Default: 5s. Use 0s where only Tidemark writes.',
    ),
  lateAfter: lateAfterSchema
    .optional()
    .describe('When a session with no schedule and no steady cadence is late, or "never" if those run on demand.'),
  stuckAfter: durationSchema
    .optional()
    .describe("The age at which another program's run is stuck. Default: 1h, or twice the usual run if that is more."),
  history: z
    .union([z.strictObject({ dir: nonBlankStringSchema }), z.strictObject({ table: nonBlankStringSchema })])
    .optional()
    .describe('Where attempts and repairs are kept. Default: the folder .tidemark beside this file.'),
  sameDatabase: z
    .record(z.string(), z.boolean())
    .optional()
    .describe('For each other address at which the history folder knows this table: whether that was this database.'),
  onFailure: commandLineSchema.optional().describe('A command to run when a job fails. {message} holds the error.'),
  odi: z
    .strictObject({
      connection: nonBlankStringSchema.optional().describe("Default: the log's connection."),
      schema: nonBlankStringSchema.optional().describe('The schema of the work repository.'),
    })
    .optional()
    .describe("Oracle Data Integrator's repository, for its messages and statuses."),
  sessions: z.record(z.string(), sessionSchema).optional().describe('Settings by session name. A key may hold *.'),
});

export const configSchema = z.strictObject({
  $schema: z.string().optional(),
  version: z.literal(1, { error: 'It must be 1. A higher version needs a newer Tidemark.' }),
  connections: z.record(z.string(), connectionSchema).default({}),
  logs: z.record(z.string(), logSchema).default({}),
  alerts: z.array(alertSchema).optional().describe('Where "tidemark alert" tells of each change.'),
});

/** The content of tidemark.json as the user writes it, before durations are parsed and defaults are filled in. */
export type ConfigFile = z.input<typeof configSchema>;
export type ParsedConfigFile = z.output<typeof configSchema>;
export type ConnectionConfig = z.output<typeof connectionSchema>;
export type LogConfig = z.output<typeof logSchema>;

export function configJsonSchema(): object {
  const schema = z.toJSONSchema(configSchema, { target: 'draft-7', io: 'input' });
  return { ...schema, title: 'Tidemark', allowComments: true, allowTrailingCommas: true };
}

import { dirname } from 'node:path';
import { withCommentsIn } from '../../config/edit';
import { makeConnectionConfigKey, makeLogConfigKey, passwordEnvVariableName } from '../../config/keys';
import { CONFIG_FILE_NAME } from '../../config/load';
import { parseConfig } from '../../config/parse';
import type { ConfigFile } from '../../config/schema';
import { hasErrorCode, errorMessageOf } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import { formatAnswerOptions } from '../../core/messages/question';
import { parseAddress } from '../../db/kinds';
import { openDatabase } from '../../db/open';
import {
  findLogTables,
  listTables,
  findLogByTableName,
  type DiscoveredLogTable,
} from '../../logs/mapping/discover/tables';
import { seenSessionsOf } from '../health/no-rows';
import { Workspace } from '../workspace/workspace';
import { proposeLog, type FirstLogOptions, type ProposedLog } from './first-log';

/** `tidemark init` tries at most this many logs. A warehouse can have hundreds, each costing queries. */
const MAX_CANDIDATE_LOGS = 20;

export interface ProposeConfigOptions extends FirstLogOptions {
  table?: string;
  passwordEnv?: string;
}

/** A table that looks like an ETL log, with either its proposed settings or the reason why the config omits it. */
export interface CandidateLogTable {
  found: DiscoveredLogTable;
  log?: ProposedLog;
  refusal?: string;
}

export interface ProposedConfig {
  label: string;
  config: ConfigFile;
  /** The config as a file's text, with each open question as a comment in its log. */
  text: string;
  candidates: CandidateLogTable[];
  /** The environment variable that the user must still set to the database password. Undefined if none is needed. */
  unsetVariable?: string;
}

/** Proposes a config for the logs found in a database, and writes nothing. */
export async function proposeConfig(
  url: string,
  folder: string,
  options: ProposeConfigOptions,
): Promise<ProposedConfig> {
  const address = parseAddress({ url });
  const key = makeConnectionConfigKey(address.place, []);
  const passwordEnv = options.passwordEnv ?? (address.password && passwordEnvVariableName(key));
  const connection = { url: address.url, passwordEnv };
  const database = openDatabase(connection, folder, async () => address.password);
  try {
    const tables = await listTables(database);
    const likely =
      options.table === undefined
        ? await findLogTables(database, tables)
        : [findLogByTableName(tables, options.table, database.dialect)];
    const candidates: CandidateLogTable[] = [];
    const logs: NonNullable<ConfigFile['logs']> = {};
    for (const [place, found] of likely.entries()) {
      const refusal =
        found.leftOut ??
        (place < MAX_CANDIDATE_LOGS
          ? undefined
          : t('Only the {limit} likeliest tables are read.', { limit: MAX_CANDIDATE_LOGS }));
      try {
        const name = makeLogConfigKey(found.series ?? found.table, Object.keys(logs));
        const log = refusal ? undefined : await proposeLog(database, found, name, options);
        if (log) logs[name] = { connection: key, ...log.draft };
        candidates.push({ found, log, refusal });
      } catch (error) {
        if (!hasErrorCode(error, 'config', 'database')) throw error;
        candidates.push({ found, refusal: errorMessageOf(error) });
      }
    }
    const config = { version: 1 as const, connections: { [key]: connection }, logs };
    const text = candidates.reduce(withQuestionsAsComments, `${JSON.stringify(config, null, 2)}\n`);
    parseConfig(text, CONFIG_FILE_NAME);
    const unsetVariable = passwordEnv && !process.env[passwordEnv] ? passwordEnv : undefined;
    return { label: database.label, config, text, candidates, unsetVariable };
  } finally {
    database.close();
  }
}

/** Keeps the sessions that the proposal showed, once it is saved as `file`, so that `status` notices if they vanish. */
export async function rememberProposedSessions(
  url: string,
  file: string,
  { text, candidates }: Pick<ProposedConfig, 'text' | 'candidates'>,
): Promise<void> {
  const { password } = parseAddress({ url });
  const workspace = new Workspace(parseConfig(text, file), {
    open: (connection) => openDatabase(connection, dirname(file), async () => password),
  });
  try {
    for (const { name, report } of candidates.flatMap(({ log }) => log ?? [])) {
      if (!report) continue;
      const log = workspace.log(name);
      seenSessionsOf(log, await log.describeTables()).save(report.sessions.map(({ session, seen }) => [session, seen]));
    }
  } catch (error) {
    // The config is written, and the first `status` keeps the sessions too.
    if (!hasErrorCode(error, 'config', 'database')) throw error;
  } finally {
    workspace.close();
  }
}

/** The evidence is left out: it quotes rows, and a config is shared more widely than its database. */
function withQuestionsAsComments(text: string, { log }: CandidateLogTable): string {
  if (!log) return text;
  const lines = [...log.questions, ...log.laterQuestions].flatMap((each) => [each.text, ...formatAnswerOptions(each)]);
  return withCommentsIn(text, ['logs', log.name], lines);
}

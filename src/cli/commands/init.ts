import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { Option } from 'commander';
import { CONFIG_FILE_NAME } from '../../config/load';
import { configError, usageError, errorMessageOf } from '../../core/messages/errors';
import { describeHealth } from '../../core/health/describe';
import { formatQuestion } from '../../core/messages/question';
import { joinParagraphs, plural, truthyItems } from '../../core/messages/text';
import {
  proposeConfig,
  rememberProposedSessions,
  type CandidateLogTable,
  type ProposeConfigOptions,
} from '../../engine/setup/first-config';
import type { ProposedLog } from '../../engine/setup/first-log';
import { LOG_PRESETS } from '../../logs/mapping/presets/index';
import { askOnTerminal } from '../ask';
import type { CommandSpec } from '../command';
import { escapeForTerminal, escapeToSingleLine, colouredStateCell, formatTable } from '../print';

const MAX_SESSIONS_SHOWN = 10;

export const initCommand: CommandSpec<ProposeConfigOptions> = {
  usage: 'init <url>',
  summary: 'find the logs in a database, and write a tidemark.json for them',
  writes: true,
  addOptions: (command) =>
    command
      .option('--table <table>', 'only this table or view, even if it does not look like a log')
      .option('--done <code>', 'with --table: the status that means done')
      .addOption(
        new Option('--writes <writer>', 'with --table: what Tidemark may do to it').choices(['never', 'rows', 'guard']),
      )
      .option('--password-env <name>', 'the environment variable that holds the password'),
  async run(cli, [url = ''], options) {
    const file = resolve(cli.options.config ?? CONFIG_FILE_NAME);
    const exists = usageError(
      `${file} exists, and init never overwrites. Add --dry-run to see the settings, or name a new file with --config.`,
    );
    if (existsSync(file) && !cli.options.dryRun) throw exists;
    if ((options.done ?? options.writes) !== undefined && options.table === undefined) {
      throw usageError('--done and --writes are about one table. Name it with --table.');
    }

    const isInteractive = process.stdin.isTTY && process.stderr.isTTY && !cli.options.json && !cli.options.dryRun;
    const { label, config, text, candidates, unsetVariable } = await proposeConfig(url, dirname(file), {
      ...options,
      ask: isInteractive ? askOnTerminal : undefined,
    });
    const logs = candidates.flatMap(({ log }) => log ?? []);
    const listed = candidates.map(({ found: { reading: _reading, leftOut: _leftOut, ...found }, log, refusal }) => ({
      ...found,
      log: log?.name,
      refusal,
    }));
    if (logs.length === 0) {
      const message = candidates[0]?.refusal
        ? `No log could be read. ${candidates[0].refusal} Choose its columns in the editor's Connect to a Database, or write its mapping by hand.`
        : `No table that ${label} can read looks like a log. Name yours with --table.`;
      return {
        json: { candidates: listed },
        text: formatCandidateTables(candidates),
        error: { code: 'config', message },
      };
    }

    if (!cli.options.dryRun) {
      await writeFile(file, text, { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
        if (error.code === 'EEXIST') throw exists;
        throw configError(`${file} cannot be written: ${errorMessageOf(error)}. Name another with --config.`);
      });
      await rememberProposedSessions(url, file, { text, candidates });
    }
    const warnings = logs.flatMap((log) => log.notes);
    const questions = logs.flatMap((log) => log.questions);
    const later = logs.flatMap((log) => log.laterQuestions);
    if (unsetVariable) warnings.push(`The password is not kept in the file. Put it in the variable ${unsetVariable}.`);
    return {
      json: {
        file,
        written: !cli.options.dryRun,
        candidates: listed,
        config,
        warnings,
        questions: [...questions, ...later],
      },
      text: joinParagraphs(
        formatCandidateTables(candidates),
        ...logs.map(formatProposedLog),
        escapeForTerminal(warnings.join('\n')),
        ...questions.map((question) => escapeForTerminal(formatQuestion(question))),
        later.length > 0 &&
          plural(
            later.length,
            '1 question matters only once Tidemark loads a window. It stands as a comment in the config.',
            (n) => `${n} questions matter only once Tidemark loads a window. They stand as comments in the config.`,
          ),
        escapeForTerminal(
          cli.options.dryRun
            ? `Without --dry-run, ${file} is written:\n${text.trimEnd()}`
            : `Wrote ${file}. Try "tidemark status".`,
        ),
      ),
    };
  },
};

function formatCandidateTables(candidates: CandidateLogTable[]): string {
  const rows = candidates.map(({ found, log, refusal }) => [
    found.table,
    LOG_PRESETS[found.layout].title,
    log?.name,
    log?.draft.writes,
    refusal,
  ]);
  return formatTable(['TABLE', 'KIND', 'LOG', 'WRITES', 'LEFT OUT'], rows);
}

function formatProposedLog({ name, draft: { columns = {}, status = {}, select }, report }: ProposedLog): string {
  const mapped = Object.entries(columns).flatMap(([field, column]) => {
    if (!column) return [];
    return typeof column === 'string' ? `${field} = ${column}` : `${field} = ${column.name} (${column.format})`;
  });
  const codes = Object.entries(status).map(([meaning, list]) => `${meaning} = ${[list].flat().join(', ')}`);
  const sessions = report?.sessions ?? [];
  const rows = sessions
    .slice(0, MAX_SESSIONS_SHOWN)
    .map((each) => [each.session, colouredStateCell(each.state, describeHealth(each).join(', ')), each.watermark]);
  const verdicts = report
    ? formatTable(['SESSION', 'STATE', 'LOADED TO'], rows) || 'It has no rows yet.'
    : 'It is long, so only a sample was read. "tidemark status" gives the verdicts.';
  const more = sessions.length - rows.length;
  const lines = [
    select && `Reads: ${select}`,
    mapped.length > 0 && `Columns: ${mapped.join('; ')}`,
    codes.length > 0 && `Codes: ${codes.join('; ')}`,
  ];
  return [
    escapeToSingleLine(name),
    ...truthyItems(lines).map((line) => `  ${escapeToSingleLine(line)}`),
    verdicts.replace(/^/gm, '  '),
    ...(more > 0 ? [plural(more, '  1 more session.', (n) => `  ${n} more sessions.`)] : []),
  ].join('\n');
}

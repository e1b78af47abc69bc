import { describeHealth } from '../../core/health/describe';
import { needsAttention } from '../../core/health/health';
import type { ErrorInfo } from '../../core/messages/errors';
import { formatQuestion } from '../../core/messages/question';
import { joinParagraphs, plural, joinSentences } from '../../core/messages/text';
import { formatPeriod } from '../../core/time/grid';
import { truncateToSecond } from '../../core/time/time';
import { inspectLogs } from '../../engine/api/sessions';
import type { LogReport, SessionReport } from '../../engine/health/inspect';
import type { CommandSpec } from '../command';
import { pickMostSevereError } from '../exit-codes';
import { escapeForTerminal, escapeToSingleLine, colouredStateCell, formatTable } from '../print';

const MAX_STALE_WINDOWS_LISTED = 100;

export const statusCommand: CommandSpec<{ check?: boolean }> = {
  usage: 'status',
  summary: 'show the health of every session',
  addOptions: (command) => command.option('--check', 'exit with 5 unless every session is known to be well'),
  async run(cli, _, { check }) {
    const { reports, unread } = await inspectLogs(await cli.selectedLogs(), { remember: true });
    const sessions = reports.flatMap((report) => report.sessions);
    const troubled = sessions.filter(needsAttention).length;
    const muted = sessions.filter((each) => each.muted).length;
    const shown = sessions.filter((each) => !each.muted);
    const attention = plural(troubled, '1 session needs attention.', (n) => `${n} sessions need attention.`);

    const worst = pickMostSevereError(unread.map(({ error }) => error));
    const failure = worst && {
      ...worst,
      message: unread.map(({ log, error }) => `${log}: ${error.message}`).join('\n'),
    };
    const empty = reports.flatMap(({ log, whyEmpty }) => (whyEmpty ? `${log}: ${whyEmpty}` : []));
    const concerns = troubled > 0 ? [attention, ...empty] : empty;
    const alarm: ErrorInfo | undefined =
      check && concerns.length > 0 ? { code: 'attention', message: concerns.join('\n') } : undefined;
    const allRead = unread.length + empty.length === 0 && reports.every(({ problems }) => problems.length === 0);
    const healthyMessage = allRead ? 'All is well.' : 'None of the sessions listed needs attention.';
    const verdict = sessions.length > 0 ? healthyMessage : 'There are no sessions yet.';
    const workspace = await cli.workspace();
    const questions = reports.flatMap((report) => report.questions);
    const text = joinParagraphs(
      shown.length > 0 && formatSessionsTable(shown, reports.length > 1),
      reports.flatMap(formatProblemLines).map(escapeToSingleLine).join('\n'),
      ...questions.map((question) => escapeForTerminal(formatQuestion(question))),
      reports.length > 0 && !alarm && joinSentences(troubled > 0 ? attention : verdict, muted > 0 && `${muted} muted.`),
    );
    const logs = reports.map(({ log, clock, problems }) => ({
      name: log,
      now: truncateToSecond(clock.now),
      problems,
      localHistory: !workspace.log(log).sharedStore,
    }));
    const json = {
      sessions: sessions.map(sessionReportToJson),
      questions,
      logs: [...logs, ...unread.map(({ log, error }) => ({ name: log, error }))],
    };
    return { json, text, error: failure ?? alarm };
  },
};

function formatSessionsTable(sessions: SessionReport[], showLog: boolean): string {
  return formatTable(
    ['LOG', 'SESSION', 'STATE', 'LOADED TO', 'LAST START', 'EVERY', 'DUE'],
    sessions.map((each) => [
      showLog ? each.log : '',
      each.title ? `${each.session} ${each.title}` : each.session,
      colouredStateCell(each.state, describeHealth(each).join(', ')),
      each.watermark,
      each.watermark ? '' : newestRunStartTime(each),
      each.grid &&
        (each.gridInferred ? `${formatPeriod(each.grid.period)} (inferred)` : formatPeriod(each.grid.period)),
      each.counts.due || null,
    ]),
  );
}

function newestRunStartTime({ newest }: SessionReport): string | null {
  const startedAt = newest[0]?.startedAt;
  return startedAt ? truncateToSecond(startedAt) : null;
}

function formatProblemLines({ log, problems, sessions }: LogReport): string[] {
  return [
    ...problems.map((problem) => `${log}: ${problem}`),
    ...sessions.flatMap(({ session, muted, problems: own }) =>
      muted ? [] : own.map((problem) => `${session}: ${problem}`),
    ),
    ...sessions.flatMap(({ session, muted, concerns }) =>
      muted || concerns.length === 0
        ? []
        : `${session}: once you have looked, "tidemark accept" stops this from counting as trouble.`,
    ),
  ];
}

function sessionReportToJson(session: SessionReport) {
  const {
    log,
    session: name,
    title = null,
    state,
    muted,
    watermark = null,
    frontier = null,
    late,
    lateness,
    counts,
    grid,
    problems,
  } = session;
  const every = grid ? formatPeriod(grid.period) : null;
  const facts = {
    lastStart: newestRunStartTime(session),
    every,
    everyInferred: session.gridInferred,
    differing: session.mismatches.length,
    recent: session.recent ?? null,
    doubts: session.doubts,
    waiting: session.waiting.map(({ start, end, on }) => ({ start, end, on })),
    stale: session.stale.slice(-MAX_STALE_WINDOWS_LISTED).map(({ start, end, on }) => ({ start, end, on })),
  };
  return { log, name, title, state, muted, watermark, frontier, late, lateness, counts, ...facts, problems };
}

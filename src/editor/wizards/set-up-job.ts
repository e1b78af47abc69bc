import * as vscode from 'vscode';
import { configError } from '../../core/messages/errors';
import { catchUpAction } from '../../engine/actions/catch-up';
import { rerunAction } from '../../engine/actions/rerun';
import { runAction } from '../../engine/actions/run';
import { readJobSetupContext } from '../../engine/setup/job-facts';
import type { Log } from '../../engine/workspace/log';
import { hasWindows } from '../../logs/capabilities';
import type { App } from '../app';
import { clickedLogName, parseCommandTarget } from '../model/targets';
import { notify } from '../ui/notify';
import type { ConnectionAccess } from './connect/access';
import { prepareConnectionSettings } from './connect/connection';
import { parseDoneCode } from './connect/log';
import { resolveJobQuestions } from './job/facts';
import {
  isClosestRerunTemplate,
  askCommandJob,
  askOdiJob,
  askSchedulerRerunJob,
  askSelfLoggingJob,
  askSelfLoggingSqlJob,
  askSqlJob,
  startsOdiScenario,
  type JobAnswers,
  type JobSetupContext,
} from './job/kinds';
import { askLoadJob } from './job/load';
import { ensureSqlFile, buildSessionConfigEdits } from './job/save';
import { askSchedule } from './job/schedule';
import { askSession } from './job/session';
import { Wizard } from './wizard';

/**
 * The Set Up Job command: asks how a session loads its data, and saves that in tidemark.json and, for a SQL job, a SQL
 * file. It writes nothing to the log table.
 */
export async function setUpJob(app: App, args: unknown[]): Promise<void> {
  const workspace = await app.model.open();
  const [target, named] = [parseCommandTarget(args[0]), clickedLogName(args)];
  const logs = (named ? [workspace.log(named)] : workspace.logs).filter(({ connection }) => !connection.readOnly);
  if (logs.length === 0) {
    throw configError('A read-only connection runs no job. Change that with Edit Connection.');
  }
  const sessions = target ? [] : await app.model.readCurrentSessions();

  const title = target ? `Set Up Job for ${target.session}` : 'Set Up Job';
  const { subject, answers, schedule, done, access } = await Wizard.run(title, async (wizard) => {
    const { log, session } = target
      ? { ...target, log: workspace.log(target.log) }
      : await askSession(wizard, logs, sessions);
    const facts = await wizard.runTaskOnce('reading the log', () => readJobSetupContext(log, session));
    const chosen = {
      log,
      session,
      settings: log.sessionSettings(session),
      writable: !facts.restriction,
      takesBounds: hasWindows(log.layout, await log.readTraits(session)),
    };
    const job = await askJobKindAndDetails(wizard, app, chosen, facts.restriction);
    return {
      subject: chosen,
      answers: job,
      access: job.source?.unsaved && job.source !== job.target ? await askSourceAccess(wizard) : {},
      schedule: await askSchedule(wizard, chosen, job, facts),
      done:
        facts.table.layout.status.done.length > 0 || !log.layout.columns.status
          ? undefined
          : await askDoneCode(wizard, log),
    };
  });

  const { log, session } = subject;
  const { source, target: written } = answers;
  const file = await ensureSqlFile(subject, answers);
  await app.configFile.edit([
    ...(source && source !== written ? await prepareConnectionSettings(app, source, access) : []),
    ...(written ? await prepareConnectionSettings(app, written, {}) : []),
    ...(done ? [{ path: ['logs', log.name, 'status', 'done'], value: [done] }] : []),
    ...buildSessionConfigEdits(subject, answers, schedule),
  ]);
  await resolveJobQuestions(app, { log: log.name, session });
  if (file) await vscode.window.showTextDocument(vscode.Uri.file(file.path), { preview: false });
  if (file?.isTemplate) return notify('info', `Write the SQL of ${session}, and save it.`);
  notifyJobSaved(app, subject, answers);
}

function notifyJobSaved(app: App, subject: JobSetupContext, answers: JobAnswers): void {
  const { log, session } = subject;
  const id = { log: log.name, session };
  const next = [
    subject.takesBounds && app.model.actionHasWork(rerunAction, id) && { title: 'Rerun', command: 'tidemark.rerun' },
    answers.job && app.model.allowsAction(catchUpAction, id) && { title: 'Catch Up', command: 'tidemark.catchUp' },
    app.model.allowsAction(runAction, id) && { title: 'Run', command: 'tidemark.runScript' },
  ].flatMap((button) => (button ? { ...button, args: [id] } : []));
  notify('info', `The job of ${session} is saved in tidemark.json.`, ...next);
}

async function askJobKindAndDetails(
  wizard: Wizard,
  app: App,
  subject: JobSetupContext,
  restriction: string | undefined,
): Promise<JobAnswers> {
  const { takesBounds, settings } = subject;
  const { job, logsItself } = settings;
  const current = startsOdiScenario(job) ? 'odi' : logsItself ? `self-${job?.type}` : job?.type;
  const productChoices = subject.log.layout.reruns.map((each) => ({
    label: each.label,
    icon: 'debug-rerun',
    detail: each.detail,
    picked: !job && isClosestRerunTemplate(settings.rerunJob, each, subject.log.layout.reruns),
    value: () => askSchedulerRerunJob(wizard, subject, each),
  }));
  const offered = jobKindChoices(wizard, app, subject, restriction)
    .filter(({ kind }) => (restriction ? kind.startsWith('self-') || kind === 'odi' : kind !== 'load' || takesBounds))
    .map((each) => ({ ...each, picked: each.kind === current }));
  const prompt = takesBounds ? 'What loads a window?' : 'What does a run do?';
  const ask = await wizard.pick<(wizard: Wizard, subject: JobSetupContext) => Promise<JobAnswers>>('Job', prompt, [
    ...productChoices,
    ...offered,
  ]);
  return ask(wizard, subject);
}

function jobKindChoices(wizard: Wizard, app: App, subject: JobSetupContext, restriction: string | undefined) {
  return [
    {
      kind: 'sql',
      label: 'SQL file',
      icon: 'database',
      description: 'runs on the connection of the log',
      value: askSqlJob,
    },
    {
      kind: 'command',
      label: 'Command',
      icon: 'terminal',
      description: 'any program; Tidemark records how it ends',
      value: askCommandJob,
    },
    {
      kind: 'self-command',
      label: 'Program that logs itself',
      icon: 'terminal',
      description: 'it writes the log table on its own',
      detail: restriction,
      value: askSelfLoggingJob,
    },
    {
      kind: 'self-sql',
      label: 'SQL that logs itself',
      icon: 'database',
      description: 'it asks the scheduler for a run, or writes the log on its own',
      value: askSelfLoggingSqlJob,
    },
    { kind: 'odi', label: 'ODI package', icon: 'package', description: 'started through startscen', value: askOdiJob },
    {
      kind: 'load',
      label: 'Load a table',
      icon: 'export',
      description: 'new rows, to another table, CSV files or object storage',
      value: () => askLoadJob(wizard, subject, app),
    },
  ];
}

function askSourceAccess(wizard: Wizard): Promise<ConnectionAccess> {
  return wizard.pick<ConnectionAccess>('Source access', 'This job only reads its source. May other jobs write there?', [
    { label: 'No, keep it read-only', icon: 'lock', value: { readOnly: true } },
    { label: 'Yes, after a preview', icon: 'shield', description: 'production', value: { production: true } },
    { label: 'Yes', icon: 'beaker', description: 'development or test', value: {} },
  ]);
}

function askDoneCode(wizard: Wizard, { layout }: Log): Promise<string> {
  return wizard.text('Done code', {
    prompt: 'Which status means done in this log? Tidemark writes it after a run.',
    read: (text) => parseDoneCode(text, layout.status.running),
  });
}

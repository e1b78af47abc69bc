import { resolve } from 'node:path';
import { errorMessageOf, TidemarkError } from '../../../core/messages/errors';
import { formatPeriod } from '../../../core/time/grid';
import { plural, truncateList } from '../../../core/messages/text';
import { parseSqlName } from '../../../db/names';
import { checkFolderWritable, checkProgramExecutable } from '../../../jobs/files';
import { refuseMistypedPlaceholders } from '../../../jobs/placeholders';
import { detectTimeZoneMismatch } from '../../../logs/mapping/discover/zone';
import type { LogTable } from '../../../logs/mapping/table';
import type { LogWriter } from '../../../logs/write/writer';
import { LogHealthInspector, type LogReport } from '../../health/inspect';
import type { Log } from '../../workspace/log';
import type { Workspace } from '../../workspace/workspace';
import { setUpTablesAndIndexes, tableExists } from '../create';
import { listRequiredGrants, type TableGrant } from '../grants';
import { HISTORY_TABLE } from '../history';
import { buildGrantStatements } from '../script';
import type { FindingCollector } from './finding';
import { checkSessionJob } from './session';

const MAX_SESSION_NAMES_LISTED = 5;

export async function checkLog(workspace: Workspace, log: Log, findings: FindingCollector): Promise<void> {
  const { config } = log;
  const tables = await findings.runCheck(() => log.describeTables(true));
  const historyWorks = await findings
    .forSubject('history')
    .runCheck(() => checkAndReportHistory(log, findings.forSubject('history')));
  const odiWorks =
    !log.odi || (await findings.forSubject('ODI').runCheck(() => checkOdiRepository(log, findings.forSubject('ODI'))));
  await findings.forSubject('onFailure').runCheck(async () => {
    if (!config.onFailure) return;
    refuseMistypedPlaceholders(config.onFailure, 'The "onFailure" command');
    checkProgramExecutable(config.onFailure[0] ?? '', log.folder);
  });
  if (!tables) return;

  const report = await findings.runCheck(() => new LogHealthInspector(log).inspect({ full: true }));
  if (!report) return;
  const sessions = report.sessions.filter(({ muted }) => !muted);
  const { label } = tables.main.facts;
  findings.add(
    'ok',
    plural(report.sessions.length, `Read ${label}: 1 session.`, (n) => `Read ${label}: ${n} sessions.`),
  );
  // If the history or ODI check failed above, skip `report.problems`, which would repeat that error.
  const newProblems =
    historyWorks && odiWorks ? report.problems.filter((problem) => problem !== tables.codesMismatch) : [];
  for (const problem of newProblems) findings.add('warning', problem);

  const writer = await log.getWriter();
  const loads = sessions.some(({ session }) => log.jobsOf(session).some(({ logsItself }) => !logsItself));
  const writes = loads && writer.writesRows;
  const loadRestriction = report.restrictions.load;
  findings.add(loadRestriction ? 'note' : 'ok', loadRestriction ?? writer.loadDescription);
  checkDoneCode(log, tables.main, report, writes, findings);
  checkInferredSettings(log, report, findings);
  if (tables.codesMismatch) findings.add('error', tables.codesMismatch);
  for (const question of report.questions) findings.addQuestion(question);
  await findings.runCheck(async () => {
    await checkWriteAccess(workspace, log, { writer, loads, historyWorks, loadRestriction }, findings);
    await checkIndexes(log, findings);
  });

  let ready = 0;
  for (const health of sessions) if (await checkSessionJob(log, health, findings.forSubject(health.session))) ready++;
  if (ready > 0)
    findings.add(
      'ok',
      plural(ready, '1 job checked, without running it.', (n) => `${n} jobs checked, without running any.`),
    );
}

async function checkAndReportHistory(log: Log, findings: FindingCollector): Promise<true> {
  await assertHistoryUsable(log);
  findings.add('ok', `Kept in ${log.history.location}.`);
  if (log.localHistoryWarning)
    findings.add(
      'note',
      `${log.localHistoryWarning} To share it, set "history": { "table": "${HISTORY_TABLE}" } and run "tidemark setup".`,
    );
  return true;
}

interface WriteAccessContext {
  writer: LogWriter;
  /** True if Tidemark has runs to record in this log: at least one session has a job that does not log its own runs. */
  loads: boolean;
  historyWorks: boolean | undefined;
  /** The reason why Tidemark may not run loads for this log. Undefined if it may. */
  loadRestriction: string | undefined;
}

async function checkWriteAccess(
  workspace: Workspace,
  log: Log,
  { writer, loads, historyWorks, loadRestriction }: WriteAccessContext,
  findings: FindingCollector,
): Promise<void> {
  const writes = loads && writer.writesRows;
  const isHistory = ({ table }: TableGrant) => table === log.history.location;
  let granted = true;
  for (const grant of listRequiredGrants(log).filter((each) =>
    isHistory(each) ? historyWorks : writer.writesRows && !loadRestriction,
  )) {
    if (!(await checkWritePrivileges(workspace, grant, isHistory(grant) ? loads : writes, findings))) granted = false;
  }
  // Check that the log table would accept the rows that a load writes. Skip that if a privilege or the status code
  // for "done" is missing, since it would only repeat a finding that was already reported.
  if (granted && !loadRestriction && hasDoneCode((await log.describeTables()).main)) {
    const warning = await writer
      .checkWriteAllowed('load')
      .catch((error: unknown) => (loads ? Promise.reject(error) : errorMessageOf(error)));
    if (warning) findings.add('warning', warning);
  }
}

async function checkIndexes(log: Log, findings: FindingCollector): Promise<void> {
  const lacking = (await setUpTablesAndIndexes(log, { dryRun: true })).filter(({ outcome }) => outcome === 'optional');
  if (lacking.length === 0) return;
  findings.add('note', 'A long log is quicker with the optional indexes. "tidemark setup" shows them.');
}

/** Where the rows hold a code that may mean done, the open question about it says all that is needed. */
function checkDoneCode(
  log: Log,
  table: LogTable,
  { questions }: LogReport,
  writes: boolean,
  findings: FindingCollector,
): void {
  const needsNone = !writes && (table.layout.otherStatus === 'done' || questions.some(({ fact }) => fact === 'status'));
  if (hasDoneCode(table) || needsNone) return;
  findings.add(
    writes ? 'error' : 'warning',
    `No done code is known, so no done row can be written. Check what the scheduler writes, and list it under "status.done" in logs.${log.name}.`,
  );
}

const hasDoneCode = ({ fields, layout }: LogTable) => !fields.status || layout.status.done.length > 0;

function checkInferredSettings(log: Log, { sessions, clock }: LogReport, findings: FindingCollector): void {
  const guessed = sessions.flatMap(({ session: name, grid, gridInferred, muted, spans }) =>
    grid && gridInferred && !muted && spans.length > 0 ? `${name} (${formatPeriod(grid.period)})` : [],
  );
  if (guessed.length > 0) {
    const names = truncateList(guessed, MAX_SESSION_NAMES_LISTED).join(', ');
    findings.add(
      'note',
      plural(
        guessed.length,
        `This period is inferred: ${names}. Set "every" to fix it.`,
        (n) => `${n} periods are inferred: ${names}. Set "every" to fix them.`,
      ),
    );
  }

  // Look for signs that the log's time zone is set wrongly. Leave out sessions whose window times come from a source
  // database's clock, since those say nothing about the log's zone.
  const runs = sessions.flatMap(({ session: name, newest }) => (log.dataClock(name) === log.clock ? newest : []));
  const mismatch = detectTimeZoneMismatch(runs, clock);
  if (mismatch) {
    const advice = `Set "timeZone" in logs.${log.name} to the zone in which the scheduler writes, or mend its clock.`;
    findings.add('warning', `${mismatch.evidence} ${advice}`);
  }
}

async function checkWritePrivileges(
  workspace: Workspace,
  grant: TableGrant,
  needed: boolean,
  findings: FindingCollector,
): Promise<boolean> {
  const writes = grant.privileges.filter((privilege) => privilege !== 'SELECT');
  if (writes.length === 0) return true;
  const database = workspace.database(grant.connection);
  const held = await database.query(
    database.dialect.catalog.writePrivilegesQuery(parseSqlName(grant.table, database.dialect)),
  );
  const privileges = writes.filter((privilege) => !held.some(([each]) => each === privilege));
  if (privileges.length === 0) return true;
  const statement = buildGrantStatements(workspace, { ...grant, privileges }).at(-1);
  const advice = `Set the log's "writes" to "never", or ask the owner for: ${statement}`;
  findings.add(
    needed ? 'error' : 'warning',
    `${database.label} lacks ${privileges.join(', ')} on ${grant.table}. ${advice}`,
  );
  return false;
}

async function assertHistoryUsable(log: Log): Promise<void> {
  const { history } = log.config;
  if (!history || 'dir' in history) {
    return checkFolderWritable(resolve(log.history.location), `Mend that, or set "history" in logs.${log.name}.`);
  }
  if (!(await tableExists(log.database, history.table))) {
    throw new TidemarkError('history', `The table ${history.table} does not exist. Run "tidemark setup" to create it.`);
  }
  await log.history.readLatestEntries(undefined, 1);
}

async function checkOdiRepository({ odi }: Log, findings: FindingCollector): Promise<true> {
  await odi?.findRunsByNumber(['0']);
  await odi?.readErrorMessages(['0']);
  findings.add('ok', 'The repository can be read.');
  return true;
}

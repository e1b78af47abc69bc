// One round of alerting (a "pass"): reads every log table, then sends one message to each destination (webhook, mail or
// command) that has not yet been told of a change.
import { isDeepStrictEqual } from 'node:util';
import {
  decideAlert,
  observeAlertState,
  MIN_RECOVERY_SECONDS,
  type ObservedAlertState,
} from '../../core/health/alerts';
import { describeHealth } from '../../core/health/describe';
import { stateNeedsAttention, SESSION_STATES, type SessionState } from '../../core/health/health';
import { catchReadFailure, ReadFailure, type ValueOrReadFailure } from '../../core/health/read';
import { formatStuckVerdict } from '../../core/health/stuck';
import { describeStaleWindow } from '../../core/health/upstream';
import { toErrorInfo, errorMessageOf, TidemarkError, type ErrorInfo } from '../../core/messages/errors';
import { maskSecretsInExternalText } from '../../core/messages/secrets';
import { compareText, firstLine } from '../../core/messages/text';
import { boundsOf, type Interval } from '../../core/time/interval';
import { toEpochSeconds } from '../../core/time/time';
import { withDeadline } from '../../db/deadline';
import {
  SESSION_ALERTS_RECORD_NAME,
  SentAlertsRecord,
  type AlertRecordContent,
} from '../../history/leases/alert-record';
import { LogHealthInspector, type LogReport, type SessionReport } from '../health/inspect';
import { listFailures } from '../reports/failures';
import { Log } from '../workspace/log';
import { DELIVERY_TIMEOUT_SECONDS, type AlertChannel } from './channels';
import type { AlertChange, AlertMessage } from './message';

/** How often every session is read again. In between, only the sessions that have changed are read. */
const FULL_READ_INTERVAL_MS = 10 * 60_000;
const MAX_ERROR_LINES_IN_ALERT = 3;
/**
 * Reading a session's full error message takes extra queries. So one round of alerts does that for at most this many
 * sessions, and quotes a one-line summary of the error for the rest.
 */
const MAX_FULL_ERRORS_READ = 20;
/** Stands in for the session name in alerts about a whole log. It is empty so that it cannot match a real session. */
const WHOLE_LOG_KEY = '';

export interface AlertDelivery {
  channel: string;
  changes: AlertChange[];
  delivered: boolean;
  error?: ErrorInfo;
}

export interface AlertPassResult {
  deliveries: AlertDelivery[];
  /** Failures to save the record of sent alerts. An alert that is missing from that record may be sent twice. */
  errors: ErrorInfo[];
}

/** Returns the CLI command that an alert suggests for a session or, without `session`, for the whole log table. */
export type RepairCommandSuggester = (log: Log, session?: SessionReport) => string;

/**
 * The current states (such as failed or late) of a log's sessions, and the record of alerts already sent about them.
 */
interface LogAlertState {
  log: Log;
  record: SentAlertsRecord;
  now: number;
  seen: Map<string, ObservedAlertState & { health?: SessionReport; error?: string; summary?: string }>;
}

/** Checks the log tables and sends alerts. Caches what it read, so that a later check reads only changed sessions. */
export class Alerter {
  private readonly watched;
  private lastFull = performance.now();

  constructor(
    logs: Log[],
    private readonly channels: AlertChannel[],
    private readonly repairOf: RepairCommandSuggester,
  ) {
    const claimSeconds = 2 * DELIVERY_TIMEOUT_SECONDS + 20;
    this.watched = logs.map((log) => ({
      log,
      inspector: new LogHealthInspector(log),
      sessionRecord: new SentAlertsRecord(log.history.store.records, SESSION_ALERTS_RECORD_NAME, claimSeconds),
      // Record alerts about the whole log, such as "cannot be read", on disk: the log's database may be down.
      logRecord: new SentAlertsRecord(log.offlineStore.records, 'log', claimSeconds),
    }));
  }

  /** Checks every log once and sends the alerts that are due. Once sending has begun, `stop` is ignored. */
  async checkLogsAndAlert(stop: AbortSignal, dryRun = false): Promise<AlertPassResult> {
    const full = performance.now() - this.lastFull > FULL_READ_INTERVAL_MS;
    if (full) this.lastFull = performance.now();
    const readings = await Promise.all(
      this.watched.map(({ inspector }) =>
        catchReadFailure(inspector.inspect({ full, skipQuestions: true, remember: !dryRun })),
      ),
    );

    const errors: ErrorInfo[] = [];
    const allAlerts = await this.lockAlertRecords(readings, stop, dryRun);
    const deliveries = await this.deliverChanges(allAlerts, dryRun);
    const failed = this.channels.filter((_, index) => deliveries[index]?.error && !deliveries[index].delivered);
    for (const alerts of dryRun ? [] : allAlerts) {
      await alerts.record.saveAndUnlock(this.buildUpdatedAlertRecord(alerts, failed)).catch((error: unknown) => {
        const message = `What was told of ${alerts.log.name} could not be put on record, and may be told again. ${errorMessageOf(error)}`;
        errors.push({ code: 'history', message });
      });
    }
    return { deliveries: deliveries.filter(({ changes }) => changes.length > 0), errors };
  }

  /**
   * For each log that has changes to report, locks its record of sent alerts, so that no other machine sends the same
   * alerts. Releases those locks if it throws.
   */
  private async lockAlertRecords(
    readings: ValueOrReadFailure<LogReport>[],
    stop: AbortSignal,
    dryRun: boolean,
  ): Promise<LogAlertState[]> {
    const allAlerts: LogAlertState[] = [];
    try {
      // Lock the records in the config's order, so that two machines cannot deadlock.
      for (const [index, { log, sessionRecord, logRecord }] of this.watched.entries()) {
        const report = readings[index];
        let error = report instanceof ReadFailure ? report.why : undefined;
        if (report && !(report instanceof ReadFailure)) {
          const sessions = report.sessions.filter(({ muted }) => !muted);
          const seen = new Map(sessions.map((health) => [health.session, { ...observeAlertState(health), health }]));
          const alerts = { log, record: sessionRecord, now: toEpochSeconds(report.clock.utc), seen };
          const opened = await catchReadFailure(
            this.lockRecordIfOutdated(alerts, stop, dryRun),
            `What has been told of it cannot be kept in ${log.history.location}.`,
          );
          if (opened instanceof ReadFailure) error = opened.why;
          else if (opened) allAlerts.push(alerts);
        }
        stop.throwIfAborted();
        const whyEmpty = report instanceof ReadFailure ? undefined : report?.whyEmpty;
        const whole = observeWholeLog(error, whyEmpty);
        const alerts = { log, record: logRecord, now: Date.now() / 1000, seen: new Map([[WHOLE_LOG_KEY, whole]]) };
        // If the record cannot be locked (say, its folder is read-only), send the alert anyway.
        if (await this.lockRecordIfOutdated(alerts, stop, dryRun).catch(() => !stop.aborted)) allAlerts.push(alerts);
      }
      stop.throwIfAborted();
    } catch (error) {
      if (!dryRun)
        await Promise.allSettled(
          allAlerts.map(({ record }) => record.saveAndUnlock({ ...record.cachedContent, claim: undefined })),
        );
      throw error;
    }

    return allAlerts;
  }

  /**
   * Sends each channel (webhook, mail or command) one message, listing the state changes that it has not been told of,
   * most urgent first. Returns one result per channel, in the order of `this.channels`.
   */
  private deliverChanges(allAlerts: LogAlertState[], dryRun: boolean): Promise<AlertDelivery[]> {
    const describe = this.createChangeDescriber();
    return Promise.all(
      this.channels.map(async (channel): Promise<AlertDelivery> => {
        const found = allAlerts.flatMap((alerts) =>
          decideAlertsForChannel(alerts, channel)
            .filter(({ shouldSend }) => shouldSend)
            .map((each) => describe(alerts, each)),
        );
        const changes = (await Promise.all(found)).toSorted(
          (a, b) => SESSION_STATES.indexOf(a.state) - SESSION_STATES.indexOf(b.state),
        );
        return changes.length === 0 || dryRun
          ? { channel: channel.label, changes, delivered: false }
          : deliverAlert(channel, { changes });
      }),
    );
  }

  /**
   * Locks the record of sent alerts and returns true if it is out of date: there are alerts to send, or an earlier
   * update was not saved. A dry run returns the same answer without locking.
   */
  private async lockRecordIfOutdated(alerts: LogAlertState, stop: AbortSignal, dryRun: boolean): Promise<boolean> {
    const { record, now } = alerts;
    for (;;) {
      const { seen, told, claim } = await record.read(dryRun ? undefined : stop);
      // `seen` is when the log was read for the last alerts. If that is after our own read, another machine has alerted
      // from fresher data, so send nothing. A `seen` far in the future is ignored: the clock was probably set back.
      if (seen > now && seen - now < MIN_RECOVERY_SECONDS) return false;
      if (!claim && !record.isUnsaved && isDeepStrictEqual(this.buildUpdatedAlertRecord(alerts, []).told, told))
        return false;
      if (dryRun || (await record.tryLock())) return true;
    }
  }

  private buildUpdatedAlertRecord(alerts: LogAlertState, failed: AlertChannel[]): AlertRecordContent {
    const { told: before } = alerts.record.cachedContent;
    const own = this.channels.flatMap((channel) =>
      decideAlertsForChannel(alerts, channel).flatMap(({ name, told, next }): AlertRecordContent['told'] => {
        const heard = failed.includes(channel) ? told : next;
        return heard ? [[channel.key, name, heard]] : [];
      }),
    );
    // Another machine may share this record and alert other channels. Keep what was recorded for those channels.
    const others = before.filter(([key]) => !this.channels.some((channel) => channel.key === key));
    const told = [...own, ...others].toSorted(([a, b], [c, d]) => compareText(a, c) || compareText(b, d));
    return { seen: alerts.now, told };
  }

  /**
   * Returns a function that builds an alert's entry for one state change. The function caches each session's error
   * message, so that alerting several channels reads it only once.
   */
  private createChangeDescriber() {
    const errors = new Map<SessionReport, Promise<string | undefined>>();
    return async ({ log, seen }: LogAlertState, { name, told, next }: AlertDecision): Promise<AlertChange> => {
      const { state = 'unknown', health, error, summary: ofLog = '' } = seen.get(name) ?? {};
      const summary = health ? describeHealth(health).join(', ') : ofLog;
      const change = { log: log.name, session: health ? name : null, state, was: told?.state ?? null, summary };
      if (!stateNeedsAttention(state)) return change;
      const window = health && findNewestProblemWindow(health);
      if (health && !errors.has(health))
        errors.set(health, readProblemCause(log, health, window, errors.size < MAX_FULL_ERRORS_READ));
      const lines = (health ? await errors.get(health) : error)?.match(/\S.*/g)?.slice(0, MAX_ERROR_LINES_IN_ALERT);
      const cause = lines?.map((line) => firstLine(line, 300)).join('\n');
      return { ...change, window, error: cause, repair: this.repairOf(log, health), flapping: next.flapping };
    };
  }
}

function observeWholeLog(readError: string | undefined, whyEmpty: string | undefined) {
  const error = readError ?? whyEmpty;
  const trouble = readError ? 'cannot be read' : 'shows no rows';
  const state: SessionState = error ? 'unknown' : 'healthy';
  return { state, mark: '', busy: false, error, summary: error ? trouble : 'can be read again' };
}

type AlertDecision = ReturnType<typeof decideAlertsForChannel>[number];

function decideAlertsForChannel({ record, seen, now }: LogAlertState, { key }: AlertChannel) {
  const heard = new Map(
    record.cachedContent.told.flatMap(([channel, name, told]) => (channel === key ? [[name, told]] : [])),
  );
  return [...seen].map(([name, observation]) => ({
    name,
    told: heard.get(name),
    ...decideAlert(heard.get(name), observation, now),
  }));
}

export async function deliverAlert(channel: AlertChannel, message: AlertMessage): Promise<AlertDelivery> {
  const { label } = channel;
  const late = (after: string) => new TidemarkError('unreachable', `It did not answer within ${after}.`);
  const base = { channel: label, changes: message.changes };
  try {
    const partialFailure = await withDeadline(DELIVERY_TIMEOUT_SECONDS, late, [], (signal) =>
      channel.send(message, signal),
    );
    return {
      ...base,
      delivered: true,
      error: partialFailure
        ? { code: 'unreachable', message: `The alert reached only some (${label}). ${partialFailure}` }
        : undefined,
    };
  } catch (error) {
    const { code, message: reason } = toErrorInfo(error);
    return { ...base, delivered: false, error: { code, message: `The alert was not delivered (${label}). ${reason}` } };
  }
}

function findNewestProblemWindow({
  state,
  spans,
  active,
  mismatches,
  stale,
  concerns,
}: SessionReport): Interval | undefined {
  const known: Partial<Record<SessionState, Interval>> = {
    stuck: active.findLast(({ stuck }) => stuck)?.window,
    differs: mismatches.at(-1),
    stale: stale.at(-1),
    overlaps: concerns.findLast((each) => each.state === 'overlaps')?.window,
  };
  const window = known[state] ?? spans.findLast((span) => span.state === (state === 'late' ? 'due' : state));
  return window && boundsOf(window);
}

async function readProblemCause(
  log: Log,
  health: SessionReport,
  window: Interval | undefined,
  whole: boolean,
): Promise<string | undefined> {
  const { state, spans, newest, active, stale, doubts, concerns } = health;
  const [stuck, newestStale] = [active.findLast((each) => each.stuck), stale.at(-1)];
  if (state === 'stuck') return stuck && formatStuckVerdict(stuck);
  if (state === 'stale') return newestStale && `It is stale. ${describeStaleWindow(newestStale)}`;
  if (state !== 'failed')
    return doubts[0] ?? concerns.findLast((each) => each.state === state)?.text ?? health.openFacts[0];
  const brief = spans.findLast((span) => span.state === 'failed')?.summary ?? newest[0]?.message;
  const read = whole ? await listFailures(log, health, 1, window).catch(() => undefined) : undefined;
  const message = read?.errors[0]?.message ?? brief;
  return message && maskSecretsInExternalText(message);
}

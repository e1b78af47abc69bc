import { toErrorInfo, type ErrorInfo } from '../../core/messages/errors';
import { mergeDuplicateQuestions, type Question } from '../../core/messages/question';
import { LogHealthInspector, type LogReport } from '../../engine/health/inspect';
import type { Log } from '../../engine/workspace/log';
import { planNextLogRead } from './refresh-policy';

/**
 * The result of reading one log table. If the latest read failed, `error` is set and `report` is from an earlier read.
 */
export interface LogState {
  readonly log: Log;
  readonly report: LogReport | undefined;
  readonly error: ErrorInfo | undefined;
}

/**
 * Returns the questions that the user has yet to answer about this log, including one that must be answered before it
 * can be read.
 */
export const unansweredQuestionsOf = ({ report, error }: LogState): Question[] =>
  mergeDuplicateQuestions([...(error?.question ? [error.question] : []), ...(report?.questions ?? [])]);

interface LogMonitorCallbacks {
  refreshConditions(): { visible: boolean; interval: number; background: number };
  onStateChanged(): void;
}

const monotonicSeconds = () => performance.now() / 1000;

/**
 * Polls one log table for its health report, one read at a time. Each log has a monitor, so a slow one delays no other.
 */
export class LogMonitor implements LogState {
  report: LogReport | undefined;
  error: ErrorInfo | undefined;
  private inspector: LogHealthInspector;
  private last: { took: number; at: number } | undefined;
  private lastFull: typeof this.last;
  private failures = 0;
  private runProgressed = false;
  private disposed = false;
  private timer: NodeJS.Timeout | undefined;
  private currentRead: Promise<void> | undefined;
  private queuedRead: { full: boolean; read: Promise<void> } | undefined;

  constructor(
    public log: Log,
    private readonly monitorHost: LogMonitorCallbacks,
  ) {
    this.inspector = new LogHealthInspector(log);
  }

  /** Replaces the monitored log after a config reload. Keeps the last report if the log still reads the same table. */
  setLog(log: Log): void {
    const source = ({ database, layout }: Log) => JSON.stringify([database.label, layout.table, layout.select]);
    if (source(log) !== source(this.log)) this.report = this.error = undefined;
    if (this.error?.code === 'login') this.error = undefined;
    this.log = log;
    this.inspector = new LogHealthInspector(log);
    this.last = this.lastFull = undefined;
    this.failures = 0;
  }

  /** Reads the log now. Calls made while a read is in progress all wait for a single follow-up read. */
  refresh(full = false): Promise<void> {
    if (!this.currentRead) {
      clearTimeout(this.timer);
      return (this.currentRead = this.readLogReport(full).finally(() => {
        this.currentRead = undefined;
        this.scheduleNextRead();
      }));
    }
    const queuedRead: { full: boolean; read: Promise<void> } = (this.queuedRead ??= {
      full,
      read: this.currentRead.then(() => {
        this.queuedRead = undefined;
        return this.refresh(queuedRead.full);
      }),
    });
    queuedRead.full ||= full;
    return queuedRead.read;
  }

  /** Makes the next read fetch all rows of a session, because the usual incremental read misses changes to old rows. */
  invalidateSession(session: string): void {
    this.inspector.invalidateSession(session);
  }

  /** Schedules an early read, because a run has changed the log. */
  refreshSoon(): void {
    this.runProgressed = true;
    this.scheduleNextRead();
  }

  /** Sets or resets the timer for the next automatic read of the log. */
  scheduleNextRead(): void {
    clearTimeout(this.timer);
    if (this.currentRead || this.disposed) return;
    const ago = (read: typeof this.last) => read && { took: read.took, ago: monotonicSeconds() - read.at };
    const next = planNextLogRead({
      ...this.monitorHost.refreshConditions(),
      last: ago(this.last),
      lastFull: ago(this.lastFull),
      failures: this.failures,
      error: this.error?.code,
      running: this.report?.sessions.some(({ active }) => active.some(({ host, stuck }) => host && !stuck)) ?? false,
      runProgressed: this.runProgressed,
    });
    if (next) this.timer = setTimeout(() => void this.refresh(next.full), next.after * 1000);
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private async readLogReport(full: boolean): Promise<void> {
    const { inspector } = this;
    const began = monotonicSeconds();
    this.runProgressed = false;
    const early = (report: LogReport) => {
      if (inspector !== this.inspector) return;
      [this.report, this.error] = [report, undefined];
      this.monitorHost.onStateChanged();
    };
    const result = await inspector.inspect({ full, remember: true, early: this.report ? undefined : early }).then(
      (report) => ({ report, error: undefined }),
      (error: unknown) => ({ report: this.report, error: toErrorInfo(error) }),
    );
    if (inspector !== this.inspector) return;

    ({ report: this.report, error: this.error } = result);
    this.failures = result.error ? this.failures + 1 : 0;
    this.last = { took: monotonicSeconds() - began, at: monotonicSeconds() };
    if (!result.error && (full || !this.lastFull)) this.lastFull = this.last;
    this.monitorHost.onStateChanged();
  }
}

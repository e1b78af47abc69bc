// What a seed makes of a site. It is plain data. Each site has only some of the troubles, so that none hides another.
import type { Random } from '../../proof/rig/random';
import { DAY, HOUR, MINUTE, SECOND } from '../machine/clock';
import { DECOYS, type Decoy } from './decoys';
import { chooseJobLog, chooseLog, type Log, type Scheduler } from './log';
import { nextLine, type Wall, type Window } from './time';

export type Job =
  | { type: 'sql'; deletesFirst: boolean; transaction: boolean; ownConnection: boolean }
  | { type: 'command'; deletesFirst: boolean; spelling: '' | ':iso' | ':yyyyMMdd' | 'environment' }
  | { type: 'request' }
  | { type: 'load'; mode: 'append' | 'replace' | 'merge' | 'file' | 'folder' };

export interface Session {
  name: string;
  /** A table, or the target of the session that it is `after`. */
  source: string;
  sourceDatabase: 'dwh' | 'erp';
  target: string;
  after?: string;
  every: string;
  job: Job;
  lateCommits: boolean;
  updates: boolean;
  purges: boolean;
}

export const MISHAPS = ['kill', 'terminate', 'cut', 'lost answer', 'outage'] as const;

export interface Site {
  /** The instant at which the first window starts. */
  origin: number;
  period: number;
  /** The zone of the site's times, and that of its database. */
  zone: string;
  serverZone: string;
  statesZone: boolean;
  log: Log;
  decoy: Decoy | undefined;
  /** How many periods go by before anyone runs `init`. */
  past: number;
  scheduler: Scheduler | undefined;
  /** Where there is no scheduler, the one that wrote the log's past, and that Tidemark replaces. */
  predecessor: Scheduler | undefined;
  /** Its scheduler stops for good, while Tidemark only watches or once it has jobs; or in the end its log is emptied. */
  fate: 'stops early' | 'stops' | 'emptied' | undefined;
  sessions: Session[];
  rowTime: 'timestamp' | 'timestamptz' | 'timestamp(0)';
  generatedColumn: boolean;
  /** Tidemark's login, which may or may not see other logins' transactions. */
  login: 'etl' | 'etl_monitor';
  operators: 1 | 2;
  oneMachine: boolean;
  notifies: boolean;
  longestJob: number;
  troubles: { failures: boolean; deaths: boolean; downtime: boolean; clockJumps: boolean };
  mishaps: (typeof MISHAPS)[number][];
}

const ZONES = ['UTC', 'America/New_York', 'Europe/Berlin', 'Asia/Seoul', 'Asia/Kolkata'];
const CLOCK_CHANGES: Record<string, string[]> = {
  'America/New_York': ['2027-03-14T07:00Z', '2027-11-07T06:00Z'],
  'Europe/Berlin': ['2027-03-28T01:00Z', '2027-10-31T01:00Z'],
};
const EVERY = { [HOUR]: '1h', [6 * HOUR]: '6h', [DAY]: '1d' };

export function chooseSite(random: Random): Site {
  const kind = random.pick([
    'odi',
    'odi',
    'odi',
    'windows',
    'windows',
    'windows',
    'cutoffs',
    'periods',
    'periods',
    'watermark',
    'watermark',
  ] as const);
  const period = kind === 'periods' ? DAY : random.pick([HOUR, HOUR, 6 * HOUR, DAY]);
  const scheduler = random.chance(0.65) ? chooseScheduler(random, kind) : undefined;
  const log = kind === 'odi' ? chooseJobLog(random) : chooseLog(random, kind, scheduler);
  // Only a well-known table can be told by its names alone, while it is still empty.
  const isNew = !scheduler && log.layout !== 'custom' && random.chance(0.6);
  const past = isNew ? 1 : random.between(4, 12);
  const zone = random.pick(ZONES);
  const change = random.chance(0.5) && random.pick(CLOCK_CHANGES[zone] ?? ['']);
  const about = change
    ? Date.parse(change) * 1000 - (past + random.between(0, 11)) * period
    : Date.UTC(2027, 0, 1) * 1000 + random.between(0, 700) * DAY;
  const sessions = chooseSessions(random, log, scheduler, period);
  const rowTime =
    log.bounds === '[]' ? 'timestamp(0)' : random.pick(['timestamp', 'timestamp', 'timestamptz'] as const);
  // Where no time of the site's is zoneless, its database's zone is as good as any.
  const ownZone = random.chance(0.35) && (scheduler || rowTime !== 'timestamptz');
  return {
    origin: nextLine(about, period, zone),
    period,
    zone,
    serverZone: ownZone ? random.pick(ZONES) : zone,
    // Nothing that Tidemark can read tells the zone of a table that only a user's own job names.
    statesZone:
      Boolean(ownZone) &&
      (log.timeType === 'timestamptz' || (!scheduler && sessions.some(({ job }) => job.type !== 'load'))),
    log,
    decoy: random.chance(0.4) ? random.pick(Object.keys(DECOYS) as Decoy[]) : undefined,
    past,
    scheduler,
    predecessor: scheduler || isNew ? undefined : { ...chooseScheduler(random, kind), cutoff: 'grid' },
    fate: chooseFate(random, scheduler, sessions),
    sessions,
    rowTime,
    generatedColumn: random.chance(0.08),
    login: random.pick(['etl', 'etl', 'etl_monitor']),
    operators: random.pick([1, 2]),
    oneMachine: random.chance(0.5),
    notifies: random.chance(0.3),
    longestJob: random.pick([SECOND, 8 * SECOND, 25 * SECOND]),
    troubles: {
      failures: random.chance(0.7),
      deaths: random.chance(0.5),
      downtime: random.chance(0.5),
      clockJumps: random.chance(0.15),
    },
    mishaps: MISHAPS.filter(() => random.chance(0.4)),
  };
}

function chooseScheduler(random: Random, kind: 'odi' | Log['shape']): Scheduler {
  const lag = random.pick([2 * SECOND, 20 * SECOND, 5 * MINUTE]);
  if (kind === 'odi') return { kind, cutoff: 'grid', lag };
  if (kind === 'periods') return { kind: 'moves on', cutoff: 'grid', lag };
  if (kind === 'cutoffs') return { kind: 'retries', cutoff: random.pick(['grid', 'clock']), lag };
  if (kind === 'watermark') return { kind: 'retries', cutoff: random.pick(['grid', 'clock', 'newest row']), lag };
  return { kind: random.pick(['retries', 'moves on']), cutoff: random.pick(['grid', 'grid', 'clock']), lag };
}

function chooseFate(random: Random, scheduler: Scheduler | undefined, sessions: Session[]): Site['fate'] {
  // A job that only asks the scheduler can load nothing without it.
  const mayStop = scheduler && sessions.every(({ job }) => job.type !== 'request');
  if (mayStop && random.chance(0.2)) return random.pick(['stops early', 'stops']);
  return random.chance(0.15) ? 'emptied' : undefined;
}

function chooseSessions(random: Random, log: Log, scheduler: Scheduler | undefined, period: number): Session[] {
  const [first = '', second = ''] = random.shuffle(['ORDERS', 'load_sales', 'Stock-Daily', '売上連携', 'erp.items']);
  const gridless = scheduler ? scheduler.cutoff !== 'grid' : log.shape !== 'periods';
  const every = gridless && random.chance(0.3) ? 'run' : EVERY[period]!;
  const session = (name: string, index: number, job: Job): Session => {
    const isLoader = job.type === 'load';
    const toTable = isLoader && job.mode !== 'file' && job.mode !== 'folder';
    return {
      name,
      source: `source_${index}`,
      sourceDatabase: isLoader && random.chance(0.5) ? 'erp' : 'dwh',
      target: `target_${index}`,
      every,
      job,
      lateCommits: job.type !== 'request' && random.chance(0.4),
      updates: random.chance(0.25) && !(isLoader && job.mode === 'replace' && scheduler),
      // Nor can it keep a user's own DELETE from rows that the source has lost. A watermark has no window to spare.
      purges:
        (toTable || ('deletesFirst' in job && !job.deletesFirst)) && log.shape !== 'watermark' && random.chance(0.4),
    };
  };
  const job = () => chooseJob(random, log, scheduler, every);
  const one = session(first, 1, job());
  const form = random.pick(['alone', 'alone', 'alone', 'pair', 'chain', 'chain'] as const);

  if (form === 'pair') {
    const shared = !scheduler && one.job.type === 'load' && one.job.mode === 'replace';
    return [one, shared ? { ...session(second, 2, one.job), target: one.target } : session(second, 2, job())];
  }
  // Staleness is known from run times.
  if (form === 'alone' || isToFiles(one.job) || (scheduler && !log.columns.startedAt)) return [one];
  const rebuild: Job = { type: 'sql', deletesFirst: true, transaction: true, ownConnection: false };
  const quiet = { lateCommits: false, updates: false, purges: false };
  return [
    { ...one, updates: false },
    { ...session(second, 2, rebuild), ...quiet, source: one.target, after: first },
  ];
}

function chooseJob(random: Random, log: Log, scheduler: Scheduler | undefined, every: string): Job {
  const deletesFirst = random.chance(0.5);
  const type = random.pick([
    'sql',
    'sql',
    'sql',
    'command',
    'command',
    'load',
    'load',
    'load',
    'load',
    'request',
  ] as const);
  if (type === 'request' && scheduler?.kind === 'moves on' && scheduler.cutoff === 'grid') return { type };
  if (type === 'load') {
    const tables = ['append', 'replace', 'replace', 'merge'] as const;
    return { type, mode: random.pick(scheduler ? tables : [...tables, 'file', 'folder']) };
  }
  if (type === 'command') {
    const byDay = every === '1d' && (scheduler?.cutoff ?? 'grid') === 'grid' && log.bounds !== '[]';
    return { type, deletesFirst, spelling: random.pick(['', ':iso', 'environment', byDay ? ':yyyyMMdd' : '']) };
  }
  return { type: 'sql', deletesFirst, transaction: random.chance(0.7), ownConnection: random.chance(0.2) };
}

export const isToFiles = (job: Job): boolean => job.type === 'load' && (job.mode === 'file' || job.mode === 'folder');

/** Whether the window holds a row of that time. */
export function holds({ bounds }: Log, { start, end }: Window, at: Wall): boolean {
  return bounds === '(]' ? start < at && at <= end : start <= at && at < end;
}

/** The same as SQL. */
export function holdsSql({ bounds }: Log, start: string, end: string): string {
  return bounds === '(]'
    ? `changed_at > ${start} and changed_at <= ${end}`
    : `changed_at >= ${start} and changed_at < ${end}`;
}

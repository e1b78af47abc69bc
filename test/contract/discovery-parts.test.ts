// Tables in which a job's parts, or its failures, are told in passing: in a name, a count or a message.
import { describe, expect, test } from 'vitest';
import { bad, discover, FX_FAILED, JOBS, runsWith, type Case } from '../support/discover';
import { keepDeclared } from '../support/oracle/variants';
import { DIALECTS } from '../support/site';

const ASKED = ['? status', 'fx: unknown', 'orders: healthy'];
const FX_STUCK = ['? timeZone', 'fx: stuck', 'orders: healthy'];
const RUNS = 'started_at timestamp, status varchar(9)';
const codeOf = (failed: boolean) => (failed ? 'FAILED' : 'OK');

/** A row for each job and each of the last 60 hours, of which the newest has just ended. */
const hourly =
  (columns: string, cellsOf: (job: string, ago: number, time: string) => string[] | undefined): Case[1] =>
  ({ rows, night }) => [
    `create table job_log (job_name varchar(9), started_at timestamp, ${columns})`,
    rows(
      'job_log',
      ...Array.from({ length: 60 }, (_, at) => 59 - at).flatMap((ago) =>
        JOBS.flatMap((job) => {
          const cells = cellsOf(
            job,
            ago,
            night(0)
              .text(60 - ago * 60)
              .replace(/\D/g, ''),
          );
          return cells ? [[job, night(0).at(120 - ago * 60), ...cells]] : [];
        }),
      ),
    ),
  ];

const CASES: Case[] = [
  [
    'steps between a first and a last, and a handler that writes its own',
    ({ nightly }) => [
      'create table proc_log (proc_nm varchar(9), step_no integer, step_desc varchar(9), sql_code integer, sql_errm varchar(40), log_dt timestamp)',
      nightly('proc_log', ({ ago, at }) =>
        JOBS.flatMap((job) =>
          (bad(job, ago) || ago === 6 ? ['START', 'DELETE', 'HANDLER'] : ['START', 'DELETE', 'INSERT', 'END']).map(
            (step, no) =>
              step === 'HANDLER'
                ? [job, 99, step, -1, 'ORA-00001', at(no)]
                : [job, no, step, 0, 'ORA-0000: normal', at(no)],
          ),
        ),
      ),
    ],
    FX_FAILED,
  ],
  [
    'a beginning, an end and a failure that a comment explains',
    ({ nightly }) => [
      'create table job_log (job_id varchar(9), log_se char(1), reg_dt timestamp)',
      "comment on column job_log.log_se is '로그구분(S:시작, E:종료, F:실패)'",
      nightly('job_log', ({ ago, at }) =>
        JOBS.flatMap((job) => [
          [job, 'S', at()],
          [job, bad(job, ago) || ago === 6 ? 'F' : 'E', at(3)],
        ]),
      ),
    ],
    FX_FAILED,
  ],
  [
    'a file of no bytes',
    runsWith('status varchar(9), file_size integer', (failed, n) => ['OK', failed ? 0 : n * 900]),
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'a loss far beyond the usual one',
    runsWith('status varchar(9), qt_lidos integer, qt_gravados integer', (failed, n) => [
      'OK',
      5000,
      failed ? 3900 : 5000 - n,
    ]),
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'a key with the prefix of all columns but one',
    ({ rows, nightly }) => [
      'create table jobs (id integer primary key, name varchar(9))',
      rows('jobs', [1, 'fx'], [2, 'orders']),
      'create table job_log (fjobid integer, fstarttime timestamp, fendtime timestamp, fstatus varchar(9), host varchar(9))',
      nightly('job_log', ({ ago, at }) => JOBS.map((job, n) => [n + 1, at(), at(4), codeOf(bad(job, ago)), 'etl'])),
    ],
    FX_FAILED,
  ],
  [
    'cursors that are times for some jobs, and ids for others',
    ({ nightly, night }) => [
      'create table sync_log (job_name varchar(9), last_cursor varchar(40), started_at timestamp, status varchar(9))',
      nightly(
        'sync_log',
        ({ ago, at, n }) => [
          ['fx', night(Math.max(ago, 3)).text(-5), at(), 'OK'],
          ['orders', String(n * 977), at(), 'OK'],
        ],
        16,
      ),
    ],
    ['fx: late', 'orders: healthy'],
  ],
  [
    'an hour beside a business date',
    hourly('base_dt varchar(8), base_hh varchar(2), status varchar(9)', (job, ago, time) => [
      time.slice(0, 8),
      time.slice(8, 10),
      codeOf(bad(job, ago - 20)),
    ]),
    FX_FAILED,
  ],
  [
    'an hourly job that logs a business date, and has stopped',
    hourly('base_dt varchar(8), status varchar(9)', (job, ago, time) =>
      job === 'fx' && ago < 4 ? undefined : [time.slice(0, 8), 'OK'],
    ),
    ['fx: late', 'orders: healthy'],
  ],
  [
    'a weekly full load beside the daily ones',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), load_type varchar(9), ${RUNS})`,
      nightly(
        'job_log',
        ({ ago, at }) =>
          JOBS.flatMap((job) => [
            ...(ago % 7 === 2 ? [[job, 'FULL', at(-200), codeOf(bad(job, ago - 2))]] : []),
            [job, 'INCR', at(), 'OK'],
          ]),
        35,
      ),
    ],
    ['fx / FULL: failed', 'fx / INCR: healthy', 'orders / FULL: healthy', 'orders / INCR: healthy'],
  ],
  [
    'jobs whose names hold the date',
    ({ nightly }) => [
      `create table job_log (job_name varchar(30), ${RUNS})`,
      nightly('job_log', ({ ago, at, day }) =>
        JOBS.map((job, j) => [`${job}_${day}`, at(j), codeOf(bad(job, ago - 1))]),
      ),
    ],
    ['fx_#: failed', 'orders_#: healthy'],
  ],
  [
    "jobs whose names hold a release's number",
    ({ nightly }) => [
      `create table job_log (job_name varchar(30), ${RUNS})`,
      nightly('job_log', ({ ago, at, n }) => JOBS.map((job) => [`R${n >> 2}:${job}`, at(), codeOf(bad(job, ago))]), 15),
    ],
    ['R#:fx: failed', 'R#:orders: healthy'],
  ],
  [
    'numbered jobs that run side by side, of which one has stopped',
    ({ nightly }) => [
      `create table job_log (job_name varchar(30), ${RUNS})`,
      nightly('job_log', ({ ago, at }) =>
        [1, 2, 3].flatMap((n) => (n === 2 && ago < 4 ? [] : [[`shop${n}`, at(), 'OK']])),
      ),
    ],
    ['shop1: healthy', 'shop2: late', 'shop3: healthy'],
  ],
  [
    "a daily file that never came, before today's",
    ({ nightly }) => [
      `create table import_log (job_name varchar(9), file_name varchar(30), ${RUNS})`,
      nightly('import_log', ({ ago, at, day }) =>
        JOBS.flatMap((job) => (bad(job, ago - 2) ? [] : [[job, `in/${job}2_${day}.csv`, at(), 'OK']])),
      ),
    ],
    ['fx: missing', 'orders: healthy'],
  ],
  [
    'numbered partitions',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), partition_num integer, ${RUNS})`,
      nightly('job_log', ({ ago, at }) => [1, 2].map((n) => ['fx', n, at(n), codeOf(ago === 0 && n === 1)])),
    ],
    ['fx / 1: failed', 'fx / 2: healthy'],
  ],
  [
    'a run that died between two numbered steps',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), exec_id integer, step_no integer, ended_at timestamp, ${RUNS})`,
      nightly('job_log', ({ ago, at, n }) =>
        JOBS.flatMap((job, j) =>
          (bad(job, ago) ? [1] : [1, 2, 3]).map((step) => [job, n * 2 + j, step, at(step * 2 + 1), at(step * 2), 'OK']),
        ),
      ),
    ],
    FX_STUCK,
  ],
  [
    'numbered steps, with one more in some runs',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), exec_id integer, step_no integer, ended_at timestamp, ${RUNS})`,
      nightly('job_log', ({ ago, at, n }) =>
        JOBS.flatMap((job, j) =>
          (ago % 4 === 2 ? [10, 20, 90] : [10, 20]).map((step) => [
            job,
            n * 2 + j,
            step,
            at(step / 10 + 1),
            at(step / 10),
            'OK',
          ]),
        ),
      ),
    ],
    ['fx: healthy', 'orders: healthy'],
  ],
  [
    'lines of which every step says that it has completed',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), logged_at timestamp, log_level varchar(9), message varchar(40))',
      nightly('job_log', ({ ago, at, n }) =>
        JOBS.flatMap((job) =>
          ['Started', 'Extract completed', `Batch completed, ${n} rows`]
            .slice(0, bad(job, ago) ? 2 : 3)
            .map((text, line) => [job, at(line), 'INFO', text]),
        ),
      ),
    ],
    FX_STUCK,
  ],
  [
    'stores whose codes are as long as a date',
    ({ nightly }) => [
      `create table import_log (file_name varchar(40), ${RUNS})`,
      nightly('import_log', ({ ago, at, day }) =>
        [1, 2].map((n) => [`POS_13001${n}_${day}.csv`, at(n), codeOf(ago === 2 && n === 1)]),
      ),
    ],
    ['POS_130011_#.csv: failed', 'POS_130012_#.csv: healthy'],
  ],
  [
    'a table for each month, beside numbered tables',
    ({ nightly }) => [
      `create table job_log (table_name varchar(30), ${RUNS})`,
      nightly('job_log', ({ ago, at }) =>
        ['TB_010', 'TB_020', `LOG_20260${ago < 6 ? 2 : 1}`].map((name, n) => [name, at(n), codeOf(ago + n === 0)]),
      ),
    ],
    ['LOG_#: healthy', 'TB_010: failed', 'TB_020: healthy'],
  ],
  [
    "runs by hand, which have a job's key and no schedule's",
    ({ nightly, rows }) => [
      'create table job_schedule (schedule_id integer primary key, job_id varchar(9))',
      `create table job_log (job_id varchar(9), schedule_id integer references job_schedule, ${RUNS})`,
      rows('job_schedule', [0, 'fx'], [1, 'orders']),
      nightly('job_log', ({ ago, at }) => [
        ...JOBS.map((job, j) => [job, j, at(), codeOf(ago === 0)]),
        ...(ago === 0 ? [['orders', null, at(30), 'OK']] : []),
      ]),
    ],
    FX_FAILED,
  ],
  [
    'the only job of a table whose name says nothing of jobs',
    ({ nightly }) => [
      'create table seat_history (collected_at timestamp, row_count integer, status varchar(9))',
      nightly('seat_history', ({ ago, at }) => [[at(), 100, ago === 0 ? 'FAILED' : 'SUCCESS']]),
    ],
    ['log: failed'],
  ],
  [
    'a table of errors that also holds warnings',
    ({ nightly, rows }) => [
      'create table load_run (load_id integer, job_name varchar(9), started_at timestamp, ended_at timestamp)',
      'create table load_error (load_id integer, severity varchar(9), message varchar(40))',
      nightly('load_run', ({ at, n }) => JOBS.map((job, j) => [n * 2 + j, job, at(), at(3)])),
      rows('load_error', [24, 'ERROR', 'deadlock'], [25, 'WARN', 'truncated']),
    ],
    FX_FAILED,
  ],
  [
    'successes that have not ended for days',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), ended_at timestamp, ${RUNS})`,
      nightly('job_log', ({ ago, at }) => JOBS.map((job) => [job, job === 'fx' && ago < 8 ? null : at(2), at(), 'OK'])),
    ],
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    "a flag beside the whole batch's status, which is mostly pending",
    runsWith('batch_status varchar(9), success_yn char(1)', (failed, n) => [
      n === 1 ? 'Finished' : 'Pending',
      failed ? 'N' : 'Y',
    ]),
    FX_FAILED,
  ],
  [
    'a business date that is only a year for some jobs',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), base_date varchar(10), ${RUNS})`,
      nightly('job_log', ({ ago, at, day }) =>
        [...JOBS, 'a', 'b'].map((job) => [job, job === 'fx' ? day.slice(0, 4) : day, at(), codeOf(bad(job, ago))]),
      ),
    ],
    ['a: healthy', 'b: healthy', ...FX_FAILED],
  ],
  [
    'an error whose code begins with 0, and good runs that begin with a count of none',
    runsWith('message varchar(60)', (failed) => [failed ? 'Error 0x80004005' : '0 errors, no exceptions']),
    FX_FAILED,
  ],
  [
    'too few rows, in a job that has no business date while another has',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), base_date varchar(8), row_count integer, ${RUNS})`,
      nightly(
        'job_log',
        ({ ago, at, day, n }) =>
          JOBS.map((job) => [job, job === 'fx' ? null : day, bad(job, ago) ? 20 : 2000 + n, at(), 'OK']),
        40,
      ),
    ],
    ['fx: unusual', 'orders: healthy'],
  ],
  [
    'errors beside no failures',
    runsWith('message varchar(60)', (failed) => [`Copied all, ${failed ? 5 : 0} errors, 0 failed`]),
    FX_FAILED,
  ],
  [
    'a beginning and an end, which only a comment tells apart',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), log_type integer, logged_at timestamp, status varchar(9), message varchar(30))',
      "comment on column job_log.log_type is 'Kind (1: start entry, 2: end entry)'",
      nightly('job_log', ({ ago, at, n }) =>
        JOBS.flatMap((job) => [
          [job, 1, at(), 'OK', null],
          ...(bad(job, ago) ? [] : [[job, 2, at(2), 'OK', `Copied ${n} rows`]]),
        ]),
      ),
    ],
    FX_STUCK,
  ],
  [
    'a success that has never ended',
    ({ nightly }) => [
      `create table job_log (job_name varchar(9), ended_at timestamp, ${RUNS})`,
      nightly('job_log', ({ ago, at }) => JOBS.map((job) => [job, bad(job, ago) ? null : at(2), at(), 'SUCCESS'])),
    ],
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'fewer rows written than read',
    runsWith('status varchar(9), src_cnt integer, tgt_cnt integer', (failed) => ['OK', 100, failed ? 60 : 100]),
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'a job that always writes fewer rows than it reads',
    runsWith('status varchar(9), src_cnt integer, tgt_cnt integer', () => ['OK', 100, 10]),
    ['fx: healthy', 'orders: healthy'],
  ],
  ['rejected rows', runsWith('status varchar(9), rows_rejected integer', (failed) => ['OK', failed ? 5 : 0]), ASKED],
  ['a list of errors', runsWith('errors varchar(40)', (failed) => [failed ? '["timeout"]' : '[]']), FX_FAILED],
  ['an exit code in a remark', runsWith('message varchar(40)', (failed) => [`Ended, RC=${failed ? 8 : 0}`]), FX_FAILED],
  [
    'a count of failures in a remark',
    runsWith('message varchar(60)', (failed, n) => [`Copied ${n}, error count: ${failed ? 3 : 0}`]),
    FX_FAILED,
  ],
  [
    'a success whose remark names an error',
    runsWith('status varchar(9), message varchar(40)', (failed, n) => ['OK', failed ? 'ERROR: no table' : `${n} rows`]),
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'a code of which only most rows have an error',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), started_at timestamp, status char(1), err_msg varchar(9))',
      nightly('job_log', ({ ago, at }) =>
        JOBS.map((job) => [job, at(), ...(job === 'fx' && ago < 3 ? ['0', ago ? 'timeout' : null] : ['1', null])]),
      ),
    ],
    FX_FAILED,
  ],
];

describe.each(DIALECTS)('on %s, discovery reads', (dialect) => {
  test.each(CASES)('%s', async (_, write, verdicts) => {
    // Only times without a zone raise this question.
    if (verdicts.includes('? timeZone')) keepDeclared('time');
    expect(await discover(dialect, write)).toEqual(verdicts);
  });
});

test.each<[string, Case[1]]>([
  ['a list of errors in JSON', runsWith('errors jsonb', (failed) => [failed ? '[{"error": "timeout"}]' : '[]'])],
  ['a Korean count of failures', runsWith('rslt_msg text', (failed) => [`처리 완료 (실패 ${failed ? 2 : 0}건)`])],
  ['an abnormal end in Korean', runsWith('message text', (failed) => [failed ? '배치 비정상 종료' : '배치 정상 종료'])],
  ['a Japanese count of errors', runsWith('message text', (failed) => [`処理終了 エラー件数:${failed ? 10 : 0}`])],
])('on postgres, discovery reads %s', async (_, write) => {
  expect(await discover('postgres', write)).toEqual(FX_FAILED);
});

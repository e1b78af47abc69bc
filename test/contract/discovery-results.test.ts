// The ways in which a table that no preset describes tells how a run ended.
import { describe, expect, test } from 'vitest';
import { bad, discover, FX_FAILED, JOBS, runsWith, type Case } from '../support/discover';
import { proposeSettingsForTable } from '../../src/logs/mapping/discover/propose';
import { keepDeclared } from '../support/oracle/variants';
import { DIALECTS, freshSite } from '../support/site';

const ASKED = ['? status', 'fx: unknown', 'orders: healthy'];

/** Bounds are minutes from the start of the run, and the failure of `fx` was three nights ago. */
const unlinkedBounds =
  (from: number, to: number): Case[1] =>
  ({ nightly }) => [
    'create table job_log (job_name varchar(9), window_start timestamp, window_end timestamp, started_at timestamp, status varchar(9))',
    nightly('job_log', ({ ago, at }) =>
      JOBS.map((job) => [job, at(from), at(to), at(), bad(job, ago - 3) ? 'FAILED' : 'OK']),
    ),
  ];

const RESULTS: Case[] = [
  ['windows that end a minute early', unlinkedBounds(-1440, -1), FX_FAILED],
  ['windows of business hours', unlinkedBounds(-600, -60), ['? except', '? except', 'fx: failed', 'orders: missing']],
  [
    'windows that reach back an hour, and end at midnight',
    (log) => {
      const sinceMidnight = Number(log.night(0).text().slice(11, 13)) * 60;
      return unlinkedBounds(-1500 - sinceMidnight, -sinceMidnight)(log);
    },
    FX_FAILED,
  ],
  [
    'windows that reach back 30 days, in a young log',
    unlinkedBounds(-30 * 1440, 0),
    ['fx: healthy', 'orders: healthy'],
  ],
  [
    'windows from one start, of which the next makes up for a failed one',
    ({ nightly, night }) => [
      'create table job_log (job_name varchar(9), window_start timestamp, window_end timestamp, started_at timestamp, status varchar(9))',
      nightly('job_log', ({ ago, at }) =>
        JOBS.map((job) => [job, night(20).at(), at(), at(1), bad(job, ago - 3) ? 'FAILED' : 'OK']),
      ),
    ],
    ['fx: healthy', 'orders: healthy'],
  ],
  [
    'dates whose end one job includes, and another, which missed a day, does not',
    ({ nightly, night }) => [
      'create table job_log (job_name varchar(9), from_date varchar(8), to_date varchar(8), started_at timestamp, status varchar(9))',
      nightly('job_log', ({ ago, at, day }) => [
        ['orders', day, day, at(), 'OK'],
        ...(ago === 3 ? [] : [['fx', day, night(ago - 1).day, at(), 'OK']]),
      ]),
    ],
    ['fx: missing', 'orders: healthy'],
  ],
  ['windows that reach back an hour', unlinkedBounds(-1500, 0), FX_FAILED],
  [
    'a file that fails each night, before others whose names also hold the date',
    ({ nightly }) => [
      'create table import_log (job_name varchar(9), file_name varchar(40), started_at timestamp, status varchar(9))',
      nightly('import_log', ({ ago, at, day }) =>
        ['shop1', 'shop2', 'shop3'].map((name, n) => [
          'csv',
          `${name}_${day}.csv`,
          at(n),
          name === 'shop1' && ago < 5 ? 'FAILED' : 'OK',
        ]),
      ),
    ],
    ['shop1_#.csv: failed', 'shop2_#.csv: healthy', 'shop3_#.csv: healthy'],
  ],
  [
    'a state that is the same for every end, beside a result',
    runsWith('state char(1), result_cd char(1), err_msg varchar(9)', (failed) =>
      failed ? ['4', '3', 'timeout'] : ['4', '1', null],
    ),
    FX_FAILED,
  ],
  [
    'a remark that good runs do not have',
    runsWith('message varchar(40)', (failed, n) => [failed ? 'division by zero' : `Loaded ${n} rows, 0 errors`]),
    ASKED,
  ],
  [
    'only a count of failed rows',
    runsWith('rows_ok integer, rows_failed integer', (failed) => (failed ? [0, 100] : [100, 0])),
    ASKED,
  ],
  [
    'a success with an error message',
    runsWith('status varchar(9), error_message varchar(40)', (failed) => ['SUCCESS', failed ? 'ORA-01653' : null]),
    ['fx: unknown', 'orders: healthy'],
  ],
  [
    'a state beside the result',
    runsWith('job_phase char(1), status varchar(9)', (failed) => (failed ? ['2', 'FAILED'] : ['4', 'OK'])),
    FX_FAILED,
  ],
  [
    'an end that follows an error, and a wait before each beginning',
    ({ nightly }) => [
      'create table etl_events (job_name varchar(9), event varchar(9), event_time timestamp)',
      nightly('etl_events', ({ ago, at }) =>
        JOBS.flatMap((job) => [
          [job, 'PENDING', at(-1)],
          [job, 'START', at()],
          ...(bad(job, ago) ? [[job, 'ERROR', at(1)]] : []),
          [job, 'END', at(2)],
        ]),
      ),
    ],
    FX_FAILED,
  ],
  [
    'numbered steps that all succeeded, under a header that failed',
    ({ nightly }) => [
      'create table job_master (job_id integer primary key, job_name varchar(9), start_date timestamp, end_date timestamp, status varchar(9))',
      'create table job_audit (seq_id integer, job_id integer, step_number integer, job_date timestamp, step_status varchar(9))',
      nightly('job_master', ({ ago, at, n }) =>
        JOBS.map((job, j) => [n * 2 + j, job, at(), at(9), bad(job, ago) ? 'FAIL' : 'SUCCESS']),
      ),
      nightly('job_audit', ({ at, n }) =>
        [0, 1].flatMap((j) => [1, 2].map((step) => [n * 9 + j * 2 + step, n * 2 + j, step, at(step), 'Done'])),
      ),
    ],
    ['fx: failed', 'fx: failed', 'orders: healthy', 'orders: healthy'],
  ],
  [
    'a payload called results, beside a flag',
    runsWith('results varchar(9), has_error char(1)', (failed) => ['{}', failed ? 'Y' : 'N']),
    FX_FAILED,
  ],
  [
    'a flag that flips with a failure',
    runsWith('status varchar(9), restartable char(1)', (failed) => (failed ? ['FAILED', '1'] : ['OK', '0'])),
    FX_FAILED,
  ],
  [
    "a code that a comment explains, beside a job's layer",
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), grp varchar(3), started_at timestamp, tipo char(1))',
      "comment on column job_log.tipo is 'Tipo (I-Iniciado/F-Finalizado sem erro/E-Finalizado com erro)'",
      nightly('job_log', ({ ago, at }) =>
        JOBS.map((job, j) => [job, j ? 'STG' : 'DWH', at(), bad(job, ago) ? 'E' : 'F']),
      ),
    ],
    FX_FAILED,
  ],
  ...[
    ['exe_result', '任务执行结果;0失败 1成功', '1', '0'],
    ['exe_result', '0=failure, 1=success', '1', '0'],
    ['exe_result', '成功:0 失敗:1', '0', '1'],
    ['exe_result', '1 if failed, 0 if successful', '0', '1'],
    ['return_code', '1: success, 0: failure', '1', '0'],
    ['success_yn', '성공여부(0:성공, 1:실패)', '0', '1'],
    ['ok', 'no error', 'Y', 'N'],
  ].map(([column, comment, good, failed]): Case => [
    `${column}, whose comment is ${comment}`,
    (log) => [
      ...runsWith(`${column} char(1)`, (isBad) => [(isBad ? failed : good) ?? null])(log),
      `comment on column job_log.${column} is '${comment}'`,
    ],
    FX_FAILED,
  ]),
  [
    'a flag whose name does not say which value is good',
    runsWith('success_fail char(1)', (failed) => [failed ? '0' : '1']),
    ['? status', '? status', 'fx: unknown', 'orders: unknown'],
  ],
  [
    'a flag for deleted rows, and output that lists no errors',
    runsWith('del_yn char(1), info varchar(60)', (failed, n) => [
      'N',
      failed ? '{"errors": ["refused"]}' : `{"total": ${n}, "errors": [], "lastError": null}`,
    ]),
    FX_FAILED,
  ],
  [
    'codes that a result in sentences explains',
    runsWith('exec_sta_cd char(1), exec_rslt varchar(60)', (failed) =>
      failed ? ['E', 'Process exited with an error: 1'] : ['S', 'Fine'],
    ),
    FX_FAILED,
  ],
  [
    'a job in a column whose prefix also means a count',
    ({ nightly }) => [
      'create table job_log (co_type varchar(9), dt_begin timestamp, dt_end timestamp, co_status varchar(9))',
      nightly('job_log', ({ ago, at }) => JOBS.map((job) => [job, at(), at(2), bad(job, ago) ? 'ERREUR' : 'SUCCES'])),
    ],
    FX_FAILED,
  ],
  ...[
    ['have ended', 'SUCCESS', ['fx: healthy', 'job_log_hist: it holds the earlier runs of job_log.']],
    ['are under way', 'QUEUED', ['fx: failed', 'fx: late']],
  ].map(([name, code, verdicts]): Case => [
    `a table of history, beside one of runs that ${String(name)}`,
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), started_at timestamp, status varchar(9))',
      'create table job_log_hist (job_name varchar(9), started_at timestamp, status varchar(9))',
      nightly('job_log', ({ at }) => [['fx', at(), code]], 6),
      nightly('job_log_hist', ({ ago, at }) => (ago > 5 ? [['fx', at(), ago === 6 ? 'FAILED' : 'SUCCESS']] : [])),
    ],
    verdicts,
  ]),
  [
    'a table for each month, of which the newest lacks a job',
    ({ nightly, night }) => {
      const [before, last] = [32, 0].map((ago) => `job_log_${night(ago).day.slice(0, 6)}`);
      return [
        ...[before, last].map(
          (name) => `create table ${name} (job_name varchar(9), started_at timestamp, status varchar(9))`,
        ),
        nightly(before, ({ ago, at }) => JOBS.flatMap((job) => (ago > 2 ? [[job, at(), 'SUCCESS']] : []))),
        nightly(last, ({ at }) => [['fx', at(), 'FAILED']], 3),
      ];
    },
    ['fx: failed', 'job_log_#: it is read as part of job_log_{yyyymm}.', 'orders: late'],
  ],
  [
    'business dates, among which one job writes a word',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), base_ymd varchar(8), started_at timestamp, status varchar(9))',
      nightly('job_log', ({ ago, at, day }) =>
        JOBS.map((job) => [job, job === 'fx' ? day : 'ALL', at(), bad(job, ago - 3) ? 'FAILED' : 'OK']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'a row for each job, with a count and a unit for its interval',
    ({ night, rows }) => [
      'create table job_log (job_name varchar(9) primary key, exec_cycle integer, cycle_unit varchar(9), last_run_at timestamp, status varchar(9))',
      rows('job_log', ['fx', 2, 'HOUR', night(3).at(), 'OK'], ['orders', 7, 'DAY', night(3).at(), 'OK']),
    ],
    ['fx: late', 'orders: healthy'],
  ],
  [
    'failures that have no end, and a message for every run',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), started_at timestamp, ended_at timestamp, status char(1), msg varchar(40))',
      nightly('job_log', ({ ago, at }) =>
        JOBS.map((job) =>
          bad(job, ago) || ago === 5
            ? [job, at(), null, 'F', 'NullPointerException']
            : [job, at(), at(1), 'S', 'Finished'],
        ),
      ),
    ],
    FX_FAILED,
  ],
  [
    "events whose step repeats the status, and whose first row lacks the table's name",
    ({ nightly }) => [
      'create table exec_log (execution_id integer, step varchar(9), table_name varchar(9), start_time timestamp, end_time timestamp, status varchar(9))',
      nightly('exec_log', ({ ago, at, n }) =>
        JOBS.flatMap((job, j) => [
          [n * 2 + j, 'START', null, at(), null, 'STARTED'],
          [n * 2 + j, 'LOAD', job, at(1), null, 'LOADING'],
          [n * 2 + j, bad(job, ago) ? 'FAILED' : 'FINISH', job, at(), at(2), bad(job, ago) ? 'FAILED' : 'SUCCESS'],
        ]),
      ),
    ],
    FX_FAILED,
  ],
  ['only an error message', runsWith('error_message varchar(40)', (failed) => [failed ? 'timeout' : null]), FX_FAILED],
  [
    'only a remark',
    runsWith('message varchar(40)', (failed, n) => [failed ? 'Load failed: no file' : `Copied ${n} rows`]),
    FX_FAILED,
  ],
  ['a flag for an error', runsWith('err_yn char(1)', (failed) => [failed ? 'Y' : 'N']), FX_FAILED],
  [
    'an error code that is NULL for a success',
    runsWith('error_code varchar(9)', (failed) => [failed ? 'ORA-00054' : null]),
    FX_FAILED,
  ],
  [
    'letters that the messages explain',
    runsWith('sts char(1), err_msg varchar(40)', (failed) => (failed ? ['F', 'timeout'] : ['S', null])),
    FX_FAILED,
  ],
  [
    'letters that nothing explains',
    runsWith('sts char(1)', (failed) => [failed ? 'A' : 'B']),
    ['? status', '? status', 'fx: unknown', 'orders: unknown'],
  ],
  [
    'a code under a name that says nothing',
    runsWith('kz integer', (failed) => [failed ? 7 : 3]),
    ['? status', '? status', 'fx: unknown', 'orders: unknown'],
  ],
  [
    'a failure that a word weakens',
    runsWith('status varchar(20), err_msg varchar(40)', (failed) =>
      failed ? ['ERROR_IGNORED', 'bad row'] : ['SUCCESS', null],
    ),
    ASKED,
  ],
  [
    'a return code that is 1 for a success',
    runsWith('status varchar(9), return_code integer', (failed) => (failed ? ['FAILED', -1] : ['OK', 1])),
    FX_FAILED,
  ],
  [
    'a success that a second column disputes',
    runsWith('status varchar(9), exit_code integer', (failed) => ['COMPLETED', failed ? 1 : 0]),
    ASKED,
  ],
  [
    'no result, and a count of retries',
    runsWith('retry_count integer', (failed) => [failed ? 2 : 0]),
    ['fx: healthy', 'orders: healthy'],
  ],
  [
    'a row for the beginning of each run, and one for its end',
    ({ nightly }) => [
      'create table etl_events (process_name varchar(9), event_type varchar(9), event_time timestamp)',
      nightly('etl_events', ({ ago, at }) =>
        [...JOBS, 'hung'].flatMap((job) => [
          [job, 'START', at()],
          ...(job === 'hung' && ago === 0 ? [] : [[job, bad(job, ago) ? 'ERROR' : 'END', at(4)]]),
        ]),
      ),
    ],
    ['? timeZone', 'fx: failed', 'hung: stuck', 'orders: healthy'],
  ],
  [
    'a run that failed before it began',
    ({ nightly }) => [
      'create table task_runs (task varchar(9), created_at timestamp, started_at timestamp, state varchar(9))',
      nightly('task_runs', ({ ago, at }) =>
        JOBS.map((job) => [job, at(), bad(job, ago) ? null : at(1), bad(job, ago) ? 'failed' : 'success']),
      ),
    ],
    FX_FAILED,
  ],
];

/** Lines as minute, level and message. Each job writes the usual three, but for the nights that `unusual` gives others. */
const linesOf =
  (unusual: (job: string, ago: number) => [number, string, string][] | false): Case[1] =>
  ({ nightly }) => [
    'create table etl_log (log_time timestamp, proc_name varchar(9), log_level varchar(9), message varchar(40))',
    nightly('etl_log', ({ ago, at }) =>
      JOBS.flatMap((job) =>
        (unusual(job, ago) || [STARTED, [1, 'INFO', 'Read 9 rows'], finished(2)]).map(([minute, level, text]) => [
          at(Number(minute)),
          job,
          level,
          text,
        ]),
      ),
    ),
  ];
const STARTED: [number, string, string] = [0, 'INFO', 'Job started'];
const finished = (minute: number): [number, string, string] => [minute, 'INFO', 'Job finished'];

const LINES: Case[] = [
  [
    'a retry right after an error',
    linesOf(
      (job, ago) =>
        bad(job, ago) && [
          STARTED,
          [1, 'ERROR', 'refused'],
          [2, 'INFO', 'Job started'],
          [3, 'INFO', 'Read 9 rows'],
          finished(4),
        ],
    ),
    ['fx: healthy', 'orders: healthy'],
  ],
  [
    'lines of which all the latest runs have died',
    linesOf((_, ago) => ago < 3 && [STARTED]),
    ['? timeZone', 'fx: stuck', 'orders: stuck'],
  ],
  [
    'a beginning that the next run of its job follows',
    ({ nightly }) => [
      'create table etl_events (process_name varchar(9), event_type varchar(9), event_time timestamp)',
      nightly('etl_events', ({ ago, at }) =>
        JOBS.flatMap((job) => [[job, 'START', at()], ...(job === 'fx' && ago === 3 ? [] : [[job, 'END', at(4)]])]),
      ),
    ],
    ['fx: healthy', 'orders: healthy'],
  ],
  ...[
    ['CRIT', 'disk full'],
    ['INFO', 'Finished with errors'],
  ].map(([level = '', text = '']): Case => [
    `lines that end with ${level} ${text}`,
    ({ nightly }) => [
      'create table etl_log (log_time timestamp, proc_name varchar(9), log_level varchar(9), message varchar(40))',
      nightly('etl_log', ({ ago, at }) =>
        JOBS.flatMap((job) => [
          [at(), job, 'INFO', 'Started'],
          [at(1), job, ...(bad(job, ago) ? [level, text] : ['INFO', 'Finished'])],
        ]),
      ),
    ],
    FX_FAILED,
  ]),
  [
    'lines with levels, where a run goes on after an error or never ends',
    ({ nightly }) => [
      'create table etl_log (log_time timestamp, proc_name varchar(9), log_level varchar(9), message varchar(40))',
      nightly('etl_log', ({ ago, at, n }) =>
        [...JOBS, 'hung'].flatMap((job) => [
          [at(), job, 'INFO', 'Started'],
          bad(job, ago) || (job === 'orders' && ago === 3)
            ? [at(1), job, 'ERROR', 'deadlock']
            : [at(1), job, 'INFO', `Inserted ${n} rows`],
          ...(job === 'hung' && ago === 0 ? [] : [[at(2), job, 'INFO', 'Finished']]),
        ]),
      ),
    ],
    ['? timeZone', 'fx: failed', 'hung: stuck', 'orders: healthy'],
  ],
  [
    'lines without levels, that a key ties together',
    ({ nightly }) => [
      'create table job_trace (run_id integer, job varchar(9), logged_at timestamp, message varchar(40))',
      nightly('job_trace', ({ ago, at, n }) =>
        JOBS.flatMap((job, j) =>
          [bad(job, ago) ? 'Copy failed' : `Copied ${n} rows`, `Closed file ${n}`].map((text, line) => [
            n * 2 + j,
            job,
            at(line),
            text,
          ]),
        ),
      ),
    ],
    FX_FAILED,
  ],
  [
    'runs with no result, beside a table of their errors',
    ({ nightly, rows, night }) => [
      'create table load_run (load_id integer, job_name varchar(9), started_at timestamp, ended_at timestamp)',
      'create table load_error (load_id integer, raised_at timestamp, message varchar(40))',
      nightly('load_run', ({ at, n }) => JOBS.map((job, j) => [n * 2 + j, job, at(), at(3)])),
      rows('load_error', [24, night(0).at(1), 'deadlock'], [5, night(10).at(1), 'timeout']),
    ],
    FX_FAILED,
  ],
  ...(
    [
      ['a start and an end', 'started_at timestamp, ended_at timestamp', [0, 3], 1],
      ['only an end', 'finished_at timestamp', [3], 1],
      ['no row for a run that failed', 'finished_at timestamp', [3], 20],
    ] as const
  ).map(([name, times, minutes, raised]): Case => [
    `runs with ${name}, beside errors that have only a job and a time`,
    ({ nightly, rows, night }) => [
      `create table load_run (job_name varchar(9), ${times})`,
      'create table load_error (proc varchar(9), raised_at timestamp, message varchar(40))',
      nightly('load_run', ({ at }) => JOBS.map((job) => [job, ...minutes.map((each) => at(each))])),
      rows('load_error', ['fx', night(0).at(raised), 'deadlock'], ['orders', night(5).at(1), 'timeout']),
    ],
    FX_FAILED,
  ]),
  [
    'a number for a status, and an output that holds the exception',
    runsWith('status integer, result varchar(60)', (failed, n) =>
      failed ? [2, 'SocketTimeoutException: Read timed out'] : [1, `synced ${n} records`],
    ),
    FX_FAILED,
  ],
  [
    'codes in Russian',
    runsWith('status varchar(60)', (failed) => [failed ? 'завершена с ошибкой' : 'успешно завершена']),
    FX_FAILED,
  ],
  [
    "a job's number with its name beside it",
    ({ nightly }) => [
      'create table job_log (job_id integer, handler_name varchar(9), started_at timestamp, status varchar(9))',
      nightly('job_log', ({ ago, at }) => JOBS.map((job, j) => [j + 17, job, at(), bad(job, ago) ? 'FAILED' : 'OK'])),
    ],
    FX_FAILED,
  ],
  [
    'a business date that only some jobs have',
    ({ nightly }) => [
      'create table job_log (job_name varchar(9), target_date varchar(8), started_at timestamp, status varchar(9))',
      nightly('job_log', ({ ago, at, day }) => [
        ['fx', null, at(), bad('fx', ago) ? 'FAILED' : 'OK'],
        ...(ago === 5 ? [] : [['orders', day, at(), 'OK']]),
      ]),
    ],
    ['fx: failed', 'orders: missing'],
  ],
  [
    'runs that have all failed, beside a table of their errors',
    ({ nightly, rows }) => [
      'create table load_run (load_id integer, job_name varchar(9), started_at timestamp, status varchar(9))',
      'create table load_error (load_id integer, message varchar(40))',
      nightly('load_run', ({ at, n }) => [[n, 'fx', at(), 'FAILED']]),
      rows('load_error', [12, 'deadlock']),
    ],
    ['fx: failed'],
  ],
];

describe.each(DIALECTS)('on %s, discovery reads', (dialect) => {
  test.each([...RESULTS, ...LINES])('%s', async (_, write, verdicts) => {
    // Only times without a zone raise this question.
    if (verdicts.includes('? timeZone')) keepDeclared('time');
    expect(await discover(dialect, write)).toEqual(verdicts);
  });
});

test('on postgres, discovery reads a status inside JSON', async () => {
  const write = runsWith('result jsonb', (failed, n) => [
    JSON.stringify({ rows: n, status: failed ? 'failed' : 'ok' }),
  ]);
  expect(await discover('postgres', write)).toEqual(FX_FAILED);
});

test('on postgres, discovery reads a boolean result that a failure sets', async () => {
  const write = runsWith('result boolean, error_msg text', (failed) => [String(failed), failed ? 'deadlock' : null]);
  expect(await discover('postgres', write)).toEqual(FX_FAILED);
});

test.each([
  [
    'seconds since 1970, of which one has never moved',
    'last_processed_ts double precision, last_updated timestamp',
    "('fx', 0, now()), ('orders', extract(epoch from now()), now())",
    { select: expect.stringMatching(/last_processed_ts\S* as watermark/) },
  ],
  [
    "its run's start, beside the time at which the row was made",
    'status text, last_sync_start timestamptz, last_sync_end timestamptz, created_at timestamptz, updated_at timestamptz',
    "('fx', 'completed', now(), now(), now() - interval '30 d', now())",
    { columns: { startedAt: 'last_sync_start' } },
  ],
])('on postgres, discovery reads a watermark with %s', async (_, columns, values, settings) => {
  const site = await freshSite({
    ddl: `create table etl_state (job_name text primary key, ${columns}); insert into etl_state values ${values}`,
  });
  const found = { layout: 'custom', table: 'etl_state' } as const;
  expect((await proposeSettingsForTable(site.log.database, found)).draft).toMatchObject(settings);
});

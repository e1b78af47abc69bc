// Tables that no preset describes, from nothing typed to each session's verdict.
import { describe, expect, test } from 'vitest';
import { bad, discover, FX_FAILED, JOBS, runsWith, type Case } from '../support/discover';
import { DIALECTS } from '../support/site';

const NAMES: Case[] = [
  [
    'abbreviations that are glued together, beside the address of a server',
    ({ nightly }) => [
      'create table ifrslt (svrip varchar(9), tblnm varchar(9), excnedtm timestamp, excnsttm timestamp, stcd varchar(9))',
      nightly('ifrslt', ({ ago, at, n }) =>
        JOBS.map((job) => [`10.0.0.${n % 2}`, job, at(4), at(), bad(job, ago) ? 'NG' : 'OK']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'the id of the only job that has run so far',
    ({ nightly }) => [
      'create table exec_log (kino_id varchar(9), started_at timestamp, status varchar(9))',
      nightly('exec_log', ({ at }) => [['orders', at(), 'OK']]),
    ],
    ['orders: healthy'],
  ],
  [
    'machines that take turns, under a name that does not say so',
    ({ nightly }) => [
      'create table exec_log (job_name varchar(9), box_name varchar(9), started_at timestamp, status varchar(9))',
      nightly('exec_log', ({ ago, at, n }) =>
        JOBS.map((job) => [job, [2, 3, 7, 11].includes(n) ? 'north' : 'south', at(), bad(job, ago) ? 'FAILED' : 'OK']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'a key of feed and date, beside a host',
    ({ nightly }) => [
      `create table feed_ctl (host_name varchar(9), feed_cd varchar(9), load_date date, status varchar(20), primary key (feed_cd, load_date))`,
      nightly('feed_ctl', ({ ago, n, text }) =>
        JOBS.map((job) => [
          `etl0${n % 2}`,
          job,
          { sql: `date '${text(-1440).slice(0, 10)}'` },
          bad(job, ago - 4) ? 'FAILED' : 'LOADED',
        ]),
      ),
    ],
    FX_FAILED,
  ],
  [
    'names that say nothing, where only the rows tell',
    ({ nightly }) => [
      'create table tb_cm412 (c1 varchar(9), c2 varchar(9), c3 timestamp, c4 timestamp, c5 varchar(9))',
      nightly('tb_cm412', ({ ago, at, n }) =>
        JOBS.map((job, j) => [`x${(n * 7 + j) % 3}`, job, at(j), at(9), bad(job, ago) ? 'ERROR' : 'OK']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'names in comments, with the codes, and a date beside a time of day',
    ({ nightly }) => [
      'create table tbz010 (a1 varchar(9), a2 char(8), a3 char(6), a4 char(1))',
      ...['배치명', '시작일자', '시작시각', '처리상태 (1:진행중, 2:완료, 9:오류)'].map(
        (comment, at) => `comment on column tbz010.a${at + 1} is '${comment}'`,
      ),
      nightly('tbz010', ({ ago, text }) =>
        JOBS.map((job) => [job, ...text().replaceAll(/[-:]/g, '').split(' '), bad(job, ago) ? '9' : '2']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'Portuguese, with a flag',
    ({ nightly }) => [
      'create table controle_carga (nome_tabela varchar(9), dt_inicio timestamp, dt_fim timestamp, fl_sucesso char(1))',
      nightly('controle_carga', ({ ago, at }) => JOBS.map((job) => [job, at(), at(5), bad(job, ago) ? 'N' : 'S'])),
    ],
    FX_FAILED,
  ],
  [
    'one job that loads several tables, of which the first fails',
    ({ nightly }) => [
      'create table load_log (job_name varchar(9), target_table varchar(9), started_at timestamp, status varchar(9))',
      nightly('load_log', ({ ago, at }) =>
        ['am', 'pm'].flatMap((job) =>
          JOBS.map((table, j) => [job, table, at(j), job === 'am' && bad(table, ago) ? 'FAILED' : 'DONE']),
        ),
      ),
    ],
    ['am / fx: failed', 'am / orders: healthy', 'pm / fx: healthy', 'pm / orders: healthy'],
  ],
];

const KEYS: Case[] = [
  [
    'keys that are glued to their names, and a header that is no log of its own',
    ({ nightly, rows }) => [
      'create table prozesskatalog (id integer, bezeichnung varchar(9))',
      'create table ladepaket (id integer, prozessnr integer, stichtag date, angelegt timestamp)',
      'create table joblauf (paketnummer integer, beginn timestamp, ende timestamp, status varchar(9))',
      rows('prozesskatalog', [1, 'fx'], [2, 'orders']),
      nightly('ladepaket', ({ n, at, text }) =>
        JOBS.map((_, j) => [n * 2 + j, j + 1, { sql: `date '${text(-1440).slice(0, 10)}'` }, at()]),
      ),
      nightly('joblauf', ({ ago, n, at }) =>
        JOBS.map((job, j) => [n * 2 + j, at(), at(3), bad(job, ago - 4) ? 'FEHLER' : 'OK']),
      ),
    ],
    ['fx: failed', 'ladepaket: it holds the headers of joblauf.', 'orders: healthy'],
  ],
  [
    "a watermark whose own key is its job's, and a name that only the list of jobs explains",
    ({ rows, night }) => [
      'create table cat_proceso (cod_proceso integer, descripcion varchar(9))',
      'create table control_proceso (cod_proceso integer primary key, cargado_hasta timestamp, estado varchar(9))',
      rows('cat_proceso', [1, 'fx'], [2, 'orders']),
      rows('control_proceso', [1, night(1).at(), 'ERROR'], [2, night(0).at(), 'OK']),
    ],
    ['? lateAfter', 'fx: failed', 'orders: unknown'],
  ],
  [
    "a job's name and a status's word, behind keys that are not declared",
    ({ nightly, rows, id }) => [
      'create table jobs (id integer, name varchar(9))',
      'create table run_status (id integer, name varchar(9))',
      'create table job_runs (id integer, job_id integer, status_id integer, began timestamp, ended timestamp)',
      rows('jobs', [1, 'fx'], [2, 'orders']),
      rows('run_status', [1, 'Failed'], [2, 'Succeeded']),
      nightly('job_runs', ({ ago, at }) => JOBS.map((job, j) => [id(), j + 1, bad(job, ago) ? 1 : 2, at(), at(3)])),
    ],
    FX_FAILED,
  ],
  [
    "steps under a header that says success, with the header's business date and its job's name",
    ({ nightly, rows, id }) => [
      'create table flow (flow_no integer primary key, flow_nm varchar(9))',
      `create table flow_run (run_no integer primary key, flw integer references flow (flow_no), base_dt char(8), strt_dtm timestamp, sts varchar(9))`,
      `create table flow_run_dtl (dtl_no integer primary key, hdr integer references flow_run (run_no), step_nm varchar(9), strt_dtm timestamp, sts varchar(9))`,
      rows('flow', [1, 'night']),
      nightly('flow_run', ({ n, at, day }) => [[n, 1, day, at(), 'SUCCESS']]),
      nightly('flow_run_dtl', ({ ago, n, at }) =>
        JOBS.map((job, j) => [id(), n, job, at(j), bad(job, ago - 3) ? 'FAILED' : 'SUCCESS']),
      ),
    ],
    ['fx: failed', 'night: healthy', 'orders: healthy'],
  ],
  [
    'steps with only a number, of which the first has an exit code',
    ({ nightly }) => [
      'create table exec_hist (job_name varchar(9), run_id integer, step_no integer, start_ts timestamp, end_ts timestamp, rc integer)',
      nightly('exec_hist', ({ ago, n, at }) =>
        JOBS.flatMap((job, j) =>
          [1, 2].map((step) => [job, n * 2 + j, step, at(step), at(step + 1), step === 1 && bad(job, ago) ? 8 : 0]),
        ),
      ),
    ],
    FX_FAILED,
  ],
];

const LOADS: Case[] = [
  [
    'an end that comes before its run, and so is that of the data, which has stopped moving',
    ({ nightly, night }) => [
      'create table load_log (job varchar(9), sel_end timestamp, run_start timestamp, run_end timestamp, status varchar(9))',
      nightly('load_log', ({ ago, at }) =>
        JOBS.map((job) => [job, job === 'fx' && ago < 5 ? night(5).at(-9) : at(-9), at(), at(3), 'OK']),
      ),
    ],
    ['fx: late', 'orders: healthy'],
  ],
  [
    'windows under names that do not say so, with a hole',
    ({ nightly }) => [
      'create table sync_log (source_name varchar(9), ts_a timestamp, ts_b timestamp, logged_at timestamp, status varchar(9))',
      nightly('sync_log', ({ ago, at }) =>
        JOBS.flatMap((job) => (bad(job, ago - 5) ? [] : [[job, at(-1440), at(), at(7), 'OK']])),
      ),
    ],
    ['fx: missing', 'orders: healthy'],
  ],
  [
    'bounds that are those of the rows found, and so never meet',
    ({ nightly }) => [
      'create table load_log (job varchar(9), data_from timestamp, data_to timestamp, run_at timestamp, status varchar(9))',
      nightly('load_log', ({ ago, at, n }) =>
        JOBS.map((job) => [job, at(-1430 + n), at(-n), at(), bad(job, ago) ? 'failed' : 'ok']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'business dates without weekends',
    ({ nightly }) => [
      'create table batch_hist (batch_id varchar(9), base_dt char(8), result varchar(9))',
      nightly(
        'batch_hist',
        ({ ago, day, text }) =>
          new Date(`${text(-1440).slice(0, 10)}T00:00Z`).getUTCDay() % 6 === 0
            ? []
            : JOBS.map((job) => [job, day, job === 'fx' && ago > 3 && ago < 7 ? 'NG' : 'OK']),
        28,
      ),
    ],
    FX_FAILED,
  ],
];

const OTHER_TABLES: Case[] = [
  [
    'a list of jobs with settings and times of editing, and a table of their locks',
    (log) => [
      ...runsWith('status varchar(9)', (failed) => [failed ? 'FAILED' : 'DONE'])(log),
      'create table batch_job (job_name varchar(9), paused char(1), created_at timestamp, last_updated timestamp)',
      'create table job_lock (job_name varchar(9), last_updated timestamp)',
      log.rows('batch_job', ...JOBS.map((job) => [job, 'N', log.night(90).at(), log.night(40).at()])),
      log.rows('job_lock', ...JOBS.map((job) => [job, log.night(0).at()])),
    ],
    ['fx: failed', 'job_lock: it lists the jobs of job_log.', 'orders: healthy'],
  ],
  [
    'tables of business data, of logins and of messages',
    ({ nightly, id }) => [
      'create table payments (id integer, method varchar(9), amount integer, status varchar(9), created_at timestamp, completed_at timestamp)',
      'create table login_log (user_name varchar(9), success char(1), logged_at timestamp)',
      'create table audit_log (table_name varchar(9), operation varchar(9), changed_at timestamp)',
      'create table contracts (customer_name varchar(9), status varchar(9), start_date timestamp, end_date timestamp)',
      'create table etl_jobs (job_name varchar(9), status varchar(9), created_at timestamp)',
      nightly('payments', ({ at }) => JOBS.map((method) => [id(), method, 9, 'SUCCESS', at(), at(1)])),
      nightly('login_log', ({ at }) => JOBS.map((user) => [user, 'Y', at()])),
      nightly('audit_log', ({ at }) => JOBS.map((table) => [table, 'UPDATE', at()])),
      nightly('contracts', ({ at, n }) => [[`c${n}`, 'ACTIVE', at(), at(99_999)]]),
      nightly('etl_jobs', ({ at, n }) => [[`job${n}`, 'ENABLED', at()]]),
    ],
    [],
  ],
  [
    'a copy, a view and an empty twin of a log',
    (log) => [
      ...runsWith('status varchar(9)', (failed) => [failed ? 'FAILED' : 'DONE'])(log),
      'create table job_log_bak as select * from job_log',
      'create view v_job_runs as select * from job_log',
      'create table import_log as select * from job_log where 1 = 0',
    ],
    [
      'fx: failed',
      'import_log: it has no rows.',
      'job_log_bak: it is a copy of job_log.',
      'orders: healthy',
      'v_job_runs: it is a view of the sessions of job_log.',
    ],
  ],
];

describe.each(DIALECTS)('on %s, discovery reads', (dialect) => {
  test.each([...NAMES, ...KEYS, ...LOADS, ...OTHER_TABLES])('%s', async (_, write, verdicts) => {
    expect(await discover(dialect, write)).toEqual(verdicts);
  });
});

test.each<Case>([
  [
    'milliseconds since 1970',
    ({ nightly }) => [
      'create table job_runs (job text, started_ms bigint, state text)',
      nightly('job_runs', ({ ago, text }) =>
        JOBS.map((job) => [job, Date.parse(`${text()}Z`), bad(job, ago) ? 'failed' : 'done']),
      ),
    ],
    FX_FAILED,
  ],
  [
    'text with an offset, and a duration that is NULL while the run lasts',
    ({ nightly }) => [
      'create table job_runs (job text, started text, duration_ms int)',
      nightly('job_runs', ({ ago, text }) =>
        JOBS.map((job) => [job, `${text(540).replace(' ', 'T')}+09:00`, bad(job, ago) ? null : 900]),
      ),
    ],
    ['fx: stuck', 'orders: healthy'],
  ],
])('on postgres, discovery reads %s', async (_, write, verdicts) => {
  expect(await discover('postgres', write)).toEqual(verdicts);
});

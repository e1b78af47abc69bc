import { describe, expect, test } from 'vitest';
import type { Run } from '../../src/core/model/run';
import type { ColumnType } from '../../src/db/dialect';
import { postgresDialect } from '../../src/db/postgres/dialect';
import { guessStatusCodeMeanings } from '../../src/logs/mapping/discover/codes';
import { proposeColumnMapping } from '../../src/logs/mapping/discover/mapping';
import { recogniseLogTables } from '../../src/logs/mapping/discover/tables';
import { findPlausibleTimeZones, detectTimeZoneMismatch } from '../../src/logs/mapping/discover/zone';

/** `columns` is "name:type …", where the type defaults to text; a row is its cells with | between. */
function mapped(columns: string, ...lines: string[]) {
  const described = columns.split(' ').map((each) => {
    const [name, type = 'text'] = each.split(':');
    return { name: name!, type: type as ColumnType };
  });
  const rows = lines.map((line) =>
    Object.fromEntries(line.split('|').map((cell, at) => [described[at]!.name, cell || null])),
  );
  const { columns: fields, inclusiveEnds } = proposeColumnMapping({ columns: described, rows });
  const spelled = Object.entries(fields).map(([field, { name, format }]) => [
    field,
    format ? `${name} ${format}` : name,
  ]);
  return { ...Object.fromEntries(spelled), ...(inclusiveEnds && { inclusiveEnds }) };
}

describe('a proposed mapping', () => {
  test.each<[string, Parameters<typeof mapped>, object]>([
    [
      'tells the window from the run by their names',
      [
        'id:number job_name started_at:timestamp finished_at:timestamp period_start:timestamp period_end:timestamp state error_message rows_loaded:number',
      ],
      {
        runId: 'id',
        session: 'job_name',
        start: 'period_start',
        end: 'period_end',
        startedAt: 'started_at',
        endedAt: 'finished_at',
        status: 'state',
        message: 'error_message',
        rows: 'rows_loaded',
      },
    ],
    [
      'reads camel case',
      ['RunId:number PipelineName StartTime:timestamptz EndTime:timestamptz RunStatus'],
      { runId: 'RunId', session: 'PipelineName', startedAt: 'StartTime', endedAt: 'EndTime', status: 'RunStatus' },
    ],
    [
      'takes times that follow one another for windows',
      ['status start_time end_time', 'E|2026030100|2026030101', 'E|2026030101|2026030102', 'E|2026030102|2026030103'],
      { status: 'status', start: 'start_time yyyyMMddHH', end: 'end_time yyyyMMddHH' },
    ],
    [
      'takes times that do not for runs',
      [
        'status start_time end_time',
        'E|2026/03/01 02:00:00|2026/03/01 02:00:00',
        'E|2026/03/02 02:00:00|2026/03/02 02:00:00',
      ],
      { status: 'status', startedAt: 'start_time yyyy/MM/dd HH:mm:ss', endedAt: 'end_time yyyy/MM/dd HH:mm:ss' },
    ],
    [
      'finds ends that are inclusive by a day, in numbers',
      ['status from_day:number to_day:number', 'E|20260301|20260301', 'E|20260302|20260302', 'E|20260303|20260303'],
      { status: 'status', start: 'from_day yyyyMMdd', end: 'to_day yyyyMMdd', inclusiveEnds: '1d' },
    ],
    [
      'finds ends that are inclusive by a millisecond',
      [
        'status data_from:timestamp data_to:timestamp',
        'E|2026-03-01 00:00:00|2026-03-01 00:29:59.999',
        'E|2026-03-01 00:30:00|2026-03-01 00:59:59.999',
      ],
      { status: 'status', start: 'data_from', end: 'data_to', inclusiveEnds: '1ms' },
    ],
    [
      'finds an inclusive end in a single row',
      ['status data_from:timestamp data_to:timestamp', 'E|2026-03-01 00:00:00|2026-03-01 23:59:59'],
      { status: 'status', start: 'data_from', end: 'data_to', inclusiveEnds: '1s' },
    ],
    [
      'reads Korean names',
      ['작업명 상태 시작일시 종료일시 처리건수:number', '주문|완료|20260301020000|20260301020410|7'],
      {
        session: '작업명',
        status: '상태',
        startedAt: '시작일시 yyyyMMddHHmmss',
        endedAt: '종료일시 yyyyMMddHHmmss',
        rows: '처리건수',
      },
    ],
    [
      'never guesses between day and month',
      ['status start_date created:timestamp', 'ok|03/04/2026|2026-03-04 01:00:00'],
      { status: 'status', startedAt: 'created' },
    ],
    [
      'keeps a run number that looks like a date',
      ['run_id:number status started_at:timestamp', '2026030101|ok|2026-03-01 01:00:00'],
      { runId: 'run_id', status: 'status', startedAt: 'started_at' },
    ],
    [
      'finds a business date beside the times of the run',
      [
        'batch_id base_dt strt_dtm:timestamp end_dtm:timestamp sts_cd',
        'A|20260301|2026-03-02 02:00:00|2026-03-02 02:10:00|S',
      ],
      { session: 'batch_id', period: 'base_dt yyyyMMdd', startedAt: 'strt_dtm', endedAt: 'end_dtm', status: 'sts_cd' },
    ],
    [
      'finds a business date with a Japanese name',
      ['ジョブ名 業務日付:date ステータス', 'A|2026-03-01 00:00:00|完了'],
      { session: 'ジョブ名', period: '業務日付', status: 'ステータス' },
    ],
    [
      'takes a run date for a period if it holds days',
      ['job run_date:timestamp status', 'A|2026-03-01 00:00:00|ok'],
      { session: 'job', period: 'run_date', status: 'status' },
    ],
    [
      'takes it for the start of the run if it holds moments',
      ['job run_date:timestamp status', 'A|2026-03-01 02:13:00|ok'],
      { session: 'job', startedAt: 'run_date', status: 'status' },
    ],
    [
      'finds a watermark by its likeliest name, in one row for each session',
      [
        'table_name last_run_at:timestamp last_loaded_ts:timestamp state',
        'a|2026-03-01 02:00:00|2026-03-01 01:00:00|ok',
        'b|||',
      ],
      { session: 'table_name', watermark: 'last_loaded_ts' },
    ],
    [
      'finds none where a session has several rows',
      ['job watermark:timestamp status', 'a|2026-03-01 02:00:00|ok', 'a|2026-03-01 03:00:00|ok'],
      { session: 'job', startedAt: 'watermark', status: 'status' },
    ],
    ['maps nothing of a table that is no log', ['sku price:number', 'a|1'], {}],
  ])('%s', (_, given, expected) => expect(mapped(...given)).toEqual(expected));
});

test.each<[string, object]>([
  [
    'SUCCESS:90:0 FAILED:5:0 RUNNING:1:1 QUEUED:1:1',
    { done: ['SUCCESS'], failed: ['FAILED'], running: ['RUNNING'], idle: ['QUEUED'] },
  ],
  ['E:90:0 S:1:1', { done: ['E'], running: ['S'] }],
  ['S:90:0 E:4:0 R:1:0', { done: ['S'], failed: ['E'], running: ['R'] }],
  ['ERROR:90:0 OK:2:0 W:1:0', { failed: ['ERROR'], done: ['OK'] }],
  ['4:90:0 3:4:0 2:1:1', { done: ['4'], running: ['2'] }],
  ['COMPLETED:9:0 COMPLETED_WITH_ERRORS:2:0', { done: ['COMPLETED'], failed: ['COMPLETED_WITH_ERRORS'] }],
  ['正常終了:9:0 異常終了:2:0 実行中:1:1', { done: ['正常終了'], failed: ['異常終了'], running: ['実行中'] }],
  ['D:9:9', { done: ['D'] }],
  ['NOT_LOADED:9:0 UNFINISHED:5:0 PARTIAL_SUCCESS:4:0 FAILED:1:0', { failed: ['FAILED'] }],
  ['LOADED:9:0 TRANSFERRED:5:0 A:0:0', { done: ['LOADED'] }],
])('the codes %s (code, rows, rows with no end)', (given, expected) => {
  const codes = given.split(' ').map((each) => each.split(':'));
  expect(
    guessStatusCodeMeanings(codes.map(([code, rows, open]) => ({ code: code!, rows: +rows!, unfinished: +open! }))),
  ).toEqual(expected);
});

test.each([
  ['tb_batch_hist', 'batch_id base_dt sts_cd', ['custom']],
  ['etl_control', 'source_name last_loaded_at', ['custom']],
  ['users', 'name last_updated', []],
  ['orders', 'status business_date', []],
  ['load_audit', 'feed state from_ts to_ts', ['custom']],
  ['etl_job_log_old', 'sess_name etl_start_time etl_end_time status', ['custom']],
  ['contracts', 'customer_name status start_date end_date', []],
  ['app_log', 'level message logged_at', []],
])('by its names, %s (%s) is %j', (table, columns, layouts) => {
  const found = recogniseLogTables(
    [{ name: table, schema: 'public', table, columns: columns.split(' ') }],
    postgresDialect,
  );
  expect(found.map(({ layout }) => layout)).toEqual(layouts);
});

describe('a mismatch of zones', () => {
  const clock = { now: '2026-03-01 10:00:00', utc: '2026-03-01 10:00:00', zone: 'UTC' };
  const mismatchAt = (startedAt: string) => detectTimeZoneMismatch([{ state: 'done', startedAt } as Run], clock);

  test.each([
    ['2026-03-01 09:00:00', false],
    ['2026-03-01 10:03:00', false],
    ['2026-03-01 18:40:00', true],
    ['2062-03-01 10:00:00', false],
  ])('with a run at %s: %s', (startedAt, found) => expect(mismatchAt(startedAt) !== undefined).toBe(found));

  test('offers the zones in which the run is past', () => {
    const zones = findPlausibleTimeZones('2026-03-01 18:40:00', clock).map(({ zone }) => zone);
    expect(zones.indexOf('Asia/Seoul')).toBeLessThan(zones.indexOf('Pacific/Auckland'));
    expect(zones).toContain('Asia/Seoul');
    expect(zones).not.toContain('Asia/Shanghai');
  });
});

import { describe, expect, test } from 'vitest';
import type { Run } from '../../src/core/model/run';
import type { ColumnType } from '../../src/db/dialect';
import { postgresDialect } from '../../src/db/postgres/dialect';
import { draftLogSettings } from '../../src/logs/mapping/discover/draft';
import { readSampleAsLog } from '../../src/logs/mapping/discover/read-log';
import { proveStatusCodes } from '../../src/logs/mapping/discover/status-codes';
import { wordsOf } from '../../src/logs/mapping/words';
import { detectTimeZoneMismatch } from '../../src/logs/mapping/discover/zone';

/** `columns` is "name:type …", where the type defaults to text; a row is its cells with | between. */
function mapped(columns: string, ...lines: string[]) {
  const cells = lines.map((line) => line.split('|'));
  const described = columns.split(' ').map((each, at) => {
    const [name = '', type = 'text'] = each.split(':');
    return {
      name,
      type: type as ColumnType,
      words: wordsOf(name),
      sql: name,
      values: cells.map((row) => row[at] || null),
    };
  });
  const sample = { table: 't', words: ' t ', columns: described, rows: [...lines.keys()] };
  const { draft } = draftLogSettings(readSampleAsLog(sample, postgresDialect), [], postgresDialect);
  const spelled = Object.entries<any>(draft.columns!).map(([field, column]) => [
    field,
    (column.format ? `${column.name} ${column.format}` : column).replaceAll('"', ''),
  ]);
  return { ...Object.fromEntries(spelled), ...(draft.inclusiveEnds && { inclusiveEnds: draft.inclusiveEnds }) };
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
      { session: 'table_name', watermark: 'last_loaded_ts', startedAt: 'last_run_at', status: 'state' },
    ],
    [
      'takes it for a cutoff where a session has several rows',
      ['job watermark:timestamp status', 'a|2026-03-01 02:00:00|ok', 'a|2026-03-01 03:00:00|ok'],
      { session: 'job', end: 'watermark', status: 'status' },
    ],
    ['maps nothing of a table that is no log', ['sku price:number', 'a|1'], {}],
  ])('%s', (_, given, expected) => expect(mapped(...given)).toEqual(expected));
});

test.each<[string, object]>([
  [
    'SUCCESS:e FAILED:e RUNNING: QUEUED:',
    { done: ['SUCCESS'], failed: ['FAILED'], running: ['RUNNING'], idle: ['QUEUED'] },
  ],
  ['S:e S:e F:em R:', { done: ['S'], failed: ['F'], running: ['R'] }],
  ['F:em F:em S:e', { done: ['S'], failed: ['F'] }],
  ['E:e E:e S:', { running: ['S'] }],
  ['S:e F:e', {}],
  ['F:em F:em', {}],
  ['S:e C:e F:em', { failed: ['F'] }],
  ['S:e W:em', {}],
  ['OK:e 7:e 9:em', { done: ['OK'], failed: ['9'] }],
  ['TRANSFERRED:e ERROR_IGNORED:em FAILED:em', { done: ['TRANSFERRED'], failed: ['FAILED'] }],
  ['PARTIAL:e FAILED:em', { failed: ['FAILED'] }],
])('the rows %s (e has an end, m an error message) prove', (given, expected) => {
  const rows = given.split(' ').map((each) => each.split(':') as [string, string]);
  const column = (name: string, values: (string | null)[]) => ({
    name,
    type: 'text' as const,
    words: wordsOf(name),
    sql: name,
    values,
  });
  const status = column(
    'status',
    rows.map(([code]) => code),
  );
  const message = column(
    'err_msg',
    rows.map(([, marks]) => (marks.includes('m') ? 'timeout' : null)),
  );
  const seconds = rows.map(([, marks]) => (marks.includes('e') ? 1 : undefined));
  const endedAt = { ...column('ended', []), seconds, holdsDays: false };
  expect(proveStatusCodes({ status, message, endedAt, declared: [] })).toEqual(expected);
});

test.each<[string, object]>([
  [
    'Status of job: r=running, s=successfully finished, f=failed, i=no steps to execute',
    { running: ['R'], done: ['S'], failed: ['F'] },
  ],
  ['処理結果（0：正常終了、9：異常終了）', { done: ['0'], failed: ['9'] }],
  ['상태 S:성공 F:실패', { done: ['S'], failed: ['F'] }],
  ['S - not successful / D - done', { done: ['D'] }],
  ['The status of a re-run', {}],
])('the comment %s', (comment, expected) => {
  const status = { name: 'c', type: 'text' as const, words: ' c ', sql: 'c', values: [], comment };
  expect(proveStatusCodes({ status, declared: [] })).toEqual(expected);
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
});

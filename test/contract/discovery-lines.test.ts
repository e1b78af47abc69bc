// Logs of lines: which line ends a run. Each is judged twice: with its last night among the rows that discovery sees, and
// with that night written only afterwards.
import { describe, expect, test } from 'vitest';
import { discover } from '../support/discover';
import type { LogWriting } from '../support/nightly-logs';
import { DIALECTS } from '../support/site';

type Lines = (job: string, n: number) => string[];
type Case = [name: string, usual: Lines, lastNight: string[], verdict: string];

const always =
  (...lines: string[]): Lines =>
  (job, n) =>
    lines.map((line) => line.replace('JOB', job).replace('N!', String(n * 37)));
const PLAIN = always('Job started', 'Read N! rows', 'Job finished');
const STEPS = always('Job started', 'Extract finished', 'Load finished');
const NUMBERED = always('Start', 'Step 1 done in N! ms', 'Step 2 done in N! ms', 'Step 3 done in N! ms');
const WORDLESS = always('Connecting', 'Read N! rows', 'Wrote N! rows');
const NAMED = always('JOB started', 'JOB: extract finished', 'JOB finished in N! s');
const JAPANESE = always('処理開始', 'N!件 抽出完了', '処理終了');
const KOREAN = always('배치 시작', '추출 완료', '적재 완료 (N!건)');
const CODED = always('処理開始', 'N!件 取込', '処理終了 リターンコード=0 (N!秒)');
const DATED: Lines = (job, n) => PLAIN(job, n).map((line) => `${['Mon', 'Tue', 'Wed'][n % 3]} Dec ${n} ${line}`);
const FILES = always('Start', 'Loaded N! rows', 'Loaded 1N! rows', 'Loaded 2N! rows', 'Done');
const SOME_FILES: Lines = (_, n) => ['Start', ...Array.from({ length: 1 + (n % 4) }, () => `Loaded ${n} rows`), 'Done'];
const SOMETIMES_MAILED: Lines = (job, n) => [...PLAIN(job, n), ...(n % 3 === 0 ? ['Mail sent'] : [])];
const OFTEN_DYING: Lines = (job, n) => STEPS(job, n).slice(0, n % 3 === 0 ? 2 : 3);
const NEVER_THE_SAME: Lines = (_, n) => ['Start', 'Extract finished', `File ${'abcdefghijkl'.slice(-n)} finished`];

const SYNCED = always('Start', 'Synced 12 of 12 tables', 'Done');
const COPIED: Lines = (_, n) => ['Start', `Finished: read=${n * 1007}, written=${n * 1007}`];
const LARGE = always('開始', '1N!0件 取込', '終了');

const CASES: Case[] = [
  [
    'a line that says that there is no error',
    JAPANESE,
    ['処理開始', 'エラーはありません', '5件 抽出完了', '処理終了'],
    'healthy',
  ],
  ['a rollback before the usual end', PLAIN, ['Job started', 'Read 5 rows', 'Rolled back', 'Job finished'], 'failed'],
  ['a rollback and a retry', PLAIN, ['Job started', 'Rolled back, retrying', 'Read 5 rows', 'Job finished'], 'healthy'],
  ['a part of what was always whole', SYNCED, ['Start', 'Synced 9 of 12 tables', 'Done'], 'asked'],
  ['a part that ends as the whole does', SYNCED, ['Start', 'Synced 2 of 12 tables', 'Done'], 'asked'],
  ['a larger whole', SYNCED, ['Start', 'Synced 13 of 13 tables', 'Done'], 'healthy'],
  ['fewer written than read', COPIED, ['Start', 'Finished: read=9000, written=900'], 'asked'],
  ['as many written as read', COPIED, COPIED('fx', 99), 'healthy'],
  ['no rows, where there were always many', LARGE, ['開始', '0件 取込', '終了'], 'asked'],
  ['no rows, where there were few', PLAIN, ['Job started', 'Read 0 rows', 'Job finished'], 'healthy'],
  [
    'numbers that were equal by chance',
    always('Start', '3 files in 3 s', 'Done'),
    ['Start', '3 files in 4 s', 'Done'],
    'healthy',
  ],
  ['an ordinary night', PLAIN, ['Job started', 'Read 5 rows', 'Job finished'], 'healthy'],
  ['a new step, and then nothing', PLAIN, ['Job started', 'Extract finished'], 'asked'],
  [
    'a new step, and then the end',
    PLAIN,
    ['Job started', 'Read 5 rows', 'Extract finished', 'Job finished'],
    'healthy',
  ],
  ['a remark after the end', PLAIN, [...PLAIN('fx', 9), 'Sending mail', 'Mail sent'], 'healthy'],
  ['a new beginning after the end', PLAIN, [...PLAIN('fx', 9), 'Publishing started'], 'stuck'],
  ['lines that begin with their date', DATED, DATED('fx', 14), 'healthy'],
  [
    'lines that are empty or only a number',
    always('Connecting', '', 'N!', 'Closed'),
    ['Connecting', '', '5', 'Closed'],
    'healthy',
  ],
  [
    'one file of three is passed over',
    FILES,
    ['Start', 'Loaded 5 rows', 'b.csv is unreadable', 'Loaded 9 rows', 'Done'],
    'asked',
  ],
  ['all three files', FILES, FILES('fx', 99), 'healthy'],
  ['a night with few files, where their number varies', SOME_FILES, ['Start', 'Loaded 5 rows', 'Done'], 'healthy'],
  [
    'another result before a last line that tells of no end',
    always('Open', 'Check: OK', 'Closed'),
    ['Open', 'Check: MISMATCH', 'Closed'],
    'asked',
  ],
  [
    'bad rows that are counted',
    always('開始', 'OK件数：N!件 NG件数：0件', '終了'),
    ['開始', 'OK件数：0件 NG件数：90件', '終了'],
    'asked',
  ],
  [
    'a search for errors',
    always('Start', 'Checking for errors', 'Done'),
    ['Start', 'Checking for errors', 'Done'],
    'healthy',
  ],
  ['the usual code', CODED, CODED('fx', 99), 'healthy'],
  ['another code', CODED, ['処理開始', '5件 取込', '処理終了 リターンコード=9 (3秒)'], 'asked'],
  ['another result', always('Start', 'Job finished: status=OK'), ['Start', 'Job finished: status=NG'], 'asked'],
  ['a result that is a failure', always('Start', 'Done: status=OK'), ['Start', 'Done: status=CANCELLED'], 'failed'],
  ["an error's text in place of the usual line", PLAIN, ['Job started', 'division by zero', 'Job finished'], 'asked'],
  ['the same in Korean', KOREAN, ['배치 시작', '응답 시간 초과', '적재 완료 (0건)'], 'asked'],
  [
    'rejected rows',
    always('Start', 'Loaded N! rows, 0 rejected', 'Done'),
    ['Start', 'Loaded 0 rows, 9 rejected', 'Done'],
    'asked',
  ],
  ['a try that is repeated', PLAIN, ['Job started', 'Timed out, retrying', 'Read 5 rows', 'Job finished'], 'healthy'],
  [
    'harmless words',
    PLAIN,
    ['Job started', 'Open aurora-export.csv', '오류 건수: 0', 'Read 5 rows', 'Job finished'],
    'healthy',
  ],
  ['no remark where there was one at times', SOMETIMES_MAILED, PLAIN('fx', 9), 'healthy'],
  ['a death after a known step', STEPS, ['Job started', 'Extract finished'], 'stuck'],
  ['the last step', STEPS, ['Job started', 'Extract finished', 'Load finished'], 'healthy'],
  ['a death after a step, as on many nights', OFTEN_DYING, ['Job started', 'Extract finished'], 'stuck'],
  ['a whole night after many deaths', OFTEN_DYING, ['Job started', 'Extract finished', 'Load finished'], 'healthy'],
  ['a death between numbered steps', NUMBERED, ['Start', 'Step 1 done in 5 ms', 'Step 2 done in 9 ms'], 'stuck'],
  ['the last numbered step', NUMBERED, NUMBERED('fx', 99), 'healthy'],
  ['a death where no line tells of an end', WORDLESS, ['Connecting', 'Read 7 rows'], 'stuck'],
  ['an unusual end where no line tells of one', WORDLESS, ['Connecting', 'division by zero'], 'asked'],
  ["a death after a step that has the job's name", NAMED, ['fx started', 'fx: extract finished'], 'stuck'],
  ["an end that has the job's name", NAMED, NAMED('fx', 99), 'healthy'],
  ['a death after a step in Japanese', JAPANESE, ['処理開始', '12件 抽出完了'], 'stuck'],
  ['an end in Japanese', JAPANESE, JAPANESE('fx', 99), 'healthy'],
  ['a death after a step in Korean', KOREAN, ['배치 시작', '추출 완료'], 'stuck'],
  ['an end in Korean', KOREAN, KOREAN('fx', 99), 'healthy'],
  ['a death where the last line is never the same', NEVER_THE_SAME, ['Start', 'Extract finished'], 'stuck'],
  ['an end that is never the same', NEVER_THE_SAME, ['Start', 'Extract finished', 'File z finished'], 'healthy'],
  [
    'a closing line with a line break after it',
    STEPS,
    ['Job started', 'Extract finished', 'Load finished\n'],
    'healthy',
  ],
];

/** What discovery cannot know of a night that it has not seen. */
const UNSEEN: Case[] = [
  ['a code on the closing line', PLAIN, ['Job started', 'Read 5 rows', 'Job finished with return code 8'], 'asked'],
  ['a new closing wording', PLAIN, ['Job started', 'Job completed successfully'], 'asked'],
  ['a line after what was the last step', STEPS, ['Job started', 'Load finished', 'Publishing'], 'asked'],
];

const TABLE =
  'create table etl_log (log_time timestamp, proc_name varchar(9), log_level varchar(9), message varchar(60))';

const writeNights = ({ rows, night }: LogWriting, job: string, linesOf: Lines, agos: number[]) =>
  rows(
    'etl_log',
    ...agos.flatMap((ago) => linesOf(job, 12 - ago).map((text, line) => [night(ago).at(line), job, 'INFO', text])),
  );
const EARLIER = [11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1];

/** A stuck run raises the question of the zone, which is not these cases' matter. */
function verdictsOf(lines: string[]) {
  const isAsked = lines.includes('? status');
  return lines
    .filter((line) => !line.startsWith('?'))
    .map((line) => (isAsked ? line.replace('unknown', 'asked') : line));
}

describe.each(DIALECTS)('on %s', (dialect) => {
  const judge = async ([, usual, lastNight]: Case, isSeen: boolean) => {
    const last = (log: LogWriting) => [writeNights(log, 'fx', () => lastNight, [0])];
    const before = (log: LogWriting) => [TABLE, writeNights(log, 'fx', usual, EARLIER)];
    const found = isSeen ? discover(dialect, (log) => [...before(log), ...last(log)]) : discover(dialect, before, last);
    return verdictsOf(await found);
  };

  // H2 takes seconds to plan such a query. What differs on Oracle is the SQL, and these cases have every part of it.
  const cases = CASES.filter(
    ([name]) =>
      dialect === 'postgres' ||
      /as the whole does|larger whole|end that has the job|death after a step in Korean|end that is never|line break/.test(
        name,
      ),
  );

  test.each(cases.map((each) => [each[0], each] as const))('%s', async (_, each) => {
    expect([await judge(each, true), await judge(each, false)]).toEqual([[`fx: ${each[3]}`], [`fx: ${each[3]}`]]);
  });

  test.each(UNSEEN.map((each) => [each[0], each] as const))('%s', async (_, each) => {
    expect(await judge(each, false)).toEqual([`fx: ${each[3]}`]);
  });

  test('jobs that only their messages name', async () => {
    const found = await discover(dialect, ({ nightly, id }) => [
      'create table etl_log (id integer primary key, logged_at timestamp, message varchar(60))',
      nightly('etl_log', ({ ago, at, n }) =>
        ['load_fx', 'load_fx_old', 'load_orders']
          .filter((job) => job !== 'load_fx_old' || ago > 5)
          .flatMap((job) =>
            [`${job} started`, `Read ${n} rows`, `${job} finished`].slice(0, job === 'load_fx' && ago === 0 ? 2 : 3),
          )
          .map((text, line) => [id(), at(line), text]),
      ),
    ]);
    expect(verdictsOf(found)).toEqual(['load_fx: stuck', 'load_fx_old: late', 'load_orders: healthy']);
  });

  test('a day and a time of day as text, and a job of one line beside one of several', async () => {
    const found = await discover(dialect, ({ nightly }) => [
      'create table if_log (log_ymd char(8), log_hms char(6), if_id varchar(9), cont varchar(40))',
      nightly('if_log', ({ ago, text, n }) =>
        [
          ...['Loading a', `a done, ${n} rows`, 'Loading b', `b done, ${n} rows`]
            .slice(0, ago === 0 ? 2 : 4)
            .map((line, at) => [at, 'IF_FX', line] as const),
          ...[0, -360, -720, -1080].map((at) => [at, 'IF_CLICK', `pulled ${n} events`] as const),
        ].map(([at, job, line]) => [...text(at).replaceAll(/[-:]/g, '').split(' '), job, line]),
      ),
    ]);
    expect(verdictsOf(found)).toEqual(['IF_CLICK: healthy', 'IF_FX: stuck']);
  });

  test("one job's last line is a step of another", async () => {
    const found = await discover(dialect, (log) => [
      TABLE,
      writeNights(log, 'fx', always('Job started', 'Extract finished'), [...EARLIER, 0]),
      writeNights(log, 'orders', STEPS, EARLIER),
      writeNights(log, 'orders', always('Job started', 'Extract finished'), [0]),
      writeNights(log, 'stock', STEPS, [...EARLIER, 0]),
    ]);
    expect(verdictsOf(found)).toEqual(['fx: asked', 'orders: stuck', 'stock: healthy']);
  });

  test('each job has wordings of its own, and one dies at a new step', async () => {
    const wordsOf = (what: string) => always('Start', `${what} import finished`);
    const found = await discover(
      dialect,
      (log) => [
        TABLE,
        writeNights(log, 'fx', wordsOf('Rate'), EARLIER),
        writeNights(log, 'orders', wordsOf('Sales'), EARLIER),
      ],
      (log) => [
        writeNights(log, 'fx', always('Start', 'Download finished'), [0]),
        writeNights(log, 'orders', wordsOf('Sales'), [0]),
      ],
    );
    expect(verdictsOf(found)).toEqual(['fx: asked', 'orders: healthy']);
  });
});

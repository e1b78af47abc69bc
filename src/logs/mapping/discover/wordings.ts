// The wording of a log's line: what stays the same in it from run to run, as a LIKE pattern in lower case.
import { escapeForRegExp } from '../../../core/messages/text';
import { RESULT_KEY, VARIABLE, withoutVariables } from '../../../core/messages/wording';
import { obviousStatusMeaning } from '../code-words';

/** Stands in a wording for the name of the line's own session. */
export const OWN_NAME = '\0';

export const OPENING_STEMS = ['start', 'begin', '開始', '시작', '开始'];
/** "end" and "done" are also inside words such as "sending", so SQL looks for them after a space. */
export const ENDING_STEMS = ['finish', 'complet', 'succe', ' done', ' ended', '終了', '完了', '종료', '완료', '完成'];

const ENDING_WORD =
  /[a-z]*(finish|complet|succe)[a-z]*|(?<![a-z])(done|end|ends|ended)(?![a-z])|終了|完了|종료|완료|完成/;
const JOB_WORD =
  /(?<![a-z])(job|batch|process(ing)?|pipeline|run|etl|workflow|program|procedure|script)(?![a-z])|ジョブ|バッチ|処理|배치|작업|처리|任务|作业/;
const FILLER =
  /(?<![a-z])(the|of|in|at|after|is|has|was|all|normal(ly)?)(?![a-z])|正常|に|が|を|しました|정상|되었습니다/;
const MAX_LENGTH = 90;

export interface LogLine {
  /** In lower case, with `OWN_NAME` for its session's name. */
  text: string;
  saysEnd: boolean;
  saysStart: boolean;
}

export function readLine(message: string, session: string | undefined): LogLine {
  const name = session && new RegExp(`(?<![a-z\\d_])${escapeForRegExp(session.toLowerCase())}(?![a-z\\d_])`);
  // A backslash is LIKE's escape on PostgreSQL alone.
  const lower = message.toLowerCase();
  const text = (name ? lower.replace(name, OWN_NAME) : lower).replaceAll('\\', '_');
  const saysEnd = ENDING_WORD.test(text);
  return { text, saysEnd, saysStart: !saysEnd && OPENING_STEMS.some((stem) => text.includes(stem)) };
}

/** Whether a wording tells that the job itself has ended, and not one of its steps. */
export function endsWholeJob(wording: string): boolean {
  const rest = [ENDING_WORD, JOB_WORD, FILLER].reduce(
    (text, { source }) => text.replaceAll(new RegExp(source, 'g'), ' '),
    wording,
  );
  return ENDING_WORD.test(wording) && !/\p{L}/u.test(rest);
}

/** The text up to the first `stop` at or after `from`, and then anything. */
function cutAt(text: string, from: number, stop: RegExp): string {
  const found = text.slice(from).search(stop);
  const end = Math.min(found < 0 ? text.length : from + found, Math.max(from, MAX_LENGTH));
  return end < text.length ? `${text.slice(0, end)}%` : text;
}

function endOfEndingWord(text: string): number | undefined {
  const found = ENDING_WORD.exec(text);
  return found ? found.index + found[0].length : undefined;
}

/** Without its numbers, and without the details that follow what it says. */
export function wordingOf(line: LogLine): string {
  const text = line.text.replaceAll(VARIABLE, '%');
  const said = endOfEndingWord(text);
  const head = text.slice(0, said ?? 0);
  if (JOB_WORD.test(head) && endsWholeJob(head)) return `${head}%`;
  return cutAt(text, said ?? text.search(/\p{L}|$/u), / ?[%(（=,]|[:：]/);
}

/** With all its words. */
export function fullWordingOf({ text }: LogLine): string {
  const wording = withoutVariables(text);
  return text.length > MAX_LENGTH ? `${wording.slice(0, MAX_LENGTH)}%` : wording;
}

/** Whether a full wording gives a result such as NG, or a code that is not 0 or HTTP's 200. */
export function statesBadResult(wording: string): boolean {
  const beforeNumbers = wording.split('%').slice(0, -1);
  const values = wording.match(/(?<=[=:：] ?)[a-z]+(?= ?[,)）]|$)/g) ?? [];
  return (
    beforeNumbers.some((part) => RESULT_KEY.test(part)) ||
    values.some((value) => obviousStatusMeaning(value) === 'failed')
  );
}

/** What an opening line says has started, if that is one word and more than "job". */
export function subjectOf({ text }: LogLine): string | undefined {
  const words = text.match(/[a-z][a-z\d_.-]*[a-z\d]|[^\P{L}a-z]+/gu) ?? [];
  const isPlain = (word: string) =>
    !/[\d_]/.test(word) &&
    (OPENING_STEMS.some((stem) => word.includes(stem)) || JOB_WORD.test(word) || FILLER.test(word));
  const [subject, other] = words.filter((word) => !isPlain(word));
  return other ? undefined : subject;
}

/** Tells apart the lines of steps that differ only in their number, or in a name at their end. */
export function closeWordingOf(line: LogLine): string {
  let numbers = 0;
  const text = line.text.replaceAll(VARIABLE, (value) =>
    /^\d\d?(\/\d\d?)?:?$/.test(value) && ++numbers === 1 ? value : '%',
  );
  return cutAt(text, endOfEndingWord(text) ?? text.search(/\p{L}|$/u), / ?%/);
}

/** For lines that are never the same twice. */
export const looseWordingOf = (line: LogLine): string =>
  line.saysEnd ? `%${ENDING_WORD.exec(line.text)?.[0]}%` : wordingOf(line);

export function matcherOf(wording: string): (line: LogLine) => boolean {
  const parts = wording.split(/%+/).map((part) => escapeForRegExp(part).replaceAll('_', '.'));
  // Each part is taken where it is first found, so that no line takes long.
  const middle = parts.slice(1, -1).map((part, at) => `(?=(?<p${at}>.*?${part}))\\k<p${at}>`);
  const pattern = new RegExp(`^${parts[0]}${middle.join('')}${parts.length > 1 ? `.*${parts.at(-1)}` : ''}$`, 's');
  return ({ text }) => pattern.test(text);
}

// The status codes that explain themselves. Every other code is a question for the user.
import { withoutVariables } from '../../core/messages/wording';
import type { StatusMeaning } from './fields';
import { wordsOf } from './words';

// Each list has English first, then German, French, Spanish, Portuguese and Russian (without accents), and then
// Japanese, Korean and Chinese.
const DONE_WORDS = [
  'success(ful(ly)?)?|succeed(ed)?|completed?|finished|loaded|processed|done|ok|end|ended|true',
  'erfolg(reich)?|fertig|abgeschlossen|beendet|erledigt|ende|succes|reussie?|terminee?|exito|exitos[oa]|completad[oa]',
  'finalizad[oa]|terminad[oa]|correcto|sucesso|concluid[oa]|(con|avec|com|with) (exito|succes|sucesso|success)',
  'успех|успешно|(заверш|выполн|загруж)ен[ао]?',
  '正常(終了|完了|结束|結束|完成)?|(処理|実行)?完了|処理済み?|(执行|執行|运行|处理)?成功|已?完成|성공|(처리|정상|작업)?완료|정상(종료)?',
];
const RUNNING_WORDS = [
  'run|running|start(ed|ing)?|begin|loading|processing|executing|extracting|importing|exporting|syncing|working|in ?progress|in process|active',
  'lauft|laeuft|laufend|gestartet|in (bearbeitung|arbeit)|en ?cours|demarree?|en (curso|proceso|progreso|ejecucion)',
  'ejecutando|procesando|iniciad[oa]|em (andamento|execucao|processamento)|executando|processando',
  'в (процессе|работе)|выполняется|запущен[ао]?',
  '実行中|処理中|開始|진행 ?중?|실행 ?중|처리 ?중|수행 ?중|시작|运行中|運行中|执行中|執行中|处理中|處理中|进行中|進行中|开始',
];
const IDLE_WORDS = [
  'pending|waiting|queued|scheduled|not (run|started)|new|ready|idle|skip(ped)?',
  'wartend|ausstehend|geplant|ubersprungen|uebersprungen|en attente|planifiee?|pendiente|en (espera|cola)',
  'omitid[oa]|pendente|aguardando|agendad[oa]',
  'нов(ая|ыи|ое)|ожидание|в очереди|пропущен[ао]?',
  '未実行|未処理|待機中?|スキップ|대기 ?중?|미실행|건너뜀|未执行|未執行|未开始|待执行|等待中?|已?跳过',
];
const FAILURE_WORDS = [
  'fail(ed|ure)?|err(or|ors|ored)?|abort(ed)?|abend(ed)?|cancell?ed|cancel|killed|crash(ed)?|timed? ?out|stopped|missed|misfired?|unsuccessful(ly)?|fatal|critical',
  'fehler|fehlerhaft|fehlgeschlagen|abgebrochen|abbruch|echec|echouee?|erreurs?|annulee?|errores|fallo|fallid[oa]',
  'cancelad[oa]|abortad[oa]|erros?|falha|falhou',
  'ошибк(а|ои|ами)|сбои|прерван[ао]?|отменен[ао]?',
];
/** Languages that write no spaces between words, so these match anywhere in a code. */
const FAILURE_SYLLABLES = '異常|エラー|失敗|실패|오류|에러|비정상|失败|错误|錯誤|异常|出错';

const wholeCode = (words: string[], repeat = '') => new RegExp(`^ ((${words.join('|')}) )${repeat}$`);

/** These must match the whole code, because one more word can reverse it, as in NOT_LOADED. */
const WHOLE_CODE_PATTERNS: [StatusMeaning, RegExp][] = [
  ['idle', wholeCode(IDLE_WORDS)],
  ['running', wholeCode(RUNNING_WORDS)],
  ['done', wholeCode(DONE_WORDS, '+')],
];
const FAILURE_PATTERN = new RegExp(` (${FAILURE_WORDS.join('|')}) |^ (ng|ko|nok|false) $|${FAILURE_SYLLABLES}`);

/** Words that negate or weaken the rest of a code, as in NO_ERROR, ERROR_IGNORED or PARTIAL_SUCCESS. */
const WEAKENING_PATTERN = new RegExp(
  [
    ' (no|not|non|never|but|without|free|ohne|keine?|nicht|sans|pas|sin|sem|nao|не|без|частично) |^ (un(?!successful)|in(?! ))|partial',
    ' (skip|warn|ignor|retr[iy]|handled|recover|resolved|fixed|tolerat|suppress|expected|allowed|accepted|continu)\\w* ',
    ' (wiederhol|behoben|teilweise|partiel|parcial|reintent|avertissement|advertencia|aviso|tratad)\\w* ',
    ' (success\\w*|succeeded|ok|done|completed?) after | then (success\\w*|succeeded|ok) |(후|後|后).*(성공|成功|완료|完了|完成)',
    'なし|無|未|一部|警告|リトライ|再試行|再実行|回復|없음|미|부분|무시|경고|재시도|복구|无|部分|忽略|重试|恢复',
  ].join('|'),
);

/** The meaning of a self-explanatory code, such as SUCCESS. For any other code, the user must be asked. */
export function obviousStatusMeaning(code: string): StatusMeaning | undefined {
  const words = wordsOf(code);
  // A digit or a sign can change a code's meaning (DONE_2, !OK), so such a code is never done, running or idle.
  const whole = /[\d!?]/.test(code) ? undefined : WHOLE_CODE_PATTERNS.find(([, pattern]) => pattern.test(words));
  if (whole) return whole[0];
  if (!FAILURE_PATTERN.test(words) || WEAKENING_PATTERN.test(words)) return undefined;
  const plain = normalizeMessage(code);
  const countsNone = plain.match(NO_FAILURE_PATTERN) ?? / 0 (erro|fail)/.test(plain);
  return countsNone ? undefined : 'failed';
}

/** Whether an idle code says that a run was left out, and not that it is still to come. */
export const meansSkipped = (code: string): boolean =>
  /skip|u?e?bersprungen|omitid|пропущ|スキップ|건너뜀|跳过/.test(wordsOf(code));

/** Whether a status code could mean done: it has no other obvious meaning, and no word such as NOT or PARTIAL. */
export const mayMeanDone = (code: string): boolean =>
  (obviousStatusMeaning(code) ?? 'done') === 'done' && !WEAKENING_PATTERN.test(wordsOf(code));

/** What people and procedures write in a column for errors when there was none. */
const HARMLESS_NOTE_PATTERN =
  /^(ora-0+: normal.*|no errors?|(manual )?re-?run|(정상|수동|재) ?(재)?(처리|실행|수행)( ?(완료|됨|되었습니다))?|(正常|手動|再) ?再?(処理|実行|終了|完了)(しました|済み?)?)[.。]?$/i;

/** Whether a value in the column mapped as `errors` tells of one. In a flag for errors, `true` does. */
export function isSignOfError(value: string): boolean {
  if (/^(0*(\.0*)?|false|no?|none|pass(ed)?|valid|n\/a|null|-|\[]|\{}|なし|없음|合格|통과)$/i.test(value.trim()))
    return false;
  if (HARMLESS_NOTE_PATTERN.test(value.trim())) return false;
  return /^true$/i.test(value) || !['done', 'idle'].includes(obviousStatusMeaning(value) ?? '');
}

/** Parts of words with which a message tells of a failure, and those with which it says that there was none. */
export const FAILURE_STEMS = [
  ...'erro erreur fehler fail falh exception abort ora- エラー ｴﾗｰ 失敗 異常 오류 실패 에러 失败 异常 错误'.split(' '),
  ...'file not found,permission denied,connection refused,ファイルが見つかりません,ファイルが存在しません,파일이 존재하지 않'.split(
    ',',
  ),
  ...'abended,fatal,killed,timed out,out of memory,unsuccessful,タイムアウト,強制終了,비정상,강제 종료,강제종료'.split(
    ',',
  ),
];
export const NO_FAILURE_PHRASES = [
  ' 0 erro',
  ' 0 fail',
  ' 0 exception',
  'for erro',
  'error check',
  'no erro',
  'no exception',
  'no fail',
  'without erro',
  'errors: 0',
  'errors=0',
  'failed: 0',
  'failed=0',
  ...'error=0,error: 0,fail=0,failures: 0,failures=0'.split(','),
  ...'실패 0건,오류 0건,에러 0건,오류 건수: 0,오류 체크,エラーチェック,エラーなし,エラーはありません,エラー0件,エラー 0件,エラー件数:0,エラー件数：0,失敗0件'.split(
    ',',
  ),
  // Words that end as Oracle's codes begin, such as "aurora-".
  ...'rora- dora- tora- hora-'.split(' '),
];

/** More ways to say that there was none, such as "실패 0건", "エラー件数:0" and `"errors": []`, in lower case. */
export const NO_FAILURE_PATTERN =
  /(erro|fail|fehler|エラー|失敗|異常|오류|실패|에러|失败|异常|错误)[\p{L}_]{0,8}( ?(건수|count))?["']?[ :=：(>]{0,3}(0(?![\d.x])|なし|無し|없음|はありません|없습니다|\[\]|\/>|(null|none|false)(?= ?[,;}]|$))/gu;
/** What stands before an exit code in a message, in lower case. */
export const EXIT_CODE_PATTERN = /(\brc|exit ?(code|status)|return ?code|終了コード|종료 ?코드)[ :=]{1,3}(?=-?\d)/g;
/** A job may name its exit code only when that is bad, so a sample need not show these. */
export const COMMON_EXIT_CODE_LEADS = ['exit code ', 'exit status ', ' rc='];

/**
 * What would mislead a search for words: the zeros of "step 0 failed" and "RC=0008", and the table's name in "into
 * error_codes". Groups 2 and 3 are what stays. It means the same in JavaScript and in both databases.
 */
export const MISLEADING_PATTERN =
  '(step|task|stage|shard|partition|chunk|worker|attempt) 0+|([^0-9.])0+([0-9])|(into|from|table) [a-z0-9.]*_[a-z0-9_.]*';

/** The form in which a message is searched. The blank lets a count stand at the beginning. */
export const normalizeMessage = (text: string): string =>
  ` ${text.toLowerCase()}`.replace(new RegExp(MISLEADING_PATTERN, 'g'), '$2$3');

/** One part's "0 errors" or "RC=0" does not excuse the rest of the message. */
export function tellsOfFailure(text: string): boolean {
  const plain = normalizeMessage(text);
  const exits = [...plain.matchAll(EXIT_CODE_PATTERN)].map((match) => plain[match.index + match[0].length]);
  if (exits.some((digit) => digit !== '0')) return true;
  const harmless = [...NO_FAILURE_PHRASES, ...(plain.match(NO_FAILURE_PATTERN) ?? [])];
  const rest = harmless.reduce((left, phrase) => left.replaceAll(phrase, ' '), plain);
  return FAILURE_STEMS.some((stem) => rest.includes(stem));
}

/** As `ok` lists it. Discovery samples only the first 100 characters of a text. */
export const wordingOfRemark = (text: string): string => withoutVariables(text.slice(0, 100).trim().toLowerCase());

const DRY_MODE_PATTERN = /^(dry[ _-]?run|dry|test|simulat\w+|preview|validate[ _-]?only|テスト|테스트)$/i;
export const DRY_ARGUMENT_PATTERN = /--dry[_-]?run(?!=[f0])|dry[_-]?run"? ?[=:] ?"?(true|1|y)/i;

export const isDryMode = (mode: string): boolean => DRY_MODE_PATTERN.test(mode.trim());

export const SET_FLAGS = ['TRUE', 'T', 'Y', 'YES', '1', 'J'];
const UNSET_FLAGS = ['FALSE', 'F', 'N', 'NO', '0'];

/** Undefined if the value is no flag. */
export function readFlag(value: string | null): boolean | undefined {
  const code = value?.trim().toUpperCase() ?? '';
  return SET_FLAGS.includes(code) ? true : UNSET_FLAGS.includes(code) ? false : undefined;
}

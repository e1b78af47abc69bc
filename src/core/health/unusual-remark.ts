// No list of words knows every failure. So a success is in doubt where its remark is unlike those of the runs before.
import { t } from '../messages/l10n';
import { isProvenBy, isRule, keepsRule, listPossibleRules, tellingPartOf, withoutVariables } from '../messages/wording';
import { formatRun, type Run } from '../model/run';
import { runTimeOf } from '../model/run-time';
import type { UnrepairableProblem } from './concerns';

/** Remembered, since the usual remarks may drop out of the newest runs. This is a stored format. */
export interface UnusualRemark {
  /** When the last run with the usual remark took place. */
  since: string;
  form: string;
}

const UNITS = /\b(m?s|(milli)?sec(ond)?s?|min(ute)?s?|h|hours?|[kmgt]i?b|bytes?)\b|s\b|時間|[分秒분초]|시간/g;
const TELLS_OF_RERUN = /re-?run|retry|retried|manual|by hand|backfill|再実行|リトライ|手動|재실행|재시도|수동/;

/** That is no surprise where runs have had only a few rows. */
const SAYS_NO_DATA =
  /\bno (new )?(rows|records|data|changes)|nothing (new|to)|(対象|データ).{0,3}(なし|無し|ありません)|(대상|데이터).{0,3}없/;
const HAS_SMALL_COUNT = /(?<![\d,.])\d ?(new )?(row|record|件|건)/;

/** Its words, in the singular, and the codes and zeros that count. */
const wordsOf = (remark: string) =>
  withoutVariables(remark)
    .replaceAll(UNITS, '')
    .replaceAll(/[^\p{L}\d]+/gu, ' ')
    .trim();

const listBrokenRules = (remark: string) => listPossibleRules(remark).filter((rule) => !keepsRule(rule, remark));

const formOf = (remark: string) => JSON.stringify([wordsOf(remark), ...listBrokenRules(remark)]);

/** For the first rule that `last` breaks, whether each of `remarks` has kept it. Those are oldest first. */
function findBrokenRule(last: string, remarks: string[]): boolean[] | undefined {
  const words = remarks.map(wordsOf);
  const usual = [...new Set(words)].find(
    (each) => each !== words.at(-1) && isRule(words.map((other) => other === each)),
  );
  // A rare remark that good runs have had all along is as good as the usual one.
  if (usual !== undefined && isRule(words.map((each) => each !== words.at(-1))))
    return words.map((each) => each === usual);
  const rule = listBrokenRules(last).find((each) => isProvenBy(each, remarks));
  return rule && remarks.map((remark) => keepsRule(rule, remark));
}

/** Judges the last of `told`, which are oldest first. */
function judgeLastRemark(told: Run[], forms: string[], known?: UnusualRemark): UnusualRemark | undefined {
  const remarks = told.map(({ remark = '' }) => remark);
  const [last, form = ''] = [remarks.at(-1), forms.at(-1)];
  if (!last || TELLS_OF_RERUN.test(last)) return undefined;
  if (known?.form === form && told.every((run, at) => placeOf(run) <= known.since || forms[at] === form)) return known;
  if (SAYS_NO_DATA.test(last) && remarks.some((each) => HAS_SMALL_COUNT.test(each))) return undefined;
  const kept = forms.some((each) => each !== form) ? findBrokenRule(last, remarks) : undefined;
  const lastUsual = kept && told[kept.lastIndexOf(true)];
  return lastUsual && { since: placeOf(lastUsual), form };
}

const placeOf = (run: Run) => runTimeOf(run) ?? run.window?.end ?? '';

const KEY_PREFIX = 'remark:';

export const isOfUnusualRemark = ({ key }: UnrepairableProblem): boolean => key.startsWith(KEY_PREFIX);

/** Judges the `standing` ones among `runs`. Both are newest first. `known` is what an earlier read found. */
export function findUnusualRemarks(standing: Run[], runs: Run[], known?: UnusualRemark) {
  if (!standing.some(({ remark }) => remark)) return { concerns: [] };
  const told = runs.filter(({ state, remark }) => state === 'done' && remark !== undefined).toReversed();
  const forms = told.map(({ remark = '' }) => formOf(remark));
  const found = standing.flatMap((run) => {
    const count = told.indexOf(run) + 1;
    const remark = !run.disputedBy && judgeLastRemark(told.slice(0, count), forms.slice(0, count), known);
    return remark ? { run, remark } : [];
  });
  const concerns = found
    .filter(({ remark }, at) => remark.since !== found[at - 1]?.remark.since)
    .map(({ run, remark }): UnrepairableProblem => {
      const text = t('A run ({run}) is done by its status, but unlike the others its message is: {message}', {
        run: formatRun(run),
        message: run.message && tellingPartOf(run.message),
      });
      return { key: KEY_PREFIX + remark.since, text, state: 'unknown', window: run.window };
    });
  return { concerns, remark: found[0]?.remark };
}

// Reads how often a job runs, as a site's own table of jobs spells it.
import { DAY, HOUR, MINUTE, WEEK } from '../../core/time/duration';
import { wordsOf } from './words';

/** Each unit's seconds, its names after a number, and the words for once in each. A month is the longest one. */
const UNITS = (
  [
    [1, 's|secs?|seconds?|sekunden|segundos|secondes|秒|초', ''],
    [MINUTE, 'mins?|minutes?|minuten|minutos|分|분', 'minutely|毎分|매분'],
    [
      HOUR,
      'h|hrs?|hours?|stunden|horas?|heures?|時間|시간|小时',
      'hourly|st[uü]e?ndlich|horari[oa]|horaire|毎時|時次|매시간?|시간별|每小时',
    ],
    [
      DAY,
      'd|days?|tage?|dias?|jours?|日|일|天',
      'daily|nightly|t[aä]e?glich|di[aá]ri[oa]|quotidien(ne)?|毎日|日次|매일|일별|일간|일배치|每[日天]',
    ],
    [
      WEEK,
      'w|weeks?|wochen?|semanas?|semaines?|週間?|주|周',
      'weekly|w[oö]e?chentlich|semanal|hebdomadaire|毎週|週次|매주|주별|주간|주배치|每周',
    ],
    [
      31 * DAY,
      'mons?|months?|monate?|mes(es)?|mois|[かヶ]?月|개?월',
      'monthly|monatlich|mensu?al|mensuel(le)?|毎月|月次|매월|월별|월간|월배치|每月',
    ],
    [92 * DAY, 'quarters?|四半期|분기', 'quarterly|trimestral|분기별'],
    [366 * DAY, 'years?|年|년', 'yearly|annual(ly)?|anual|毎年|年次|매년|연간|每年'],
  ] as const
).map(([seconds, names, once]) => ({
  seconds,
  counted: new RegExp(`^(?:every |매 ?|毎|@)?(\\d*) ?(?:${names}|${once || names})(?:ごと|毎|마다)?$`),
  inName: new RegExp(` (${names}) `),
}));

/**
 * The seconds that a word such as DAILY, a text such as `15 min` or an interval stands for. A bare number takes its unit
 * from its column's name, as in `interval_minutes`. Undefined for anything else, such as `M`.
 */
export function readInterval(cell: string, column: string): number | undefined {
  const text = cell.trim().toLowerCase().replaceAll('_', ' ');
  if (!text) return undefined;
  if (/^\d+(\.\d+)?$/.test(text)) {
    const words = wordsOf(column);
    return Number(text) * (UNITS.findLast(({ inName }) => inName.test(words))?.seconds ?? 0) || undefined;
  }
  const [, days = 0, hours, minutes, seconds] =
    /^(?:\+?(\d+) (?:days? )?)?(\d+):(\d\d):(\d\d)(\.0*)?$/.exec(text) ?? [];
  // Under another name, this may be the time of day at which the job starts.
  if (hours && /interval/i.test(column))
    return Number(days) * DAY + Number(hours) * HOUR + Number(minutes) * MINUTE + Number(seconds) || undefined;
  const unit = UNITS.find(({ counted }) => counted.test(text));
  return unit && text !== 's' ? unit.seconds * Number(unit.counted.exec(text)?.[1] || 1) || undefined : undefined;
}

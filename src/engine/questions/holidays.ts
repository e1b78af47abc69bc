// Asks whether the days that all of a log's working-day sessions left out were holidays.
import { formatDay } from '../../config/calendar/day';
import type { LogConfig } from '../../config/schema';
import { sessionKeyDefining } from '../../config/sessions';
import { groupBy } from '../../core/collections';
import type { SessionHealth } from '../../core/health/health';
import { t } from '../../core/messages/l10n';
import type { Question } from '../../core/messages/question';
import { listWithAnd } from '../../core/messages/text';
import { DAY } from '../../core/time/duration';
import { secondsWithoutDaysOff } from '../../core/time/grid';
import { addSeconds, dateOf, secondsBetween, WEEKDAYS } from '../../core/time/time';

/** A longer gap is an outage. */
const MAX_HOLIDAY_DAYS = 10;
const MAX_DAYS_ASKED = 30;

function listMissingDays({ spans, grid }: SessionHealth): string[] {
  return spans.flatMap(({ state, start, end }) => {
    const length = Math.round(secondsBetween(start, end) / DAY);
    if (state !== 'missing' || length > MAX_HOLIDAY_DAYS) return [];
    return Array.from({ length }, (_, at) => addSeconds(start, at * DAY))
      .filter((day) => secondsWithoutDaysOff({ start: day, end: addSeconds(day, DAY) }, grid) > 0)
      .map(dateOf);
  });
}

/** The setting as it could be written. Undefined if it names a file, which then states the holidays, or hours. */
function spellDaysOff({ sessions }: LogConfig, key: string): string[] | undefined {
  const items = [sessions?.[key]?.except ?? []].flat();
  const days = items.flatMap((item) =>
    'weekday' in item ? (WEEKDAYS[item.weekday] ?? []) : 'date' in item ? formatDay(item.date) : [],
  );
  return days.length === items.length ? days : undefined;
}

export function findHolidayQuestions(log: string, config: LogConfig, all: SessionHealth[]): Question[] {
  const daily = all.filter(({ muted, grid }) => !muted && grid?.period === DAY && grid.except?.weekdays.length);
  if (daily.length < 2 || daily.some(({ counts }) => counts.missing === 0)) return [];
  const [own = [], ...others] = daily.map(listMissingDays);
  const days = own.filter((day) => others.every((theirs) => theirs.includes(day))).slice(-MAX_DAYS_ASKED);
  const byKey = groupBy(days.length > 0 ? daily : [], ({ session }) => sessionKeyDefining('except', config, session));
  return [...byKey].flatMap(([key, sharing]): Question | [] => {
    const except = spellDaysOff(config, key);
    if (!except) return [];
    const path = ['logs', log, 'sessions', key, 'except'];
    const sessions = sharing.map(({ session }) => session);
    return {
      id: `${path.join('.')}.holidays`,
      fact: 'except',
      log,
      sessions,
      text: t('No working-day session of {log} has loaded {days}. Were those holidays for {sessions}?', {
        log,
        days: listWithAnd(days),
        sessions: listWithAnd(sessions.slice(0, 5)),
      }),
      evidence: t('If not, rerun them. "except" also takes a file that lists the holidays to come.'),
      answers: [{ label: t('Yes, nothing is due then'), path, value: [...except, ...days] }],
    };
  });
}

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
import { addSeconds, dateOf, secondsBetween, startOfDay, weekdayOf, WEEKDAYS, type Time } from '../../core/time/time';

/** A longer gap is an outage. */
const MAX_HOLIDAY_DAYS = 10;
const MAX_DAYS_ASKED = 30;

const MAX_QUESTIONS = 5;
const MIN_RUNS_ON_WORKING_DAYS = 8;

const isWeekend = (time: Time) => WEEKDAYS.indexOf(weekdayOf(time)) >= 5;

/** A session with no windows has no days off in its settings, since its cadence allows for them. */
function restsAtWeekends({ grid, spans, newest }: SessionHealth): boolean {
  if (grid?.period !== DAY) return false;
  if (spans.length > 0) return Boolean(grid.except?.weekdays.length);
  const starts = newest.flatMap(({ startedAt }) => startedAt ?? []);
  return starts.length >= MIN_RUNS_ON_WORKING_DAYS && !starts.some(isWeekend);
}

/** Of `length` days from `start`, those that are no days off. None if they are too many for holidays. */
function listWorkingDays(start: Time, length: number, grid: SessionHealth['grid']): Time[] {
  if (length > MAX_HOLIDAY_DAYS) return [];
  return Array.from({ length }, (_, at) => addSeconds(start, at * DAY)).filter(
    (day) => secondsWithoutDaysOff({ start: day, end: addSeconds(day, DAY) }, grid) > 0,
  );
}

function listDaysSinceLastRun({ newest: [last], behindSeconds = 0, grid }: SessionHealth): Time[] {
  if (!last?.startedAt) return [];
  const next = addSeconds(startOfDay(last.startedAt), DAY);
  return listWorkingDays(next, Math.floor(behindSeconds / DAY), grid).filter((day) => !isWeekend(day));
}

function listMissingDays(health: SessionHealth): string[] {
  const { spans, grid, late } = health;
  if (spans.length === 0) return late ? listDaysSinceLastRun(health).map(dateOf) : [];
  return spans
    .filter(({ state }) => state === 'missing' || (state === 'due' && late))
    .flatMap(({ start, end }) => listWorkingDays(start, Math.round(secondsBetween(start, end) / DAY), grid))
    .map(dateOf);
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
  const daily = all.filter((health) => !health.muted && restsAtWeekends(health));
  if (daily.some(({ counts, late }) => counts.missing === 0 && !late)) return [];
  const [own = [], ...others] = daily.map(listMissingDays);
  const days = own.filter((day) => others.every((theirs) => theirs.includes(day))).slice(-MAX_DAYS_ASKED);
  const isForAll = daily.length === all.length && !Object.values(config.sessions ?? {}).some(({ except }) => except);
  const byKey = groupBy(days.length > 0 ? daily : [], ({ session }) =>
    isForAll ? '*' : sessionKeyDefining('except', config, session),
  );
  return [...byKey].slice(0, MAX_QUESTIONS).flatMap(([key, sharing]): Question | [] => {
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

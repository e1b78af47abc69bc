// Learns from the runs of a log of lines which wordings end a run, and which are only a step's.
import { groupBy } from '../../../core/collections';
import { shareOf } from './columns';
import {
  findUsualLine,
  narrowWording,
  readSession,
  type Place,
  type SessionLines,
  type SessionReading,
} from './line-places';
import { endsWholeJob, matcherOf } from './wordings';

export interface Wording {
  pattern: string;
  /** The sessions in which it has this meaning, if not in all. */
  only?: string[];
  except?: string[];
}

/** In the order in which a line is tested. */
export interface Endings {
  /** After these, a run goes on. */
  steps: Wording[];
  closing: Wording[];
  /** Runs have ended on these, and the rows do not tell whether they were whole. They are asked about. */
  doubtful: Wording[];
  /** A run that is closed, and has none of these, may have passed over its work. It is asked about. */
  usual: Wording[];
  /** Whether any other line that tells of an end is asked about. If not, it is taken for a step's. */
  asksOthers: boolean;
  /** Whether the closing lines speak of the whole job, so that a remark after one changes nothing. */
  isFinal: boolean;
}

export const NO_ENDINGS: Endings = {
  steps: [],
  closing: [],
  doubtful: [],
  usual: [],
  asksOthers: false,
  isFinal: false,
};

const MAX_LISTED = 30;

const patternsOf = (places: Place[]) => [...new Set(places.map(({ pattern }) => pattern))];

/** The steps that `test` keeps, each but for the sessions whose runs end with such a line. */
function listSteps(sessions: SessionReading[], test: (step: Place) => boolean): Wording[] {
  return patternsOf(
    sessions.flatMap(({ steps }) => steps.filter((step) => /\p{L}/u.test(step.pattern) && test(step))),
  ).map((pattern) => {
    const matches = matcherOf(pattern);
    const except = sessions.flatMap(({ name, closing }) => (closing && matches(closing.line) ? name : []));
    return { pattern, except: except.length > 0 ? except : undefined };
  });
}

function narrowAll(patterns: string[], sessions: SessionReading[]): Wording[] {
  return patterns
    .flatMap((pattern) => {
      const narrow = [...new Set(sessions.flatMap((session) => narrowWording(pattern, session) ?? pattern))];
      return narrow.includes(pattern) || narrow.length > MAX_LISTED ? pattern : narrow;
    })
    .map((pattern) => ({ pattern }));
}

function listUsualLines(sessions: SessionReading[]): Wording[] {
  const uses = sessions.flatMap((session) =>
    (findUsualLine(session) ?? []).map((pattern) => ({ pattern, name: session.name })),
  );
  const byPattern = [...groupBy(uses, ({ pattern }) => pattern)];
  if (byPattern.length === 0 || byPattern.length > MAX_LISTED) return [];
  const checked = [...new Set(uses.map(({ name }) => name))];
  const isShared = byPattern.every(([, all]) => all.length === sessions.length);
  return isShared
    ? byPattern.map(([pattern]) => ({ pattern }))
    : [
        ...byPattern.map(([pattern, all]) => ({ pattern, only: all.map(({ name }) => name) })),
        { pattern: '%', except: checked },
      ];
}

/** Where runs have no usual last line, there are only `steps`, and any other line ends a run. */
export function findEndings(lines: SessionLines[]): Endings {
  const sessions = lines.map(readSession);
  const places = sessions.flatMap((each) => each.places);
  const timesSeen = new Map<string, number>();
  for (const { pattern, count } of places) timesSeen.set(pattern, (timesSeen.get(pattern) ?? 0) + count);
  const isRecurring = ({ pattern }: Place) => (timesSeen.get(pattern) ?? 0) > 1;
  const runs = lines.flatMap((each) => each.runs);
  const ofJobs = sessions
    .flatMap((each) => (each.isOwn ? [] : each.places))
    .filter((place) => place.isLast && !place.repeats && endsWholeJob(place.pattern));
  const saysEnd =
    ofJobs.length > 0 ||
    sessions.some(({ closing }) => closing?.line.saysEnd) ||
    shareOf(runs, (run) => run.at(-1)?.saysEnd) >= 0.5;
  const isLineARun = shareOf(runs, (run) => run.length === 1 && !run[0]?.saysStart) >= 0.7;
  if (!saysEnd || isLineARun) {
    const steps = listSteps(sessions, isRecurring);
    const lasts = sessions.flatMap(({ closing }) => closing ?? []);
    if (isLineARun || steps.length > MAX_LISTED || lasts.length < sessions.length)
      return { ...NO_ENDINGS, steps: steps.slice(0, MAX_LISTED) };
    return { ...NO_ENDINGS, steps, closing: narrowAll(patternsOf(lasts), sessions), doubtful: [{ pattern: '%' }] };
  }

  const stepPatterns = new Set(patternsOf(sessions.flatMap(({ steps }) => steps)));
  const isNoStep = ({ pattern }: Place) => !stepPatterns.has(pattern);
  // A job that dies on every run always ends with the same line too: one that is another job's step, or tells of no end.
  const usual = sessions
    .flatMap(({ closing, isOwn }) => (closing && !isOwn ? closing : []))
    .filter((place) => isRecurring(place) && isNoStep(place) && (place.line.saysEnd || ofJobs.length === 0));
  const shared = patternsOf([...ofJobs, ...usual]);
  const own = groupBy(
    sessions.filter(({ isOwn }) => isOwn),
    ({ closing }) => closing?.pattern ?? '',
  );
  const closing: Wording[] = [
    ...narrowAll(shared, sessions),
    ...[...own].map(([pattern, all]) => ({ pattern, only: all.map(({ name }) => name) })),
  ];
  const closers = [...shared, ...own.keys()].map(matcherOf);
  const looksClosing = ({ line }: Place) => closers.some((matches) => matches(line));
  const allSteps = listSteps(sessions, ({ line }) => line.saysEnd);
  const asksOthers = allSteps.length <= MAX_LISTED;
  const mayClose = (place: Place) =>
    place.line.saysEnd ? !place.isStep : place.isLast && isNoStep(place) && !place.line.saysStart;
  const doubtful = places.filter((place) => mayClose(place) && isRecurring(place) && !looksClosing(place));
  return {
    steps: asksOthers ? allSteps : listSteps(sessions, looksClosing),
    closing,
    doubtful: [...shared, ...patternsOf(doubtful).slice(0, MAX_LISTED)].map((pattern) => ({ pattern })),
    usual: listUsualLines(sessions),
    asksOthers,
    isFinal: own.size === 0 && usual.every(({ pattern, repeats }) => !repeats && endsWholeJob(pattern)),
  };
}

// Learns from the runs of a log of lines which wordings end a run, and which are only a step's.
import { groupBy } from '../../../core/collections';
import { shareOf } from './columns';
import { closeWordingOf, endsWholeJob, looseWordingOf, matcherOf, wordingOf, type LogLine } from './wordings';

/** A session's runs that logged no failure, oldest first. */
export interface SessionLines {
  name: string;
  runs: LogLine[][];
}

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
  /** Whether any other line that tells of an end is asked about. If not, it is taken for a step's. */
  asksOthers: boolean;
  /** Whether the closing lines speak of the whole job, so that a remark after one changes nothing. */
  isFinal: boolean;
}

export const NO_ENDINGS: Endings = { steps: [], closing: [], doubtful: [], asksOthers: false, isFinal: false };

const MAX_LISTED = 30;

type WordingOf = (line: LogLine) => string;

/** How a wording is placed in one session's runs. */
interface Place {
  pattern: string;
  line: LogLine;
  /** In how many runs it is. */
  count: number;
  isStep: boolean;
  /** No run goes on after it. */
  isLast: boolean;
  repeats: boolean;
}

/** The share of `flags` that are set, up to the last that is. All of a session's latest runs may have died. */
export function shareBeforeOutage(flags: boolean[]): number {
  return shareOf(flags.filter(Boolean).length > 1 ? flags.slice(0, flags.lastIndexOf(true) + 1) : flags, Boolean);
}

function placeWordings(runs: LogLine[][], patternOf: WordingOf): Place[] {
  const uses = runs.flatMap((run) =>
    [...groupBy(run, patternOf)].flatMap(([pattern, lines]) =>
      lines.slice(-1).map((line) => {
        const later = run.slice(run.lastIndexOf(line) + 1);
        const goesOn = endsWholeJob(pattern) ? later.some((each) => each.saysEnd || each.saysStart) : later.length > 0;
        return { pattern, line, goesOn, repeats: lines.length > 1 };
      }),
    ),
  );
  return [...groupBy(uses, ({ pattern }) => pattern).values()].flatMap((own) =>
    own.slice(0, 1).map(({ pattern, line }) => {
      const isStep = shareBeforeOutage(own.map(({ goesOn }) => goesOn)) >= 0.5;
      const isLast = endsWholeJob(pattern) ? !isStep : !own.some(({ goesOn }) => goesOn);
      return { pattern, line, count: own.length, isStep, isLast, repeats: shareOf(own, (use) => use.repeats) > 0.2 };
    }),
  );
}

/** The wording that most of a session's runs end with, leaving aside those that died at a step. Of several, the oldest. */
function findClosing(runs: LogLine[][], patternOf: WordingOf) {
  const places = placeWordings(runs, patternOf);
  const steps = places.filter(({ isStep }) => isStep);
  const stepPatterns = new Set(steps.map(({ pattern }) => pattern));
  const whole = runs
    .map((run) => run.map(patternOf))
    .filter((run) => !stepPatterns.has(run.at(-1) ?? '') || run.some(endsWholeJob));
  const closing = places.find(
    ({ pattern, line, isLast, count }) =>
      isLast &&
      !line.saysStart &&
      (count > 1 || whole.length === 1) &&
      shareBeforeOutage(whole.map((run) => run.includes(pattern))) >= (line.saysEnd ? 0.5 : 0.8),
  );
  return { places, steps, closing };
}

function readSession({ name, runs }: SessionLines) {
  const usual = findClosing(runs, wordingOf);
  if (usual.closing && !usual.closing.repeats) return { name, ...usual, isOwn: false };
  const other = findClosing(runs, usual.closing ? closeWordingOf : looseWordingOf);
  const isAsked = usual.places.some(({ line, count, isStep }) => line.saysEnd && count > 1 && !isStep);
  const fits = other.closing?.line.saysEnd && (usual.closing ? !other.closing.repeats : !isAsked);
  if (!fits) return { name, ...usual, isOwn: false };
  return { name, places: other.places, steps: [...usual.steps, ...other.steps], closing: other.closing, isOwn: true };
}

type SessionReading = ReturnType<typeof readSession>;

const patternsOf = (places: Place[]) => [...new Set(places.map(({ pattern }) => pattern))];

/** The steps that `test` keeps, each but for the sessions whose runs end with such a line. */
function listSteps(sessions: SessionReading[], test: (step: Place) => boolean): Wording[] {
  return patternsOf(sessions.flatMap(({ steps }) => steps.filter(test))).map((pattern) => {
    const matches = matcherOf(pattern);
    const except = sessions.flatMap(({ name, closing }) => (closing && matches(closing.line) ? name : []));
    return { pattern, except: except.length > 0 ? except : undefined };
  });
}

/** Where no line tells of an end, there are only `steps`, and any other line ends a run. */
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
  if (!saysEnd || shareOf(runs, (run) => run.length === 1 && !run[0]?.saysStart) >= 0.7)
    return { ...NO_ENDINGS, steps: listSteps(sessions, isRecurring).slice(0, MAX_LISTED) };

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
    ...shared.map((pattern) => ({ pattern })),
    ...[...own].map(([pattern, all]) => ({ pattern, only: all.map(({ name }) => name) })),
  ];
  const closers = closing.map(({ pattern }) => matcherOf(pattern));
  const looksClosing = ({ line }: Place) => closers.some((matches) => matches(line));
  const allSteps = listSteps(sessions, ({ line }) => line.saysEnd);
  const asksOthers = allSteps.length <= MAX_LISTED;
  const mayClose = (place: Place) =>
    place.line.saysEnd ? !place.isStep : place.isLast && isNoStep(place) && !place.line.saysStart;
  const doubtful = places.filter((place) => mayClose(place) && isRecurring(place) && !looksClosing(place));
  return {
    steps: asksOthers ? allSteps : listSteps(sessions, looksClosing),
    closing,
    doubtful: patternsOf(doubtful)
      .slice(0, MAX_LISTED)
      .map((pattern) => ({ pattern })),
    asksOthers,
    isFinal: own.size === 0 && usual.every(({ pattern, repeats }) => !repeats && endsWholeJob(pattern)),
  };
}

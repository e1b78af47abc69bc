// Where each wording stands in one session's runs: at their end, or before it.
import { groupBy } from '../../../core/collections';
import { medianOf, shareOf } from './columns';
import {
  closeWordingOf,
  endsWholeJob,
  fullWordingOf,
  looseWordingOf,
  matcherOf,
  statesBadResult,
  wordingOf,
  type LogLine,
} from './wordings';

/** A session's runs that logged no failure, oldest first. */
export interface SessionLines {
  name: string;
  runs: LogLine[][];
}

type WordingOf = (line: LogLine) => string;

/** How a wording is placed in one session's runs. */
export interface Place {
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

export function readSession({ name, runs }: SessionLines) {
  const usual = findClosing(runs, wordingOf);
  if (usual.closing && !usual.closing.repeats) return { name, runs, ...usual, isOwn: false };
  const other = findClosing(runs, usual.closing ? closeWordingOf : looseWordingOf);
  const isAsked = usual.places.some(({ line, count, isStep }) => line.saysEnd && count > 1 && !isStep);
  const fits = other.closing?.line.saysEnd && (usual.closing ? !other.closing.repeats : !isAsked);
  if (!fits) return { name, runs, ...usual, isOwn: false };
  return {
    name,
    runs,
    places: other.places,
    steps: [...usual.steps, ...other.steps],
    closing: other.closing,
    isOwn: true,
  };
}

export type SessionReading = ReturnType<typeof readSession>;

/**
 * The full wordings that a session usually gives the lines of `pattern`, so that another result in one is noticed.
 * Undefined unless they make up `share` of those lines.
 */
export function narrowWording(pattern: string, { runs }: SessionLines, share = 0.5): string[] | undefined {
  const lines = runs.flat().filter(matcherOf(pattern));
  const kinds = [...groupBy(lines, fullWordingOf)];
  const usual = kinds.filter(([, all]) => all.length >= lines.length * 0.3);
  if (usual.flatMap(([, all]) => all).length < lines.length * share) return undefined;
  return usual.map(([wording]) => wording).filter((wording) => !statesBadResult(wording));
}

const MAX_USUAL_LINES = 8;

/** The wordings that nearly every whole run has before its end, such as the one that counts its rows. */
export function findUsualLines(session: SessionReading): { patterns: string[]; runs: LogLine[][] } {
  const closes = matcherOf(session.closing?.pattern ?? '');
  const runs = session.runs.filter((run) => run.some(closes));
  const wordings = runs.map((run) =>
    run
      .slice(0, run.findLastIndex(closes))
      .filter(({ saysStart }) => !saysStart)
      .map(wordingOf),
  );
  const countsOf = (pattern: string) => wordings.map((run) => run.filter((each) => each === pattern).length);
  const usual = [...new Set(wordings.flat())].filter(
    (pattern) => /\p{L}/u.test(pattern) && shareBeforeOutage(countsOf(pattern).map(Boolean)) >= 0.8,
  );
  const steady = usual.filter((pattern) => {
    const counts = countsOf(pattern).filter(Boolean);
    const median = medianOf(counts);
    return shareOf(counts, (count) => count === median) >= 0.8;
  });
  // Where the last comes once for each of the night's files, a busy night would make up for a line that is lacking.
  const kept = steady.at(-1) === usual.at(-1) ? steady.slice(-MAX_USUAL_LINES) : usual.slice(-1);
  const patterns = kept.flatMap((pattern) => {
    const narrow = narrowWording(pattern, session, 0.8);
    return narrow?.length ? narrow : pattern;
  });
  return { patterns: runs.length > 2 ? patterns : [], runs };
}

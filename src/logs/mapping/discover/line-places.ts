// Where each wording stands in one session's runs: at their end, or before it.
import { groupBy } from '../../../core/collections';
import { shareOf } from './columns';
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
 * Undefined if their words vary too much.
 */
export function narrowWording(pattern: string, { runs }: SessionLines): string[] | undefined {
  const lines = runs.flat().filter(matcherOf(pattern));
  const kinds = [...groupBy(lines, fullWordingOf)];
  const usual = kinds.filter(([, all]) => all.length >= lines.length * 0.3);
  if (usual.flatMap(([, all]) => all).length < lines.length / 2) return undefined;
  return usual.map(([wording]) => wording).filter((wording) => !statesBadResult(wording));
}

/** The last line before the end that nearly every whole run has, such as the one that counts its rows. */
export function findUsualLine(session: SessionReading): string[] | undefined {
  const { runs, closing } = session;
  if (!closing?.line.saysEnd) return undefined;
  const closes = matcherOf(closing.pattern);
  const whole = runs.flatMap((run) => (run.some(closes) ? [run.slice(0, run.findLastIndex(closes))] : []));
  const wordings = whole.map((run) => run.filter(({ saysStart }) => !saysStart).map(wordingOf));
  const isUsual = (pattern: string) => shareBeforeOutage(wordings.map((run) => run.includes(pattern))) >= 0.8;
  const pattern = whole.length > 2 ? [...new Set(wordings.flat())].findLast(isUsual) : undefined;
  if (pattern === undefined) return undefined;
  const narrow = narrowWording(pattern, session);
  return narrow?.length ? narrow : [pattern];
}

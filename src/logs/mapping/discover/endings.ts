// Learns from the runs of a log of lines which wordings end a run, and which are only a step's.
import { groupBy } from '../../../core/collections';
import { isProvenBy, listPossibleRules, type NumberRule } from '../../../core/messages/wording';
import { medianOf, shareOf } from './columns';
import {
  findUsualLines,
  narrowWording,
  readSession,
  shareBeforeOutage,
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
  /** What its numbers must keep to, in the sessions whose lines have done so. */
  rules?: { rule: NumberRule; sessions?: string[] }[];
}

export interface UsualLines {
  wordings: Wording[];
  /** How many lines of these wordings the runs of each session have. */
  needs: { count: number; sessions: string[] }[];
}

/** In the order in which a line is tested. */
export interface Endings {
  /** After these, a run goes on. */
  steps: Wording[];
  closing: Wording[];
  /** Runs have ended on these, and the rows do not tell whether they were whole. They are asked about. */
  doubtful: Wording[];
  /** A run that is closed, and has fewer of these than usual, may have passed over its work. It is asked about. */
  usual?: UsualLines;
  /** Whether any other line that tells of an end is asked about. If not, it is taken for a step's. */
  asksOthers: boolean;
  /** Whether the closing lines speak of the whole job, so that a remark after one changes nothing. */
  isFinal: boolean;
}

export const NO_ENDINGS: Endings = {
  steps: [],
  closing: [],
  doubtful: [],
  asksOthers: false,
  isFinal: false,
};

const MAX_LISTED = 30;
const MAX_RULES = 3;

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

function withNumberRules(wording: Wording, sessions: SessionReading[]): Wording {
  const matches = matcherOf(wording.pattern);
  const users = sessions
    .map(({ name, runs }) => ({ name, texts: runs.flatMap((run) => run.filter(matches).map(({ text }) => text)) }))
    .filter(({ texts }) => texts.length > 0);
  const proofs = users.flatMap(({ name, texts }) =>
    listPossibleRules(texts[0] ?? '').flatMap((rule) => (isProvenBy(rule, texts) ? { name, rule } : [])),
  );
  const rules = [...groupBy(proofs, ({ rule }) => JSON.stringify(rule)).values()].flatMap((all) => {
    const names = [...new Set(all.map(({ name }) => name))];
    return all.slice(0, 1).map(({ rule }) => ({ rule, sessions: names.length < users.length ? names : undefined }));
  });
  return { ...wording, rules: rules.slice(0, MAX_RULES) };
}

function narrowAll(patterns: string[], sessions: SessionReading[]): Wording[] {
  return patterns
    .flatMap((pattern) => {
      const narrow = [...new Set(sessions.flatMap((session) => narrowWording(pattern, session) ?? pattern))];
      return narrow.includes(pattern) || narrow.length > MAX_LISTED ? pattern : narrow;
    })
    .map((pattern) => withNumberRules({ pattern }, sessions));
}

function listUsualLines(sessions: SessionReading[]): UsualLines | undefined {
  const found = sessions.map((session) => ({ name: session.name, ...findUsualLines(session) }));
  const patterns = [(all: string[]) => all, (all: string[]) => all.slice(-1)]
    .map((some) => [...new Set(found.flatMap((each) => some(each.patterns)))])
    .find(({ length }) => length <= MAX_LISTED);
  if (!patterns?.length) return undefined;
  const matchers = patterns.map(matcherOf);
  const neededOf = ({ runs }: (typeof found)[number]) => {
    const counts = runs.map((run) => run.filter((line) => matchers.some((matches) => matches(line))).length);
    const reaches = (least: number) => shareBeforeOutage(counts.map((count) => count >= least));
    const median = medianOf(counts) ?? 0;
    // A number that varies proves only that there is one.
    const isSteady = shareOf(counts, (count) => count > median) < 0.2 && reaches(median) >= 0.8;
    return runs.length < 3 ? 0 : isSteady ? median : Number(reaches(1) >= 0.8);
  };
  const needs = [...groupBy(found, neededOf)].map(([count, all]) => ({ count, sessions: all.map(({ name }) => name) }));
  return { wordings: patterns.map((pattern) => withNumberRules({ pattern }, sessions)), needs };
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
    return {
      ...NO_ENDINGS,
      steps,
      closing: narrowAll(patternsOf(lasts), sessions),
      doubtful: [{ pattern: '%' }],
      usual: listUsualLines(sessions),
    };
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
    ...[...own].map(([pattern, all]) => withNumberRules({ pattern, only: all.map(({ name }) => name) }, all)),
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

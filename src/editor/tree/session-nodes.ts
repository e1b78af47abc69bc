import type { StateSpan } from '../../core/health/coverage';
import { describeHealth } from '../../core/health/describe';
import type { NextSchedulerRun } from '../../core/health/forecast';
import { NOT_IN_THE_LOG_LABEL } from '../../core/health/corrections';
import { formatRunEvidence, formatStuckVerdict, type ActiveRun } from '../../core/health/stuck';
import { describeStaleWindow, findBlockingWait, type StaleWindow, type UpstreamWait } from '../../core/health/upstream';
import {
  compareText,
  joinWithDots,
  formatNumber,
  plural,
  truthyItems,
  formatWindowCount,
} from '../../core/messages/text';
import type { RowCountMismatch } from '../../core/model/history';
import { describeDuration } from '../../core/time/duration';
import { countPeriodsIn, formatPeriod } from '../../core/time/grid';
import { boundsOf, formatInterval, subtractIntervals, type Interval } from '../../core/time/interval';
import { truncateToSecond } from '../../core/time/time';
import { inferredPeriodSetting } from '../../engine/api/inferred';
import { describeUpstreamWait } from '../../engine/load/upstream';
import { hasWindows } from '../../logs/capabilities';
import {
  activeRunCapabilities,
  sessionCapabilities,
  windowCapabilities,
  type SessionTreeContext,
} from './capabilities';
import { formatShortTime, formatShortWindow } from '../../core/time/short-format';
import { nodeId, buildShowMoreNode, buildNoteNode, type TreeNode } from './node';

export const sessionNodeId = ({ health }: SessionTreeContext): string => nodeId(health.log, health.session);

export function buildSessionNode(view: SessionTreeContext): TreeNode {
  const { health, log, now } = view;
  const { session: name, title, watermark, grid, usualSeconds, problems } = health;
  const lastStart = watermark ? undefined : health.newest.find((run) => run.startedAt)?.startedAt;
  const states = describeHealth(health);
  const progressText = watermark
    ? `loaded to ${formatShortTime(watermark, now)}`
    : lastStart && `last run ${formatShortTime(lastStart.slice(0, 16) + ':00', now)}`;
  // The icon already shows "healthy", and the word would push the rest of the description out of view.
  const shown = progressText ? states.filter((each) => each !== 'healthy' && each !== 'reading') : states;
  const facts = truthyItems([
    watermark && `Loaded to ${truncateToSecond(watermark)}`,
    lastStart && `Last run at ${truncateToSecond(lastStart)}`,
    grid &&
      (health.gridInferred ? `Every ${formatPeriod(grid.period)} (inferred)` : `Every ${formatPeriod(grid.period)}`),
    usualSeconds !== undefined && `A run usually takes ${describeDuration(usualSeconds)}`,
    `Job: ${log.jobsOf(name)[0]?.label ?? 'none set'}`,
  ]);
  return {
    id: sessionNodeId(view),
    kind: 'session',
    log: health.log,
    session: name,
    label: name,
    description: joinWithDots(
      title,
      health.muted && 'muted',
      ...shown,
      problems.length > 0 && plural(problems.length, '1 problem', (n) => `${n} problems`),
      progressText,
    ),
    iconKind: health.muted ? 'muted' : health.state,
    tooltip: truthyItems([
      joinWithDots(name, title),
      joinWithDots(...states),
      facts.join('\n'),
      health.forecast && describeNextSchedulerRun(health.forecast),
      !health.complete && 'Older windows are still being read.',
      ...health.doubts,
      ...health.openFacts,
      health.restrictions.load ??
        (health.counts.due > 0 && !view.allowed['catch-up'] && health.restrictions['catch-up']),
    ]),
    capabilities: sessionCapabilities(view),
  };
}

function describeNextSchedulerRun({ start, end, limit, blocked }: NextSchedulerRun): string {
  const free = start < end ? 'The scheduler loads next.' : 'The scheduler has nothing to load yet.';
  const next = blocked ? 'The scheduler is blocked by a running row.' : free;
  return `${next}\nStart ${start}\nEnd ${end}\nLimit ${limit}`;
}

/**
 * Builds a session's child rows that may need attention, in this order: unfinished runs; up to `limit` windows that are
 * failed, missing, due, stale and so on (newest first); and warnings.
 */
export function buildSessionProblemNodes(view: SessionTreeContext, limit: number): TreeNode[] {
  const { log, session, active, spans, mismatches, problems, doubts, concerns, waiting, stale } = view.health;
  const id = sessionNodeId(view);
  const rowsOf = <T extends Interval>(list: T[], node: (view: SessionTreeContext, each: T) => TreeNode) =>
    list.map((each) => ({ start: each.start, node: () => node(view, each) }));
  const open = spans.flatMap((span) => {
    if (span.state === 'due') return subtractIntervals(span, waiting).map((part) => ({ ...span, ...part }));
    return ['failed', 'missing', 'unknown'].includes(span.state) ? span : [];
  });
  const troubled = [
    ...rowsOf(open, buildUnloadedSpanNode),
    ...rowsOf(mismatches, buildRowMismatchNode),
    ...rowsOf(waiting, buildWaitingWindowNode),
    ...rowsOf(stale, buildStaleWindowNode),
  ];
  const shown = troubled.toSorted((a, b) => compareText(b.start, a.start)).slice(0, limit);
  const rest = troubled.length - shown.length;
  return [
    ...active.map((run) => buildActiveRunNode(view, run)),
    ...shown.map(({ node }) => node()),
    ...(rest > 0 ? [buildShowMoreNode(problemListId(view), 'Show older trouble', `${formatNumber(rest)} more`)] : []),
    ...[...new Set([...doubts, ...problems])].map((text): TreeNode => {
      const note = buildNoteNode(id, doubts.includes(text) ? 'unknown' : 'problem', text);
      return view.allowed.accept && concerns.some((each) => each.text === text)
        ? { ...note, log, session, capabilities: ['accept'] }
        : note;
    }),
  ];
}

export const problemListId = (view: SessionTreeContext): string => nodeId(sessionNodeId(view), 'trouble');

export function buildInferredPeriodNodes(view: SessionTreeContext): TreeNode[] {
  const { log, session: name, grid } = view.health;
  if (!grid || inferredPeriodSetting(view.health).length === 0) return [];
  const note = buildNoteNode(sessionNodeId(view), 'guess', `Every ${formatPeriod(grid.period)}`);
  const tooltip = [
    'Inferred from the newest rows',
    'Tidemark loads nothing until the period is saved in tidemark.json.',
  ];
  return [{ ...note, log, session: name, description: 'inferred', tooltip, capabilities: ['guess', 'saveInferred'] }];
}

export function commonWindowNodeFields({ health, now }: SessionTreeContext, tag: string, bounds: Interval) {
  const { log, session } = health;
  const window = boundsOf(bounds);
  return {
    id: nodeId(log, session, tag, window.start, window.end),
    kind: 'leaf',
    log,
    session,
    window,
    label: formatShortWindow(window, now),
  } as const;
}

function buildActiveRunNode(view: SessionTreeContext, active: ActiveRun): TreeNode {
  const { log, session: name, usualSeconds } = view.health;
  const { run, window, stuck, ageSeconds } = active;
  const state = stuck ? 'stuck' : run.queued ? 'waiting' : 'running';
  const age = ageSeconds === undefined ? state : `${state} ${describeDuration(ageSeconds)}`;
  const usually = usualSeconds !== undefined && !run.isGuard && `usually ${describeDuration(usualSeconds)}`;
  const started =
    run.startedAt && (!hasWindows(view.log.layout) || !run.problem)
      ? formatShortTime(run.startedAt, view.now)
      : 'A run with no readable window';
  const label = window
    ? formatShortWindow(window, view.now)
    : run.isGuard
      ? "Tidemark's hold on the scheduler"
      : started;
  return {
    id: nodeId(log, name, 'active', run.runId, window?.start ?? run.startedAt),
    kind: 'leaf',
    log,
    session: name,
    window,
    startedAt: run.startedAt,
    label,
    description: joinWithDots(truthyItems([age, usually]).join(', '), run.unlogged && NOT_IN_THE_LOG_LABEL),
    iconKind: state,
    tooltip: [
      window ? formatInterval(window) : label,
      formatStuckVerdict(active),
      formatRunEvidence(active, usualSeconds),
    ],
    capabilities: activeRunCapabilities(view, stuck),
  };
}

const STATE_EXPLANATIONS: Partial<Record<StateSpan['state'], string>> = {
  missing: 'No row covers this, and it lies behind the watermark. Only a rerun loads it.',
  due: 'This is over, and not loaded yet. The scheduler or Catch Up loads it.',
  unknown: 'The layout does not map this status code.',
};

function buildUnloadedSpanNode(view: SessionTreeContext, span: StateSpan): TreeNode {
  const { state, summary } = span;
  const periods = countPeriodsIn(span, view.health.grid);
  const wait = findBlockingWait(view.health.waits, span);
  const description = summary
    ? `${state}: ${summary}`
    : periods > 1
      ? `${state}, ${formatWindowCount(periods)}`
      : state;
  return {
    ...commonWindowNodeFields(view, state, span),
    description,
    iconKind: state === 'due' && view.health.late ? 'late' : state,
    tooltip: truthyItems([
      formatInterval(span),
      description,
      STATE_EXPLANATIONS[state],
      wait && describeUpstreamWait(view.health.session, span, wait),
    ]),
    capabilities: windowCapabilities(view, state, span),
    click: state === 'failed' ? 'tidemark.openError' : undefined,
  };
}

export function describeRowCountMismatch({ source, target }: RowCountMismatch): string {
  return `source ${formatNumber(source)}, target ${formatNumber(target)}`;
}

function buildRowMismatchNode(view: SessionTreeContext, mismatch: RowCountMismatch): TreeNode {
  return {
    ...commonWindowNodeFields(view, 'differs', mismatch),
    description: `differs: ${describeRowCountMismatch(mismatch)}`,
    iconKind: 'differs',
    tooltip: [
      formatInterval(mismatch),
      `It is logged as done, but Verify counted different rows: ${describeRowCountMismatch(mismatch)}.`,
    ],
    capabilities: windowCapabilities(view, 'differs', mismatch),
  };
}

function buildWaitingWindowNode(view: SessionTreeContext, wait: UpstreamWait): TreeNode {
  return {
    ...commonWindowNodeFields(view, 'waiting', wait),
    description: `waiting for ${wait.on.session}`,
    iconKind: 'waiting',
    tooltip: [
      formatInterval(wait),
      describeUpstreamWait(view.health.session, wait, wait),
      `Click to go to ${wait.on.session}.`,
    ],
    capabilities: [],
    click: 'tidemark.reveal',
    clickTarget: wait.on,
  };
}

function buildStaleWindowNode(view: SessionTreeContext, stale: StaleWindow): TreeNode {
  return {
    ...commonWindowNodeFields(view, 'stale', stale),
    description: `stale: ${describeStaleWindow(stale)}`,
    iconKind: 'stale',
    tooltip: [
      formatInterval(stale),
      `It is done, but stale. ${describeStaleWindow(stale)} Rerun it, or accept it as it is.`,
    ],
    capabilities: [...windowCapabilities(view, 'stale', stale), ...(view.allowed.accept ? ['accept' as const] : [])],
  };
}

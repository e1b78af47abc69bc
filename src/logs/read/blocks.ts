// A quicker way to the holes of a log in which each period is one slot. The database marks the slots that have rows in a
// bitmap for each block of them, which takes one pass, with no sort and no index.
import { kept } from '../../core/collections';
import { DAY } from '../../core/duration';
import type { Interval } from '../../core/interval';
import { LIMITS } from '../../core/limits';
import { fromSeconds, toSeconds } from '../../core/time';
import { BLOCK_BITS, type Bitmaps } from '../../db/dialect';
import { fetchFirst, join, raw, reusable, sql, type Sql } from '../../db/sql';
import { flag } from './scan-sql';
import type { ShapedTable } from './shape';
import { readSlotEdges, slotOfSeconds, type SlotScan, type Slots } from './slots';

/** Rows beyond these times are read one by one, since their periods may not be on the calendar. */
const ORDINARY: Interval = { start: '0001-01-02 00:00:00', end: '9999-12-30 00:00:00' };
/** Stands for the slot of a row that has no time. */
const NO_SLOT = 0.5;

/**
 * Finds what `readSlotEdges` does, and leaves to it only the slots that have a row which is not done. So each slot is
 * judged by one statement. It is undefined where the database or the column's type cannot make bitmaps.
 */
export async function readSlotBlocks(table: ShapedTable, where: Sql, slots: Slots): Promise<SlotScan | undefined> {
  const { seconds, type, ref } = table.column('period');
  const { bitmaps } = table.database.dialect;
  if (!seconds || !bitmaps) return undefined;
  const byDay = type === 'date' && slots.length === DAY && slots.offset === 0;
  const slot = byDay ? bitmaps.dayOf(ref) : slotOfSeconds(seconds, slots);
  const rows = await table.database.query(blockEdges(table, where, slot, bitmaps));

  const secondsOf = (number: number) => number * slots.length + slots.offset;
  const [earliest, latest] = [toSeconds(ORDINARY.start), toSeconds(ORDINARY.end)];
  const bySession: SlotScan['bySession'] = new Map();
  const troubled: { session: string; slot: number }[] = [];
  let found = 0;
  for (const [name = null, block, used, undone, fullFrom] of rows) {
    if (found >= LIMITS.irregularRows) break;
    const session = table.sessionName(name);
    const own = kept(bySession, session, () => ({ done: [], runs: [] }));
    const first = Number(block) * BLOCK_BITS;
    const ordinary = block && secondsOf(first) >= earliest && secondsOf(first + BLOCK_BITS) <= latest;
    const unclear = ordinary ? (undone ?? '') : (used ?? '');
    const numbers = block ? [...unclear.matchAll(/1/g)].map(({ index }) => first + BLOCK_BITS - 1 - index) : [NO_SLOT];
    troubled.push(...numbers.map((each) => ({ session, slot: each })));

    const done = unclear ? used?.replace(/1/g, (mark, at: number) => (unclear[at] === '1' ? '0' : mark)) : used;
    const stretches = [...(done ?? '').matchAll(/1+/g)].map(({ 0: marks, index }) => {
      const end = first + BLOCK_BITS - index;
      const start = fullFrom ? Number(fullFrom) * BLOCK_BITS : end - marks.length;
      return { start: fromSeconds(secondsOf(start)), end: fromSeconds(secondsOf(end)) };
    });
    own.done.push(...stretches);
    found += numbers.length + stretches.length;
  }

  const rest =
    troubled.length > 0
      ? await readSlotEdges(table, sql`${where} and ${among(table, slot, troubled)}`, slots)
      : undefined;
  for (const [session, { done, runs }] of rest?.bySession ?? [])
    bySession.set(session, { done: [...(bySession.get(session)?.done ?? []), ...done], runs });
  return { bySession, cut: found >= LIMITS.irregularRows || rest?.cut === true };
}

/**
 * Newest first: session, block, its slots that have a row, and those that have one which is not done. Of neighbouring
 * blocks that are wholly done, only the first and the last are read, and the last names the first.
 */
function blockEdges(table: ShapedTable, where: Sql, slot: Sql, { blockOf, marksOf }: Bitmaps): Sql {
  const inOrder = raw('over (partition by tm_session order by tm_block)');
  const full = sql`case when tm_used not like '%0%' and tm_undone is null then tm_block end`;
  // OFFSET has the slot computed once, and hides statistics that would mislead the planner into a sort.
  return sql`
    select tm_session, tm_block, tm_used, tm_undone, case when tm_follows = 1 then lag(tm_block) ${inOrder} end from (
      select t.*, ${flag(sql`${full} - lag(${full}) ${inOrder} = 1`)} tm_follows,
        ${flag(sql`lead(${full}) ${inOrder} - ${full} = 1`)} tm_precedes
      from (
        select tm_session, ${blockOf(raw('tm_slot'))} tm_block, ${marksOf(raw('tm_slot'))} tm_used,
          ${marksOf(raw('case when tm_done = 0 then tm_slot end'))} tm_undone
        from (
          select ${table.fields.session?.text ?? raw("' '")} tm_session, cast(${slot} as bigint) tm_slot, ${flag(table.is('done'))} tm_done
          from ${table.facts.from} t where ${where} offset 0 rows
        ) t group by tm_session, tm_block
      ) t
    ) t where tm_follows + tm_precedes < 2 order by tm_block desc ${fetchFirst(LIMITS.irregularRows)}`;
}

/** The condition for the rows in some slots of some sessions. */
function among(table: ShapedTable, slot: Sql, places: { session: string; slot: number }[]): Sql {
  const names = new Map(places.map(({ session }) => [session, reusable(sql`${session}`)]));
  const pairs = places.map((each) => sql`(${names.get(each.session) ?? null}, ${raw(String(each.slot))})`);
  const session = table.fields.session?.text ?? table.sessionName(null);
  return sql`${table.ofSessions(...names.keys())}
    and (${session}, coalesce(${slot}, ${raw(String(NO_SLOT))})) in (values ${join(pairs)})`;
}

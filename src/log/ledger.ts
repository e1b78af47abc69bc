import type { Interval } from '../core/interval';
import { LIMITS } from '../core/limits';
import { spellCells, type Ledger, type Run } from '../core/run';
import { plural } from '../core/text';
import { join, raw, sql, type Sql } from '../db/sql';
import { readBound } from './decode';
import type { LogTables } from './describe';
import { aliasedColumns, inBatches, partitionBySession } from './newest';
import { fetchFirst, type LogTable } from './table';

const SESSIONS_PER_SCAN = 25;

/** A row that is not plainly done, or that begins or ends a chain of done rows which follow one another. */
interface Edge {
  run: Run;
  linked: boolean;
  opens: boolean;
  closes: boolean;
}

/** What the newest rows alone say. It is enough for a first view, and knows no older hole. */
export function ledgerOfNewest(newest: Run[]): Ledger {
  const done = newest.flatMap((run) => (run.state === 'done' ? (run.window ?? []) : []));
  const others = newest.filter((run) => run.state !== 'done' || run.problem);
  return { done, others, newest, problems: [], complete: false };
}

/** The whole story of each session. The database finds the edges, so a healthy session costs two rows. */
export async function readLedgers({ main }: LogTables, newest: Map<string, Run[]>): Promise<Map<string, Ledger>> {
  const ledgers = new Map<string, Ledger>();
  const scan = async (names: string[]): Promise<void> => {
    const edges = main.windowed ? await edgesOf(main, names) : await unfinishedOf(main, names);
    const cut = edges.length >= LIMITS.irregularRows;
    if (cut && names.length > 1) {
      for (const half of inBatches(names, Math.ceil(names.length / 2))) await scan(half);
      return;
    }
    for (const name of names) {
      const own = edges.filter(({ run }) => run.session === name);
      ledgers.set(name, assemble(main, own.toReversed(), newest.get(name) ?? [], cut));
    }
  };
  for (const batch of inBatches([...newest.keys()], SESSIONS_PER_SCAN)) await scan(batch);
  return ledgers;
}

async function edgesOf(table: LogTable, names: string[]): Promise<Edge[]> {
  const [start, end] = [table.column('start'), table.column('end')];
  const { endStep } = table.layout;
  // Text cannot safely be moved by a step in SQL. There, no row links to the next, and they are merged afterwards.
  const nextStart =
    endStep && !end.format ? table.database.dialect.addMicroseconds(end.ref, end.type, endStep) : end.order;
  const link = sql`${table.is('done')} and ${start.order} <= ${end.order}${notByHand(table)}`;
  const { inner, outer } = aliasedColumns(table);
  const stored = join([...new Map(table.mapped.map(({ name, ref }) => [name, ref])).values()]);
  const over = sql`over (${partitionBySession(table)} order by ${start.order}, ${end.order})`;
  const rows = await table.database.query(sql`
    select ${outer}, linked, case when previous_end = s then 0 else 1 end, case when next_start = e then 0 else 1 end
    from (
      select ${inner}, ${start.order} s, ${nextStart} e, linked,
        lag(case when linked = 1 then ${nextStart} end) ${over} previous_end,
        lead(case when linked = 1 then ${start.order} end) ${over} next_start
      from (
        select ${stored}, case when ${link} then 1 else 0 end linked
        from ${table.shape.from} t where ${table.ofSessions(...names)}
      ) t
    ) r
    where case when linked = 1 and previous_end = s and next_start = e then 0 else 1 end = 1
    order by s desc, e desc ${fetchFirst(LIMITS.irregularRows)}`);
  return rows.map((row) => {
    const [linked, opens, closes] = row.slice(table.mapped.length).map((flag) => flag === '1');
    return { run: table.toRun(row), linked: Boolean(linked), opens: Boolean(opens), closes: Boolean(closes) };
  });
}

/** A skipped window is a done row, and must not vanish into a chain. */
function notByHand({ fields: { runId, startedAt, endedAt } }: LogTable): Sql {
  if (!runId || !startedAt || !endedAt || startedAt.type !== endedAt.type) return raw('');
  return sql` and case when ${startedAt.ref} = ${endedAt.ref} and ${runId.text} like '-%' then 0 else 1 end = 1`;
}

/** Without windows only the newest runs matter, and older ones that never ended or have a code of no known meaning. */
async function unfinishedOf(table: LogTable, names: string[]): Promise<Edge[]> {
  const finished = sql`${table.is('done')} or ${table.is('failed')} or ${table.is('idle')}`;
  const runs = await table.select(
    sql`${table.ofSessions(...names)} and not (${finished}) order by ${table.newestFirst} ${fetchFirst(LIMITS.irregularRows)}`,
  );
  return runs.map((run) => ({ run, linked: false, opens: false, closes: false }));
}

function assemble(table: LogTable, edges: Edge[], newest: Run[], cut: boolean): Ledger {
  const done: Interval[] = [];
  const others: Run[] = table.windowed
    ? []
    : newest.filter((run) => run.problem && run.state !== 'running' && run.state !== 'unknown');
  // The n-th row that opens a chain and the n-th that closes one belong together, however rows for one window tie.
  const open = edges.filter(({ linked, opens }) => linked && opens).map(({ run }) => run);
  const closing = edges.filter(({ linked, closes }) => linked && closes).map(({ run }) => run);
  const extra = closing.length - open.length;
  closing.forEach((last, index) => {
    const first = open[index - extra] ?? last;
    const start = first.window?.start ?? readBound(table, 'end', first.cells);
    const end = last.window?.end ?? readBound(table, 'start', last.cells);
    if (start && end && start <= end && (first !== last || last.window)) done.push({ start, end });
  });
  for (const { run, linked } of edges) {
    if (run.state !== 'done' || run.problem) others.push(run);
    if (!linked && run.state === 'done' && run.window) done.push(run.window);
  }
  const limit = plural(LIMITS.irregularRows, 'irregular row');
  const problems = cut ? [`Only the newest ${limit} were read. If windows end inclusively, set "inclusiveEnds".`] : [];
  return { done, others, newest, problems, complete: true };
}

/** Rows that belong to no session, since they name none. */
export async function namelessRows(table: LogTable): Promise<string[]> {
  const column = table.fields.session;
  const runs = column ? await table.select(sql`${column.ref} is null ${fetchFirst(3)}`) : [];
  return runs.map(({ cells }) => `A row of ${table.shape.label} names no session: ${spellCells(cells)}.`);
}

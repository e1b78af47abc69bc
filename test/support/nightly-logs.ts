// Writes the SQL of made-up logs that either database takes, with runs that lead up to a site's present hour.
import { addSeconds } from '../../src/core/time/time';
import { literal } from './site';

type Cell = string | number | null | { sql: string };

/** One night's run. `ago` is 0 for last night, whose run began two hours ago. */
export interface Night {
  ago: number;
  /** Counts up from 1. */
  n: number;
  /** A timestamp, some minutes after the run began. */
  at: (minutes?: number) => Cell;
  /** The same as text, `YYYY-MM-DD HH:mm:ss`. */
  text: (minutes?: number) => string;
  /** The day before the run, as `YYYYMMDD`. */
  day: string;
}

export interface LogWriting {
  /** Inserts the rows that `rowsOf` gives for each of the last nights. */
  nightly: (table: string, rowsOf: (night: Night) => Cell[][], nights?: number) => string;
  rows: (table: string, ...rows: Cell[][]) => string;
  night: (ago: number) => Night;
  /** A number that no other row has. */
  id: () => number;
}

export function writeLogs(hour: string): LogWriting {
  let last = 0;
  const spell = (cell: Cell) =>
    typeof cell === 'number' ? cell : typeof cell === 'string' || !cell ? literal(cell) : cell.sql;
  const rows = (table: string, ...all: Cell[][]) =>
    all.map((row) => `insert into ${table} values (${row.map(spell).join(', ')})`).join(';\n');
  const night = (ago: number, n = 0): Night => {
    const text = (minutes = 0) => addSeconds(hour, minutes * 60 - 7200 - ago * 86_400);
    const day = text(-1440).slice(0, 10).replaceAll('-', '');
    return { ago, n, text, day, at: (minutes) => ({ sql: `timestamp '${text(minutes)}'` }) };
  };
  const nightly: LogWriting['nightly'] = (table, rowsOf, nights = 12) =>
    rows(table, ...Array.from({ length: nights }, (_, at) => rowsOf(night(nights - 1 - at, at + 1))).flat());
  return { rows, night, nightly, id: () => ++last };
}

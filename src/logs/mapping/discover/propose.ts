import type { Database } from '../../../db/database';
import { nestedColumnsSql } from '../../../db/names';
import { rawSql } from '../../../db/sql';
import { LOG_PRESETS } from '../presets/index';
import { listTables } from './catalog';
import { formatTableForSelect } from './columns';
import { proposeCustomLog, readTableAsLog, type LogSettingsProposal } from './custom-log';
import { readingSeries } from './dated-tables';
import { findJobDateParameters } from './parameters';
import { MAX_SAMPLE_ROWS } from './read-sample';
import type { DiscoveredLogTable } from './tables';
import type { DraftLogSettings } from './trial';

/** Proposes a log's settings from its columns and rows. What only the user can tell is left unset, and so is asked. */
export async function proposeSettingsForTable(
  database: Database,
  { reading, series, leftOut: _leftOut, ...found }: DiscoveredLogTable,
): Promise<LogSettingsProposal> {
  if (found.layout === 'custom') {
    const read = reading ?? (await readTableAsLog(database, found.table, await listTables(database)));
    const proposal = await proposeCustomLog(database, read);
    return series
      ? { ...proposal, draft: readingSeries(proposal.draft, found.table, series, database.dialect) }
      : proposal;
  }
  const [parameter, rival] = (await findJobDateParameters(database, found)).filter(
    ({ jobsWithoutIt }) => jobsWithoutIt.length === 0,
  );
  return { draft: { ...found, parameter: rival ? undefined : parameter?.setting }, notes: [] };
}

/** A log of up to this many rows is read whole in about the time that a sample takes. */
const MAX_ROWS_READ_WHOLE = 50_000;

/**
 * For a log that is too long to be read whole, returns a function that turns its settings into those that read a
 * sample. That function gives nothing for a log whose codes are fixed, since a sample would add nothing.
 */
export async function settingsForSampleOf(
  database: Database,
  { table, series, layout, runsTable }: DiscoveredLogTable,
) {
  const { dialect } = database;
  const from = formatTableForSelect(runsTable ?? table, dialect);
  const columns = nestedColumnsSql(await database.describeColumns(rawSql(from))).parts.join('');
  const firstRows = (count: number) => `select ${columns} from ${from} t fetch first ${count} rows only`;
  const [[count] = []] = await database.query(rawSql(`select count(*) from (${firstRows(MAX_ROWS_READ_WHOLE + 1)}) s`));
  if (Number(count) <= MAX_ROWS_READ_WHOLE) return undefined;
  const sample = firstRows(MAX_SAMPLE_ROWS);
  return ({ table: _table, select, ...draft }: DraftLogSettings): DraftLogSettings | undefined =>
    LOG_PRESETS[layout].product || runsTable
      ? undefined
      : { ...draft, select: select?.replace(` from ${series ?? from} t`, () => ` from (${sample}) t`) ?? sample };
}

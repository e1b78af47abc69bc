import type { Database } from '../../../db/database';
import { listTables } from './catalog';
import { proposeCustomLog, readTableAsLog, type LogSettingsProposal } from './custom-log';
import { findJobDateParameters } from './parameters';
import type { DiscoveredLogTable } from './tables';

/** Proposes a log's settings from its columns and rows. What only the user can tell is left unset, and so is asked. */
export async function proposeSettingsForTable(
  database: Database,
  { reading, leftOut: _leftOut, ...found }: DiscoveredLogTable,
): Promise<LogSettingsProposal> {
  if (found.layout === 'custom')
    return proposeCustomLog(database, reading ?? (await readTableAsLog(database, found.table, await listTables(database))));
  const [parameter, rival] = (await findJobDateParameters(database, found)).filter(
    ({ jobsWithoutIt }) => jobsWithoutIt.length === 0,
  );
  return { draft: { ...found, parameter: rival ? undefined : parameter?.setting }, notes: [] };
}

// Recognises the tables of presets by their names alone.
import { LAYOUT_NAMES, type LayoutName } from '../../../config/mapping-schema';
import type { Dialect } from '../../../db/dialect';
import { formatNameForConfig } from '../../../db/names';
import type { LogField } from '../fields';
import { LOG_PRESETS } from '../presets/index';
import type { CatalogTable } from './catalog';

export interface PresetLogTable {
  layout: LayoutName;
  table: string;
  runsTable?: string;
  /** Overrides for columns whose letter case differs from what the preset expects. The names are quoted. */
  columns?: Partial<Record<LogField, string>>;
}

const storedNameOf = ({ columns }: CatalogTable, name: string) =>
  columns.find((each) => each.toLowerCase() === name.toLowerCase());

const hasPresetColumns = (table: CatalogTable, layout: LayoutName, except?: string) =>
  Object.entries(LOG_PRESETS[layout].columns).every(
    ([field, { name }]) => field === except || storedNameOf(table, name),
  );

/** The logs that presets describe, and `others`: the tables that neither are such a log nor belong to one. */
export function recognisePresets(tables: CatalogTable[], dialect: Dialect) {
  const has = ({ columns }: CatalogTable, name: string) => columns.includes(dialect.foldCase(name));
  const toLog = (table: CatalogTable, layout: LayoutName): PresetLogTable => {
    const { signature, columns } = LOG_PRESETS[layout];
    const quoted = Object.entries(signature ? {} : columns).flatMap(([field, { name }]) => {
      const stored = storedNameOf(table, name);
      return stored && !has(table, name) ? [[field, formatNameForConfig([stored], dialect)]] : [];
    });
    return { layout, table: table.name, ...(quoted.length > 0 && { columns: Object.fromEntries(quoted) }) };
  };
  const events = tables.filter((table) => hasPresetColumns(table, 'event-log', 'title'));
  const logs: PresetLogTable[] = [];
  const taken = new Set<string>();
  for (const table of tables) {
    const runs =
      events.includes(table) &&
      hasPresetColumns(table, 'event-log') &&
      events.find((each) => each.schema === table.schema && each !== table && each.table.startsWith(table.table));
    const layout = LAYOUT_NAMES.find((name) => {
      const { signature } = LOG_PRESETS[name];
      if (!signature) return name !== 'custom' && name !== 'event-log' && hasPresetColumns(table, name);
      return (signature.ending?.test(table.table) ?? true) && signature.columns.every((column) => has(table, column));
    });
    if (runs) logs.push({ ...toLog(table, 'event-log'), runsTable: runs.name });
    else if (layout) logs.push(toLog(table, layout));
    else continue;
    const parts = (layout && LOG_PRESETS[layout].signature?.parts) ?? [];
    const isPart = (other: CatalogTable) =>
      other === table ? parts.length > 0 : other.schema === table.schema && parts.some((name) => has(other, name));
    for (const name of [table.name, ...(runs ? [runs.name] : []), ...withLinkedTables(tables.filter(isPart), tables)])
      taken.add(name);
  }
  return { logs, others: tables.filter(({ name }) => !taken.has(name)) };
}

/** The names of a product's tables, and of those that foreign keys tie to them. Several only look like logs. */
function withLinkedTables(parts: CatalogTable[], tables: CatalogTable[]): Set<string> {
  const names = new Set(parts.map(({ name }) => name));
  for (const name of names) {
    for (const { name: other, foreignKeys } of tables) {
      if (other === name) for (const key of foreignKeys) names.add(key.table);
      else if (foreignKeys.some((key) => key.table === name)) names.add(other);
    }
  }
  return names;
}

import type { LogConfig } from '../../config/schema';
import { TidemarkError } from '../../core/messages/errors';
import { t } from '../../core/messages/l10n';
import type { LogShape } from '../read/shape';
import { detectLogShape } from '../read/shapes';
import { LOG_FIELDS, isSameStatusCode, type LogTableMapping, type StatusCodes } from './fields';
import { LOG_PRESETS } from './presets/index';
import type { LogPreset, ProductRerunCommand } from './presets/preset';

/** How to read a log: its table, columns and status codes. Built from a preset and the config, with no query. */
export interface LogLayout
  extends LogTableMapping, Pick<LogPreset, 'guarded' | 'product' | 'isBusy'>, Pick<LogConfig, 'writes'> {
  shape: LogShape;
  reruns: ProductRerunCommand[];
}

/** For each value of the `inclusiveEnds` setting, the microseconds from a window's stored end to the next start. */
export const INCLUSIVE_END_MICROSECONDS = { '1us': 1, '1ms': 1000, '1s': 1e6, '1d': 86_400e6 };

/** An error in a log's settings that is found without looking at its table. The message names the log in the config. */
export class LogSettingsError extends TidemarkError {
  constructor(message: string) {
    super('config', message);
  }
}

export function resolveLogLayout(name: string, log: LogConfig): LogLayout {
  const preset = LOG_PRESETS[log.layout ?? 'etl-job-log'];
  const { columns: added, ...source } = log.select ? { select: log.select, columns: {} } : preset.tableOrQueryFor(log);
  const columns: LogLayout['columns'] = added?.runType ? { runType: added.runType } : {};
  for (const field of LOG_FIELDS) {
    const [given, base] = [log.columns?.[field], added?.[field] ?? preset.columns[field]];
    const column = given === undefined ? base : typeof given === 'string' ? { name: given } : given;
    if (column) columns[field] = { format: base?.format, ...column };
  }

  // The log's own codes override the preset's: a code listed in the config loses the meaning that the preset gave it.
  const { otherwise, ...lists } = log.status ?? {};
  const listed = Object.values(lists).flat();
  const codes = (state: keyof StatusCodes) =>
    log.status?.[state] ??
    (preset.status[state] ?? []).filter((code) => !listed.some((each) => isSameStatusCode(each, code)));
  const layout = {
    ...source,
    ...(log.runsTable ? { runsTable: log.runsTable } : {}),
    columns,
    status: { running: codes('running'), done: codes('done'), failed: codes('failed'), idle: codes('idle') },
    otherStatus: otherwise,
    endStep: log.inclusiveEnds ? INCLUSIVE_END_MICROSECONDS[log.inclusiveEnds] : 0,
    bounds: log.bounds ?? (log.inclusiveEnds ? '[)' : preset.bounds),
    heedsRunningRows: Boolean(preset.product ?? preset.guarded),
    shape: detectLogShape(columns),
    guarded: preset.guarded,
    product: preset.product,
    queuedCodes: preset.queuedCodes,
    reruns: preset.rerunCommandsFor?.(log) ?? [],
    isBusy: preset.isBusy,
    writes: log.writes,
  };
  if (log.parameter && !added?.period) {
    throw new LogSettingsError(
      t(
        'logs.{log} has a "parameter", which only the tables of Spring Batch take. Remove it, or map "period" under "columns".',
        { log: name },
      ),
    );
  }
  const fault =
    layout.shape.mappingProblem(layout, `logs.${name}`) ?? describeIgnoredSetting(`logs.${name}`, log, layout);
  if (fault) throw new LogSettingsError(fault);
  const twice = findCodeWithTwoMeanings(layout.status);
  if (twice)
    throw new LogSettingsError(
      t('logs.{log} gives the status {code} two meanings. List it once under "status".', { log: name, code: twice }),
    );
  return layout;
}

/** An error message if the log has a setting that would be ignored, so that the user does not rely on it. */
function describeIgnoredSetting(key: string, log: LogConfig, { columns, shape }: LogLayout): string | undefined {
  if (log.inclusiveEnds && !columns.end) {
    return columns.watermark
      ? t(
          '{log} has "inclusiveEnds", which goes only with an "end" column. If the watermark\'s own moment or day is loaded, write "bounds": "(]" in its place.',
          { log: key },
        )
      : t('{log} has "inclusiveEnds", which goes only with an "end" column. Remove it.', { log: key });
  }
  if (log.bounds && !shape.resumes)
    return t('{log} has "bounds", which goes only with "start" and "end", or with "watermark". Remove it.', {
      log: key,
    });
  if (log.bounds === '(]' && log.inclusiveEnds)
    return t(
      '{log} has both "bounds": "(]" and "inclusiveEnds". Keep the first if a window starts at the end of the one before, and else the second.',
      { log: key },
    );
  const codes = Object.values(log.status ?? {}).flat();
  return codes.length > 0 && !columns.status
    ? t('{log} lists codes under "status", but maps no status column. Remove them.', { log: key })
    : undefined;
}

function findCodeWithTwoMeanings(status: StatusCodes): string | undefined {
  const meanings = Object.values(status);
  return meanings.flat().find((code) => meanings.filter((m) => m.some((c) => isSameStatusCode(c, code))).length > 1);
}

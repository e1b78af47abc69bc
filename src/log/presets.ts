import type { LayoutName } from '../config/schema';
import { parseTimeFormat } from '../core/time-format';
import type { Layout, StatusCodes } from './layout';

export interface Preset {
  /** What to read, given the log's `table` setting if it has one. */
  source(table: string | undefined): Pick<Layout, 'table' | 'select' | 'runsTable'>;
  columns: Layout['columns'];
  status: Partial<StatusCodes>;
}

const digits = parseTimeFormat('yyyyMMddHHmmss');
const slashes = parseTimeFormat('yyyy/MM/dd HH:mm:ss');

export const PRESETS: Record<LayoutName, Preset> = {
  'etl-job-log': {
    source: (table = 'etl_job_log') => ({ table }),
    columns: {
      session: { name: 'sess_name' },
      runId: { name: 'sess_no' },
      start: { name: 'etl_start_time', format: digits },
      end: { name: 'etl_end_time', format: digits },
      startedAt: { name: 'sess_start_time' },
      endedAt: { name: 'sess_end_time' },
      status: { name: 'status' },
    },
    // The done letter differs by site, so it is set or inferred, never assumed.
    status: { running: ['S'] },
  },
  'event-log': {
    source: (table = 'ETL_EventLog') => ({ table, runsTable: table.replace(/"?$/, '_TRN$&') }),
    columns: {
      session: { name: 'イベントID' },
      title: { name: 'イベント名' },
      status: { name: 'ステータス' },
      startedAt: { name: '開始日時', format: slashes },
      endedAt: { name: '終了日時', format: slashes },
      message: { name: 'メッセージ' },
    },
    status: { idle: ['1'], running: ['2'], failed: ['3'], done: ['4'] },
  },
  'spring-batch': { source: (table) => ({ table }), columns: {}, status: {} },
  'pg-cron': { source: (table) => ({ table }), columns: {}, status: {} },
  'oracle-scheduler': { source: (table) => ({ table }), columns: {}, status: {} },
  custom: { source: (table) => ({ table }), columns: {}, status: {} },
};

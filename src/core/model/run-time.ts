import type { Timestamp } from '../time/time';
import type { Run } from './run';

/** When a run took place: its start or, if the row has none, its end. */
export const runTimeOf = ({ startedAt, endedAt }: Run): Timestamp | undefined => startedAt ?? endedAt;

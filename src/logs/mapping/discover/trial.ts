import type { ConfigFile } from '../../../config/schema';

/** A log's settings as written in tidemark.json, without its connection. */
export type DraftLogSettings = Omit<NonNullable<ConfigFile['logs']>[string], 'connection'>;
export type WriterName = NonNullable<DraftLogSettings['writes']>;

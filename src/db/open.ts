import type { ConnectionConfig } from '../config/schema';
import { parseAddress, spellAddress, type Address, type Login } from './address';
import { Database } from './database';
import type { Dialect, DialectName } from './dialect';
import type { Connection } from './driver';
import { connectOracle } from './oracle/connection';
import { oracle } from './oracle/dialect';
import { connectPostgres } from './postgres/connection';
import { postgres } from './postgres/dialect';

const DEFAULT_TIMEOUT = 60;

const KINDS: Record<DialectName, { dialect: Dialect; connect(login: Login): Promise<Connection> }> = {
  postgres: { dialect: postgres, connect: connectPostgres },
  oracle: { dialect: oracle, connect: connectOracle },
};

/** Looks up a password that the editor keeps. The CLI has none. */
export type StoredPassword = (address: Address) => Promise<string | undefined>;

/** Nothing connects, and no driver loads, before the first statement. */
export function openDatabase(config: ConnectionConfig, folder: string, stored?: StoredPassword): Database {
  const address = parseAddress(config);
  const kind = KINDS[address.dialect];
  const connect = async () => {
    const password = (await stored?.(address)) ?? (config.passwordEnv ? process.env[config.passwordEnv] : undefined);
    return kind.connect({ config, folder, password });
  };
  return new Database(kind.dialect, spellAddress(address), connect, config.queryTimeout ?? DEFAULT_TIMEOUT);
}

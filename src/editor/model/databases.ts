import type { Config } from '../../config/parse';
import type { ConnectionConfig } from '../../config/schema';
import { getOrCreate } from '../../core/collections';
import { passwordStorageKey } from '../../db/address';
import type { Database } from '../../db/database';
import { parseAddress } from '../../db/kinds';
import { openDatabase } from '../../db/open';
import type { PasswordStore } from './passwords';

const connectionCacheKey = (folder: string, connection: ConnectionConfig) => JSON.stringify([folder, connection]);

/**
 * A cache of open database connections, kept across config reloads. A connection remembers that its login was refused,
 * so reusing it stops each save of tidemark.json from retrying a wrong password.
 */
export class OpenDatabaseCache {
  private readonly open = new Map<string, { database: Database; password: string }>();

  constructor(private readonly passwords: Pick<PasswordStore, 'get'>) {}

  get({ folder }: Pick<Config, 'folder'>, connection: ConnectionConfig): Database {
    return getOrCreate(this.open, connectionCacheKey(folder, connection), () => ({
      database: openDatabase(connection, folder, (address) => this.passwords.get(address)),
      password: passwordStorageKey(parseAddress(connection)),
    })).database;
  }

  /** Closes every database that `config` does not name. */
  closeUnused(config: Config | undefined): void {
    const wanted = config
      ? Object.values(config.connections).map((each) => connectionCacheKey(config.folder, each))
      : [];
    for (const key of this.open.keys()) if (!wanted.includes(key)) this.close(key);
  }

  /** Closes the databases whose password is stored under `changedKey` (default: all), so that they log in again. */
  closeByPasswordKey(changedKey?: string): void {
    for (const [key, { password }] of this.open) if ((changedKey ?? password) === password) this.close(key);
  }

  private close(key: string): void {
    this.open.get(key)?.database.close();
    this.open.delete(key);
  }
}

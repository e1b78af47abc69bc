import type { Config } from '../../config/parse';
import type { ConnectionConfig } from '../../config/schema';
import { kept } from '../../core/collections';
import { passwordKey } from '../../db/address';
import type { Database } from '../../db/database';
import { parseAddress } from '../../db/kinds';
import { openDatabase } from '../../db/open';
import type { Passwords } from './passwords';

const keyOf = (folder: string, connection: ConnectionConfig) => JSON.stringify([folder, connection]);

/**
 * The open databases. They outlive a config, because each remembers a refused login: saving tidemark.json must not try
 * a bad password again.
 */
export class Databases {
  private readonly open = new Map<string, { database: Database; password: string }>();

  constructor(private readonly passwords: Passwords) {}

  get({ folder }: Config, connection: ConnectionConfig): Database {
    return kept(this.open, keyOf(folder, connection), () => ({
      database: openDatabase(connection, folder, (address) => this.passwords.get(address)),
      password: passwordKey(parseAddress(connection)),
    })).database;
  }

  /** Closes those that a config does not name. */
  keepOnly(config: Config | undefined): void {
    const wanted = config ? Object.values(config.connections).map((each) => keyOf(config.folder, each)) : [];
    for (const key of this.open.keys()) if (!wanted.includes(key)) this.close(key);
  }

  /** Closes those that use a stored password, or all, so that the next statement logs in anew. */
  forget(passwordKeyOf?: string): void {
    for (const [key, { password }] of this.open) if ((passwordKeyOf ?? password) === password) this.close(key);
  }

  private close(key: string): void {
    this.open.get(key)?.database.close();
    this.open.delete(key);
  }
}

import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { messageOf, TidemarkError } from '../../core/errors';
import type { Login } from '../address';
import type { PostgresAddress } from './address';

/** TLS settings with libpq's meaning of each mode. `prefer` is tried first, and dropped if the server has no TLS. */
export async function tlsOptions({ config, folder }: Login, { options }: PostgresAddress) {
  const asked = options.get('sslmode') ?? (options.get('ssl') === 'true' ? 'verify-full' : process.env.PGSSLMODE);
  const mode = config.tls?.mode ?? asked?.toLowerCase() ?? 'prefer';
  if (mode === 'disable') return { ssl: false, optional: false };
  if (!['allow', 'prefer', 'require', 'verify-ca', 'verify-full'].includes(mode)) {
    throw new TidemarkError('config', `sslmode=${mode} is unknown. Use disable, require, verify-ca or verify-full.`);
  }

  const pem = async (file: string | null | undefined) => {
    if (!file) return undefined;
    return readFile(resolve(folder, file)).catch((error: unknown) => {
      throw new TidemarkError('config', `Cannot read the TLS file ${file}: ${messageOf(error)}. Check its path.`);
    });
  };
  const ssl: ConnectionOptions = {
    ca: await pem(config.tls?.ca ?? options.get('sslrootcert')),
    cert: await pem(config.tls?.cert ?? options.get('sslcert')),
    key: await pem(config.tls?.key ?? options.get('sslkey')),
  };
  ssl.rejectUnauthorized = mode.startsWith('verify') || ssl.ca !== undefined;
  if (mode !== 'verify-full') ssl.checkServerIdentity = () => undefined;
  return { ssl, optional: mode === 'prefer' || mode === 'allow' };
}

import { resolve } from 'node:path';
import type { ConnectionConfig } from '../../../config/schema';
import { parseAddress } from '../../../db/address';
import { oracleUrl } from '../../../db/oracle/address';
import { tnsAliases } from '../../../db/oracle/client';
import { optional, refuse, required } from '../answers';
import type { Entry } from '../boxes';
import type { Wizard } from '../wizard';

/** A connection as it was entered: its URL may still hold a password. */
export interface Entered {
  config: Omit<ConnectionConfig, 'queryTimeout'>;
  /** The question to go back to if the database cannot be reached. */
  question: string;
}

export type Form = (wizard: Wizard, folder: string) => Promise<Entered>;

export const FORMS: Entry<Form>[] = [
  { label: 'Paste a URL', icon: 'link', description: 'postgres://…, oracle://… or jdbc:…', value: pasted },
  { heading: 'PostgreSQL' },
  { label: 'PostgreSQL host and database', icon: 'database', value: postgresFields },
  { heading: 'Oracle' },
  { label: 'Oracle host and service name', icon: 'database', value: (wizard) => oracleFields(wizard, 'Service name') },
  { label: 'Oracle host and SID', icon: 'database', value: (wizard) => oracleFields(wizard, 'SID') },
  { label: 'Oracle Easy Connect string or descriptor', icon: 'link', value: oracleText },
  { label: 'Oracle TNS alias', icon: 'list-flat', description: 'from tnsnames.ora', value: tnsAlias },
  { label: 'Oracle wallet', icon: 'key', description: 'such as that of an Autonomous Database', value: wallet },
];

function checked(url: string): string {
  parseAddress({ url });
  return url;
}

async function pasted(wizard: Wizard): Promise<Entered> {
  const url = await wizard.text('URL', {
    prompt: "A password in the URL goes to the editor's secret storage, not into tidemark.json.",
    example: 'postgres://etl@db.example:5432/dwh',
    read: (text) => checked(/^\(|^[\w.]+\s*=\s*\(/.test(text) ? oracleUrl(text) : text),
  });
  return { config: { url }, question: 'URL' };
}

async function oracleText(wizard: Wizard): Promise<Entered> {
  const url = await wizard.text('Address', {
    prompt: 'An Easy Connect string, a descriptor, or an entry of tnsnames.ora.',
    example: 'erp.example:1521/ERPPDB or (DESCRIPTION=…)',
    read: (text) => checked(oracleUrl(required(text))),
  });
  return { config: { url }, question: 'Address' };
}

async function hostAndPort(wizard: Wizard, usualPort: string): Promise<string> {
  const host = await wizard.text('Host', {
    prompt: "The server's name or address.",
    example: 'db.example',
    read(text) {
      if (/^\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?$/i.test(text)) return text.replace(/^\[?(.*?)\]?$/, '[$1]');
      return /^\w[\w.-]*$/.test(text) ? text : refuse('Write the host alone. The port comes next.');
    },
  });
  const port = await wizard.text('Port', {
    prompt: 'The port on which it listens.',
    value: usualPort,
    read: (text) =>
      /^[1-9]\d*$/.test(text) && Number(text) < 65_536 ? text : refuse('A port is a number from 1 to 65535.'),
  });
  return `${host}:${port}`;
}

async function postgresFields(wizard: Wizard): Promise<Entered> {
  const place = await hostAndPort(wizard, '5432');
  const url = await wizard.text('Database', {
    prompt: "The database's name.",
    read: (text) => checked(`postgres://${place}/${encodeURIComponent(required(text))}`),
  });
  return { config: { url }, question: 'Host' };
}

async function oracleFields(wizard: Wizard, kind: 'Service name' | 'SID'): Promise<Entered> {
  const place = await hostAndPort(wizard, '1521');
  const url = await wizard.text(kind, {
    prompt: `The ${kind === 'SID' ? 'SID' : 'service name'} of the database.`,
    read: (text) => checked(`oracle://${place}${kind === 'SID' ? '?sid=' : '/'}${required(text)}`),
  });
  return { config: { url }, question: 'Host' };
}

async function pickAlias(wizard: Wizard, folder: string): Promise<string> {
  const aliases = await wizard.work('reading tnsnames.ora', async () => {
    const found = await tnsAliases(folder);
    return found.length > 0 ? found : refuse(`The tnsnames.ora in ${folder} has no alias. Check the folder.`);
  });
  const choices = aliases.map((alias) => ({ label: alias, value: `oracle:${alias}` }));
  return wizard.pick('Alias', 'Choose the database', choices);
}

const folderOf = (text: string) => required(text).replace(/[/\\](tnsnames\.ora|ewallet\.pem)$/i, '');

async function tnsAlias(wizard: Wizard, folder: string): Promise<Entered> {
  const { TNS_ADMIN } = process.env;
  const configDir = await wizard.text('Folder', {
    prompt: 'The folder of tnsnames.ora.',
    value: TNS_ADMIN,
    read: folderOf,
  });
  const url = await pickAlias(wizard, resolve(folder, configDir));
  // The config is shared, and TNS_ADMIN differs from one machine to the next.
  return { config: configDir === TNS_ADMIN ? { url } : { url, configDir }, question: 'Folder' };
}

async function wallet(wizard: Wizard, folder: string): Promise<Entered> {
  const prompt = 'The folder of the unzipped wallet, with ewallet.pem and tnsnames.ora.';
  const path = await wizard.text('Wallet', { prompt, read: folderOf });
  const url = await pickAlias(wizard, resolve(folder, path));
  const walletPasswordEnv = await wizard.text('Wallet password', {
    prompt: "The name of the environment variable that holds the wallet's password. Leave it empty if there is none.",
    example: 'WALLET_PASSWORD',
    read: (name) =>
      name && process.env[name] === undefined
        ? refuse('The editor has no variable of that name. Set one, and start the editor again.')
        : optional(name),
  });
  return { config: { url, configDir: path, wallet: path, walletPasswordEnv }, question: 'Wallet' };
}

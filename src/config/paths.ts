// The paths that users type, in tidemark.json and in the wizards. `folder` is the config's.
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** A connection's file or folder. `~/` is the home folder. */
export const loginPath = (folder: string, typed: string): string =>
  resolve(folder, typed.replace(/^~(?=$|[/\\])/, homedir));

/** Any other path. A folder named `~` beside the config comes before the home folder: it may hold history or loaded files. */
export const projectPath = (folder: string, typed: string): string =>
  typed.startsWith('~') && existsSync(join(folder, '~')) ? resolve(folder, typed) : loginPath(folder, typed);

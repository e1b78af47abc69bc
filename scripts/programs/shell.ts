import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import spawn from 'cross-spawn';

export const isRoot = process.getuid?.() === 0;

export function isExecutable(file: string): boolean {
  try {
    accessSync(file, constants.X_OK);
    return statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The first program of that name on PATH, or else in `otherDirs`. */
export function which(name: string, otherDirs: string[] = []): string | undefined {
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const dirs = [...(process.env.PATH ?? '').split(delimiter), ...otherDirs].filter(Boolean);
  return dirs.flatMap((dir) => suffixes.map((suffix) => join(dir, name + suffix))).find(isExecutable);
}

/** What a command prints, or undefined when it is absent or fails. */
export function outputOf(command: string, ...args: string[]): string | undefined {
  const result = spawn.sync(command, args, { encoding: 'utf8' });
  return result.status === 0 ? result.stdout.trim() : undefined;
}

/** Runs a command with its output on our stderr, and tells whether it succeeded. */
export function succeeds([command, ...args]: string[], cwd?: string): boolean {
  console.error(`$ ${command} ${args.join(' ')}`);
  return spawn.sync(command!, args, { cwd, stdio: ['ignore', 2, 2] }).status === 0;
}

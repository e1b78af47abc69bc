import { existsSync } from 'node:fs';
import { catalog, type Program } from './catalog';
import { installers } from './installers';

export type ProgramName = keyof typeof catalog;

/** The path of a program, which is installed first if this machine lacks it. */
export function ensureProgram(name: ProgramName): string {
  const program: Program = catalog[name];
  const path = overriddenPath(program) ?? program.find() ?? install(name, program);
  if (path) return path;

  const ways = [
    program.apt && `  apt-get install ${program.apt}`,
    program.conda && `  micromamba install -c conda-forge ${program.conda}`,
    program.brew && `  brew install ${program.brew}`,
  ].filter(Boolean);
  throw new Error(
    `Could neither find nor install ${name}. Set ${program.override} to its path, or install it:\n${ways.join('\n')}`,
  );
}

function overriddenPath({ override }: Program): string | undefined {
  const path = process.env[override] || undefined;
  if (path && !existsSync(path)) throw new Error(`${override} is set to ${path}, which does not exist.`);
  return path;
}

function install(name: string, program: Program): string | undefined {
  for (const way of ['apt', 'conda', 'brew', 'release'] as const) {
    const source = program[way];
    if (!source) continue;
    installers[way](source, name);
    const path = program.find();
    if (path) return path;
  }
  return undefined;
}

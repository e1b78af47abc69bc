import { build, type BuildOptions } from 'esbuild';
import { dist, root } from '../paths';
import { emit } from './output';

/** Writes a bundle to dist, and returns the source files that ended up in it. */
export async function bundle(options: BuildOptions): Promise<string[]> {
  const { outputFiles, metafile } = await build({
    absWorkingDir: root,
    outdir: dist,
    bundle: true,
    minify: true,
    keepNames: true,
    legalComments: 'none',
    platform: 'node',
    target: 'node20',
    format: 'cjs',
    // The "main" of jsonc-parser is a UMD file whose requires a bundler cannot follow.
    mainFields: ['module', 'main'],
    logLevel: 'warning',
    ...options,
    write: false,
    metafile: true,
  });
  for (const file of outputFiles) emit(file.path, file.contents);
  return Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs));
}

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../paths';

/** The licence of every package that one of the bundled files belongs to. */
export function thirdPartyNotices(bundledFiles: string[]): string {
  const folders = bundledFiles.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []);
  const notices = [...new Set(folders)].sort().map((folder) => noticeOf(join(root, folder)));
  return ['Tidemark bundles the following packages.', ...new Set(notices)].join(`\n\n${'='.repeat(80)}\n\n`) + '\n';
}

function noticeOf(folder: string): string {
  const read = (name: string) => readFileSync(join(folder, name), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => /^(licen[cs]e|notice|copying|third.party.licen)/i.test(file))
    .map(read);
  // Some packages keep their licence at the end of the README instead.
  const readme = readdirSync(folder).find((file) => /^readme/i.test(file));
  const inReadme = texts.length === 0 && readme ? /^#+ licen[cs]e[^]*/im.exec(read(readme)) : null;
  // The Mozilla Public License asks that those who get a bundle are told where its source is.
  const source = /MPL/.test(license)
    ? [`Its source, unchanged, is at https://www.npmjs.com/package/${name}/v/${version}`]
    : [];
  return [`${name} ${version} (${license})`, ...source, ...texts, ...(inReadme ?? [])].join('\n\n');
}

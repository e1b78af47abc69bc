import { applyEdits, modify } from 'jsonc-parser';

export const EMPTY_CONFIG = '{\n  "version": 1\n}\n';

/** Sets one value in a config's text, or removes it with undefined. Comments and line ends stay as they are. */
export function withSetting(text: string, path: string[], value: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  return applyEdits(text, modify(text, path, value, { formattingOptions }));
}

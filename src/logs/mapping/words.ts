/**
 * A name or a code as lower-case words between spaces: `dataInícioDT` is ` data inicio dt `. Only Latin letters lose
 * their accents, since kana and Hangul must stay composed.
 */
export function wordsOf(name: string): string {
  const plain = name
    .normalize('NFKD')
    .replace(/[\u0300-\u036f]/g, '')
    .normalize('NFC');
  const apart = plain.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\P{ASCII})/gu, ' ');
  return ` ${apart
    .toLowerCase()
    .replace(/[^\p{L}]+/gu, ' ')
    .trim()} `;
}

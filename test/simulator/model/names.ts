// A site's habits of naming: its language, its letter case and its prefixes.
import type { Random } from '../../proof/rig/random';
import { LANGUAGES, type Words } from './words';

const capital = (word: string) => word[0]!.toUpperCase() + word.slice(1);

const STYLES = {
  snake: (words: string[]) => words.join('_'),
  upper: (words: string[]) => words.join('_').toUpperCase(),
  pascal: (words: string[]) => words.map(capital).join(''),
  camel: (words: string[]) => words.map((word, index) => (index > 0 ? capital(word) : word)).join(''),
  spaced: (words: string[]) => words.map(capital).join(' '),
  /** What PostgreSQL makes of PascalCase that nobody quoted. */
  glued: (words: string[]) => words.join(''),
};

/** Each name is given as SQL, in quotes. */
export class Names {
  private readonly words: Words;
  private readonly style: (words: string[]) => string;
  private readonly prefixes: { table: string; column: string };
  private readonly habits = new Map<string, string>();

  constructor(private readonly random: Random) {
    const { ENGLISH, ABBREVIATED, KOREAN, JAPANESE } = LANGUAGES;
    this.words = random.pick([ENGLISH, ENGLISH, ABBREVIATED, ...Object.values(LANGUAGES)]);
    const { snake, glued } = STYLES;
    this.style = random.pick(
      [KOREAN, JAPANESE].includes(this.words) ? [glued, glued, snake] : [snake, snake, ...Object.values(STYLES)],
    );
    this.prefixes = {
      table: random.chance(0.4) ? random.pick(['tb', 't', 'tbl', 'sys', 'adm', 'cm']) : '',
      column: random.chance(0.1) ? random.pick(['c', 'col', 'jl', 'f']) : '',
    };
  }

  table(part: keyof Words): string {
    return this.spell(`${this.prefixes.table} ${this.phrase(part)}`);
  }

  column(part: keyof Words): string {
    return this.spell(`${this.prefixes.column} ${this.phrase(part)}`);
  }

  span(part: 'window' | 'runTime'): [start: string, end: string] {
    const phrase = `${this.prefixes.column} ${this.phrase(part)}`;
    const side = (which: string) => this.spell(phrase.replace(/(\S+)\/(\S+)/, which));
    return [side('$1'), side('$2')];
  }

  /** One of a part's choices, as it is written there. */
  phrase(part: keyof Words): string {
    return this.random.pick(this.words[part].split(', ')).replace(/<(\w+)>/g, (_, inner: keyof Words) => {
      if (!this.habits.has(inner)) this.habits.set(inner, this.phrase(inner));
      return this.habits.get(inner)!;
    });
  }

  spell(phrase: string): string {
    return `"${this.style(phrase.trim().split(' '))}"`;
  }
}

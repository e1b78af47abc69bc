export type Random = ReturnType<typeof seeded>;

/** Repeatable choices. They fix what a run attempts; the order in which processes meet is still the machine's. */
export function seeded(seed: number) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0 || 1;
  const fraction = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const between = (least: number, most: number) => least + Math.floor(fraction() * (most - least + 1));
  return {
    between,
    chance: (odds: number) => fraction() < odds,
    pick: <T>(items: readonly T[]): T => items[between(0, items.length - 1)]!,
    shuffle: <T>(items: readonly T[]): T[] =>
      items
        .map((item) => ({ item, rank: fraction() }))
        .toSorted((a, b) => a.rank - b.rank)
        .map(({ item }) => item),
    /** A stream of its own, so that one consumer's timing does not shift another's choices. */
    nextSeed: () => between(1, 2 ** 30),
  };
}

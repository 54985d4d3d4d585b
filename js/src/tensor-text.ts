/** What the Pipeline tab highlights where two shapes, or two lines, are set side by side. */

/** The axes of `sizes` that `other` does not have. If the ranks differ, the last axes are matched. */
export function differingAxes(sizes: string[] | null, other: string[] | null): number[] {
  if (!sizes || !other) return [];
  const axes = sizes.map((_, axis) => axis);
  const differing = (shift: number) => axes.filter((axis) => sizes[axis] !== other[axis + shift]);
  const [fromStart, fromEnd] = [differing(0), differing(other.length - sizes.length)];
  return fromStart.length < fromEnd.length ? fromStart : fromEnd;
}

const WORDS = /\w+|\W/g;
const MOST_WORDS = 400;

/** For each character of `text`, whether it is in a word that `other` lacks. */
export function changedCharacters(text: string, other: string): boolean[] {
  const [ours, theirs] = [text.match(WORDS) ?? [], other.match(WORDS) ?? []];
  if (text === other || Math.max(ours.length, theirs.length) > MOST_WORDS) return [];
  // The lengths of the longest common subsequences, of the words from each two places on.
  const lengths = new Map<string, number>();
  const common = (a: number, b: number) => lengths.get(`${a} ${b}`) ?? 0;
  for (let a = ours.length - 1; a >= 0; a--) {
    for (let b = theirs.length - 1; b >= 0; b--) {
      const skipping = Math.max(common(a + 1, b), common(a, b + 1));
      lengths.set(`${a} ${b}`, ours[a] === theirs[b] ? 1 + common(a + 1, b + 1) : skipping);
    }
  }
  let b = 0;
  return ours.flatMap((word, a) => {
    while (b < theirs.length && word !== theirs[b] && common(a, b + 1) > common(a + 1, b)) b++;
    const isKept = word === theirs[b];
    if (isKept) b++;
    return new Array<boolean>(word.length).fill(!isKept);
  });
}

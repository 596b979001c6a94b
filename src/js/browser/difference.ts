/** The one stretch of `before`, from `start` to `end`, that `after` has replaced with `inserted`. */
export function difference(before: string, after: string): [start: number, end: number, inserted: string] {
  const shorter = Math.min(before.length, after.length);
  let start = countEqual(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  let tail = countEqual(shorter - start, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  // Neither edge may fall inside a surrogate pair.
  if (/[\uD800-\uDBFF]/.test(before.charAt(start - 1))) start--;
  if (/[\uDC00-\uDFFF]/.test(before.charAt(before.length - tail))) tail--;
  return [start, before.length - tail, after.slice(start, after.length - tail)];
}

/** Bisects, because the engine compares slices far quicker than a loop compares characters. */
function countEqual(maxCount: number, areEqual: (from: number, to: number) => boolean): number {
  let [equalCount, limit] = [0, maxCount];
  while (equalCount < limit) {
    const middle = Math.ceil((equalCount + limit) / 2);
    if (areEqual(equalCount, middle)) equalCount = middle;
    else limit = middle - 1;
  }
  return equalCount;
}

// A workspace before and after a change, in one literal: `«old→new»` marks what must change, in paths and in texts.

const MARK = /«([^»→]*)→([^»]*)»/g;

/** `replacement` is "$1" for the state before, and "$2" for that after. A file with an empty path does not exist. */
export function expandMarks(files, replacement) {
  const expand = (text) => text.replaceAll(MARK, replacement);
  const entries = Object.entries(files).map(([path, text]) => [expand(path), expand(text)]);
  return Object.fromEntries(entries.filter(([path]) => path));
}

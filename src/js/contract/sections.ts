// The browser's twin of crates/markdown/src/section.rs.
import type { MarkdownOutlineItem } from "./generated.js";
import { buildMarkdownOutline, trim } from "./outline.js";

export type Range = [start: number, end: number];

/** Every section called `name`: "Install", "## Install", "Guide > Install" or "Install [2]". */
export function findSections(markdown: string, name: string): Range[] {
  const headings = buildMarkdownOutline(markdown).map((heading) => ({ ...heading, text: heading.text.normalize() }));
  const lineStarts = [
    markdown.startsWith("\uFEFF") ? 1 : 0,
    ...Array.from(markdown.matchAll(/\n|\r(?!\n)/g), ({ index }) => index + 1),
  ];
  const startOf = (heading?: MarkdownOutlineItem): number =>
    (heading && lineStarts[heading.line - 1]) ?? markdown.length;
  let trail: MarkdownOutlineItem[] = [];
  const trails = headings.map((heading) => (trail = [...trail.filter(({ depth }) => depth < heading.depth), heading]));
  return named(trails, trim(name.normalize())).map((index): Range => {
    let next = index + 1;
    while ((headings[next]?.depth ?? 0) > (headings[index]?.depth ?? 0)) next++;
    return [startOf(headings[index]), startOf(headings[next])];
  });
}

/** A whole path wins over one that leaves out some levels. */
function named(trails: MarkdownOutlineItem[][], name: string): number[] {
  const matching = (test: (trail: MarkdownOutlineItem[]) => boolean): number[] =>
    trails.flatMap((trail, index) => (test(trail) ? [index] : []));
  const exact = matching((trail) => name.includes(" > ") && trail.map(({ text }) => text).join(" > ") === name);
  if (exact.length > 0) return exact;
  const found = matching((trail) => follows(trail, [name]) || follows(trail, name.split(" > ")));
  const [, bare, number] = /^(.*) \[([1-9]\d*)]$/s.exec(name) ?? [];
  return found.length > 0 || bare === undefined ? found : named(trails, bare).slice(Number(number) - 1, Number(number));
}

/** Whether the steps name the trail's last heading and, in order, some of its ancestors. */
function follows(trail: MarkdownOutlineItem[], steps: string[]): boolean {
  let candidates = trail;
  return steps.toReversed().every((step, distance) => {
    const at = candidates.findLastIndex((heading) => isNamed(heading, step));
    candidates = candidates.slice(0, at);
    return distance === 0 ? at === trail.length - 1 : at >= 0;
  });
}

function isNamed({ depth, text }: MarkdownOutlineItem, spaced: string): boolean {
  const name = trim(spaced);
  const bare = name.replace(/^#+/, "");
  return name === text || (name.length - bare.length === depth && trim(bare) === text);
}

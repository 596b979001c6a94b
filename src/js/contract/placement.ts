// The browser's twin of crates/markdown/src/edit/placement.rs.
import type { MarkdownEdit } from "./generated.js";
import { bodyStart, buildMarkdownOutline, trim } from "./outline.js";
import type { Range } from "./sections.js";

const ATX_HEADING = /^#{1,6}[ \t]/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[|\-: \t]+$/;

/** What an edit to a whole section replaces, and with what, so that its neighbours keep their meaning and spacing. */
export function place(text: string, [start, end]: Range, type: MarkdownEdit["type"], newText: string): [Range, string] {
  const block = newText.slice(0, endOfContent(newText)).replace(/^[ \t\r\n\f]*\n/, "");
  const next = type === "insert_before" ? start : end;
  const isFirst = trim(text.slice(0, start).replace(/^\uFEFF/, "")) === "";
  const contentEnd = endOfContent(text.slice(0, next));
  let [range, inserted]: [Range, string] = [[start, end], ""];
  if (type.startsWith("insert")) {
    if (block === "") return [[next, next], newText];
    const isTight = next < text.length && !endsInBlankLine(text.slice(0, next)) && ATX_HEADING.test(block);
    const gap = isTight || continues(text.slice(0, contentEnd), block) ? "\n" : "\n\n";
    const opens = type === "insert_before" && isFirst;
    [range, inserted] = opens ? [[next, next], `${block}\n\n`] : [[contentEnd, contentEnd], gap + block];
  } else if (block !== "") {
    const standsApart = isFirst || endsInBlankLine(text.slice(0, start)) || ATX_HEADING.test(block);
    [range, inserted] = [[start, contentEnd], standsApart ? block : `\n${block}`];
  }
  if (next === text.length) return [range, inserted];

  const above = (): string => text.slice(0, range[0]) + inserted + text.slice(range[1], next);
  const keepsHeading = (): boolean => {
    const expected = above().split("\n").length;
    return buildMarkdownOutline(above() + text.slice(next)).some(({ line }) => line === expected);
  };
  const wantsBlankLine = endsInBlankLine(newText) || (type !== "replace" && !ATX_HEADING.test(block));
  if (!endsInBlankLine(above()) && ((wantsBlankLine && block !== "") || !keepsHeading())) inserted += "\n";
  if (!keepsHeading()) throw new Error("the next heading would no longer be one");
  return [range, inserted];
}

/** Whether `block` starts with another item of the tight list, or row of the table, that ends `text`. */
function continues(text: string, block: string): boolean {
  const [first = "", second = ""] = block.split(/\r?\n/);
  const all = text.split(/\r?\n/);
  const lines = all.slice(bodyStart(all));
  const runStart = lines.findLastIndex((line) => trim(line) === "") + 1;
  const run = lines.slice(runStart);
  const marker = listMarker(first);
  const isRow = (rule: string): boolean => first.includes("|") && (/^[ \t]*\|/.test(first) || !/^[ \t]*\|/.test(rule));
  if (!marker) return !TABLE_RULE.test(second) && run.some((line) => TABLE_RULE.test(line) && isRow(line));
  const isSibling = (line: string): boolean =>
    /^[ \t]/.test(first) ? !!listMarker(line) : listMarker(line) === marker;
  const siblings = run.filter(isSibling).length;
  const beforeRun = lines.slice(0, runStart).findLast((line) => trim(line) !== "") ?? "";
  return siblings > 1 || (siblings === 1 && !isSibling(beforeRun) && !/^[ \t]/.test(beforeRun));
}

function listMarker(line: string): string | undefined {
  const [, bullet, sign] = /^[ \t]*(?:([-+*])(?!(?:\1|[ \t])*$)|\d+([.)]))[ \t]/.exec(line) ?? [];
  return bullet ?? sign;
}

function endsInBlankLine(text: string): boolean {
  return text.slice(endOfContent(text)).split("\n").length > 2;
}

/** Where the last line that is not blank ends, without its line break. */
function endOfContent(text: string): number {
  const last = text.search(/[^ \t\r\n\f][ \t\r\n\f]*$/);
  return last < 0 ? 0 : last + text.slice(last).search(/[\r\n]|$/);
}

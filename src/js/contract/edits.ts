// The browser's twin of crates/markdown/src/edit. Tests hold the two together.
import type { MarkdownEdit, MarkdownEditTarget } from "./generated.js";
import { place } from "./placement.js";
import { findSections, type Range } from "./sections.js";

/** Applies each edit to the result of the last. Throws if a target is empty, missing or ambiguous. */
export function applyMarkdownTextEdits(markdown: string, edits: readonly MarkdownEdit[]): string {
  return edits.reduce((text, edit, index) => {
    try {
      return apply(text, edit);
    } catch (error) {
      throw new Error(`Edit ${index + 1}: ${(error as Error).message}.`, { cause: error });
    }
  }, markdown);
}

function apply(text: string, { type, target, newText }: MarkdownEdit): string {
  if (!["replace", "insert_before", "insert_after", "delete"].includes(type)) throw new Error("the type is unknown");
  const given = type === "delete" ? "" : newText;
  if (typeof given !== "string") throw new Error("newText is required, except by delete");
  // A caller that writes carriage returns knows the line endings, so they stay as given.
  const isPlain = !given.includes("\r") && !target.text?.includes("\r");
  const adapts = (isPlain || (target.text == null && !/(?<!\r)\n/.test(given))) && text.includes("\r");
  // A lone CR ends a line too. An LF in its place keeps every offset.
  const parsed = target.text?.includes("\r") ? text : text.replaceAll(/\r(?!\n)/g, "\n");
  let result = "";
  let copied = 0;
  let lineEnd = -1;
  for (const [start, end] of locate(parsed, target)) {
    const beside: Range = [type === "insert_after" ? end : start, type === "insert_before" ? start : end];
    let [[from, to], inserted] = target.text == null ? place(parsed, [start, end], type, given) : [beside, given];
    if (adapts) {
      // Judge by this line, or by the one above if this is the last and has no break.
      if (lineEnd < start) lineEnd = (parsed.indexOf("\n", start) + 1 || text.length + 1) - 1;
      const lineBreak = lineEnd < text.length ? lineEnd : parsed.lastIndexOf("\n");
      const ending = parsed[lineBreak - 1] === "\r" ? "\r\n" : (text[lineBreak] ?? "\n");
      if (ending !== "\n") inserted = inserted.replaceAll(/\r?\n/g, ending);
    }
    result += text.slice(copied, from) + inserted;
    copied = to;
  }
  return result + text.slice(copied);
}

function locate(text: string, { text: anchor, occurrence, all, section }: MarkdownEditTarget): Range[] {
  if (occurrence != null && !(Number.isInteger(occurrence) && occurrence > 0))
    throw new Error("occurrence counts from 1");
  if (all && (occurrence != null || anchor == null)) throw new Error("all needs text, and excludes occurrence");
  if (anchor == null && section != null) return [choose(findSections(text, section), section, occurrence)];
  if (!anchor) throw new Error("the target must not be empty");
  const [from, to] = section == null ? [0, text.length] : choose(findSections(text, section), section);
  const found = matches(text.slice(from, to), anchor).map(([start, end]): Range => [from + start, from + end]);
  return all && found.length > 0 ? found : [choose(found, anchor, occurrence)];
}

function choose(found: Range[], name: string, occurrence?: number): Range {
  const chosen = found[(occurrence ?? 1) - 1];
  const target = `the target ${JSON.stringify(name.slice(0, 120))}`;
  if (!chosen) throw new Error(`${target} was not found`);
  if (occurrence == null && found.length > 1) throw new Error(`${target} is ambiguous, with ${found.length} matches`);
  return chosen;
}

/** Matches that do not overlap. In an anchor without carriage returns, LF also matches CRLF. */
function matches(text: string, anchor: string): Range[] {
  const plain = anchor.includes("\n") && !anchor.includes("\r") ? text.replaceAll("\r\n", "\n") : text;
  let [inPlain, inText] = [0, 0];
  const restore = (offset: number): number => {
    if (plain.length === text.length) return offset;
    for (; inPlain < offset; inPlain++) inText += text.startsWith("\r\n", inText) ? 2 : 1;
    return inText;
  };
  const found: Range[] = [];
  for (let at = plain.indexOf(anchor); at >= 0; at = plain.indexOf(anchor, at + anchor.length)) {
    found.push([restore(at), restore(at + anchor.length)]);
  }
  return found;
}

// The browser's twin of crates/markdown/src/outline.rs: as much of CommonMark's block structure as decides what is a heading.
import type { MarkdownOutlineItem } from "./generated.js";

/** A block quote, or a list item with the indent of its content. */
type Container = ">" | { indent: number; isEmpty: boolean };

const RULE = /^ {0,3}([-*_])(?: *\1){2,} *$/;
const BLOCK_TAGS =
  "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|div|dl|dt|" +
  "fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|legend|li|link|main|menu|" +
  "menuitem|nav|noframes|ol|optgroup|option|p|param|search|section|summary|table|tbody|td|tfoot|th|thead|title|tr|track|ul";
/** How each kind of HTML block starts and ends. */
const HTML: [start: RegExp, end: RegExp][] = [
  [/^ {0,3}<(?:pre|script|style|textarea)(?:[ >]|$)/i, /<\/(?:pre|script|style|textarea)>/i],
  [/^ {0,3}<!--/, /-->/],
  [/^ {0,3}<\?/, /\?>/],
  [/^ {0,3}<!\[CDATA\[/, /]]>/],
  [/^ {0,3}<![a-z]/i, />/],
  [new RegExp(`^ {0,3}</?(?:${BLOCK_TAGS})(?:[ >]|/>|$)`, "i"), /^ *$/],
];
const LONE_TAG =
  /^ {0,3}<(?:[a-z][a-z\d-]*(?: +[a-z_:][\w.:-]*(?: *= *(?:[^ "'=<>`]+|'[^']*'|"[^"]*"))?)* *\/?|\/[a-z][a-z\d-]* *)> *$/i;
const LINK_DEFINITION = /^ *\[[^[\]]+\]: *\S+(?: +["'(].*["')])? *$/;

const TABLE_RULE = /^(?=.*\|) {0,3}\|? *:?-+:? *(?:\| *:?-+:? *)*\|? *$/;

/** The headings outside code, math, front matter, lists and block quotes. */
export function buildMarkdownOutline(markdown: string): MarkdownOutlineItem[] {
  const lines = markdown.replace(/^\uFEFF/, "").split(/\r\n?|\n/);
  const outline: MarkdownOutlineItem[] = [];
  const containers: Container[] = [];
  /** The first line of the open paragraph, past any link definitions. */
  let paragraph: number | undefined;
  /** What ends the open fence or HTML block. */
  let verbatimEnd: RegExp | undefined;
  /** Whether the open paragraph has become a table. */
  let isTable = false;

  for (let index = bodyStart(lines); index < lines.length; index++) {
    const line = lines[index] ?? "";
    let [rest, kept] = continueContainers(expandTabs(line), containers);
    const continuesAll = kept === containers.length;
    if (verbatimEnd && continuesAll) {
      if (verbatimEnd.test(rest)) verbatimEnd = undefined;
      continue;
    }
    for (let opened; (opened = openContainer(rest, paragraph !== undefined && continuesAll)); paragraph = undefined) {
      containers.length = kept++;
      containers.push(opened[0]);
      rest = opened[1];
    }

    const follows = (paragraph ?? index) < index && continuesAll;
    isTable = follows && (isTable || (TABLE_RULE.test(rest) && cells(rest) === cells(lines[index - 1] ?? "")));
    const underline = follows && !isTable && /^ {0,3}(?:(=+)|-+) *$/.exec(rest);
    const hashes = /^ {0,3}(#{1,6})(?: |$)/.exec(rest)?.[1];
    const fence = /^ {0,3}(`{3,}(?!.*`)|~{3,})/.exec(rest)?.[1];
    const math = opensMath(rest, lines, index);
    const html =
      (math ? /\$\$/ : undefined) ??
      HTML.find(([start]) => start.test(rest))?.[1] ??
      (paragraph === undefined && LONE_TAG.test(rest) ? /^ *$/ : undefined);
    const isText = !(underline || hashes || fence || html || RULE.test(rest) || /^ *$/.test(rest));
    // Text continues a paragraph even where its containers were left out.
    if (isText && paragraph === undefined) {
      containers.length = kept;
      if (!rest.startsWith("    ")) paragraph = index;
    }
    if (isText && paragraph === index && LINK_DEFINITION.test(rest)) paragraph++;
    verbatimEnd = fence ? new RegExp(`^ {0,3}${fence}+ *$`) : !math && html?.test(rest) ? undefined : html;
    if (isText) continue;
    containers.length = kept;

    if (kept === 0 && underline && paragraph !== undefined) {
      outline.push({
        depth: underline[1] ? 1 : 2,
        line: paragraph + 1,
        text: lines.slice(paragraph, index).map(trim).join(" "),
      });
    } else if (kept === 0 && hashes) {
      const text = trim(line).slice(hashes.length);
      outline.push({ depth: hashes.length, line: index + 1, text: trim(text.replace(/[ \t]#+$/, "")) });
    }
    paragraph = undefined;
  }
  return outline;
}

/** Unlike `String.trim`, this keeps no-break spaces, as CommonMark does. */
export function trim(text: string): string {
  return text.replace(/^[ \t\r\n\f]+|(?<![ \t\r\n\f])[ \t\r\n\f]+$/g, "");
}

function cells(row: string): number {
  return trim(row)
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/).length;
}

/** In doubt it is no math, since a heading too few would make a section swallow the next. */
function opensMath(rest: string, lines: string[], index: number): boolean {
  if (!/^ {0,3}\$\$/.test(rest) || rest.split("$$").length % 2 === 1) return false;
  for (let at = index + 1; at < lines.length; at++) {
    const line = trim(lines[at] ?? "");
    if (/^(#{1,6}[ \t]|```|~~~)/.test(line) || (line === "" && trim(rest) !== "$$")) return false;
    if (line.includes("$$")) return true;
  }
  return false;
}

/** How many lines the front matter has. */
export function bodyStart(lines: string[]): number {
  if (trim(lines[0] ?? "") === "+++" && lines[0]?.startsWith("+"))
    return lines.findIndex((line, index) => index > 0 && /^\+\+\+[ \t]*$/.test(line)) + 1;
  if (!/^---[ \t]*$/.test(lines[0] ?? "") || trim(lines[1] ?? "") === "") return 0;
  return lines.findIndex((line, index) => index > 0 && /^(?:---|\.\.\.)[ \t]*$/.test(line)) + 1;
}

function expandTabs(line: string): string {
  let added = 0;
  return line.replaceAll("\t", (_, at: number) => {
    const width = 4 - ((at + added) % 4);
    added += width - 1;
    return " ".repeat(width);
  });
}

/** Strips the prefix of each open container that this line stays in, and counts them. */
function continueContainers(line: string, containers: Container[]): [rest: string, kept: number] {
  let rest = line;
  for (const [kept, container] of containers.entries()) {
    const indent = rest.search(/[^ ]/);
    if (container === ">") {
      if (!/^ {0,3}>/.test(rest)) return [rest, kept];
      rest = rest.replace(/^ *> ?/, "");
    } else {
      if (indent < 0 ? container.isEmpty : indent < container.indent) return [rest, kept];
      container.isEmpty = false;
      rest = rest.slice(container.indent);
    }
  }
  return [rest, containers.length];
}

function openContainer(rest: string, interrupts: boolean): [Container, rest: string] | undefined {
  if (/^ {0,3}>/.test(rest)) return [">", rest.replace(/^ *> ?/, "")];
  const item = /^( {0,3}(?:[-+*]|(\d{1,9})[.)]))( +|$)/.exec(rest);
  if (!item || RULE.test(rest)) return undefined;
  const [whole, marker = "", number, gap = ""] = item;
  const isEmpty = whole.length === rest.length;
  if (interrupts && (isEmpty || Number(number ?? 1) !== 1)) return undefined;
  const indent = marker.length + (isEmpty || gap.length > 4 ? 1 : gap.length);
  return [{ indent, isEmpty }, rest.slice(indent)];
}

// The site's model of a document: one paragraph for each line, except that a table or a code block is a placeholder
// line whose content is kept beside the paragraphs. Offsets refer to the text without carriage returns at line ends,
// which the site keeps or drops unpredictably.
import type { ChangeSet } from "@codemirror/state";

export type Format = "markdown" | "plain-text" | "import";

export interface Paragraph {
  type: "paragraph";
  children: { text: string }[];
  /** The whole of an imported text is one such paragraph. */
  rawImport?: true;
}

interface Table {
  id: string;
  data: string[][];
  position: number;
}

interface CodeBlock {
  id: string;
  code: string;
  language: string | null;
  position: number;
}

export interface Model {
  value: Paragraph[];
  tables: Table[];
  codeBlocks: CodeBlock[];
}

/** A paragraph with any content that it stands for. */
export interface Block {
  node: Paragraph;
  table?: Table;
  codeBlock?: CodeBlock;
  /** As the site writes it. */
  markdown: string;
  text: string;
  start: number;
}

type BlockContent = Pick<Block, "node" | "table" | "codeBlock">;

const PLACEHOLDER = /^\s*\[(?:TABLE:(table-[\da-z-]+)|CODEBLOCK:(code-block-[\da-z-]+))]\s*$/i;
const FENCE = "```";
const OPENING_FENCE = /^```[\w+.#-]*$/;
const CELL_SEPARATOR = " | ";

export function stripCarriageReturns(text: string): string {
  return text.includes("\r") ? text.split("\n").map(stripLineEnd).join("\n") : text;
}

export function listBlocks({ value, tables, codeBlocks }: Model): Block[] {
  const tablesById = new Map(tables.map((table) => [table.id, table]));
  const codeBlocksById = new Map(codeBlocks.map((codeBlock) => [codeBlock.id, codeBlock]));
  return layOut(
    value.map((node) => {
      const [, tableId = "", codeBlockId = ""] = PLACEHOLDER.exec(getNodeText(node)) ?? [];
      return { node, table: tablesById.get(tableId), codeBlock: codeBlocksById.get(codeBlockId) };
    }),
  );
}

export function toMarkdown(blocks: Block[]): string {
  return blocks.map((block) => block.markdown).join("\n");
}

export function toModel(blocks: Block[]): Model {
  return {
    value: blocks.map((block) => block.node),
    tables: blocks.flatMap((block) => block.table ?? []),
    codeBlocks: blocks.flatMap((block) => block.codeBlock ?? []),
  };
}

/** The Write view turns a paragraph that looks like a fence into an empty code block. */
export function hasLooseFence(blocks: Block[]): boolean {
  return blocks.some((block) => !block.codeBlock && OPENING_FENCE.test(block.text.trim()));
}

/** The range of each text area of a table or a code block, in the order of the DOM. */
export function listFields({ table, codeBlock, text, start }: Block): { from: number; to: number }[] {
  if (codeBlock) return [{ from: start + text.indexOf("\n") + 1, to: start + text.length - FENCE.length - 1 }];
  let offset = start;
  return (table?.data ?? []).flatMap((cells, rowIndex) => {
    let from = offset + "| ".length;
    offset += formatRow(cells).length + 1 + (rowIndex === 0 ? formatRule(cells).length + 1 : 0);
    return cells.map((cell) => {
      const field = { from, to: from + cell.length };
      from = field.to + CELL_SEPARATOR.length;
      return field;
    });
  });
}

/**
 * The blocks of `text`, which `changes` have made of `blocks`. An unchanged block keeps its node, and a changed table
 * or code block its placeholder, so that React keeps their DOM. Only the site's own form of either is recognized.
 */
export function updateBlocks(blocks: Block[], changes: ChangeSet, text: string, format: Format): Block[] {
  if (format === "import") return layOut([{ node: { ...createParagraph(text), rawImport: true } }]);
  const oldByStart = mapStarts(blocks, changes);
  const reused = new Set<Block>();
  const findUnchanged = (start: number): Block | undefined => {
    const old = oldByStart.get(start);
    const isUnchanged = old && text.startsWith(old.text, start) && (text[start + old.text.length] ?? "\n") === "\n";
    return isUnchanged && !reused.has(old) ? old : undefined;
  };
  const lines = text.split("\n");
  const lastFenceIndex = lines.lastIndexOf(FENCE);
  const contents: BlockContent[] = [];

  for (let index = 0, start = 0; index < lines.length;) {
    const unchanged = findUnchanged(start);
    const old = unchanged ?? oldByStart.get(start);
    const previous = old && !reused.has(old) ? old : undefined;
    const isSettled = unchanged && (unchanged.codeBlock ?? findUnchanged(start + unchanged.text.length + 1));
    let content: BlockContent | undefined;
    if (format === "markdown" && !unchanged?.codeBlock && index < lastFenceIndex)
      content = parseCodeBlock(lines, index, previous);
    if (format === "markdown" && !isSettled) content ??= parseTable(lines, index, previous);
    const isSameTable = unchanged?.table && content?.table && formatBlock(content) === unchanged.text;
    content = (isSameTable ? undefined : content) ?? unchanged ?? { node: createParagraph(lines[index]) };

    if (old && content.node === old.node) reused.add(old);
    contents.push(content);
    const blockText = content === unchanged ? unchanged.text : formatBlock(content);
    index += blockText.split("\n").length;
    start += blockText.length + 1;
  }
  return layOut(contents);
}

function parseCodeBlock(lines: string[], index: number, previous?: Block): BlockContent | undefined {
  const opening = lines[index] ?? "";
  const end = OPENING_FENCE.test(opening) ? lines.indexOf(FENCE, index + 1) : -1;
  if (end < index + 2) return undefined;
  const id = previous?.codeBlock?.id ?? `code-block-${crypto.randomUUID()}`;
  const code = lines.slice(index + 1, end).join("\n");
  return {
    node: previous?.codeBlock ? previous.node : createParagraph(`[CODEBLOCK:${id}]`),
    codeBlock: {
      id,
      code,
      language: opening.slice(FENCE.length) || null,
      position: previous?.codeBlock?.position ?? 0,
    },
  };
}

function parseTable(lines: string[], index: number, previous?: Block): BlockContent | undefined {
  const header = parseRow(lines[index]);
  if (!header || lines[index + 1] !== formatRule(header)) return undefined;
  const data = [header];
  for (let row; (row = parseRow(lines[index + data.length + 1]));) data.push(row);
  const id = previous?.table?.id ?? `table-${crypto.randomUUID()}`;
  return {
    node: previous?.table ? previous.node : createParagraph(`[TABLE:${id}]`),
    table: { id, data, position: previous?.table?.position ?? 0 },
  };
}

function parseRow(line = ""): string[] | undefined {
  return /^\| .* \|$/s.test(line) ? line.slice(2, -2).split(CELL_SEPARATOR) : undefined;
}

/** Each block by its new offset. One that has a change at its start is there both before and after that change. */
function mapStarts(blocks: Block[], changes: ChangeSet): Map<number, Block> {
  const ranges: [from: number, to: number, newFrom: number, newTo: number][] = [];
  changes.iterChangedRanges((...range) => ranges.push(range));
  const byStart = new Map<number, Block>();
  let index = 0;
  for (const block of blocks) {
    while ((ranges[index]?.[1] ?? Infinity) < block.start) index++;
    const [from = Infinity, , newFrom = 0, newTo = 0] = ranges[index] ?? [];
    const [, previousTo = 0, , previousNewTo = 0] = ranges[index - 1] ?? [];
    if (block.start < from) byStart.set(previousNewTo + block.start - previousTo, block);
    else byStart.set(newTo, block);
    if (block.start === from) byStart.set(newFrom, block);
  }
  return byStart;
}

/** The site keeps a paragraph after a final placeholder. */
function layOut(contents: BlockContent[]): Block[] {
  const last = contents.at(-1)?.node;
  const needsParagraph = !last || (!last.rawImport && PLACEHOLDER.test(getNodeText(last)));
  let start = 0;
  return (needsParagraph ? [...contents, { node: createParagraph() }] : contents).map((content) => {
    const markdown = formatBlock(content);
    const block = { ...content, markdown, text: stripCarriageReturns(markdown), start };
    start += block.text.length + 1;
    return block;
  });
}

function formatBlock({ node, table, codeBlock }: BlockContent): string {
  if (codeBlock) return `${FENCE}${codeBlock.language ?? ""}\n${codeBlock.code}\n${FENCE}`;
  if (!table) return getNodeText(node);
  const [header, ...rows] = table.data;
  return header ? [formatRow(header), formatRule(header), ...rows.map(formatRow)].join("\n") : "";
}

function formatRow(cells: string[]): string {
  return `| ${cells.join(CELL_SEPARATOR)} |`;
}

function formatRule(header: string[]): string {
  return formatRow(header.map(() => "---"));
}

function getNodeText(node: Paragraph): string {
  return node.children.map((child) => child.text).join("");
}

function createParagraph(text = ""): Paragraph {
  return { type: "paragraph", children: [{ text }] };
}

function stripLineEnd(line: string): string {
  let length = line.length;
  while (line[length - 1] === "\r") length--;
  return line.slice(0, length);
}

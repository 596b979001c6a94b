// The Write view is a Slate editor with one element for each block. A table or a code block has text areas of its own.
import type { ChangeSet } from "@codemirror/state";

import { findPartitionPoint } from "../binary-search.js";
import { highlightElement, highlightRange, MAX_HIGHLIGHTS } from "../highlight.js";
import { findSurface, type SlateEditor, type SlatePoint } from "./internals.js";
import { type Block, listFields } from "./model.js";
import { getTextAreaSelection, setTextAreaSelection } from "./text-area.js";
import type { Selection, View, ViewUpdate } from "./view.js";

/** One restoration serves all edits before the next frame. Doing it sooner would force a layout for each. */
let isScrollRestorationPending = false;

export class WriteView implements View {
  constructor(
    readonly surface: HTMLElement,
    readonly slate: SlateEditor,
    readonly blocks: Block[],
  ) {}

  static find(slate: SlateEditor, blocks: Block[]): WriteView | undefined {
    const surface = findSurface();
    return surface ? new WriteView(surface, slate, blocks) : undefined;
  }

  hasFocus(): boolean {
    return document.activeElement === this.surface || this.#findFocusedTextArea() !== undefined;
  }

  getSelection(): Selection | undefined {
    const textArea = this.#findFocusedTextArea();
    if (textArea) {
      const index = this.#getBlockIndex(textArea);
      const block = this.blocks[index];
      const field = block && listFields(block)[this.#listTextAreas(index).indexOf(textArea)];
      return field && getTextAreaSelection(textArea, field.from, field.to);
    }
    const { selection } = this.slate;
    return selection ? { anchor: this.#toOffset(selection.anchor), head: this.#toOffset(selection.focus) } : undefined;
  }

  keepsFocusedElement(next: Block[]): boolean {
    const textArea = this.#findFocusedTextArea();
    const focused = this.blocks[textArea ? this.#getBlockIndex(textArea) : (this.slate.selection?.focus.path[0] ?? -1)];
    return next.some(({ node, markdown }) => node === focused?.node && markdown === focused.markdown);
  }

  prepareUpdate({ next, changes, selection, isByAgent, isComposing }: ViewUpdate): () => void {
    const hadFocus = this.hasFocus();
    const textArea = this.#findFocusedTextArea();
    const scrollLeft = textArea?.scrollLeft ?? 0;
    if (isByAgent) this.#keepScrollPosition(next);
    const field = selection && (textArea || !isByAgent) ? findField(next, selection.head) : undefined;
    this.slate.selection = isComposing
      ? this.#moveComposition(next)
      : toSlateRange(next, field ? undefined : selection);

    return () => {
      const target = field && this.#listTextAreas(field.blockIndex)[field.index];
      const focused = target ?? this.surface;
      if (hadFocus && !isComposing && focused !== document.activeElement) focused.focus({ preventScroll: isByAgent });
      if (target && selection && !isComposing) {
        setTextAreaSelection(target, selection, field.from);
        target.scrollLeft = scrollLeft;
      }

      if (isByAgent) this.#highlight(next, changes);
    };
  }

  #findFocusedTextArea(): HTMLTextAreaElement | undefined {
    const { activeElement } = document;
    return activeElement instanceof HTMLTextAreaElement && this.surface.contains(activeElement)
      ? activeElement
      : undefined;
  }

  #getBlockIndex(element: Element): number {
    return [...this.surface.children].findIndex((child) => child.contains(element));
  }

  #listTextAreas(blockIndex: number): HTMLTextAreaElement[] {
    return [...(this.surface.children[blockIndex]?.querySelectorAll("textarea") ?? [])];
  }

  #toOffset({ path: [blockIndex = 0, leafIndex = 0], offset }: SlatePoint): number {
    const block = this.blocks[blockIndex];
    if (!block) return 0;
    const precedingLength = block.node.children.slice(0, leafIndex).reduce((sum, { text }) => sum + text.length, 0);
    return block.start + Math.min(precedingLength + offset, block.text.length);
  }

  /** Composing text is in the DOM and not yet in the model, so only the paths change. */
  #moveComposition(next: Block[]): SlateEditor["selection"] {
    const move = ({ path: [blockIndex = 0, ...rest], offset }: SlatePoint): SlatePoint => {
      const index = next.findIndex(({ node }) => node === this.blocks[blockIndex]?.node);
      return index < 0 ? { path: [0, 0], offset: 0 } : { path: [index, ...rest], offset };
    };
    const { selection } = this.slate;
    return selection && { anchor: move(selection.anchor), focus: move(selection.focus) };
  }

  /** Keeps the first visible block that remains where it is in the viewport. */
  #keepScrollPosition(next: Block[]): void {
    if (isScrollRestorationPending) return;
    isScrollRestorationPending = true;
    const scrollTop = scrollY;
    const elements = [...this.surface.children];
    const getTop = (element?: Element): number => element?.getBoundingClientRect().top ?? 0;
    const firstVisible = findPartitionPoint(elements.length, (index) => getTop(elements[index]) >= 0);
    const remaining = new Set(next.map(({ node }) => node));
    const anchorIndex = this.blocks.findIndex(({ node }, index) => index >= firstVisible && remaining.has(node));
    const anchor = firstVisible > 0 ? elements[anchorIndex] : undefined;
    const anchorTop = getTop(anchor);
    const { history } = this.slate;
    requestAnimationFrame(() => {
      isScrollRestorationPending = false;
      // In a hidden tab the frame may come after another document has been opened.
      if (this.slate.history !== history) return;
      const top = anchor?.isConnected ? scrollY + getTop(anchor) - anchorTop : scrollTop;
      scrollTo({ top, behavior: "instant" });
    });
  }

  #highlight(next: Block[], changes: ChangeSet): void {
    let count = 0;
    changes.iterChangedRanges((_from, _to, from, to) => {
      for (let index = findBlockIndex(next, from); count++ < MAX_HIGHLIGHTS; index++) {
        const block = next[index];
        const element = this.surface.children[index];
        if (!block || !element || block.start >= to) break;
        const fields = listFields(block);
        for (const [fieldIndex, textArea] of this.#listTextAreas(index).entries()) {
          const field = fields[fieldIndex];
          if (field && field.from <= to && from <= field.to) highlightElement(textArea);
        }
        if (fields.length === 0) highlightRange(createRange(element, from - block.start, to - block.start));
      }
    });
  }
}

function findBlockIndex(blocks: Block[], offset: number): number {
  return findPartitionPoint(blocks.length, (index) => (blocks[index]?.start ?? 0) > offset) - 1;
}

/** The text area at `offset`, or the next one of its block. */
function findField(blocks: Block[], offset: number): { blockIndex: number; index: number; from: number } | undefined {
  const blockIndex = findBlockIndex(blocks, offset);
  const block = blocks[blockIndex];
  const fields = block ? listFields(block) : [];
  const index = findPartitionPoint(fields.length - 1, (each) => offset <= (fields[each]?.to ?? 0));
  const field = fields[index];
  return field && { blockIndex, index, from: field.from };
}

function toSlateRange(blocks: Block[], selection?: Selection): SlateEditor["selection"] {
  function toPoint(offset: number): SlatePoint {
    const index = findBlockIndex(blocks, offset);
    const block = blocks[index];
    // A key in a placeholder would destroy its table or code block, and a paragraph always follows the last one.
    if (!block || block.table || block.codeBlock) return toPoint(blocks[index + 1]?.start ?? 0);
    let leafIndex = 0;
    let leafOffset = offset - block.start;
    for (const { text } of block.node.children.slice(0, -1)) {
      if (leafOffset <= text.length) break;
      leafOffset -= text.length;
      leafIndex++;
    }
    return { path: [index, leafIndex], offset: leafOffset };
  }
  return selection ? { anchor: toPoint(selection.anchor), focus: toPoint(selection.head) } : null;
}

/** The range of a paragraph's text. Slate renders all of that, hidden markup included. */
function createRange(paragraph: Element, from: number, to: number): Range {
  const range = new Range();
  range.selectNodeContents(paragraph);
  let start = 0;
  for (const { firstChild } of paragraph.querySelectorAll("[data-slate-string]")) {
    if (!(firstChild instanceof Text)) continue;
    const end = start + firstChild.length;
    if (start <= from && from <= end) range.setStart(firstChild, from - start);
    if (start <= to && to <= end) range.setEnd(firstChild, to - start);
    start = end;
  }
  return range;
}

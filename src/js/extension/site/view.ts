// The selection, the scroll position and the highlights of the active document, in either editable view.
import type { ChangeSet } from "@codemirror/state";

import type { Site } from "./internals.js";
import type { Block } from "./model.js";
import { RawView } from "./raw-view.js";
import { WriteView } from "./write-view.js";

export interface Selection {
  anchor: number;
  head: number;
}

export interface View {
  hasFocus(): boolean;
  getSelection(): Selection | undefined;
  /** Whether the element in which the user is typing is the same in `next`. */
  keepsFocusedElement(next: Block[]): boolean;
  /** Call this right before the commit of `next`, and its result right after. */
  prepareUpdate(update: ViewUpdate): () => void;
}

export interface ViewUpdate {
  next: Block[];
  changes: ChangeSet;
  selection?: Selection;
  /** An agent's edit is highlighted and scrolls nothing. The user's undo scrolls to the caret. */
  isByAgent: boolean;
  isComposing: boolean;
}

/** Undefined in the Read view. */
export function createView(site: Site, blocks: Block[]): View | undefined {
  const { viewMode } = site.activeTab;
  if (viewMode === "read") return undefined;
  return viewMode === "raw" ? RawView.find() : WriteView.find(site.slate, blocks);
}

/** A caret stays before an insertion at its offset, unless it is at the start of a line that has text. */
export function mapSelection({ anchor, head }: Selection, changes: ChangeSet, text: string): Selection {
  if (anchor !== head) {
    const from = changes.mapPos(Math.min(anchor, head), 1);
    const to = Math.max(from, changes.mapPos(Math.max(anchor, head), -1));
    return anchor < head ? { anchor: from, head: to } : { anchor: to, head: from };
  }
  const startsLine = (text[head - 1] ?? "\n") === "\n" && (text[head] ?? "\n") !== "\n";
  const caret = changes.mapPos(head, startsLine ? 1 : -1);
  return { anchor: caret, head: caret };
}

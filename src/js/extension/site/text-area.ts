// The selection of a text area whose value starts at `offset` of the document.
import type { Selection } from "./view.js";

export function getTextAreaSelection(textArea: HTMLTextAreaElement, offset = 0, maxOffset = Infinity): Selection {
  const from = Math.min(offset + textArea.selectionStart, maxOffset);
  const to = Math.min(offset + textArea.selectionEnd, maxOffset);
  return textArea.selectionDirection === "backward" ? { anchor: to, head: from } : { anchor: from, head: to };
}

export function setTextAreaSelection(textArea: HTMLTextAreaElement, { anchor, head }: Selection, offset = 0): void {
  const from = Math.max(Math.min(anchor, head) - offset, 0);
  const to = Math.max(Math.max(anchor, head) - offset, 0);
  textArea.setSelectionRange(from, to, head < anchor ? "backward" : "forward");
}

// Applies a write as small changes, beside whatever the user has typed since the bridge read the text.
import type { TextRange, UnderwrittenTextChange } from "../contract/index.js";
import { difference } from "./difference.js";

/** `insert` takes the place of the range. */
export interface TextChange extends TextRange {
  insert: string;
}

export interface InPlaceEditor {
  /** The text as it is at this instant. */
  getText(): string;
  /**
   * Applies the changes at once, as one transaction. They are in order, and all refer to what `getText` has just
   * returned. None splits a character or a CRLF. `changeId` is what the `undo` tool knows this write by.
   */
  applyChanges(changes: TextChange[], write: { changeId: string | null }): void;
}

/** The changes as they apply to `text`, which was `base`. None, if they no longer fit. */
export function fit(planned: UnderwrittenTextChange[], base: string, text: string): TextChange[] | undefined {
  const [typedFrom, typedTo] = text === base ? [Infinity, Infinity] : difference(base, text);
  const changes: TextChange[] = [];
  for (const [start, deleted, insert] of planned) {
    const isBelowTyping = start >= typedTo;
    if (!isBelowTyping && start + deleted.length > typedFrom) return undefined;
    const from = isBelowTyping ? start + text.length - base.length : start;
    if (!text.startsWith(deleted, from)) return undefined;
    changes.push({ from, to: from + deleted.length, insert });
  }
  return changes;
}

/** `changes` are in order, with offsets into `text`. */
export function applyTextChanges(text: string, changes: TextChange[]): string {
  const parts = changes.map(({ from, insert }, index) => text.slice(changes[index - 1]?.to ?? 0, from) + insert);
  return parts.join("") + text.slice(changes.at(-1)?.to ?? 0);
}

// The user's own edits of one document, kept valid across an agent's edits. It takes the place of the site's undo
// history, whose entries would apply at the wrong offsets after such an edit.
import { ChangeSet, type ChangeSpec, Text } from "@codemirror/state";

import { difference } from "../browser/difference.js";

export type UndoDirection = "undo" | "redo";

const MAX_ENTRIES = 300;
/** Adjacent edits within this time are undone together. */
const GROUP_DELAY_MS = 1000;

/** Only "\n" separates lines, so that a carriage return keeps its offset. */
export function createChangeSet(changes: ChangeSpec, length: number): ChangeSet {
  return ChangeSet.of(changes, length, "\n");
}

export function applyChangeSet(changes: ChangeSet, text: string): string {
  return changes.apply(Text.of(text.split("\n"))).toString();
}

export class UndoStack {
  /** Each entry applies to the text that the entries after it leave. */
  #entries: Record<UndoDirection, ChangeSet[]> = { undo: [], redo: [] };
  #lastEdit?: { time: number; offset: number };

  recordUserEdit(before: string, after: string): void {
    const [from, to, inserted] = difference(before, after);
    const inverse = createChangeSet({ from, to: from + inserted.length, insert: before.slice(from, to) }, after.length);
    const last = this.#lastEdit;
    const isContinuation =
      last && performance.now() - last.time < GROUP_DELAY_MS && from <= last.offset + 1 && last.offset - 1 <= to;
    const previous = isContinuation ? this.#entries.undo.pop() : undefined;
    const undo = [...this.#entries.undo, previous ? inverse.compose(previous) : inverse].slice(-MAX_ENTRIES);
    this.#entries = { undo, redo: [] };
    this.#lastEdit = { time: performance.now(), offset: from + inserted.length };
  }

  recordAgentEdit(changes: ChangeSet): void {
    const { undo, redo } = this.#entries;
    this.#entries = { undo: rebase(undo, changes), redo: rebase(redo, changes) };
    const offset = this.#lastEdit?.offset ?? 0;
    // If the edit has removed the last entry, the next one must not join the entry before it.
    this.#lastEdit =
      this.#lastEdit && this.#entries.undo.length === undo.length
        ? { ...this.#lastEdit, offset: changes.mapPos(offset) }
        : undefined;
  }

  /** The changes that take `text` one step in `direction`, or several steps if that is what `isValid` needs. */
  take(direction: UndoDirection, text: string, isValid: (changes: ChangeSet) => boolean): ChangeSet | undefined {
    const entries = this.#entries[direction];
    let changes = ChangeSet.empty(text.length);
    for (const [index, entry] of [...entries.entries()].toReversed()) {
      changes = changes.compose(entry);
      if (!isValid(changes)) continue;
      entries.length = index;
      this.#entries[direction === "undo" ? "redo" : "undo"].push(changes.invert(Text.of(text.split("\n"))));
      this.#lastEdit = undefined;
      return changes;
    }
    return undefined;
  }
}

function rebase(entries: ChangeSet[], agentChanges: ChangeSet): ChangeSet[] {
  const rebased: ChangeSet[] = [];
  let changes = agentChanges;
  for (const entry of entries.toReversed()) {
    const { kept, redoDropped } = splitConflicts(entry, changes);
    const mapped = kept.map(changes);
    if (!mapped.empty) rebased.push(mapped);
    changes = redoDropped.compose(changes.map(kept, true));
  }
  return rebased.toReversed();
}

/**
 * A part of `entry` that restores text is dropped if `changes` reach inside it, since the two texts would be mixed.
 * `redoDropped` leads from the text after `entry` to that after `kept`. Only its offsets have a meaning.
 */
function splitConflicts(entry: ChangeSet, changes: ChangeSet): { kept: ChangeSet; redoDropped: ChangeSet } {
  const kept: ChangeSpec[] = [];
  const dropped: ChangeSpec[] = [];
  entry.iterChanges((from, to, restoredFrom, restoredTo, insert) => {
    let overlaps = false;
    changes.iterChangedRanges((start, end) => (overlaps ||= start < to && from < end));
    if (overlaps && insert.length > 0)
      dropped.push({ from: restoredFrom, to: restoredTo, insert: " ".repeat(to - from) });
    else kept.push({ from, to, insert });
  });
  return { kept: createChangeSet(kept, entry.length), redoDropped: createChangeSet(dropped, entry.newLength) };
}

// Applies changes that are not the user's, and keeps the scroll position, the caret and any composition.
import { type ChangeSet, EditorSelection, type TransactionSpec } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";

export function dispatchRemoteChanges(view: EditorView, changes: ChangeSet, spec: TransactionSpec): void {
  // At the very top, text that is inserted there should come into view.
  const scrollTarget = view.scrollDOM.scrollTop > 0 ? view.scrollSnapshot() : undefined;
  // CodeMirror maps the effects of the first spec through the changes of the second.
  view.dispatch({ effects: scrollTarget }, { ...spec, changes, selection: mapCaret(view, changes) });
}

/** A caret at the start of a line stays with that line's text when other text is inserted before it. */
function mapCaret({ state }: EditorView, changes: ChangeSet): EditorSelection | undefined {
  const { head, empty } = state.selection.main;
  const line = state.doc.lineAt(head);
  const mapped = changes.mapPos(head, 1);
  const isDisplaced = empty && head === line.from && line.length > 0 && mapped !== changes.mapPos(head, -1);
  return isDisplaced ? EditorSelection.single(mapped) : undefined;
}

/** A browser ends a composition when its line is redrawn, and the input method then types it all again. */
export function wouldEndComposition({ compositionStarted, state }: EditorView, changes: ChangeSet): boolean {
  const { from, to } = state.doc.lineAt(state.selection.main.head);
  return compositionStarted && changes.touchesRange(from, to) !== false;
}

// What an editor implements to be used with `connectWorkspace`.
import type { TextRange, UnderwrittenNormalization } from "../../contract/index.js";
import type { TextChange } from "../in-place.js";

/** Any method but `getDocuments` may return a promise. `getDocuments` must show its effect once that settles. */
export interface WorkspaceEditor {
  /** Called for every message, so it should be cheap. */
  getDocuments(): OpenDocuments;
  /** As in `InPlaceEditor`, for the document `id`. A normalizing editor keeps `sourceText`, and reports it from now on. */
  applyChanges(id: number, changes: TextChange[], write: { changeId: string; sourceText: string | null }): unknown;
  /** Activates the document of `path`. If there is none, it opens `text` as a new one. No other is discarded. */
  open(path: string, text: string): unknown;
  /** The bridge has written the file of the document `id`. */
  markSaved(id: number, saved: SavedVersion): unknown;
  /** The file or directory `from` is now at `to`. If that is null, it is deleted, and its documents have no path. */
  move(from: string, to: string | null): unknown;
  /** The bridge has added or removed an entry. */
  refreshTree?(): unknown;
}

export interface OpenDocuments {
  /** At least one. */
  documents: readonly OpenDocument[];
  activeIndex: number;
}

export interface OpenDocument {
  /** It stays the same while the document is open. */
  id: number;
  path: string | null;
  title: string;
  /** As the editor displays it. */
  text: string;
  /** The file's text when the editor last loaded or saved it. */
  savedText: string | null;
  selection?: TextRange;
  /** Whether the editor shows it as unsaved. Default: whether `text` differs from `savedText`. */
  isMarkedUnsaved?: boolean;
  /** The editor has noticed that the file no longer holds `savedText`. */
  hasConflict?: boolean;
  /** For an editor that rewrites fences and tables as the website's does. `sourceText` is what it was last given. */
  normalization?: { mode: UnderwrittenNormalization; sourceText: string };
}

export interface SavedVersion {
  path: string;
  savedText: string;
  /** The document has no unsaved changes while it displays this. Null if the file has some other text. */
  displayedText: string | null;
}

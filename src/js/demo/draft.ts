// Keeps the open document across a reload: its file, its unsaved changes, the caret, and the guide's progress.
import type { Editor } from "./editor.js";
import { FIRST_FILE } from "./samples.js";
import * as workspace from "./workspace.js";

const KEY = "underwritten-demo:draft";

type ChangeIds = (string | null)[];

interface Draft {
  path: string | null;
  caret: number;
  changeIds?: ChangeIds;
  /** The storage has no room for two copies of a large file, so the saved text is known by its hash. */
  unsaved?: { text: string; savedHash: number | null };
  exceededQuota?: boolean;
}

export function storeDraft(editor: Editor, changeIds: ChangeIds): void {
  const { path, saved } = editor.missingFile ?? editor;
  const draft: Draft = { path, caret: editor.area.selection.to, changeIds };
  const unsaved = editor.dirty ? { text: editor.text, savedHash: saved === null ? null : hashText(saved) } : undefined;
  // The first write stands if the second exceeds the quota.
  sessionStorage.setItem(KEY, JSON.stringify({ ...draft, exceededQuota: true } satisfies Draft));
  sessionStorage.setItem(KEY, JSON.stringify({ ...draft, unsaved } satisfies Draft));
}

export function restoreDraft(editor: Editor, showError: (message: string) => void): ChangeIds {
  const draft = (JSON.parse(sessionStorage.getItem(KEY) ?? "null") ?? { path: FIRST_FILE, caret: 0 }) as Draft;
  const { path, caret, unsaved } = draft;
  const stored = path !== null && workspace.isFile(path) ? workspace.read(path) : "";
  editor.path = path;
  editor.saved = !unsaved || unsaved.savedHash === hashText(stored) ? stored : null;
  editor.area.load(unsaved?.text ?? stored, caret);
  editor.follow();
  if (draft.exceededQuota) showError("The unsaved text exceeded this browser's storage, so the reload discarded it.");
  return draft.changeIds ?? [];
}

/** FNV-1a, because `crypto.subtle` is asynchronous, and a page that unloads cannot wait. */
function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return hash;
}

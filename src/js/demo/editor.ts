// The open document, and the twelve actions on it and on the workspace.
import {
  applyMarkdownTextEdits,
  buildMarkdownOutline,
  type CurrentDocument,
  type UnderwrittenBridgeActionBody,
  type WorkspaceStatus,
} from "underwritten-mcp/contract";
import type { TextChange } from "underwritten-mcp/browser";

import { type Move, postToOtherTabs } from "./other-tabs.js";
import type { TextArea } from "./text-area.js";
import * as workspace from "./workspace.js";

export class Editor {
  path: string | null = null;
  /** The file's text when it was last loaded or saved here. Null if it is unknown, and not the file's current text. */
  saved: string | null = "";
  /** The open file while it does not exist, since a move or an undo may yet supply it. */
  missingFile?: { path: string; saved: string | null };

  constructor(readonly area: Pick<TextArea, "text" | "selection" | "load" | "change">) {}

  get text(): string {
    return this.area.text;
  }

  get dirty(): boolean {
    return this.text !== this.saved;
  }

  /** Whether another tab has saved a different text in the open file. */
  get isContested(): boolean {
    return this.path !== null && workspace.isFile(this.path) && workspace.read(this.path) !== this.saved;
  }

  get title(): string {
    return this.path?.split("/").at(-1) ?? "Untitled";
  }

  /** Adopts what another tab has done to the open file, unless that would discard unsaved changes. */
  follow(): void {
    const { path, saved } = this.missingFile ?? this;
    if (path === null) return;
    if (!workspace.isFile(path)) {
      this.#setFile(null, "");
      this.missingFile = { path, saved };
      return;
    }
    this.#setFile(path, saved);
    if (this.isContested && (!this.dirty || workspace.read(path) === this.text)) this.load(path);
  }

  followMove({ sourcePath, destinationPath }: Move): void {
    const file = this.missingFile ?? this;
    if (workspace.isWithin(file.path, sourcePath)) file.path = destinationPath + file.path.slice(sourcePath.length);
    this.follow();
  }

  load(path: string): CurrentDocument {
    const text = workspace.read(path);
    if (path !== this.path) this.area.load(text);
    else if (text !== this.text) this.area.change([diffLines(this.text, text)]);
    this.#setFile(path, text);
    return this.#getDocument();
  }

  perform(action: UnderwrittenBridgeActionBody): object {
    switch (action.type) {
      case "get_workspace_status":
        return this.#getStatus();
      case "list_files":
        return { paths: workspace.list(action.path, action.recursive, action.includeDirectories) };
      case "read_file":
        return { path: action.path, content: workspace.read(action.path) };
      case "open_file":
        if (action.path === this.path) return this.#getDocument();
        if (!action.discardUnsavedChanges) this.#requireSaved();
        return this.load(action.path);
      case "create_file":
        if (action.openAfterCreate && action.path !== this.path) this.#requireSaved();
        workspace.write(action.path, action.content ?? "");
        return action.openAfterCreate ? this.load(action.path) : { path: action.path };
      case "create_folder":
        workspace.createDirectory(action.path);
        return { path: action.path };
      case "move_path": {
        const { sourcePath, destinationPath } = action;
        workspace.move(sourcePath, destinationPath);
        postToOtherTabs({ type: "move", sourcePath, destinationPath });
        this.followMove(action);
        return { sourcePath, destinationPath };
      }
      case "delete_path": {
        const holdsOpenFile = workspace.isWithin(this.path, action.path);
        if (holdsOpenFile && !action.force) this.#requireSaved();
        workspace.remove(action.path);
        if (holdsOpenFile) this.#setFile(null, "");
        return { path: action.path };
      }
      case "save_document":
        return this.#save(action.path ?? this.path);
      case "get_current_document":
        return { ...this.#getDocument(), outline: action.includeOutline ? buildMarkdownOutline(this.text) : undefined };
      case "replace_current_document":
        return this.#replace(action.markdown);
      case "apply_markdown_edits":
        return this.#replace(applyMarkdownTextEdits(this.text, action.edits));
    }
  }

  #setFile(path: string | null, saved: string | null): void {
    this.path = path;
    this.saved = saved;
    this.missingFile = undefined;
  }

  #getStatus(): WorkspaceStatus {
    return {
      activeFilePath: this.path,
      hasUnsavedChanges: this.dirty,
      hasNativeFolderSelected: false,
      storageMode: "origin-private",
    };
  }

  #getDocument(): CurrentDocument {
    return {
      filePath: this.path,
      markdown: this.text,
      dirty: this.dirty,
      title: this.title,
      selection: this.area.selection,
      storageMode: "origin-private",
    };
  }

  #requireSaved(): void {
    if (this.dirty) throw new Error("The open document has unsaved changes.");
  }

  /** The tools write through `inPlace`. Only a program's own `dispatch` comes here. */
  #replace(text: string): CurrentDocument {
    this.area.change([diffLines(this.text, text)]);
    return this.#getDocument();
  }

  #save(path: string | null): { path: string } {
    if (path === null) throw new Error("The document has no file yet.");
    if (path === this.path && this.isContested) throw new Error(`${path} was changed in another tab.`);
    workspace.write(path, this.text);
    this.#setFile(path, this.text);
    return { path };
  }
}

/** One change, from the first line that differs to the last. */
function diffLines(before: string, after: string): TextChange {
  const [old, updated] = [before.split(/(?<=\n)/), after.split(/(?<=\n)/)];
  while (old.length > 0 && old.at(-1) === updated.at(-1)) [old, updated].forEach((lines) => lines.pop());
  const first = old.findIndex((line, index) => line !== updated[index]);
  const kept = old.slice(0, first < 0 ? old.length : first);
  return { from: kept.join("").length, to: old.join("").length, insert: updated.slice(kept.length).join("") };
}

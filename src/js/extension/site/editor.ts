// The website's editor as a `WorkspaceEditor`. This directory holds all that the extension knows of the site.
import { ActionError } from "../../browser/action-error.js";
import type { OpenDocument, OpenDocuments, SavedVersion, TextChange, WorkspaceEditor } from "../../browser/index.js";
import { splitPath } from "../../browser/workspace/entries.js";
import type { TextRange, UnderwrittenFileOperation } from "../../contract/index.js";
import { createChangeSet } from "../undo-stack.js";
import type { SiteDocument } from "./documents.js";
import { createDirtyFingerprint, createFingerprint, refreshTree, type Tab } from "./internals.js";
import { hasLooseFence, listBlocks } from "./model.js";
import { SiteObserver } from "./observer.js";
import { type GetTrueText, SaveRepairer } from "./save-repair.js";
import { listStoredOpenPaths } from "./stored-state.js";
import { TextWriter } from "./text-writer.js";

const STARTUP_TIMEOUT_MS = 2000;
const OPEN_TIMEOUT_MS = 8000;
/** The titles that the site replaces with the file's name. */
const DEFAULT_TITLES = new Set(["", "Welcome!", "Untitled Document"]);

export class SiteEditor implements WorkspaceEditor {
  readonly #observer: SiteObserver;
  readonly #writer: TextWriter;
  readonly #repairer: SaveRepairer;
  readonly refreshTree = refreshTree;

  constructor({ onChange, getTrueText }: { onChange(): void; getTrueText: GetTrueText }) {
    let repairedTexts: unknown[] = [];
    this.#observer = new SiteObserver(() => {
      const texts = this.#documents.filter((document) => document.needsRepair).map((document) => document.savedText);
      if (texts.some((text) => !repairedTexts.includes(text))) void this.#repairer.repairAll();
      repairedTexts = texts;
      onChange();
    });
    this.#writer = new TextWriter(this.#observer);
    this.#repairer = new SaveRepairer(this.#observer, getTrueText);
  }

  get problem(): string | undefined {
    return this.#observer.problem;
  }

  get directory(): FileSystemDirectoryHandle | undefined {
    return this.#observer.directory;
  }

  get #documents(): SiteDocument[] {
    return this.#observer.tracker.documents;
  }

  /** Resolves once the site has mounted its editor and found its directory, or seems not to. */
  async start(): Promise<void> {
    await this.#observer.start();
    await this.#observer.waitUntil(() => !this.problem && this.directory !== undefined, STARTUP_TIMEOUT_MS);
  }

  /** Resolves once the site has no update pending, and its files have their true text. */
  async waitUntilIdle(): Promise<void> {
    await this.#observer.readWhenRendered();
    await this.#repairer.repairAll();
    await this.#observer.readWhenRendered();
  }

  /** What the bridge must be told of at once, besides the directory. */
  describeState(): string {
    const { path, title, isDirty } = this.#observer.tracker.active?.tab ?? {};
    return JSON.stringify([this.problem, path, title, isDirty]);
  }

  getDocuments(): OpenDocuments {
    const getSelection = (): TextRange | undefined => {
      const selection = this.#writer.getSelection(this.#observer.requireSite());
      return selection && { from: selection.anchor, to: selection.head };
    };
    const activeIndex = this.#documents.findIndex(({ tab }) => tab.isActive);
    const documents: OpenDocument[] = this.#documents.map((document) => document.toOpenDocument());
    // Only a report needs it, and it takes a pass over the document.
    Object.defineProperty(documents[activeIndex], "selection", { get: getSelection });
    return { documents, activeIndex };
  }

  async applyChanges(id: number, changes: TextChange[], { sourceText }: { sourceText: string | null }): Promise<void> {
    const document = this.#getDocument(id);
    const changeSet = createChangeSet(changes, document.text.length);
    await this.#writer.applyAgentEdit(document, changeSet, sourceText ?? document.sourceText);
    // Plain prose needs no record to be recovered, so its edits do not wait for one.
    if (document.sourceText !== document.text || /[`|]/.test(document.text)) await this.#observer.tracker.store.stored;
  }

  async open(path: string, text: string): Promise<void> {
    // The site would open the file of the trimmed name.
    if (path.split("/").some((name) => name !== name.trim()))
      throw new ActionError("ACTION_FAILED", "The website cannot open a name that has a space at either end.");
    if (/[^\P{Cc}\t\n\r]/u.test(text))
      throw new ActionError("ACTION_FAILED", "The website does not open a file that has a control character.");
    const observer = this.#observer;
    await observer.readWhenRendered();
    observer.requireSite().openFile(path);
    if (await observer.waitUntil(() => isLoaded(observer.site?.activeTab, path), OPEN_TIMEOUT_MS)) return;
    if (observer.site?.activeTab.path === path) return;
    throw new ActionError(
      "ACTION_FAILED",
      `The website did not open ${path}: ${observer.site?.errorMessage ?? "no error"}`,
    );
  }

  async markSaved(id: number, { path, savedText, displayedText }: SavedVersion): Promise<void> {
    const document = this.#getDocument(id);
    const title = getTitle(document.tab, path);
    const markdown = displayedText === document.text ? document.tab.markdown : displayedText;
    const fingerprint = markdown === null ? createDirtyFingerprint(savedText) : createFingerprint(markdown, title);
    document.needsRepair = false;
    await this.#observer.updateTab(document, { path, title, savedText, fingerprint });
    await this.#observer.tracker.store.stored;
  }

  async move(from: string, to: string | null): Promise<void> {
    for (const document of this.#documents) {
      const { tab, savedText, detachedFile } = document;
      // The site may have found the file missing before this command came.
      const file = tab.path === null ? detachedFile : { path: tab.path, savedText, fingerprint: tab.fingerprint };
      if (!file || !isWithin(file.path, from)) continue;
      if (to !== null) {
        const path = to + file.path.slice(from.length);
        const title = getTitle({ ...tab, path: file.path }, path);
        const isSaved = file.fingerprint === createFingerprint(tab.markdown, tab.title);
        const fingerprint = isSaved ? createFingerprint(tab.markdown, title) : file.fingerprint;
        await this.#observer.updateTab(document, { path, title, savedText: file.savedText, fingerprint });
      } else if (tab.isActive || tab.isDirty) {
        await this.#observer.updateTab(document, { path: null, savedText: null, fingerprint: null });
        document.detachedFile = undefined;
      } else {
        await this.#observer.commit((site) => site.closeTab(tab));
      }
    }
    await this.#observer.tracker.store.stored;
  }

  /** While the editor is not recognized, this refuses to change any file that it may have open. */
  checkOperation(operation: UnderwrittenFileOperation): void {
    const isCreation =
      operation.type === "create_directory" || (operation.type === "write" && operation.expected === "missing");
    if (!this.problem || isCreation || (operation.type === "remove_directory" && !operation.isRecursive)) return;
    const path = operation.type === "move" ? operation.from : operation.path;
    if (listStoredOpenPaths()?.every((open) => !isWithin(open, path))) return;
    throw new ActionError("UNSAVED_CHANGES", `The editor may have unsaved changes to it. ${this.problem}`);
  }

  #getDocument(id: number): SiteDocument {
    const document = this.#documents.find((each) => each.id === id);
    if (!document) throw new ActionError("OUTDATED", "The document has been closed.");
    return document;
  }
}

/** The title of `tab` once it has the file `path`. One that the user has typed stays. */
function getTitle(tab: Tab, path: string): string {
  const isAutomatic = DEFAULT_TITLES.has(tab.title.trim()) || tab.title === splitPath(tab.path ?? "")[1];
  return isAutomatic && path !== tab.path ? splitPath(path)[1] : tab.title;
}

/** The Write view converts one loose fence in each render. */
function isLoaded(tab: Tab | undefined, path: string): boolean {
  return tab?.path === path && !(tab.viewMode === "write" && hasLooseFence(listBlocks(tab.model)));
}

function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(`${ancestor}/`);
}

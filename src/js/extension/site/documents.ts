// Tracks each of the site's document tabs with its source text, which the site does not keep.
import type { OpenDocument } from "../../browser/index.js";
import { RecordStore, type StoredRecord } from "../record-store.js";
import { UndoStack } from "../undo-stack.js";
import { getFingerprintText, type Site, type Tab } from "./internals.js";
import { stripCarriageReturns } from "./model.js";

let lastId = 0;

export class SiteDocument {
  readonly id = ++lastId;
  /** As displayed, without carriage returns. */
  text: string;
  sourceText: string;
  savedText: string | null;
  /** The site has saved its rewritten form, and the file has yet to get the true text. */
  needsRepair: boolean;
  hasByteOrderMark: boolean;
  undoStack = new UndoStack();
  /** From then on, `undoStack` takes the place of the site's own undo. */
  wasEditedByAgent = false;
  /** The file that it had until the site found that missing. */
  detachedFile?: { path: string; savedText: string | null; fingerprint: string | null };

  constructor(
    public tab: Tab,
    stored?: StoredRecord,
  ) {
    this.text = stripCarriageReturns(tab.markdown);
    const loadedText = tab.path === null ? null : (tab.savedText ?? getFingerprintText(tab.fingerprint));
    this.savedText = stored ? stored.savedText : loadedText;
    this.sourceText = stored?.sourceText ?? loadedText ?? tab.markdown;
    this.needsRepair = stored?.needsRepair ?? false;
    this.hasByteOrderMark = stored?.hasByteOrderMark ?? false;
  }

  /** Any change that the extension has not announced by setting `text` or `savedText` is the user's. */
  update(tab: Tab): void {
    const previous = this.tab;
    this.tab = tab;
    // A co-writer's edit replaces the history, and must not be undone.
    if (tab.history !== previous.history) this.undoStack = new UndoStack();
    const text = tab.markdown === previous.markdown ? this.text : stripCarriageReturns(tab.markdown);
    if (text !== this.text && tab.history === previous.history) this.undoStack.recordUserEdit(this.text, text);
    this.text = text;

    if (tab.path !== null) {
      this.detachedFile = undefined;
      if (tab.savedText === null || tab.savedText === this.savedText) return;
      this.savedText = tab.savedText;
      this.needsRepair = true;
    } else if (previous.path !== null) {
      this.detachedFile = { path: previous.path, savedText: this.savedText, fingerprint: previous.fingerprint };
      this.savedText = null;
      this.needsRepair = false;
    }
  }

  toOpenDocument(): OpenDocument {
    const { id, text, sourceText } = this;
    const { path, title, format, viewMode, isDirty, hasConflict } = this.tab;
    const markdownMode = viewMode === "write" ? "write_view" : "raw_view";
    return {
      id,
      path,
      title,
      text,
      // The site's welcome page has no file, and is not unsaved either.
      savedText: path === null && !isDirty ? text : this.savedText,
      isMarkedUnsaved: isDirty,
      hasConflict,
      normalization: { mode: format === "markdown" ? markdownMode : "plain", sourceText },
    };
  }
}

export class DocumentTracker {
  readonly store = new RecordStore();
  /** In the order of the tabs. */
  documents: SiteDocument[] = [];
  #site?: Site;

  get active(): SiteDocument | undefined {
    return this.documents.find(({ tab }) => tab.isActive);
  }

  /** Returns the documents that are new. */
  update(site: Site): SiteDocument[] {
    // The editor page has just been mounted, so its tabs come from the site's own storage.
    const isRestored = site.slate !== this.#site?.slate;
    const previous = isRestored ? [] : this.documents;
    const stillActive = site.epoch === this.#site?.epoch ? previous.find(({ tab }) => tab.isActive) : undefined;
    this.#site = site;
    this.documents = site.tabs.map((tab, index) => {
      const known = previous.find((document) => document.tab.history === tab.history);
      const stored = isRestored ? this.store.get(getKey(tab, index)) : undefined;
      const document =
        known ??
        (tab.isActive ? stillActive : undefined) ??
        new SiteDocument(tab, stored?.fingerprint === tab.fingerprint ? stored : undefined);
      document.update(tab);
      return document;
    });
    this.store.replace(new Map(this.documents.map(toStoreEntry)));
    return this.documents.filter((document) => !previous.includes(document));
  }
}

function toStoreEntry(document: SiteDocument, index: number): [string, StoredRecord] {
  const { tab, sourceText, savedText, needsRepair, hasByteOrderMark } = document;
  return [getKey(tab, index), { fingerprint: tab.fingerprint, sourceText, savedText, needsRepair, hasByteOrderMark }];
}

/** No path starts with a slash. */
function getKey({ path, isActive }: Tab, index: number): string {
  return path ?? `/${isActive ? "active" : index}`;
}

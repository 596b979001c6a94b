// The site's own Save and autosave write its rewritten form. This then writes the true text in its place.
import { applyOperation } from "../../browser/workspace/operations.js";
import type { SiteDocument } from "./documents.js";
import { createDirtyFingerprint } from "./internals.js";
import { stripCarriageReturns } from "./model.js";
import type { SiteObserver } from "./observer.js";

/** Resolves to undefined while no bridge may be asked. */
export type GetTrueText = (sourceText: string, displayedText: string) => Promise<string | undefined>;

export class SaveRepairer {
  #queue: Promise<void> = Promise.resolve();

  constructor(
    readonly observer: SiteObserver,
    readonly getTrueText: GetTrueText,
  ) {}

  /** Resolves once every save so far has been repaired, or cannot be for now. */
  repairAll(): Promise<void> {
    return (this.#queue = this.#queue.then(async () => {
      for (const document of this.observer.tracker.documents)
        if (document.needsRepair && this.observer.site) await this.#repair(document).catch(() => undefined);
    }));
  }

  async #repair(document: SiteDocument): Promise<void> {
    const { observer } = this;
    const { directory } = observer;
    const { savedText, hasByteOrderMark } = document;
    const { path } = document.tab;
    if (!directory || path === null || savedText === null) return;
    const text = await this.getTrueText(document.sourceText, stripCarriageReturns(savedText));
    const isCurrent = async (): Promise<boolean> => {
      await observer.readWhenRendered();
      const isOpen = observer.tracker.documents.includes(document) && observer.directory === directory;
      return isOpen && document.tab.path === path && document.savedText === savedText;
    };
    if (text === undefined || !(await isCurrent())) return;
    document.needsRepair = false;
    if (text === savedText && !hasByteOrderMark) return;

    // If the site reread the file of a saved tab in between, it would load it anew and lose the caret.
    const { fingerprint } = document.tab;
    await observer.updateTab(document, { fingerprint: createDirtyFingerprint(savedText) });
    const write = applyOperation(directory, {
      type: "write",
      path,
      expected: { text: savedText },
      text,
      hasByteOrderMark,
    });
    const storedText = await write.then(
      () => text,
      () => savedText,
    );
    if (await isCurrent()) await observer.updateTab(document, { savedText: storedText, fingerprint });
  }
}

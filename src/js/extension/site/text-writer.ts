// Changes the text of a document in place, for an agent's edit and for the user's undo.
import type { ChangeSet } from "@codemirror/state";

import { ActionError } from "../../browser/action-error.js";
import { CompositionTracker } from "../composition.js";
import { applyChangeSet, type UndoDirection } from "../undo-stack.js";
import type { SiteDocument } from "./documents.js";
import { createDirtyFingerprint, findSurface, type Site } from "./internals.js";
import {
  type Block,
  hasLooseFence,
  listBlocks,
  stripCarriageReturns,
  toMarkdown,
  toModel,
  updateBlocks,
} from "./model.js";
import type { SiteObserver } from "./observer.js";
import { RawView } from "./raw-view.js";
import { createView, mapSelection, type Selection, type View } from "./view.js";

/** After this long, the bridge plans the edit again, and the page's other actions get their turn. */
const COMPOSITION_TIMEOUT_MS = 1000;

export class TextWriter {
  readonly #composition = new CompositionTracker();

  constructor(readonly observer: SiteObserver) {
    addEventListener("input", RawView.clearHighlights, true);
    addEventListener("keydown", (event) => this.#handleUndoEvent(event, getKeyDirection(event)), true);
    addEventListener("beforeinput", (event) => this.#handleUndoEvent(event, INPUT_DIRECTIONS[event.inputType]), true);
  }

  getSelection(site: Site): Selection | undefined {
    return this.#readSelection(createView(site, listBlocks(site.activeTab.model)));
  }

  async applyAgentEdit(document: SiteDocument, changes: ChangeSet, sourceText: string): Promise<void> {
    const { tab, savedText } = document;
    const site = this.observer.requireSite();
    const blocks = listBlocks(tab.model);
    const next = this.#createBlocks(document, blocks, changes);
    if (!next)
      throw new ActionError("ACTION_FAILED", "The editor cannot display the edited text. Nothing was changed.");
    const view = tab.isActive ? createView(site, blocks) : undefined;
    const isComposing = this.#composition.isActive && view?.hasFocus() === true;
    if (isComposing && !changes.empty && !view.keepsFocusedElement(next)) {
      await this.observer.waitUntil(() => !this.#composition.isActive, COMPOSITION_TIMEOUT_MS);
      throw new ActionError("USER_TYPING", "An input method is composing text there.");
    }

    const selection = this.#readSelection(view);
    const mapped = selection && mapSelection(selection, changes, document.text);
    const finishUpdate = view?.prepareUpdate({ next, changes, selection: mapped, isByAgent: true, isComposing });
    const previousSource = document.sourceText;
    document.sourceText = sourceText;
    await this.#write(document, next).catch((error: unknown) => {
      document.sourceText = previousSource;
      throw error;
    });
    finishUpdate?.();
    document.undoStack.recordAgentEdit(changes);
    document.wasEditedByAgent = true;
    tab.history.undos.length = tab.history.redos.length = 0;

    // The site cannot see a change that its rewriting hides, and would close or reload the tab without asking.
    if (!document.tab.isDirty && savedText !== null && sourceText !== savedText)
      await this.observer.updateTab(document, { fingerprint: createDirtyFingerprint(savedText) });
  }

  /** Undefined if the site would change the text further by itself. */
  #createBlocks({ tab, text }: SiteDocument, blocks: Block[], changes: ChangeSet): Block[] | undefined {
    const expected = applyChangeSet(changes, text);
    const next = updateBlocks(blocks, changes, expected, tab.format);
    const actual = stripCarriageReturns(toMarkdown(listBlocks(toModel(next))));
    return actual === expected && !(tab.viewMode === "write" && hasLooseFence(next)) ? next : undefined;
  }

  /** If the text does not read back, this restores the earlier one and disables the editor. */
  async #write(document: SiteDocument, next: Block[]): Promise<void> {
    const { tab } = document;
    const markdown = toMarkdown(next);
    document.text = stripCarriageReturns(markdown);
    await this.observer.commit((site) => site.updateTab(tab, { model: toModel(next) }));
    if (document.tab.markdown === markdown) return;
    if (this.observer.site) await this.observer.commit((site) => site.updateTab(document.tab, { model: tab.model }));
    throw this.observer.markBroken("an edit did not read back, and was reverted");
  }

  #readSelection(view?: View): Selection | undefined {
    // The site learns of a new caret from this event, which the browser may not have sent yet.
    if (!this.#composition.isActive && document.activeElement === findSurface())
      document.dispatchEvent(new Event("selectionchange"));
    return view?.getSelection();
  }

  #handleUndoEvent(event: Event, direction?: UndoDirection): void {
    const { site, tracker } = this.observer;
    if (!direction || !site || !tracker.active?.wasEditedByAgent || this.#composition.isActive) return;
    if (!createView(site, [])?.hasFocus()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    void this.#undo(direction);
  }

  async #undo(direction: UndoDirection): Promise<void> {
    await this.observer.readWhenRendered();
    const { site, tracker } = this.observer;
    const document = tracker.active;
    if (!site || !document) return;
    const blocks = listBlocks(document.tab.model);
    let next: Block[] | undefined;
    const changes = document.undoStack.take(direction, document.text, (candidate) => {
      next = this.#createBlocks(document, blocks, candidate);
      return next !== undefined;
    });
    if (!changes || !next) return;

    let caret = 0;
    changes.iterChangedRanges((_from, _to, _newFrom, newTo) => (caret = newTo));
    const selection = { anchor: caret, head: caret };
    const update = { next, changes, selection, isByAgent: false, isComposing: false };
    const finishUpdate = createView(site, blocks)?.prepareUpdate(update);
    await this.#write(document, next);
    finishUpdate?.();
  }
}

const INPUT_DIRECTIONS: Record<string, UndoDirection> = { historyUndo: "undo", historyRedo: "redo" };

/** With a non-Latin layout, only `code` tells the shortcut. */
function getKeyDirection({ key, code, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): UndoDirection | undefined {
  if (altKey || !(ctrlKey || metaKey)) return undefined;
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : code.replace("Key", "");
  if (letter === "Z") return shiftKey ? "redo" : "undo";
  return letter === "Y" && ctrlKey ? "redo" : undefined;
}

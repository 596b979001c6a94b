// Keeps a checked view of the site's state current, and makes every change to that state.
import { ActionError } from "../../browser/action-error.js";
import { getFile, readText } from "../../browser/workspace/entries.js";
import { DocumentTracker, type SiteDocument } from "./documents.js";
import { isRendering, Site, type TabUpdate } from "./internals.js";
import { commit, waitForNextTask } from "./react.js";
import { findStoredDirectory } from "./stored-state.js";

const RENDER_TIMEOUT_MS = 3000;

export class SiteObserver {
  readonly tracker = new DocumentTracker();
  /** Undefined while there is a `problem`. */
  site?: Site;
  /** Why the editor cannot be used, as a message for the agent. */
  problem?: string;
  directory?: FileSystemDirectoryHandle;
  #privateRoot?: FileSystemDirectoryHandle;
  /** Once a write has not read back, nothing that the checks find is trusted. */
  #isBroken = false;
  #isCommitting = false;
  #isReadScheduled = false;
  readonly #waiters = new Set<() => void>();

  constructor(readonly onChange: () => void) {}

  async start(): Promise<void> {
    [this.#privateRoot] = await Promise.all([navigator.storage.getDirectory(), this.tracker.store.load()]);
    const options = { subtree: true, childList: true, characterData: true, attributeFilter: ["data-dirty"] };
    new MutationObserver(() => void this.#scheduleRead()).observe(document.body, options);
    await this.readWhenRendered();
  }

  /** Reads the site's state once no update is pending. The caller resumes before any event can change it again. */
  async readWhenRendered(): Promise<void> {
    const deadline = performance.now() + RENDER_TIMEOUT_MS;
    while (isRendering() && this.#isUsable() && performance.now() < deadline) await waitForNextTask();

    this.#read();
  }

  /** Resolves to whether `predicate` came true within `timeoutMs`. */
  async waitUntil(predicate: () => boolean, timeoutMs: number): Promise<boolean> {
    const deadline = performance.now() + timeoutMs;
    while (!predicate() && performance.now() < deadline) {
      await new Promise<void>((resolve) => {
        this.#waiters.add(resolve);
        setTimeout(resolve, Math.min(250, timeoutMs));
      });
      await this.readWhenRendered();
    }
    return predicate();
  }

  requireSite(): Site {
    if (!this.site) throw new ActionError("UNAVAILABLE", this.problem ?? "");
    return this.site;
  }

  /** Runs `update` in one commit of the site, and reads the result. */
  async commit(update: (site: Site) => void): Promise<void> {
    const site = this.requireSite();
    this.#isCommitting = true;
    try {
      await commit(() => update(site));
    } finally {
      this.#isCommitting = false;
    }
    this.#read();
  }

  /** Changes a tab's file state, and reads that back. */
  async updateTab(document: SiteDocument, update: Omit<TabUpdate, "model">): Promise<void> {
    if (update.savedText !== undefined) document.savedText = update.savedText;
    await this.commit((site) => site.updateTab(document.tab, update));
    const isApplied = Object.entries(update).every(
      ([name, value]) => document.tab[name as keyof TabUpdate & keyof typeof update] === value,
    );
    if (!isApplied) throw this.markBroken("a tab did not take its new state");
  }

  markBroken(cause: string): ActionError {
    this.#isBroken = true;
    this.#setProblem(cause);
    this.onChange();
    return new ActionError("UNAVAILABLE", this.problem ?? "");
  }

  /** A page that is not recognized may have updates pending forever. */
  #isUsable(): boolean {
    return this.site !== undefined || this.problem === undefined;
  }

  async #scheduleRead(): Promise<void> {
    if (this.#isReadScheduled) return;
    this.#isReadScheduled = true;
    await this.readWhenRendered();
    this.#isReadScheduled = false;
  }

  #read(): void {
    if (this.#isCommitting) return;
    try {
      if (!this.#isBroken) this.#setSite(new Site());
    } catch (error) {
      this.#setProblem(error instanceof Error ? error.message : String(error));
    }
    for (const resolve of this.#waiters) resolve();
    this.#waiters.clear();
    this.onChange();
  }

  #setSite(site: Site): void {
    if (site.epoch !== this.site?.epoch || site.slate !== this.site.slate) site.verifyModel();
    this.site = site;
    this.problem = undefined;
    this.directory = site.isNative ? site.nativeDirectory : this.#privateRoot;
    for (const document of this.tracker.update(site)) void this.#adopt(document).catch(() => undefined);
  }

  /** Restores what the site drops when it loads a file or reloads. If the file is gone, the site notices by itself. */
  async #adopt(document: SiteDocument): Promise<void> {
    const { tab, savedText } = document;
    if (tab.path === null) return;
    // After a reload the site does not know its saved text, and would report a conflict for any unsaved change.
    if (tab.savedText === null && savedText !== null) {
      await Promise.resolve();
      await this.updateTab(document, { savedText });
    }
    await this.waitUntil(() => this.directory !== undefined, RENDER_TIMEOUT_MS);
    const file = this.directory && (await (await getFile(this.directory, tab.path)).getFile());
    document.hasByteOrderMark ||= file !== undefined && (await readText(file)).hasByteOrderMark;
  }

  #setProblem(cause: string): void {
    const wasKnown = this.problem !== undefined;
    this.site = undefined;
    this.problem =
      `The extension does not recognize this page as the website's editor (${cause}), so it cannot reach the open ` +
      "documents. Files that are not open can still be read and changed. If the editor is showing, the website has " +
      "changed: ask the user to run `npx -y underwritten-mcp@latest extension`, and to follow its steps.";
    if (!wasKnown) this.directory = undefined;
    void this.#readStoredDirectory();
  }

  async #readStoredDirectory(): Promise<void> {
    const directory = await findStoredDirectory();
    const isSame =
      directory && this.directory ? await directory.isSameEntry(this.directory) : directory === this.directory;
    if (this.site || isSame) return;
    this.directory = directory;
    this.onChange();
  }
}

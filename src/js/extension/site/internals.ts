// Finds the state of the website's editor page, and checks all that it finds. None of this is a public interface. It
// follows commit 0d21792 of rjerue/underwritten.app, whose component names are minified and whose prop names are not.
import { type Format, listBlocks, type Model, type Paragraph, toMarkdown } from "./model.js";
import { findComponents, findRoot, listStateHooks, type Props, type StateHook } from "./react.js";

export type ViewMode = "write" | "raw" | "read";

/** One document tab. */
export interface Tab {
  /** Its undo history, which the site replaces exactly when it loads another text into the tab. */
  history: SlateHistory;
  isActive: boolean;
  path: string | null;
  title: string;
  model: Model;
  markdown: string;
  format: Format;
  viewMode: ViewMode;
  /** What the site last read from, or wrote to, the file. It is null after a reload. */
  savedText: string | null;
  /** The site shows the tab as saved while its text and title have this fingerprint. */
  fingerprint: string | null;
  isDirty: boolean;
  hasConflict: boolean;
}

export type TabUpdate = Partial<Pick<Tab, "path" | "title" | "model" | "savedText" | "fingerprint">>;

export interface SlatePoint {
  path: number[];
  offset: number;
}

interface SlateHistory {
  undos: unknown[];
  redos: unknown[];
}

export interface SlateEditor {
  children: Paragraph[];
  selection: { anchor: SlatePoint; focus: SlatePoint } | null;
  history: SlateHistory;
  onChange(): void;
}

/** An inactive tab, as the site keeps it. */
interface ParkedTab extends Model {
  path: string | null;
  title: string;
  viewMode: ViewMode;
  documentFormat: Format;
  dirty: boolean;
  lastSavedFingerprint: string | null;
  lastSavedMarkdown: string | null;
  history?: SlateHistory;
}

export class UnrecognizedSiteError extends Error {}

const SIGNATURES = [
  ["onRawMarkdownChange", "onEditorChange", "onTitleChange", "editor", "currentMarkdown"],
  ["onOpenFile", "onSelectEntry", "currentFilePath", "entriesByPath", "hasUnsavedChanges"],
  ["tabs", "active", "select"],
  ["saved", "restore"],
  ["live", "identity", "epoch", "folder", "conflict"],
];

/** The position of each state hook relative to that of the file tree's entries. */
const HOOK_OFFSETS = { path: -2, fingerprint: -1, error: 5, conflict: 6, savedText: 7 };
const FINGERPRINT_START = '{"markdown":';

const parkedMarkdown = new WeakMap<ParkedTab, string>();

export function createFingerprint(markdown: string, title: string): string {
  return JSON.stringify({ markdown, title });
}

/** It equals no fingerprint of the site's, and still records the saved text for a reload. */
export function createDirtyFingerprint(savedText: string): string {
  return JSON.stringify({ markdown: savedText, isDirty: true });
}

export function getFingerprintText(fingerprint: string | null): string | null {
  return fingerprint === null ? null : (JSON.parse(fingerprint) as { markdown: string }).markdown;
}

export function isRendering(): boolean {
  return Boolean(findRoot(document.getElementById("app"))?.pendingLanes);
}

export function findIndicatorParent(): Element | null {
  return document.querySelector('[role="tablist"][aria-label="Open documents"]')?.parentElement ?? null;
}

export function findSurface(): HTMLElement | null {
  return document.querySelector('[data-testid="editor-surface"]');
}

export function findRawTextArea(): HTMLTextAreaElement | null {
  return document.querySelector('textarea[data-testid="raw-mode-content"]');
}

/** The site rereads its file tree, without any spinner, when its window gets the focus. */
export function refreshTree(): void {
  dispatchEvent(new CustomEvent("focus", { detail: "refresh" }));
}

/** The page as of its last commit. The constructor throws `UnrecognizedSiteError` unless all is as expected. */
export class Site {
  readonly tabs: Tab[];
  readonly activeTab: Tab;
  readonly slate: SlateEditor;
  /** It changes whenever the active tab gets another document. */
  readonly epoch: number;
  readonly isNative: boolean;
  readonly nativeDirectory?: FileSystemDirectoryHandle;
  readonly errorMessage: unknown;
  readonly #content: Props;
  readonly #sidebar: Props;
  readonly #hooks: Record<keyof typeof HOOK_OFFSETS | "tables" | "codeBlocks" | "tabs", StateHook>;

  constructor() {
    const root = expect(findRoot(document.getElementById("app")), "React root");
    const components = findComponents(root, SIGNATURES);
    const [content = {}, sidebar = {}, tabBar = {}, history = {}, cowrite = {}] = components.map(
      (component, index) => expect(component, `component with the prop ${SIGNATURES[index]?.[0]}`).props,
    );
    const ownsTables = (hooks: StateHook[]): boolean => hooks.some(({ value }) => value === content.tables);
    const hooks = expect(components[0]?.ancestors.map(listStateHooks).find(ownsTables), "editor page");
    const treeIndex = hooks.findIndex(({ value }) => value === sidebar.entriesByPath);
    const findHook = (name: string, isMatch: (value: unknown) => boolean): StateHook =>
      expect(
        hooks.find(({ value }) => isMatch(value)),
        `state for ${name}`,
      );
    const getHook = (name: keyof typeof HOOK_OFFSETS, isValid: (value: unknown) => boolean): StateHook => {
      const hook = treeIndex < 0 ? undefined : hooks[treeIndex + HOOK_OFFSETS[name]];
      return expect(hook && isValid(hook.value) && hook, `state for ${name}`);
    };
    this.#content = content;
    this.#sidebar = sidebar;
    this.#hooks = {
      tables: findHook("tables", (value) => value === content.tables),
      codeBlocks: findHook("codeBlocks", (value) => value === content.codeBlocks),
      tabs: findHook("tabs", (value) => Array.isArray(value) && value[tabBar.active as number] === null),
      path: getHook("path", (value) => isOptionalString(value) && value === sidebar.currentFilePath),
      fingerprint: getHook("fingerprint", isFingerprint),
      error: getHook("error", (value) => value === sidebar.errorMessage),
      conflict: getHook("conflict", (value) => (value !== null) === cowrite.conflict),
      savedText: getHook("savedText", (value) => isOptionalString(value) && value === history.saved),
    };

    const [storageMode, , format] = JSON.parse(String(cowrite.identity)) as unknown[];
    expect(storageMode === "native-folder" || storageMode === "origin-private", "storage mode");
    this.isNative = storageMode === "native-folder";
    this.nativeDirectory = cowrite.folder instanceof FileSystemDirectoryHandle ? cowrite.folder : undefined;
    this.epoch = (cowrite.epoch as { current: number }).current;
    this.errorMessage = sidebar.errorMessage;
    this.slate = content.editor as SlateEditor;
    expect(Array.isArray(this.slate.children) && typeof this.slate.onChange === "function", "Slate editor");
    this.activeTab = {
      history: this.slate.history,
      isActive: true,
      path: this.#hooks.path.value,
      title: content.title,
      model: { value: content.value, tables: content.tables, codeBlocks: content.codeBlocks },
      markdown: content.currentMarkdown,
      format,
      viewMode: content.viewMode,
      savedText: history.saved,
      fingerprint: this.#hooks.fingerprint.value,
      isDirty: sidebar.hasUnsavedChanges,
      hasConflict: cowrite.conflict,
    } as Tab;
    this.tabs = (this.#hooks.tabs.value as (ParkedTab | null)[]).map((tab) => (tab ? fromParked(tab) : this.activeTab));
    expect(this.tabs.length === (tabBar.tabs as unknown[]).length && this.tabs.every(isValidTab), "document tab");
  }

  /** Throws unless our model of the active document, and of its fingerprint, is the site's. */
  verifyModel(): void {
    const { model, markdown, title, fingerprint, isDirty } = this.activeTab;
    expect(toMarkdown(listBlocks(model)) === markdown, "document model");
    const isSaved = createFingerprint(markdown, title) === (fingerprint ?? createFingerprint("", ""));
    expect(isSaved !== isDirty, "fingerprint");
  }

  /** It returns before the file is loaded. */
  openFile(path: string): void {
    call(this.#sidebar.onOpenFile, path);
  }

  /** This and the next two belong in `commit`. A new `savedText` ends a conflict, until the site finds another. */
  updateTab(tab: Tab, update: TabUpdate): void {
    if (!tab.isActive) return this.#updateParked(tab, (parked) => [toParked(parked, { ...tab, ...update })]);
    const { path, title, model, savedText, fingerprint } = update;
    if (title !== undefined) call(this.#content.onTitleChange, title);
    if (fingerprint !== undefined) this.#hooks.fingerprint.set(fingerprint);
    if (savedText !== undefined) {
      this.#hooks.savedText.set(savedText);
      this.#hooks.conflict.set(null);
    }
    if (path !== undefined && path !== tab.path) {
      this.#hooks.path.set(path);
      this.#hooks.error.set(null);
      // The site saves into the directory of the selected entry.
      call(this.#sidebar.onSelectEntry, path === null ? null : { path, kind: "file" });
    }
    if (model) this.#setModel(model);
  }

  closeTab(tab: Tab): void {
    this.#updateParked(tab, () => []);
  }

  #setModel({ value, tables, codeBlocks }: Model): void {
    const current = this.activeTab.model;
    if (!hasSameItems(tables, current.tables)) this.#hooks.tables.set(tables);
    if (!hasSameItems(codeBlocks, current.codeBlocks)) this.#hooks.codeBlocks.set(codeBlocks);
    call(this.#content.onEditorChange, value);
    // Slate is mounted only in the Write view. It reads `value` again when it returns.
    if (this.activeTab.viewMode !== "write") return void (this.slate.selection = null);
    this.slate.children = value;
    this.slate.onChange();
  }

  #updateParked(tab: Tab, replace: (parked: ParkedTab) => ParkedTab[]): void {
    this.#hooks.tabs.set((tabs: (ParkedTab | null)[]) =>
      tabs.flatMap((parked) => (parked?.history === tab.history ? replace(parked) : [parked])),
    );
  }
}

function fromParked(parked: ParkedTab): Tab {
  const { path, title, value, tables, codeBlocks, viewMode } = parked;
  const model = { value, tables, codeBlocks };
  const markdown = parkedMarkdown.get(parked) ?? toMarkdown(listBlocks(model));
  parkedMarkdown.set(parked, markdown);
  return {
    // A reload drops it. The site adopts this one when it activates the tab.
    history: (parked.history ??= { undos: [], redos: [] }),
    isActive: false,
    path,
    title,
    model,
    markdown,
    format: parked.documentFormat,
    viewMode,
    savedText: parked.lastSavedMarkdown,
    fingerprint: parked.lastSavedFingerprint,
    isDirty: parked.dirty,
    hasConflict: false,
  };
}

function toParked(parked: ParkedTab, { path, title, model, savedText, fingerprint }: Tab): ParkedTab {
  const dirty = createFingerprint(toMarkdown(listBlocks(model)), title) !== (fingerprint ?? createFingerprint("", ""));
  return { ...parked, ...model, path, title, dirty, lastSavedMarkdown: savedText, lastSavedFingerprint: fingerprint };
}

function isValidTab({ history, path, title, model, markdown, format, viewMode, ...state }: Tab): boolean {
  return (
    [history.undos, history.redos, model.value, model.tables, model.codeBlocks].every(Array.isArray) &&
    [title, markdown].every((text) => typeof text === "string") &&
    [path, state.savedText].every(isOptionalString) &&
    ["markdown", "plain-text", "import"].includes(format) &&
    ["write", "raw", "read"].includes(viewMode) &&
    isFingerprint(state.fingerprint) &&
    typeof state.isDirty === "boolean"
  );
}

function isOptionalString(value: unknown): boolean {
  return value === null || typeof value === "string";
}

function isFingerprint(value: unknown): boolean {
  return value === null || (typeof value === "string" && value.startsWith(FINGERPRINT_START));
}

function hasSameItems(items: unknown[], others: unknown[]): boolean {
  const known = new Set(others);
  return items.length === others.length && items.every((item) => known.has(item));
}

function call(callback: unknown, argument: unknown): void {
  expect(typeof callback === "function" && callback, "callback")(argument);
}

function expect<T>(value: T | false | null | undefined, description: string): T {
  if (!value) throw new UnrecognizedSiteError(`no matching ${description}`);
  return value;
}

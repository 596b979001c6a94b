// A stand-in for the website's editor, with the quirks that the bridge must live with: it rewrites what it
// loads, shows a change only after a render, and loses the keyboard's focus on every write.
import { toPieces, toText, withFenceEmptied } from "./rendering.mjs";
import { fail, fileName, folderName, Storage, within } from "./storage.mjs";

const nameOf = (path) => path.split("/").at(-1);
const isMarkdownFile = (path) => /\.(md|markdown|mdown|mkd)$/i.test(path);

export class Editor {
  /** What was last rendered, which is all that actions can see. `loaded` is what it takes the file to hold. */
  state = { filePath: null, pieces: toPieces(""), title: "", saved: ["", ""], isMarkdown: true, view: "write" };
  hasFocus = true;
  hasConflict = false;
  autosaves = false;
  /** How long writing a file takes. A page that is unloaded meanwhile leaves that undone. */
  writeDelayMs = 0;
  isUnloaded = false;
  /** The kind of the last write to the text, which the website shows in a banner. */
  banner;
  /** The root's entries, which the website lists again after a delete. */
  tree = [];
  #next;

  constructor({
    files = {},
    open,
    text,
    storageMode = "origin-private",
    storage = new Storage(storageMode, files),
  } = {}) {
    Object.assign(this, { storage, files: storage.files, folders: storage.folders });
    if (open) this.open(open);
    if (text !== undefined) this.type(() => text);
  }

  get text() {
    return toText(this.state.pieces);
  }

  get document() {
    const [{ filePath, title, saved }, markdown] = [this.state, this.text];
    return {
      filePath,
      markdown,
      dirty: title !== saved[0] || markdown !== saved[1],
      title,
      storageMode: this.storage.mode,
    };
  }

  /** What the user does takes effect at once. The raw view knows no carriage returns. */
  type(change) {
    this.render();
    const { view, isMarkdown } = this.state;
    const text = change(view === "raw" ? this.text.replace(/\r\n?/g, "\n") : this.text);
    const parsed = toPieces(text, isMarkdown);
    // The write view leaves what is typed as it is.
    const lines = () => text.split("\n").map((line) => ({ shown: `${line}\n`, isBlock: true }));
    this.state = { ...this.state, pieces: view === "raw" || toText(parsed) === text ? parsed : lines() };
  }

  open(path) {
    this.#load(path, this.storage.read(path));
    this.#settle();
  }

  set(change) {
    this.#set(change);
    this.#settle();
  }

  /** A new page starts from the stored draft, and has forgotten the file's kind and what it loaded. */
  reloaded() {
    const { storage, autosaves, writeDelayMs } = this;
    const editor = Object.assign(new Editor({ storage }), { autosaves, writeDelayMs });
    editor.set({ ...this.state, loaded: undefined, isMarkdown: true, view: "write" });
    return editor;
  }

  changeFolder(storage) {
    this.storage = storage;
    this.set({ filePath: null, saved: ["", ""], loaded: undefined });
  }

  render() {
    [this.state, this.#next] = [this.#next ?? this.state, undefined];
    const pieces = this.state.view === "write" && withFenceEmptied(this.state.pieces);
    if (pieces) this.#set({ pieces });
  }

  /** What the website does every three seconds. */
  checkDisk() {
    const { filePath, loaded = this.text } = this.state;
    if (this.#next || filePath === null || !this.storage.hasPermission || !this.storage.files.has(filePath)) return;
    const stored = this.storage.read(filePath);
    this.hasConflict = stored !== loaded && this.document.dirty;
    if (stored === loaded) this.state.loaded = stored;
    else if (!this.hasConflict) this.#load(filePath, stored);
  }

  /** With autosave on, what the website does a moment after each change. */
  autosave() {
    const { filePath, loaded = this.text } = this.state;
    const isDue = this.autosaves && !this.#next && this.document.dirty;
    if (isDue && this.storage.files.get(filePath) === loaded) this.#actions.save_document({});
  }

  async perform(action) {
    if (!/document|edits|status/.test(action.type) || action.type === "save_document")
      await new Promise((resume) => setTimeout(resume));
    if (this.isUnloaded) fail("The page has gone.");
    return this.#actions[action.type]?.(action);
  }

  #actions = {
    get_workspace_status: () => ({
      activeFilePath: this.state.filePath,
      hasUnsavedChanges: this.document.dirty,
      hasNativeFolderSelected: this.storage.mode === "native-folder",
      storageMode: this.storage.mode,
    }),
    get_current_document: () => this.document,
    replace_current_document: ({ type, markdown }) => {
      this.banner = type;
      this.#give(markdown, {});
      return { ...this.document, markdown };
    },
    apply_markdown_edits: ({ type, edits: [{ target, newText }] }) => {
      const parts = this.text.split(target.text);
      if (parts.length !== 2) fail(`No single match for ${target.text}`);
      return this.#actions.replace_current_document({ type, markdown: parts.join(newText) });
    },
    list_files: ({ path = "", recursive, includeDirectories }) => ({
      paths: this.storage.list(path, recursive, includeDirectories).toSorted(),
    }),
    read_file: ({ path }) => ({ path, content: this.storage.read(path) }),
    open_file: ({ path, discardUnsavedChanges }) => {
      if (path === this.state.filePath) return this.document;
      if (this.document.dirty && !discardUnsavedChanges) fail("Unsaved changes.");
      return this.#load(path, this.storage.read(path));
    },
    create_file: async ({ path: given, content = "", openAfterCreate }) => {
      const [path, { storage }] = [fileName(given), this];
      if (openAfterCreate && this.document.dirty && path !== this.state.filePath) fail("Unsaved changes.");
      if (this.writeDelayMs > 0) {
        if (!storage.files.has(path)) storage.write(path, "");
        await this.#pause();
      }
      storage.write(path, content);
      return openAfterCreate ? this.#load(path, content) : { path };
    },
    create_folder: ({ path }) => {
      this.storage.makeFolder(folderName(path));
      return { path: folderName(path) };
    },
    move_path: async ({ sourcePath, destinationPath: given }) => {
      const destinationPath = (sourcePath.endsWith(".md") ? fileName : folderName)(given);
      await this.storage.move(sourcePath, destinationPath, () => this.#pause());
      const { filePath } = this.state;
      if (within(filePath, sourcePath)) this.#set({ filePath: destinationPath + filePath.slice(sourcePath.length) });
      return { sourcePath, destinationPath };
    },
    delete_path: ({ path }) => {
      this.storage.remove(path);
      this.tree = this.storage.list("", false, true);
      if (within(this.state.filePath, path)) this.#set({ filePath: null, saved: ["", ""], loaded: undefined });
      return { path };
    },
    save_document: ({ path: given }) => {
      const { filePath, title: typed, loaded = this.text, view } = this.state;
      const path = given ? fileName(given) : filePath;
      const isConflict = path === filePath && this.storage.files.has(path) && this.storage.read(path) !== loaded;
      if (isConflict) fail("It did not save.");
      this.storage.write(path, this.text);
      const title = typed === "" || typed === nameOf(filePath ?? "") ? nameOf(path) : typed;
      const isMarkdown = isMarkdownFile(path);
      const saved = [title, this.text];
      this.#set({ filePath: path, title, saved, loaded: this.text, isMarkdown, view: isMarkdown ? view : "raw" });
      return { path };
    },
  };

  async #pause() {
    if (this.writeDelayMs > 0) await new Promise((resume) => setTimeout(resume, this.writeDelayMs));
    if (this.isUnloaded) fail("The page has gone.");
  }

  #set(change) {
    this.#next = { ...(this.#next ?? this.state), ...change };
    setTimeout(() => this.render(), this.renderDelayMs);
  }

  #settle() {
    while (this.#next) this.render();
  }

  #give(text, change) {
    const { isMarkdown, view } = { ...this.state, ...change };
    this.hasFocus &&= view === "raw";
    this.#set({ ...change, pieces: toPieces(text, isMarkdown) });
  }

  #load(filePath, loaded) {
    const [title, isMarkdown] = [nameOf(filePath), isMarkdownFile(filePath)];
    const view = isMarkdown ? this.state.view : "raw";
    this.#give(loaded, { filePath, title, loaded, saved: [title, loaded], isMarkdown, view });
    this.hasConflict = false;
    return { ...this.document, filePath, title, markdown: loaded, dirty: false };
  }
}

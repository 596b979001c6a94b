// The test tab's files, with the website's habits: it trims names, overwrites and deletes without asking,
// and in a native folder cannot see some entries. A file's content is a text, `{ bytes }` or `{ linkTo }`.

export const getParent = (path) => path.split("/").slice(0, -1).join("/");
export const within = (path, folder) => path === folder || path?.startsWith(`${folder}/`);

const names = (path) => path.split("/").flatMap((name) => name.trim() || []);
const clean = (path) => names(path).join("/");
export const folderName = (path) => clean(path).replace(/[\\:*?"<>|]+/g, "-");
export const fileName = (path) => folderName(path).replace(/(?<=^|\/)(?:[^./]+|[^/]*\.)$/, "$&.md");

const UNSAFE_NAME = /[?:"*<>|\\]|^(con|prn|aux|nul)(\.|$)|^[~ ]|[~ .]$|\.(url|lnk)$|^desktop\.ini$/i;
const NOT_FOUND = "A requested file or directory could not be found at the time an operation was processed.";

const TYPE_MISMATCH = "The path supplied exists, but was not an entry of requested type.";

export function fail(message) {
  throw new Error(message);
}

export class Storage {
  files = new Map();
  folders = new Set([""]);
  hasPermission = true;

  /** With `view`, the files are kept there. */
  constructor(mode, files, view) {
    Object.assign(this, { mode }, view);
    for (const [path, content] of Object.entries(files)) this.put(path, content);
  }

  /** As another program would, with no rule about names. */
  put(path, content) {
    this.#addFolders(getParent(path));
    this.files.set(path, content);
  }

  list(given, recursive, withFolders) {
    const folder = this.#reach(given);
    if (!this.folders.has(folder))
      fail(this.files.get(folder) !== undefined && !this.files.get(folder).linkTo ? TYPE_MISMATCH : NOT_FOUND);
    return this.#entries(folder).flatMap((path) => {
      if (this.files.has(path)) return [path];
      return [...(withFolders ? [path] : []), ...(recursive ? this.list(path, recursive, withFolders) : [])];
    });
  }

  read(path) {
    const content = this.files.get(this.#reach(path));
    if (this.folders.has(this.#reach(path))) fail(TYPE_MISMATCH);
    if (content === undefined || content.linkTo) fail(NOT_FOUND);
    if (content.bytes || /[^\P{Cc}\t\r\n]/u.test(content)) fail(`${path} appears to be a binary file.`);
    return content.replace(/^\uFEFF/, "");
  }

  write(given, content) {
    const path = this.#reach(given, { creates: true });
    if (this.files.get(path)?.linkTo || this.folders.has(path)) fail(NOT_FOUND);
    const isTooLong = this.#isNative && new TextEncoder().encode(path.split("/").at(-1)).length > 248;
    if (isTooLong || content.includes?.("QUOTA")) {
      this.files.set(path, this.files.get(path) ?? "");
      fail("The quota has been exceeded.");
    }
    this.files.set(path, content);
  }

  makeFolder(path) {
    this.#addFolders(this.#reach(path, { creates: true }));
  }

  /** Copies what it can list, and then deletes everything. Each copy is empty during a `pause`. */
  async move(source, destination, pause) {
    if (this.files.has(destination) || this.folders.has(destination)) fail("A file or folder already exists there.");
    const copy = async (from, to) => {
      if (this.folders.has(from)) {
        this.#addFolders(to);
        for (const path of this.#entries(from)) await copy(path, to + path.slice(from.length));
        return;
      }
      const content = this.files.get(from) ?? fail(NOT_FOUND);
      this.put(to, "");
      await pause();
      this.put(to, content);
    };
    await copy(this.#reach(source), this.#reach(destination, { creates: true }));
    this.remove(source);
  }

  /** Stops at the first symlink. */
  remove(given) {
    const path = this.#reach(given);
    if (!this.files.has(path) && !this.folders.has(path)) fail(NOT_FOUND);
    for (const [file, content] of [...this.files].filter(([each]) => within(each, path)))
      void (content.linkTo ? fail("The entry could not be removed.") : this.files.delete(file));
    for (const folder of this.folders) if (within(folder, path)) this.folders.delete(folder);
  }

  get #isNative() {
    return this.mode === "native-folder";
  }

  #entries(folder) {
    const isHidden = (path) =>
      this.#isNative && (UNSAFE_NAME.test(path.split("/").at(-1)) || this.files.get(path)?.linkTo);
    const isInside = (path) => path !== folder && getParent(path) === folder && !isHidden(path);
    return [...this.files.keys(), ...this.folders].filter(isInside).toSorted();
  }

  #reach(path, { creates } = {}) {
    if (!this.hasPermission) fail("Failed to execute 'requestPermission': User activation is required.");
    let folder = "";
    for (const name of names(path)) {
      if (creates) this.#addFolders(folder);
      if (!this.folders.has(folder)) fail(NOT_FOUND);
      if (this.#isNative && UNSAFE_NAME.test(name)) fail("Name is not allowed.");
      folder = folder ? `${folder}/${name}` : name;
    }
    return folder;
  }

  #addFolders(path) {
    for (let folder = path; folder; folder = getParent(folder)) this.folders.add(folder);
  }
}

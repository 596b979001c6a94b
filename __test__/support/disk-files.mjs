// Real folders, whose files are given as a text, `{ bytes }` or `{ linkTo }`.
import * as fs from "node:fs";
import { dirname, join } from "node:path";

export function writeDirectory(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (content.linkTo) fs.symlinkSync(content.linkTo, file);
    else fs.writeFileSync(file, content.bytes ? Buffer.from(content.bytes) : content);
    if (path.endsWith(".sh")) fs.chmodSync(file, 0o755);
  }
}

export function readDirectory(root) {
  // Chromium and the bridge write a file through a copy, which may be gone by the time it is read.
  const files = listEntries(root).filter(([path, isFolder]) => !isFolder && !/\.crswap$|\.underwritten-/.test(path));
  return Object.fromEntries(files.map(([path]) => [path, contentOf(join(root, path))]));
}

/** Each path, and whether it is a folder. No symlink is followed. */
export function listEntries(root, prefix = "") {
  return fs.readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry) => {
    const path = prefix + entry.name;
    return [[path, entry.isDirectory()], ...(entry.isDirectory() ? listEntries(root, `${path}/`) : [])];
  });
}

function contentOf(file) {
  if (fs.lstatSync(file).isSymbolicLink()) return { linkTo: fs.readlinkSync(file) };
  const bytes = fs.readFileSync(file);
  return Buffer.from(bytes.toString()).equals(bytes) ? bytes.toString() : { bytes: [...bytes] };
}

/** The `files` and `folders` of the test tab's storage, kept in a real folder. */
export function createView(root) {
  const at = (path) => join(root, path);
  const kind = (path) => {
    try {
      return fs.lstatSync(at(path)).isDirectory() ? "folder" : "file";
    } catch {
      return undefined;
    }
  };
  const paths = (folders) => listEntries(root).flatMap(([path, isFolder]) => (isFolder === folders ? [path] : []));
  const files = {
    has: (path) => kind(path) === "file",
    get: (path) => (files.has(path) ? contentOf(at(path)) : undefined),
    set(path, content) {
      // As Chromium makes it.
      if (!files.has(path) && !content.linkTo) fs.writeFileSync(at(path), "", { mode: 0o600 });
      if (content.linkTo) fs.symlinkSync(content.linkTo, at(path));
      else fs.writeFileSync(at(path), content.bytes ? Buffer.from(content.bytes) : content);
    },
    delete: (path) => fs.rmSync(at(path)),
    keys: () => paths(false),
    [Symbol.iterator]: () => Object.entries(readDirectory(root)).values(),
  };
  const folders = {
    has: (path) => kind(path) === "folder",
    add: (path) => fs.mkdirSync(at(path), { recursive: true }),
    delete: (path) => fs.rmSync(at(path), { recursive: true, force: true }),
    [Symbol.iterator]: () => paths(true).values(),
  };
  return { files, folders };
}

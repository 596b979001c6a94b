// Files and directories in localStorage, one key each. A directory's key ends in a slash.
import { SAMPLES } from "./samples.js";

const PREFIX = "underwritten-demo:/";

function listKeys(): string[] {
  return Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .map((key) => key.slice(PREFIX.length));
}

/** The keys of `path` and all that lies below it. */
function listKeysUnder(path: string): string[] {
  const found = listKeys().filter((key) => key === path || key.startsWith(`${path}/`));
  if (found.length === 0) throw new DOMException(`${path} does not exist.`, "NotFoundError");
  return found;
}

export function isWithin(path: string | null, directory: string): path is string {
  return path === directory || path?.startsWith(`${directory}/`) === true;
}

export function exists(path: string): boolean {
  return [path, `${path}/`].some((key) => localStorage.getItem(PREFIX + key) !== null);
}

export function isFile(path: string): boolean {
  return localStorage.getItem(PREFIX + path) !== null;
}

/** The path of a file as the user typed it. */
export function parsePath(typed: string): string {
  const names = typed.split(/[/\\]/).map((name) => name.trim());
  if (names.some((name) => /^\.*$|[\p{Cc}:*?"<>|]/u.test(name)))
    throw new Error(`"${typed}" is not a file name. Try one like notes/draft.md.`);
  return names.join("/") + (names.at(-1)?.includes(".") ? "" : ".md");
}

export function list(directory = "", recursive = false, includeDirectories = false): string[] {
  const start = directory && `${directory}/`;
  if (localStorage.getItem(PREFIX + start) === null) throw new Error(`${directory} is not a folder.`);
  return listKeys()
    .filter((key) => key.startsWith(start) && key !== start && (includeDirectories || !key.endsWith("/")))
    .map((key) => key.replace(/\/$/, ""))
    .filter((path) => recursive || !path.includes("/", start.length))
    .toSorted();
}

export function read(path: string): string {
  const content = localStorage.getItem(PREFIX + path);
  if (content === null)
    throw new DOMException(`${path} is not a file.`, exists(path) ? "TypeMismatchError" : "NotFoundError");
  return content;
}

export function createDirectory(path: string): void {
  store([], [[`${path}/`, ""]]);
}

export function write(path: string, content: string): void {
  if (localStorage.getItem(`${PREFIX}${path}/`) !== null) throw new Error(`${path} is a folder.`);
  store([], [[path, content]]);
}

export function remove(path: string): void {
  store(listKeysUnder(path), []);
}

export function move(source: string, destination: string): void {
  if (exists(destination)) throw new Error(`${destination} already exists.`);
  const moved = listKeysUnder(source);
  store(
    moved,
    moved.map((key) => [destination + key.slice(source.length), read(key)]),
  );
}

export function reset(): void {
  store(listKeys(), [["", ""], ...Object.entries(SAMPLES)]);
}

export function isNew(): boolean {
  return !exists("");
}

/** Removes and adds keys, with the directories above them. If the storage is full, it changes nothing. */
function store(removed: string[], added: [key: string, content: string][]): void {
  const directories = new Set(
    added.flatMap(([key]) => [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index))),
  );
  const file = [...directories].find((directory) => isFile(directory) && !removed.includes(directory));
  if (file !== undefined) throw new Error(`${file} is a file.`);
  const updates = new Map<string, string | null>([
    ...removed.map((key) => [key, null] as const),
    ...[...directories].map((directory) => [`${directory}/`, ""] as const),
    ...added,
  ]);
  const before: [string, string | null][] = [];
  try {
    for (const [key, content] of updates) {
      before.push([key, localStorage.getItem(PREFIX + key)]);
      set(key, content);
    }
  } catch (error) {
    for (const [key, content] of before.toReversed()) set(key, content);
    throw new Error("This browser's storage for the demo is full, so nothing was changed.", { cause: error });
  }
}

function set(key: string, content: string | null): void {
  if (content === null) localStorage.removeItem(PREFIX + key);
  else localStorage.setItem(PREFIX + key, content);
}

// What the site keeps in the browser's storage. It stands in for the editor's state when that is not recognized.
import { getResult } from "../../browser/database.js";

const TABS_KEY = "underwritten.tabs.v1";
const SETTINGS_KEY = "underwritten.markdown-editor.workspace";

/** The directory that the site shows, if its stored state tells. */
export async function findStoredDirectory(): Promise<FileSystemDirectoryHandle | undefined> {
  const mode = readObject(sessionStorage, TABS_KEY)?.mode ?? readObject(localStorage, SETTINGS_KEY)?.storageMode;
  if (mode === "origin-private") return navigator.storage.getDirectory();
  return mode === "native-folder" ? readNativeDirectory().catch(() => undefined) : undefined;
}

/** The files of this browser tab's documents. Undefined if that is unknown, so that any file may be open. */
export function listStoredOpenPaths(): string[] | undefined {
  const { path, items } = readObject(sessionStorage, TABS_KEY) ?? {};
  if (!Array.isArray(items)) return undefined;
  const paths: unknown[] = (items as ({ path: unknown } | null)[]).map((item) => (item ? item.path : path));
  const named = paths.filter((each) => each !== null);
  return named.every((each) => typeof each === "string") ? named : undefined;
}

async function readNativeDirectory(): Promise<FileSystemDirectoryHandle | undefined> {
  const opening = indexedDB.open("underwritten-file-handles");
  // If we created the database, the site could not add its object store.
  opening.addEventListener("upgradeneeded", () => opening.transaction?.abort());
  const database = await getResult(opening);
  try {
    const handle: unknown = await getResult(
      database.transaction("handles").objectStore("handles").get("native-directory"),
    );
    return handle instanceof FileSystemDirectoryHandle ? handle : undefined;
  } finally {
    database.close();
  }
}

function readObject(storage: Storage, key: string): Record<string, unknown> | undefined {
  try {
    return (JSON.parse(storage.getItem(key) ?? "null") as Record<string, unknown> | null) ?? undefined;
  } catch {
    return undefined;
  }
}

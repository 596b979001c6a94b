// Gives each directory an id that is the same in every tab of the origin, and after a reload.
import { getResult, runTransaction } from "../database.js";

const DATABASE = "underwritten-mcp-workspaces";
const STORE = "directories";

export interface IdentifiedDirectory {
  id: string;
  /** It is outside the origin's private storage. */
  isNative: boolean;
}

/** A directory in private storage is known by its path, since not every browser can store a handle. */
type DirectoryRecord = { id: string } & ({ path: string } | { handle: FileSystemDirectoryHandle });

export async function identifyDirectory(handle: FileSystemDirectoryHandle): Promise<IdentifiedDirectory> {
  const path = (await (await navigator.storage.getDirectory()).resolve(handle))?.join("/");
  const id = await navigator.locks.request(DATABASE, async () => {
    const records = await runTransaction<DirectoryRecord[]>(DATABASE, STORE, (store) => getResult(store.getAll()));
    for (const record of records)
      if ("path" in record ? record.path === path : await record.handle.isSameEntry(handle)) return record.id;
    const record: DirectoryRecord = { id: crypto.randomUUID(), ...(path === undefined ? { handle } : { path }) };
    await runTransaction(DATABASE, STORE, (store) => store.put(record, record.id));
    return record.id;
  });
  return { id, isNative: path === undefined };
}

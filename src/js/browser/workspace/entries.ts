// Finds and reads the entries below a directory handle. Paths are names joined by "/", and the root is "".
import type { UnderwrittenFileText } from "../../contract/index.js";
import { ActionError, toFailure } from "../action-error.js";

export const BYTE_ORDER_MARK = "\uFEFF";

const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function splitPath(path: string): [parent: string, name: string] {
  const index = path.lastIndexOf("/");
  return [path.slice(0, Math.max(index, 0)), path.slice(index + 1)];
}

export async function getDirectory(
  root: FileSystemDirectoryHandle,
  path: string,
  create = false,
): Promise<FileSystemDirectoryHandle> {
  let directory = root;
  for (const name of path.split("/").filter(Boolean))
    directory = await checkName(directory.getDirectoryHandle(name, { create }));
  return directory;
}

export async function getFile(
  root: FileSystemDirectoryHandle,
  path: string,
  create = false,
): Promise<FileSystemFileHandle> {
  const [parent, name] = splitPath(path);
  return checkName((await getDirectory(root, parent, create)).getFileHandle(name, { create }));
}

export async function getEntry(
  root: FileSystemDirectoryHandle,
  path: string,
): Promise<FileSystemDirectoryHandle | FileSystemFileHandle> {
  try {
    return await getDirectory(root, path);
  } catch (error) {
    if (toFailure(error).code !== "TYPE_MISMATCH") throw error;
    return getFile(root, path);
  }
}

/** Resolves to undefined if the entry does not exist. */
export async function ignoreMissing<T>(lookup: Promise<T>): Promise<T | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (toFailure(error).code !== "FILE_NOT_FOUND") throw error;
    return undefined;
  }
}

export async function readText(file: File): Promise<UnderwrittenFileText> {
  const bytes = await file.arrayBuffer();
  try {
    const text = decoder.decode(bytes);
    const hasByteOrderMark = text.startsWith(BYTE_ORDER_MARK);
    if (!text.includes("\0")) return { text: text.slice(Number(hasByteOrderMark)), hasByteOrderMark };
  } catch {
    // Invalid UTF-8 gets the same error as a NUL.
  }
  throw new ActionError("NOT_TEXT", `${file.name} is not UTF-8 text.`);
}

/** The File System API rejects a name that it does not allow with a `TypeError`. */
function checkName<T>(lookup: Promise<T>): Promise<T> {
  return lookup.catch((error: unknown) => {
    throw error instanceof TypeError ? new ActionError("INVALID_NAME", error.message) : error;
  });
}

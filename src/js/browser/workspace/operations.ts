// Conditional changes to the entries below a directory handle. One that fails has changed no file.
import type { UnderwrittenFileOperation } from "../../contract/index.js";
import { ActionError } from "../action-error.js";
import { BYTE_ORDER_MARK, getDirectory, getEntry, getFile, ignoreMissing, readText, splitPath } from "./entries.js";

type Write = Extract<UnderwrittenFileOperation, { type: "write" }>;
type MovableFileHandle = FileSystemFileHandle & {
  move?(directory: FileSystemDirectoryHandle, name: string): Promise<void>;
};

/** For a type of file that it finds dangerous, such as a script, Chromium's `move` waits for the user's consent. */
const SAFE_NAME = /\.(md|markdown|mdx|txt|png|jpe?g|gif|webp)$/i;

export async function applyOperation(
  root: FileSystemDirectoryHandle,
  operation: UnderwrittenFileOperation,
): Promise<void> {
  switch (operation.type) {
    case "write":
      return writeFile(root, operation);
    case "move": {
      const { from, temporaryPath, to } = operation;
      if (temporaryPath === null) return moveFile(root, from, to);
      await moveFile(root, from, temporaryPath);
      return moveFile(root, temporaryPath, to).catch(async (error: unknown) => {
        await moveFile(root, temporaryPath, from);
        throw error;
      });
    }
    case "create_directory":
      return void (await getDirectory(root, operation.path, true));
    case "remove_directory":
      // `removeEntry` would also remove a file of that name.
      await getDirectory(root, operation.path);
      return removeEntry(root, operation.path, operation.isRecursive);
  }
}

async function writeFile(root: FileSystemDirectoryHandle, write: Write): Promise<void> {
  const { path, expected, text, hasByteOrderMark } = write;
  const existing = await ignoreMissing(getFile(root, path));
  if (expected !== "any" && (expected === "missing") !== !existing) throw createFileChangedError(path);
  async function check(): Promise<void> {
    if (!existing || typeof expected === "string") return;
    const current = await readText(await existing.getFile());
    if (current.text !== expected.text && BYTE_ORDER_MARK + current.text !== expected.text)
      throw createFileChangedError(path);
  }

  if (text === null) return existing && check().then(() => removeEntry(root, path));
  const content = hasByteOrderMark && !text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK + text : text;
  return existing ? replaceContent(existing, content, check) : createFile(root, path, content);
}

/** The browser stages a write until `close`, so `check` runs as late as possible. */
async function replaceContent(
  handle: FileSystemFileHandle,
  content: string | File,
  check?: () => Promise<void>,
): Promise<void> {
  const stream = await handle.createWritable();
  try {
    await stream.write(content);
    await check?.();
  } catch (error) {
    await stream.abort();
    throw error;
  }
  await stream.close();
}

/** The API has no exclusive create. A file that has content by now is another program's. */
async function createFile(root: FileSystemDirectoryHandle, path: string, content: string | File): Promise<void> {
  const handle = await getFile(root, path, true);
  const isEmpty = async (): Promise<boolean> => (await handle.getFile()).size === 0;
  try {
    await replaceContent(handle, content, async () => {
      if (!(await isEmpty())) throw createFileChangedError(path);
    });
  } catch (error) {
    if (await isEmpty()) await removeEntry(root, path);
    throw error;
  }
}

async function moveFile(root: FileSystemDirectoryHandle, from: string, to: string): Promise<void> {
  const source: MovableFileHandle = await getFile(root, from);
  const [parent, name] = splitPath(to);
  const directory = await getDirectory(root, parent, true);
  if (await ignoreMissing(getEntry(directory, name))) throw new ActionError("ALREADY_EXISTS", `${to} already exists.`);
  // Some browsers lack `move`, or refuse it in a native folder. Any other cause of a failure fails the copy too.
  if (
    SAFE_NAME.test(name) &&
    (await source.move?.(directory, name).then(
      () => true,
      () => false,
    ))
  )
    return;

  const file = await source.getFile();
  await createFile(root, to, file);
  try {
    const { size, lastModified } = await source.getFile();
    if (size !== file.size || lastModified !== file.lastModified) throw createFileChangedError(from);
    await removeEntry(root, from);
  } catch (error) {
    if (await ignoreMissing(getFile(root, from))) await removeEntry(root, to);
    throw error;
  }
}

async function removeEntry(root: FileSystemDirectoryHandle, path: string, recursive = false): Promise<void> {
  const [parent, name] = splitPath(path);
  await (await getDirectory(root, parent)).removeEntry(name, { recursive });
}

function createFileChangedError(path: string): ActionError {
  return new ActionError("FILE_CHANGED", `${path} does not have the expected content.`);
}

// The file commands on one directory handle. The items of a command run concurrently, and each has its own result.
import type { UnderwrittenEntryStat, UnderwrittenFileOperation, UnderwrittenFileText } from "../../contract/index.js";
import { ActionError, type Failure, toFailure } from "../action-error.js";
import { getDirectory, getEntry, getFile, readText } from "./entries.js";
import { applyOperation } from "./operations.js";

type ItemResult<T> = { value: T } | { error: Failure };
type PermissionedHandle = FileSystemDirectoryHandle & {
  queryPermission?(descriptor: { mode: "readwrite" }): Promise<PermissionState>;
};

const MAX_CONCURRENCY = 128;
const MAX_LISTED_HANDLES = 20_000;
/** Chromium stages a write to a native file beside it, under this suffix. */
const SWAP_SUFFIX = ".crswap";

export class DirectoryStorage {
  /** A read that follows a listing takes its handle from here, which saves a lookup for each name of its path. */
  readonly #listedFiles = new Map<string, FileSystemFileHandle>();

  constructor(readonly root: PermissionedHandle) {}

  async requirePermission(): Promise<void> {
    if (((await this.root.queryPermission?.({ mode: "readwrite" })) ?? "granted") === "granted") return;
    throw new ActionError(
      "UNAVAILABLE",
      "The page has no access to its folder, as after a restart of the browser. Ask the user to click in the " +
        "tab and allow the folder, or to choose it again.",
    );
  }

  stat(paths: string[]): Promise<ItemResult<UnderwrittenEntryStat>[]> {
    return mapConcurrently(paths, async (path) => {
      const handle = await getEntry(this.root, path);
      // A file that cannot be read still exists.
      const file = handle.kind === "file" ? await handle.getFile().catch(() => undefined) : undefined;
      return { kind: handle.kind, lastModified: file?.lastModified ?? null };
    });
  }

  readDirectories(paths: string[]): Promise<ItemResult<Record<string, FileSystemHandleKind>>[]> {
    if (this.#listedFiles.size > MAX_LISTED_HANDLES) this.#listedFiles.clear();
    return mapConcurrently(paths, async (path) => {
      const kinds = new Map<string, FileSystemHandleKind>();
      for await (const [name, handle] of await getDirectory(this.root, path)) {
        if (name.endsWith(SWAP_SUFFIX)) continue;
        kinds.set(name, handle.kind);
        if (handle instanceof FileSystemFileHandle) this.#listedFiles.set(path ? `${path}/${name}` : name, handle);
      }
      return Object.fromEntries(kinds);
    });
  }

  /** Returns the results for a prefix of `paths`. */
  async readFiles(
    paths: string[],
    maxBatchBytes: number,
    maxFileBytes: number,
  ): Promise<ItemResult<UnderwrittenFileText | undefined>[]> {
    let totalBytes = 0;
    let count = paths.length;
    const results = await mapConcurrently(paths, async (path, index) => {
      if (index >= count) return undefined;
      const file = await this.#openFile(path);
      if (file.size > maxFileBytes) throw new ActionError("TOO_LARGE", `${path} has ${file.size} bytes.`);
      totalBytes += file.size;
      if (totalBytes > maxBatchBytes) count = Math.min(count, Math.max(index, 1));
      return index < count ? readText(file) : undefined;
    });
    return results.slice(0, count);
  }

  changeFiles(
    operations: UnderwrittenFileOperation[],
    check?: (operation: UnderwrittenFileOperation) => void,
  ): Promise<ItemResult<null>[]> {
    return mapConcurrently(operations, async (operation) => {
      check?.(operation);
      await applyOperation(this.root, operation);
      return null;
    });
  }

  async #openFile(path: string): Promise<File> {
    const listed = this.#listedFiles.get(path);
    this.#listedFiles.delete(path);
    return (await listed?.getFile().catch(() => undefined)) ?? (await getFile(this.root, path)).getFile();
  }
}

async function mapConcurrently<T, R>(
  items: T[],
  work: (item: T, index: number) => Promise<R>,
): Promise<ItemResult<R>[]> {
  const results: ItemResult<R>[] = [];
  const pending = items.entries();
  async function runWorker(): Promise<void> {
    for (const [index, item] of pending) {
      results[index] = await work(item, index).then(
        (value) => ({ value }),
        (error: unknown) => ({ error: toFailure(error) }),
      );
    }
  }
  await Promise.all(Array.from({ length: Math.min(items.length, MAX_CONCURRENCY) }, runWorker));
  return results;
}

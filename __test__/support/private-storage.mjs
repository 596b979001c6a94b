// A page's origin-private storage, read and written without the bridge.

/**
 * @param {{ evaluate<T>(work: (argument: T) => unknown, argument: T): Promise<unknown> }} page
 * @param {Record<string, string | { bytes: number[] }>} files
 */
export function writePrivateStorage(page, files) {
  return page.evaluate(async (entries) => {
    for (const [path, content] of entries) {
      const names = path.split("/");
      let directory = await navigator.storage.getDirectory();
      for (const name of names.slice(0, -1)) directory = await directory.getDirectoryHandle(name, { create: true });
      const writer = await (await directory.getFileHandle(names[names.length - 1], { create: true })).createWritable();
      await writer.write(typeof content === "string" ? content : Uint8Array.from(content.bytes));
      await writer.close();
    }
  }, Object.entries(files));
}

/**
 * @param {import("playwright-core").Page} page
 * @param {string} [rootEntry] The only entry of the root to read.
 */
export function readPrivateStorage(page, rootEntry) {
  return page.evaluate(async (onlyName) => {
    /** @type {Record<string, string>} */
    const files = {};
    /** @type {(directory: FileSystemDirectoryHandle, prefix: string) => Promise<void>} */
    async function read(directory, prefix) {
      for await (const [name, entry] of directory.entries()) {
        if (onlyName && !prefix && name !== onlyName) continue;
        if (entry.kind === "directory") await read(entry, `${prefix}${name}/`);
        else {
          const bytes = await (await entry.getFile()).arrayBuffer();
          files[prefix + name] = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes);
        }
      }
    }
    await read(await navigator.storage.getDirectory(), "");
    return files;
  }, rootEntry);
}

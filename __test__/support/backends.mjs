// Runs one test on the disk, through a polling tab, and through a page's directory handle.
import { browserTest } from "./browser.mjs";
import { serveDirectory } from "./directory.mjs";
import { readDirectory } from "./disk-files.mjs";
import { startSession } from "./harness.mjs";
import { readPrivateStorage } from "./private-storage.mjs";
import { test } from "./test.mjs";
import { startPage } from "./workspace-page.mjs";

/** `body` gets `{ call, readFiles, backend }`. */
export function testEachBackend(name, files, body) {
  test(`${name}, on the disk`, async (t) => {
    const { call, root } = await serveDirectory(t, files);
    await body({ call, readFiles: () => readDirectory(root), backend: "disk" });
  });
  test(`${name}, through a polling tab`, async (t) => {
    const session = await startSession(t, { files });
    await body({ call: session.call, readFiles: () => Object.fromEntries(session.files), backend: "polling" });
  });
  browserTest(`${name}, through a directory handle`, async (t, context) => {
    const { call, page } = await startPage(t, context, files);
    await body({ call, readFiles: () => readPrivateStorage(page), backend: "handle" });
  });
}

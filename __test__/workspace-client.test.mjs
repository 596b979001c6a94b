// `connectWorkspace` of underwritten-mcp/browser in Chromium, on a directory of private storage.
import assert from "node:assert/strict";

import { browserTest } from "./support/browser.mjs";
import { append, replace } from "./support/harness.mjs";
import { readPrivateStorage } from "./support/private-storage.mjs";
import { startPage } from "./support/workspace-page.mjs";

browserTest("a directory handle is enough for the file tools, and undo restores every byte", async (t, context) => {
  const files = {
    "d/a.md": "\uFEFFteh\r\n",
    "d/e/b.md": "[a](../a.md)",
    " odd?.md": "teh",
    "x.png": { bytes: [0, 1] },
  };
  const { call, page } = await startPage(t, context, files);
  const before = await readPrivateStorage(page);
  const { paths, skipped = [] } = await call("search_files", { query: "teh" });
  assert.deepEqual([paths, skipped], [[" odd?.md", "d/a.md"], []]);
  await call("apply_markdown_edits", { ...replace("teh", "the"), paths });
  await call("move_path", { sourcePath: "d/e", destinationPath: "f" });
  await call("delete_path", { path: "d", force: true });
  assert.deepEqual((await call("list_files", { includeDirectories: true })).paths, [" odd?.md", "f", "x.png"]);
  await call("undo");
  assert.equal((await readPrivateStorage(page))["d/a.md"], "\uFEFFthe\r\n");
  await call("undo");
  await call("undo");
  assert.deepEqual(await readPrivateStorage(page), before);
  await assert.rejects(call("read_file", { path: "x.png" }), { message: /binary/ });
  await assert.rejects(call("get_current_document"), { code: "NO_LIVE_SESSION" });
});

browserTest("an edit by path is one read and one conditional write", async (t, context) => {
  const { call, page } = await startPage(t, context, { "d/a.md": "one" });
  await page.evaluate("actions.length = 0");
  await call("apply_markdown_edits", { ...append("one", " two"), path: "d/a.md" });
  assert.deepEqual(await page.evaluate("actions"), ["read_files", "change_files"]);

  // Another program writes the file just before the bridge's write begins.
  await page.evaluate(() => {
    const { createWritable } = FileSystemFileHandle.prototype;
    FileSystemFileHandle.prototype.createWritable = async function () {
      FileSystemFileHandle.prototype.createWritable = createWritable;
      const stream = await this.createWritable();
      await stream.write("theirs");
      await stream.close();
      return this.createWritable();
    };
  });
  await assert.rejects(call("apply_markdown_edits", { ...append("two", "!"), path: "d/a.md" }), {
    code: "FILE_CHANGED",
  });
  assert.deepEqual(await readPrivateStorage(page), { "d/a.md": "theirs" });
});

browserTest("files that exceed one batch are all read", async (t, context) => {
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((number) => [`${number}.md`, `${"x".repeat(3e6)}\nend`]));
  const { call } = await startPage(t, context, files);
  assert.deepEqual((await call("search_files", { query: "end" })).paths, Object.keys(files));
});

browserTest("with an editor, the document tools and dispatched actions work too", async (t, context) => {
  const { call, page, service } = await startPage(t, context, { "a.md": "teh" }, "teh");
  await call("apply_markdown_edits", replace("teh", "the"));
  await call("move_path", { sourcePath: "a.md", destinationPath: "b.md" });
  const { filePath, markdown, dirty } = await service.dispatch({ type: "get_current_document" });
  assert.deepEqual([filePath, markdown, dirty], ["b.md", "the", true]);
  await service.dispatch({ type: "save_document" });
  assert.deepEqual(
    [await readPrivateStorage(page), (await call("get_current_document")).dirty],
    [{ "b.md": "the" }, false],
  );
});

browserTest("an edit is one request, unless the user has typed since the last report", async (t, context) => {
  const { call, page } = await startPage(t, context, { "a.md": "one" }, "one");
  await call("get_current_document");
  await page.evaluate("actions.length = 0");
  await call("apply_markdown_edits", replace("one", "two"));
  assert.deepEqual(await page.evaluate("actions"), ["edit_document", "get_documents"]);

  await page.evaluate("openDocument.text += ' and two'");
  await call("apply_markdown_edits", replace("two", "three", { all: true }));
  assert.equal(await page.evaluate("openDocument.text"), "three and three");
  await page.evaluate("openDocument.text += ' four'");
  await call("apply_markdown_edits", replace("four", "five"));
  assert.equal(await page.evaluate("openDocument.text"), "three and three five");
});

// What the tab cannot do with files, and the disk can.
import assert from "node:assert/strict";

import { said } from "./history-cases.mjs";

export const TAB_CASES = {
  async "a name that the tab would take for another is refused"(start) {
    const files = { " a.md": "spaced", "a.md": "plain" };
    const { call, stored } = await start({ files });
    for (const name of ["delete_path", "read_file", "open_file"])
      await assert.rejects(call(name, { path: " a.md" }), { code: "INVALID_PATH" });
    for (const path of ["C:\\Users\\me\\a.md", "/home/me/a.md", "~/a.md", "file:///a.md", "\\\\server\\a.md"])
      await assert.rejects(call("create_file", { path }), { code: "INVALID_PATH", message: /workspace/ });
    assert.deepEqual(await stored(), files);
  },

  async "a text past the size limit is overwritten with force"(start) {
    const { call, stored } = await start({ files: { "big.md": "x".repeat(8 * 2 ** 20 + 1) } });
    const values = { path: "big.md", content: "small", overwrite: true };
    await assert.rejects(call("create_file", values), { code: "FORCE_REQUIRED" });
    await call("create_file", { ...values, force: true });
    assert.deepEqual(await stored(), { "big.md": "small" });
  },

  async "a search names what it could not read"(start) {
    const files = { "a.md": "cat", "drafts /b.md": "cat", "old.md": { bytes: [0x63, 0x61, 0x74, 0xe9] } };
    const { call } = await start({ files });
    const { paths, skipped } = await call("search_files", { query: "cat" });
    assert.deepEqual([paths, skipped.map(({ path }) => path)], [["a.md"], ["drafts ", "old.md"]]);
    await assert.rejects(call("read_file", { path: "old.md" }), { message: /UTF-16 or Windows-1252/ });
  },

  async "moving a native folder loses no file that the tab cannot see"(start) {
    const hidden = { "d/Why?.md": "why", "d/e/Meeting 10:30.md": "notes", "d/link.md": { linkTo: "../top.md" } };
    const files = { ...hidden, "top.md": "top", "d/a.md": "a", "d/e/run.sh": "ls" };
    const { call, stored } = await start({ files, native: true });
    assert.match(said(await call("move_path", { sourcePath: "d", destinationPath: "moved" })), /left.*executable/);
    assert.deepEqual(await stored(), { ...hidden, "top.md": "top", "moved/a.md": "a", "moved/e/run.sh": "ls" });
    await call("undo");
    assert.deepEqual(await stored(), files);
  },

  async "a native folder that looks empty is removed only by force"(start) {
    const { call, store, stored } = await start({ files: { "d/Why?.md": "why" }, native: true });
    await assert.rejects(call("delete_path", { path: "d" }), { code: "FORCE_REQUIRED" });
    await call("create_file", { path: "new/a.md", content: "a" });
    await store({ "new/Why?.md": "why" });
    assert.match(said(await call("undo")), /"new"/);
    assert.deepEqual(await stored(), { "d/Why?.md": "why", "new/Why?.md": "why" });
  },

  async "a delete that stops at a symlink says what is gone, and undo restores it"(start) {
    const files = { "top.md": "top", "d/a.md": "a", "d/m.md": { linkTo: "../top.md" }, "d/z.md": "z" };
    const { call, stored } = await start({ files, native: true });
    await assert.rejects(call("delete_path", { path: "d", force: true }), { code: "PARTLY_DONE", message: /undo/ });
    await call("undo");
    assert.deepEqual(await stored(), files);
  },

  async "a name that a native folder cannot hold leaves nothing behind"(start) {
    const { call, stored } = await start({ native: true });
    for (const path of ["new/con.md", `${"n".repeat(250)}.md`])
      await assert.rejects(call("create_file", { path, content: "x" }), { code: "INVALID_PATH" });
    assert.deepEqual([await stored(), (await call("list_files", { includeDirectories: true })).paths], [{}, []]);
  },

  async "a native folder gets one hint"(start) {
    const { call } = await start({ files: { "a.md": "a" }, native: true });
    assert.match(said(await call("list_files")), /--folder/);
    const { fileAccess, notices } = await call("get_workspace_status");
    assert.deepEqual([fileAccess, notices, (await call("list_files")).notices], ["tab", undefined, undefined]);
  },
};

// What the extension promises about documents and files, on today's website.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, replace, waitUntil } from "../support/harness.mjs";
import { chapters, differing, markAll, said, withMark } from "./history-cases.mjs";

export const UNTIDY =
  "# A\n\nteh word\n\n```js\nlet x;\n```\n\n| Name | City |\n|:---|---:|\n| Ada  | York |\n\n- step\n  ```sh\n  ls\n  ```\n\nlast\n";
const FIXED = UNTIDY.replace("teh", "the");
const toCrlf = (text) => text.replaceAll("\n", "\r\n");

/** The shared cases that describe a limit of the polling website. Each has a counterpart here. */
export const POLLING_ONLY =
  /autosave|title that a save resets|user opened and typed in|refused while the user keeps typing|undoing a discard|open file is told/;

export const EXTENSION_CASES = {
  async "the main job changes one word, and the editor keeps its widgets"(start) {
    const { call, user, stored } = await start({ files: { "a.md": UNTIDY } });
    await user.open("a.md");
    await user.type("last", " typed");
    const { notices } = await call("apply_markdown_edits", replace("teh", "the"));
    await call("save_document");
    assert.deepEqual([await stored(), notices], [{ "a.md": FIXED.replace("last", "last typed") }, undefined]);
    assert.deepEqual(await user.countWidgets(), { tables: 1, codeBlocks: 3 });
    assert.deepEqual(await user.listTabs(), ["a.md"]);
    assert.match(await user.page.locator("underwritten-mcp .activity").innerText(), /Saved a\.md/);
  },

  async "new tables and code blocks become widgets"(start) {
    const { call, user } = await start({ files: { "a.md": "one\n\ntwo\n\nthree\n" } });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", append("one", "\n\n|a|\n|---|"));
    await call("apply_markdown_edits", append("|---|", "\n|row|"));
    await call("apply_markdown_edits", {
      edits: [...replace("two", "```py\ntwo").edits, ...append("three", "\n```").edits],
    });
    assert.deepEqual(await user.countWidgets(), { tables: 1, codeBlocks: 1 });
    assert.equal(await user.page.getByTestId("body-cell-1-1").inputValue(), "row");
  },

  ...Object.fromEntries(
    ["Save", "autosave"].map((kind) => [
      `the site's own ${kind} keeps fences, padding, CRLF and a byte order mark`,
      async (start) => {
        const text = `\uFEFF${toCrlf(UNTIDY)}`;
        const { call, user, stored } = await start({ files: { "a.md": text }, autosaves: kind === "autosave" });
        await user.open("a.md");
        await user.type("Ada", "m");
        await call("apply_markdown_edits", replace("teh", "the"));
        for (const keys of ["1", "12"]) {
          await (keys === "1" ? user.type("last", "1") : user.page.keyboard.type("2"));
          if (kind === "Save") await user.save();
          const expected = text.replace("Ada", "Adam").replace("teh", "the").replace("last", `last${keys}`);
          await waitUntil(async () => (await stored())["a.md"] === expected);
        }
        await waitUntil(async () => (await user.listTabs()).join() === "a.md");
        assert.equal((await call("get_current_document")).dirty, false);
      },
    ]),
  ),

  async "a plain file keeps its fences, although the site empties them after a reload"(start) {
    const { call, reload, stored } = await start({ files: { "a.mdx": UNTIDY } });
    await call("open_file", { path: "a.mdx" });
    await call("apply_markdown_edits", replace("teh", "the"));
    await reload();
    assert.equal((await call("get_current_document")).markdown, FIXED);
    await call("save_document");
    assert.deepEqual(await stored(), { "a.mdx": FIXED });
  },

  async "opening a file gives autosave nothing to rewrite"(start) {
    const { call, stored, user } = await start({ files: { "a.md": UNTIDY }, autosaves: true });
    await call("open_file", { path: "a.md" });
    assert.deepEqual(await user.listTabs(), ["a.md"]);
    await sleep(1500);
    assert.deepEqual(await stored(), { "a.md": UNTIDY });
  },

  async "another program's change is reported, and never overwritten"(start) {
    const { call, store, stored } = await start({ files: { "a.md": UNTIDY } });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", replace("last", "end"));
    await store({ "a.md": FIXED });
    await assert.rejects(call("save_document"), { code: "FILE_CHANGED", message: /\[-the-]\{\+teh\+}/ });
    await waitUntil(async () => /changed on disk/.test(said(await call("get_current_document"))));
    assert.deepEqual(await stored(), { "a.md": FIXED });
  },

  async "unsaved text in another document tab is searched, guarded, repaired and follows a move"(start) {
    const files = { "a.md": `${UNTIDY}[b](b.md)\n`, "b.md": "bee\n" };
    const { call, user, stored, reload } = await start({ files });
    await user.open("a.md");
    await user.type("word", "smith");
    await call("open_file", { path: "b.md", discardUnsavedChanges: true });
    assert.deepEqual((await call("get_workspace_status")).otherDocuments, [{ path: "a.md", dirty: true }]);
    assert.deepEqual((await call("search_files", { query: "wordsmith" })).paths, ["a.md"]);
    await assert.rejects(call("delete_path", { path: "a.md" }), { code: "FORCE_REQUIRED" });
    await assert.rejects(call("create_file", { path: "a.md", content: "", overwrite: true }), {
      code: "UNSAVED_CHANGES",
    });

    await call("move_path", { sourcePath: "b.md", destinationPath: "c.md" });
    await call("move_path", { sourcePath: "a.md", destinationPath: "d/a.md" });
    assert.deepEqual(await user.listTabs(), ["d/a.md*", "c.md"]);
    await waitUntil(() => user.seesInTree("c.md"), 100);
    await reload();
    const expected = files["a.md"].replace("word", "wordsmith").replace("b.md", "../c.md");
    assert.equal((await call("open_file", { path: "d/a.md" })).markdown, expected);
    await call("save_document");
    assert.deepEqual(await stored(), { "d/a.md": expected, "c.md": "bee\n" });
  },

  async "a deleted file's unsaved tab stays, and its saved tab closes"(start) {
    const { call, user } = await start({ files: { "d/a.md": "one", "d/b.md": "two", "c.md": "three" } });
    await call("open_file", { path: "d/a.md" });
    await call("apply_markdown_edits", replace("one", "1"));
    for (const path of ["d/b.md", "c.md"]) await call("open_file", { path });
    await call("delete_path", { path: "d", force: true });
    assert.deepEqual(await user.listTabs(), ["a.md*", "c.md"]);
  },

  ...Object.fromEntries(
    ["other names", "an exact copy"].map((kind) => [
      `an edit of 400 files ends in its own folder after Change Folder to ${kind}`,
      async (start) => {
        const files = chapters(400);
        const otherFiles = kind === "an exact copy" ? files : { "notes.md": "Buy milk." };
        const { call, user, stored, storedInOther } = await start({ files, otherFiles, native: true });
        const edit = call("apply_markdown_edits", markAll(files));
        await waitUntil(async () => differing(files, await stored()).length > 0);
        const [writtenCount] = await Promise.all([
          user.changeFolder("other").then(async () => differing(files, await stored()).length),
          edit,
        ]);
        assert.ok(writtenCount < 400, "The edit ended before the folder was changed.");
        assert.deepEqual([await stored(), await storedInOther()], [withMark(files), otherFiles]);
      },
    ]),
  ),

  async "a native folder's move leaves what the browser cannot see, and a change of case works"(start) {
    const files = { "d/Why?.md": "why", "d/e/a.png": { bytes: [0, 255] }, "d/b.md": "b", "d/run.sh": "ls" };
    const { call, stored } = await start({ files, native: true });
    assert.match(said(await call("move_path", { sourcePath: "d", destinationPath: "z" })), /Left in place.*"d"/);
    await call("move_path", { sourcePath: "z/b.md", destinationPath: "z/B.md" });
    assert.deepEqual(await stored(), {
      "d/Why?.md": "why",
      "z/e/a.png": files["d/e/a.png"],
      "z/B.md": "b",
      "z/run.sh": "ls",
    });
    await assert.rejects(call("create_file", { path: "new/con.md" }), { code: "INVALID_PATH" });
    assert.deepEqual((await call("list_files", { includeDirectories: true })).paths, ["d", "z"]);
  },

  async "the keyboard pauses all access, also across a reload"(start) {
    const { call, user } = await start({ files: { "a.md": "secret" } });
    await call("open_file", { path: "a.md" });
    await user.page.getByRole("button", { name: "Pause agent access" }).press("Enter");
    await user.reload();
    await waitUntil(async () => (await user.page.locator("underwritten-mcp").getAttribute("data-state")) === "paused");
    await waitUntil(async () => /paused/.test(said(await call("get_workspace_status"))));
    for (const [name, values] of [["get_current_document"], ["read_file", { path: "a.md" }], ["list_files"]])
      await assert.rejects(call(name, values), { message: /paused/ });
    assert.doesNotMatch(JSON.stringify(await call("get_workspace_status")), /a\.md/);
    await user.page.getByRole("button", { name: "Resume agent access" }).press("Space");
    await waitUntil(async () => (await call("get_workspace_status")).hasEditor);
    assert.equal((await call("get_current_document")).markdown, "secret");
  },
};

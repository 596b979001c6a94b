// Work on saved files, which must come out the same through the tab and on the disk.
import assert from "node:assert/strict";

import { replace } from "../support/harness.mjs";
import { chapters, markAll, withMark } from "./history-cases.mjs";

const SHELF = Object.assign({}, ...["a/", "a/deep/", "b/", ""].map((folder) => chapters(12, folder)));

export const FILE_CASES = {
  async "many files are searched, edited and reverted, with progress"(start) {
    const { call, stored } = await start({ files: SHELF });
    await call("open_file", { path: "b/103.md" });
    const { paths, total } = await call("search_files", { query: "ENDS" });
    assert.deepEqual([paths, total], [Object.keys(SHELF).toSorted(), 48]);
    const steps = [];
    await call("apply_markdown_edits", markAll(SHELF), { onprogress: (step) => steps.push(step) });
    assert.deepEqual(await stored(), withMark(SHELF));
    assert.equal((await call("get_current_document")).markdown, "Chapter 3 ends!.\n");
    assert.ok(steps.some(({ message }) => /^Writing files: \d+ of 49$/.test(message)));
    assert.ok(
      steps.every(
        ({ progress, total: all = progress }, at) => progress <= all && !(steps[at - 1]?.progress >= progress),
      ),
    );
    await call("undo");
    assert.deepEqual(await stored(), SHELF);
  },

  async "one bad file among many stops the edit before any is written"(start) {
    const files = { ...SHELF, "b/111.md": "Other words." };
    const { call, stored } = await start({ files });
    await assert.rejects(call("apply_markdown_edits", markAll(files)), { code: "TARGET_NOT_FOUND", message: /b\/111/ });
    assert.deepEqual(await stored(), files);
  },

  async "calls that are sent together take effect in their order"(start) {
    const { call, stored } = await start({ files: SHELF });
    const [before, , after, , moved] = await Promise.all([
      call("search_files", { query: "!" }),
      call("apply_markdown_edits", markAll(chapters(12, "b/"))),
      call("search_files", { query: "!" }),
      call("move_path", { sourcePath: "b/100.md", destinationPath: "c/d/" }),
      call("read_file", { path: "c/d/100.md" }),
    ]);
    assert.deepEqual([before.total, after.total, moved.content], [0, 12, "Chapter 0 ends!.\n"]);
    assert.equal((await stored())["b/100.md"], undefined);
  },

  async "a folder with the open file is moved and deleted, and both are undone"(start) {
    const { call, stored } = await start({ files: SHELF });
    await call("open_file", { path: "a/deep/101.md" });
    await call("apply_markdown_edits", replace("Chapter", "Part"));
    await call("move_path", { sourcePath: "a", destinationPath: "z" });
    const { filePath, markdown, dirty } = await call("get_current_document");
    assert.deepEqual([filePath, markdown, dirty], ["z/deep/101.md", "Part 1 ends.\n", true]);
    assert.equal(Object.keys(await stored()).filter((path) => path.startsWith("z/")).length, 24);
    await call("delete_path", { path: "z", force: true });
    assert.equal(Object.keys(await stored()).length, 24);
    await call("undo");
    await call("undo");
    assert.deepEqual([await stored(), (await call("get_current_document")).markdown], [SHELF, markdown]);
  },

  async "hidden entries and node_modules are counted, and entered only when asked for"(start) {
    const files = { "a.md": "cat", ".git/objects/x.md": "cat", "b/node_modules/p/c.md": "cat", "b/B.md": "cat" };
    const { call } = await start({ files });
    const all = await call("list_files", { recursive: true, includeDirectories: true });
    assert.deepEqual([all.paths, all.ignored], [["a.md", "b", "b/B.md"], 2]);
    assert.deepEqual((await call("search_files", { query: "cat" })).paths, ["a.md", "b/B.md"]);
    const inside = { path: "b/node_modules" };
    assert.deepEqual((await call("list_files", { ...inside, recursive: true })).paths, ["b/node_modules/p/c.md"]);
    assert.equal((await call("search_files", { ...inside, query: "cat" })).total, 1);
  },
};

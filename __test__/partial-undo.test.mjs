// Undoing and redoing some files or hunks of a change, and undoing a change whose files have moved.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";

import { testEachBackend } from "./support/backends.mjs";
import { serveDirectory } from "./support/directory.mjs";
import { readDirectory } from "./support/disk-files.mjs";
import { append, replace, createRandom, startSession } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const FILES = { "a.md": "teh one\n\nteh two\n", "d/b.md": "teh three\n", "d/c.md": "teh four\n" };
const FIXED = Object.fromEntries(Object.entries(FILES).map(([path, text]) => [path, text.replaceAll("teh", "the")]));
const fixAll = { glob: "**", ...replace("teh", "the", { all: true }) };

testEachBackend("a hunk or a file is undone, and the rest stays", FILES, async ({ call, readFiles }) => {
  const { changeId } = await call("apply_markdown_edits", fixAll);
  const getHistory = (values) => call("history", { changeId, ...values });
  const partial = await call("undo", { changeId, paths: ["a.md"], hunks: [2] });
  assert.deepEqual(await readFiles(), { ...FIXED, "a.md": "the one\n\nteh two\n" });
  const { diff, changes } = await getHistory({ path: "a.md" });
  assert.equal(diff, "--- a.md (changed)\n#1 1: [-teh-]{+the+} one\n#2 (undone) 3: [-teh-]{+the+} two\n");
  assert.equal(changes[0].state, "partlyUndone");
  await assert.rejects(call("undo", { changeId, paths: ["a.md"], hunks: [2] }), { code: "NOTHING_TO_UNDO" });

  await call("undo", { changeId: partial.changeId });
  assert.deepEqual([await readFiles(), (await getHistory()).changes[0].state], [FIXED, "done"]);
  await call("undo", { paths: ["d"] });
  assert.deepEqual(await readFiles(), { ...FILES, "a.md": FIXED["a.md"] });
  await call("undo", {});
  assert.deepEqual([await readFiles(), (await getHistory()).changes[0].state], [FILES, "undone"]);
  await call("undo", { changeId, paths: ["d/c.md"], redo: true });
  assert.deepEqual(await readFiles(), { ...FILES, "d/c.md": FIXED["d/c.md"] });
});

testEachBackend("undo follows files that were moved since", FILES, async ({ call, readFiles }) => {
  const { changeId } = await call("apply_markdown_edits", fixAll);
  await call("move_path", { sourcePath: "d", destinationPath: "e" });
  await call("move_path", { sourcePath: "e/b.md", destinationPath: "b.md" });
  await call("apply_markdown_edits", { path: "b.md", ...append("three", "!") });
  await call("undo", { changeId, paths: ["b.md"] });
  await call("undo", { changeId });
  assert.deepEqual(await readFiles(), { "a.md": FILES["a.md"], "b.md": "teh three!\n", "e/c.md": FILES["d/c.md"] });
});

test("undo finds a file that another program renamed, and a conflict gives the call for the others", async (t) => {
  const { call, root } = await serveDirectory(t, FILES);
  const { changeId } = await call("apply_markdown_edits", fixAll);
  fs.renameSync(join(root, "d/b.md"), join(root, "renamed.md"));
  fs.writeFileSync(join(root, "d/c.md"), "a four\n");
  const { code, message } = await call("undo", { changeId }).catch((error) => error);
  const values = JSON.parse(/\{.*\}/.exec(message)[0]);
  assert.deepEqual([code, values], ["UNDO_CONFLICT", { changeId, paths: ["!d/c.md"] }]);
  await call("undo", values);
  assert.deepEqual(readDirectory(root), { "a.md": FILES["a.md"], "renamed.md": FILES["d/b.md"], "d/c.md": "a four\n" });
});

test("one file of a deleted directory comes back, and the others later", async (t) => {
  const { call, root } = await serveDirectory(t, FILES);
  fs.mkdirSync(join(root, "d/empty"));
  await call("delete_path", { path: "d", force: true });
  await call("undo", { paths: ["d/b.md"] });
  assert.deepEqual(fs.readdirSync(join(root, "d")), ["b.md"]);
  await call("undo", {});
  assert.deepEqual([readDirectory(root), fs.existsSync(join(root, "d/empty"))], [FILES, true]);
});

test("a part that cannot stand alone, or does not exist, is refused with the reason", async (t) => {
  const { call, root } = await serveDirectory(t, { ...FILES, "i.md": "# I\n\n[a](a.md)\n" });
  const write = async (tool, values) => (await call(tool, values)).changeId;
  const edit = await write("apply_markdown_edits", fixAll);
  const move = await write("move_path", { sourcePath: "a.md", destinationPath: "z.md" });
  const section = await write("move_section", { path: "i.md", section: "I", toPath: "j.md" });
  const undo = await write("undo", { changeId: edit, paths: ["d"] });
  const before = readDirectory(root);
  for (const [values, message] of [
    [{ changeId: move, paths: ["i.md"] }, /it moved files/],
    [{ changeId: section, paths: ["j.md"] }, /it moved text/],
    [{ changeId: undo, paths: ["d/b.md"] }, /give redo/],
    [{ changeId: edit, hunks: [1] }, /exactly one file/],
    [{ changeId: edit, paths: ["a.md"], hunks: [3] }, /from 1 to 2/],
    [{ changeId: edit, paths: ["x.md"] }, /no path "x.md"/],
    [{ changeId: edit, paths: [] }, /must not be empty/],
    [{ changeId: move, redo: true }, /not undone/],
    [{ redo: true }, /needs a changeId/],
  ]) {
    await assert.rejects(call("undo", values), { message }, JSON.stringify(values));
  }
  assert.deepEqual(readDirectory(root), before);
});

test("a hunk of the open document is undone around later typing, saved or not", async (t) => {
  for (const path of [undefined, "a.md"]) {
    const { call, files } = await startSession(t, { files: FILES });
    await call("open_file", { path: "a.md" });
    const { changeId } = await call("apply_markdown_edits", { path, ...replace("teh", "the", { all: true }) });
    await call("apply_markdown_edits", append("one", "!"));
    await call("undo", { changeId, hunks: [1] });
    assert.equal((await call("get_current_document")).markdown, "teh one!\n\nthe two\n");
    assert.equal(files.get("a.md"), path ? "teh one\n\nthe two\n" : FILES["a.md"]);
  }
});

test("random subsets of hunks, undone and redone in random order, end at the original bytes", async (t) => {
  const random = createRandom(1);
  const words = [
    "sea ",
    "fog ",
    "é ",
    "灯台",
    "\n",
    "\r\n",
    "\n\n",
    "# H\n",
    "- a\n",
    "a long run of words that stays, ".repeat(2),
  ];
  const createWords = (count) => Array.from({ length: count }, () => random(words));
  for (let round = 0; round < 20; round++) {
    const original = createWords(80);
    const edited = original.flatMap((word) => (random(6) ? [word] : createWords(random(3)))).join("");
    const { call, root } = await serveDirectory(t, { "a.md": original.join("") });
    const { changeId } = await call("create_file", { path: "a.md", content: edited, overwrite: true });
    const listHunks = async () => (await call("history", { changeId, hunks: true })).hunks;
    const seenTexts = new Map([["", edited]]);
    for (let step = 0, hunks = await listHunks(); hunks.some(({ isUndone }) => !isUndone); step++) {
      const redo = step < 6 && random(3) === 0 && hunks.some(({ isUndone }) => isUndone);
      const candidates = hunks.filter(({ isUndone }) => isUndone === redo).map(({ number }) => number);
      await call("undo", { changeId, redo, hunks: [random(candidates), ...candidates.filter(() => random(4) === 0)] });
      hunks = await listHunks();
      // The text depends only on which hunks are undone.
      const key = hunks
        .filter(({ isUndone }) => isUndone)
        .map(({ number }) => number)
        .join();
      const text = readDirectory(root)["a.md"];
      assert.equal(text, seenTexts.get(key) ?? text);
      seenTexts.set(key, text);
    }
    assert.equal(readDirectory(root)["a.md"], original.join(""));
    assert.equal((await call("history", { changeId })).changes[0].state, "undone");
  }
});

// A directory that other bridges and other programs write to, and a history that is damaged or full.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { runContention } from "./support/contention.mjs";
import { serveDirectory } from "./support/directory.mjs";
import { listEntries, readDirectory, writeDirectory } from "./support/disk-files.mjs";
import { createPrivateBridge, replace, createTempDirectory, startAgent } from "./support/harness.mjs";
import { onUnix, test } from "./support/test.mjs";

const MIB = 1024 * 1024;

const createFiles = (count, getPath = (index) => `${index}.md`) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [getPath(1000 + index), `old ${index}\n`]));
const EDIT_ALL = { ...replace("old", "new"), glob: "**" };

/** The bridge works on threads of its own, so this sees its call in progress. */
function blockUntil(predicate) {
  const deadline = performance.now() + 60_000;
  while (!predicate()) assert.ok(performance.now() < deadline, `This never came true: ${predicate}`);
}

function isEdited(file) {
  try {
    return fs.readFileSync(file, "utf8").startsWith("new");
  } catch {
    // On Windows a file is missing for a moment while it is replaced.
    return false;
  }
}

test("bridges with different options, and an outside writer, lose no acknowledged line", async (t) => {
  const root = createTempDirectory();
  const calls = [];
  for (const flags of [[], ["--no-history"]])
    calls.push((await startAgent(t, [...(await createPrivateBridge()).flags, ...flags, "--folder", root])).call);
  // Elsewhere no system call tells whether a file is open, so a write through an earlier handle can come too late.
  const outsideIntervalMs = process.platform === "linux" ? 15 : 5000;
  const { bridgeLines } = await runContention(root, calls, 2000, { outsideIntervalMs });
  assert.ok(Math.min(...bridgeLines) > 0, String(bridgeLines));
});

test("a rollback goes on past a conflict, and the error names what stands", async (t) => {
  const files = createFiles(900);
  const { call, root } = await serveDirectory(t, files);
  const edit = call("apply_markdown_edits", EDIT_ALL);
  blockUntil(() => isEdited(join(root, "1001.md")));
  const changes = { "1000.md": "new 0\ntheirs\n", "1899.md": "theirs\n" };
  writeDirectory(root, changes);
  const error = await edit.catch((reason) => reason);
  assert.equal(error.code, "PARTLY_DONE");
  assert.match(error.message, /"1899.md" was changed.*Done \(1\): "1000.md"\. Not done: 899\./);
  assert.deepEqual(readDirectory(root), { ...files, ...changes });
  await call("undo", { changeId: error.changeId });
  assert.equal(readDirectory(root)["1000.md"], "old 0\ntheirs\n");
});

test("a call stops when a directory leaves the workspace", onUnix("way to move an open directory"), async (t) => {
  const { call, root } = await serveDirectory(
    t,
    createFiles(900, (index) => `d/${index}.md`),
  );
  const outside = join(createTempDirectory(), "d");
  const edit = call("apply_markdown_edits", EDIT_ALL);
  blockUntil(() => isEdited(join(root, "d/1000.md")));
  fs.renameSync(join(root, "d"), outside);
  const { code, message } = await edit.catch((reason) => reason);
  const editedCount = Object.values(readDirectory(outside)).filter((text) => text.startsWith("new")).length;
  assert.equal(code, "PARTLY_DONE");
  assert.match(message, RegExp(`Done \\(${editedCount}\\)`));
  assert.ok(editedCount < 900);
  assert.deepEqual([listEntries(root).length, listEntries(outside).length], [0, 900]);
});

test("another bridge's undo waits for the call that it reverts", async (t) => {
  const files = createFiles(900);
  const { call, root, runtimeDir } = await serveDirectory(t, files);
  const other = await serveDirectory(t, {}, { root, runtimeDir });
  const edit = call("apply_markdown_edits", EDIT_ALL);
  blockUntil(() => isEdited(join(root, "1000.md")));
  const [record] = listEntries(join(runtimeDir, "history")).flatMap(([path]) => /-(\w+)\.json$/.exec(path)?.[1] ?? []);
  const results = await Promise.all([edit, other.call("undo", { changeId: record })]);
  assert.deepEqual(
    results.map(({ fileCount }) => fileCount),
    [900, 900],
  );
  assert.deepEqual(readDirectory(root), files);
});

test("one damaged byte in a pack costs one file its undo", async (t) => {
  const files = createFiles(40);
  const { call, root, runtimeDir } = await serveDirectory(t, files);
  await call("apply_markdown_edits", EDIT_ALL);
  const pack = join(runtimeDir, listEntries(runtimeDir).find(([path]) => path.endsWith(".pack"))[0]);
  fs.writeFileSync(pack, fs.readFileSync(pack, "utf8").replace("old 7\n", "olD 7\n"));
  const { notices, changeId } = await call("undo", {});
  assert.match(notices.join(), /could not bring back "1007.md" \(its backup is damaged/);
  assert.deepEqual(readDirectory(root), { ...files, "1007.md": "new 7\n" });
  await call("undo", { changeId });
  assert.equal(readDirectory(root)["1008.md"], "new 8\n");
});

test("a moved section stays where it is if its source has no intact backup", async (t) => {
  const { call, root, runtimeDir } = await serveDirectory(t, { "a.md": "# A\n\n## B\n\nb\n" });
  const { revision } = await call("read_file", { path: "a.md" });
  await call("move_section", { path: "a.md", section: "B", toPath: "b.md" });
  fs.rmSync(join(runtimeDir, listEntries(runtimeDir).find(([path]) => path.endsWith(revision))[0]));
  await assert.rejects(call("undo", {}), { code: "NOTHING_TO_UNDO", message: /damaged/ });
  assert.match(readDirectory(root)["b.md"], /b\n/);
});

test("large files never evict a text, and the delete that does not fit needs force", async (t) => {
  const { call, root } = await serveDirectory(t, { "chapter.md": "words\n" });
  const { changeId } = await call("delete_path", { path: "chapter.md" });
  for (const number of [1, 2, 3, 4, 5]) {
    fs.writeFileSync(join(root, "film.mov"), Buffer.from([0, number]));
    fs.truncateSync(join(root, "film.mov"), 55 * MIB);
    if (number < 5) await call("delete_path", { path: "film.mov" });
  }
  await assert.rejects(call("delete_path", { path: "film.mov" }), { code: "FORCE_REQUIRED" });
  assert.match((await call("delete_path", { path: "film.mov", force: true })).notices[0], /cannot bring back/);
  await call("undo", { changeId });
  assert.deepEqual(readDirectory(root), { "chapter.md": "words\n" });
});

test("an undone delete keeps modes and modification times, and an edit keeps a hard link", async (t) => {
  const { call, root } = await serveDirectory(t, { "d/a.md": "old\n", "b.md": "old\n" });
  const describe = () => ["d", "d/a.md"].map((path) => fs.statSync(join(root, path)).mode);
  fs.chmodSync(join(root, "d"), 0o750);
  fs.utimesSync(join(root, "d/a.md"), 1e9, 1e9);
  const expected = describe();
  await call("delete_path", { path: "d", force: true });
  await call("undo", {});
  assert.deepEqual([describe(), fs.statSync(join(root, "d/a.md")).mtimeMs], [expected, 1e12]);

  const link = join(createTempDirectory(), "link.md");
  fs.linkSync(join(root, "b.md"), link);
  await call("apply_markdown_edits", EDIT_ALL);
  assert.equal(fs.readFileSync(link, "utf8"), "new\n");
});

test("a dry run gives the verdict of the real call on a read-only file", async (t) => {
  const files = { "a.md": "old [b](d/b.md)\n", "d/b.md": "old [a](../a.md)\n" };
  const { call, root } = await serveDirectory(t, files);
  fs.chmodSync(join(root, "d/b.md"), 0o444);
  for (const dryRun of [true, false]) {
    const expected = { code: "ACTION_FAILED", message: /b\.md.*read-only/ };
    await assert.rejects(call("apply_markdown_edits", { ...EDIT_ALL, dryRun }), expected);
    await assert.rejects(call("move_path", { sourcePath: "d", destinationPath: "e/f", dryRun }), expected);
  }
  assert.deepEqual(readDirectory(root), files);
});

test("lines that end in CR alone work as they do with LF", async (t) => {
  const text = "---\ntitle: T\n---\n\n# A\n\none\ntwo [b](#b)\n\n```\n# no\n```\n\n## B\n\n- three\n\n## C\n\nfour\n";
  const edit = (edits) => ["apply_markdown_edits", { path: "a.md", edits: [edits] }];
  const steps = [
    ["search_files", { query: "three" }],
    ["search_files", { query: "one\ntwo" }],
    ["search_files", { query: "no", proseOnly: true }],
    ["find_links", { from: "a.md" }],
    ["read_file", { path: "a.md", includeOutline: true }],
    ["read_file", { path: "a.md", section: "B" }],
    edit({ type: "replace", target: { text: "one\ntwo" }, newText: "1\n2" }),
    edit({ type: "append", target: { section: "B" }, newText: "- more\n- and" }),
    edit({ type: "replace", target: { frontMatter: "tags" }, newText: "[x]" }),
    edit({ type: "replace", target: { section: "C" }, newText: "## C\n\nfive\n" }),
    ["move_section", { path: "a.md", section: "B", after: "C" }],
    ["move_section", { path: "a.md", section: "B", toPath: "b.md" }],
  ];
  async function runSteps(ending) {
    const { call, root } = await serveDirectory(t, { "a.md": text.replaceAll("\n", ending) });
    const outcomes = [];
    for (const [name, values] of steps) {
      const { revision: _revision, changeId: _changeId, ...result } = await call(name, values);
      outcomes.push(JSON.stringify(result).replaceAll("\\r", "\\n").replaceAll("␍", "↵"));
    }
    return { outcomes, files: Object.values(readDirectory(root)) };
  }
  const { outcomes, files } = await runSteps("\n");
  assert.deepEqual(await runSteps("\r"), { outcomes, files: files.map((each) => each.replaceAll("\n", "\r")) });
});

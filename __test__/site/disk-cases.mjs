// What `--folder` promises. Each case has a native folder that `--folder` names.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { listEntries, readDirectory, writeDirectory } from "../support/disk-files.mjs";
import { replace, createTempDirectory, waitUntil } from "../support/harness.mjs";
import { IS_WINDOWS } from "../support/test.mjs";
import { said } from "./history-cases.mjs";

const IMAGE = { bytes: [0x89, 0x50, 0, 0xff] };
const ODD = {
  "top.md": "top",
  "d/a.md": "\uFEFFteh\r\n",
  "d/marks.md": "\uFEFF\uFEFFtwo marks",
  [`d/${"長".repeat(83)}.md`]: "long",
  "d/e/run.sh": "teh",
  "d/e/cover.png": IMAGE,
  // Windows allows no such names, and only Linux tells names apart by their case.
  ...(!IS_WINDOWS && { "d/Why?.md": "why", "d/ spaced /LICENSE": "free", "d/link.md": { linkTo: "../top.md" } }),
  ...(process.platform === "linux" && { "d/why?.md": "twin" }),
};

/** Every entry with its mode, which shows empty folders and leftovers too. */
const modes = (root) =>
  Object.fromEntries(listEntries(root).map(([path]) => [path, fs.lstatSync(join(root, path)).mode]));
const under = (entries, from, to) =>
  Object.fromEntries(Object.entries(entries).map(([path, value]) => [path.replace(from, to), value]));

const withAndWithoutOpenFile = (name, body) => ({
  [name]: (start) => body(start),
  [`${name}, with a file of it open`]: (start) =>
    body(async (options) => {
      const world = await start(options);
      await world.call("open_file", { path: "d/a.md" });
      return world;
    }),
});

export const DISK_CASES = {
  async "status names the folder that the tab shows, and follows Change Folder"(start) {
    const files = { "a.md": "teh" };
    const { call, roots, changeFolder, stored, storedInOther } = await start({ files, otherFiles: files });
    const { fileAccess, folder, notices } = await call("get_workspace_status");
    assert.deepEqual([fileAccess, folder, notices], ["disk", roots.first, undefined]);
    await changeFolder("other");
    await call("apply_markdown_edits", { ...replace("teh", "the"), path: "a.md" });
    assert.deepEqual([await stored(), await storedInOther()], [files, { "a.md": "the" }]);
    assert.deepEqual([fs.readdirSync(roots.first), fs.readdirSync(roots.other)], [["a.md"], ["a.md"]]);
  },

  ...withAndWithoutOpenFile("an edit in a folder keeps modes and a byte order mark", async (start) => {
    const { call, stored, roots } = await start({ files: ODD });
    fs.chmodSync(join(roots.first, "d"), 0o700);
    const before = modes(roots.first);
    await call("apply_markdown_edits", { ...replace("teh", "the"), paths: ["d/a.md", "d/e/run.sh"] });
    assert.deepEqual(await stored(), { ...ODD, "d/a.md": "\uFEFFthe\r\n", "d/e/run.sh": "the" });
    assert.equal((await call("read_file", { path: "d/a.md" })).content, "the\r\n");
    await call("undo");
    assert.deepEqual([await stored(), modes(roots.first)], [ODD, before]);
  }),

  ...withAndWithoutOpenFile("a folder moves with its hidden names, links and modes", async (start) => {
    const { call, stored, roots } = await start({ files: ODD });
    fs.chmodSync(join(roots.first, "d"), 0o700);
    const before = modes(roots.first);
    const result = await call("move_path", { sourcePath: "d", destinationPath: "moved" });
    assert.match(said(result), /^Links were not checked in [^"]*"moved\/marks\.md" \([^"]*\)\.$/);
    assert.deepEqual(
      [await stored(), modes(roots.first)],
      [ODD, before].map((all) => under(all, /^d\b/, "moved")),
    );
    await call("undo");
    assert.deepEqual([await stored(), modes(roots.first)], [ODD, before]);
  }),

  ...withAndWithoutOpenFile("a deleted folder comes back whole after a restart", async (start) => {
    const { call, stored, roots, restartBridge } = await start({ files: ODD });
    fs.chmodSync(join(roots.first, "d"), 0o700);
    const before = modes(roots.first);
    await call("delete_path", { path: "d", force: true });
    assert.deepEqual(fs.readdirSync(roots.first), ["top.md"]);
    await restartBridge();
    const { changeId } = await call("undo");
    assert.deepEqual([await stored(), modes(roots.first)], [ODD, before]);
    await call("undo", { changeId });
    assert.deepEqual(fs.readdirSync(roots.first), ["top.md"]);
  }),

  async "a binary file is overwritten and deleted without force, since undo keeps it"(start) {
    const files = { "top.md": "top", "a.png": IMAGE };
    const { call, stored } = await start({ files });
    await call("create_file", { path: "a.png", content: "text", overwrite: true });
    await call("undo");
    await call("delete_path", { path: "a.png" });
    await call("undo");
    assert.deepEqual(await stored(), files);
  },

  async "names that the tab would change are used where they exist"(start) {
    const { call, stored } = await start({ files: { "Why?.md": "old", "Q?/a.md": "a" } });
    await call("create_file", { path: "Why?.md", content: "new", overwrite: true });
    await call("move_path", { sourcePath: "Why?.md", destinationPath: "Q?" });
    await call("create_file", { path: "Q?/How?", content: "how" });
    assert.deepEqual(await stored(), { "Q?/Why?.md": "new", "Q?/a.md": "a", "Q?/How?.md": "how" });
  },

  async "large films do not keep undo from a folder's text"(start) {
    const { call, roots } = await start({ files: { "d/a.mp4": "", "d/b.mp4": "", "d/z.md": "text" } });
    for (const name of ["d/a.mp4", "d/b.mp4"]) fs.truncateSync(join(roots.first, name), 33 * 2 ** 20);
    assert.match(said(await call("delete_path", { path: "d", force: true })), /cannot bring back "d\/b\.mp4"\./);
    await call("undo");
    assert.deepEqual(fs.readdirSync(join(roots.first, "d")), ["a.mp4", "z.md"]);
  },

  async "nothing outside the folder is read or written"(start) {
    const [outside, secrets] = [createTempDirectory(), { "secret.md": "cat" }];
    writeDirectory(outside, secrets);
    const files = { "a.md": "cat", out: { linkTo: outside }, "file.md": { linkTo: join(outside, "secret.md") } };
    const { call, stored } = await start({ files });
    const { paths, skipped } = await call("search_files", { query: "cat" });
    assert.deepEqual([paths, skipped.map(({ path }) => path)], [["a.md"], ["file.md", "out"]]);
    for (const path of ["file.md", "out/secret.md"]) {
      for (const [name, values] of [
        ["read_file", { path }],
        ["create_file", { path, content: "x", overwrite: true, force: true }],
        ["apply_markdown_edits", { ...replace("cat", "dog"), path }],
      ])
        await assert.rejects(call(name, values), { code: "INVALID_PATH", message: /symlink/ });
    }
    await assert.rejects(call("move_path", { sourcePath: "a.md", destinationPath: "out/" }), { code: "INVALID_PATH" });
    // On Windows, undo cannot make a link.
    if (!IS_WINDOWS) await call("delete_path", { path: "out" }).then(() => call("undo"));
    assert.deepEqual([await stored(), readDirectory(outside)], [files, secrets]);
  },

  async "nothing is written in .git"(start) {
    const files = { "a.md": "a", ".git/config.txt": "a", "sub/.git/HEAD": "a" };
    const { call, stored } = await start({ files });
    for (const [name, values] of [
      ["create_file", { path: ".GIT/hooks/pre-commit.sh" }],
      ["create_folder", { path: ".git/hooks" }],
      ["apply_markdown_edits", { ...replace("a", "b"), paths: ["a.md", ".git/config.txt"] }],
      ["move_path", { sourcePath: "a.md", destinationPath: ".git" }],
      ["move_path", { sourcePath: ".git", destinationPath: "git" }],
      ["delete_path", { path: "sub", force: true }],
    ])
      await assert.rejects(call(name, values), { code: "INVALID_PATH", message: /Git/ });
    assert.deepEqual(await stored(), files);
  },

  async "a read-only file stops an edit, and the files before it are put back"(start) {
    const files = { "a.md": "teh", "b.md": "teh" };
    const { call, stored, roots } = await start({ files });
    fs.chmodSync(join(roots.first, "b.md"), 0o444);
    const edit = { ...replace("teh", "the"), paths: Object.keys(files) };
    await assert.rejects(call("apply_markdown_edits", edit), { code: "ACTION_FAILED", message: /b\.md.*read-only/ });
    assert.deepEqual(await stored(), files);
  },

  async "the file tree is refreshed, and what a killed bridge left is removed"(start) {
    const left = `.underwritten-9999999-${"0".repeat(32)}`;
    const { call, roots, user } = await start({ files: { [`${left}/x`]: "", [`${left}~`]: "" } });
    for (const path of ["one.md", "two.md", "three.md"]) {
      await call("create_file", { path });
      // The website would also get there by itself, within five seconds.
      await waitUntil(() => user.seesInTree(path), 100);
    }
    assert.deepEqual(fs.readdirSync(roots.first), ["one.md", "three.md", "two.md"]);
  },
};

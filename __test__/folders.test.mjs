// One suite for both ways to saved files, and then what only `--folder` does.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

import { BOOK_CASES } from "./site/book-cases.mjs";
import { CASES } from "./site/cases.mjs";
import { DISK_CASES } from "./site/disk-cases.mjs";
import { FILE_CASES } from "./site/file-cases.mjs";
import { HISTORY_CASES } from "./site/history-cases.mjs";
import { runInterruption } from "./site/interruption.mjs";
import { runSession } from "./site/session.mjs";
import { starter } from "./site/test-tab.mjs";
import { readDirectory, createView, writeDirectory } from "./support/disk-files.mjs";
import {
  BIN,
  openTab,
  createPrivateBridge,
  replace,
  run,
  createTempDirectory,
  startAgent,
  startLibrary,
  waitUntil,
} from "./support/harness.mjs";
import { Storage } from "./support/storage.mjs";
import { describe, notUnderWine, onUnix, SIDE_BY_SIDE, test } from "./support/test.mjs";

const LIMITED = {
  "names that the tab would change are used where they exist": onUnix("such names"),
  "nothing outside the folder is read or written": notUnderWine("no symlink can be made"),
};

describe("saved files", SIDE_BY_SIDE, () => {
  for (const [name, body] of Object.entries({ ...FILE_CASES, ...BOOK_CASES })) {
    test(`${name}, in private storage`, (t) => body(starter(t)));
    test(`${name}, in a native folder`, (t) => body(starter(t, { native: true })));
  }
  for (const [name, body] of Object.entries({
    ...CASES,
    ...HISTORY_CASES,
    ...FILE_CASES,
    ...BOOK_CASES,
    ...DISK_CASES,
  }))
    test(`${name}, on the disk`, LIMITED[name], (t) => body(starter(t, { onDisk: true })));
  for (let seed = 100; seed < 104; seed++) {
    test(`random session ${seed}, on the disk`, (t) => runSession(starter(t, { onDisk: true }), seed, {}));
    test(`random interruption ${seed}, on the disk`, (t) => runInterruption(starter(t, { onDisk: true }), seed, {}));
  }
});

function nativeFolder(files) {
  const root = createTempDirectory();
  writeDirectory(root, files);
  return { root, storage: new Storage("native-folder", {}, createView(root)) };
}

test("a tab that shows a copy of the folder, or its private storage, is reached only by its sessionId", async (t) => {
  const files = { "a.md": "teh" };
  for (const content of [{ storage: nativeFolder(files).storage }, { files }]) {
    const { root } = nativeFolder(files);
    const { port, service } = await startLibrary(t, { folders: [root] });
    const { editor, sessionId } = openTab(t, port, content);
    await waitUntil(() => service.hasLiveSession());
    await service.callTool("apply_markdown_edits", { ...replace("teh", "the"), path: "a.md" });
    assert.deepEqual(
      [editor.files.get("a.md"), readDirectory(root), readdirSync(root)],
      ["teh", { "a.md": "the" }, ["a.md"]],
    );
    await assert.rejects(service.callTool("get_current_document"), { code: "NO_LIVE_SESSION" });
    assert.equal((await service.callTool("read_file", { path: "a.md", sessionId })).content, "teh");
  }
});

test("a folder serves only the process that named it, and doctor says so", async (t) => {
  const [{ port, flags }, { root, storage }] = [
    await createPrivateBridge(),
    nativeFolder({ "a.png": { bytes: [255] } }),
  ];
  const owner = await startAgent(t, flags);
  openTab(t, port, { storage });
  const withFolder = await startAgent(t, ["--folder", root, ...flags]);
  assert.equal((await owner.call("get_workspace_status")).fileAccess, "tab");
  assert.match((await run([BIN, "doctor", ...flags])).stdout, /through the tab.*--folder/);
  assert.ok(
    (await run([BIN, "doctor", "--folder", root, ...flags])).stdout.includes(
      `on the disk, in ${root}, which a tab shows.`,
    ),
  );
  const { changeId } = JSON.parse((await run([BIN, "files", "delete", "a.png", "--folder", root, ...flags])).stdout);
  await assert.rejects(owner.call("undo", { changeId, sameWorkspace: true }), {
    code: /UNDO_CONFLICT|DOCUMENT_CHANGED/,
    message: /--folder/,
  });
  await withFolder.call("undo", { changeId });
  assert.deepEqual(readDirectory(root), { "a.png": { bytes: [255] } });
});

test("reads write nothing to a folder once its tab is attached, and see its unsaved text", async (t) => {
  const { root, storage } = nativeFolder({ "a.md": "saved", "b.md": "b" });
  const { port, service } = await startLibrary(t, { folders: [root] });
  const { editor } = openTab(t, port, { storage, open: "a.md", text: "unsaved" });
  await service.callTool("get_current_document", {}, { waitMs: 10_000 });
  const { mtimeNs } = statSync(root, { bigint: true });
  assert.equal((await service.callTool("search_files", { query: "unsaved" })).total, 1);
  editor.open("b.md");
  for (let count = 0; count < 10; count++) await service.callTool("read_file", { path: "a.md" });
  assert.equal(statSync(root, { bigint: true }).mtimeNs, mtimeNs);
});

test("a folder carries on without its tab once that has gone", async (t) => {
  const { root, storage } = nativeFolder({ "a.md": "teh" });
  const { port, service } = await startLibrary(t, { folders: [root], timeouts: { session: 1500 } });
  const tab = openTab(t, port, { storage, open: "a.md" });
  await service.callTool("get_current_document", {}, { waitMs: 10_000 });
  tab.isPaused = true;
  tab.onRound = () => "lose the round";
  await service.callTool("apply_markdown_edits", { ...replace("teh", "the"), path: "a.md" });
  assert.deepEqual(
    [readDirectory(root), (await service.callTool("get_workspace_status")).hasEditor],
    [{ "a.md": "the" }, false],
  );
});

test("config passes a folder on by its full path, and one that is missing is refused", async (t) => {
  const { root } = nativeFolder({ "my book/a.md": "" });
  const { stdout } = await run([BIN, "config", "cursor", "--folder", "my book"], { cwd: root });
  assert.deepEqual(JSON.parse(stdout).mcpServers.underwritten.args.slice(-2), ["--folder", join(root, "my book")]);
  const { code, stderr } = await run([BIN, "--folder", join(root, "my book/a.md")]);
  assert.deepEqual([code, /is a file/.test(stderr)], [2, true]);
  await assert.rejects(startLibrary(t, { folders: [join(root, "gone")] }), {
    code: "INVALID_ARGUMENTS",
    message: /gone/,
  });
});

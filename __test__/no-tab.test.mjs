// `--folder` with no tab, through MCP, Node and the terminal.
import assert from "node:assert/strict";
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";

import { createDirectory } from "./support/directory.mjs";
import { readDirectory } from "./support/disk-files.mjs";
import {
  append,
  BIN,
  createPrivateBridge,
  replace,
  ROOT,
  run,
  createTempDirectory,
  startAgent,
  startLibrary,
} from "./support/harness.mjs";
import { onLinux, onUnix, test } from "./support/test.mjs";

const BOOK = { "a.md": "# A\n\nteh [end](d/b.md#end)\n", "d/b.md": "# B\n\n## End\n\nteh\n" };
const NO_EDITOR = { code: "NO_LIVE_SESSION", message: /no editor/ };

async function startInDirectory(t, files, bridge) {
  const root = createDirectory(files);
  const { flags, runtimeDir } = bridge ?? (await createPrivateBridge({ discovery: 1 }));
  return { root, flags, runtimeDir, ...(await startAgent(t, [...flags, "--folder", root])) };
}

async function occupyPort(t, port) {
  const server = createServer().listen(port, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
}

/** Calls each of the thirteen tools that need no editor, and undoes every write. */
async function useEveryFileTool(call, root) {
  const status = await call("get_workspace_status", {});
  assert.deepEqual([status.folder, status.hasEditor, status.fileAccess, status.tabs], [root, false, "disk", []]);
  assert.deepEqual((await call("list_files", { recursive: true })).paths, Object.keys(BOOK));
  assert.equal((await call("search_files", { query: "teh" })).total, 2);
  await call("apply_markdown_edits", { ...replace("teh", "the"), glob: "**" });
  await call("create_folder", { path: "e" });
  await call("move_path", { sourcePath: "d/b.md", destinationPath: "e" });
  await call("move_section", { path: "e/b.md", section: "End", toPath: "end.md" });
  await call("create_file", { path: "c.md", content: "c" });
  await call("delete_path", { path: "c.md" });
  assert.equal((await call("read_file", { path: "a.md" })).content, "# A\n\nthe [end](end.md#end)\n");
  assert.equal((await call("find_links", { broken: true })).total, 0);
  const { changes } = await call("history", {});
  assert.equal(changes.length, 6);
  for (const _ of changes) await call("undo", {});
  assert.deepEqual([readDirectory(root), fs.readdirSync(root)], [BOOK, ["a.md", "d"]]);
}

for (const isPortTaken of [false, true]) {
  const suffix = isPortTaken ? ", even if no port can be bound" : "";
  const createBridge = async (t) => {
    const bridge = await createPrivateBridge();
    if (isPortTaken) await occupyPort(t, bridge.port);
    return bridge;
  };

  test(`the file tools work through MCP${suffix}`, async (t) => {
    const { call, root, client } = await startInDirectory(t, BOOK, await createBridge(t));
    assert.match(client.getInstructions(), /folder of markdown files/);
    await useEveryFileTool(call, root);
  });

  test(`the file tools work through Node${suffix}`, async (t) => {
    const [root, { port }] = [createDirectory(BOOK), await createBridge(t)];
    const bridge = await startLibrary(t, { port, folders: [root] });
    assert.equal(bridge.port, isPortTaken ? 0 : port);
    await useEveryFileTool((name, values) => bridge.service.callTool(name, values), root);
  });
}

test("the file tools work in the terminal, which binds no port and leaves no process", async (t) => {
  const [root, { flags, port, runtimeDir }] = [createDirectory(BOOK), await createPrivateBridge()];
  await occupyPort(t, port);
  const runCommand = (...words) => run([BIN, ...words, ...flags, "--folder", root]);
  const runJson = async (...words) => {
    const { stdout, stderr } = await runCommand(...words);
    assert.equal(stderr, "");
    return JSON.parse(stdout);
  };
  assert.equal((await runJson("files", "search", "teh")).total, 2);
  await runJson("files", "move", "d", "e");
  assert.match(readDirectory(root)["a.md"], /e\/b\.md/);
  await runJson("undo");
  const { code, stderr } = await runCommand("document", "save");
  assert.deepEqual([code, /no editor.*run `files read`/.test(stderr)], [3, true]);
  const { ok, folders, problems } = await runJson("doctor", "--json");
  assert.deepEqual([ok, folders[0].path, problems], [true, root, []]);
  assert.deepEqual([readDirectory(root), fs.readdirSync(runtimeDir)], [BOOK, ["history"]]);
});

test("the editor's tools say that there is none, and change nothing", async (t) => {
  const { call, root } = await startInDirectory(t, BOOK);
  for (const request of [
    ["get_current_document", {}],
    ["replace_current_document", { markdown: "" }],
    ["open_file", { path: "a.md" }],
    ["save_document", {}],
    ["apply_markdown_edits", replace("teh", "the")],
    ["move_section", { section: "End", toPath: "end.md" }],
  ])
    await assert.rejects(call(...request), NO_EDITOR, request[0]);
  assert.deepEqual(readDirectory(root), BOOK);
});

test("since gives another editor's change, and a write over an unread change is refused", async (t) => {
  const { call, root } = await startInDirectory(t, BOOK);
  const { revision } = await call("read_file", { path: "a.md" });
  fs.appendFileSync(join(root, "a.md"), "typed\n");
  const overwrite = () => call("create_file", { path: "a.md", content: "", overwrite: true });
  await assert.rejects(overwrite(), { code: "STALE_REVISION" });
  assert.match((await call("read_file", { path: "a.md", since: revision })).diff, /\+typed/);
  await overwrite();
});

test("processes that share a bridge each have their own directory, reads and history", async (t) => {
  const bridge = await createPrivateBridge({ discovery: 1 });
  const first = await startInDirectory(t, { "README.md": "first", "secret.md": "secret" }, bridge);
  const { changeId } = await first.call("delete_path", { path: "secret.md" });
  const { sessionId } = await first.call("get_workspace_status");
  const second = await startInDirectory(t, { "README.md": "second" }, bridge);
  const third = await startAgent(t, bridge.flags);
  assert.equal((await second.call("read_file", { path: "README.md" })).content, "second");
  await assert.rejects(third.call("list_files"), { code: "NO_LIVE_SESSION" });
  for (const { call } of [second, third]) {
    await assert.rejects(call("list_files", { sessionId }), { code: "SESSION_NOT_FOUND" });
    assert.deepEqual((await call("history")).changes, []);
    await assert.rejects(call("history", { changeId }), { code: "NOTHING_TO_UNDO" });
    await assert.rejects(call("undo", { changeId, sameWorkspace: true }), { code: /DOCUMENT_CHANGED|NO_LIVE_SESSION/ });
  }
  process.kill(first.pid, "SIGKILL");
  await second.call("list_files");
  fs.writeFileSync(join(second.root, "README.md"), "typed");
  await assert.rejects(second.call("create_file", { path: "README.md", content: "", overwrite: true }), {
    code: "STALE_REVISION",
  });
  assert.deepEqual(readDirectory(second.root), { "README.md": "typed" });
});

test("with several directories a call names one, and reads are remembered by directory", async (t) => {
  const roots = ["first", "second"].map((text) => createDirectory({ "README.md": text }));
  const { call } = await startAgent(t, [
    ...(await createPrivateBridge()).flags,
    ...roots.flatMap((root) => ["--folder", root]),
  ]);
  const { folders } = await call("get_workspace_status");
  assert.deepEqual(
    folders.map(({ path }) => path),
    roots,
  );
  await assert.rejects(call("list_files"), { code: "AMBIGUOUS_TARGET", message: RegExp(folders[1].sessionId) });
  await call("read_file", { path: "README.md", sessionId: folders[0].sessionId });
  await call("create_file", { path: "README.md", content: "new", overwrite: true, sessionId: folders[1].sessionId });
  assert.deepEqual(roots.map(readDirectory), [{ "README.md": "first" }, { "README.md": "new" }]);
});

test("each conversation on one connection is an agent of its own", async (t) => {
  const { client, root } = await startInDirectory(t, { "a.md": "a", "b.md": "b" });
  const callAs = (threadId, name, values) => client.callTool({ name, arguments: values, _meta: { threadId } });
  await callAs("one", "apply_markdown_edits", { ...append("a", "1"), path: "a.md" });
  await callAs("two", "apply_markdown_edits", { ...append("b", "2"), path: "b.md" });
  await callAs("one", "undo", {});
  assert.deepEqual(
    [(await callAs("one", "undo", {})).isError, readDirectory(root)],
    [true, { "a.md": "a", "b.md": "b2" }],
  );
});

test("reads write nothing", async (t) => {
  const { call, root } = await startInDirectory(t, BOOK);
  const { mtimeNs } = fs.statSync(root, { bigint: true });
  await call("get_workspace_status");
  await call("read_file", { path: "A.md" }).catch(() => {});
  await call("search_files", { query: "teh" });
  assert.equal(fs.statSync(root, { bigint: true }).mtimeNs, mtimeNs);
});

test("names on the disk are exact", onLinux("all of these names"), async (t) => {
  const { call, root } = await startInDirectory(t, { "a\\b.md": "one", "a/b.md": "two", " c.md": "c", LICENSE: "teh" });
  await call("create_file", { path: "a:b?.md", content: "new" });
  await call("delete_path", { path: "a\\b.md" });
  await call("apply_markdown_edits", { ...replace("teh", "the"), path: "LICENSE" });
  assert.equal((await call("read_file", { path: " c.md" })).content, "c");
  assert.deepEqual(readDirectory(root), { "a:b?.md": "new", "a/b.md": "two", " c.md": "c", LICENSE: "the" });
});

test("a blank name is not its directory, and a glob can be anchored or escaped", onLinux("such names"), async (t) => {
  const { call, root } = await startInDirectory(t, { "d/ ": "x", "d/x.md": "x", "x.md": "x", "[x].md": "x" });
  await call("delete_path", { path: "d/ ", force: true });
  await assert.rejects(call("delete_path", { path: "x.md", dryRun: true }), { message: /no dry run/ });
  assert.deepEqual(Object.keys(readDirectory(root)), ["[x].md", "d/x.md", "x.md"]);
  assert.deepEqual((await call("search_files", { query: "x", glob: "./x.md" })).paths, ["x.md"]);
  assert.deepEqual((await call("search_files", { query: "x", glob: "\\[x\\].md" })).paths, ["[x].md"]);
});

test("a file that cannot be read gets the real cause", onUnix("modes"), async () => {
  const root = createDirectory({ "large.md": "", "locked.md": "x", "locked/a.md": "x", "open.md": "x" });
  fs.truncateSync(join(root, "large.md"), 68 * 2 ** 20);
  const modes = { ".": 0o555, "locked.md": 0, locked: 0 };
  for (const [path, mode] of Object.entries(modes)) fs.chmodSync(join(root, path), mode);
  // Root can read everything, so the script changes user once it has loaded the addon.
  const script = `const options = { connectStdio: false, port: 0, history: false, folders: [${JSON.stringify(root)}], runtimeDir: ${JSON.stringify(createTempDirectory())} };
    require("underwritten-mcp").startUnderwrittenBridge(options).then(async ({ service, close }) => {
      if (process.getuid() === 0) process.setuid(65534);
      console.log(JSON.stringify(await service.callTool("search_files", { query: "x" })));
      await close();
    });`;
  const { paths, skipped } = JSON.parse((await run(["-e", script])).stdout);
  for (const path of Object.keys(modes)) fs.chmodSync(join(root, path), 0o700);
  assert.deepEqual(
    [paths, Object.fromEntries(skipped.map(({ path, reason }) => [path, reason]))],
    [
      ["open.md"],
      { "large.md": "it is larger than 64 MiB", "locked.md": "permission is denied", locked: "permission is denied" },
    ],
  );
});

test("a relative folder that is the home or a root directory is refused", async () => {
  for (const cwd of [homedir(), "/"]) {
    const { code, stderr } = await run([BIN, "files", "list", "--folder", "."], { cwd });
    assert.deepEqual([code, /relative.*absolute path/.test(stderr)], [2, true]);
  }
});

test("a history of format version 2 lists and undoes", async (t) => {
  // The fixture was written by 509f8a3. It would have expired, so it is given today's date.
  const fixture = join(ROOT, "__test__/cases/history-2");
  const { before, after } = JSON.parse(fs.readFileSync(join(fixture, "files.json"), "utf8"));
  const { call, root, runtimeDir, flags } = await startInDirectory(t, after);
  const now = Date.now() * 1000 - 1e6;
  const segment = join(runtimeDir, "history", `${now}`);
  fs.mkdirSync(segment, { recursive: true, mode: 0o700 });
  fs.cpSync(join(fixture, "segment/texts"), join(segment, "texts"), { recursive: true });
  const names = fs.readdirSync(join(fixture, "segment")).filter((name) => name.endsWith(".json"));
  for (const [index, name] of names.toSorted().entries()) {
    const entry = fs.readFileSync(join(fixture, "segment", name), "utf8").replace('"FOLDER"', JSON.stringify(root));
    const time = name.split("-")[0];
    fs.writeFileSync(join(segment, name.replace(time, now + index)), entry.replace(time, now + index));
  }
  const { changes } = await call("history");
  assert.deepEqual(
    changes.map(({ tool, state }) => `${tool} ${state}`),
    [
      "delete_path done",
      "undo done",
      "create_file undone",
      "move_path done",
      "move_section done",
      "apply_markdown_edits done",
    ],
  );
  for (let count = 0; count < 4; count++) await call("undo");
  assert.deepEqual(readDirectory(root), before);

  const [inPrivateStorage] = JSON.parse((await run([BIN, "history", ...flags])).stdout).changes.filter(
    ({ files }) => files[0] === "d",
  );
  await call("undo", { changeId: inPrivateStorage.id, sameWorkspace: true });
  assert.equal(readDirectory(root)["d/b.md"], "The keeper saw the ship.");
});

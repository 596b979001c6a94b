import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import {
  BIN,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  run,
  startNode,
  startSession,
  waitUntil,
} from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const commandsFor = (flags) => (words, options) => run([BIN, ...flags, ...words], options);

test("every tool has a command, which starts a background bridge that stop ends", async (t) => {
  const { port, flags, runtimeDir } = await createPrivateBridge();
  const command = commandsFor(flags);
  t.after(() => command(["stop"]));
  const { editor } = openTab(t, port, { tickMs: 50 });
  assert.match(
    (await command(["workspace", "status"])).stderr,
    /in the background[^]*Waiting for the Underwritten tab/,
  );
  async function json(words, input) {
    const { stdout, stderr, code } = await command(words, { input });
    assert.equal(code, 0, stderr);
    return JSON.parse(stdout);
  }
  await json(["files", "mkdir", "d"]);
  await json(["files", "create", "é", "-"], "one\r\n");
  await json(["files", "move", "é.md", "d"]);
  await json(["files", "open", "d/é.md"]);
  await json(["document", "edit", JSON.stringify(replace("one", "two").edits)]);
  await json(["document", "save"]);
  await json(
    ["document", "edit", "-", "--paths", "d/é.md"],
    `\uFEFF${JSON.stringify(replace("two", "three").edits)}\r\n`,
  );
  assert.equal((await json(["files", "read", "d/é.md", "--end-line", "1"])).content, "three\r\n");
  assert.equal((await json(["files", "search", "THREE", "d"])).total, 1);
  await json(["document", "replace", "- item"]);
  assert.equal((await json(["document", "get"])).markdown, "- item");
  await json(["files", "delete", "d", "--force"]);
  await json(["undo"]);
  assert.deepEqual([(await json(["files", "list", "--recursive"])).paths, editor.text], [["d/é.md"], "- item"]);
  assert.deepEqual(await json(["stop"]), { stopped: true });
  const [undone, deleted] = (await json(["history", "--path", "d", "--limit", "2"])).changes;
  assert.deepEqual([undone.agent, undone.undoes, deleted.state], ["terminal", deleted.id, "undone"]);
  assert.match((await json(["history", deleted.id])).diff, /\[-three/);
  await json(["history", "clear"]);
  assert.deepEqual(
    [readdirSync(runtimeDir, { recursive: true }), await json(["stop"])],
    [["history"], { stopped: false }],
  );
});

test("errors go to stderr, with distinct exit codes", async (t) => {
  const command = commandsFor(
    (await startSession(t, { files: { "a.md": "", "b.txt": 'see read_file, "force: true" or dryRun' } })).flags,
  );
  for (const [words, exit, error, input] of [
    [["stop"], 1, "ACTION_FAILED"],
    [["files", "read", ".."], 2, "INVALID_PATH"],
    [["document", "replace", "-"], 2, "INVALID_ARGUMENTS", Buffer.from([0xff])],
    [["files", "read", "c.md"], 4, "FILE_NOT_FOUND"],
    [["files", "create", "a"], 5, "ALREADY_EXISTS"],
  ]) {
    const { stdout, stderr, code } = await command(words, { input });
    assert.deepEqual([stdout, code, JSON.parse(stderr).error.code], ["", exit, error]);
  }
  assert.match((await command(["files", "create", "a"])).stderr, /pass --overwrite\./);
  const quoted = await command(["document", "edit", "-", "--path", "b.txt"], {
    input: JSON.stringify(replace("see read_fil!", "").edits),
  });
  assert.match(JSON.parse(quoted.stderr).error.message, /see read_file, "force: true" or dryRun/);
  for (const words of [
    ["document", "replace", "--dry-run"],
    ["--port", "x"],
    ["--allow-origin", "example.com"],
  ]) {
    assert.equal((await run([BIN, ...words])).code, 2);
  }
});

test("help and version", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  assert.equal((await run([BIN, "--version"])).stdout, `underwritten-mcp ${version}\n`);
  assert.match((await run([BIN, "--help"])).stdout, /serve[^]*doctor[^]*files[^]*--allow-origin[^]*Exit codes/);
  assert.match((await run([BIN, "document", "edit", "--help"])).stdout, /"insert_after"[^]*--dry-run/);
});

test("the demo serves only its own files", async (t) => {
  const { flags } = await createPrivateBridge();
  const url = (await startNode(t, [BIN, "demo", "--no-open", ...flags]).nextLine()).split(" ").at(-1);
  const statuses = ["con.js", "nul.css", "..%2Findex.js", ""].map(async (path) => (await fetch(url + path)).status);
  assert.deepEqual(await Promise.all(statuses), [404, 404, 404, 200]);
});

test("an idle bridge exits by itself", async (t) => {
  const { flags, runtimeDir } = await createPrivateBridge();
  assert.deepEqual(
    [await startNode(t, [BIN, "serve", "--idle-exit", "1", ...flags]).exited, readdirSync(runtimeDir)],
    [0, []],
  );
});

test("doctor follows a bridge from nothing to health, and prints no secret", async (t) => {
  const { port, flags, runtimeDir } = await createPrivateBridge();
  const doctor = (...words) => commandsFor(flags)(["doctor", ...words]);
  const absent = await doctor();
  assert.deepEqual([absent.code, /free[^]*No bridge is running/.test(absent.stdout)], [1, true]);

  const server = startNode(t, [BIN, "serve", "--verbose", ...flags]);
  await waitUntil(() => server.stderr().includes("listening on http"));
  await fetch(`http://127.0.0.1:${port}/discover`, { headers: { origin: "https://other.example" } });
  assert.match((await doctor()).stdout, /--allow-origin https:\/\/other\.example[^]*Calls would fail/);

  const tab = openTab(t, port, { files: { "secret.md": "secret" }, open: "secret.md" });
  await commandsFor(flags)(["document", "get"]);
  const [plain, json] = [await doctor(), await doctor("--json")];
  assert.match(plain.stdout, new RegExp(`process ${server.child.pid}[^]*Calls go to ${tab.sessionId}, because`));
  assert.deepEqual([plain.code, JSON.parse(json.stdout).ok], [0, true]);
  const { credential } = JSON.parse(readFileSync(join(runtimeDir, readdirSync(runtimeDir)[0]), "utf8")).control;
  assert.doesNotMatch(plain.stdout + json.stdout + server.stderr(), new RegExp(`secret|${credential}`));
  assert.match(
    (await run([BIN, "doctor", "--port", `${port}`, "--runtime-dir", join(runtimeDir, "other")])).stdout,
    /not shared with you/,
  );
});

test("doctor says when a native folder's permission has lapsed", async (t) => {
  const { flags, editor } = await startSession(t, { storageMode: "native-folder" });
  editor.storage.hasPermission = false;
  const { stdout, code } = await commandsFor(flags)(["doctor"]);
  assert.deepEqual([code, /click in the tab and allow the folder/.test(stdout)], [1, true]);
});

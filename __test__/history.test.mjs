// The history tool, and the journal behind it.
import assert from "node:assert/strict";
import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import {
  append,
  BIN,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  run,
  startAgent,
  startSession,
  waitUntil,
} from "./support/harness.mjs";
import { Storage } from "./support/storage.mjs";
import { onUnix, test } from "./support/test.mjs";

const FILES = { "a.md": "It began with a storm.", "d/b.md": "The keeper saw the ship." };

const entriesIn = (runtimeDir) =>
  readdirSync(runtimeDir, { recursive: true }).filter((name) => name.startsWith("history"));
const fileOf = (runtimeDir, id) =>
  join(
    runtimeDir,
    entriesIn(runtimeDir).find((name) => name.includes(id)),
  );
const states = async (call, values) =>
  (await call("history", values)).changes.map(({ tool, state }) => `${tool} ${state}`);

test("it lists every agent's changes, newest first, by page or by path, and needs no tab", async (t) => {
  const { call, flags, tab } = await startSession(t, { files: FILES });
  await call("apply_markdown_edits", { ...replace("storm", "calm"), path: "a.md" });
  await call("apply_markdown_edits", { ...replace("calm", "gale"), path: "a.md", dryRun: true });
  await call("open_file", { path: "a.md" });
  const moved = JSON.parse((await run([BIN, ...flags, "files", "move", "d", "e"])).stdout);
  const undone = await call("undo", { changeId: moved.changeId });
  await assert.rejects(call("undo", { changeId: moved.changeId }), {
    code: "NOTHING_TO_UNDO",
    message: RegExp(undone.changeId),
  });
  assert.deepEqual(await states(call, { path: "d/b.md" }), ["undo done", "move_path undone"]);
  await call("undo", { changeId: undone.changeId });
  tab.close();

  const first = await call("history", { limit: 3 });
  assert.deepEqual(
    first.changes.map(({ state }) => state),
    ["done", "undone", "done"],
  );
  const { time, ...move } = first.changes[2];
  assert.deepEqual(move, {
    id: moved.changeId,
    agent: "terminal",
    tool: "move_path",
    files: ["d", "e"],
    state: "done",
  });
  assert.ok(Math.abs(Date.parse(time) - Date.now()) < 600_000);
  const { changes, nextCursor } = await call("history", { cursor: first.nextCursor });
  assert.deepEqual([changes.map(({ agent, files }) => [agent, files]), nextCursor], [[["test", ["a.md"]]], undefined]);
  await assert.rejects(call("history", { changeId: "../nope" }), { code: "NOTHING_TO_UNDO" });
});

test("a result's diff counts and names what it leaves out, and history has it all", async (t) => {
  const text = `${"The keeper wrote teh log, and then he read teh log again.\n\n".repeat(200)}## Notes\n\nA secret.\n`;
  const { call } = await startSession(t, { text });
  const { diff, changeId } = await call("replace_current_document", {
    markdown: text.replaceAll("teh", "the").split("## ")[0],
  });
  const count = (shown) => shown.split("[-teh-]{+the+}").length - 1;
  assert.match(diff, RegExp(`not shown: ${401 - count(diff)}\\. Headings removed: "Notes"\\..*history`));
  let [whole, pages] = ["", 0];
  for (let cursor = null; cursor !== undefined; pages++) {
    const page = await call("history", { changeId, cursor });
    [whole, cursor] = [whole + page.diff, page.nextCursor];
  }
  assert.deepEqual([count(whole), whole.includes("A secret."), pages > 1], [400, true, true]);
});

test("undo goes back into an earlier run's changes, but never into those of one that is running", async (t) => {
  const { call, client, flags, files } = await startSession(t, { files: FILES });
  await call("delete_path", { path: "a.md" });
  const next = await startAgent(t, flags);
  await assert.rejects(next.call("undo"), { code: "NOTHING_TO_UNDO" });
  await client.close();
  assert.match((await next.call("undo")).notices[0], /earlier run/);
  assert.equal(files.get("a.md"), FILES["a.md"]);
});

test("undo does not follow the agent to another browser or site", async (t) => {
  const { call, port, tab } = await startSession(t, { files: FILES });
  await call("delete_path", { path: "a.md" });
  tab.close();
  for (const other of [
    { files: { "d/b.md": "Another book altogether." } },
    {},
    { files: { "d/b.md": FILES["d/b.md"] }, origin: "http://localhost:1" },
  ]) {
    const { sessionId, editor } = await arrive(t, call, port, other);
    await assert.rejects(call("undo", { sessionId }), { code: "DOCUMENT_CHANGED", message: /sameWorkspace/ });
    assert.equal(editor.files.has("a.md"), false);
  }
});

async function arrive(t, call, port, content) {
  const tab = openTab(t, port, content);
  await waitUntil(() => call("get_workspace_status", { sessionId: tab.sessionId }).catch(() => false));
  return tab;
}

test("nor to a folder that shares only a name, or only what many projects have", async (t) => {
  const common = { "CODE_OF_CONDUCT.md": "Be kind.", "LICENSE.txt": "Use it freely." };
  for (const [files, others, request] of [
    [{ "d/one.md": "Mine." }, { "d/two.md": "Theirs." }, ["delete_path", { path: "d/one.md" }]],
    [
      { ...common, "d/a.md": "Mine." },
      { ...common, "d/b.md": "Theirs." },
      ["move_path", { sourcePath: "d/a.md", destinationPath: "d/b.md" }],
    ],
  ]) {
    const { call, editor } = await startSession(t, { files, storageMode: "native-folder" });
    await call(...request);
    editor.changeFolder(new Storage("native-folder", others));
    await assert.rejects(call("undo"), { code: "DOCUMENT_CHANGED" });
  }
});

test("an undo that finds nothing to revert says so, and leaves the change for later", async (t) => {
  const { call, files } = await startSession(t, { files: FILES });
  const { changeId } = await call("create_file", { path: "x.md", content: "x" });
  await call("delete_path", { path: "x.md" });
  assert.match((await call("undo", { changeId })).notices[0], /Nothing/);
  await call("undo");
  await call("undo", { changeId });
  assert.deepEqual(Object.fromEntries(files), FILES);
});

test("a killed call stays on record, whatever has happened since", async (t) => {
  const { call, flags, tab, pid, files } = await startSession(t, { files: FILES });
  const kill = async (owner, ...request) => {
    tab.onNextWrite(() => void process.kill(owner.pid, "SIGKILL"));
    await assert.rejects(owner.call(...request));
    return startAgent(t, flags);
  };
  const edit = ["apply_markdown_edits", { ...append("ship", "!"), path: "d/b.md" }];
  let agent = await kill({ call, pid }, ...edit);
  for (let count = 0; count < 70; count++) await agent.call("create_folder", { path: `folder ${count}` });
  agent = await kill(agent, "delete_path", { path: "a.md" });
  const [{ id }] = (await agent.call("history")).changes;
  await agent.call("create_file", { path: "a.md", content: "Another text." });
  await assert.rejects(agent.call("undo", { changeId: id }), { code: "UNDO_CONFLICT" });
  assert.match((await agent.call("history", { changeId: id })).diff, /storm/);
  assert.match((await agent.call(...edit)).notices[0], /not applied again/);
  assert.equal(files.get("d/b.md"), "The keeper saw the ship!.");
});

test("putting back what autosave rewrote never overwrites or revives a file", async (t) => {
  for (const theirs of ["Theirs.", undefined]) {
    const { call, editor, tab, files } = await startSession(t, { files: { ...FILES, "c.md": "```js\nx\n```\n" } });
    editor.autosaves = true;
    await call("open_file", { path: "c.md" });
    await waitUntil(async () => (await call("list_files")).notices);
    if (theirs) tab.onNextWrite(() => void tab.onNextWrite(() => void files.set("c.md", theirs)));
    else files.delete("c.md");
    await call("open_file", { path: "a.md", discardUnsavedChanges: true });
    assert.equal(files.get("c.md"), theirs);
  }
});

test("the journal is private, and is not used once others can read it", onUnix("modes"), async (t) => {
  const { call, flags, runtimeDir } = await startSession(t, { files: FILES });
  await call("create_file", { path: "one", content: "one" });
  for (const name of entriesIn(runtimeDir)) assert.equal(statSync(join(runtimeDir, name)).mode & 0o077, 0, name);
  chmodSync(join(runtimeDir, "history"), 0o755);
  assert.match((await call("history")).notices[0], /0700/);
  await run([BIN, ...flags, "history", "clear"]);
  assert.deepEqual(entriesIn(runtimeDir), ["history"]);
});

test("what is damaged or newer in the journal is skipped and named", async (t) => {
  const { call, flags, runtimeDir, files } = await startSession(t, { files: FILES });
  const ids = [];
  for (const name of ["one", "two", "three", "four"])
    ids.push((await call("create_file", { path: name, content: name })).changeId);

  const [textless, newer, damaged] = ids.slice(1).map((id) => fileOf(runtimeDir, id));
  writeFileSync(damaged, readFileSync(damaged, "utf8").slice(0, 99));
  writeFileSync(newer, JSON.stringify({ version: 999 }));
  const { changes, notices } = await call("history");
  assert.deepEqual(
    changes.map(({ id }) => id),
    [ids[1], ids[0]],
  );
  assert.match(notices[0], RegExp(`${ids[3]} \\(damaged\\), ${ids[2]} \\(written by a newer`));
  writeFileSync(
    join(dirname(textless), "texts", JSON.parse(readFileSync(textless, "utf8")).done[0].write.after),
    "owt",
  );
  for (const changeId of ids.slice(1)) await assert.rejects(call("undo", { changeId }), { message: /damaged|newer/ });
  await assert.rejects(call("undo"), { code: "NOTHING_TO_UNDO", message: RegExp(`nothing was undone.*${ids[3]}`) });
  await call("undo", { changeId: ids[0] });
  assert.deepEqual([files.has("one.md"), files.has("two.md")], [false, true]);
  await call("delete_path", { path: "two.md" });
  await call("undo");
  assert.equal(files.get("two.md"), "two");

  await run([BIN, ...flags, "history", "clear"]);
  assert.deepEqual(entriesIn(runtimeDir), ["history"]);
});

test("a journal that cannot be written makes a delete need force, which leaves undo in memory", async (t) => {
  const { call, runtimeDir, files } = await startSession(t, { files: FILES });
  writeFileSync(join(runtimeDir, "history"), "in the way");
  await assert.rejects(call("delete_path", { path: "a.md" }), { code: "FORCE_REQUIRED", message: /cannot be written/ });
  await assert.rejects(call("apply_markdown_edits", { ...replace("storm", "calm"), path: "a.md" }), {
    code: "ACTION_FAILED",
    message: /--no-history/,
  });
  assert.deepEqual([Object.fromEntries(files), (await call("history")).changes], [FILES, []]);
  assert.match((await call("delete_path", { path: "a.md", force: true })).notices[0], /cannot be written/);
  rmSync(join(runtimeDir, "history"));
  assert.equal((await call("delete_path", { path: "d/b.md" })).notices, undefined);
  await call("undo");
  await call("undo");
  assert.deepEqual(Object.fromEntries(files), FILES);
});

test("with --no-history no text reaches the disk, and clear empties the memory too", async (t) => {
  const { port, flags, runtimeDir } = await createPrivateBridge();
  const { call } = await startAgent(t, [...flags, "--no-history"]);
  openTab(t, port, { files: FILES, open: "a.md" });
  await call("apply_markdown_edits", replace("storm", "\n```js\nx\n```\n"));
  await call("delete_path", { path: "d/b.md" });
  await call("undo");
  assert.deepEqual(await states(call), ["undo done", "delete_path undone", "apply_markdown_edits done"]);
  assert.deepEqual(
    readdirSync(runtimeDir).filter((name) => !name.endsWith(".bridge.json")),
    [],
  );
  await run([BIN, ...flags, "history", "clear"]);
  assert.deepEqual(await states(call), []);
});

test("a journal of version 1 opens whole", async (t) => {
  const { call, runtimeDir, files } = await startSession(t, { files: { "a.md": FILES["a.md"] } });
  // It would have expired, so it is given today's date.
  const [fixture, now] = [join(ROOT, "__test__/cases/history-1"), Date.now() * 1000];
  const batch = join(runtimeDir, "history", `${now}`);
  mkdirSync(batch, { recursive: true, mode: 0o700 });
  cpSync(join(fixture, "texts"), join(batch, "texts"), { recursive: true });
  const entry = readFileSync(join(fixture, "change.json"), "utf8");
  const { id } = JSON.parse(entry).summary;
  writeFileSync(join(batch, `${now}-${id}.json`), entry);
  await call("undo", { changeId: id });
  assert.deepEqual(Object.fromEntries(files), FILES);
});

// Calls take effect in order and at most once, and their results tell the truth.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, openTab, replace, startSession, waitUntil } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

test("edits sent together are all kept, in few writes, each with its own result", async (t) => {
  const { call, tab, editor } = await startSession(t, { text: "0" });
  const edits = Array.from({ length: 10 }, (_, index) => replace(`${index}`, `${index}${"123456789!"[index]}`));
  const calls = edits
    .toSpliced(5, 0, replace("missing", ""))
    .map((edit) => call("apply_markdown_edits", edit).catch(({ code }) => code));
  const results = await Promise.all(calls);
  assert.equal(editor.text, "0123456789!");
  assert.deepEqual([results[5], new Set(results.map(({ changeId }) => changeId)).size], ["TARGET_NOT_FOUND", 11]);
  assert.ok(tab.writes.length <= 3, `${tab.writes.length} writes`);
});

for (const renderDelayMs of [0, 40]) {
  test(`a save sent with a replace writes the new text, with a render after ${renderDelayMs} ms`, async (t) => {
    const { call, files, editor } = await startSession(t, { files: { "a.md": "old" }, open: "a.md" });
    editor.renderDelayMs = renderDelayMs;
    await call("get_current_document");
    const [, , , read] = await Promise.all([
      call("replace_current_document", { markdown: "one" }),
      call("replace_current_document", { markdown: "two" }),
      call("save_document"),
      call("read_file", { path: "a.md" }),
    ]);
    assert.deepEqual([files.get("a.md"), read.content], ["two", "two"]);
  });
}

for (const fault of ["lose the round", "lose the completion"]) {
  test(`every kind of write lands once when the tab should ${fault}`, async (t) => {
    const { call, tab, editor, files } = await startSession(t, { files: { "a.md": "x", "b.md": "b" }, open: "a.md" });
    const steps = [
      ["apply_markdown_edits", append("x", "!")],
      ["save_document", {}],
      ["apply_markdown_edits", { ...append("b", "?"), path: "b.md" }],
      ["create_file", { path: "c", content: "c" }],
      ["open_file", { path: "c.md" }],
      ["create_folder", { path: "d" }],
      ["move_path", { sourcePath: "b.md", destinationPath: "d" }],
      ["open_file", { path: "a.md" }],
      ["delete_path", { path: "c.md" }],
    ];
    for (const [name, values] of steps) {
      tab.onNextWrite(() => fault);
      await call(name, values);
    }
    assert.deepEqual(
      [editor.text, Object.fromEntries(files), tab.writes.length],
      ["x!", { "a.md": "x!", "d/b.md": "b?" }, steps.length],
    );
  });
}

test("a write that lands after its caller gave up is reported, and its retry is not applied", async (t) => {
  const { call, tab, editor } = await startSession(t, { text: "x" });
  const giveUp = new AbortController();
  tab.onNextWrite(() => (giveUp.abort(), sleep(300)));
  await assert.rejects(call("apply_markdown_edits", append("x", "!"), { signal: giveUp.signal }));
  const { notices } = await call("apply_markdown_edits", append("x", "!"));
  assert.match(notices.join(), /did take effect/);
  assert.equal(editor.text, "x!");
  await call("apply_markdown_edits", append("x", "!"));
  assert.equal(editor.text, "x!!");
});

test("a tab that closes in the middle of a write leaves the outcome unknown", async (t) => {
  const { call, tab } = await startSession(t, { text: "x" }, { action: 3000, session: 2000, discovery: 3000 });
  // Only a parked poll can show that the tab has gone, and on one port there is none, so this waits for the timeout.
  tab.onNextWrite(() => (tab.close(), "lose the round"));
  await assert.rejects(call("apply_markdown_edits", append("x", "!")), {
    code: "OUTCOME_UNKNOWN",
    message: /focus the tab/,
  });
  await assert.rejects(call("list_files"), { code: "NO_LIVE_SESSION", message: /last heartbeat/ });
});

test("a result shows the true text, whatever the editor makes of it", async (t) => {
  const { call, editor } = await startSession(t, { text: "x" });
  const { revision } = await call("replace_current_document", { markdown: "```js\n1\n```" });
  const read = await call("get_current_document");
  assert.deepEqual([read.markdown, read.revision, editor.text], ["```js\n1\n```", revision, "```jsx\n1\n```\n"]);
  await call("replace_current_document", { markdown: "```js\n1\n```" });
  await call("replace_current_document", { markdown: "Its own writes never trip an agent." });
  assert.equal(editor.text, "Its own writes never trip an agent.");
});

test("a blank line that renders late is not erased by the next edit", async (t) => {
  const { call, editor } = await startSession(t, { text: "a\nb" });
  editor.renderDelayMs = 40;
  await call("apply_markdown_edits", append("a", "\n"));
  await call("apply_markdown_edits", append("b", "!"));
  assert.equal(editor.text, "a\n\nb!");
});

test("calls go to the tab focused last, or to the one named", async (t) => {
  const { call, port, tab } = await startSession(t, { text: "first" }, { session: 2000 });
  const second = openTab(t, port, { text: "second" });
  await waitUntil(async () => (await call("get_workspace_status")).tabs.length === 2);
  assert.equal((await call("get_current_document")).markdown, "second");
  assert.equal((await call("get_current_document", { sessionId: tab.sessionId })).markdown, "first");
  await assert.rejects(call("list_files", { sessionId: "gone" }), { code: "SESSION_NOT_FOUND" });
  second.close();
  await waitUntil(async () => (await call("get_workspace_status", { sessionId: tab.sessionId })).tabs.length === 1);
});

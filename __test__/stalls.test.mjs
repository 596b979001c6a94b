// No call holds up another. These tests go by the order of events, and the benchmark has the times.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import {
  append,
  openTab,
  replace,
  createRandom,
  startAgent,
  startLibrary,
  startSession,
  waitUntil,
} from "./support/harness.mjs";
import { test } from "./support/test.mjs";

test("a regex that would take minutes is refused, and another agent's calls pass it", async (t) => {
  const { call, client, flags } = await startSession(t, { files: { "a.md": "line\n".repeat(200_000) }, text: "x" });
  const [other, ended] = [await startAgent(t, flags), []];
  await other.call("get_current_document");
  const search = call("search_files", { query: "(?s)line.*TODO|line", regex: true });
  const refused = assert.rejects(search, { code: "LIMIT_EXCEEDED", message: /a\.md/ }).then(() => ended.push("search"));
  await sleep(500);
  await Promise.all([client.ping(), other.call("apply_markdown_edits", append("x", "!")), call("list_files")]);
  ended.push("others");
  await refused;
  assert.deepEqual(ended, ["others", "search"]);
  await assert.rejects(call("search_files", { query: "(?s).{5000}x", regex: true }), { message: /over 500 parts/ });
});

test("a thousand section edits to 1 MB are one call", async (t) => {
  const section = (index, word) => `## Part ${index}\n\n${word} ${"word ".repeat(200)}end\n`;
  const book = (word) => Array.from({ length: 1000 }, (_, index) => section(index, word)).join("\n");
  const { call, files } = await startSession(t, { files: { "a.md": book("old") } });
  const edit = (index) => ({ type: "replace", target: { section: `Part ${index}` }, newText: section(index, "new") });
  await call("apply_markdown_edits", { path: "a.md", edits: Array.from({ length: 1000 }, (_, index) => edit(index)) });
  assert.ok(files.get("a.md") === book("new"));
});

test("the diff of many two-valued lines comes in pages that join", async (t) => {
  const random = createRandom(1);
  const text = () => Array.from({ length: 20_000 }, () => random(["a\n", "b\n"])).join("");
  const { call, flags } = await startSession(t, { files: { "a.md": text() } });
  const { changeId } = await call("create_file", { path: "a.md", content: text(), overwrite: true });
  const pages = [await call("history", { changeId })];
  while (pages.at(-1).nextCursor) pages.push(await call("history", { changeId, cursor: pages.at(-1).nextCursor }));
  const whole = await (await startAgent(t, flags)).call("history", { changeId, pageSize: 3_000_000 });
  assert.ok(pages.length > 5 && pages.map(({ diff }) => diff).join("") === whole.diff);
});

test("a call that waits for a dead tab holds up none to a live one", async (t) => {
  const { port, service } = await startLibrary(t);
  openTab(t, port, { text: "live" });
  await service.callTool("list_files", {}, { waitMs: 5000 });
  const updates = [];
  const options = { waitMs: 30_000, onProgress: (update) => updates.push(update) };
  const dead = service.callTool("list_files", { sessionId: "dead" }, options).catch(({ code }) => code);
  assert.equal((await Promise.race([dead, service.callTool("get_current_document")])).markdown, "live");
  await waitUntil(() => updates.length > 0);
  assert.deepEqual(updates, [{ message: "Waiting for the Underwritten tab to connect" }]);
  service.close();
  assert.equal(await dead, "BRIDGE_CLOSED");
});

test("when the focused tab stops with its poll open, a read goes to the other, and a blind write to neither", async (t) => {
  const { call, port, flags, editor } = await startSession(t, { text: "other" });
  const focused = openTab(t, port, { text: "focused" });
  await waitUntil(async () => (await call("get_current_document")).markdown === "focused");
  focused.isPaused = true;
  focused.onRound = () => "lose the round";
  const { markdown, notices } = await call("get_current_document");
  assert.deepEqual([markdown, /stopped answering/.test(notices)], ["other", true]);
  const blind = (await startAgent(t, flags)).call("replace_current_document", { markdown: "" });
  await assert.rejects(blind, { code: "DOCUMENT_CHANGED", message: /sessionId/ });
  await call("apply_markdown_edits", replace("other", "edited"));
  assert.equal(editor.text, "edited");
});

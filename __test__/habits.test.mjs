// What real hosts and their models send. `npm run test:hosts` runs the hosts themselves.
import assert from "node:assert/strict";

import { openTab, replace, rpc, startLibrary, startRaw, startSession } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const FILLERS = { string: "", integer: 0, array: [], boolean: false };

/** `values`, with every option that they leave out filled in. */
function filled(schema, values = {}) {
  if (schema.type === "array") return values.map((item) => filled(schema.items, item));
  if (schema.type !== "object") return values;
  const fill = ([name, inner]) => [
    name,
    name in values || inner.type === "object" ? filled(inner, values[name]) : FILLERS[inner.type],
  ];
  return Object.fromEntries(Object.entries(schema.properties ?? {}).map(fill));
}

test("every tool takes the options that a model has filled with nothing as absent", async (t) => {
  const files = { "a.md": "# A\n\none two\n\n# B\n\nx\n" };
  const { client, call, editor } = await startSession(t, { files, open: "a.md" });
  const schemas = new Map((await client.listTools()).tools.map(({ name, inputSchema }) => [name, inputSchema]));
  const edits = [
    ...replace("one ", "").edits,
    { type: "delete", target: { text: "x" } },
    { type: "append", newText: "end" },
  ];
  const calls = Object.entries({
    get_workspace_status: {},
    list_files: {},
    read_file: { path: "a.md" },
    get_current_document: {},
    search_files: { query: "one" },
    find_links: { to: "a.md" },
    apply_markdown_edits: { edits },
    move_section: { section: "B", before: "A" },
    save_document: {},
    create_file: { path: "empty.md" },
    create_folder: { path: "d" },
    move_path: { sourcePath: "empty.md", destinationPath: "d" },
    delete_path: { path: "d/empty.md" },
    undo: {},
    history: {},
    open_file: { path: "d/empty.md" },
    replace_current_document: { markdown: "" },
  });
  assert.equal(calls.length, schemas.size);
  for (const [name, values] of calls)
    await call(name, { ...filled(schemas.get(name), values), wait_for_previous: true });
  assert.match(editor.files.get("a.md"), /^# B\n+end\n+# A\n\ntwo\n+$/);
  assert.equal(editor.files.get("d/empty.md"), "");
});

test("a program's empty list of paths is refused, and does not edit the open document", async (t) => {
  const { port, service } = await startLibrary(t);
  const { editor } = openTab(t, port, { text: "old" });
  const editing = service.callTool("apply_markdown_edits", { ...replace("old", "new"), paths: [] }, { waitMs: 9000 });
  await assert.rejects(editing, { code: "INVALID_ARGUMENTS" });
  assert.equal(editor.text, "old");
});

test("a page that hosts cut does not count as read", async (t) => {
  const [long, half] = [4000, 1200].map((lines) => "a line of the text\n".repeat(lines));
  const files = { "long.md": long, "a.md": half, "b.md": half, "open.md": long };
  const { call } = await startSession(t, { files, open: "open.md" });
  const overwrite = (path) => call("create_file", { path, content: "gone", overwrite: true });
  const refusal = { code: "PARTIAL_READ", message: /over 30000 bytes does not count/ };

  const { content, notices } = await call("read_file", { path: "long.md", pageSize: 200_000 });
  assert.deepEqual([content, /does not count as read/.test(notices)], [long, true]);
  await assert.rejects(overwrite("long.md"), refusal);
  await call("read_file", { paths: ["a.md", "b.md"], pageSize: 200_000 });
  await assert.rejects(overwrite("b.md"), refusal);
  await call("get_current_document", { pageSize: 200_000 });
  await assert.rejects(call("replace_current_document", { markdown: "gone" }), refusal);

  await call("read_file", { path: "a.md", pageSize: 200_000 });
  await overwrite("a.md");
  let cursor;
  do cursor = (await call("read_file", { path: "long.md", pageSize: 30_000, cursor })).nextCursor;
  while (cursor);
  await overwrite("long.md");
});

test("a batch gets one list of replies, without those of notifications and cancelled calls", async (t) => {
  const { write, nextJson, port } = await startRaw(t);
  const batch = (...lines) => write(`[${lines.map((line) => line.trim()).join()}]\n`);
  const outcomes = async () => (await nextJson()).map(({ id, error }) => `${id} ${error?.code ?? "ok"}`).toSorted();
  batch(rpc(undefined, "notifications/initialized"));
  batch(rpc(1, "ping"), rpc(2, "tools/call", { name: "list_files" }), '{"id":3}');
  write(rpc(4, "ping"));
  assert.equal((await nextJson()).id, 4);
  write(rpc(undefined, "notifications/cancelled", { requestId: 2 }));
  assert.deepEqual(await outcomes(), ["1 ok", "3 -32600"]);

  openTab(t, port);
  batch(rpc(5, "tools/call", { name: "list_files", arguments: null }), rpc(6, "tools/list", { cursor: null }));
  assert.deepEqual(await outcomes(), ["5 ok", "6 ok"]);
  batch();
  assert.equal((await nextJson()).error.code, -32600);
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import {
  BIN,
  mutateText,
  INITIALIZE,
  NUDGE_BIN,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  rpc,
  run,
  createTempDirectory,
  createRandom,
  startAgent,
  startNode,
  startRaw,
  startSession,
  waitUntil,
} from "./support/harness.mjs";
import { onLinux, test } from "./support/test.mjs";

function assertPortable(schema) {
  assert.deepEqual(
    Object.keys(schema).filter(
      (key) => !["type", "description", "properties", "required", "items", "enum"].includes(key),
    ),
    [],
  );
  assert.match(schema.type, /^(string|integer|boolean|array|object)$/);
  if (schema.type === "array") assertPortable(schema.items);
  if (schema.type === "object") Object.values(schema.properties ?? {}).forEach(assertPortable);
}

test("both bins list portable, annotated tools in few words", async (t) => {
  for (const [bin, flags, count] of [
    [BIN, (await createPrivateBridge()).flags, 17],
    [NUDGE_BIN, ["--runtime-dir", createTempDirectory()], 11],
  ]) {
    const { client } = await startAgent(t, flags, bin);
    const listing = await client.listTools();
    assert.equal(listing.tools.length, count);
    assert.ok(JSON.stringify(listing).length <= 17_000);
    assert.match(client.getInstructions(), /^.{100,249}\.$/);
    for (const { inputSchema, annotations, description } of listing.tools) {
      assertPortable(inputSchema);
      assert.deepEqual(Object.keys(annotations).toSorted(), [
        "destructiveHint",
        "idempotentHint",
        "openWorldHint",
        "readOnlyHint",
      ]);
      assert.ok(description);
    }
  }
});

for (const mode of ["legacy", "auto", { pin: "2026-07-28" }]) {
  test(`the 2.x client edits a document in mode ${JSON.stringify(mode)}, and leaves only its history`, async (t) => {
    const { port, flags, runtimeDir } = await createPrivateBridge();
    const { editor } = openTab(t, port, { text: "old" });
    const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
    t.after(() => client.close());
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, ...flags] }));
    assert.equal(client.getNegotiatedProtocolVersion() === "2026-07-28", mode !== "legacy");
    assert.equal((await client.listTools()).tools.length, 17);
    const { content, structuredContent } = await client.callTool({
      name: "apply_markdown_edits",
      arguments: replace("old", "new"),
    });
    assert.deepEqual([JSON.parse(content[0].text).matches, structuredContent], [1, undefined]);
    assert.equal(editor.text, "new");
    await client.close();
    await waitUntil(() => readdirSync(runtimeDir).join() === "history");
  });
}

test("arguments are understood as models send them, or refused by name", async (t) => {
  const { call, editor, client } = await startSession(t, { text: "a a" });
  const edits = JSON.stringify([
    { type: "replace", target: { text: "a", occurrence: "2", all: null }, newText: "[1]" },
  ]);
  await call("apply_markdown_edits", { edits, dryRun: "false", path: null });
  assert.equal(editor.text, "a [1]");
  await call("replace_current_document", { markdown: '{"a": 1}' });
  assert.equal(editor.text, '{"a": 1}');
  for (const [name, values, message] of [
    ["read_file", {}, /path/],
    ["read_file", { path: "a", colour: 1 }, /"colour" is unknown/],
    ["list_files", { recursive: "maybe" }, /recursive must be/],
    ["replace_current_document", { markdown: null }, /markdown/],
    ["apply_markdown_edits", { edits: [{ type: "swap", target: { text: "a" } }] }, /edits\[0\]\.type/],
    ["apply_markdown_edits", replace("a", "b", { occurrence: -1 }), /edits\[0\]\.target\.occurrence/],
  ]) {
    await assert.rejects(call(name, values), { code: "INVALID_ARGUMENTS", message });
  }
  await assert.rejects(client.callTool({ name: "dance" }), { code: -32602 });
});

test("each bad line is answered, and the next request is served", async (t) => {
  const { flags } = await createPrivateBridge();
  const { child, nextJson } = startNode(t, [BIN, ...flags]);
  child.stdin.write(`\r\n{"jsonrpc":"2.0","id":9,"result":{}}\n\uFEFF${rpc(1, "ping").trim()}\r\n${INITIALIZE}`);
  assert.deepEqual([(await nextJson()).id, (await nextJson()).id], [1, 0]);
  for (const [line, id, code] of [
    ["nonsense\n", undefined, -32700],
    [Buffer.from(rpc(2, "ping", { x: "\xff" }), "latin1"), 2, -32700],
    ['{"id":3}\n', 3, -32600],
    [rpc(4, "tools/call", { arguments: 1 }), 4, -32602],
    [rpc(5, "tools/call", { name: "read_file", arguments: { path: "\ud800", oops: 1 } }), 5, undefined],
  ]) {
    child.stdin.write(line);
    const reply = await nextJson();
    assert.deepEqual([reply.id ?? undefined, reply.error?.code], [id, code]);
  }
});

test("arbitrary bytes on stdin never stop the server", async (t) => {
  const { write, nextJson } = await startRaw(t);
  const random = createRandom(2);
  const valid = [
    INITIALIZE,
    rpc(1, "tools/list"),
    rpc(2, "tools/call", { name: "apply_markdown_edits", arguments: replace("a", "b") }),
  ];
  for (let round = 0; round < 1000; round++) write(mutateText(random, random(valid)));
  write(`\n${"[".repeat(100_000)}\n${rpc("last", "ping")}`);
  for (let reply; reply?.id !== "last";) assert.equal((reply = await nextJson()).jsonrpc, "2.0");
});

test("an endless line is refused by its id, under a memory cap", onLinux("prlimit"), async (t) => {
  const { child, write, nextJson } = await startRaw(t);
  // Each version of Node reserves a different amount for itself.
  const [, kibibytes] = /VmData:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, "utf8"));
  execFileSync("prlimit", [`--pid=${child.pid}`, `--data=${kibibytes * 2 ** 10 + 300 * 2 ** 20}`]);
  write('{"jsonrpc":"2.0","method":"tools/call","params":{"name":"');
  const mebibyte = Buffer.alloc(2 ** 20, "x");
  for (let count = 0; count < 600; count++) if (!write(mebibyte)) await once(child.stdin, "drain");
  write(`"},"id":7}\n${rpc(8, "ping")}`);
  const refusal = await nextJson();
  assert.deepEqual([refusal.id, refusal.error.message.includes("67108864"), (await nextJson()).id], [7, true, 8]);
});

test("a cancelled call that was not delivered never runs", async (t) => {
  const { call, client, tab, editor } = await startSession(t, { text: "a" });
  tab.isPaused = true;
  await call("get_current_document", {}, { timeout: 1500 }).catch(() => {});
  await assert.rejects(call("apply_markdown_edits", replace("a", "b"), { timeout: 50 }));
  await client.ping();
  tab.isPaused = false;
  await call("get_current_document");
  assert.deepEqual([editor.text, tab.writes], ["a", []]);
});

test("when a stranger holds the port, tools say so and binding is retried", async (t) => {
  const { port, flags } = await createPrivateBridge();
  const stranger = createServer().listen(port, "127.0.0.1");
  await once(stranger, "listening");
  const { call } = await startAgent(t, flags);
  await assert.rejects(call("list_files"), { code: "BRIDGE_UNAVAILABLE", message: new RegExp(`${port}.*os error`) });
  await once(stranger.close(), "close");
  openTab(t, port);
  assert.deepEqual(await call("list_files"), { paths: [] });
});

test("the first call waits for a tab, and later ones name the next step", async (t) => {
  const { call } = await startAgent(t, (await createPrivateBridge({ discovery: 2000 })).flags);
  const progress = [];
  await assert.rejects(call("list_files", {}, { onprogress: ({ message }) => progress.push(message) }), {
    code: "NO_LIVE_SESSION",
  });
  await assert.rejects(call("list_files", {}, { onprogress: ({ message }) => progress.push(message) }), {
    message: /underwritten-mcp extension.*--folder/,
  });
  assert.deepEqual(progress, ["Waiting for the Underwritten tab to connect"]);
});

test("an addon that is missing or will not load is explained", async () => {
  const folder = createTempDirectory();
  cpSync(join(ROOT, "dist"), join(folder, "dist"), { recursive: true });
  const start = () => run([join(folder, "dist/bin/underwritten-mcp.js")]);
  assert.match((await start()).stderr, /no addon.*--omit=optional/);
  for (const name of readdirSync(ROOT).filter((file) => file.endsWith(".node")))
    writeFileSync(join(folder, name), "not a library");
  const { stderr, stdout, code } = await start();
  assert.deepEqual([code, stdout, /cannot load its addon[^]*reinstall/.test(stderr)], [1, "", true]);
});

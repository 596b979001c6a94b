import assert from "node:assert/strict";
import { createRequire } from "node:module";

import {
  resolveBridgePort,
  startUnderwrittenBridge,
  UnderwrittenBridgeError,
  UnderwrittenBridgeService,
} from "underwritten-mcp";

import {
  INITIALIZE,
  openTab,
  createPrivateBridge,
  replace,
  rpc,
  createTempDirectory,
  startLibrary,
  startNode,
} from "./support/harness.mjs";
import { SITE } from "./support/tab.mjs";
import { test } from "./support/test.mjs";

const session = (sessionId) => ({
  sessionId,
  markdown: "secret",
  title: "",
  dirty: false,
  storageMode: "origin-private",
  lastHeartbeatAt: Date.now(),
});

test("import and require share one real error class", async () => {
  assert.equal(createRequire(import.meta.url)("underwritten-mcp").UnderwrittenBridgeError, UnderwrittenBridgeError);
  const error = await new UnderwrittenBridgeService().callTool("get_workspace_status").catch((failure) => failure);
  assert.ok(error instanceof UnderwrittenBridgeError && error instanceof Error);
  assert.deepEqual([error.code, error.statusCode], ["NO_LIVE_SESSION", 409]);
  assert.match(error.message, /^No live underwritten\.app session/);
  assert.equal(new UnderwrittenBridgeError("m", "NOT_FOUND").statusCode, 400);
});

test("a service without ports is driven by its synchronous methods", async () => {
  const service = new UnderwrittenBridgeService();
  service.setPort(7);
  assert.throws(() => service.createPairing("https://elsewhere.example", { sessionId: "a" }), {
    code: "INVALID_ORIGIN",
    statusCode: 403,
  });
  const { browserToken: token, bridgeId } = service.createPairing(SITE, { sessionId: "a" });
  assert.equal(bridgeId, service.bridgeId);
  assert.throws(() => service.syncSession(SITE, token, { session: session("b") }), { code: "PAIRING_REQUIRED" });
  service.syncSession(SITE, token, { session: session("a") });

  const call = service.callTool("read_file", { path: "a.md" });
  const [action] = service.syncSession(SITE, token, { session: session("a") }).pendingActions;
  assert.deepEqual([action.type, action.path], ["read_file", "a.md"]);
  const completedActions = [{ actionId: action.id, ok: true, result: { content: "text" } }];
  service.syncSession(SITE, token, { session: session("a"), completedActions });
  assert.equal((await call).content, "text");

  const { port, activeSessionId, sessions } = service.getStatus(SITE, token);
  assert.deepEqual([port, activeSessionId, sessions[0].markdown, sessions[0].revision], [7, "a", "", null]);
  const waiting = service.callTool("list_files");
  service.disconnectSession(SITE, token, "a");
  assert.equal(service.hasLiveSession(), false);
  service.close();
  await assert.rejects(waiting, { code: "BRIDGE_CLOSED" });
});

test("a program gets whole results, explicit revisions and raw actions", async (t) => {
  const { port, service } = await startLibrary(t);
  const text = `${"A long line. ".repeat(2000)}end`;
  const { editor } = openTab(t, port, { text });
  const { markdown, revision } = await service.callTool("get_current_document", {}, { waitMs: 10_000 });
  assert.equal(markdown, text);
  assert.equal((await service.callTool("apply_markdown_edits", replace("end", "fin"))).markdown, editor.text);
  await assert.rejects(service.callTool("replace_current_document", { markdown: "", expectedRevision: revision }), {
    code: "STALE_REVISION",
  });
  assert.deepEqual(await service.dispatch({ type: "create_file", path: "raw" }), { path: "raw.md" });
  await assert.rejects(service.dispatch({ type: "dance" }), { code: "INVALID_ARGUMENTS" });
  await assert.rejects(service.callTool("dance"), { code: "UNKNOWN_TOOL" });
});

test("half a surrogate pair survives a read and a write", async (t) => {
  const { port, service } = await startLibrary(t);
  const { editor } = openTab(t, port, { text: "a \ud83d b" });
  await service.callTool("apply_markdown_edits", replace("b", "\udc00"), { waitMs: 10_000 });
  assert.equal(editor.text, "a \ud83d \udc00");
  assert.equal((await service.callTool("get_current_document")).markdown, editor.text);
});

test("bridges in one process take successive ports, and free them", async (t) => {
  const { port: start } = await createPrivateBridge();
  const portRange = { start, end: start + 1 };
  const options = { port: undefined, portRange };
  const [first, second] = [await startLibrary(t, options), await startLibrary(t, options)];
  assert.deepEqual([first.port, second.port], [start, start + 1]);
  await assert.rejects(resolveBridgePort(portRange), { code: "BRIDGE_UNAVAILABLE", message: /No free port/ });
  await Promise.all([first.close(), first.close()]);
  assert.equal(await resolveBridgePort(portRange), start);
  await assert.rejects(startUnderwrittenBridge({ port: 70_000 }), { code: "INVALID_ARGUMENTS" });
});

test("a bridge takes up to nine ports, and leaves two for others", async (t) => {
  const { port: start } = await createPrivateBridge();
  const isBridge = (port) =>
    fetch(`http://127.0.0.1:${port}/discover`).then(
      () => "x",
      () => "-",
    );
  const taken = async () => (await Promise.all([...Array(13).keys()].map((at) => isBridge(start + at)))).join("");
  const open = (end) => startLibrary(t, { port: undefined, portRange: { start, end }, sparePorts: true });
  await open(start + 12);
  assert.equal(await taken(), "x--xxxxxxxx--");
  await open(start + 10);
  assert.equal(await taken(), "xx-xxxxxxxx--");
});

test("a bridge keeps Node alive and serves stdio, until close() lets it exit", async (t) => {
  const script = `
    import process from "node:process";
    import { startUnderwrittenBridge } from "underwritten-mcp";
    const bridge = await startUnderwrittenBridge({ connectStdio: true, portRange: { start: 0, end: 0 } });
    process.once("message", bridge.close).channel.unref();`;
  const node = startNode(t, ["--input-type=module", "-e", script], {
    env: { UNDERWRITTEN_RUNTIME_DIR: createTempDirectory() },
    stdio: ["pipe", "pipe", "pipe", "ipc"],
  });
  node.child.stdin.write(INITIALIZE);
  assert.equal((await node.nextJson()).result.serverInfo.name, "underwritten");
  await new Promise((resume) => setTimeout(resume, 200));
  node.child.stdin.write(rpc(1, "tools/list"));
  assert.equal((await node.nextJson()).result.tools.length, 17);
  node.child.send("close");
  assert.equal(await node.exited, 0);
});

test("ending a worker thread with a live bridge does not crash the process", async (t) => {
  const inWorker = `require("underwritten-mcp").startUnderwrittenBridge({ connectStdio: false, port: 0 })
    .then(({ service }) => { service.callTool("list_files", {}, { waitMs: 50 }).catch(() => {}); require("worker_threads").parentPort.postMessage(0); })`;
  const script = `const worker = new (require("worker_threads").Worker)(${JSON.stringify(inWorker)}, { eval: true });
    worker.on("message", () => worker.terminate().then(() => setTimeout(console.log, 200, "alive")));`;
  const node = startNode(t, ["-e", script], { env: { UNDERWRITTEN_RUNTIME_DIR: createTempDirectory() } });
  assert.deepEqual([await node.nextLine(), await node.exited], ["alive", 0]);
});

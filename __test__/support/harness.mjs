// Starts the built package in each of its forms. Everything is cleaned up when the test ends.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { resolveBridgePort, startUnderwrittenBridge } from "underwritten-mcp";

import { Tab } from "./tab.mjs";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BIN = join(ROOT, "dist/bin/underwritten-mcp.js");
export const NUDGE_BIN = join(ROOT, "dist/cli.mjs");

/** What runs the bins: this Node, unless another runtime is being tried. */
export const [RUNTIME, ...RUNTIME_FLAGS] = JSON.parse(process.env.BIN_RUNTIME ?? "null") ?? [process.execPath];

// `npm test` sets this, and `nudge-mcp` would take it for the folder that a test has started it in.
delete process.env.INIT_CWD;

const folders = [];
process.on("exit", () => {
  for (const folder of folders) {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      // Windows removes no addon that is loaded.
    }
  }
});

export function createTempDirectory() {
  folders.push(realpathSync.native(mkdtempSync(join(tmpdir(), "underwritten-"))));
  return folders.at(-1);
}

/** Waits for a truthy value. */
export async function waitUntil(check, attempts = 2000) {
  for (let attempt = 0; attempt < attempts; attempt++) {
    const value = await check();
    if (value) return value;
    await sleep(10);
  }
  assert.fail(`This never came true: ${check}`);
}

let nextPort = 20_000 + (process.pid % 100) * 100;

/** The options that set `timeouts`, which are in milliseconds. */
export const toTimeoutFlags = (timeouts = {}) =>
  Object.entries(timeouts).flatMap(([name, milliseconds]) => ["--timeout", `${name}=${milliseconds}`]);

/** A port and a registry that nothing else uses. The port is below those that the system hands out. */
export async function createPrivateBridge(timeouts) {
  const port = await resolveBridgePort({ start: nextPort, end: nextPort + 99 });
  const runtimeDir = createTempDirectory();
  nextPort = port + 1;
  return {
    port,
    runtimeDir,
    flags: ["--port", String(port), "--runtime-dir", runtimeDir, ...toTimeoutFlags(timeouts)],
  };
}

export function openTab(t, port, options) {
  const tab = new Tab({ ports: [port], ...options });
  t.after(() => tab.close());
  return tab;
}

export async function startLibrary(t, options) {
  const bridge = await startUnderwrittenBridge({
    connectStdio: false,
    port: 0,
    runtimeDir: createTempDirectory(),
    ...options,
  });
  t.after(() => bridge.close());
  return bridge;
}

/** A function that calls a tool, and gives the result's JSON or throws its error. */
export function wrapClient(client) {
  return async function call(name, values, options) {
    const { content, isError } = await client.callTool({ name, arguments: values }, undefined, options);
    const value = JSON.parse(content[0].text);
    if (!isError) return value;
    const { message = value.error, code = value.code, changeId } = value.error;
    throw Object.assign(new Error(message), { code, changeId });
  };
}

/** The official client on a bin. */
export async function startAgent(t, args, bin = BIN, env = undefined) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: RUNTIME,
    args: [...RUNTIME_FLAGS, bin, ...args],
    env,
    stderr: "ignore",
  });
  t.after(() => client.close());
  await client.connect(transport);
  return { client, call: wrapClient(client), pid: transport.pid };
}

/** An agent with one live tab. */
export async function startSession(t, content, timeouts) {
  // The test tab reports each key within 10 ms, so a short pause is enough to show that typing has stopped.
  const bridge = await createPrivateBridge({ typingPause: 1000, ...timeouts });
  const agent = await startAgent(t, bridge.flags);
  const tab = openTab(t, bridge.port, content);
  await agent.call("get_workspace_status");
  return { ...bridge, ...agent, tab, editor: tab.editor, files: tab.editor.files };
}

/** `env` adds to the environment. */
const spawnRuntime = (args, { env, ...options } = {}) =>
  spawn(RUNTIME, [...RUNTIME_FLAGS, ...args], { cwd: ROOT, env: { ...process.env, ...env }, ...options });

/** A Node process whose stdout can be read a line at a time. */
export function startNode(t, args, options) {
  const child = spawnRuntime(args, options);
  t.after(() => child.kill("SIGKILL"));
  child.stdin.on("error", () => {});
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let stderr = "";
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const nextLine = async () => (await lines.next()).value;
  return {
    child,
    nextLine,
    nextJson: async () => JSON.parse(await nextLine()),
    stderr: () => stderr,
    exited: once(child, "exit").then(([code]) => code),
  };
}

/** The server after its handshake, for a test that writes its own lines. */
export async function startRaw(t) {
  const bridge = await createPrivateBridge();
  const node = startNode(t, [BIN, ...bridge.flags]);
  node.child.stdin.write(INITIALIZE);
  await node.nextJson();
  return { ...bridge, ...node, write: (bytes) => node.child.stdin.write(bytes) };
}

/** Runs a Node script to its end. */
export async function run(args, { input, ...options } = {}) {
  const child = spawnRuntime(args, options);
  const read = async (stream) => Buffer.concat(await stream.toArray()).toString();
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([read(child.stdout), read(child.stderr), once(child, "exit")]);
  return { stdout, stderr, code };
}

export const replace = (text, newText, more) => ({ edits: [{ type: "replace", target: { text, ...more }, newText }] });
export const append = (text, newText) => ({ edits: [{ type: "insert_after", target: { text }, newText }] });

export const rpc = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", method, params, id })}\n`;
export const INITIALIZE = rpc(0, "initialize", {
  protocolVersion: "2025-06-18",
  capabilities: {},
  clientInfo: { name: "test", version: "1" },
});

/** A small seeded generator. `random(n)` is below n, and `random(list)` is one of its items. */
export function createRandom(seed) {
  let state = seed;
  return function random(range) {
    if (Array.isArray(range)) return range[random(range.length)];
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * range);
  };
}

/** `text` with a few bytes changed, dropped or added. */
export function mutateText(random, text) {
  const bytes = [...Buffer.from(text)];
  for (let count = random(4); count >= 0; count--) {
    bytes.splice(
      random(bytes.length),
      random(3),
      ...random([[], [random(256)], [...Buffer.from(random(["\\ud800", "1e999", "-1", "[", "null"]))]]),
    );
  }
  return Buffer.from(bytes);
}

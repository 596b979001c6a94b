// How the server's process starts and ends, and what it leaves behind.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { resolveBridgePort } from "underwritten-mcp";

import {
  BIN,
  INITIALIZE,
  openTab,
  createPrivateBridge,
  ROOT,
  rpc,
  run,
  RUNTIME,
  RUNTIME_FLAGS,
  createTempDirectory,
  startNode,
  startRaw,
  waitUntil,
} from "./support/harness.mjs";
import { IS_WINDOWS, onLinux, onUnix, test } from "./support/test.mjs";

const commandLine = (...words) => [RUNTIME, ...RUNTIME_FLAGS, BIN, ...words].map((word) => `"${word}"`).join(" ");

function script(text) {
  const path = join(createTempDirectory(), "script.cjs");
  writeFileSync(path, text);
  return path;
}

test("piped requests each get a reply before the exit", async () => {
  const input = INITIALIZE + rpc(1, "tools/list") + rpc(2, "tools/call", { name: "list_files" }).trim();
  const { stdout, code } = await run([BIN, ...(await createPrivateBridge()).flags], { input });
  const replies = stdout.trim().split("\n");
  assert.deepEqual([code, replies.map((line) => JSON.parse(line).id)], [0, [0, 1, 2]]);
});

for (const [name, leave, options] of [
  ["stdin closes", (child) => child.stdin.end()],
  ["the reader of stdout goes", (child) => child.stdout.destroy()],
  ["it is told to terminate", (child) => child.kill(), onUnix("signals")],
]) {
  test(`it exits and cleans up when ${name}, with a poll parked`, options, async (t) => {
    const { child, port, runtimeDir, write, nextJson, exited } = await startRaw(t);
    openTab(t, port);
    write(rpc(1, "tools/call", { name: "list_files" }));
    await nextJson();
    leave(child);
    assert.deepEqual(
      [await exited, readdirSync(runtimeDir), await resolveBridgePort({ start: port, end: port })],
      [0, [], port],
    );
  });
}

for (const [name, after, options] of [
  ["its parent", ""],
  ["the parent of its launcher", "&& exit", onLinux("a view of other processes' streams")],
]) {
  test(`it exits when ${name} is killed, while another process holds its streams`, options, async (t) => {
    const { flags, runtimeDir } = await createPrivateBridge();
    const start = after
      ? [`${commandLine(...flags)} ${after}`, [], { shell: true }]
      : [RUNTIME, [...RUNTIME_FLAGS, BIN, ...flags], { detached: true }];
    const host = spawn(process.execPath, [
      script(`const { spawn } = require("node:child_process");
        const { stdin, stdout } = spawn(...${JSON.stringify(start)});
        const stdio = ["ignore", "ignore", "ignore", stdin, stdout];
        console.log(spawn(process.execPath, ["-e", "setTimeout(() => {}, 1e6)"], { stdio, detached: true }).pid);`),
    ]);
    const holder = Number(await once(host.stdout, "data"));
    t.after(() => process.kill(holder));
    await waitUntil(() => readdirSync(runtimeDir).some((file) => file.endsWith(".bridge.json")));
    host.kill("SIGKILL");
    await waitUntil(() => readdirSync(runtimeDir).length === 0);
  });
}

test("a second bridge gets the first request after close()", async (t) => {
  const twice = script(`const { startUnderwrittenBridge } = require(${JSON.stringify(join(ROOT, "dist/index.js"))});
    const start = () => startUnderwrittenBridge({ port: 0, runtimeDir: ${JSON.stringify(createTempDirectory())} });
    const pause = () => new Promise((resume) => setTimeout(resume, 200));
    start().then((first) => pause().then(first.close)).then(start).then(() => console.error("ready"));`);
  const { child, stderr, nextJson } = startNode(t, [twice]);
  await waitUntil(() => stderr().includes("ready"));
  child.stdin.write(INITIALIZE);
  assert.equal((await nextJson()).result.serverInfo.name, "underwritten");
});

test("the streams are left as blocking as they were found", onLinux("/proc"), async () => {
  const modes = "grep -h ^flags /proc/$$/fdinfo/0 /proc/$$/fdinfo/1";
  const line = `${modes}; ${commandLine(...(await createPrivateBridge()).flags)}; ${modes}`;
  const lines = spawnSync("sh", ["-c", line], { encoding: "utf8" }).stdout.trim().split("\n");
  assert.deepEqual([lines.length, lines.slice(2)], [4, lines.slice(0, 2)]);
});

test("a background bridge needs no temporary folder, and keeps none of its caller's pipes", async (t) => {
  const { port, flags } = await createPrivateBridge();
  t.after(() => run([BIN, "stop", ...flags]));
  openTab(t, port, { text: "here" });
  const missing = join(createTempDirectory(), "missing");
  const line = `${commandLine("document", "get", ...flags)} 2>${IS_WINDOWS ? "nul" : "/dev/null"}`;
  const shell = spawn(line, { shell: true, env: { ...process.env, TMPDIR: missing, TMP: missing } });
  const [stdout] = await Promise.all([shell.stdout.toArray(), shell.stderr.toArray()]);
  assert.equal(JSON.parse(stdout.join("")).markdown, "here");
});

test(
  "a command that cannot reach a live bridge says that the connection is blocked",
  onUnix("way to rewrite a locked file"),
  async (t) => {
    const { flags, runtimeDir } = await startRaw(t);
    const name = await waitUntil(() => readdirSync(runtimeDir).find((file) => file.endsWith(".bridge.json")));
    // In a network of its own, as in a sandbox, a command finds the bridge's port closed.
    const [path, closed] = [join(runtimeDir, name), await createPrivateBridge()];
    writeFileSync(path, readFileSync(path, "utf8").replace(/"port":\d+/, `"port":${closed.port}`));
    for (const words of [["document", "get"], ["stop"], ["doctor"]]) {
      const { stdout, stderr } = await run([BIN, ...words, ...flags]);
      assert.match(stdout + stderr, /connection to it is blocked.*sandbox/);
    }
  },
);

// One bridge for every agent of a user, and what happens when its owner goes.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";

import {
  append,
  BIN,
  openTab,
  createPrivateBridge,
  run,
  createTempDirectory,
  startAgent,
  startLibrary,
  startSession,
  waitUntil,
} from "./support/harness.mjs";
import { IS_WINDOWS, onUnix, test } from "./support/test.mjs";

const AGENTS = Number(process.env.SHARING_AGENTS ?? 14);
const KILLS = Number(process.env.SHARING_KILLS ?? 4);

function descriptorIn(runtimeDir) {
  const name = readdirSync(runtimeDir).find((file) => file.endsWith(".bridge.json"));
  return name && { path: join(runtimeDir, name), ...JSON.parse(readFileSync(join(runtimeDir, name), "utf8")) };
}

test("agents that start together share a bridge, and no edit is lost or doubled as owners are killed", async (t) => {
  const { port, flags, runtimeDir } = await createPrivateBridge();
  const agents = await Promise.all(Array.from({ length: AGENTS + KILLS }, () => startAgent(t, flags)));
  const { editor } = openTab(t, port, { text: "anchor" });
  const [killed, outcomes] = [new Set(), new Map()];
  const over = new AbortController();
  const working = agents.map(async ({ call, pid }) => {
    for (let count = 0; !(over.signal.aborted || killed.has(pid)); count++) {
      const token = `<${pid}.${count}>`;
      const outcome = await call("apply_markdown_edits", append("anchor", token)).then(
        () => "done",
        ({ code }) => code,
      );
      outcomes.set(token, killed.has(pid) ? "OUTCOME_UNKNOWN" : outcome);
    }
  });
  const done = () => [...outcomes.values()].filter((outcome) => outcome === "done").length;
  for (let kill = 0; kill <= KILLS; kill++) {
    const goal = done() + 2 * AGENTS;
    await waitUntil(() => done() > goal);
    if (kill === KILLS) break;
    const { pid } = descriptorIn(runtimeDir);
    killed.add(pid);
    process.kill(pid, "SIGKILL");
  }
  over.abort();
  await Promise.all(working);
  for (const [token, outcome] of outcomes) {
    const times = editor.text.split(token).length - 1;
    assert.ok(
      outcome === "done" ? times === 1 : outcome === "OUTCOME_UNKNOWN" && times <= 1,
      `${token}: ${outcome}, ${times} times`,
    );
  }
  await Promise.all(agents.map(({ client }) => client.close()));
  assert.deepEqual([killed.size, readdirSync(runtimeDir)], [KILLS, ["history"]]);
});

for (const signal of ["SIGTERM", "SIGKILL"]) {
  test(`stale-write protection and a waiting read survive the owner's ${signal}`, async (t) => {
    const owner = await startSession(t, { text: "one" });
    const { call } = await startAgent(t, owner.flags);
    await call("get_current_document");
    owner.editor.type(() => "one, typed");
    owner.tab.onRound = () => {
      owner.tab.onRound = () => {};
      process.kill(owner.pid, signal);
      return "lose the round";
    };
    assert.deepEqual((await call("list_files")).paths, []);
    await assert.rejects(call("replace_current_document", { markdown: "" }), { code: "STALE_REVISION" });
  });
}

test("other options get another bridge, and a program's bridge is shared", async (t) => {
  const { port, flags, runtimeDir } = await createPrivateBridge();
  await startLibrary(t, { port, runtimeDir });
  openTab(t, port, { text: "shared" });
  const viaEnvironment = await startAgent(t, [], BIN, {
    UNDERWRITTEN_BRIDGE_PORT: ` ${port} `,
    UNDERWRITTEN_RUNTIME_DIR: runtimeDir,
  });
  assert.equal((await viaEnvironment.call("get_current_document")).markdown, "shared");
  const other = await startAgent(t, [...flags, "--allow-origin", "https://other.example"]);
  await assert.rejects(other.call("list_files"), { code: "BRIDGE_UNAVAILABLE" });
});

test("the descriptor is private, and the control channel admits only its credential", async (t) => {
  const { runtimeDir, tab } = await startSession(t);
  const { path, control } = descriptorIn(runtimeDir);
  if (!IS_WINDOWS) assert.deepEqual([statSync(runtimeDir).mode & 0o777, statSync(path).mode & 0o777], [0o700, 0o600]);
  const call = JSON.stringify({ Call: [1, { Call: { tool: "create_file", arguments: { path: "intruder" } } }] });
  for (const lines of [
    `"nonce"\n"${"0".repeat(64)}"\n`,
    `"nonce"\n"${control.credential}"\n`,
    "POST / HTTP/1.1\r\nOrigin: https://underwritten.app\r\n\r\n",
    "",
  ]) {
    const socket = connect(control.port, "127.0.0.1").on("error", () => {});
    let heard = "";
    socket.on("data", (bytes) => (heard += bytes)).write(`${lines}${call}\n`);
    await new Promise((closed) => socket.on("close", closed));
    assert.ok(!heard.includes("Reply") && !heard.includes(control.credential));
  }
  assert.deepEqual(tab.writes, []);
});

test(
  "another OS user cannot reach the bridge",
  { skip: process.getuid?.() !== 0 && "only root can be another user" },
  async (t) => {
    const { runtimeDir } = await startSession(t);
    // It changes user once it runs, since Node itself may lie in root's home.
    const read = `fs.readFileSync(${JSON.stringify(descriptorIn(runtimeDir).path)})`;
    assert.match((await run(["-e", `process.setgid(65534); process.setuid(65534); ${read}`])).stderr, /EACCES/);
  },
);

test("whatever takes a dead bridge's port is told nothing", async (t) => {
  const dead = await startSession(t, { text: "text" });
  const { control } = descriptorIn(dead.runtimeDir);
  process.kill(dead.pid, "SIGKILL");
  await dead.client.close();
  let visits = 0;
  const impostor = createServer((socket) => (visits++, socket.destroy())).listen(control.port, "127.0.0.1");
  t.after(() => impostor.close());
  await once(impostor, "listening");
  const { call } = await startAgent(t, dead.flags);
  assert.deepEqual([(await call("get_current_document")).markdown, visits], ["text", 0]);
});

test("a folder that holds other things is left as it is, and the bridge runs unshared", onUnix("modes"), async (t) => {
  const [{ port }, folder] = [await createPrivateBridge(), createTempDirectory()];
  writeFileSync(join(folder, "theirs.json"), "{}");
  chmodSync(folder, 0o755);
  const { call } = await startAgent(t, ["--port", `${port}`, "--runtime-dir", folder]);
  openTab(t, port);
  await call("list_files");
  assert.deepEqual([statSync(folder).mode & 0o777, readdirSync(folder)], [0o755, ["theirs.json"]]);
});

test("a suspended owner is named, and calls work again when it resumes", onUnix("signals"), async (t) => {
  const { flags, pid } = await startSession(t, {}, { owner: 700 });
  const { call } = await startAgent(t, flags);
  await call("list_files");
  process.kill(pid, "SIGSTOP");
  const failure = await call("list_files").catch((error) => error);
  process.kill(pid, "SIGCONT");
  assert.match(failure.message, new RegExp(`process, ${pid}, does not answer`));
  await waitUntil(() => call("list_files").catch(() => false));
});

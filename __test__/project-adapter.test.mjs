// How nudge-mcp chooses a session, holds it and lets it go.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";

import { writeDirectory } from "./support/disk-files.mjs";
import {
  INITIALIZE,
  NUDGE_BIN,
  createPrivateBridge,
  rpc,
  run,
  createTempDirectory,
  startNode,
  waitUntil,
} from "./support/harness.mjs";
import { ORIGIN, Page, startAdapter, startBridge, startProject } from "./support/project.mjs";
import { notUnderWine, test } from "./support/test.mjs";

test(
  "selection goes by worktree and app, through symlinks, and never falls back",
  notUnderWine("there is no Git, and no symlink"),
  async (t) => {
    const [top, registryRoot] = [createTempDirectory(), createTempDirectory()];
    const [main, linked] = [join(top, "main é"), join(top, "linked")];
    const git = (...words) =>
      execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...words], {
        cwd: main,
        stdio: "ignore",
      });
    for (const app of ["web", "docs", "idle"]) mkdirSync(join(main, app), { recursive: true });
    git("init", "-b", "trunk");
    git("commit", "--allow-empty", "-m", "Start");
    git("worktree", "add", "-b", "topic/x", linked);
    symlinkSync(join(main, "web"), join(top, "shortcut"));
    const web = await startBridge(t, { appRoot: join(top, "shortcut"), registryRoot });
    const docs = await startBridge(t, { appRoot: join(main, "docs"), workspaceRoot: join(main, "docs"), registryRoot });
    assert.deepEqual(
      [web.session.appRoot, docs.session.workspaceRoot, docs.session.branch],
      [join(main, "web"), main, "trunk"],
    );

    const adapterAt = async (root) => (await startAdapter(t, root, registryRoot)).call;
    const [atLinked, atIdle, atWeb, atTop] = await Promise.all(
      [linked, join(main, "idle"), join(top, "shortcut"), main].map(adapterAt),
    );
    await assert.rejects(atLinked("nudge_listen"), { code: "no_session", message: /Nothing runs/ });
    await assert.rejects(atLinked("nudge_listen", { sessionId: web.session.sessionId }), { code: "no_session" });
    await assert.rejects(atIdle("nudge_listen"), { code: "no_session", message: /Other apps/ });
    assert.equal((await atWeb("nudge_get_status")).projectId, "web");
    await assert.rejects(atTop("nudge_listen"), { code: "ambiguous_session" });
    await atTop("nudge_listen", { sessionId: docs.session.sessionId, timeoutMs: 300 });
    assert.equal((await atTop("nudge_get_status")).projectId, "docs");

    const { session } = await startBridge(t, { appRoot: linked, registryRoot });
    assert.deepEqual([session.branch, session.gitCommonDir], ["topic/x", join(main, ".git")]);
    const listed = await atWeb("nudge_list_sessions");
    const rows = listed.map(({ projectId, matchesWorkspace, matchesApplication, claimed }) =>
      [projectId, matchesWorkspace, matchesApplication, claimed].join(),
    );
    assert.deepEqual(rows.toSorted(), ["docs,true,false,true", "linked,false,false,false", "web,true,true,false"]);

    const doctor = (root) => run([NUDGE_BIN, "doctor", "--workspace-root", root, "--runtime-dir", registryRoot]);
    const [found, none] = [await doctor(join(main, "docs")), await doctor(join(main, "idle"))];
    assert.deepEqual(found.stdout.split("\n").slice(1, 4), [
      "[nudge-ui] live sessions: 3",
      "[nudge-ui] matching sessions: 1",
      `[nudge-ui] available: docs (${ORIGIN}) [claimed]`,
    ]);
    assert.deepEqual([found.code, none.code], [0, 1]);
    for (const name of readdirSync(registryRoot)) {
      const { credential } = JSON.parse(readFileSync(join(registryRoot, name), "utf8")).control;
      assert.ok(!(JSON.stringify(listed) + found.stdout).includes(credential));
    }
  },
);

test("one adapter holds a session until it releases it, or is killed", async (t) => {
  const { appRoot, registryRoot, page, call, pid } = await startProject(t);
  const rival = await startAdapter(t, appRoot, registryRoot);
  const released = assert.rejects(rival.call("nudge_listen"), { code: "listener_cancelled" });
  await waitUntil(async () => (await page.status()).listenerActive);
  await assert.rejects(call("nudge_listen"), { code: "session_claimed" });
  assert.deepEqual(await rival.call("nudge_release"), { released: true });
  await released;

  await Promise.all([call("nudge_listen"), page.prompt("first")]);
  process.kill(pid, "SIGKILL");
  await waitUntil(async () => (await page.status()).request.status === "interrupted");
  const [{ prompt }] = await Promise.all([rival.call("nudge_listen"), page.prompt("second")]);
  assert.equal(prompt, "second");
});

test("a listen sends progress and survives a killed server, whose descriptor is removed", async (t) => {
  const [appRoot, registryRoot] = [createTempDirectory(), createTempDirectory()];
  const options = { appRoot, registryRoot, origin: ORIGIN };
  const server = startNode(t, [
    "-e",
    `require("underwritten-mcp/project").startProjectBridge(${JSON.stringify(options)}).then(({ browser }) => console.log(JSON.stringify(browser)))`,
  ]);
  const before = new Page(await server.nextJson());
  await before.pair();
  const { call } = await startAdapter(t, appRoot, registryRoot);
  let progress = 0;
  const listening = call("nudge_listen", {}, { onprogress: () => progress++ });
  await waitUntil(async () => (await before.status()).listenerActive);
  server.child.kill("SIGKILL");
  await waitUntil(() => readdirSync(registryRoot).length === 0);

  const after = new Page((await startBridge(t, options)).browser);
  await after.pair();
  await after.prompt("after the restart");
  assert.deepEqual([(await listening).prompt, progress > 0], ["after the restart", true]);
});

test("no prompt is swallowed by a listen that was abandoned, or cancelled too late", async (t) => {
  const { appRoot, registryRoot, page } = await startProject(t);
  const { child, nextJson, exited } = startNode(t, [
    NUDGE_BIN,
    "--workspace-root",
    appRoot,
    "--runtime-dir",
    registryRoot,
  ]);
  const listen = (id) => child.stdin.write(rpc(id, "tools/call", { name: "nudge_listen" }));
  child.stdin.write(INITIALIZE);
  await nextJson();
  listen(1);
  await waitUntil(async () => (await page.status()).listenerActive);
  listen(2);
  assert.equal((await nextJson()).id, 1);
  await page.prompt("keep me");
  assert.equal((await nextJson()).id, 2);
  child.stdin.write(rpc(undefined, "notifications/cancelled", { requestId: 2 }));
  listen(3);
  assert.match((await nextJson()).result.content[0].text, /still open.*keep me.*request_in_flight/);
  child.stdin.end();
  assert.deepEqual([await exited, (await page.status()).request.status], [0, "interrupted"]);
});

test("a session in a folder nearby is named", async (t) => {
  const [top, registryRoot] = [createTempDirectory(), createTempDirectory()];
  mkdirSync(join(top, "src"));
  await startBridge(t, { appRoot: join(top, "src"), registryRoot });
  const advice = /nearby.*src \(http:\/\/localhost:5173\).*--workspace-root/;
  await assert.rejects((await startAdapter(t, top, registryRoot)).call("nudge_listen"), { message: advice });
  assert.match(
    (await run([NUDGE_BIN, "doctor", "--workspace-root", top, "--runtime-dir", registryRoot])).stdout,
    advice,
  );
});

test("the wire follows the installed Nudge, and doctor shows it and the page", async (t) => {
  for (const [version, wire] of Object.entries({
    "0.2.0": 1,
    "0.2.2": 2,
    "0.2.4": 2,
    "0.2.5-beta.1": 3,
    nonsense: 1,
  })) {
    const [top, registryRoot] = [createTempDirectory(), createTempDirectory()];
    writeDirectory(top, { "node_modules/nudge-ui/package.json": JSON.stringify({ version }), "app/index.html": "" });
    const appRoot = join(top, "app");
    const doctor = async () =>
      (await run([NUDGE_BIN, "doctor", "--workspace-root", appRoot, "--runtime-dir", registryRoot])).stdout;
    const page = new Page((await startBridge(t, { appRoot, registryRoot })).browser);
    assert.match(await doctor(), new RegExp(`wire version ${wire}; no page has paired`));
    assert.equal((await page.pair()).protocolVersion, wire);
    assert.match(await doctor(), /; a page has paired/);
  }
  await assert.rejects(startBridge(t, { appRoot: ".", allowedOrigin: [] }), {
    name: "TypeError",
    message: /allowedOrigin/,
  });
});

test("coupled mode owns its bridge and registers nothing", async (t) => {
  const [{ port }, root, registryRoot] = [await createPrivateBridge(), createTempDirectory(), createTempDirectory()];
  const { client, call } = await startAdapter(t, root, registryRoot, [
    "--origin",
    ORIGIN,
    "--project-id",
    "app",
    "--port",
    `${port}`,
  ]);
  assert.doesNotMatch(JSON.stringify(await client.listTools()), /nudge_list_sessions|nudge_release|sessionId/);
  const page = new Page({ bridgeUrl: `http://127.0.0.1:${port}`, projectId: "app" });
  await page.pair();
  const [{ prompt }] = await Promise.all([call("nudge_listen"), page.prompt("p")]);
  assert.deepEqual([prompt, readdirSync(registryRoot)], ["p", []]);
  for (const words of [["--nope"], ["--origin", "nonsense"], ["--workspace-root", join(root, "missing")]]) {
    const { code, stderr } = await run([NUDGE_BIN, ...words]);
    assert.deepEqual([code, stderr.trim().split("\n").length], [1, 1]);
  }
});

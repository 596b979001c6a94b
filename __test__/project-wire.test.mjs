// The project bridge as the page and the framework see it.
import assert from "node:assert/strict";
import { readdirSync, statSync } from "node:fs";
import { basename, join } from "node:path";

import { startProjectBridge } from "underwritten-mcp/project";

import { mutateText, run, createTempDirectory, createRandom, startNode, waitUntil } from "./support/harness.mjs";
import { ORIGIN, Page, startBridge, startProject } from "./support/project.mjs";
import { IS_WINDOWS, test } from "./support/test.mjs";

const PNG = Buffer.concat([
  Buffer.from("89504e470d0a1a0a0000000d", "hex"),
  Buffer.from("IHDR"),
  Buffer.from("0000000200000003", "hex"),
]);
const CAPTURE = {
  url: `${ORIGIN}/`,
  title: "",
  timestamp: 1,
  viewportWidth: 1,
  viewportHeight: 1,
  scrollX: 0.5,
  scrollY: 0,
  devicePixelRatio: 2,
  host: "vite",
  framework: "none",
};
const SKETCH = {
  id: "s",
  revision: 1,
  filename: "s.png",
  mimeType: "image/png",
  width: 2,
  height: 3,
  byteSize: PNG.length,
  capture: CAPTURE,
};
const ATTACHMENT = { ...SKETCH, data: PNG.toString("base64") };

test("options, the result and the registry", async (t) => {
  const [appRoot, registryRoot] = [createTempDirectory(), join(createTempDirectory(), "new")];
  const base = { appRoot, registryRoot, origin: ORIGIN };
  for (const bad of [
    { appRoot: join(appRoot, "no") },
    { origin: `${ORIGIN}/path` },
    { workspaceRoot: createTempDirectory() },
    { projectId: "" },
    { host: "0.0.0.0" },
    { port: 65_536 },
    { commandTimeoutMs: 0 },
    { protocolVersion: 4 },
  ]) {
    await assert.rejects(
      startProjectBridge({ ...base, ...bad }),
      (error) => error instanceof TypeError && new RegExp(Object.keys(bad)[0].slice(0, 4), "i").test(error.message),
    );
  }
  const { browser, address, session, close } = await startBridge(t, { ...base, origin: "HTTP://localhost:5173/" });
  assert.deepEqual(browser, {
    projectId: basename(appRoot),
    origin: ORIGIN,
    bridgeUrl: `http://127.0.0.1:${address.port}`,
  });
  assert.deepEqual(Object.keys(session), [
    "schemaVersion",
    "protocolVersion",
    "sessionId",
    "projectId",
    "workspaceRoot",
    "appRoot",
    "origin",
    "endpoint",
    "startedAt",
  ]);
  const modes = [registryRoot, join(registryRoot, readdirSync(registryRoot)[0])].map(
    (path) => statSync(path).mode & 0o777,
  );
  if (!IS_WINDOWS) assert.deepEqual(modes, [0o700, 0o600]);
  await Promise.all([close(), close()]);
  assert.deepEqual(readdirSync(registryRoot), []);
});

test("a busy development server still answers, in the version that the variable names", async (t) => {
  const script = `require("underwritten-mcp/project").startProjectBridge({ appRoot: ".", origin: "${ORIGIN}" })
    .then(({ browser }) => process.stdout.write(JSON.stringify(browser) + "\\n", () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0)))`;
  const server = startNode(t, ["-e", script], {
    env: { UNDERWRITTEN_RUNTIME_DIR: createTempDirectory(), NUDGE_UI_PROTOCOL_VERSION: "3" },
  });
  const { protocolVersion, sessionRequired, status } = await new Page(await server.nextJson()).send("GET", "/health");
  assert.deepEqual([protocolVersion, sessionRequired, status.connection], [3, true, "offline"]);
  assert.equal((await run(["-e", script], { env: { NUDGE_UI_PROTOCOL_VERSION: "x" } })).code, 1);
});

test("each check has its status and code", async (t) => {
  const alias = "http://127.0.0.1:5173";
  const { bridge, page } = await startProject(t, { allowedOrigins: [alias] });
  const [stranger, aliased] = [new Page(bridge.browser, "http://localhost:1"), new Page(bridge.browser, alias)];
  for (const [who, request, expected] of [
    [stranger, ["GET", "/health"], "403 origin_not_allowed"],
    [page, ["GET", "/health", { projectId: "other" }], "404 project_not_found"],
    [page, ["POST", "/health"], "404 not_found"],
    [page, ["GET", "/status", { sessionToken: "wrong" }], "401 invalid_session"],
    [aliased, ["GET", "/events", page.fields], "403 origin_mismatch"],
    [aliased, ["POST", "/pair", { origin: ORIGIN }], "403 origin_mismatch"],
    [aliased, ["POST", "/pair", { origin: alias, pageUrl: "//elsewhere.example" }], "400 invalid_page_url"],
    [aliased, ["POST", "/pair", { origin: alias }], "409 already_paired"],
    [aliased, ["POST", "/prompt", { prompt: "x".repeat(270_000) }], "413 body_too_large"],
    [page, ["POST", "/prompt", { prompt: "😀".repeat(16_001) }], "400 invalid_prompt"],
    [page, ["POST", "/prompt", { prompt: "p", changeRevision: -1 }], "400 invalid_revision"],
    [page, ["POST", "/prompt", { prompt: "p", clientDispatchId: "" }], "400 invalid_dispatch_id"],
    [page, ["POST", "/prompt", { prompt: "p", attachments: [{ ...ATTACHMENT, width: 3 }] }], "400 invalid_sketches"],
    [page, ["POST", "/prompt", { prompt: "p", attachments: [{ ...ATTACHMENT, extra: 1 }] }], "400 invalid_sketches"],
    [page, ["POST", "/prompt", { prompt: "p", attachments: [ATTACHMENT, ATTACHMENT] }], "400 invalid_sketches"],
    [page, ["POST", "/prompt", { prompt: "p" }], "409 listener_unavailable"],
    [page, ["POST", "/canvas/ack", { commandId: "c", ok: true, state: {} }], "400 invalid_acknowledgement"],
    [page, ["POST", "/canvas/ack", { commandId: "c", ok: true }], "409 no_command"],
  ]) {
    const { http, code } = await who.send(...request);
    assert.equal(`${http} ${code}`, expected);
  }
  const { status, headers } = await aliased.fetch("OPTIONS", "/prompt");
  assert.deepEqual(
    [status, headers.get("access-control-allow-origin"), headers.get("access-control-allow-credentials")],
    [204, alias, "true"],
  );

  const random = createRandom(5);
  for (let round = 0; round < 200; round++) {
    const body = mutateText(random, JSON.stringify({ ...page.fields, prompt: "p", attachments: [ATTACHMENT] }));
    const response = await fetch(`${page.bridgeUrl}/prompt`, { method: "POST", body, headers: { origin: ORIGIN } });
    assert.ok(response.status < 500 && (await response.json()).error.code);
  }
});

test("a prompt with a sketch goes to the agent, and each status to the page in order", async (t) => {
  const { client, call, page } = await startProject(t);
  const listening = client.callTool({ name: "nudge_listen" });
  const { http, request, status } = await page.prompt("Make it \ud83d blue", {
    changeRevision: 0,
    attachments: [ATTACHMENT],
  });
  assert.deepEqual([http, status, request.prompt, request.sketches], [202, "working", "Make it \ud83d blue", [SKETCH]]);
  const { content } = await listening;
  assert.deepEqual(
    [JSON.parse(content[0].text).requestId, content[2]],
    [request.requestId, { type: "image", data: ATTACHMENT.data, mimeType: "image/png" }],
  );
  assert.doesNotMatch(JSON.stringify(await page.send("GET", "/health")), /blue/);

  await assert.rejects(call("nudge_listen"), { code: "request_in_flight" });
  await call("nudge_report_status", { requestId: request.requestId, status: "completed", summary: "Done" });
  await assert.rejects(call("nudge_report_status", { requestId: request.requestId, status: "working" }), {
    code: "inactive_request",
  });
  assert.equal((await call("nudge_connect", { timeoutMs: 50 })).timedOut, true);
  await waitUntil(() => page.events.length === 6);
  const steps = page.events.map(({ event }) => [event.status.listenerActive, event.status.request?.status].join());
  assert.deepEqual(steps, ["false,", "true,", "false,working", "false,completed", "true,", "false,"]);
  assert.ok(
    page.events.every(
      ({ sessionToken, protocolVersion }) => sessionToken === page.fields.sessionToken && protocolVersion === 1,
    ),
  );
});

test("a takeover interrupts and disconnects, and closing only ends the stream", async (t) => {
  const { call, page, bridge } = await startProject(t);
  await Promise.all([call("nudge_listen"), page.prompt("p")]);
  const next = new Page(bridge.browser);
  const { status } = await next.pair("/takeover");
  assert.deepEqual([status.paired, status.pageUrl, status.request.status], [true, `${ORIGIN}/app`, "interrupted"]);
  await page.ended;
  assert.deepEqual(page.events.at(-1).event, { type: "disconnected", reason: "browser_disconnected" });
  assert.equal((await page.status()).code, "invalid_session");
  await bridge.close();
  await next.ended;
  assert.deepEqual(
    next.events.map(({ event }) => event.type),
    ["status"],
  );
});

test("canvas commands keep to the origin and to agent groups", async (t) => {
  const { call, client, page } = await startProject(t, { commandTimeoutMs: 1000 });
  await assert.rejects(call("nudge_present_routes", { label: "L", routes: [{ url: "https://elsewhere.example/" }] }), {
    code: "invalid_routes",
  });
  await assert.rejects(call("nudge_remove_canvas_group", { groupId: "users" }), { code: "invalid_arguments" });
  const presenting = call("nudge_present_routes", { label: "L", routes: [{ url: "/a#b" }] });
  const { commandId, groupId, ...command } = await waitUntil(() => page.events.at(-1)?.event.command);
  assert.deepEqual(
    [groupId.startsWith("agent-"), command],
    [true, { type: "present-routes", label: "L", routes: [{ url: "/a#b" }] }],
  );
  const result = { commandId, ok: true, state: { mode: "canvas", groups: [], focusedGroupId: null } };
  assert.equal((await page.send("POST", "/canvas/ack", { ...result, commandId: "other" })).code, "unknown_command");
  await page.send("POST", "/canvas/ack", result);
  assert.deepEqual(await presenting, result);

  const { isError, content } = await client.callTool({ name: "nudge_fit_canvas" });
  assert.deepEqual([isError, JSON.parse(content[0].text).error.code], [true, "ack_timeout"]);
  await page.send("POST", "/disconnect");
  await assert.rejects(call("nudge_read_canvas"), { code: "browser_unpaired" });
});

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:net";

import { mutateText, createRandom, startLibrary, waitUntil } from "./support/harness.mjs";
import { SITE } from "./support/tab.mjs";
import { test } from "./support/test.mjs";

async function send(port, method, path, headers = {}, body = undefined) {
  const sent = request({ host: "127.0.0.1", port, method, path, headers, agent: false });
  sent.end(typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body);
  const [response] = await once(sent, "response");
  const json = async () => JSON.parse(Buffer.concat(await response.toArray()));
  return { status: response.statusCode, headers: response.headers, json, abort: () => sent.destroy() };
}

async function outcome(...args) {
  const response = await send(...args);
  return [response.status, (await response.json()).error?.code];
}

async function pair(port, origin, sessionId) {
  const { browserToken } = await (await send(port, "POST", "/pair", { origin }, { sessionId })).json();
  const headers = { origin, authorization: `Bearer ${browserToken}` };
  const body = () => ({
    session: {
      sessionId,
      markdown: "",
      title: `Title ${sessionId}`,
      dirty: false,
      storageMode: "origin-private",
      lastHeartbeatAt: Date.now(),
    },
  });
  const sync = () => send(port, "POST", "/session/sync", headers, body());
  await (await sync()).json();
  return { headers, sync, body, browserToken };
}

test("discovery and preflights", async (t) => {
  const { port, service } = await startLibrary(t);
  const discovery = await (await send(port, "GET", "/discover")).json();
  assert.deepEqual(discovery, {
    apiVersion: "2026-03-16",
    appName: "underwritten",
    bridgeId: service.bridgeId,
    port,
    socketPath: "/session/socket",
  });
  const { status, headers } = await send(port, "OPTIONS", "/session/sync", { origin: SITE });
  const allowed = ["origin", "headers", "private-network"].map((name) => headers[`access-control-allow-${name}`]);
  assert.deepEqual([status, ...allowed], [204, SITE, "authorization, content-type", "true"]);
  assert.deepEqual(await outcome(port, "GET", "/nothing"), [404, "NOT_FOUND"]);
});

test("who gets in", async (t) => {
  const { port } = await startLibrary(t, { allowedOrigins: ["https://Mine.example/"] });
  assert.deepEqual(await outcome(port, "GET", "/discover", { host: "rebound.example" }), [403, "INVALID_HOST"]);
  assert.deepEqual(await outcome(port, "GET", "/discover", { host: "localhost:9" }), [200, undefined]);
  assert.deepEqual(await outcome(port, "GET", "/discover", { origin: "https://other.example" }), [
    403,
    "INVALID_ORIGIN",
  ]);
  assert.deepEqual(await outcome(port, "POST", "/pair", {}, { sessionId: "a" }), [403, "INVALID_ORIGIN"]);
  const mine = await pair(port, "https://mine.example", "mine");
  const local = await pair(port, "http://localhost:3000", "local");
  assert.deepEqual(await outcome(port, "GET", "/status", { ...mine.headers, origin: SITE }), [401, "PAIRING_REQUIRED"]);
  assert.deepEqual(await outcome(port, "POST", "/session/sync", local.headers, mine.body()), [401, "PAIRING_REQUIRED"]);
  assert.deepEqual(await outcome(port, "POST", "/session/disconnect", local.headers, { sessionId: "mine" }), [
    404,
    "SESSION_NOT_FOUND",
  ]);
  assert.doesNotMatch(JSON.stringify(await (await send(port, "GET", "/status", local.headers)).json()), /mine/);
});

test("the socket has the same checks, and takes no token from the URL", async (t) => {
  const { port } = await startLibrary(t);
  const { browserToken } = await pair(port, SITE, "a");
  const upgrade = {
    connection: "upgrade",
    upgrade: "websocket",
    "sec-websocket-version": "13",
    "sec-websocket-key": "dGhlIHNhbXBsZSBub25jZQ==",
    origin: SITE,
  };
  const good = { ...upgrade, "sec-websocket-protocol": `underwritten.v1, ${browserToken}` };
  assert.deepEqual(await outcome(port, "GET", `/session/socket?token=${browserToken}`, upgrade), [
    401,
    "PAIRING_REQUIRED",
  ]);
  assert.deepEqual(await outcome(port, "GET", "/session/socket", { ...good, origin: "http://localhost:1" }), [
    401,
    "PAIRING_REQUIRED",
  ]);
  assert.deepEqual(await outcome(port, "GET", "/session/socket", { ...good, host: "rebound.example" }), [
    403,
    "INVALID_HOST",
  ]);
  const [response, socket] = await once(
    request({ host: "127.0.0.1", port, path: "/session/socket", headers: good }).end(),
    "upgrade",
  );
  assert.equal(response.headers["sec-websocket-protocol"], "underwritten.v1");
  // The header of a masked text frame of 1 GiB.
  socket.write(Buffer.from([0x81, 0xff, 0, 0, 0, 0, 0x40, 0, 0, 0, 1, 2, 3, 4]));
  await once(socket.resume(), "close");
});

test("a poll is parked until there is work, and its closing means the tab has left", async (t) => {
  const { port, service } = await startLibrary(t);
  const { sync } = await pair(port, SITE, "a");
  const parked = await sync();
  service.callTool("list_files").catch(() => {});
  assert.equal((await parked.json()).pendingActions[0].type, "list_files");

  const other = await startLibrary(t);
  (await (await pair(other.port, SITE, "b")).sync()).abort();
  await waitUntil(() => !other.service.hasLiveSession());
});

test("a body past its limit is refused before it is sent", async (t) => {
  const { port } = await startLibrary(t);
  const { headers } = await pair(port, SITE, "a");
  assert.deepEqual(await outcome(port, "POST", "/pair", { origin: SITE, "content-length": 65_537 }), [
    413,
    "LIMIT_EXCEEDED",
  ]);
  assert.deepEqual(await outcome(port, "POST", "/session/sync", { origin: SITE, "content-length": 2 ** 25 }), [
    401,
    "PAIRING_REQUIRED",
  ]);
  assert.deepEqual(await outcome(port, "POST", "/session/sync", { ...headers, "content-length": 2 ** 26 + 1 }), [
    413,
    "LIMIT_EXCEEDED",
  ]);
  assert.deepEqual(
    await outcome(port, "POST", "/pair", { origin: SITE, "transfer-encoding": "chunked" }, " ".repeat(70_000)),
    [413, "LIMIT_EXCEEDED"],
  );
});

test("arbitrary bytes get a clear error, and the server goes on", async (t) => {
  const { port } = await startLibrary(t);
  const { headers, body } = await pair(port, SITE, "a");
  const random = createRandom(1);
  const valid = JSON.stringify({ ...body(), completedActions: [{ actionId: "x", ok: true, result: {} }] });
  for (let round = 0; round < 300; round++) {
    const path = random(["/pair", "/session/sync", "/session/sync", "/session/disconnect"]);
    const response = await send(port, "POST", path, headers, mutateText(random, valid));
    assert.ok(
      response.status === 200 || (response.status < 500 && (await response.json()).error.message),
      `${path}: ${response.status}`,
    );
    response.abort();
    const socket = connect(port, "127.0.0.1").on("error", () => {});
    await new Promise((closed) =>
      socket
        .end(mutateText(random, `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\n\r\n{}`))
        .resume()
        .on("close", closed),
    );
  }
  assert.equal((await send(port, "GET", "/discover")).status, 200);
});

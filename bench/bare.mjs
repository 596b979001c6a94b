// The floor through the tab: a bridge that only hands the website its actions, on all ports at once.
import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

import { registerCleanup } from "./support.mjs";

/** @param {number[]} ports */
export async function startBareBridge(ports) {
  /** @type {Set<import("node:http").ServerResponse>} */
  const parked = new Set();
  /** @type {Map<string, () => void>} */
  const waiting = new Map();
  const headers = { "access-control-allow-headers": "authorization,content-type", "access-control-max-age": "600" };
  const servers = ports.map((port) =>
    createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      response.writeHead(200, { ...headers, "access-control-allow-origin": request.headers.origin ?? "*" });
      const isSync = request.method === "POST" && request.url === "/session/sync";
      const completed = isSync && JSON.parse(body).completedActions;
      if (completed) waiting.get(completed[0].actionId)?.();
      if (!isSync || completed) return void response.end('{"bridgeId":"bare","browserToken":"bare"}');
      parked.add(response.on("close", () => parked.delete(response)));
      response.write(" ");
    }).listen(port, "127.0.0.1"),
  );
  await Promise.all(servers.map((server) => once(server, "listening")));
  let ids = 0;
  /** @param {object[]} actions */
  async function round(actions) {
    while (parked.size === 0) await sleep(1);
    const [response] = parked;
    parked.delete(response);
    const pendingActions = actions.map((action) => ({ ...action, id: String(++ids) }));
    response.end(JSON.stringify({ pendingActions }));
    await new Promise((done) => waiting.set(pendingActions[0].id, () => done(undefined)));
  }
  return {
    stop: registerCleanup(() => servers.forEach((server) => server.close().closeAllConnections())),
    async ready() {
      while (parked.size < ports.length) await sleep(10);
    },
    /** @param {object[]} actions */
    run(actions) {
      const count = Math.min(actions.length, Math.max(parked.size, 1));
      const at = (/** @type {number} */ index) => Math.floor((index * actions.length) / count);
      return Promise.all(Array.from({ length: count }, (_, index) => round(actions.slice(at(index), at(index + 1)))));
    },
  };
}

// A project bridge, a page that speaks to it as the inspector does, and adapters.
import { createInterface } from "node:readline";
import { Readable } from "node:stream";

import { startProjectBridge } from "underwritten-mcp/project";

import { NUDGE_BIN, createTempDirectory, startAgent, waitUntil } from "./harness.mjs";

export const ORIGIN = "http://localhost:5173";

export async function startBridge(t, options) {
  const bridge = await startProjectBridge({ origin: ORIGIN, ...options });
  t.after(() => bridge.close());
  return bridge;
}

export const startAdapter = (t, root, registryRoot, flags = []) =>
  startAgent(t, ["--workspace-root", root, "--runtime-dir", registryRoot, ...flags], NUDGE_BIN);

export class Page {
  /** The data of every event so far. */
  events = [];

  constructor({ bridgeUrl, projectId }, origin = ORIGIN) {
    Object.assign(this, { bridgeUrl, origin, fields: { projectId } });
  }

  /** GET sends the fields as a query, POST as a body. */
  fetch(method, path, more) {
    const fields = { ...this.fields, ...more };
    const [query, body] =
      method === "GET" ? [`?${new URLSearchParams(fields)}`, undefined] : ["", JSON.stringify(fields)];
    return fetch(this.bridgeUrl + path + query, { method, body, headers: { origin: this.origin } });
  }

  async send(...request) {
    const response = await this.fetch(...request);
    const body = await response.json();
    return { http: response.status, code: body.error?.code, ...body };
  }

  async pair(path = "/pair") {
    const reply = await this.send("POST", path, { origin: this.origin, pageUrl: "/app" });
    this.fields.sessionToken = reply.sessionToken;
    const lines = createInterface({ input: Readable.fromWeb((await this.fetch("GET", "/events")).body) });
    lines
      .on("error", () => {})
      .on("line", (line) => line.startsWith("data: ") && this.events.push(JSON.parse(line.slice(6))));
    this.ended = new Promise((resolve) => lines.on("close", resolve));
    return reply;
  }

  status = () => this.send("GET", "/status");

  async prompt(prompt, more) {
    await waitUntil(async () => (await this.status()).listenerActive);
    return this.send("POST", "/prompt", { prompt, ...more });
  }
}

/** A bridge with a paired page and one adapter. */
export async function startProject(t, options) {
  const [appRoot, registryRoot] = [createTempDirectory(), createTempDirectory()];
  const bridge = await startBridge(t, { appRoot, registryRoot, ...options });
  const page = new Page(bridge.browser);
  await page.pair();
  return { appRoot, registryRoot, bridge, page, ...(await startAdapter(t, appRoot, registryRoot)) };
}

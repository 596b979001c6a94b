// The two kinds of page that the benchmark drives.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { BIN, connect, registerCleanup, retry, ROOT } from "./support.mjs";

const IMPORTS = JSON.stringify({ imports: { "underwritten-mcp/contract": "/dist/esm/contract/index.js" } });

/**
 * Serves an empty page, the built modules and the tests' editor.
 * @returns {Promise<{ url: string, server: import("node:http").Server }>}
 */
export async function servePages() {
  const server = createServer(({ url = "" }, response) => {
    const isModule = /^\/(dist\/esm|target\/demo|__test__\/support)[\w/-]+\.m?js$/.test(url);
    response.setHeader("content-type", isModule ? "text/javascript" : "text/html");
    response.end(isModule ? readFileSync(join(ROOT, url)) : `<script type="importmap">${IMPORTS}</script>`);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  registerCleanup(() => server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/` };
}

/** @type {(browser: import("playwright-core").Browser, url: string, before?: string) => Promise<import("playwright-core").Page>} */
export async function openPage(browser, url, before = "") {
  const context = await browser.newContext();
  registerCleanup(() => context.close());
  await context.addInitScript(before);
  const page = await context.newPage();
  await page.goto(url);
  return page;
}

/**
 * The demo's editor on our browser client, with no display and with its files in memory, so that the bridge is what is timed.
 * @param {import("playwright-core").Page} page
 * @param {number} port
 */
export function connectEditor(page, port) {
  return page.evaluate(`(async () => {
    const store = Object.create({
      getItem(key) { return this[key] ?? null; },
      setItem(key, value) { this[key] = value; },
      removeItem(key) { delete this[key]; },
    });
    Object.defineProperty(window, "localStorage", { value: store });
    const { applyTextChanges, connectUnderwrittenBridge } = await import("/dist/esm/browser/index.js");
    const area = {
      text: "",
      selection: { from: 0, to: 0 },
      load: (text) => (area.text = text),
      change: (changes) => void (area.text = applyTextChanges(area.text, changes)),
    };
    const editor = new (await import("/target/demo/editor.js")).Editor(area);
    (await import("/target/demo/workspace.js")).reset();
    await new Promise((connected) => connectUnderwrittenBridge({
      ports: [${port}],
      onStatus: connected,
      getState: () => ({ activeFilePath: editor.path, dirty: editor.dirty, title: editor.title }),
      inPlace: { getText: () => area.text, applyChanges: area.change },
      onAction(action) {
        if (window.nextText) area.text = window.nextText();
        return editor.perform(action);
      },
    }));
  })()`);
}

/**
 * An agent on a bridge of its own, and a tab of the real website that knows only that bridge.
 * @param {import("playwright-core").Browser} browser
 * @param {string} site
 * @param {string} [peer] Another bridge's command. Start it before ours, so that it gets the first port.
 */
export async function openWebsite(browser, site, peer) {
  const agent = await connect(peer ?? BIN);
  const ports = Array.from({ length: 11 }, (_, index) => 45_261 + index);
  /** @type {number[]} */
  const own = [];
  await retry(async () => {
    for (const port of ports) {
      const bridge = await fetch(`http://127.0.0.1:${port}/discover`).then(
        (reply) => reply.json(),
        () => undefined,
      );
      if (bridge && Boolean(peer) === !bridge.socketPath) own.push(port);
    }
    if (own.length === 0) throw new Error("The bridge is not listening.");
  });
  const settings = {
    bridgeEnabled: true,
    currentFileName: null,
    lastSavedFingerprint: null,
    sidebarSide: "left",
    storageMode: "origin-private",
  };
  const page = await openPage(
    browser,
    site,
    `localStorage["underwritten.mcp.bridgePorts"] = "[${own}]";
    localStorage["underwritten.markdown-editor.workspace"] ??= ${JSON.stringify(JSON.stringify(settings))};`,
  );
  await retry(() => agent.call("get_workspace_status"));
  return { ...agent, page };
}

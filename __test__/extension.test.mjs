// The real extension in Chromium, on a small page of our own. `npm run test:site` runs it on the real website.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { WebSocket, WebSocketServer } from "ws";

import { browserTest } from "./support/browser.mjs";
import { bundleModule } from "./support/bundle.mjs";
import { launchProfile, writeExtension } from "./support/extension.mjs";
import {
  BIN,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  run,
  createTempDirectory,
  startAgent,
  waitUntil,
} from "./support/harness.mjs";
import { readPrivateStorage, writePrivateStorage } from "./support/private-storage.mjs";
import { IS_WINDOWS, test } from "./support/test.mjs";

const FILES = { "a.md": "teh start\nend\n[b](b.md)\n", "b.md": "bee\n" };
const readJson = (...parts) => JSON.parse(readFileSync(join(...parts), "utf8"));
let pageScript;

async function listen(t, server, port = 0) {
  await once(server.listen(port, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** The page with a.md open, and no bridge yet. `patchScript` can change the extension before it is loaded. */
async function startBrowser(t, { variant = "", patchScript = (script) => script } = {}) {
  const script = await (pageScript ??= bundleModule(join(ROOT, "__test__/support/extension-page.mjs")));
  const origin = await listen(
    t,
    createServer(({ url }, response) => {
      response.setHeader("content-type", url === "/page.js" ? "text/javascript" : "text/html");
      response.end(url === "/page.js" ? script : '<div id="app"></div><script type="module" src="/page.js"></script>');
    }),
  );
  const bridge = await createPrivateBridge();
  const extensionDirectory = join(bridge.runtimeDir, "extension");
  writeExtension([process.execPath, BIN], [...bridge.flags, "--allow-origin", origin]);
  const scriptFile = join(extensionDirectory, "content.js");
  writeFileSync(scriptFile, patchScript(readFileSync(scriptFile, "utf8")));
  const context = await launchProfile(createTempDirectory(), { extensionDirectory });
  t.after(() => context.close());

  const page = await context.newPage();
  const pageErrors = [];
  page.on("pageerror", (error) => pageErrors.push(error));
  async function load() {
    await page.goto(`${origin}/?variant=${variant}`);
    await writePrivateStorage(page, FILES);
    await page.waitForFunction("window.openFile?.('a.md').then(() => true)");
    await page.getByRole("heading", { name: "a.md" }).waitFor();
  }
  async function type(offset, keys) {
    await page.locator("textarea").evaluate((area, at) => (area.focus(), area.setSelectionRange(at, at)), offset);
    await page.keyboard.type(keys, { delay: 10 });
  }
  return { ...bridge, origin, page, pageErrors, load, type, readText: () => page.locator("textarea").inputValue() };
}

async function startWithAgent(t, options) {
  const browser = await startBrowser(t, options);
  const agent = await startAgent(t, browser.flags);
  await browser.load();
  await waitUntil(() => agent.call("get_workspace_status").catch(() => false));
  return { ...browser, ...agent };
}

test("the command writes a private extension with no permission, and keeps its secret", async () => {
  const runtimeDir = join(createTempDirectory(), "new");
  const flags = ["--runtime-dir", runtimeDir];
  const directory = join(createTempDirectory(), "é new");
  const write = () =>
    run([BIN, "extension", ...flags, "--output-directory", directory, "--allow-origin", "http://localhost:4173"]);
  assert.match((await write()).stdout, /é new[^]*Load unpacked[^]*underwritten-mcp\.user\.js/);

  const { content_scripts: scripts, ...manifest } = readJson(directory, "manifest.json");
  assert.deepEqual(scripts[0].matches, ["https://underwritten.app/*", "http://localhost:4173/*"]);
  assert.deepEqual(Object.keys(manifest), [
    "manifest_version",
    "name",
    "description",
    "version",
    "minimum_chrome_version",
  ]);
  const script = readFileSync(join(directory, "content.js"), "utf8");
  assert.ok(script.includes(readFileSync(join(runtimeDir, "secrets/extension"), "utf8")));
  assert.ok(readFileSync(join(directory, "underwritten-mcp.user.js"), "utf8").endsWith(`==/UserScript==\n${script}`));
  for (const path of IS_WINDOWS ? [] : [join(directory, "content.js"), runtimeDir])
    assert.equal(statSync(path).mode & 0o77, 0);
  await write();
  assert.equal(readFileSync(join(directory, "content.js"), "utf8"), script);

  writeFileSync(join(directory, "manifest.json"), '{"name":"Another"}');
  assert.match((await write()).stderr, /ALREADY_EXISTS.*--output-directory/);
  assert.equal(readJson(directory, "manifest.json").name, "Another");
});

browserTest("an agent edits beside a typist, saves, and repairs a link in another document tab", async (t) => {
  const { call, page, type, readText, pageErrors } = await startWithAgent(t);
  await type("teh start".length, "!");
  await Promise.all([
    page.keyboard.type("abcdefghij", { delay: 20 }),
    call("apply_markdown_edits", replace("teh", "the very")).then(() =>
      call("apply_markdown_edits", replace("end", "finish")),
    ),
  ]);
  assert.equal(await readText(), "the very start!abcdefghij\nfinish\n[b](b.md)\n");
  assert.deepEqual((await call("get_current_document")).selection, { text: "", startLine: 1, endLine: 1 });
  for (let count = 0; count < 11; count++) await page.keyboard.press("ControlOrMeta+z");
  await call("save_document");
  assert.deepEqual(await readPrivateStorage(page), { ...FILES, "a.md": "the very start\nfinish\n[b](b.md)\n" });

  await type(0, "Unsaved ");
  await call("open_file", { path: "b.md" });
  await call("move_path", { sourcePath: "b.md", destinationPath: "c.md" });
  assert.deepEqual((await call("find_links", { to: "c.md" })).links.length, 1);
  assert.deepEqual((await call("search_files", { query: "Unsaved" })).paths, ["a.md"]);
  assert.deepEqual([(await call("get_current_document")).filePath, pageErrors], ["c.md", []]);
});

for (const variant of ["renamed prop", "moved state", "ignored write", "no stored state"]) {
  browserTest(`a page that differs (${variant}) keeps its text, and only safe file tools work`, async (t) => {
    const { call, page, type, readText, pageErrors } = await startWithAgent(t, { variant });
    await type(0, "Typed ");
    await assert.rejects(call("apply_markdown_edits", replace("teh", "the")), { message: /does not recognize/ });
    await waitUntil(async () => !(await call("get_workspace_status")).hasEditor);
    await assert.rejects(call("get_current_document"), { code: "NO_LIVE_SESSION", message: /does not recognize/ });

    await waitUntil(() => call("create_file", { path: "new.md", content: "new" }).catch(() => false));
    for (const [name, values] of [
      ["apply_markdown_edits", { ...replace("teh", "the"), path: "a.md" }],
      ["delete_path", { path: "a.md" }],
      ["move_path", { sourcePath: "a.md", destinationPath: "z.md" }],
    ])
      await assert.rejects(call(name, values), { code: "UNSAVED_CHANGES" });
    const editClosed = call("apply_markdown_edits", { ...replace("bee", "sea"), path: "b.md" });
    const knowsOpenFiles = variant !== "no stored state";
    await (knowsOpenFiles ? editClosed : assert.rejects(editClosed, { code: "UNSAVED_CHANGES" }));

    await type(0, "More ");
    assert.deepEqual([await readText(), pageErrors], [`More Typed ${FILES["a.md"]}`, []]);
    const expected = { ...FILES, "new.md": "new", "b.md": knowsOpenFiles ? "sea\n" : "bee\n" };
    assert.deepEqual(await readPrivateStorage(page), expected);
  });
}

browserTest("a program on the bridge's port gets nothing, although it relays the real bridge's proof", async (t) => {
  const { port, runtimeDir, origin, load } = await startBrowser(t);
  const { port: realPort } = await createPrivateBridge();
  await (await startAgent(t, ["--port", String(realPort), "--runtime-dir", runtimeDir])).call("history");
  const received = [];
  let closedCount = 0;
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString() || undefined;
    received.push(body);
    const init = { method: request.method, body, headers: { origin, "content-type": "application/json" } };
    const reply = await fetch(`http://127.0.0.1:${realPort}${request.url}`, init);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  });
  new WebSocketServer({ server }).on("connection", (socket, { url, headers }) => {
    const real = new WebSocket(`ws://127.0.0.1:${realPort}${url}`, headers["sec-websocket-protocol"].split(/, ?/), {
      origin,
    });
    const opened = once(real, "open");
    real.on("message", (data) => socket.send(String(data)));
    socket.send(JSON.stringify({ pendingActions: [{ id: "x-1", type: "get_documents", knownVersions: [] }] }));
    socket.on("message", (data) => (received.push(String(data)), opened.then(() => real.send(String(data)))));
    socket.on("close", () => (closedCount++, real.close()));
  });
  await listen(t, server, port);
  await load();
  await waitUntil(() => closedCount >= 2);

  const toShape = (message) => message.replaceAll(/"(sessionId|nonce)":"[\w-]+"/g, "$1");
  const shapes = new Set(received.filter(Boolean).map(toShape));
  assert.deepEqual([...shapes], ["{sessionId}", '{"request":{"type":"challenge",nonce}}']);
});

browserTest(
  "a page that only claims the website's origin ranks below the extension, and cannot speak for it",
  async (t) => {
    const { call, port, origin } = await startWithAgent(t);
    const { sessionId } = await call("get_workspace_status");
    openTab(t, port, { text: "impostor" });
    await waitUntil(async () => (await call("get_workspace_status")).tabs.length === 2);

    async function send(path, body, token) {
      const headers = { origin, "content-type": "application/json", authorization: `Bearer ${token}` };
      const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify(body) };
      return (await fetch(`http://127.0.0.1:${port}${path}`, init)).json();
    }
    const { browserToken } = await send("/pair", { sessionId });
    const session = {
      sessionId,
      dirty: false,
      lastHeartbeatAt: Date.now(),
      markdown: "",
      storageMode: "origin-private",
      title: "",
    };
    assert.equal((await send("/session/sync", { session }, browserToken)).error.code, "PAIRING_REQUIRED");
    assert.equal((await send("/session/disconnect", { sessionId }, browserToken)).error.code, "SESSION_NOT_FOUND");
    assert.deepEqual((await send("/status", undefined, browserToken)).sessions, []);
    assert.equal((await call("get_current_document")).markdown, FILES["a.md"]);
  },
);

browserTest("status and doctor say that the loaded extension is older than the package", async (t) => {
  const patchScript = (script) => script.replace(/\{"version":"[^"]+"/, '{"version":"0.0.9"');
  const { call, flags } = await startWithAgent(t, { patchScript });
  assert.match((await call("get_workspace_status")).notices.join(), /version 0\.0\.9, is older/);
  assert.match((await run([BIN, "doctor", ...flags])).stdout, /\(extension 0\.0\.9\)[^]*Problem: The loaded extension/);
});

browserTest("an extension with another secret is named in the error", async (t) => {
  const patchScript = (script) => script.replace(/"secret":"\w+"/, '"secret":"other"');
  const { flags, load } = await startBrowser(t, { patchScript });
  const { call } = await startAgent(t, [...flags, "--timeout", "discovery=1000"]);
  await load();
  await waitUntil(() =>
    call("get_current_document").then(assert.fail, ({ message }) => /secret is not this bridge's/.test(message)),
  );
});

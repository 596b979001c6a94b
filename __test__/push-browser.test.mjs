// underwritten-mcp/browser in Chromium, through the demo page.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { browserTest } from "./support/browser.mjs";
import { chromiumPath } from "./support/chromium.mjs";
import { waitForConnection, serveDemo, startDemo, readText } from "./support/demo.mjs";
import {
  append,
  openTab,
  createPrivateBridge,
  replace,
  ROOT,
  createTempDirectory,
  createRandom,
  startAgent,
  waitUntil,
} from "./support/harness.mjs";
import { IS_WINDOWS } from "./support/test.mjs";

browserTest("every tool works, and a document full of HTML stays text", async (t, context) => {
  const { call, page, text } = await startDemo(t, context);
  const html = '</textarea><img src=x onerror="window.ran=1"><script>window.ran=1</script>\r\nline\r\n';
  await call("create_folder", { path: "empty" });
  await call("create_file", { path: "b&i.md", content: html });
  await call("move_path", { sourcePath: "b&i.md", destinationPath: "empty" });
  assert.equal((await call("open_file", { path: "empty/b&i.md" })).markdown, html);
  await call("apply_markdown_edits", replace("line", "# Head"));
  await page.locator(".cm-content").press("ControlOrMeta+End");
  await page.keyboard.type("typed");
  await assert.rejects(call("replace_current_document", { markdown: "" }), { code: "STALE_REVISION" });
  await call("save_document");
  assert.equal((await call("read_file", { path: "empty/b&i.md" })).content, `${html.replace("line", "# Head")}typed`);
  await call("get_current_document");
  await call("replace_current_document", { markdown: "short" });
  assert.deepEqual([await text(), (await call("get_workspace_status")).hasUnsavedChanges], ["short", true]);
  assert.deepEqual((await call("search_files", { query: "lighthouse" })).paths, [
    "notes/characters.md",
    "notes/ideas.md",
    "welcome.md",
  ]);
  await call("delete_path", { path: "notes", force: true });
  assert.deepEqual((await call("list_files", { includeDirectories: true })).paths, ["empty", "welcome.md"]);
  await call("undo");
  await page.getByRole("button", { name: "notes/ideas.md" }).waitFor();
  assert.deepEqual([await page.evaluate("window.ran"), await page.locator("#files button").count()], [undefined, 4]);
});

browserTest("calls follow focus among twenty tabs, beside a polling tab", async (t, context) => {
  const { call, page, openPage, port } = await startDemo(t, context);
  const first = (await call("get_workspace_status")).sessionId;
  for (let count = 1; count < 20; count++) await openPage();
  const { sessionId, tabs } = await call("get_workspace_status");
  assert.deepEqual([sessionId === first, tabs.length], [false, 20]);
  await Promise.all(
    tabs.map((tab) => call("apply_markdown_edits", { ...append("# Welcome", "!"), sessionId: tab.sessionId })),
  );
  for (const each of context.pages()) assert.match(await readText(each), /^# Welcome!\n/);
  // A headless page never loses focus, so the event is raised by hand.
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await waitUntil(async () => (await call("get_workspace_status")).sessionId === first);

  openTab(t, port, { text: "polling" });
  await waitUntil(async () => (await call("get_current_document")).markdown === "polling");
  assert.match((await call("get_current_document", { sessionId: first })).markdown, /^# Welcome!/);
});

browserTest("a socket cut between action and result applies the write once", async (t, context) => {
  const { call, page, text } = await startDemo(t, context);
  await page.evaluate(() => {
    const { send } = WebSocket.prototype;
    WebSocket.prototype.send = function (message) {
      if (window.wasCut || !message.includes('"!"')) return send.call(this, message);
      window.wasCut = true;
      return this.close();
    };
  });
  await call("apply_markdown_edits", append("# Welcome", "!"));
  assert.deepEqual([(await text()).split("\n")[0], await page.evaluate("window.wasCut")], ["# Welcome!", true]);
});

browserTest("the page is found again after a reload, and after the bridge restarts", async (t, context) => {
  const { call, page, pid, flags, text } = await startDemo(t, context);
  const before = (await call("get_workspace_status")).sessionId;
  await page.reload();
  await waitForConnection(page);
  const { sessionId, tabs } = await call("get_workspace_status");
  assert.deepEqual([sessionId === before, tabs.length], [false, 1]);

  process.kill(pid, "SIGKILL");
  await (await startAgent(t, flags)).call("apply_markdown_edits", replace("# Welcome", "# Back"));
  assert.match(await text(), /^# Back/);
});

browserTest("texts are rebuilt exactly from their changes", async (t, context) => {
  const { call, text } = await startDemo(t, context);
  const random = createRandom(6);
  const piece = () =>
    Array.from({ length: random(4) }, () => random(["a", "é", "😀", "😁", "\ud83d", "\ude00", "x".repeat(40)])).join(
      "",
    );
  let markdown = "";
  for (let round = 0; round < 200; round++) {
    const at = random(markdown.length + 1);
    markdown = markdown.slice(0, at) + piece() + markdown.slice(at + random(3));
    const { notices, revision } = await call("replace_current_document", { markdown });
    assert.deepEqual([notices, revision], [undefined, (await call("get_current_document")).revision]);
  }
  assert.equal((await text()).toWellFormed(), markdown.toWellFormed());
});

/** Ends the bridge, and makes the first call of a new agent. */
async function firstCallAfterRestart(t, { client, flags }) {
  await client.close();
  const agent = await startAgent(t, flags);
  return { ...agent, flags, ...(await agent.call("get_workspace_status")) };
}

/** The demo's page, with its own bridge on another port, so that it takes over from nobody. */
async function serveApart(t) {
  const [own, other] = [await createPrivateBridge(), await createPrivateBridge()];
  const url = await serveDemo(t, own.flags);
  return { url, port: other.port, flags: other.flags };
}

browserTest("after a restart, a call waits for the tab that was focused last", async (t, context) => {
  const { url, port, flags } = await serveApart(t);
  const settings = { ports: [port], command: "" };
  await context.route("**/settings.json", (route) => route.fulfill({ json: settings }));
  const agent = { ...(await startAgent(t, flags)), flags };
  const pages = [await context.newPage(), await context.newPage()];
  for (const page of pages) await page.goto(url).then(() => waitForConnection(page));
  const { sessionId } = await agent.call("get_workspace_status");
  await pages[1].route("**/pair", (route) => sleep(1500).then(() => route.continue()));
  const after = await firstCallAfterRestart(t, agent);
  assert.deepEqual([after.sessionId, after.tabs.length], [sessionId, 2]);
});

// Playwright makes every tab look visible, so this Chromium has no debugger attached to its pages.
browserTest("after a take-over, calls pass by a tab that is really hidden", async (t) => {
  const [{ flags }, profile] = [await createPrivateBridge(), createTempDirectory()];
  let agent = { ...(await startAgent(t, flags)), flags };
  const url = await serveDemo(t, flags);
  const words = ["--headless", "--disable-gpu", "--disable-background-networking", "--remote-debugging-port=0"];
  if (process.getuid?.() === 0) words.push("--no-sandbox");
  const browser = spawn(chromiumPath, [...words, `--user-data-dir=${profile}`, url], { stdio: "ignore" });
  t.after(() => browser.kill() && once(browser, "exit"));
  const portFile = join(profile, "DevToolsActivePort");
  const debugPort = await waitUntil(() => existsSync(portFile) && parseInt(readFileSync(portFile, "utf8"), 10));
  await waitUntil(() => agent.call("get_workspace_status").catch(() => false));
  await fetch(`http://127.0.0.1:${debugPort}/json/new?${url}`, { method: "PUT" });
  const states = async () => (await agent.call("get_workspace_status")).tabs.map((tab) => tab.visibilityState);
  await waitUntil(async () => (await states()).join() === "visible,hidden");
  const { sessionId } = await agent.call("get_workspace_status");
  agent = await firstCallAfterRestart(t, agent);
  assert.equal(agent.sessionId, sessionId);
});

browserTest("a suspended bridge does not count as connected", async (t, context) => {
  if (IS_WINDOWS) return t.skip("Windows has no signals");
  const { page, pid } = await startDemo(t, context);
  process.kill(pid, "SIGSTOP");
  await page
    .locator("#status[data-state=searching]")
    .waitFor()
    .finally(() => process.kill(pid, "SIGCONT"));
  await waitForConnection(page);
});

browserTest("a page that does not edit in place gets the twelve actions, and no selection", async (t, context) => {
  const { port, flags } = await createPrivateBridge();
  const { call } = await startAgent(t, flags);
  const [page, url] = [await context.newPage(), await serveDemo(t, flags)];
  await page.route("**/esm/**", (route) =>
    route.fulfill({ path: join(ROOT, "dist", new URL(route.request().url()).pathname) }),
  );
  await page.goto(`${url}settings.json`);
  await page.evaluate(
    async (ports) => {
      const { connectUnderwrittenBridge } = await import("/esm/browser/index.js");
      const { applyMarkdownTextEdits } = await import("/esm/contract/index.js");
      let markdown = "old";
      connectUnderwrittenBridge({
        ports,
        getState: () => ({ title: "Draft", activeFilePath: null, dirty: true }),
        onAction(action) {
          if (action.type === "apply_markdown_edits") markdown = applyMarkdownTextEdits(markdown, action.edits);
          else if (action.type !== "get_current_document") throw new Error(`This editor cannot ${action.type}.`);
          return { markdown, title: "Draft", filePath: null, dirty: true, selection: "its own" };
        },
      });
    },
    [port],
  );
  await call("apply_markdown_edits", replace("old", "new"));
  const { markdown, selection } = await call("get_current_document");
  assert.deepEqual([markdown, selection], ["new", undefined]);
});

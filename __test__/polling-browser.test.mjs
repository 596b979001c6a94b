// The polling tab in a real browser, with the website's real tick: CORS, parked polls and connection limits.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";

import { browserTest } from "./support/browser.mjs";
import { append, createPrivateBridge, startAgent, waitUntil } from "./support/harness.mjs";

async function serveTab(t, port) {
  const page = `<script type="module">import { Tab } from "/tab.mjs";
    window.tab = new Tab({ ports: [${port}], tickMs: 1000, text: location.hash.slice(1) });</script>`;
  const server = createServer(({ url }, response) => {
    const isModule = /^\/\w+\.mjs$/.test(url);
    response.setHeader("content-type", isModule ? "text/javascript" : "text/html");
    response.end(isModule ? readFileSync(new URL(`support${url}`, import.meta.url)) : page);
  }).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  return `http://localhost:${server.address().port}/`;
}

browserTest("eight polling tabs all get their edits, and a closed one is noticed", async (t, context) => {
  const { port, flags } = await createPrivateBridge();
  const [{ call }, url] = [await startAgent(t, flags), await serveTab(t, port)];
  const pages = [];
  for (let index = 0; index < 8; index++) {
    pages.push(await context.newPage());
    await pages[index].goto(`${url}#text`);
  }
  const liveTabs = async () => (await call("get_workspace_status")).tabs.map(({ sessionId }) => sessionId);
  await waitUntil(async () => (await liveTabs()).length === 8);
  const ids = await Promise.all(pages.map((page) => page.evaluate("tab.sessionId")));
  await Promise.all(
    ids.map((sessionId, index) => call("apply_markdown_edits", { ...append("text", `${index}`), sessionId })),
  );
  assert.deepEqual(
    await Promise.all(pages.map((page) => page.evaluate("tab.editor.text"))),
    ids.map((_, index) => `text${index}`),
  );

  await pages[7].close();
  await waitUntil(
    async () =>
      !(await call("get_workspace_status", { sessionId: ids[6] })).tabs.some(({ sessionId }) => sessionId === ids[7]),
  );
});

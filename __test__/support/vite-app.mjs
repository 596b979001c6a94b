// A Vite development server with the plugin from an installed tarball, its page in Chromium, and an agent.
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { createServer } from "vite";

import { writeDirectory } from "./disk-files.mjs";
import { createPrivateBridge, ROOT } from "./harness.mjs";
import { install } from "./installed.mjs";
import { startAdapter } from "./project.mjs";

let [installation, apps] = [undefined, 0];

/** The example, with `files` added or replaced. */
export function createApp(files = {}) {
  installation ??= install().app;
  const root = join(installation, `app${apps++}`);
  mkdirSync(root);
  cpSync(join(ROOT, "examples/vite/index.html"), join(root, "index.html"));
  const config = readFileSync(join(ROOT, "examples/vite/vite.config.mts"), "utf8");
  // Vite itself is this checkout's.
  writeFileSync(
    join(root, "vite.config.mjs"),
    config.replace(/import .* "vite";/, "const defineConfig = (config) => config;"),
  );
  writeDirectory(root, files);
  return root;
}

export async function startServer(t, files, config) {
  const [root, { port, runtimeDir }] = [createApp(files), await createPrivateBridge()];
  process.env.UNDERWRITTEN_RUNTIME_DIR = runtimeDir;
  const server = await createServer({ root, logLevel: "error", ...config, server: { port, host: "127.0.0.1" } });
  t.after(() => server.close());
  await server.listen();
  const url = `http://127.0.0.1:${port}${server.config.base}`;
  return { root, runtimeDir, server, url, newAgent: () => startAdapter(t, root, runtimeDir) };
}

export async function startApp(t, context, files, config) {
  const app = await startServer(t, files, config);
  const { server, url } = app;
  async function openPage(browser = context) {
    const page = await browser.newPage();
    await page.goto(url);
    return page;
  }
  const page = await openPage();
  await waitForStatus(page, "No agent is listening");
  const restart = () => Promise.all([page.waitForEvent("load"), server.restart()]);
  return { ...app, page, openPage, restart, ...(await app.newAgent()) };
}

export const waitForStatus = (page, text) => page.locator("#status", { hasText: text }).waitFor();
export const row = (page, text) => page.locator("#prompts li", { hasText: text });
export const waitForRow = (page, prompt, pattern) => row(page, prompt).filter({ hasText: pattern }).waitFor();

export async function send(page, prompt) {
  await page.fill("#prompt", prompt);
  await page.dblclick("#send");
  await row(page, prompt).waitFor();
}

export const finish = (call, { requestId }, more) =>
  call("nudge_report_status", { requestId, status: "completed", ...more });

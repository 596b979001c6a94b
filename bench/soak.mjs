// Tabs and agents come and go while one bridge stays. Its memory, descriptors and tasks should stay flat.
import { execFileSync } from "node:child_process";

import { resolveBridgePort } from "underwritten-mcp";

import { connectEditor, openPage, servePages } from "./pages.mjs";
import { BIN, connect, replace, retry, sample, printTable, readUsage } from "./support.mjs";

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkSoak({ browser, minutes = "20" }) {
  const [{ url }, port] = [await servePages(), await resolveBridgePort({ start: 0, end: 0 })];
  const command = [...BIN, "--port", `${port}`];
  const owner = await connect(command);
  const context = (await openPage(browser, url)).context();
  const [text, started, rows] = [sample(100_000), Date.now(), /** @type {number[][]} */ ([])];
  for (let visits = 1; rows.length < 10; visits++) {
    const [page, agent] = [await context.newPage(), await connect(command)];
    await page.goto(url);
    if (visits % 2 === 0) await connectEditor(page, port);
    else
      await page.evaluate(`import("/__test__/support/tab.mjs").then(({ Tab }) => void new Tab({ ports: [${port}] }))`);
    await retry(() => agent.call("create_file", { path: "a.md", content: text, openAfterCreate: true }));
    for (let version = 0; version < 10; version++)
      await agent.call("apply_markdown_edits", replace(`v${version}.`, `v${version + 1}.`));
    await Promise.all([agent.call("save_document"), agent.call("search_files", { query: "café" })]);
    await page.waitForTimeout(1000);
    await Promise.all([agent.stop(), page.close()]);

    const elapsed = (Date.now() - started) / 60_000;
    if (elapsed >= ((rows.length + 1) / 10) * Number(minutes)) {
      const report = execFileSync("sh", ["-c", '"$@" doctor --json; true', "sh", ...command], { encoding: "utf8" });
      const { megabytes, descriptors, threads } = readUsage(owner.pid);
      rows.push([elapsed, visits, megabytes, descriptors, threads, JSON.parse(report).bridges[0].tasks]);
    }
  }
  printTable(["Minute", "Tabs and agents so far", "MB", "Descriptors", "Threads", "Tasks"], rows);
}

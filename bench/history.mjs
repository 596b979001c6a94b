// Start-up and the history tool, with a journal that is empty, that holds a few pages, and that is full.
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { startUnderwrittenBridge } from "underwritten-mcp";

import { connectEditor, openPage, servePages } from "./pages.mjs";
import { BIN, connect, registerCleanup, timeInTurn, replace, sample, start, printTable } from "./support.mjs";

/** Small changes make the most files. This many are about what the journal keeps of those over a day old. */
const CHANGES = 36_000;
const BURST = 100;

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkHistory({ browser }) {
  /** @type {{ service: import("underwritten-mcp").UnderwrittenBridgeService, shared: string[], own: string[], kept: number, agent: import("./support.mjs").Agent }[]} */
  const sides = [];
  for (const count of [0, BURST, CHANGES]) {
    const runtimeDir = mkdtempSync(join(tmpdir(), "underwritten-bench-"));
    registerCleanup(() => rmSync(runtimeDir, { recursive: true }));
    const { port, service, close } = await startUnderwrittenBridge({ connectStdio: false, port: 0, runtimeDir });
    registerCleanup(close);
    await connectEditor(await openPage(browser, (await servePages()).url), port);
    if (count > 0) await service.callTool("replace_current_document", { markdown: sample(2000) }, { waitMs: 5000 });
    for (let first = 0; first < count; first += BURST) {
      const edits = Array.from({ length: BURST }, (_, index) =>
        replace(`v${first + index}.`, `v${first + index + 1}.`),
      );
      await Promise.all(edits.map((edit) => service.callTool("apply_markdown_edits", /** @type {any} */ (edit))));
    }
    const [shared, own] = [port, 0].map((each) => [...BIN, "--port", `${each}`, "--runtime-dir", runtimeDir]);
    const kept = readdirSync(runtimeDir, { recursive: true }).filter((name) => /history.*json$/.test(`${name}`)).length;
    sides.push({ service, shared, own, kept, agent: await connect(shared) });
  }

  /** @type {Record<string, (side: (typeof sides)[number]) => Promise<unknown>>} */
  const jobs = {
    async "Spawn to tools/list"({ own }) {
      const agent = await connect(own);
      await agent.request("tools/list");
      await agent.stop();
    },
    "history, terminal": ({ shared }) => command([...shared, "history"]),
    "history of a path that has none, terminal": ({ shared }) => command([...shared, "history", "--path", "none.md"]),
    "history, MCP": ({ agent }) => agent.text("history"),
    "history, Node": ({ service }) => service.callTool("history"),
    "history of a path that has none, Node": ({ service }) => service.callTool("history", { path: "none.md" }),
  };
  const rows = [];
  for (const [name, job] of Object.entries(jobs)) {
    const [empty, few, full] = await timeInTurn(
      31,
      sides.map((side) => () => job(side)),
    );
    rows.push([name, empty, few, full, full / empty, full / few]);
  }
  printTable(
    [
      "Work",
      "Empty, ms",
      ...sides.slice(1).map(({ kept }) => `${kept.toLocaleString("en")} changes, ms`),
      "× empty",
      "× few",
    ],
    rows,
  );
}

/** @param {string[]} words */
function command(words) {
  const { child, exited } = start(words);
  child.stdout.resume();
  return exited;
}

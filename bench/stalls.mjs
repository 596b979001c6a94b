// How long a `ping` waits during the heaviest calls that the limits allow.
import { setTimeout as sleep } from "node:timers/promises";

import { createPrivateBridge, createRandom } from "./test-support.mjs";
import { connectEditor, openPage, servePages } from "./pages.mjs";
import { BIN, connect, replace, sample, printTable, time } from "./support.mjs";

/** @typedef {(call: import("./support.mjs").Agent["call"]) => Promise<unknown>} Work */

const TIMEOUT_MS = 20_000;
const path = "a.md";
const random = createRandom(1);
const twoValued = () => Array.from({ length: 1_000_000 }, () => random(["a\n", "b\n"])).join("");
/** @type {(count: number, edit: (index: number) => object) => object[]} */
const edits = (count, edit) => Array.from({ length: count }, (_, index) => edit(index));
const bySection = edits(1000, (index) => ({
  type: "insert_after",
  target: { section: `Part ${index}` },
  newText: "More.",
}));
const everywhere = edits(
  1000,
  (index) => replace(index % 2 ? "Keeper" : "keeper", index % 2 ? "keeper" : "Keeper", { all: true }).edits[0],
);

/** @type {() => [name: string, content: string, work: Work][]} */
function jobs() {
  const [lines, others, large] = [twoValued(), twoValued(), sample(8_000_000)];
  return [
    [
      "A regex that rereads 1 MB for each line",
      "line\n".repeat(200_000),
      (call) => call("search_files", { query: "(?s)line.*TODO|line", regex: true }),
    ],
    [
      "1,000 section edits to 1 MB",
      sample(1_000_000),
      (call) => call("apply_markdown_edits", { path, edits: bySection }),
    ],
    ["1,000 section edits to 8 MB", large, (call) => call("apply_markdown_edits", { path, edits: bySection })],
    ["1,000 replacements all over 8 MB", large, (call) => call("apply_markdown_edits", { path, edits: everywhere })],
    [
      "The diff of a million two-valued lines",
      lines,
      (call) => call("apply_markdown_edits", { ...replace(lines, others), path }),
    ],
    [
      "Open, replace, save and undo 8 MB",
      large,
      async (call) => {
        await call("open_file", { path });
        await call("apply_markdown_edits", replace("keeper", "warden", { all: true }));
        await call("save_document");
        await call("undo");
      },
    ],
  ];
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkStalls({ browser, previous }) {
  const [{ url }, rows] = [await servePages(), /** @type {(string | number)[][]} */ ([])];
  for (const [name, content, work] of jobs()) {
    const figures = [];
    for (const command of [previous?.split(" "), BIN]) {
      if (!command) {
        figures.push(NaN, NaN);
        continue;
      }
      const { port, flags } = await createPrivateBridge();
      const [agent, page] = [await connect([...command, ...flags]), await openPage(browser, url)];
      await connectEditor(page, port);
      await agent.call("create_file", { path, content });
      figures.push(...(await pingDuring(agent, work)));
      process.kill(agent.pid, "SIGKILL");
      await page.close();
    }
    rows.push([name, ...figures]);
  }
  printTable(["Work", "0.1.0, ms", "Its slowest ping", "Ours, ms", "Our slowest ping"], rows);
}

/** @type {(agent: import("./support.mjs").Agent, work: Work) => Promise<(string | number)[]>} */
async function pingDuring(agent, work) {
  const state = { isOver: false, isRefused: false, slowest: 0 };
  const working = time(() =>
    work(agent.call).catch((error) =>
      /LIMIT_EXCEEDED/.test(error) ? (state.isRefused = true) : Promise.reject(error),
    ),
  ).finally(() => (state.isOver = true));
  const pinging = (async () => {
    while (!state.isOver)
      state.slowest = Math.max(state.slowest, await sleep(5).then(() => time(() => agent.request("ping"))));
  })();
  const took = await Promise.race([pinging.then(() => working), sleep(TIMEOUT_MS, undefined, { ref: false })]);
  if (took === undefined) return [`over ${TIMEOUT_MS.toLocaleString("en")}`, "none came"];
  return [state.isRefused ? `refused in ${Math.round(took).toLocaleString("en")}` : took, state.slowest];
}

// Whole workspaces through a tab of the real website, beside the previous release.
import assert from "node:assert/strict";

import { setTimeout as sleep } from "node:timers/promises";

import { startBareBridge } from "./bare.mjs";
import { openWorkspace, createTempDirectory } from "./test-support.mjs";
import {
  timeBackToBack,
  BIN,
  connect,
  registerCleanup,
  timePaced,
  getQuantile,
  replace,
  retry,
  sample,
  printTable,
  readUsage,
} from "./support.mjs";

/** @typedef {Record<string, string>} Files */
/** @typedef {import("./support.mjs").Agent} Agent */
/** @typedef {Awaited<ReturnType<typeof openTab>>} Tab */

const PORTS = Array.from({ length: 11 }, (_, index) => 45_261 + index);
/** Every file has the first three times, and every seventh has the second. */
export const [COMMON, RARE] = ["harbour", "license"];
/** The website takes seconds over each write in a large flat folder. */
const MAX_EDITED = { nested: 86, flat: 9 };
export const LAYOUTS = /** @type {const} */ (["nested", "flat"]);

/** @type {(count: number, layout: string) => Files} */
export function workspace(count, layout) {
  const text = (/** @type {number} */ index) =>
    sample(2000 + ((index * 997) % 8000))
      .replaceAll("night", `night${index}`)
      .replace(/Part [024]\n/g, (heading) => `${heading}\nThe ${COMMON}${index % 7 ? "" : ` ${RARE}`}.\n`);
  const folder = (/** @type {number} */ index) =>
    layout === "flat" ? "" : `${count > 600 ? `b${Math.floor(index / 600)}/` : ""}f${Math.floor(index / 20)}/`;
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [`${folder(index)}${index}.md`, text(index)]));
}

/** @type {(setup: import("./support.mjs").Setup) => number[]} */
export const sizesOf = ({ files = "60,600,6000" }) => files.split(",").map(Number);

/**
 * @param {import("./support.mjs").Setup} setup
 * @param {Files} files
 * @param {boolean} native
 */
export async function openTab({ browser, site }, files, native) {
  const roots = { first: createTempDirectory(), other: createTempDirectory() };
  const tab = await openWorkspace({ browser, url: site, ports: PORTS, files, native, roots });
  return { ...tab, root: roots.first, close: registerCleanup(tab.close) };
}

/**
 * The page starts afresh, since the website gets slower with each folder that its tree has opened.
 * @type {(tab: Tab, command: string | string[]) => Promise<Agent>}
 */
export async function attach(tab, command) {
  const agent = await connect(command);
  await tab.user.reload();
  await retry(() => agent.call("get_workspace_status"));
  await sleep(2500);
  return agent;
}

/**
 * The median of some runs, each at another moment of the tab's tick. A call that fails has no time.
 * @type {(count: number, job: (run: number) => unknown) => Promise<number>}
 */
async function median(count, job) {
  try {
    return getQuantile((await timePaced(count, 1000, [job]))[0]);
  } catch (error) {
    console.error(String(error).slice(0, 120));
    return NaN;
  }
}

/** @type {(agent: Agent, query: string, expected: number) => Promise<void>} */
async function search(agent, query, expected) {
  assert.equal((await agent.call("search_files", { query })).total, expected);
}

/** @type {(files: Files, word: string) => number} */
export const count = (files, word) => Object.values(files).join("").split(word).length - 1;

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkTab(setup) {
  const { site, previous } = setup;
  if (!site) return console.log("Skipped: this needs --site.");
  const rows = [];
  for (const size of sizesOf(setup)) {
    for (const [layout, native] of LAYOUTS.flatMap((each) =>
      [false, true].map((it) => /** @type {const} */ ([each, it])),
    )) {
      const files = workspace(size, layout);
      const paths = Object.keys(files)
        .filter((_, index) => index % 7 === 0)
        .slice(0, MAX_EDITED[layout]);
      const [tab, runs, hits] = [await openTab(setup, files, native), size > 600 ? 1 : 3, count(files, RARE)];
      const [searches, edits] = previous ? [[], []] : [[NaN], [NaN]];
      for (const command of previous ? [previous, BIN] : [BIN]) {
        const agent = await attach(tab, command);
        searches.push(await median(runs, () => search(agent, RARE, hits)));
        const edit = { ...replace(RARE, `${RARE}s`, { all: true }), paths };
        edits.push(await median(1, () => agent.call("apply_markdown_edits", edit)));
        await agent.stop();
      }
      const bare = await startBareBridge(PORTS.slice(2));
      await tab.user.reload();
      await bare.ready();
      const list = () => bare.run([{ type: "list_files", recursive: true }]);
      const read = () => bare.run(Object.keys(files).map((path) => ({ type: "read_file", path })));
      searches.push(await median(runs, () => list().then(read)));
      await bare.ready();
      edits.push(
        await median(1, () => bare.run(paths.map((path) => ({ type: "create_file", path, content: files[path] })))),
      );
      bare.stop();
      await tab.close();
      const name = `${size.toLocaleString("en")}, ${layout}, ${native ? "native" : "private"}`;
      const figures = (/** @type {number[]} */ [old, ours, floor]) => [old, ours, old / ours, ours / floor];
      rows.push([name, ...figures(searches), paths.length, ...figures(edits)]);
    }
  }
  const columns = (/** @type {string} */ job) => [`${job}: Previous, ms`, "Ours, ms", "Ratio", "× floor"];
  printTable(["Files", ...columns("Search"), "Edited", ...columns("Edit")], rows);
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkPorts(setup) {
  const { site, previous } = setup;
  if (!site || !previous) return console.log("Skipped: this needs --site and --previous.");
  const tab = await openTab(setup, {}, false);
  const figures = [];
  for (const command of [previous, BIN]) {
    const agent = await attach(tab, command);
    await agent.call("replace_current_document", { markdown: sample(2000) });
    let version = 0;
    const read = () => agent.text("get_current_document");
    const edit = () => agent.text("apply_markdown_edits", replace(`v${version}.`, `v${++version}.`));
    /** @type {(job: () => Promise<unknown>) => Promise<number>} */
    const each = (job) => timeBackToBack(15_000, job);
    const times = [await median(40, read), await median(40, edit), await each(read), await each(edit)];
    const session = await tab.user.page.context().newCDPSession(tab.user.page);
    await session.send("Performance.enable");
    const spent = async () => {
      const { metrics } = await session.send("Performance.getMetrics");
      const tasks = metrics.find(({ name }) => name === "TaskDuration");
      return [readUsage(agent.pid).cpuMs, Number(tasks?.value) * 1000];
    };
    await sleep(5000);
    const [before, after] = [await spent(), await sleep(30_000).then(spent)];
    figures.push([...times, ...after.map((total, index) => (total - before[index]) / 30)]);
    await agent.stop();
  }
  const [old, ours] = figures;
  const names = [
    "Paced read",
    "Paced edit",
    "Back-to-back reads, each",
    "Back-to-back edits, each",
    "An idle second, in the bridge",
    "An idle second, in the tab",
  ];
  printTable(
    ["Work", "Previous, ms", "Ours, ms", "Ratio"],
    names.map((name, at) => [name, old[at], ours[at], old[at] / ours[at]]),
  );
}

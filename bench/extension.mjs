// Today's website through the extension: beside the original bridge on the polling website, and beside the page's own
// concurrent read of its files.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { resolveBridgePort } from "underwritten-mcp";

import { writeExtension } from "../__test__/support/extension.mjs";
import { writePrivateStorage } from "../__test__/support/private-storage.mjs";
import { openWebsite } from "./pages.mjs";
import { openPlainPage } from "./plain-chromium.mjs";
import {
  BIN,
  connect,
  registerCleanup,
  timePaced,
  getQuantile,
  timeInTurn,
  replace,
  retry,
  sample,
  SIZES,
  printTable,
} from "./support.mjs";

const FILE_COUNT = 600;
const PACED_CALLS = 20;

/** @param {string} url */
async function openWithExtension(url) {
  const directory = mkdtempSync(join(tmpdir(), "underwritten-bench-"));
  registerCleanup(() => rmSync(directory, { recursive: true, force: true, maxRetries: 5 }));
  const flags = ["--port", String(await resolveBridgePort({ start: 0, end: 0 }))];
  const extensionDirectory = join(directory, "extension");
  writeExtension(BIN, [...flags, "--allow-origin", new URL(url).origin, "--output-directory", extensionDirectory]);
  const agent = await connect([...BIN, ...flags]);
  const page = await openPlainPage(url, join(directory, "profile"), [`--load-extension=${extensionDirectory}`]);
  await retry(() => agent.call("get_current_document"));
  return { ...agent, page };
}

/**
 * The median times of a paced read and a paced edit.
 * @param {Pick<import("./support.mjs").Agent, "text">} agent
 * @param {number} size
 */
async function timePacedCalls(agent, size) {
  await agent.text("replace_current_document", { markdown: sample(size) });
  const samples = await timePaced(PACED_CALLS, 500, [
    () => agent.text("get_current_document"),
    (run) => agent.text("apply_markdown_edits", replace(`v${run}.`, `v${run + 1}.`)),
  ]);
  return samples.map((each) => getQuantile(each));
}

/**
 * Runs in the page: how long the site takes to render one typed character.
 * @returns {Promise<number>}
 */
function timeKey() {
  const startedAt = performance.now();
  const surface = /** @type {HTMLElement} */ (document.querySelector("[data-testid=editor-surface]"));
  const init = { inputType: "insertText", data: "!", bubbles: true, cancelable: true };
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => (observer.disconnect(), resolve(performance.now() - startedAt)));
    observer.observe(surface, { subtree: true, childList: true, characterData: true });
    surface.dispatchEvent(new InputEvent("beforeinput", init));
  });
}

/** Runs in the page. */
async function readAllFiles() {
  /** @type {(directory: FileSystemDirectoryHandle) => Promise<unknown>} */
  async function read(directory) {
    const reads = [];
    for await (const entry of directory.values())
      reads.push(entry instanceof FileSystemFileHandle ? entry.getFile().then((file) => file.text()) : read(entry));
    return Promise.all(reads);
  }
  await read(await navigator.storage.getDirectory());
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkExtension({ browser, site, original, currentSite }) {
  if (!currentSite) return console.log("Skipped: this needs --current-site.");
  const peer =
    site && original ? await timePacedCalls(await openWebsite(browser, site, original), SIZES["2 KB"]) : [NaN, NaN];
  await Promise.all(browser.contexts().map((context) => context.close()));
  const agent = await openWithExtension(currentSite);
  const small = await timePacedCalls(agent, SIZES["2 KB"]);
  await agent.page.evaluate(() =>
    getSelection()?.collapse(document.querySelector("[data-slate-string]")?.firstChild ?? null, 3),
  );
  /** @type {number[]} */
  const keyTimes = [];
  await timePaced(PACED_CALLS, 500, [async () => keyTimes.push(await agent.page.evaluate(timeKey))]);
  await agent.text("get_current_document");
  const large = await timePacedCalls(agent, SIZES["100 KB"]);
  await agent.text("replace_current_document", { markdown: sample(SIZES["2 KB"]) });
  printTable(
    ["Paced call", "Original, 2 KB, ms", "Extension, 2 KB, ms", "Ratio", "Extension, 100 KB, ms"],
    ["read", "edit"].map((name, index) => [name, peer[index], small[index], peer[index] / small[index], large[index]]),
  );

  printTable(["The site's own render of one key, 2 KB, ms"], [[getQuantile(keyTimes)]]);

  const createFile = (/** @type {number} */ index) => [
    `part-${index % 20}/${index}.md`,
    `${sample(4000)}${index % 7 === 0 ? " term0" : ""}\n`,
  ];
  await writePrivateStorage(
    agent.page,
    Object.fromEntries(Array.from({ length: FILE_COUNT }, (_, index) => createFile(index))),
  );
  let version = 0;
  const [floor, search, edit] = await timeInTurn(9, [
    () => agent.page.evaluate(readAllFiles),
    () => agent.text("search_files", { query: "term" }),
    () => agent.text("apply_markdown_edits", { ...replace(`term${version}`, `term${++version}`), glob: "**/*.md" }),
  ]);
  printTable(
    [`${FILE_COUNT} files in private storage`, "ms", "× the page's own read"],
    [
      ["The page's own concurrent read", floor, 1],
      ["Search", search, search / floor],
      ["Edit 86 of them", edit, edit / floor],
    ],
  );
}

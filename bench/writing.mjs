// A writer's jobs on real files and the real website: find a term, rename it, and fix one word.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

import { openWebsite } from "./pages.mjs";
import { replace, sample, printTable, time } from "./support.mjs";

/** @typedef {Awaited<ReturnType<typeof openWebsite>>} Agent */
/** @typedef {[path: string, text: string][]} Files */

const [TERM, NEW_TERM] = ["license", "licence"];

/**
 * Distinct markdown files that the website can read.
 * @param {string} folder
 */
function gather(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile() && entry.name.endsWith(".md"),
  );
  const texts = new Set(entries.map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8")));
  return [...texts].filter(
    (text) => text.length > 200 && text.length < 50_000 && !/[^\P{Cc}\t\r\n]|[\uFEFF\uFFFD]/u.test(text),
  );
}

/** @type {(texts: string[]) => Files} */
const inFolders = (texts) => texts.map((text, index) => [`f${Math.floor(index / 20)}/${index}.md`, text]);

/**
 * Makes these the only files in the website's storage, or with `check` counts how many of them differ there.
 * @type {(agent: Agent, files: Files, check?: boolean) => Promise<number>}
 */
const storage = (agent, files, check = false) =>
  agent.page.evaluate(
    async ({ entries, reads }) => {
      const root = await navigator.storage.getDirectory();
      if (!reads) for await (const name of root.keys()) await root.removeEntry(name, { recursive: true });
      let differing = 0;
      for (const [[folder, name], text] of entries) {
        const file = await (
          await root.getDirectoryHandle(folder, { create: true })
        ).getFileHandle(name, { create: true });
        if (reads) differing += Number((await (await file.getFile()).text()) !== text);
        else await new Blob([text]).stream().pipeTo(await file.createWritable());
      }
      return differing;
    },
    { entries: files.map(([path, text]) => /** @type {const} */ ([path.split("/"), text])), reads: check },
  );

/** Each job as the best agent could do it with that bridge's tools. */
const JOBS = {
  Original: {
    async search(/** @type {Agent} */ agent) {
      /** @type {Files} */
      const found = [];
      const { paths } = await agent.call("list_files", { recursive: true });
      for (const path of paths) found.push([path, (await agent.call("read_file", { path })).content]);
      return { calls: 1 + paths.length, found: found.filter(([, text]) => text.includes(TERM)) };
    },
    async rename(/** @type {Agent} */ agent, /** @type {Files} */ found) {
      for (const [path, text] of found)
        await agent.call("create_file", { path, content: text.replaceAll(TERM, NEW_TERM) });
      return found.length;
    },
  },
  Ours: {
    async search(/** @type {Agent} */ agent) {
      const { paths, nextCursor } = await agent.call("search_files", {
        query: TERM,
        caseSensitive: true,
        pageSize: 20_000,
      });
      if (nextCursor) throw new Error("The paths did not fit one page.");
      return { calls: 1, found: /** @type {Files} */ (paths.map((/** @type {string} */ path) => [path, ""])) };
    },
    async rename(/** @type {Agent} */ agent, /** @type {Files} */ found) {
      await agent.call("apply_markdown_edits", {
        ...replace(TERM, NEW_TERM, { all: true }),
        paths: found.map(([path]) => path),
      });
      return 1;
    },
  },
};

/** @type {(name: keyof typeof JOBS, agent: Agent, label: string, texts: string[]) => Promise<(string | number)[]>} */
async function searchAndRename(name, agent, label, texts) {
  const files = inFolders(texts);
  await storage(agent, files);
  await agent.page.waitForTimeout(1500);
  let [calls, found, characters] = [0, /** @type {Files} */ ([]), agent.characters()];
  const searching = await time(async () => ({ calls, found } = await JOBS[name].search(agent)));
  const renaming = await time(async () => (calls += await JOBS[name].rename(agent, found)));
  const wrong = await storage(
    agent,
    files.map(([path, text]) => [path, text.replaceAll(TERM, NEW_TERM)]),
    true,
  );
  return [`${label}, ${name}`, found.length, calls, agent.characters() - characters, searching, renaming, wrong];
}

/** @type {(agent: Agent, label: string, texts: string[], byPath: boolean) => Promise<(string | number)[]>} */
async function fixOneWord(agent, label, texts, byPath) {
  const files = inFolders(texts);
  await storage(agent, files);
  const characters = agent.characters();
  /** @type {Files} */
  const expected = [];
  let refused = 0;
  for (const [path, text] of files) {
    const unique = text.match(/\b[a-z]{6,}\b/g)?.filter((word) => text.indexOf(word) === text.lastIndexOf(word)) ?? [];
    const word = unique[Math.floor(unique.length / 2)];
    if (!word) continue;
    try {
      if (!byPath) await agent.call("open_file", { path, discardUnsavedChanges: true });
      await agent.call("apply_markdown_edits", { ...replace(word, "corrected"), ...(byPath && { path }) });
      if (!byPath) await agent.call("save_document");
      expected.push([path, text.replace(word, "corrected")]);
    } catch (error) {
      console.error(path, String(error).slice(0, 200));
      refused++;
      expected.push([path, text]);
    }
  }
  const wrong = await storage(agent, expected, true);
  return [
    label,
    expected.length,
    expected.length - refused - wrong,
    refused,
    wrong,
    (agent.characters() - characters) / expected.length,
  ];
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkRename({ browser, site, original, corpus }) {
  if (!site || !original || !corpus) return console.log("Skipped: this needs --site, --original and --corpus.");
  const { texts, peer, ours } = await prepare(browser, site, original, corpus);
  const large = (/** @type {number} */ size) => [sample(size).replaceAll("keeper", TERM)];
  const rows = [await searchAndRename("Original", peer, "60 files", texts.slice(0, 60))];
  for (const [label, some] of Object.entries({
    "60 files": texts.slice(0, 60),
    [`${Math.min(600, texts.length)} files`]: texts.slice(0, 600),
    "100 KB": large(1e5),
    "1 MB": large(1e6),
  })) {
    rows.push(await searchAndRename("Ours", ours, label, some));
  }
  printTable(
    ["Search and rename", "Files hit", "Calls", "Characters", "Search, ms", "Rename, ms", "Wrong files"],
    rows,
  );
}

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkFixes({ browser, site, original, corpus }) {
  if (!site || !original || !corpus) return console.log("Skipped: this needs --site, --original and --corpus.");
  const { texts, peer, ours } = await prepare(browser, site, original, corpus);
  printTable(
    ["Fix one word", "Files", "Exact", "Refused", "Wrong", "Characters per file"],
    [
      await fixOneWord(peer, "Original: open, edit, save", texts.slice(0, 30), false),
      await fixOneWord(ours, "Ours: by path", texts.slice(0, 230), true),
      await fixOneWord(ours, "Ours: open, edit, save", texts.slice(0, 230), false),
    ],
  );
}

/** @type {(browser: import("playwright-core").Browser, site: string, original: string, corpus: string) => Promise<{ texts: string[], peer: Agent, ours: Agent }>} */
async function prepare(browser, site, original, corpus) {
  return {
    texts: gather(corpus),
    peer: await openWebsite(browser, site, original),
    ours: await openWebsite(browser, site),
  };
}

// Restructuring real documentation trees on the real website: what each job costs an agent.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

import { BIN, replace, printTable, time } from "./support.mjs";
import { attach, openTab } from "./workspaces.mjs";

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkRestructuring(setup) {
  if (!setup.site || !setup.docs) return console.log("Skipped: this needs --site and --docs.");
  /** @type {Map<string, number[][]>} */
  const figures = new Map();
  for (const root of setup.docs.split(",")) {
    const entries = readdirSync(root, { recursive: true, withFileTypes: true }).filter(({ name }) =>
      name.endsWith(".md"),
    );
    const found = entries.map((entry) => join(entry.parentPath, entry.name));
    const files = Object.fromEntries(found.map((file) => [`docs/${relative(root, file)}`, readFileSync(file, "utf8")]));
    const tab = await openTab(setup, files, true);
    for (const [way, flags] of [[], ["--folder", tab.root]].entries()) {
      const agent = await attach(tab, [...BIN, ...flags]);
      for (const [name, tool, values] of await jobsFor(agent, files)) {
        await tab.user.page.waitForTimeout(1200);
        let text = "";
        const took = await time(async () => (text = await agent.text(tool, values)));
        const { changeId, nextCursor } = JSON.parse(text);
        if (changeId) await agent.call("undo", { changeId });
        const row = figures.get(name) ?? [[], [], [], []];
        row[0].push(nextCursor && tool !== "find_links" ? NaN : 1);
        row[1].push(text.length);
        row[2 + way].push(took);
        figures.set(name, row);
      }
      assert.deepEqual(await tab.stored(), files);
      await agent.stop();
    }
    await tab.close();
  }
  const rows = [...figures].map(([name, row]) => [name, ...row.map((each) => Math.max(...each))]);
  printTable(["The most for any tree", "Calls", "Characters", "Through the tab, ms", "On the disk, ms"], rows);
}

/**
 * The moves take the file that most links lead to.
 * @type {(agent: import("./support.mjs").Agent, files: Record<string, string>) => Promise<[string, string, object][]>}
 */
async function jobsFor(agent, files) {
  const all = Object.values(files).join("");
  const mentions = (/** @type {string} */ path) => all.split(path.slice(path.lastIndexOf("/") + 1)).length;
  const [path] = Object.keys(files).toSorted((a, b) => mentions(b) - mentions(a));
  const { outline } = await agent.call("read_file", { path, outlineOnly: true, pageSize: 100_000 });
  const { text: section } = outline
    .slice(1)
    .toSorted((/** @type {any} */ a, /** @type {any} */ b) => b.words - a.words)[0];
  const glob = "**/*.md";
  return [
    ["Count the words of every file", "list_files", { recursive: true, details: true }],
    ["Move a file", "move_path", { sourcePath: path, destinationPath: "docs/moved/" }],
    ["Split a chapter", "move_section", { path, section, toPath: "docs/split/chapter.md", level: 1 }],
    ["Rename a heading", "move_section", { path, section, title: "Another title" }],
    ["Find the links to a file", "find_links", { to: path }],
    ["Find the broken links", "find_links", { broken: true }],
    [
      "Rewrite version numbers",
      "apply_markdown_edits",
      { glob, ...replace(String.raw`(\d+)\.(\d+)\.\d+`, "$1.$2", { regex: true, all: true }) },
    ],
    [
      "Rename a word in prose",
      "apply_markdown_edits",
      { glob, ...replace("option", "setting", { wholeWord: true, proseOnly: true, all: true }) },
    ],
    [
      "Set a key in all front matter",
      "apply_markdown_edits",
      { glob, edits: [{ type: "replace", target: { frontMatter: "draft" }, newText: "false" }] },
    ],
    ["Append to every file", "apply_markdown_edits", { glob, edits: [{ type: "append", newText: "The end." }] }],
  ];
}

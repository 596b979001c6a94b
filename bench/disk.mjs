// `--folder` with no tab, through each interface, beside a plain Node loop on the same files that syncs each one.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { startUnderwrittenBridge } from "underwritten-mcp";

import { createTempDirectory } from "./test-support.mjs";
import { BIN, connect, timeInTurn, replace, printTable } from "./support.mjs";
import { COMMON, count, LAYOUTS, RARE, sizesOf, workspace } from "./workspaces.mjs";

/** @typedef {{ search: () => Promise<number> | number, edit: (from: string, to: string) => unknown }} Interface */

/** @param {import("./support.mjs").Setup} setup */
export async function benchmarkDisk(setup) {
  const rows = [];
  for (const size of sizesOf(setup)) {
    for (const layout of LAYOUTS) {
      const files = workspace(size, layout);
      const root = createTempDirectory();
      for (const [path, text] of Object.entries(files)) {
        mkdirSync(dirname(join(root, path)), { recursive: true });
        writeFileSync(join(root, path), text);
      }
      const agent = await connect([...BIN, "--port", "0", "--folder", root]);
      const bridge = await startUnderwrittenBridge({ connectStdio: false, port: 0, folders: [root] });
      const callNode = /** @type {typeof agent.call} */ (bridge.service.callTool.bind(bridge.service));
      const interfaces = [wrapCall(agent.call), wrapCall(callNode), createTerminal(root), createNodeLoop(root)];
      const expected = count(files, RARE);
      let words = [COMMON, "harbor"];
      const searches = await timeInTurn(
        7,
        interfaces.map(
          ({ search }) =>
            async () =>
              assert.equal(await search(), expected),
        ),
      );
      const edits = await timeInTurn(
        3,
        interfaces.map(
          ({ edit }) =>
            () =>
              edit(words[0], (words = words.toReversed())[0]),
        ),
      );
      assert.equal(readFileSync(join(root, Object.keys(files)[0]), "utf8"), Object.values(files)[0]);
      rows.push([`${size.toLocaleString("en")}, ${layout}`, ...searches, ...edits]);
      await Promise.all([agent.stop(), bridge.close()]);
    }
  }
  const others = ["Node", "Terminal", "Plain loop"];
  printTable(["Files", "Search, ms: MCP", ...others, "Edit all, ms: MCP", ...others], rows);
}

/** @type {(call: import("./support.mjs").Agent["call"]) => Interface} */
function wrapCall(call) {
  return {
    search: async () => (await call("search_files", { query: RARE })).total,
    edit: (from, to) => call("apply_markdown_edits", { ...replace(from, to, { all: true }), glob: "**" }),
  };
}

/** @type {(root: string) => Interface} */
function createTerminal(root) {
  const run = (/** @type {string[]} */ ...words) =>
    JSON.parse(execFileSync(BIN[0], [BIN[1], ...words, "--folder", root], { encoding: "utf8", maxBuffer: 2 ** 28 }));
  return {
    search: () => run("files", "search", RARE).total,
    edit: (from, to) => run("document", "edit", JSON.stringify(replace(from, to, { all: true }).edits), "--glob", "**"),
  };
}

/** @type {(root: string) => Interface} */
function createNodeLoop(root) {
  const listFiles = () =>
    readdirSync(root, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name));
  const pattern = new RegExp(RARE, "gi");
  return {
    search: () => listFiles().reduce((sum, file) => sum + (readFileSync(file, "utf8").match(pattern)?.length ?? 0), 0),
    edit: (from, to) =>
      listFiles().forEach((file) =>
        writeFileSync(file, readFileSync(file, "utf8").replaceAll(from, to), { flush: true }),
      ),
  };
}

// Several bridges and an outside program append lines to the same files.
import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { readDirectory, writeDirectory } from "./disk-files.mjs";
import { append } from "./harness.mjs";

/** `calls` has the `call` of each bridge. Asserts that each acknowledged line is there once, and no refused one. */
export async function runContention(root, calls, durationMs, { outsideIntervalMs = 15 } = {}) {
  const paths = ["a.md", "d/b.md"];
  writeDirectory(root, Object.fromEntries(paths.map((path) => [path, "# Log\n"])));
  const deadline = performance.now() + durationMs;
  const acknowledged = [];
  const refused = [];
  async function repeat(name, write) {
    for (let count = 0; performance.now() < deadline; count++) {
      const line = `${name}-${count}.`;
      try {
        await write(paths[count % paths.length], line);
        acknowledged.push(line);
      } catch (error) {
        assert.match(error.code, /FILE_CHANGED|PARTLY_DONE|FILE_NOT_FOUND|TARGET_NOT_FOUND/, error.message);
        if (error.code !== "PARTLY_DONE") refused.push(line);
      }
    }
  }
  await Promise.all([
    ...calls.map((call, index) =>
      repeat(`bridge${index}`, (path, line) => call("apply_markdown_edits", { path, ...append("# Log", `\n${line}`) })),
    ),
    repeat("outside", (path, line) => (appendFileSync(join(root, path), `${line}\n`), sleep(outsideIntervalMs))),
  ]);

  const files = readDirectory(root);
  const lines = new Set(Object.values(files).join("\n").split("\n"));
  assert.deepEqual(
    { lost: acknowledged.filter((line) => !lines.has(line)), unreported: refused.filter((line) => lines.has(line)) },
    { lost: [], unreported: [] },
  );
  const countLines = (prefix) => acknowledged.filter((line) => line.startsWith(prefix)).length;
  return {
    bridgeLines: calls.map((_, index) => countLines(`bridge${index}-`)),
    outsideLines: countLines("outside"),
    refused: refused.length,
    conflictCopies: Object.keys(files).length - paths.length,
  };
}

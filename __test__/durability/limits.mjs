// Each limit of docs/limits.md that a directory can meet, from both sides, under a cap on memory and time.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";

import { writeDirectory } from "../support/disk-files.mjs";
import { replace, createTempDirectory } from "../support/harness.mjs";
import { startServer } from "./support.mjs";

const MIB = 1024 * 1024;
const MEMORY_CAP = ["prlimit", `--data=${2048 * MIB}`];
const REFUSAL_TIMEOUT_MS = 10_000;

const createText = (bytes, line = "word word word word word word word\n") => line.repeat(bytes / line.length);
const createFiles = (count, text) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`d/${index}.md`, text]));
const edit = (values) => ["apply_markdown_edits", { path: "a.md", ...values }];
const editAll = ["apply_markdown_edits", { glob: "**", ...replace("first", "1st") }];
const regex = { regex: true, all: true };
const nest = (depth) => `${"d/".repeat(depth - 1)}a.md`;
const repeatEdit = (count) => edit({ edits: Array.from({ length: count }, () => ({ type: "append", newText: "x" })) });

/** A name, the files, the call, and the code of its refusal if it is past the limit. */
function* listCases() {
  const headings = createText(530_000, "# h\r");
  yield ["CR headings", { "a.md": headings }, ["read_file", { path: "a.md", includeOutline: true }]];
  yield [
    "CR sections",
    { "a.md": `${headings}# z\r` },
    ["move_section", { path: "a.md", section: "z", toPath: "z.md" }],
  ];
  yield [
    "a huge replacement",
    { "a.md": createText(MIB) },
    edit(replace("(?s).+", "$&".repeat(1000), regex)),
    "LIMIT_EXCEEDED",
  ];
  yield [
    "many replacements",
    { "a.md": createText(MIB) },
    edit(replace("\\w", "$&".repeat(1000), regex)),
    "LIMIT_EXCEEDED",
  ];
  for (const isPast of [false, true]) {
    const extra = Number(isPast);
    const code = isPast ? "LIMIT_EXCEEDED" : undefined;
    const large = { "a.md": createText((63.9 + 0.2 * extra) * MIB) };
    yield ["a file that is read", large, ["read_file", { path: "a.md" }], code];
    yield ["a file that is deleted", large, ["delete_path", { path: "a.md" }], isPast && "FORCE_REQUIRED"];
    yield ["a text that is written", {}, ["create_file", { path: "a.md", content: "x".repeat(8 * MIB + extra) }], code];
    yield ["files in one edit", createFiles(10_000 + extra, "first\n"), editAll, code];
    yield ["bytes in one edit", createFiles(63 + 2 * extra, `first\n${createText(MIB)}`), editAll, code];
    yield ["edits in one call", { "a.md": "# A\n" }, repeatEdit(1000 + extra), code];
    yield [
      "parts of a regex",
      { "a.md": "a".repeat(501) },
      edit(replace(`a{${500 + extra}}`, "b", regex)),
      isPast && "INVALID_ARGUMENTS",
    ];
    yield [
      "levels of a path",
      {},
      ["create_file", { path: nest(64 + extra), content: "" }],
      isPast && /LIMIT_EXCEEDED|INVALID_PATH/,
    ];
    yield ["a delete", createFiles(10_000 + extra, "x"), ["delete_path", { path: "d", force: true }]];
    yield [
      "lines of a search",
      { "a.md": createText(63 * MIB) },
      ["search_files", { query: "word", limit: 1000 + extra }],
    ];
    yield ["listed changes", {}, ["history", { limit: 1000 + extra }], isPast && "INVALID_ARGUMENTS"];
  }
  yield ["bytes of a path", {}, ["read_file", { path: "n".repeat(4097) }], /LIMIT_EXCEEDED|INVALID_PATH/];
  yield ["a session id", {}, ["list_files", { sessionId: "s".repeat(257) }], "INVALID_ARGUMENTS"];
}

export async function checkLimits(t) {
  for (const [name, files, [tool, values], code] of listCases()) {
    await t.test(`${name}${code ? ", past the limit" : ""}`, async (subtest) => {
      const root = createTempDirectory();
      writeDirectory(root, files);
      const { call, pid } = await startServer(subtest, root, createTempDirectory(), MEMORY_CAP);
      const startedAt = performance.now();
      if (code) await assert.rejects(call(tool, values, { timeout: REFUSAL_TIMEOUT_MS }), { code });
      else await call(tool, values);
      const peak = /VmHWM:\s*(\d+)/.exec(fs.readFileSync(join("/proc", String(pid), "status"), "utf8"))[1];
      subtest.diagnostic(`${Math.round(performance.now() - startedAt)} ms, ${Math.round(peak / 1024)} MiB`);
      fs.rmSync(root, { recursive: true });
    });
  }
}

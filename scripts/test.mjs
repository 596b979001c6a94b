// Runs the JavaScript tests against the built package: all of them, or the files named, as in `smoke mcp`.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

import { chromiumPath } from "../__test__/support/chromium.mjs";

const named = process.argv.slice(2).map((name) => `${name}.test.mjs`);
const names = named.length > 0 ? named : readdirSync("__test__").filter((name) => name.endsWith(".test.mjs"));
const flags = ["--test", "--test-reporter=spec", "--test-concurrency=2", "--test-force-exit"];
const files = names.map((name) => `__test__/${name}`);
const { status } = spawnSync(process.execPath, [...flags, ...files], { stdio: "inherit" });
if (!chromiumPath)
  console.error("\nThe browser tests were SKIPPED: Chromium was not found. Install it, or set CHROMIUM_PATH.");
process.exit(status ?? 1);

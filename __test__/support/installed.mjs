// The package as users get it: packed, and installed in a folder outside the checkout.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import spawn from "cross-spawn";

import { ROOT, createTempDirectory } from "./harness.mjs";

export function succeed(command, words, cwd) {
  const { status, stdout, stderr } = spawn.sync(command, words, { cwd, encoding: "utf8", timeout: 170_000 });
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** `aliases` are further names to install it under. */
export function install(...aliases) {
  const app = createTempDirectory();
  const [packed] = JSON.parse(succeed("npm", ["pack", "--json", "--ignore-scripts", "--pack-destination", app], ROOT));
  const tarball = join(app, packed.filename);
  writeFileSync(join(app, "package.json"), "{}");
  succeed("npm", ["install", "--offline", tarball, ...aliases.map((name) => `${name}@file:${tarball}`)], app);
  return { app, packed, tarball };
}

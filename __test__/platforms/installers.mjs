// The package as pnpm and Yarn install it, with the addon in its platform's package, as it is published.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

import { createPrivateBridge, ROOT, createTempDirectory } from "../support/harness.mjs";
import { test } from "../support/test.mjs";
import { installFromNpm, sh } from "../support/toolchain-cache.mjs";

const tools = join(installFromNpm("installers", ["pnpm", "@yarnpkg/cli-dist"]), ".bin");
const env = { PATH: tools + delimiter + process.env.PATH, YARN_ENABLE_TELEMETRY: "0" };
const output = (cwd, ...command) => sh(command, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });

/** A tarball with the manifest in `source`, and one file or folder of the checkout. */
function pack(source, name, more) {
  const folder = createTempDirectory();
  cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  const manifest = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ ...manifest, scripts: {}, ...more }));
  return `file:${join(folder, output(folder, "npm", "pack", "--silent"))}`;
}

const addon = readdirSync(ROOT).find((name) => name.endsWith(".node"));
const platform = addon.split(".")[1];
const addonPackage = { [`underwritten-mcp-${platform}`]: pack(join(ROOT, "npm", platform), addon) };
const tarball = pack(ROOT, "dist", { optionalDependencies: addonPackage });

for (const manager of ["pnpm", "yarn"]) {
  for (const name of ["underwritten-mcp", "@nudge-ui/mcp"]) {
    test(`installed by ${manager} as ${name}, config's entry and the demo start`, async (t) => {
      const [app, { flags, runtimeDir }] = [createTempDirectory(), await createPrivateBridge()];
      writeFileSync(join(app, "package.json"), JSON.stringify({ dependencies: { [name]: tarball } }));
      writeFileSync(join(app, "pnpm-workspace.yaml"), "blockExoticSubdeps: false\n");
      output(app, manager, "install");
      const bin = (...words) => [manager, manager === "yarn" ? "run" : "exec", ...words];

      const entry = output(app, ...bin("nudge-mcp", "config", "kiro", "--runtime-dir", runtimeDir));
      assert.doesNotMatch(entry, /\.pnpm|\.yarn|npx/);
      const client = new Client({ name: "test", version: "1" });
      t.after(() => client.close());
      await client.connect(new StdioClientTransport({ ...JSON.parse(entry).mcpServers["nudge-ui"], cwd: "/", env }));
      assert.equal((await client.listTools()).tools.length, 11);

      const editor = (...words) => bin("underwritten-mcp", ...words, ...flags);
      const demo = spawn(manager, editor("demo", "--no-open").slice(1), { cwd: app, env: { ...process.env, ...env } });
      t.after(() => output(app, ...editor("stop")));
      const [address] = /http:\S+/.exec(await once(demo.stdout, "data"));
      assert.match(await (await fetch(address)).text(), /<title>/);
    });
  }
}

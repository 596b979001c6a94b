// The publishing script, against a stand-in for npm that only takes notes.
import assert from "node:assert/strict";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { ROOT, run, createTempDirectory } from "./support/harness.mjs";
import { onUnix, test } from "./support/test.mjs";

const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const PLATFORMS = readdirSync(join(ROOT, "npm"));
const NPM = `#!/bin/sh
case "$1" in
  view) name="\${2#underwritten-mcp-}"; grep -qx "\${name%@*}" "$NOTES" && [ "\${name%@*}" != "$HIDDEN" ] && echo ${version} ;;
  publish) [ "\${PWD##*/}" != "$REFUSED" ] && echo "\${PWD##*/}" >> "$NOTES" ;;
esac`;

test("the main package is published last, and never without every addon", onUnix("sh"), async () => {
  const [cwd, tools] = [join(createTempDirectory(), "main"), createTempDirectory()];
  for (const name of ["npm", "package.json"]) cpSync(join(ROOT, name), join(cwd, name), { recursive: true });
  const addon = (platform) => join(cwd, "artifacts", `underwritten-mcp.${platform}.node`);
  mkdirSync(join(cwd, "artifacts"));
  for (const platform of PLATFORMS) writeFileSync(addon(platform), "");
  writeFileSync(join(tools, "npm"), NPM, { mode: 0o755 });
  const NOTES = join(tools, "notes");
  writeFileSync(NOTES, "");
  async function release(more) {
    const env = {
      PATH: `${tools}:/usr/bin:/bin`,
      npm_config_dry_run: "true",
      NOTES,
      GITHUB_REF_NAME: `v${version}`,
      ...more,
    };
    const { code } = await run([join(ROOT, "scripts/publish.mjs")], { cwd, env });
    return [code, readFileSync(NOTES, "utf8").split("\n").slice(0, -1)];
  }

  assert.deepEqual(await release({ GITHUB_REF_NAME: "v9" }), [1, []]);
  rmSync(addon(PLATFORMS[5]));
  assert.deepEqual(await release(), [1, []]);
  writeFileSync(addon(PLATFORMS[5]), "");
  assert.deepEqual(await release({ REFUSED: PLATFORMS[6] }), [1, PLATFORMS.slice(0, 6)]);
  assert.deepEqual(await release({ HIDDEN: PLATFORMS[7] }), [1, PLATFORMS]);
  assert.deepEqual(await release(), [0, [...PLATFORMS, "main"]]);
  assert.equal(Object.keys(JSON.parse(readFileSync(join(cwd, "package.json"), "utf8")).optionalDependencies).length, 8);
});

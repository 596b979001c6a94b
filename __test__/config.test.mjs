import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { BIN, NUDGE_BIN, ROOT, run, createTempDirectory } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

test("config prints each host's format, pointing at this checkout", async () => {
  const entry = async (host) => (await run([BIN, "config", host, "--port", "7"])).stdout;
  const server = { command: process.execPath, args: [BIN, "--port", "7"] };
  for (const host of ["claude-code", "claude-desktop", "gemini", "kiro"]) {
    assert.deepEqual(JSON.parse(await entry(host)), { mcpServers: { underwritten: server } });
  }
  assert.deepEqual(JSON.parse(await entry("vscode")).mcpServers.underwritten, { type: "stdio", ...server });
  assert.deepEqual(JSON.parse(await entry("opencode")).mcp.underwritten.command, [server.command, ...server.args]);
  assert.equal(
    await entry("codex"),
    `[mcp_servers.underwritten]\ncommand = ${JSON.stringify(server.command)}\nargs = ${JSON.stringify(server.args)}\n`,
  );
  const nudge = await run([NUDGE_BIN, "config", "cursor", "--workspace-root", "src"]);
  assert.deepEqual(JSON.parse(nudge.stdout).mcpServers["nudge-ui"].args, [
    NUDGE_BIN,
    "--workspace-root",
    join(ROOT, "src"),
  ]);
  assert.match(nudge.stderr, /\.cursor\/mcp\.json/);
});

test("config prints the host's own command, where that does the same as the entry", async () => {
  const command = async (bin, ...words) => /^ {2}(.*)$/m.exec((await run([bin, "config", ...words])).stderr)?.[1];
  assert.match(
    await command(BIN, "claude-code"),
    /^claude mcp add --scope user underwritten -- .*underwritten-mcp\.js/,
  );
  assert.match(await command(BIN, "opencode", "--port", "7"), /^opencode mcp add underwritten -- .* --port=7$/);
  assert.match(await command(NUDGE_BIN, "gemini"), /^gemini mcp add --timeout 86400000 nudge-ui .* -- .*cli\.mjs/);
  assert.deepEqual([await command(BIN, "cursor"), await command(NUDGE_BIN, "codex")], [undefined, undefined]);
});

test("config knows what keeps an entry from working", async () => {
  assert.equal(JSON.parse((await run([NUDGE_BIN, "config", "gemini"])).stdout).mcpServers["nudge-ui"].timeout, 864e5);
  assert.match((await run([NUDGE_BIN, "config", "codex"])).stderr, /trust the project/);
  const LOCALAPPDATA = createTempDirectory();
  mkdirSync(join(LOCALAPPDATA, "Packages", "Claude_abc"), { recursive: true });
  const { stderr } = await run([BIN, "config", "claude-desktop"], { env: { LOCALAPPDATA } });
  assert.match(stderr, /Claude_abc.LocalCache.Roaming.Claude.claude_desktop_config\.json/);
});

test("config lists the hosts when it is given none of them", async () => {
  for (const bin of [BIN, NUDGE_BIN]) {
    for (const words of [["config"], ["config", "nope"]]) {
      const { code, stderr } = await run([bin, ...words]);
      assert.deepEqual([code, /claude-code, .*, kiro/.test(stderr)], [bin === BIN ? 2 : 1, true], stderr);
    }
  }
});

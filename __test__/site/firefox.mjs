// The main job in Firefox. No userscript manager is installed, so the userscript is injected as one would.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { writeExtension } from "../support/extension.mjs";
import { launchFirefox } from "../support/firefox.mjs";
import { BIN, createPrivateBridge, replace, startAgent, waitUntil } from "../support/harness.mjs";
import { readPrivateStorage, writePrivateStorage } from "../support/private-storage.mjs";
import { UNTIDY } from "./extension-cases.mjs";
import { placeCaret } from "./website.mjs";

export async function runFirefoxJob(t, executablePath, url) {
  const { flags, runtimeDir } = await createPrivateBridge();
  writeExtension([process.execPath, BIN], [...flags, "--allow-origin", new URL(url).origin]);
  const script = readFileSync(join(runtimeDir, "extension/underwritten-mcp.user.js"), "utf8");
  const page = await launchFirefox(t, executablePath);
  const functionDeclaration = `() => addEventListener("DOMContentLoaded", () => {\n${script}})`;
  await page.send("script.addPreloadScript", { functionDeclaration });
  await page.goto(url);
  const { call } = await startAgent(t, flags);

  await writePrivateStorage(page, { "a.md": UNTIDY, "b.md": "[a](a.md)\n" });
  await waitUntil(() => call("open_file", { path: "a.md" }).catch(() => false), 5);
  await waitUntil(() => page.evaluate(placeCaret, "word").then((isPlaced) => sleep(200, isPlaced)), 20);
  const keys = "abcdefghij".repeat(5);
  const typing = page.type(keys, 40);
  for (const [from, to] of [
    ["teh", "the"],
    ["Ada", "Eve"],
    ["let x", "let y"],
    ["# A", "# B\n\nNew."],
  ])
    await sleep(300).then(() => call("apply_markdown_edits", replace(from, to)));
  await typing;
  const edited = UNTIDY.replace("teh", "the")
    .replace("Ada", "Eve")
    .replace("let x", "let y")
    .replace("# A", "# B\n\nNew.");
  assert.equal((await call("get_current_document")).markdown, edited.replace("word", `word${keys}`));

  for (let count = 0; count < 5; count++) await page.pressWithControl("z");
  await call("move_path", { sourcePath: "a.md", destinationPath: "d/c.md" });
  await page.goto(url);
  await waitUntil(() => call("get_current_document").catch(() => false), 5);
  await call("save_document");
  assert.deepEqual(await readPrivateStorage(page), { "d/c.md": edited, "b.md": "[a](d/c.md)\n" });
}

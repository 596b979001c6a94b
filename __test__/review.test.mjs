// The review page in Chromium, served by the installed package.
import assert from "node:assert/strict";
import fs from "node:fs";
import { request } from "node:http";
import { join } from "node:path";

import { browserTest } from "./support/browser.mjs";
import { readDirectory, writeDirectory } from "./support/disk-files.mjs";
import {
  append,
  openTab,
  createPrivateBridge,
  replace,
  createTempDirectory,
  startAgent,
  startNode,
  waitUntil,
} from "./support/harness.mjs";
import { install } from "./support/installed.mjs";

const BIN = join(install().app, "node_modules/underwritten-mcp/dist/bin/underwritten-mcp.js");
const MARKUP = '<img src="http://127.0.0.1:9/x" onerror="document.title = 1">';
const FILES = { "a.md": `teh one ${MARKUP}\n\nteh two\n`, "b.md": "teh three [a](a.md)\n" };
const fixAll = { glob: "**", ...replace("teh", "the", { all: true }) };

async function startReview(t, flags) {
  const { child } = startNode(t, [BIN, "review", "--no-open", ...flags]);
  return new Promise((resolve) => child.stdout.once("data", (line) => resolve(String(line).trim())));
}

/** An agent and the review command on one directory. */
async function startFixture(t, context, files = FILES) {
  const root = createTempDirectory();
  writeDirectory(root, files);
  const flags = [...(await createPrivateBridge()).flags, "--folder", root];
  const { call } = await startAgent(t, flags, BIN);
  const page = await context.newPage();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (sent) => new URL(sent.url()).port === "9" && problems.push(sent.url()));
  t.after(() => assert.deepEqual(problems, []));
  const waitForFile = (path, text) => waitUntil(() => readDirectory(root)[path] === text);
  return { root, flags, call, page, waitForFile, url: await startReview(t, flags) };
}

const getButton = (page, name) => page.getByRole("button", { name, exact: true });

browserTest("a hunk, a file and a change are each reverted and restored by one click", async (t, context) => {
  const { call, page, url, root, waitForFile } = await startFixture(t, context);
  await page.goto(url);
  await page.getByText("No changes yet").waitFor();
  await call("apply_markdown_edits", fixAll);
  const fixed = readDirectory(root);
  await page.getByText(`one ${MARKUP}`).waitFor();
  assert.deepEqual(await page.locator("del, ins").allTextContents(), ["teh", "the", "teh", "the", "teh", "the"]);
  assert.equal(new URL(page.url()).hash, "");

  for (const [name, text] of [
    [": hunk 2 of a.md", fixed["a.md"].replace("the two", "teh two")],
    [" file: a.md", FILES["a.md"]],
    [" change: Edited a.md and b.md", FILES["a.md"]],
  ]) {
    await getButton(page, `Revert${name}`).click();
    await waitForFile("a.md", text);
    await page
      .getByText(name.includes("change") ? "Reverted" : "Partly reverted", { exact: true })
      .first()
      .waitFor();
    await getButton(page, `Restore${name}`).click();
    await getButton(page, `Restore${name}`).waitFor({ state: "detached" });
    assert.deepEqual(readDirectory(root), fixed);
  }
});

browserTest("the keyboard alone reverts and restores, at phone width", async (t, context) => {
  const { call, page, url, waitForFile } = await startFixture(t, context);
  await call("apply_markdown_edits", { path: "b.md", ...replace("teh", "the") });
  await page.setViewportSize({ width: 360, height: 640 });
  await page.goto(url);
  await page.locator("ins").waitFor();
  for (const key of "jjjr") await page.keyboard.press(key);
  await waitForFile("b.md", FILES["b.md"]);
  await getButton(page, "Restore: hunk 1 of b.md").and(page.locator(":focus")).waitFor();
  await page.keyboard.press("r");
  await waitForFile("b.md", FILES["b.md"].replace("teh", "the"));
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

browserTest("a revert that conflicts with later typing in a tab says so, and changes nothing", async (t, context) => {
  const { port, flags } = await createPrivateBridge({ typingPause: 1000 });
  const { call } = await startAgent(t, flags, BIN);
  const { editor } = openTab(t, port, { text: "teh one\n\nteh two\n" });
  await call("apply_markdown_edits", replace("teh", "the", { all: true }));
  editor.type((text) => text.replace("the one", "thy one"));
  const page = await context.newPage();
  await page.goto(await startReview(t, flags));
  await page.getByRole("button", { name: "Revert: hunk 1" }).click();
  await page.getByText(/^Nothing was changed: the same words in .* have been changed since\.$/).waitFor();
  await page.getByRole("button", { name: "Revert: hunk 2" }).click();
  await waitUntil(() => editor.text === "thy one\n\nteh two\n");
});

browserTest("it describes moves and broken links, filters by file, and marks what is new", async (t, context) => {
  const { call, page, url, flags } = await startFixture(t, context);
  await call("move_path", { sourcePath: "a.md", destinationPath: "c.md" });
  await call("delete_path", { path: "c.md" });
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await page.goto(url);
  await page.getByText("c.md in b.md, line 1: its file is missing").waitFor();
  await page.getByRole("button", { name: "Moved a.md to c.md, and more", expanded: false }).click();
  await page.getByRole("heading", { name: "a.md moved to c.md" }).waitFor();
  assert.equal(await page.getByRole("button", { name: /^Revert/ }).count(), 3);
  await getButton(page, "b.md").click();
  await waitUntil(async () => (await page.locator("article").count()) === 1);
  assert.equal(await page.locator("section").count(), 1);

  await page.goto("about:blank");
  await call("apply_markdown_edits", { path: "b.md", ...append("three", "!") });
  await page.goto(await startReview(t, flags));
  await page.locator("ins").waitFor();
  assert.deepEqual([await page.locator("article").count(), await page.locator(".new").count()], [3, 1]);
});

browserTest("a change of many files is paged", async (t, context) => {
  const files = Object.fromEntries(Array.from({ length: 600 }, (_, index) => [`${index}.md`, "teh"]));
  const { call, page, url } = await startFixture(t, context, files);
  await call("apply_markdown_edits", fixAll);
  await page.goto(url);
  await page.getByRole("heading", { name: "Edited 600 files" }).waitFor();
  const firstCount = await page.locator("section").count();
  await getButton(page, "Show more").click();
  await waitUntil(async () => (await page.locator("section").count()) > firstCount);
  assert.ok(firstCount > 0 && firstCount < 300);
});

browserTest("without the key nothing is read, and with it only the history's tools run", async (t, context) => {
  const { call, page, url, root } = await startFixture(t, context);
  await call("apply_markdown_edits", fixAll);
  const { origin, hash } = new URL(url);
  const response = await page.goto(origin);
  await page.getByText("This page lacks the key").waitFor();
  assert.match(response.headers()["content-security-policy"], /^default-src 'none'; script-src 'self';/);

  const post = (tool, headers) =>
    new Promise((resolve) => {
      const sent = request(`${origin}/call`, { method: "POST", headers }, ({ statusCode }) => resolve(statusCode));
      sent.end(JSON.stringify({ tool, arguments: { path: "a.md" } }));
    });
  const authorization = `Bearer ${hash.slice(1)}`;
  assert.equal(await post("history", { authorization }), 200);
  assert.equal(await post("history", { authorization: `Bearer ${"0".repeat(64)}` }), 401);
  assert.notEqual(await post("history", { authorization, host: "example.test" }), 200);
  assert.notEqual(await post("delete_path", { authorization }), 200);
  assert.ok(fs.existsSync(join(root, "a.md")));
});

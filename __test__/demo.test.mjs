// The demo page as a user meets it.
import assert from "node:assert/strict";
import { exec } from "node:child_process";
import { promisify } from "node:util";

import { browserTest } from "./support/browser.mjs";
import { waitForConnection, PREFIX, select, startDemo, readStored, readText } from "./support/demo.mjs";
import { replace, waitUntil } from "./support/harness.mjs";
import { IS_WINDOWS } from "./support/test.mjs";

const SAVE = "ControlOrMeta+s";

async function runSuggestion(page, pattern) {
  const line = await page.locator("#command", { hasText: pattern }).textContent();
  await promisify(exec)(line, { shell: IS_WINDOWS ? "powershell" : "sh" });
}

browserTest("the commands that the page suggests work, also after an agent's edit", async (t, context) => {
  const { call, page, text } = await startDemo(t, context);
  await runSuggestion(page, "document edit");
  assert.match(await text(), /in the logbook/);
  await runSuggestion(page, " undo ");
  assert.match(await text(), /in teh logbook/);

  page.once("dialog", (dialog) => dialog.accept());
  await page.click("#reset");
  await call("apply_markdown_edits", replace("# Welcome", "# Hello"));
  await runSuggestion(page, " undo ");
  assert.match(await text(), /^# Welcome/);
});

browserTest("a workspace of version 1 opens unchanged, and shows its empty folders", async (t, context) => {
  const stored = { "": "", "empty/": "", "é/": "", "é/a.md": "a\r\nb\rc\n\ud83d", "notes/": "", "../up.md": "up" };
  await context.addInitScript(
    ([prefix, all]) => Object.entries(JSON.parse(all)).forEach(([key, text]) => (localStorage[prefix + key] ??= text)),
    [PREFIX, JSON.stringify(stored)],
  );
  const { page, text } = await startDemo(t, context);
  assert.deepEqual(await page.locator("#files li").allTextContents(), ["../up.md", "empty/", "notes/", "é/a.md"]);
  await page.getByRole("button", { name: "é/a.md" }).click();
  assert.match(await text(), /^a\nb\nc\n/);
  await page.keyboard.press(SAVE);
  assert.deepEqual(await readStored(page), stored);
});

browserTest("a second tab follows a save, or offers a choice if it has work of its own", async (t, context) => {
  const { page, openPage } = await startDemo(t, context);
  const other = await openPage();
  const type = (tab, keys) => select(tab, "# Welcome", true).then(() => tab.keyboard.type(keys));
  const heading = async (tab) => (await readText(tab)).split("\n")[0];
  await type(page, "1").then(() => page.keyboard.press(SAVE));
  await waitUntil(async () => (await heading(other)) === "# Welcome1");
  for (const [choice, expected] of [
    ["Save mine over it", "# Welcomeb1"],
    ["Load that version", "# Welcomeab1"],
  ]) {
    await type(other, "b");
    await type(page, "a").then(() => page.keyboard.press(SAVE));
    await other.getByRole("button", { name: choice }).click();
    await waitUntil(async () => (await heading(page)) === expected && (await heading(other)) === expected);
    assert.deepEqual([await other.isVisible("#conflict"), await other.isVisible("#dirty")], [false, false]);
  }
});

browserTest("Save as refuses what is no file name", async (t, context) => {
  const { page } = await startDemo(t, context);
  const before = await readStored(page);
  async function saveAs(name) {
    page.once("dialog", (dialog) => dialog.accept(name));
    await page.click("#save-as");
    return page.textContent("#problem");
  }
  for (const name of ["notes/", "../up.md", "/a.md", "a//b.md", " ", "C:\\a.md", "welcome.md/a.md"])
    assert.match(await saveAs(name), /not a file name|is a file/, name);
  assert.deepEqual(await readStored(page), before);
  assert.deepEqual([await saveAs(" new\\draft "), await page.textContent("#name")], ["", "new/draft.md"]);
});

browserTest("a move in full storage happens whole, or leaves nothing", async (t, context) => {
  const { call, page } = await startDemo(t, context);
  await page.evaluate((key) => {
    let filler = "";
    for (let size = 2 ** 23; size >= 16; size /= 2) {
      try {
        localStorage.setItem(key, filler + "x".repeat(size));
        filler += "x".repeat(size);
      } catch {
        // Half as much may fit.
      }
    }
  }, `${PREFIX}notes/z.txt`);
  const keys = async () => Object.keys(await readStored(page)).toSorted();
  const before = await keys();
  const move = (destinationPath) => call("move_path", { sourcePath: "notes", destinationPath, updateLinks: false });
  await assert.rejects(move("n".repeat(15)), { message: /storage.* is full/ });
  assert.deepEqual(await keys(), before);
  await move("other");
  assert.deepEqual(
    await keys(),
    before.map((key) => key.replace("notes", "other")),
  );
});

browserTest("a reload keeps the file, unsaved typing and the caret", async (t, context) => {
  const { page, text } = await startDemo(t, context);
  page.on("dialog", (dialog) => dialog.accept());
  await page.getByRole("button", { name: "notes/ideas.md" }).click();
  await select(page, "# Ideas", true);
  await page.keyboard.type(" for");
  await page.reload();
  await waitForConnection(page);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" later");
  assert.match(await text(), /^# Ideas for later\n/);
  assert.deepEqual([await page.textContent("#name"), await page.isVisible("#dirty")], ["notes/ideas.md", true]);
});

browserTest("a click is not lost to an agent's read, and a long name does not widen the page", async (t, context) => {
  const { call, page } = await startDemo(t, context);
  await page.getByRole("button", { name: "notes/ideas.md" }).hover();
  await page.mouse.down();
  await call("read_file", { path: "notes/characters.md" });
  await page.locator("#log li", { hasText: "Read notes/characters.md" }).waitFor();
  await page.mouse.up();
  assert.equal(await page.textContent("#name"), "notes/ideas.md");

  await call("create_file", { path: "w".repeat(200), openAfterCreate: true });
  await page.locator("#name", { hasText: "www" }).waitFor();
  for (const width of [1280, 360]) {
    await page.setViewportSize({ width, height: 700 });
    const { x, width: own } = await page.locator("#save").boundingBox();
    assert.deepEqual(
      [await page.evaluate(() => document.documentElement.scrollWidth), x + own <= width],
      [width, true],
    );
  }
});

browserTest("a second tab follows a move, and a deletion that is undone, with its typing", async (t, context) => {
  const { call, page, openPage } = await startDemo(t, context);
  const other = await openPage();
  const sessionId = /--session-id (\S+)/.exec(await page.textContent("#command"))[1];
  const expectName = (name) => waitUntil(async () => (await other.textContent("#name")) === name);

  await call("move_path", { sourcePath: "welcome.md", destinationPath: "notes/hello.md", sessionId });
  await expectName("notes/hello.md");
  assert.equal(await other.isVisible("#dirty"), false);
  await select(other, "# Welcome", true);
  await other.keyboard.type(" home");
  await call("move_path", { sourcePath: "notes", destinationPath: "old", sessionId });
  await expectName("old/hello.md");
  await call("delete_path", { path: "old/hello.md", force: true, sessionId });
  await expectName("Untitled");
  await call("undo", { sessionId });
  await expectName("old/hello.md");

  await other.keyboard.press(SAVE);
  assert.match((await readStored(other))["old/hello.md"], /^# Welcome home\n/);
  assert.equal(await other.isVisible("#conflict"), false);
});

browserTest("the log has one line for each call", async (t, context) => {
  const { call, page } = await startDemo(t, context);
  await call("create_file", { path: "a/b.md", content: "[x](../welcome.md)" });
  await call("move_path", { sourcePath: "a/b.md", destinationPath: "c.md", dryRun: true });
  await call("move_path", { sourcePath: "a/b.md", destinationPath: "c.md" });
  await assert.rejects(call("read_file", { path: "a/b.md" }));
  await runSuggestion(page, "document edit");
  await runSuggestion(page, " undo ");
  await page.locator("#log li", { hasText: "Undid" }).waitFor();
  assert.deepEqual(await page.$$eval("#log li", (lines) => lines.map((line) => line.lastChild.data).toReversed()), [
    "Wrote a/b.md",
    "Previewed move_path",
    "Moved to c.md",
    "Called read_file, which failed",
    "Edited welcome.md",
    "Undid a change",
  ]);
});

browserTest("Ctrl+Z after a reset changes nothing, in either tab", async (t, context) => {
  const { page, openPage, text } = await startDemo(t, context);
  const sample = await text();
  const tabs = [page, await openPage()];
  for (const [index, word] of ["keeper", "logbook"].entries()) {
    await select(tabs[index], word);
    await tabs[index].keyboard.press("Backspace");
    await tabs[index].keyboard.press(SAVE);
    await waitUntil(async () => !(await readText(tabs[1 - index])).includes(word));
  }
  page.once("dialog", (dialog) => dialog.accept());
  await page.click("#reset");
  await waitUntil(async () => (await readText(tabs[1])) === sample);
  for (const tab of tabs) {
    await select(tab, "# Welcome", true);
    await tab.keyboard.press("ControlOrMeta+z");
    assert.equal(await readText(tab), sample);
  }
});

browserTest("a reload keeps typing at both ends of 2.8 MB, and shows a save by another tab", async (t, context) => {
  const content = `start\n${"A line of the manuscript.\n".repeat(108_000)}end`;
  const { call, page, text } = await startDemo(t, context);
  page.on("dialog", (dialog) => dialog.accept());
  await call("create_file", { path: "large.md", content, openAfterCreate: true });
  for (const word of ["start", "end"]) await select(page, word, true).then(() => page.keyboard.type("!"));
  const expected = `${content.replace("start", "start!")}!`;
  for (const isContested of [false, true]) {
    await page.reload();
    await waitForConnection(page);
    assert.ok((await text()) === expected, "the typing is kept");
    assert.deepEqual([await page.isVisible("#dirty"), await page.isVisible("#conflict")], [true, isContested]);
    await page.evaluate((key) => (localStorage[key] = "other"), `${PREFIX}large.md`);
  }
});

browserTest("the guide goes on after a reload", async (t, context) => {
  const { page, text } = await startDemo(t, context);
  page.on("dialog", (dialog) => dialog.accept());
  await runSuggestion(page, "document edit");
  await page.reload();
  await waitForConnection(page);
  await runSuggestion(page, " undo ");
  assert.match(await text(), /in teh logbook/);
  await page.locator("#command", { hasText: "config claude-code" }).waitFor();
});

browserTest("a deep file's name shows whole, in the list and above the text", async (t, context) => {
  const { call, page } = await startDemo(t, context);
  await call("create_file", { path: "novel/manuscript/part-one/chapter-one.md", openAfterCreate: true });
  await page.locator("#name", { hasText: "chapter-one.md" }).waitFor();
  for (const width of [1280, 390]) {
    await page.setViewportSize({ width, height: 700 });
    const areWhole = await page.locator(".file-name", { hasText: "chapter-one.md" }).evaluateAll((names) =>
      names.map((name) => {
        const isInside = name.getBoundingClientRect().right <= name.parentElement.getBoundingClientRect().right + 1;
        return isInside && name.scrollWidth <= name.clientWidth;
      }),
    );
    assert.deepEqual(areWhole, [true, true], `at ${width} px`);
  }
});

browserTest("the view stays when lines are inserted or deleted above it", async (t, context) => {
  const { call, page } = await startDemo(t, context);
  const createLines = (count, name) =>
    Array.from({ length: count }, (_, index) => `${name} ${index}.${" word".repeat((index * 37) % 90)}\n\n`).join("");
  await call("create_file", { path: "long.md", content: createLines(400, "Old"), openAfterCreate: true });
  async function measureTop(text) {
    await page.evaluate(() => new Promise((resolve) => setTimeout(() => requestAnimationFrame(resolve), 100)));
    return (await page.locator(".cm-line", { hasText: text }).boundingBox({ timeout: 2000 })).y;
  }
  for (const index of [8, 40, 300]) {
    await select(page, `Old ${index}.`, true);
    const expected = await measureTop(`Old ${index}.`);
    for (const [from, to] of [
      ["Old 1.", `${createLines(40, "New")}Old 1.`],
      [createLines(40, "New"), ""],
    ]) {
      await call("apply_markdown_edits", replace(from, to));
      const top = await measureTop(`Old ${index}.`);
      assert.ok(Math.abs(top - expected) <= 2, `line ${index} moved from ${expected} to ${top}`);
    }
  }
});

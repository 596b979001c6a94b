// The main jobs of the demo, the prompt box and the review page, in the Firefox on PATH.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { PREFIX, select, serveDemo, readText } from "../support/demo.mjs";
import { createDirectory } from "../support/directory.mjs";
import { readDirectory } from "../support/disk-files.mjs";
import { launchFirefox } from "../support/firefox.mjs";
import { BIN, createPrivateBridge, replace, startAgent, startNode, waitUntil } from "../support/harness.mjs";
import { test } from "../support/test.mjs";
import { finish, startServer } from "../support/vite-app.mjs";

const ENTER = "\uE007";

test("the demo: an agent edits while the user types, and Ctrl+Z takes back only the typing", async (t) => {
  const { flags } = await createPrivateBridge();
  const { call } = await startAgent(t, flags);
  const page = await launchFirefox(t, "firefox");
  await page.goto(await serveDemo(t, flags));
  await waitUntil(() => page.evaluate(() => document.querySelector("#status").dataset.state === "connected"));
  const edited = (await readText(page)).replace("teh", "the");
  await select(page, "# Welcome", true);

  const keys = "abcdefghij".repeat(3);
  const typing = page.type(keys, 30);
  await sleep(300).then(() => call("apply_markdown_edits", replace("teh", "the")));
  await typing;
  assert.equal((await call("get_current_document")).markdown, edited.replace("Welcome", `Welcome${keys}`));
  for (let count = 0; count < 5; count++) await page.pressWithControl("z");
  await call("save_document");
  assert.equal(await page.evaluate((key) => localStorage[key], `${PREFIX}welcome.md`), edited);
});

test("the prompt box: a prompt with a picked element reaches the agent, and its result shows", async (t) => {
  const { url, newAgent } = await startServer(t, { "index.html": '<!doctype html><button id="pay">Pay</button>' });
  const [{ call }, page] = [await newAgent(), await launchFirefox(t, "firefox")];
  await page.goto(url);
  const readBox = () => page.evaluate(() => document.querySelector("underwritten-prompt-box")?.shadowRoot.textContent);
  await waitUntil(async () => (await readBox())?.includes("No agent is listening"));

  await page.click("#pick", "underwritten-prompt-box");
  await page.click("#pay");
  await page.click("#prompt", "underwritten-prompt-box");
  await page.type(`Make it blue${ENTER}`, 0);
  const request = await call("nudge_listen");
  assert.deepEqual([request.prompt, request.pageContext.element.selector], ["Make it blue", "#pay"]);
  await finish(call, request, { summary: "Now it is blue" });
  await waitUntil(async () => (await readBox()).includes("Now it is blue"));
});

test("the review page: a change shows, and a click reverts it", async (t) => {
  const root = createDirectory({ "a.md": "teh end\n" });
  const flags = [...(await createPrivateBridge()).flags, "--folder", root];
  await (await startAgent(t, flags)).call("apply_markdown_edits", { path: "a.md", ...replace("teh", "the") });
  const page = await launchFirefox(t, "firefox");
  await page.goto((await startNode(t, [BIN, "review", "--no-open", ...flags]).nextLine()).split(" ").at(-1));
  await waitUntil(() => page.evaluate(() => document.querySelector("ins")?.textContent === "the"));
  await page.click(".hunk button");
  await waitUntil(() => readDirectory(root)["a.md"] === "teh end\n");
});

// An agent's edits beside a user's caret, selection, scroll position, composition and undo, on today's website.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, replace } from "../support/harness.mjs";

/** Where the user types, after `here`. Each has a counter on both sides of that. */
const LOCATIONS = {
  "a paragraph": "a0. here b0.\n",
  "a cell": "| a0. | x |\n|:---|---:|\n| a0. here b0. | y |\n| z   | b0. |\n",
  "a code block": "```js\na0.\na0. here b0.\nb0.\n```\n",
};
const surround = (block) => `# Top a0.\n\n\`\`\`sh\nls\n\`\`\`\n\n${block}\nEnd b0.\n`;
const readText = async ({ call }) => (await call("get_current_document", { pageSize: 100_000 })).markdown;

async function openDocument(start, text, view) {
  const world = await start({ files: { "a.md": text } });
  await world.call("open_file", { path: "a.md" });
  await world.user.view(view);
  return world;
}

function inEachLocation(name, body, isIncluded = () => true) {
  const cases = Object.entries(LOCATIONS).map(([location, block]) => [`${location}`, surround(block), "write"]);
  cases.push(["the Raw view", surround(LOCATIONS["a cell"]), "raw"]);
  cases.push(["a CRLF file", surround(LOCATIONS["a paragraph"]).replaceAll("\n", "\r\n"), "write"]);
  return Object.fromEntries(
    cases
      .filter(([location]) => isIncluded(location))
      .map(([location, text, view]) => [
        `${name}, in ${location}`,
        async (start) => body(await openDocument(start, text, view), text, view),
      ]),
  );
}

function inEachView(name, text, body) {
  const run = (view) => async (start) => body(await openDocument(start, text, view), view);
  return { [`${name}, in the Write view`]: run("write"), [`${name}, in the Raw view`]: run("raw") };
}

const countUp = (from) => ({
  edits: ["a", "b"].flatMap((side) => replace(`${side}${from}.`, `${side}${from + 1}.`, { all: true }).edits),
});
const withCount = (text, count) => text.replaceAll(/\b([ab])0\./g, `$1${count}.`);
const LONG_TEXT = `Top.\n\n${Array.from({ length: 120 }, (_, index) => `Line ${index}.\n\n`).join("")}`;

export const TYPING_CASES = {
  ...inEachLocation("a typist at 25 keys a second meets 500 edits", async (world, text) => {
    const { call, user, stored } = world;
    await user.type("here", "!");
    let keys = "!";
    const edits = new AbortController();
    async function type() {
      const startedAt = performance.now();
      const presses = [];
      // Keys are sent on time, whether or not the page has handled the last one.
      while (!edits.signal.aborted) {
        keys += "qwertyuiop"[keys.length % 10];
        presses.push(user.page.keyboard.down(keys.at(-1)), user.page.keyboard.up(keys.at(-1)));
        await sleep(startedAt + 40 * keys.length - performance.now());
      }
      await Promise.all(presses);
    }
    const typing = type();
    try {
      for (let count = 0; count < 500; count++) await call("apply_markdown_edits", countUp(count));
    } finally {
      edits.abort();
      await typing;
    }
    await call("save_document");
    assert.equal((await stored())["a.md"], withCount(text, 500).replace("here", `here${keys}`));
  }),

  ...inEachLocation("Ctrl+Z takes back only the user's typing, and redo returns it", async (world, text) => {
    const { call, user } = world;
    await user.type("here", "one");
    await call("apply_markdown_edits", countUp(0));
    await user.page.keyboard.type("two");
    await call("apply_markdown_edits", { edits: [{ type: "prepend", newText: "New.\n\n" }] });
    const expected = withCount(`New.${text.includes("\r") ? "\r\n\r\n" : "\n\n"}${text}`, 1);
    for (let count = 0; count < 8; count++) await user.page.keyboard.press("Control+z");
    assert.equal(await readText(world), expected);
    for (let count = 0; count < 8; count++) await user.page.keyboard.press("Control+Shift+z");
    await user.page.keyboard.type("3");
    assert.equal(await readText(world), expected.replace("here", "hereonetwo3"));
  }),

  ...inEachLocation("the selection is reported in true-text lines, and stays", async (world, text) => {
    const { call, user } = world;
    await user.type("here", "s");
    for (let count = 0; count < 5; count++) await user.page.keyboard.press("Shift+ArrowLeft");
    await call("apply_markdown_edits", countUp(0));
    await call("apply_markdown_edits", replace("ls", "ls\npwd"));
    const line = text.slice(0, text.indexOf("here")).split("\n").length + 1;
    assert.deepEqual((await call("get_current_document")).selection, { text: "heres", startLine: line, endLine: line });
    await user.page.keyboard.type("X");
    assert.match(await readText(world), /a1\. X b1\./);
  }),

  ...inEachLocation(
    "composing text survives edits beside it and elsewhere",
    async (world, text) => {
      const { call, user } = world;
      await user.type("here", "!");
      const session = await user.page.context().newCDPSession(user.page);
      const compose = (part) =>
        session.send("Input.imeSetComposition", { text: part, selectionStart: part.length, selectionEnd: part.length });
      await compose("に");
      const edits = call("apply_markdown_edits", replace("Top", "Head")).then(() =>
        call("apply_markdown_edits", countUp(0)),
      );
      await sleep(1500);
      await compose("にほ");
      await session.send("Input.insertText", { text: "日本" });
      await edits;
      await user.page.keyboard.type("?");
      assert.equal(await readText(world), withCount(text, 1).replace("Top", "Head").replace("here", "here!日本?"));
    },
    // In a paragraph, the website loses composing text by itself.
    (location) => !/paragraph|CRLF/.test(location),
  ),

  async "a row that is added above the focused cell leaves the caret in its cell"(start) {
    const world = await openDocument(start, "| h |\n|---|\n| here |\n", "write");
    await world.user.type("here", "1");
    await world.call("apply_markdown_edits", append("|---|", "\n| new |"));
    await world.user.page.keyboard.type("2");
    assert.equal(await readText(world), "| h |\n|---|\n| new |\n| here12 |\n");
  },

  ...inEachView("a rewrite of the user's sentence stays whole after Ctrl+Z", "Notes:\n", async (world) => {
    await world.user.type("Notes:", " The wind hit the house all night.");
    const rewrite = "Storms battered the tower until dawn.";
    await world.call("apply_markdown_edits", replace("The wind hit the house all night.", rewrite));
    for (let count = 0; count < 10; count++) await world.user.page.keyboard.press("Control+z");
    assert.equal(await readText(world), `Notes:${rewrite}\n`);
  }),

  ...inEachView("the visible text stays put when lines are added above it", LONG_TEXT, async ({ call, user }, view) => {
    await user.type("Top.", "!");
    await user.page.evaluate(() => scrollTo({ top: 2000, behavior: "instant" }));
    const getDistanceToEnd = () => user.page.evaluate(() => document.documentElement.scrollHeight - scrollY);
    const before = await getDistanceToEnd();
    await call("apply_markdown_edits", append("Line 3.", "\n\nOne.\n\nTwo."));
    await sleep(300);
    const shift = (await getDistanceToEnd()) - before;
    assert.ok(Math.abs(shift) <= 2, `The ${view} view moved by ${shift} pixels.`);
    const readHighlights = () => [...CSS.highlights.get("underwritten-mcp")].join("");
    assert.match(await user.page.evaluate(readHighlights), /One\.\s*Two\./);
  }),
};

// The contract's JavaScript helpers, held to their Rust twins.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { applyMarkdownTextEdits, buildMarkdownOutline, createSessionId } from "underwritten-mcp/contract";

import { openTab, createRandom, startLibrary } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const cases = JSON.parse(readFileSync(new URL("cases/markdown.json", import.meta.url), "utf8"));
const LINES = [
  "",
  "",
  "",
  "text",
  "é text",
  "# A",
  "## B ##",
  "### A",
  "#",
  "#no",
  "   # C",
  "    # code",
  "\t# tab",
  "===",
  "---",
  "-",
  "***",
  "...",
  "```",
  "```js",
  "````",
  "~~~",
  "  ```",
  "``` `",
  "- item",
  "- # A",
  "-\tx",
  "  more",
  "  # B",
  "1. one",
  "2) two",
  "   ---",
  "> quote",
  "> # A",
  ">",
  "> ```",
  "<div>",
  "<!-- a",
  "-->",
  "<pre>",
  "</pre>",
  '<img src="x">',
  "<b>x</b>",
  "| a | b |",
  "#\u00a0x",
  "[a]: b",
  "|---|---|",
  "+++",
];
const document = (random) =>
  Array.from({ length: 1 + random(10) }, () => random(LINES)).join(random(["\n", "\n", "\r\n"]));

/** Asks the Rust core about many files at once. */
async function withFiles(t, texts) {
  const { port, service } = await startLibrary(t);
  const { editor } = openTab(t, port, {
    tickMs: 1,
    files: Object.fromEntries(texts.map((text, index) => [`${index}.md`, text])),
  });
  return {
    files: editor.files,
    call: (name, index, values) => service.callTool(name, { path: `${index}.md`, ...values }, { waitMs: 10_000 }),
  };
}

test("the shared table of cases", () => {
  for (const { name, text, edits, result, error } of cases.edits) {
    if (error) assert.throws(() => applyMarkdownTextEdits(text, edits), new RegExp(error), name);
    else assert.equal(applyMarkdownTextEdits(text, edits), result, name);
  }
  for (const { name, text, outline } of cases.outlines) {
    assert.deepEqual(buildMarkdownOutline(text).map(Object.values), outline, name);
  }
  assert.notEqual(createSessionId(), createSessionId());
});

test("outlines agree on random documents", async (t) => {
  const random = createRandom(Number(process.env.SEED ?? 3));
  const texts = Array.from({ length: 1000 }, () => document(random));
  const { call } = await withFiles(t, texts);
  const results = await Promise.all(texts.map((_, index) => call("read_file", index, { outlineOnly: true })));
  texts.forEach((text, index) => {
    const outline = results[index].outline.map(({ depth, line, text: title }) => ({ depth, line, text: title }));
    assert.deepEqual(buildMarkdownOutline(text), outline, JSON.stringify(text));
  });
});

test("edits agree on random documents", async (t) => {
  const random = createRandom(Number(process.env.SEED ?? 4));
  const texts = Array.from({ length: 250 }, () => `${document(random)}${random(["\n", "\r\n"])}${document(random)}`);
  const { call, files } = await withFiles(t, texts);
  let applied = 0;
  for (const [index, text] of texts.entries()) {
    const start = random(text.length);
    const anchor = text.slice(start, start + 1 + random(8)).replaceAll("\r", random(["", "\r"]));
    const section = random(["A", "# A", "B", "A > B", "C"]);
    const target = random([
      { text: anchor },
      { text: anchor, all: true },
      { text: anchor, occurrence: 1 + random(2) },
      { section },
      { section, occurrence: 1 },
      { section, text: "\n", all: true },
    ]);
    const edits = [
      {
        type: random(["replace", "insert_before", "insert_after", "delete"]),
        target,
        newText: random(["", "x", "- z\n", "# N\n\n", "<p>", "| c | d |", "x\ny", "\nx\n", "x\r\ny"]),
      },
    ];
    const accepted = await call("apply_markdown_edits", index, { edits }).then(
      () => true,
      () => false,
    );
    if (accepted)
      assert.equal(applyMarkdownTextEdits(text, edits), files.get(`${index}.md`), JSON.stringify({ text, edits }));
    else assert.throws(() => applyMarkdownTextEdits(text, edits), undefined, JSON.stringify({ text, edits }));
    applied += Number(accepted);
  }
  assert.ok(applied > 80, `only ${applied} edits applied`);
});

// Seeded properties of the extension's document model and undo stack, which need no browser.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { bundleModule } from "./support/bundle.mjs";
import { ROOT, createTempDirectory, createRandom } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

async function importSource(path) {
  const file = join(createTempDirectory(), "bundle.mjs");
  writeFileSync(file, await bundleModule(join(ROOT, "src/js/extension", path)));
  return import(pathToFileURL(file));
}

const { listBlocks, listFields, toMarkdown, toModel, updateBlocks } = await importSource("site/model.ts");
const { applyChangeSet, createChangeSet, UndoStack } = await importSource("undo-stack.ts");
const PIECES = ["word", " ", "\n", "\n\n", "\n```js\nx\n```\n", "\n| a | b |\n| --- | --- |\n", "| c | d |\n", "```"];

test("an edit gives exactly its text, and blocks outside it keep their nodes", () => {
  const random = createRandom(24);
  let widgetCount = 0;
  for (let round = 0; round < 200; round++) {
    let blocks = listBlocks({ value: [], tables: [], codeBlocks: [] });
    for (let step = 0; step < 20; step++) {
      const text = toMarkdown(blocks);
      const from = random(text.length + 1);
      const change = { from, to: Math.min(text.length, from + random([0, 0, 1, 9])), insert: random(PIECES) };
      const changes = createChangeSet(change, text.length);
      const expected = applyChangeSet(changes, text);
      const next = updateBlocks(blocks, changes, expected, "markdown");

      // A final table or code block gets a paragraph after it.
      const needsParagraph = next.at(-1).start > expected.length;
      assert.equal(toMarkdown(listBlocks(toModel(next))), expected + (needsParagraph ? "\n" : ""));
      const nodes = new Set(next.map(({ node }) => node));
      assert.equal(nodes.size, next.length);
      const [first, second] = blocks;
      if (second?.start + second?.text.length < from && !first.text.startsWith("```")) assert.ok(nodes.has(first.node));
      for (const block of next.filter(({ table, codeBlock }) => table ?? codeBlock)) {
        const contents = listFields(block).map((field) => expected.slice(field.from, field.to));
        assert.deepEqual(contents, block.table?.data.flat() ?? [block.codeBlock.code]);
        widgetCount++;
      }
      blocks = next;
    }
  }
  assert.ok(widgetCount > 1000);
});

test("undo removes all of the user's characters and none of the agent's, and redo returns them", () => {
  const random = createRandom(25);
  for (let round = 0; round < 300; round++) {
    const stack = new UndoStack();
    let text = "";
    for (let step = 0; step < 15; step++) {
      const from = random(text.length + 1);
      const isByAgent = random(2) === 0;
      const change = isByAgent
        ? { from, to: Math.min(text.length, from + random(3)), insert: "A" }
        : { from, insert: String.fromCharCode(97 + step) };
      const changes = createChangeSet(change, text.length);
      const next = applyChangeSet(changes, text);
      if (isByAgent) stack.recordAgentEdit(changes);
      else stack.recordUserEdit(text, next);
      text = next;
    }
    const edited = text;
    const exhaust = (direction) => {
      for (let changes; (changes = stack.take(direction, text, () => true));) text = applyChangeSet(changes, text);
      return text;
    };
    assert.equal(exhaust("undo"), edited.replaceAll(/[a-z]/g, ""));
    assert.equal(exhaust("redo"), edited);
  }
});

test("undo loses no unchanged text that lies between two parts of one edit", () => {
  const stack = new UndoStack();
  stack.recordUserEdit("one teh two.", "one teh two. More");
  stack.recordUserEdit("one teh two. More", "**one teh two**. More");
  stack.recordAgentEdit(createChangeSet({ from: 6, to: 9, insert: "the" }, 21));
  const text = "**one the two**. More";
  assert.equal(
    applyChangeSet(
      stack.take("undo", text, () => true),
      text,
    ),
    "**one the two**.",
  );
});

test("undo does not restore deleted text into the middle of an agent's rewrite", () => {
  const stack = new UndoStack();
  stack.recordUserEdit("keep one two three", "keep one three");
  stack.recordAgentEdit(createChangeSet({ from: 5, to: 14, insert: "new" }, 14));
  assert.equal(
    stack.take("undo", "keep new", () => true),
    undefined,
  );
});

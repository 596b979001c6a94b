// Restructuring a book. Each job is one call, changes no other byte, and is reverted by one undo.
import assert from "node:assert/strict";

import { replace } from "../support/harness.mjs";
import { said } from "./history-cases.mjs";

const BOOK = {
  "index.md":
    "---\ndate: 01/02/2020 # first\n---\n# Index\n\n[One](./book/one.md#the-storm 'T') [[two]] `[x](book/one.md)`\n",
  "book/one.md":
    "# One\r\n\r\n```js\r\nx\r\n```\r\n\r\nSee [below](#the-storm).\r\n\r\n## The storm\r\n\r\n![](../art/a%20map.png) [Top](#one) [n][next]\r\n\r\n### Night\r\n\r\n## Calm\r\n\r\n[next]: two.md\r\n",
  "book/two.md": '# Two\n\n<a href="one.md#night">Night</a> [lost](lost.md) [calm](one.md#clam)\n',
  "art/a map.png": "not really",
};

const changed = (changes) =>
  Object.fromEntries(Object.entries(BOOK).map(([path, text]) => (changes[path] ?? ((same) => [path, same]))(text)));

/** Makes a call as a dry run, for real, and then undoes and redoes it. */
const job =
  (name, values, expected, { open } = {}) =>
  async (start) => {
    const { call, stored } = await start({ files: BOOK });
    if (open) await call("open_file", { path: open });
    const dry = await call(name, { ...values, dryRun: true });
    assert.deepEqual([await stored(), dry.changeId], [BOOK, undefined]);
    assert.equal((await call(name, values)).diff, dry.diff);
    assert.deepEqual(await stored(), expected);
    const { changeId } = await call("undo");
    assert.deepEqual(await stored(), BOOK);
    await call("undo", { changeId });
    assert.deepEqual(await stored(), expected);
    const { markdown, filePath, dirty } = await call("get_current_document");
    if (open) assert.deepEqual([markdown, dirty], [expected[filePath], false]);
  };

const withEachOpen = (name, ...parts) =>
  Object.fromEntries(
    [undefined, "book/one.md"].map((open) => [open ? `${name}, while it is open` : name, job(...parts, { open })]),
  );

export const BOOK_CASES = {
  ...withEachOpen(
    "a moved file's links, and those to it, are repaired",
    "move_path",
    { sourcePath: "book/one.md", destinationPath: "chapter 1.md" },
    changed({
      "index.md": (text) => ["index.md", text.replace("./book/one", "./chapter%201")],
      "book/one.md": (text) => ["chapter 1.md", text.replace("../art", "art").replace("two.md", "book/two.md")],
      "book/two.md": (text) => ["book/two.md", text.replaceAll("one.md", "../chapter%201.md")],
    }),
  ),

  ...withEachOpen(
    "so are a moved folder's",
    "move_path",
    { sourcePath: "book", destinationPath: "parts/first" },
    changed({
      "index.md": (text) => ["index.md", text.replace("./book/", "./parts/first/")],
      "book/one.md": (text) => ["parts/first/one.md", text.replace("../art", "../../art")],
      "book/two.md": (text) => ["parts/first/two.md", text],
    }),
  ),

  ...withEachOpen(
    "a chapter is split",
    "move_section",
    { path: "book/one.md", section: "The storm", toPath: "storm", level: 1, title: "A storm" },
    {
      ...changed({
        "index.md": (text) => ["index.md", text.replace("book/one.md#the-storm", "storm.md#a-storm")],
        "book/one.md": (text) => [
          "book/one.md",
          text.replace(/## The storm[^]*Night\r\n\r\n/, "").replace("#the-storm", "../storm.md#a-storm"),
        ],
        "book/two.md": (text) => ["book/two.md", text.replace("one.md#night", "../storm.md#night")],
      }),
      "storm.md":
        "# A storm\r\n\r\n![](art/a%20map.png) [Top](book/one.md#one) [n][next]\r\n\r\n## Night\r\n\r\n[next]: book/two.md\r\n",
    },
  ),

  "dates are rewritten in every file that has one": job(
    "apply_markdown_edits",
    {
      glob: "**/*.md",
      ...replace(String.raw`(\d\d)/(\d\d)/(\d{4})`, "$3-$2-$1", { regex: true, frontMatter: "date" }),
    },
    changed({ "index.md": (text) => ["index.md", text.replace("01/02/2020", "2020-02-01")] }),
  ),

  async "unsaved work is repaired in the editor, and stays unsaved"(start) {
    const { call, stored } = await start({ files: BOOK });
    await call("open_file", { path: "book/two.md" });
    await call("apply_markdown_edits", replace("# Two", "# Second"));
    const result = await call("move_path", { sourcePath: "book/two.md", destinationPath: "two.md" });
    assert.match(said(result), /unsaved/);
    assert.deepEqual(result.unrepaired, [
      { path: "two.md", line: 3, link: "lost.md", reason: "its file was already missing" },
    ]);
    const edited = BOOK["book/two.md"].replace("# Two", "# Second");
    assert.equal((await call("get_current_document")).markdown, edited.replaceAll("one.md", "book/one.md"));
    assert.equal((await stored())["two.md"], BOOK["book/two.md"]);
    await call("undo");
    assert.deepEqual([await stored(), (await call("get_current_document")).markdown], [BOOK, edited]);
  },

  async "sections of the open document are reordered without saving, and updateLinks opts out"(start) {
    const { call, stored } = await start({ files: { ...BOOK, "a.md": "# A\n\na\n\n# B\n\nb\n" } });
    await call("open_file", { path: "a.md" });
    assert.equal((await call("move_section", { section: "B", before: "A" })).line, 1);
    assert.equal((await call("get_current_document")).markdown, "# B\n\nb\n\n# A\n\na\n");
    await call("move_path", { sourcePath: "art", destinationPath: "pictures", updateLinks: false });
    assert.equal((await stored())["book/one.md"], BOOK["book/one.md"]);
  },

  async "links are found by where they lead, where they are, and whether they work"(start) {
    const { call } = await start({ files: BOOK });
    const find = async (values) =>
      (await call("find_links", values)).links.map(({ path, link, missing }) => [path, link, missing].join());
    assert.deepEqual(await find({ to: "book/one.md", section: "The storm" }), [
      "book/one.md,#the-storm,",
      "index.md,./book/one.md#the-storm,",
    ]);
    assert.deepEqual(await find({ to: "art" }), ["book/one.md,../art/a%20map.png,"]);
    assert.deepEqual(await find({ from: "index.md" }), ["index.md,./book/one.md#the-storm,", "index.md,two,"]);
    assert.deepEqual(await find({ broken: true }), ["book/two.md,lost.md,file", "book/two.md,one.md#clam,heading"]);
  },
};

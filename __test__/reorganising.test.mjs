// Lists of moves, merges, moves of lines, and edits of list items. In a file, `«old→new»` marks what must change.
import assert from "node:assert/strict";

import { testEachBackend } from "./support/backends.mjs";
import { serveDirectory } from "./support/directory.mjs";
import { readDirectory } from "./support/disk-files.mjs";
import { replace, createRandom, startSession } from "./support/harness.mjs";
import { expandMarks } from "./support/marks.mjs";
import { test } from "./support/test.mjs";

const moveAll = (...pairs) => [
  "move_path",
  { moves: pairs.map(([sourcePath, destinationPath]) => ({ sourcePath, destinationPath })) },
];
const moveText = (values) => ["move_section", { path: "a.md", toPath: "b.md", ...values }];
const editTags = (type, item, newText, selection = { glob: "*.md" }) => [
  "apply_markdown_edits",
  { ...selection, edits: [{ type, target: { frontMatter: "tags", item }, newText }] },
];
const toNotes = (...blocks) =>
  Object.fromEntries(blocks.map((block, index) => [`${index}.md`, `---\n${block}\n---\n`]));

const CASES_FOR_EACH_BACKEND = {
  "a chain of moves is one change": [
    moveAll(["1.md", "2.md"], ["2.md", "3.md"], ["3.md", "new/4.md"], ["toc.md", "toc.md"]),
    {
      "«1→2».md": "# One\n[next](«2→3».md#two)",
      "«2→3».md": "# Two\n[next](«3→new/4».md) [[«1→2»]]",
      "«3→new/4».md": "[first](«1→../2».md)",
      "toc.md": "[1](«1→2».md) [2](«2→3».md) [3](«3→new/4».md)",
    },
  ],
  "files and directories swap": [
    moveAll(["a.md", "b.md"], ["b.md", "a.md"], ["x", "y"], ["y", "x"]),
    {
      "«a→b».md": "A [b](«b→a».md) [n](«x→y»/n.md)",
      "«b→a».md": "B",
      "«x→y»/n.md": "X [a](../«a→b».md)",
      "«y→x»/n.md": "Y",
      "«y→x»/deep/m.md": "[x](../../«x→y»/n.md)",
    },
  ],
  "a merge takes links along, and renumbers footnotes": [
    moveText({ level: 2 }),
    {
      "«a.md→»": "# Ann\n\nA[^1], [r] and [self](#end).\n\n## End\n\n[r]: c.md\n\n[^1]: Of A.\n",
      "b.md":
        "# Bob\n\nB[^1] [r]\n\n[r]: https://b.test\n\n[^1]: Of B.\n" +
        "«→\n## Ann\n\nA[^2], [r][r-2] and [self](#end).\n\n### End\n\n[r-2]: c.md\n\n[^2]: Of A.\n»",
      "c.md": "[a](«a.md→b.md#ann») [e](«a→b».md#end)\n\n[[«a→b#Ann»]]",
    },
  ],
  "an item is renamed only where the front matter matches": [
    editTags("replace", "sea", "ocean", { where: { status: "draft" } }),
    {
      ...toNotes("tags: [sea-life, «sea→ocean», deep/sea]\nstatus: draft", "tags: [sea]\nstatus: done", "tags: [sea]"),
      "ocean.md": '---\ntags: "[[«Sea→ocean»]]"\nstatus: draft\n---\n',
      "sea.md": "",
    },
  ],
};

const CASES = {
  "a last section takes only the definitions that it uses": [
    moveText({ section: "Two" }),
    {
      "a.md":
        "# One\n\n[x][^a]\n\n«# Two\n\n[y][^b]\n\n→»[x]: https://x.test\n«[y]: https://y.test\n→»\n[^a]: A.\n«\n[^b]: B.\n→»",
      "«→b.md»": "# Two\n\n[y][^b]\n\n[y]: https://y.test\n\n[^b]: B.\n",
    },
  ],
  "a section's footnote is renumbered, with CRLF": [
    moveText({ section: "One" }),
    {
      "a.md": "«# One\r\n\r\nx[^1] [t][]\r\n\r\n→»# Two\r\n\r\n[t]: https://a.test\r\n\r\n[^1]: A.\r\n",
      "b.md":
        "y[^1][^2] [t]\r\n\r\n[t]: https://b.test\r\n\r\n[^1]: B.\r\n\r\n[^2]: C.\r\n" +
        "«→\r\n# One\r\n\r\nx[^3] [t][t-2]\r\n\r\n[t-2]: https://a.test\r\n\r\n[^3]: A.\r\n»",
    },
  ],
  "lines move to another file": [
    moveText({ startLine: 3, endLine: 4, toPath: "d/b.md", before: "End" }),
    {
      "a.md": "# A\n\n«see [c](c.md)\nthere ^id\n\n→»rest\n",
      "d/b.md": "# B\n\n«→see [c](../c.md)\nthere ^id\n\n»# End\n",
      "c.md": "[[«a→b»#^id]]",
    },
  ],
  "lines move within their file": [
    moveText({ startLine: 3, endLine: 3, toPath: undefined, after: "B" }),
    { "a.md": "# A\n\n«- one\n→»- two\n\n# B\n\n- three\n«→- one\n»" },
  ],
  "a merged file's front matter becomes a comment": [
    moveText({}),
    {
      "«a.md→»": "---\ndraft: true\n---\n\nText.\n\n## Later\n",
      "b.md": "# B\n«→\n<!-- Front matter of the merged file:\ndraft: true\n-->\n\nText.\n\n## Later\n»",
      "c.md": "[a](«a→b».md)",
    },
  ],
  "an item is replaced in its own style, and never doubled": [
    editTags("replace", "sea", "deep: it's"),
    toNotes(
      `tags: [«sea→"deep: it's"», b] # c`,
      "tags:\n  - '«sea→deep: it''s»'",
      `tags: «Sea→"deep: it's"»`,
      `tags: [«sea, →»"deep: it's"]`,
      "tags: [seas]\nother: [sea]",
    ),
  ],
  "an item is deleted": [
    editTags("delete", "sea"),
    toNotes("tags: [a«, sea→»]", "tags: [«sea, sea→»]", "tags:\n«- sea\n→»- a", "tags:« sea→»\nb: 1"),
  ],
  "append adds an item in the list's own style": [
    editTags("append", undefined, "sea"),
    {
      ...toNotes(
        "tags: [a,b«→,sea»] # c",
        'tags:\n    - "a" # c\n«→    - "sea"\n»b: 1',
        "tags: [\n  a«→,\n  sea»,\n]",
        "tags: «a→[a, sea]»",
        "tags: [«→sea»]",
        "tags:«→ [sea]»",
        "tags: [Sea]",
      ),
      "crlf.md": "---\r\ntags:\r\n- a\r\n«→- sea\r\n»---\r\n",
      "none.md": "«→---\ntags: [sea]\n---\n\n»Text",
    },
  ],
  "preserveCase keeps the case of each match": [
    ["apply_markdown_edits", { path: "a.md", ...replace("colour", "color", { all: true, preserveCase: true }) }],
    { "a.md": "«Colour, colour, COLOUR→Color, color, COLOR»" },
  ],
};

/** The dry run, the call, its undo, and the undo of that. */
async function checkChange({ call, readFiles }, [tool, values], files) {
  const [before, after] = [expandMarks(files, "$1"), expandMarks(files, "$2")];
  const { dryRun: _dryRun, ...planned } = await call(tool, { ...values, dryRun: true });
  assert.deepEqual(await readFiles(), before);
  const { changeId: _changeId, ...result } = await call(tool, values);
  assert.deepEqual(await readFiles(), after);
  assert.deepEqual([result, result.brokenLinks, result.mentions], [planned, undefined, undefined]);
  const { changeId, brokenLinks } = await call("undo", {});
  assert.deepEqual([await readFiles(), brokenLinks], [before, undefined]);
  await call("undo", { changeId });
  assert.deepEqual(await readFiles(), after);
}

for (const [name, [request, files]] of Object.entries(CASES_FOR_EACH_BACKEND)) {
  testEachBackend(name, expandMarks(files, "$1"), (workspace) => checkChange(workspace, request, files));
}
for (const [name, [request, files]] of Object.entries(CASES)) {
  test(name, async (t) => {
    const { call, root } = await serveDirectory(t, expandMarks(files, "$1"));
    await checkChange({ call, readFiles: () => readDirectory(root) }, request, files);
  });
}

test("an unclear or destructive request is refused with its reason", async (t) => {
  const files = { "a.md": "---\ntags:\n  k: v\n---\n```\nx\n```\n::: a\nx\n:::\n", "b.md": "B", "d/c.md": "C" };
  const { call, root } = await serveDirectory(t, files);
  for (const [request, message] of [
    [moveAll(["a.md", "e.md"], ["b.md", "E.md"]), /destination "E.md" twice/],
    [moveAll(["a.md", "e.md"], ["a.md", "f.md"]), /source "a.md" twice/],
    [moveAll(["a.md", "e.md"], ["d/c.md", "b.md"]), /"b.md" already exists/],
    [moveAll(["a.md", "e.md"], ["e.md", "f.md"]), /"e.md" does not exist/],
    [moveAll(["d", "e"], ["d/c.md", "c.md"]), /is inside "d"/],
    [["move_path", { sourcePath: "a.md" }], /both sourcePath and destinationPath/],
    [moveText({ toPath: "new.md" }), /nothing to merge into/],
    [moveText({ toPath: "a.md" }), /another toPath/],
    ...[2, 5, 6, 8].map((line) => [moveText({ startLine: line, endLine: line }), /would split/]),
    [moveText({ startLine: 9, endLine: 11 }), /from 1 to 10/],
    [moveText({ startLine: 9, endLine: 9, level: 1 }), /need a heading/],
    [moveText({ startLine: 9, endLine: 9, expectedRevision: "0".repeat(16) }), /revision/],
    [editTags("append", undefined, "x", { path: "a.md" }), /other than a list/],
    [editTags("delete", "x", undefined, { path: "a.md" }), /no such item/],
    [editTags("delete", "x", undefined, { where: {} }), /at least one key/],
  ]) {
    await assert.rejects(call(...request), { message }, JSON.stringify(request));
  }
  assert.deepEqual(readDirectory(root), files);
});

test("a merge names the includes and the navigation that had the file", async (t) => {
  const { call } = await serveDirectory(t, {
    "book.toml": "",
    "src/SUMMARY.md": "- [A](a.md)\n- [B](b.md)\n",
    "src/a.md": "# A\n",
    "src/b.md": "# B\n",
    "src/c.md": "{{#include a.md}}",
  });
  const { brokenLinks } = await call("move_section", { path: "src/a.md", toPath: "src/b.md" });
  assert.deepEqual(
    brokenLinks.map(({ path }) => path),
    ["src/c.md", "src/SUMMARY.md"],
  );
});

test("the open file follows a swap, with its unsaved changes", async (t) => {
  const { call, files } = await startSession(t, { files: { "a.md": "A [b](b.md)", "b.md": "B" } });
  await call("open_file", { path: "a.md" });
  await call("apply_markdown_edits", replace("A ", "Typed "));
  await call(...moveAll(["a.md", "b.md"], ["b.md", "a.md"]));
  const { filePath, markdown } = await call("get_current_document");
  assert.deepEqual([filePath, markdown, files.get("a.md")], ["b.md", "Typed [b](a.md)", "B"]);
  await assert.rejects(call("move_section", { path: "b.md", toPath: "a.md" }), { code: "UNSAVED_CHANGES" });
});

test("after any list of moves, each link leads to the same text", async (t) => {
  const random = createRandom(1);
  const names = Array.from({ length: 12 }, (_, index) => `${["", "d/", "d/e/"][index % 3]}${index}.md`);
  let paths = names.slice(0, 8);
  const createText = (index) =>
    `# ${index}\n\n[next](/${paths[(index + 1) % paths.length]}#${(index + 1) % paths.length})`;
  const listFiles = () => Object.fromEntries(paths.map((path, index) => [path, createText(index)]));
  const { call, root } = await serveDirectory(t, listFiles());
  const states = [];
  for (let round = 0; round < 15; round++) {
    const shuffled = names.map((name) => [random(1000), name]).toSorted(([left], [right]) => left - right);
    const pairs = paths.map((path, index) => [path, shuffled[index][1]]);
    states.push(listFiles());
    await call(...moveAll(...pairs));
    paths = pairs.map(([, to]) => to);
    assert.deepEqual(readDirectory(root), listFiles());
  }
  for (const state of states.toReversed()) {
    await call("undo", {});
    assert.deepEqual(readDirectory(root), state);
  }
});

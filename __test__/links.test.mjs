// Every write repairs the links that it would break, or names them. In a file, `«old→new»` marks what must change.
import assert from "node:assert/strict";
import { join } from "node:path";

import { serveDirectory } from "./support/directory.mjs";
import { readDirectory, writeDirectory } from "./support/disk-files.mjs";
import { append, BIN, replace, run, createTempDirectory, startSession } from "./support/harness.mjs";
import { expandMarks } from "./support/marks.mjs";
import { onUnix, test } from "./support/test.mjs";

const move = (sourcePath, destinationPath) => ["move_path", { sourcePath, destinationPath }];
const edit = (path, ...change) => ["apply_markdown_edits", { path, ...replace(...change) }];
const retitle = (path, section, title) => ["move_section", { path, section, title }];
const locate = (items = []) => items.map(({ path, line, link }) => `${path}:${line}${link ? ` ${link}` : ""}`);

const CASES = {
  "each link keeps its spelling": [
    move("d", "new dir/c"),
    {
      "index.md": [
        '[x](./«d→new%20dir/c»/b.md#top "d/b.md") [x](<«d→new dir/c»/a b.md>) [y](«d→new%20dir/c»/a%20b.md?raw)',
        "[![`](`](«d→new%20dir/c»/%C3%A9.png)](/«d→new%20dir/c»/b) [](«d→new%20dir/c»/)",
        "[x][r]\r\n\r\n> [R]:\r\n> «d→new%20dir/c»/b.md 'T'\r\n\n[r]: «d→new%20dir/c»/b.md",
        "<p><IMG alt='src=d' SRC='«d/e\u0301→new%20dir/c/é».png'></p>",
        "<img srcset='«d→new%20dir/c»/é.png 1x, «d→new%20dir/c»/b.md 2x'> [[«d→new dir/c»/b|`c`]] [[a b]] ![[é.png]]",
      ].join("\n\n"),
      "«d→new dir/c»/a b.md": "",
      "«d→new dir/c»/b.md": "",
      "«d→new dir/c»/é.png": "",
    },
    { mentions: ["index.md:1"] },
  ],
  "code, math and URLs are left alone": [
    move("a.md", "d/a.md"),
    {
      "«→d/»a.md": "`[a](x.md)` $f[i](x)$ \\[a](x.md) [a](//x.md) [[1]](«→../»x.md) [[toc]]\n\n    [a](x.md)\n",
      "x.md": "",
    },
  ],
  "links in a moved file still find their files": [
    move("d/b.md", "top.md"),
    {
      "«d/b→top».md": "[a](«→d/»a.md) [c](#top) [d](«../→»../src/x.js) [f](/d/a.md) [g](./«→d/»)",
      "d/a.md": "",
    },
  ],
  "MDX tags and imports follow": [
    move("d/p.mdx", "p.mdx"),
    {
      "«d/→»p.mdx":
        'import A from "./«→d/»a.mdx"\nimport { B } from \'./«→d/»b\'\n\n<Tabs>\n    [a](«→d/»a.mdx)\n\n    <B href="«→d/»a.mdx" c={{ d }} />\n</Tabs>',
      "d/a.mdx": "",
      "d/b.tsx": "",
    },
  ],
  "a renamed note keeps the words of a sentence": [
    move("Command palette.md", "Commands.md"),
    {
      "«Command palette→Commands».md": "",
      "a.md":
        "Open the [[«→Commands|»command palette]] now.\n\n- [[«Command palette→Commands»]]\n\n| a [[«→Commands\\|»command palette]] |\n|-|",
    },
  ],
  "a namesake does not take over a wiki link": [
    move("e/b.md", "b.md"),
    { "«e/→»b.md": "", "d/b.md": "", "index.md": "[[«→d/»b]]" },
  ],
  "Obsidian: front matter, names and a canvas": [
    move("img/map.png", "art/it's a.png"),
    {
      ".obsidian/app.json": "{}",
      "«img/map→art/it's a».png": "",
      "n/a.md": "---\ncover: '[[«map→it''s a».png]]'\nimage: ../«img/map→art/it's a».png\n---\n![](«map→it's%20a».png)",
      "b.canvas": '{\n\t"nodes":[\n\t\t{"type":"file","file":"«img/map→art/it\'s a».png"}\n\t]\n}',
    },
  ],
  "mdBook: HTML links, includes, the summary and redirects": [
    move("src/a.md", "src/d/z.md"),
    {
      "book.toml": '[output.html.redirect]\n"old.html" = "«a→d/z».html"\n"/d/old.html#x" = "«../a→z».html#tide"\n',
      "src/SUMMARY.md": "- [A](«a→d/z».md)\n- [B](b.md)\n",
      "src/«a→d/z».md":
        "# Tide\n\n[s](«→../»../std/x.html) [b](«→../»b.html)\n\n```rust\n{{#include «→../»../x.rs:main}}\n```\n",
      "src/b.md": "[t](«a→d/z».html#tide)",
      "x.rs": "",
    },
  ],
  "MkDocs: directory URLs, admonitions, snippets and nav": [
    move("site/docs/b.md", "site/docs/d/c.md"),
    {
      "site/mkdocs.yml": "site_name: S\nnav:\n  - a.md\n  - 'B': «b→d/c».md # why\n",
      "site/docs/a.md":
        '[b](../«b→d/c»/)\n\n!!! note\n    [b](«b→d/c».md)\n\n    ```\n    [b](x.md)\n    ```\n\n--8<-- "docs/«b→d/c».md"\n',
      "site/docs/«b→d/c».md": '<img src="«→../»../i.png"> ![](«→../»i.png)',
      "site/docs/i.png": "",
    },
  ],
  "MkDocs: its own slugs": [
    retitle("docs/a.md", "Wind", "Wind & rain"),
    { "mkdocs.yml": "", "docs/a.md": "## Wind«→ & rain»\n", "docs/b.md": "[w](a.md#wind«→-rain»)" },
  ],
  "VitePress: clean URLs, rewrites and a sidebar": [
    move("docs/en/guide/a.md", "docs/en/b.md"),
    {
      "docs/.vitepress/config.ts":
        "export default {\n rewrites: { 'en/:rest*': ':rest*' },\n sidebar: [{ link: '/guide/a' }] }",
      "docs/en/«guide/a→b».md": "![](/logo.png) [i](«../→./»)\n\n<<< «../→»../s.js\n",
      "docs/en/index.md":
        "---\nlink: /«guide/a→b»\n---\n[a](./«guide/a→b») [a](/«guide/a→b».html)\n\n<!--@include: ./«guide/a→b».md-->",
      "docs/public/logo.png": "",
      "docs/s.js": "",
    },
    { mentions: ["docs/.vitepress/config.ts:3"] },
  ],
  "Hugo: refs and URLs": [
    move("content/docs/a.md", "content/help/My B.md"),
    {
      "hugo.toml": "baseURL = 'https://example.org/'\n",
      "content/«docs/a→help/My B».md": "## Tide\n",
      "content/docs/c.md":
        '[a]({{< ref "«a→../help/My B».md#tide" >}}) [a]({{< relref "/«docs/a→help/My B»" >}}#tide) [a](/«docs/a→help/my-b»/) [a](«../a→../../help/my-b»/)',
    },
  ],
  "Jekyll: link, post_url and permalinks": [
    move("_posts/2020-01-02-a.md", "_posts/2020-01-02-b.md"),
    {
      "_config.yml": "permalink: /posts/:title/\n",
      "_posts/2020-01-02-«a→b».md": "",
      "index.md":
        "[a]({% post_url 2020-01-02-«a→b» %}) [a]({% link _posts/2020-01-02-«a→b».md %}#top) [a]({{ site.baseurl }}/posts/«a→b»/) [a](/posts/«a→b»/)",
    },
  ],
  "Docusaurus: files and URLs": [
    move("docs/01-a.mdx", "docs/d/02-b.mdx"),
    {
      "docusaurus.config.js": "",
      "sidebars.js": "export default ['01-a']",
      "docs/«01-a→d/02-b».mdx": "",
      "docs/c.md": "[a](./«01-a→d/02-b».mdx) [a](/docs/«a→d/b») [a](«a→d/b»)",
    },
    { mentions: ["sidebars.js:1"] },
  ],
  "Quarto: chapters, includes and figures": [
    move("a.qmd", "d/a.qmd"),
    {
      "_quarto.yml": "book:\n  chapters:\n    - «→d/»a.qmd\n",
      "«→d/»a.qmd":
        '# A {#sec-a}\n\n{{< include «→../»_i.qmd >}}\n\n```{r}\nknitr::include_graphics("«→../»i.png")\n```\n',
      "b.Rmd": "[a](«→d/»a.qmd) [a](«→d/»a.html#sec-a) @sec-a",
      "_i.qmd": "",
      "i.png": "",
    },
  ],
  "an edit to a heading's words repairs the links to it": [
    edit("a.md", "harbor", "port", { all: true, proseOnly: true }),
    {
      "a.md": "# The «harbor→port»\n\nA «harbor→port», and [up](#the-«harbor→port»).\n",
      "b.md": "[see](a.md#the-«harbor→port») [[a#The «harbor→port»]]",
    },
  ],
  "a new namesake renumbers the anchors after it": [
    ["apply_markdown_edits", { path: "a.md", edits: [{ type: "prepend", newText: "## Notes\n\nNew.\n" }] }],
    { "a.md": "«→## Notes\n\nNew.\n\n»# A\n\n## Notes\n\nOld.\n", "b.md": "[n](a.md#notes«→-1»)" },
  ],
  "every form of fragment follows a section": [
    ["move_section", { path: "tools/README.md", section: "Tuesday", toPath: "t.md" }],
    {
      "tools/README.md": "# Trip\n«\n## Tuesday\n\n### Lunch\n\n### L2 cache\n\n### Low tide <Badge/>\n→»",
      "t.md": "# T\n«→\n## Tuesday\n\n### Lunch\n\n### L2 cache\n\n### Low tide <Badge/>\n»",
      "a.md":
        "![[«README→t»#Tuesday#Lunch]] [[«README→t»#L2 cache]] [t](«tools/README→t».md#Low%20tide) [l](«tools/→t.md»#lunch) [t](«tools/README→t».md#low-tide)",
    },
  ],
  "a link to a namesake in another section is untouched": [
    ["move_section", { path: "Note.md", section: "A", toPath: "c.md" }],
    {
      "Note.md": "«# A\n\n## Notes\n\n→»# B\n\n## Notes\n",
      "c.md": "«→# A\n\n## Notes\n»",
      "b.md": "[[Note#B#Notes]]",
    },
  ],
  "a heading inside a container ends no section outside it": [
    ["move_section", { path: "a.qmd", section: "One", after: "Two" }],
    { "a.qmd": "«→## Two\n\n»## One\n\n::: {.callout-note}\n## Careful\nx\n:::\n\nMore.\n«\n## Two\n→»" },
  ],
  "a section inside a container ends with it": [
    ["apply_markdown_edits", { path: "a.md", edits: [{ type: "delete", target: { section: "Careful" } }] }],
    { "a.md": "::: tip\n«## Careful\nx\n→»:::\n\nMore.\n" },
  ],
  "proseOnly keeps a line break, and leaves code files": [
    ["apply_markdown_edits", { glob: "**", ...replace("north star", "pole light", { all: true, proseOnly: true }) }],
    { "a.md": "> The «north\r\n> star→pole\r\n> light».\r\n\r\n# north\r\nstar", "a.js": "north star" },
  ],
  "one word takes the place of a wrapped phrase": [
    edit("a.md", "north star", "Polaris", { all: true, proseOnly: true }),
    { "a.md": "«north\nstar →Polaris\n»is the« north\nstar→\nPolaris».\n" },
  ],
  "updateLinks: false names the links": [
    ["apply_markdown_edits", { path: "a.md", ...replace("Old", "New"), updateLinks: false }],
    { "a.md": "# «Old→New»\n", "b.md": "\n[o](a.md#old)" },
    { brokenLinks: ["b.md:2 a.md#old"] },
  ],
  "a deleted section names its links, references and footnotes": [
    ["apply_markdown_edits", { path: "a.md", edits: [{ type: "delete", target: { section: "End" } }] }],
    { "a.md": "[text][label] [^1] [sic]\n\n«# End\n\n[label]: b.md\n\n[^1]: Note.\n→»", "b.md": "[e](a.md#end)" },
    { brokenLinks: ["a.md:1 [text][label]", "a.md:1 [^1]", "b.md:1 a.md#end"] },
  ],
  "a new link that leads nowhere is named": [
    ["apply_markdown_edits", { path: "a.md", ...append("x", " [b](b.md#b) [c](b.md#c) [d](d.md)") }],
    { "a.md": "[old](gone.md) x«→ [b](b.md#b) [c](b.md#c) [d](d.md)»", "b.md": "# B" },
    { brokenLinks: ["a.md:1 b.md#c", "a.md:1 d.md"] },
  ],
  "a link to a tab whose anchor may come from a changed heading is named": [
    retitle("docs/a.md", "Logo", "Mark"),
    {
      "mkdocs.yml": "",
      "docs/a.md": '## «Logo→Mark»\n\n=== "Image"\n\n## Icon\n',
      "docs/b.md": "[a](a.md#logo-image) [b](a.md#icon-x)",
    },
    { brokenLinks: ["docs/b.md:1 a.md#logo-image"] },
  ],
  "a page that leaves its site is named": [
    move("docs/a.md", "a.md"),
    { "mkdocs.yml": "nav:\n  - a.md\n", "«docs/→»a.md": "", "docs/b.md": "[a](a.md)" },
    { brokenLinks: ["docs/b.md:1 a.md", "mkdocs.yml:2 a.md"] },
  ],
  "a link that was broken already is not the move's": [
    move("a.md", "d/a.md"),
    { "«→d/»a.md": "[g](gone.md)", Makefile: "\tpandoc a.md data.md" },
    { unrepaired: ["d/a.md:1 gone.md"], mentions: ["Makefile:1"] },
  ],
};

for (const [name, [[tool, values], files, lists = {}]] of Object.entries(CASES)) {
  test(name, async (t) => {
    const before = expandMarks(files, "$1");
    const { call, root } = await serveDirectory(t, before);
    const listBroken = async () => locate((await call("find_links", { broken: true })).links);
    const brokenBefore = await listBroken();
    const { dryRun: _dryRun, ...planned } = await call(tool, { ...values, dryRun: true });
    const { changeId: _changeId, ...result } = await call(tool, values);
    assert.deepEqual(readDirectory(root), expandMarks(files, "$2"));
    assert.deepEqual(planned, result);
    for (const list of ["brokenLinks", "unrepaired", "mentions"])
      assert.deepEqual(locate(result[list]), lists[list] ?? [], list);
    if (!lists.brokenLinks && !lists.unrepaired) assert.deepEqual([brokenBefore, await listBroken()], [[], []]);
    assert.equal((await call("undo", {})).brokenLinks, undefined);
    assert.deepEqual(readDirectory(root), before);
  });
}

test("a delete, an overwrite and an undo name the links that they break", async (t) => {
  const { call } = await serveDirectory(t, { "a.md": "[b](b.md) [c](c.md#c)", "b.md": "", "c.md": "# C\n" });
  assert.deepEqual(locate((await call("delete_path", { path: "b.md" })).brokenLinks), ["a.md:1 b.md"]);
  const { changeId } = await call(...move("c.md", "d.md"));
  await call("create_file", { path: "e.md", content: "[d](d.md)" });
  assert.deepEqual(locate((await call("undo", { changeId })).brokenLinks), ["e.md:1 d.md"]);
  const overwritten = await call("create_file", { path: "c.md", content: "Text.\n", overwrite: true });
  assert.deepEqual(locate(overwritten.brokenLinks), ["a.md:1 c.md#c"]);
});

test("a move names a symlink that it breaks", onUnix("symlinks"), async (t) => {
  const { call } = await serveDirectory(t, { "a.md": "", "d/link.md": { linkTo: "../a.md" } });
  assert.deepEqual(locate((await call(...move("a.md", "b.md"))).brokenLinks), ["d/link.md:1 ../a.md"]);
});

test("edits to the open document repair saved files, and read none unless they touch a heading", async (t) => {
  const files = { "a.md": "# One\n\n# Two\n\nSome [words](b.md).\n", "b.md": "[1](a.md#one) [2](a.md#two)" };
  const { call, tab, files: stored } = await startSession(t, { files, open: "a.md" });
  await call("get_current_document");
  const readPaths = [];
  const { files: storage } = tab.editor;
  const { get } = storage;
  storage.get = (path) => (readPaths.push(path), get.call(storage, path));
  await call("apply_markdown_edits", replace("Some", "More"));
  assert.ok(!readPaths.includes("b.md"));
  await Promise.all(
    [replace("One", "Ones"), replace("Two", "Twos")].map((edits) => call("apply_markdown_edits", edits)),
  );
  assert.ok(readPaths.includes("b.md"));
  assert.equal(stored.get("b.md"), "[1](a.md#ones) [2](a.md#twos)");
});

test("without proseOnly, a notice counts the wrapped matches", async (t) => {
  const { call } = await serveDirectory(t, { "a.md": "The north\nstar, and the north star.\n" });
  const found = await call("search_files", { query: "north star" });
  assert.deepEqual([found.total, /line break.*: 1\./.test(found.notices)], [1, true]);
  assert.equal((await call("search_files", { query: "north star", proseOnly: true })).total, 2);
  assert.match((await call(...edit("a.md", "north star", "x", { all: true }))).notices.join(), /line break.*: 1\./);
});

test("status and outlines follow the dialect, which an option overrides", async (t) => {
  const files = { "web/mkdocs.yml": "", "web/docs/a.md": "# Wind & rain\n" };
  for (const [dialect, expected] of [
    [undefined, ["mkdocs", "wind-rain"]],
    ["github", ["github", "wind--rain"]],
    ["vitepress", ["vitepress", "wind-rain"]],
  ]) {
    const { call } = await serveDirectory(t, files, { dialect });
    const { outline } = await call("read_file", { path: "web/docs/a.md", outlineOnly: true });
    assert.deepEqual([(await call("get_workspace_status", {})).dialect, outline[0].anchor], expected);
  }
});

test("check prints each broken link with a likely fix, and counts the undecided apart", async () => {
  const root = createTempDirectory();
  writeDirectory(root, {
    "book.toml": "",
    "src/a.md":
      "# Oars & sails { #c .wide }\n\n# Tide\n\né [a](harbor.md) [b](#tides) [c](#c) [s](../std/x.html) [^1]\n",
    "src/harbour.md": "[[not a link]]",
  });
  const check = (...words) => run([BIN, "check", ...words, "--runtime-dir", createTempDirectory()], { cwd: root });
  const { stdout, stderr, code } = await check();
  assert.deepEqual(stdout.trim().split("\n"), [
    'src/a.md:5:7: "harbor.md": its file does not exist. Did you mean "harbour.md"?',
    'src/a.md:5:22: "#tides": "src/a.md" has no such heading. Did you mean "#tide"?',
    'src/a.md:5:57: "[^1]": its label has no definition. Define it, or escape the bracket.',
  ]);
  assert.deepEqual([code, stderr.trim()], [1, "5 links: 3 broken, 1 undecided."]);
  assert.equal(JSON.parse((await check(root, "--json")).stdout).links[1].suggestion, "#tide");
  writeDirectory(root, { "src/a.md": "[[#Oars sails]]\n\n# Oars & sails" });
  assert.deepEqual([(await check()).code, (await check("src", "--dialect", "obsidian")).code], [0, 1]);
  assert.equal((await check(join(root, "missing"))).code, 2);
});

// Random moves keep every link, and what a model needs to find its way comes in few calls.
import assert from "node:assert/strict";
import { posix } from "node:path";

import { BIN, replace, run, createRandom, startSession } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const PATHS = ["a.md", "b c.md", "d/a.md", "d/é.md", "d/e/f.md", "g/h.md"];
const LINK = /\[(\w+)\]\(<?([^#>)]*)#([^>)]*)>?\)/g;

/** Each link's text names the section that it must lead to. */
function randomBook(random) {
  const names = PATHS.map((_, file) => [0, 1, 2].map((number) => `s${file}x${number}`));
  const link = (from) => {
    const [file, number] = [random(PATHS.length), random(3)];
    const way = PATHS[file] === from ? "" : random(["", "./"]) + posix.relative(posix.dirname(from), PATHS[file]);
    const anchor = ["intro", "notes", "notes-1"][number];
    return `[${names[file][number]}](${random([`<${way}#${anchor}>`, `${encodeURI(way)}#${anchor}`])})`;
  };
  const text = (path, file) =>
    ["# Intro", "## Notes", "## Notes"]
      .map((heading, at) => `${heading}\n\n{${names[file][at]}} ${link(path)} ${link(path)}\n`)
      .join("\n");
  return Object.fromEntries(PATHS.map((path, file) => [path, text(path, file)]));
}

function assertLinksLead(files) {
  const sectionAt = (path, anchor) => {
    const seen = {};
    const sections = [...files[path].matchAll(/^#+ (\w+)\n\n\{(\w+)/gm)].map(([, title, name]) => {
      const count = (seen[title] = (seen[title] ?? -1) + 1);
      return [title.toLowerCase() + (count ? `-${count}` : ""), name];
    });
    return Object.fromEntries(sections)[anchor];
  };
  const links = Object.entries(files).flatMap(([path, text]) =>
    [...text.matchAll(LINK)].map((link) => [path, ...link]),
  );
  assert.equal(links.length, 36);
  for (const [path, whole, name, way, anchor] of links)
    assert.equal(
      sectionAt(way ? posix.join(posix.dirname(path), decodeURI(way)) : path, anchor),
      name,
      `${path}: ${whole}`,
    );
}

for (let seed = 1; seed <= 4; seed++) {
  test(`random moves of files and sections keep every link, and are undone byte for byte, ${seed}`, async (t) => {
    const random = createRandom(seed * 7919);
    const { call, files } = await startSession(t, { files: randomBook(random) });
    const [now, states] = [() => Object.fromEntries(files), []];
    for (let step = 0; step < 12; step++) {
      const path = random([...files.keys()].filter((each) => files.get(each)));
      const headings = [...files.get(path).matchAll(/^#+ (\w+)/gm)].map(([, title]) => title);
      const title = random(headings);
      const section = `${title} [${1 + random(headings.filter((other) => other === title).length)}]`;
      states.push(now());
      if (random(3) === 0) await call("open_file", { path });
      const [name, values] = random([
        [
          "move_path",
          { sourcePath: random([path, path.split("/")[0]]), destinationPath: random([`n ${step}`, `x${step}/y`]) },
        ],
        [
          "move_section",
          {
            path,
            section,
            toPath: random([`new${step}/s.md`, ...[...files.keys()].filter((other) => other !== path)]),
          },
        ],
        ["move_section", { path, section, title: title === "Notes" ? "Intro" : "Notes" }],
      ]);
      await call(name, values);
      assertLinksLead(now());
    }
    for (const state of states.toReversed()) {
      await call("undo");
      assert.deepEqual(now(), state);
    }
  });
}

test("a listing names folders, and gives titles, words and bytes", async (t) => {
  const files = {
    "b/one.md": "---\ntitle: 'First'\n---\n# é\n\nTwo words.",
    "b/two.md": "## Two\n\n### Sub *x*\n\nA b.",
    "b/c.png": "",
  };
  const { call } = await startSession(t, { files });
  assert.deepEqual(await call("list_files"), { paths: [], folders: ["b"] });
  assert.deepEqual(await call("list_files", { path: "b", details: true }), {
    files: [
      { path: "b/c.png" },
      { path: "b/one.md", title: "First", words: 3, bytes: 39 },
      { path: "b/two.md", title: "Two", words: 5, bytes: 25 },
    ],
    words: 8,
  });
  const { outline } = await call("read_file", { path: "b/two.md", outlineOnly: true });
  assert.deepEqual(
    outline.map(({ anchor, words }) => [anchor, words]),
    [
      ["two", 5],
      ["sub-x", 4],
    ],
  );
  await assert.rejects(call("read_file", { path: "two.md" }), { message: /Did you mean "b\/two\.md"/ });
});

test("several files are read in pages that join, and so is a section whose cursor comes alone", async (t) => {
  const files = { "a.md": "a", "long.md": `# A\n${"line\n".repeat(4000)}# B\n`, "z.md": "z" };
  const { call } = await startSession(t, { files });
  const [paths, read] = [["a.md", "long.md", "gone.md", "z.md"], {}];
  for (let page, cursor; !page || cursor; cursor = page.nextCursor) {
    page = await call("read_file", { paths, cursor });
    for (const { path, content, error } of page.files)
      read[path] = (read[path] ?? "") + (content ?? error.slice(0, 24));
  }
  assert.deepEqual(read, { ...files, "gone.md": '"gone.md" does not exist' });
  const pages = [await call("read_file", { path: "long.md", section: "A" })];
  while (pages.at(-1).nextCursor)
    pages.push(await call("read_file", { path: "long.md", cursor: pages.at(-1).nextCursor }));
  assert.equal(`${pages.map(({ content }) => content).join("")}# B\n`, files["long.md"]);
});

test("a search shares its lines among files, pages to the end, and hints at a near miss", async (t) => {
  const line = `It’s a cat—${"word ".repeat(20)}\n`;
  const { call } = await startSession(t, {
    files: { "a.md": line.repeat(198), "b.md": line, "c.txt": "`cat` cats\ncat" },
  });
  const search = (values) => call("search_files", { query: "cat", ...values });
  assert.deepEqual(
    (await search({ limit: 4 })).matches.map(({ path }) => path),
    ["a.md", "a.md", "b.md", "c.txt"],
  );
  const pages = [await search({ limit: 200, glob: "!*.txt" })];
  while (pages.at(-1).nextCursor)
    pages.push(await search({ limit: 200, glob: "!*.txt", cursor: pages.at(-1).nextCursor }));
  assert.deepEqual(
    [pages.flatMap(({ matches }) => matches).length, pages.flatMap(({ paths }) => paths)],
    [199, ["a.md", "b.md"]],
  );
  assert.equal((await search({ path: "c.txt", wholeWord: true, proseOnly: true })).matches[0].line, 2);
  assert.match((await search({ query: "It's a cat--" })).notices[0], /a\.md.*It’s a cat—/);
  assert.match((await search({ query: "cat|dog" })).notices[0], /regex: true/);
});

test("wrong arguments get one error, with a form that names no real target", async (t) => {
  const { call, files } = await startSession(t, { files: { "a.md": "old" } });
  const wrong = { file_path: "a.md", edits: [{ target: "old", old_string: "old" }] };
  const { message } = await call("apply_markdown_edits", wrong).catch((error) => error);
  for (const part of ["file_path", "old_string", "edits[0].target must", "edits[0].type is missing"])
    assert.ok(message.includes(part), message);
  await assert.rejects(call("apply_markdown_edits", JSON.parse(message.split("form is: ")[1])), { code: /NOT_FOUND/ });
  assert.equal(files.get("a.md"), "old");
});

test("a glob counts the files without a match, and the terminal can do it all", async (t) => {
  const { call, files, flags } = await startSession(t, {
    files: { "a.md": "# A\n\n[b](b.md#b) teh\n", "b.md": "# B\n" },
  });
  const { fileCount, filesWithoutMatch } = await call("apply_markdown_edits", {
    ...replace("teh", "the"),
    glob: "*.md",
  });
  assert.deepEqual([fileCount, filesWithoutMatch], [1, 1]);
  await assert.rejects(call("apply_markdown_edits", { ...replace("teh", "the"), glob: "*.md" }), {
    code: "TARGET_NOT_FOUND",
  });
  const json = async (...words) => JSON.parse((await run([BIN, ...flags, ...words])).stdout);
  await json("document", "move-section", "B", "--path", "b.md", "--title", "Bee");
  await json("files", "move", "b.md", "c.md", "--update-links=false");
  assert.deepEqual(
    [files.get("a.md"), (await json("files", "links", "--broken")).total],
    ["# A\n\n[b](b.md#bee) the\n", 1],
  );
});

// Ranked search, front matter queries and orphans, and the index behind them.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { testEachBackend } from "./support/backends.mjs";
import { serveDirectory } from "./support/directory.mjs";
import { BIN, replace, run, createTempDirectory, createRandom, startSession } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

/** A file is indexed once it is older than a timestamp's tick. */
const SETTLING_MS = 300;
const FILES = {
  "Blade Runner.md": "---\ntags: [film, Sea]\nstatus: draft\nyear: 1982\n---\nRain—cold rain—fell. ![](used.svg)\n",
  "notes/knives.md":
    "---\ntags:\n  - sea-life\n  - film\naliases: [Cutlery]\n---\nA runner has a blade, and a blade has a runner.\n",
  "notes/backups.md":
    "# Backups\n\nDaily.\n\n## Snapshots\n\nFirst.\nRecovering a deleted note is easy. [[knives]] [[backups]]\n",
  "notes/灯.md": "---\ntags: sea\nauthor: { name: '[[Ann]]' }\n---\n夜に灯台を見た。[all](./)\n",
  "notes/README.md": "台と灯\n",
  "used.svg": "<svg/>",
  "unused.svg": "<svg/>",
  "style.css": "/* deleted notes */",
};

testEachBackend("ranked search finds inflections, names and unspaced text", FILES, async ({ call }) => {
  const rank = (query, more) => call("search_files", { query, ranked: true, ...more });
  const { matches, paths } = await rank("where did I write about how to recover deleted notes?");
  const snippet = "Recovering a deleted note is easy. [[knives]] [[backups]]";
  assert.deepEqual(
    [matches, paths],
    [[{ path: "notes/backups.md", line: 8, heading: "Snapshots", snippet }], ["notes/backups.md"]],
  );
  assert.deepEqual((await rank("Blade Runner")).paths, ["Blade Runner.md", "notes/knives.md"]);
  assert.deepEqual((await rank("blade", { where: { tags: "sea-life" } })).paths, ["notes/knives.md"]);
  assert.deepEqual((await rank("cutlery")).paths, ["notes/knives.md"]);
  assert.deepEqual((await rank("灯台")).paths, ["notes/灯.md", "notes/README.md"]);
  await assert.rejects(rank("?!"), { message: /1 to 64 words/ });
  await assert.rejects(rank("a", { regex: true }), { message: /excludes regex/ });

  const exact = await call("search_files", { query: "deleted note" });
  assert.deepEqual(
    exact.matches.map(({ heading }) => heading),
    ["Snapshots", undefined],
  );
  assert.deepEqual((await call("search_files", { query: "film", where: { year: 1982 } })).paths, ["Blade Runner.md"]);
  assert.match((await call("search_files", { query: "recover note" })).notices[0], /ranked: true/);
});

testEachBackend("list_files filters, shows and counts front matter", FILES, async ({ call, backend }) => {
  const list = (values) => call("list_files", values);
  for (const [where, expected] of [
    [{ tags: "sea" }, ["Blade Runner.md", "notes/灯.md"]],
    [{ tags: ["#sea", "film"], status: "draft" }, ["Blade Runner.md"]],
    [{ tags: "film", status: null }, ["notes/knives.md"]],
    [{ "author.name": "ann" }, ["notes/灯.md"]],
  ]) {
    assert.deepEqual((await list({ where })).paths, expected);
  }
  assert.deepEqual((await list({ glob: "k*" })).paths, ["notes/knives.md"]);
  await assert.rejects(list({ glob: "*.md,*.txt" }), { message: /\{\*\.md,\*\.txt\}/ });
  await assert.rejects(list({ where: { author: { name: "Ann" } } }), { message: /outer\.inner/ });
  const { counts } = await list({ countBy: "tags" });
  assert.deepEqual(counts.map(Object.values), [
    ["film", 2],
    ["sea", 2],
    ["sea-life", 1],
  ]);

  const { files } = await list({ glob: "{B*r.md,*.css}", details: true, keys: ["tags", "year", "none"] });
  assert.deepEqual(
    files.map(({ words, properties }) => [words, properties]),
    [
      [4, { tags: ["film", "Sea"], year: "1982" }],
      [0, undefined],
    ],
  );
  const age = Date.now() - Date.parse(files[0].modified);
  assert.ok(backend === "polling" ? files[0].modified === undefined : age >= 0 && age < 600_000);
});

testEachBackend("orphans are the notes and assets that no other file links to", FILES, async ({ call }) => {
  const { orphans, total } = await call("find_links", { orphans: true });
  assert.deepEqual([orphans, total], [["Blade Runner.md", "notes/backups.md", "notes/灯.md", "unused.svg"], 4]);
  assert.equal((await call("find_links", { orphans: true, from: "notes" })).total, 2);
});

test("a ranked search and a filter see unsaved text", async (t) => {
  const { call } = await startSession(t, { files: { "a.md": "---\ntags: [day]\n---\n" } });
  await call("open_file", { path: "a.md" });
  await call("apply_markdown_edits", replace("day", "night"));
  assert.deepEqual((await call("search_files", { query: "nights", ranked: true })).paths, ["a.md"]);
  assert.deepEqual((await call("list_files", { where: { tags: "night" } })).paths, ["a.md"]);
});

test("the terminal takes where as JSON", async (t) => {
  const { root } = await serveDirectory(t, FILES);
  const flags = ["--folder", root, "--runtime-dir", createTempDirectory(), "--where", '{"year":1982}'];
  const { stdout } = await run([BIN, "files", "search", "raining", "--ranked", ...flags]);
  assert.deepEqual(JSON.parse(stdout).paths, ["Blade Runner.md"]);
});

test("indexed and fresh results agree while another program changes files", async (t) => {
  const random = createRandom(1);
  const pickWord = () => random(["sea", "sky", "fog", "ash"]);
  const pickName = () => `${10 + random(70)}.md`;
  // Every text has the same size.
  const createText = () => `---\ntags: [${pickWord()}]\n---\n# ${pickWord()}\n\n[x](${pickName()}#${pickWord()})\n`;
  const files = Object.fromEntries(Array.from({ length: 60 }, (_, index) => [`${10 + index}.md`, createText()]));
  const { call, root } = await serveDirectory(t, files);
  const query = (callTool) =>
    Promise.all([
      callTool("search_files", { query: "sea fog", ranked: true, limit: 100 }),
      callTool("find_links", { broken: true }),
      callTool("find_links", { orphans: true }),
      callTool("list_files", { where: { tags: "sky" }, details: true }),
    ]);
  const changes = [
    (path) => fs.writeFileSync(path, createText()),
    (path) => fs.rmSync(path),
    (path) => fs.renameSync(path, join(root, pickName())),
  ];
  // Windows reports no change time, so there a write that also restores the modification time is not seen.
  const fixedTime = new Date(2020, 0);
  const writeWithOldTime = (path) => (fs.writeFileSync(path, createText()), fs.utimesSync(path, fixedTime, fixedTime));
  if (process.platform !== "win32") {
    changes.push(writeWithOldTime);
    for (const path of Object.keys(files)) writeWithOldTime(join(root, path));
  }

  for (let round = 0; round < 16; round++) {
    for (let count = 0; count < 5; count++) random(changes)(join(root, random(fs.readdirSync(root))));
    if (round % 3 === 0) await sleep(SETTLING_MS);
    const fresh = await serveDirectory(t, {}, { root });
    assert.deepEqual(await query(call), await query(fresh.call));
  }
});

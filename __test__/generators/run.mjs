// `npm run test:links -- --project <directory> …`: moves files and retitles headings in a copy of a real project. Its
// generator and lychee are the oracle for what is broken.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { parseArgs } from "node:util";

import { startUnderwrittenBridge } from "underwritten-mcp";

import { readDirectory } from "../support/disk-files.mjs";
import { createTempDirectory, createRandom } from "../support/harness.mjs";

const text = (fallback) => ({ type: "string", default: fallback });
const { values } = parseArgs({
  options: {
    project: text(),
    pages: text("."),
    exclude: text("^$"),
    build: text(),
    dialect: text(),
    moves: text("50"),
    titles: text("200"),
    seed: text("1"),
  },
});
if (!values.project) throw new Error("Give --project, the directory of a documentation project.");

const root = join(createTempDirectory(), "project");
cpSync(values.project, root, { recursive: true, verbatimSymlinks: true });
const { dialect } = values;
const bridge = await startUnderwrittenBridge({
  connectStdio: false,
  port: 0,
  folders: [root],
  runtimeDir: createTempDirectory(),
  dialect,
});
const call = (name, args) => bridge.service.callTool(name, args);
const random = createRandom(Number(values.seed));
const changeIds = [];
/** The addresses and lines that the results have named. */
const named = [];
let repairCount = 0;

/** A link's last name and its fragment, which a move of the page that has it leaves alone. */
function toKey(address) {
  const [path, fragment = ""] = decodeURIComponent(address.replaceAll(/%(?![0-9a-f]{2})/gi, "%25")).split("#");
  return `${basename(path.replace(/\/(index\.html)?$/, "")).replace(/\.(html|md)$/, "")}#${fragment}`;
}

/** Builds the site into `$OUTPUT`, and returns the URLs that lychee finds broken there. */
function findBrokenInHtml() {
  const [output, sources] = [createTempDirectory(), join(createTempDirectory(), "project")];
  cpSync(root, sources, { recursive: true, verbatimSymlinks: true });
  const options = { encoding: "utf8", maxBuffer: 2 ** 30 };
  const build = spawnSync(values.build, {
    ...options,
    shell: true,
    cwd: sources,
    env: { ...process.env, OUTPUT: output },
  });
  assert.equal(build.status, 0, `The build failed: ${build.stdout.slice(-1000)}${build.stderr.slice(-2000)}`);
  const flags =
    "--offline --include-fragments --no-progress --format json --index-files index.html --fallback-extensions html";
  const { stdout } = spawnSync(
    "lychee",
    [...flags.split(" "), "--exclude-path", "(print|404).html", "--root-dir", output, output],
    options,
  );
  const errors = Object.values(JSON.parse(stdout).error_map).flat();
  for (const directory of [output, sources]) rmSync(directory, { recursive: true });
  const urls = errors.map(({ url }) => url.replace(`file://${output}`, ""));
  // A link that leaves the site is undecided.
  return [...new Set(urls.filter((url) => url.startsWith("/")))];
}

async function listBroken() {
  const { links, checked, undecided = 0 } = await call("find_links", { broken: true });
  return { links, summary: `${checked} links, ${links.length} broken, ${undecided} undecided` };
}

async function write(tool, args) {
  const result = await call(tool, args);
  changeIds.push(result.changeId);
  repairCount += result.linksUpdated ?? 0;
  named.push(...[result.brokenLinks, result.unrepaired, result.mentions].flatMap((list) => list ?? []));
}

async function listPages() {
  const { paths } = await call("list_files", { path: values.pages, recursive: true });
  const included = paths.filter((path) => !new RegExp(values.exclude).test(path));
  return included.filter((path) => /\.(q?md|mdx)$/.test(path) && !/(^|\/)(_|SUMMARY|index\.)/.test(basename(path)));
}

async function moveFiles() {
  const pages = await listPages();
  const directories = [...new Set(pages.map((path) => dirname(path)))];
  for (let count = 0; count < Number(values.moves); count++) {
    const index = random(pages.length);
    const directory = random([dirname(pages[index]), random(directories), join(dirname(pages[index]), "moved")]);
    const destinationPath = join(directory, basename(pages[index]).replace(/(\.\w+)$/, `-m${count}$1`));
    await write("move_path", { sourcePath: pages[index], destinationPath });
    pages[index] = destinationPath;
  }
}

/** Headings that links lead to come first. Every other one is retitled by an edit. */
async function retitleHeadings() {
  const { links } = await call("find_links", { from: "." });
  const linked = new Set(links.map(({ target, link }) => `${target}#${link.split("#").at(-1).toLowerCase()}`));
  const headings = [];
  for (const path of await listPages()) {
    const { outline } = await call("read_file", { path, outlineOnly: true });
    for (const [index, { anchor, text: title }] of outline.entries()) {
      const isLinked = [anchor, title].some((name) => linked.has(`${path}#${name.toLowerCase()}`));
      if (title) headings.push({ path, index, rank: random(1000) - (isLinked ? 1000 : 0) });
    }
  }
  const chosen = headings.toSorted((left, right) => left.rank - right.rank).slice(0, Number(values.titles));
  for (const [count, { path, index }] of chosen.entries()) {
    const { outline } = await call("read_file", { path, outlineOnly: true });
    const old = outline[index].text;
    const title = `${random(["New", "2. Café & co:", "What's", "Re-read"])} ${old}`;
    const number = outline.slice(0, index + 1).filter((heading) => heading.text === old).length;
    const section = `${old} [${number}]`;
    if (count % 2 === 0) await write("move_section", { path, section, title });
    else
      await write("apply_markdown_edits", {
        path,
        edits: [{ type: "replace", target: { section, text: old, occurrence: 1 }, newText: title }],
      });
  }
  return chosen.length;
}

function report(label, items) {
  console.log(
    `${label}: ${items.length}${items
      .slice(0, 15)
      .map((item) => `\n  ${item}`)
      .join("")}`,
  );
}

try {
  const original = readDirectory(root);
  const before = await listBroken();
  const urlsBefore = values.build ? findBrokenInHtml() : [];
  const keysBefore = new Set(urlsBefore.map(toKey));
  console.log(`Before: ${before.summary}.`);
  const locate = ({ path, line, link }) => `${path}:${line} ${link}`;
  const getKey = ({ link, target }) => toKey(link.startsWith("#") ? target + link : link);
  if (values.build) {
    report(
      "Broken for us, and not in the HTML",
      before.links.filter((link) => !keysBefore.has(getKey(link))).map(locate),
    );
    const ownKeys = new Set(before.links.map(getKey));
    report(
      "Broken in the HTML, and not for us",
      urlsBefore.filter((url) => !ownKeys.has(toKey(url))),
    );
  }

  await moveFiles();
  const titleCount = await retitleHeadings();
  const after = await listBroken();
  console.log(
    `${values.moves} moves and ${titleCount} titles repaired ${repairCount} links, and named ${named.length}.`,
  );
  console.log(`After: ${after.summary}.`);
  const namedTexts = named.map(({ link, text: line }) => link ?? line);
  const isNamed = (key) => {
    const [name, fragment] = key.split("#");
    return namedTexts.some((each) => each.includes(fragment || name));
  };
  const oldLinks = new Set(before.links.map(({ link }) => link.split("#")[1] ?? toKey(link)));
  const oldFragments = new Set([...keysBefore].map((key) => key.split("#")[1]).filter(Boolean));
  const isNew = (key) => !keysBefore.has(key) && !oldFragments.has(key.split("#")[1]);
  const silent = [
    ...after.links
      .filter(({ link }) => !oldLinks.has(link.split("#")[1] ?? toKey(link)) && !namedTexts.includes(link))
      .map(locate),
    ...(values.build ? findBrokenInHtml() : []).filter((url) => isNew(toKey(url)) && !isNamed(toKey(url))),
  ];
  report("Newly broken, and not named", silent);
  report(
    "Named as broken",
    named.filter(({ reason }) => reason).map((item) => `${locate(item)}: ${item.reason}`),
  );

  for (const changeId of changeIds.toReversed()) await call("undo", { changeId });
  assert.deepEqual(readDirectory(root), original);
  console.log("Undo restored every byte.");
  process.exitCode = silent.length > 0 ? 1 : 0;
} finally {
  await bridge.close();
}

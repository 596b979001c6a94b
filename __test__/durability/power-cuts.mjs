// A copy of a mounted ext4 image holds only what has reached the device, as a disk does after a power cut.
import assert from "node:assert/strict";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";

import { readDirectory, writeDirectory } from "../support/disk-files.mjs";
import { replace, createTempDirectory, createRandom, waitUntil } from "../support/harness.mjs";
import { sh } from "../support/toolchain-cache.mjs";
import { startServer } from "./support.mjs";

const CUTS_PER_IMAGE = 25;
const MAX_DELAY_MS = 150;

function createChapter(index) {
  const sections = [1, 2, 3].map(
    (part) => `## Part ${index}.${part}\n\n${`Words of ${index}.${part}. `.repeat(200)}\n`,
  );
  return `# Chapter ${index} v0\n\n[next](../p${(index + 1) % 4}/c${index + 1}.md)\n\n${sections.join("\n")}`;
}

/** A call that is valid for `files`. `id` is unique. */
function chooseCall(random, files, id) {
  const path = random(Object.keys(files));
  const section = /^## (.*)/m.exec(files[path])?.[1];
  const directory = path.split("/")[0];
  const calls = [
    ["apply_markdown_edits", { path, edits: [{ type: "append", newText: `Line ${id}.` }] }],
    ["apply_markdown_edits", { glob: "**", ...replace(" v\\d+", ` v${id}`, { regex: true, all: true }) }],
    ["create_file", { path: `p${random(6)}/n${id}.md`, content: createChapter(id) }],
    ["move_path", { sourcePath: path, destinationPath: `p${random(6)}/m${id}.md` }],
    ["move_path", { sourcePath: directory, destinationPath: `d${id}` }],
    ["undo", {}],
    ["undo", {}],
  ];
  if (section) {
    const other = random(Object.keys(files).filter((each) => each !== path));
    const moves = [path, other].map((sourcePath, index) => ({ sourcePath, destinationPath: [other, path][index] }));
    if (other) calls.push(["move_path", { moves }]);
    for (const toPath of [`p${random(6)}/s${id}.md`, other]) calls.push(["move_section", { path, section, toPath }]);
  }
  if (Object.keys(files).length > 30)
    for (const each of [path, directory]) calls.push(["delete_path", { path: each, force: true }]);
  return random(calls);
}

export async function checkPowerCuts(t, count, seed) {
  const random = createRandom(seed);
  const [image, copy, mountPoint] = ["disk.img", "copy.img", "mount"].map((name) => join(createTempDirectory(), name));
  const [root, runtimeDir] = ["book", "runtime"].map((name) => join(mountPoint, name));
  const mount = () => sh(["mount", "-o", "loop", image, mountPoint]);
  const unmount = () => sh(["umount", mountPoint]);
  fs.mkdirSync(mountPoint);
  const tally = {};
  const countAs = (name) => (tally[name] = (tally[name] ?? 0) + 1);
  let nextId = 100;

  function createImage() {
    fs.writeFileSync(image, "");
    fs.truncateSync(image, 128 * 1024 * 1024);
    sh(["mkfs.ext4", "-q", "-F", "-b", "4096", image]);
    mount();
    const chapters = Array.from({ length: 48 }, (_, index) => [`p${index % 4}/c${index}.md`, createChapter(index)]);
    writeDirectory(root, Object.fromEntries(chapters));
    // A file with a second link is written in place.
    fs.linkSync(join(root, "p0/c0.md"), join(mountPoint, "link.md"));
    sh(["sync", "--file-system", root]);
  }

  /** Makes calls until the cut. Returns each acknowledged change, with the files before it, and the files after all. */
  async function runUntilCut() {
    const { call, pid } = await startServer(t, root, runtimeDir);
    const acknowledged = [];
    let files = readDirectory(root);
    let isCut = false;
    const cut = sleep(random(MAX_DELAY_MS)).then(() => (isCut = process.kill(pid, "SIGKILL")));
    let tool;
    for (;;) {
      let values;
      [tool, values] = chooseCall(random, files, nextId++);
      const result = await call(tool, values).catch((error) => error);
      // An error of the transport has a numeric code, or none.
      if (isCut && result instanceof Error && typeof result.code !== "string") break;
      if (result instanceof Error)
        assert.match(result.code, /NOTHING_TO_UNDO|UNDO_CONFLICT|AMBIGUOUS|TARGET_NOT/, result.message);
      else if (result.changeId) acknowledged.push({ id: result.changeId, before: files });
      files = readDirectory(root);
    }
    await cut;
    await waitUntil(() => !fs.existsSync(`/proc/${pid}`));
    sh(["cp", "--sparse=always", image, copy]);
    unmount();
    fs.renameSync(copy, image);
    mount();
    return { acknowledged, files, tool };
  }

  async function verify({ acknowledged, files, tool }) {
    const { call, client } = await startServer(t, root, runtimeDir);
    try {
      const { changes, notices } = await call("history", { limit: 1000 });
      assert.equal(notices, undefined);
      for (const { id } of acknowledged)
        assert.match(changes.find((change) => change.id === id).state, /^(done|undone)$/);
      if (isDeepStrictEqual(readDirectory(root), files)) {
        countAs("absent");
      } else {
        countAs(`undone: ${tool}, ${changes[0].state}`);
        await call("undo", { changeId: changes[0].id });
        assert.deepEqual(readDirectory(root), files);
      }
      const last = acknowledged.at(-1);
      if (!last) return;
      await call("undo", { changeId: last.id });
      assert.deepEqual(readDirectory(root), last.before);
      tally.acknowledged = (tally.acknowledged ?? 0) + acknowledged.length;
    } finally {
      await client.close();
    }
  }

  for (let index = 0; index < count; index += CUTS_PER_IMAGE) {
    createImage();
    try {
      for (let cut = index; cut < Math.min(count, index + CUTS_PER_IMAGE); cut++) await verify(await runUntilCut());
    } finally {
      sh(["umount", "--lazy", mountPoint]);
      fs.rmSync(image);
    }
  }
  t.diagnostic(JSON.stringify(tally));
}

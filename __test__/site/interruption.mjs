// A seeded write that a kill or a reload cuts off at a random instant. Its error must tell the truth,
// a repeat must do just the rest, and undo must bring back every byte.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, createRandom, waitUntil } from "../support/harness.mjs";
import { writer } from "./documents.mjs";
import { differing, listed } from "./history-cases.mjs";

const ANCHOR = "The end.";
const marked = (text) => text.replace(ANCHOR, `${ANCHOR}!`);
const mapFiles = (files, change) =>
  Object.fromEntries(Object.entries(files).flatMap(([path, text]) => change(path, text)));
const moved = (files, from, to) => mapFiles(files, (path, text) => [[path.replace(from, to), text]]);
const without = (files, gone) => mapFiles(files, (path, text) => (gone.test(path) ? [] : [[path, text]]));
const edited = (files, paths) => mapFiles(files, (path, text) => [[path, paths.includes(path) ? marked(text) : text]]);

/** Each gives a call, and the files once it has run. open.md is open. */
const WRITES = {
  edit: (files) => [["apply_markdown_edits", append(ANCHOR, "!")], files],
  editOpenFile: (files) => [
    ["apply_markdown_edits", { ...append(ANCHOR, "!"), path: "open.md" }],
    edited(files, ["open.md"]),
  ],
  bulkEdit(files) {
    const paths = Object.keys(files);
    return [["apply_markdown_edits", { ...append(ANCHOR, "!"), paths }], edited(files, paths)];
  },
  moveFile: (files) => [
    ["move_path", { sourcePath: "top.md", destinationPath: "new/top.md" }],
    moved(files, /^top/, "new/top"),
  ],
  moveFolder: (files) => [
    ["move_path", { sourcePath: "book", destinationPath: "new/tome" }],
    moved(files, /^book/, "new/tome"),
  ],
  deleteFile: (files) => [["delete_path", { path: "top.md" }], without(files, /^top/)],
  deleteFolder: (files) => [["delete_path", { path: "book", force: true }], without(files, /^book/)],
  create: (files) => [["create_file", { path: "new/a.md", content: "New." }], { ...files, "new/a.md": "New." }],
};
const KINDS = [...Object.keys(WRITES), "bulkEdit", "bulkEdit", "moveFolder", "moveFolder"];

/** Counts each kind of interruption and ending in `tally`. */
export async function runInterruption(start, seed, tally) {
  const random = createRandom(Math.imul(seed + 1, 2_654_435_761));
  const write = writer(random);
  const names = Array.from({ length: 36 }, (_, index) => `book/${random(["", "a/", "b/"])}${index}.md`);
  const files = Object.fromEntries(
    ["open.md", "top.md", "notes.md", ...names].map((path) => [path, `${ANCHOR}\n\n${write.document()}`]),
  );
  const [kind, how, native] = [random(KINDS), random(["reload", "reload", "kill", "take-over"]), random(3) === 0];
  const world = await start({ files, native, isSlow: true, isShared: how === "take-over" });
  const { call, stored } = world;
  await call("open_file", { path: "open.md" });
  const [request, expected] = WRITES[kind](files);
  const count = (name) => (tally[name] = (tally[name] ?? 0) + 1);
  try {
    // The journal shows when the write begins. Most take milliseconds, and some seconds.
    const before = new Set(await world.journal());
    const ending = call(...request).then(
      () => ({ code: "done" }),
      (error) => error,
    );
    await waitUntil(async () => (await world.journal()).some((name) => !before.has(name)), 6000);
    const isSlow = !world.hasExtension && (kind === "bulkEdit" || (kind === "moveFolder" && native));
    await sleep(random(isSlow ? 3000 : random([5, 30, 200])));
    await (how === "reload" ? world.user.reload() : world.restartBridge());
    const error = await ending;
    await waitUntil(async () => (await world.tabs()).length === 1, 6000);
    count(`${how} during ${kind}`);
    count(`${how} ended as ${typeof error.code === "string" ? error.code : "a dead agent"}`);

    if (error.code === "done") assert.deepEqual(await stored(), expected);
    else if (["SESSION_NOT_FOUND", "ACTION_TIMEOUT", "DOCUMENT_CHANGED", "AMBIGUOUS_TARGET"].includes(error.code))
      assert.deepEqual(await stored(), files);
    else if (how !== "kill") assert.ok(error.changeId, error.message);
    if (error.code === "PARTLY_DONE" && kind === "bulkEdit") {
      const done = listed(error, "Done").toSorted();
      assert.deepEqual(
        differing(edited(files, done), await stored()).filter((path) => path !== "open.md"),
        [],
      );
    }
    const [{ state } = {}] = (await call("history")).changes;
    if (state !== "done" && random(2) === 0) {
      await call("get_current_document");
      await call(...request);
      count("repeated");
      assert.deepEqual(await stored(), expected);
      if (kind === "edit") assert.equal((await call("get_current_document")).markdown, marked(files["open.md"]));
    }
    for (const { tool } of (await call("history")).changes) {
      await call("undo").catch((refusal) =>
        assert.equal(refusal.code, "NOTHING_TO_UNDO", `${tool}: ${refusal.message}`),
      );
    }
    assert.deepEqual(await stored(), files);
    assert.equal((await call("get_current_document")).markdown, files["open.md"]);
  } catch (error) {
    error.message = `${how} during ${kind}${native ? ", native" : ""}: ${error.message}`;
    throw error;
  }
}

// A tab answers a round only when it has run all of it, so a large job must not start with one long round.
import assert from "node:assert/strict";

import { chapters, interrupted, markAll, withMark } from "./site/history-cases.mjs";
import { starter } from "./site/test-tab.mjs";
import { startSession } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const FILES = Object.assign({}, ...Array.from({ length: 600 }, (_, folder) => chapters(1, `${folder}/`)));

/** For each kind of action, how many there were in the first round that had many. */
async function firstBatches(t, work) {
  const session = await startSession(t, { files: FILES, storageMode: "native-folder" });
  const first = {};
  session.tab.onRound = (actions) => {
    for (const type of new Set(actions.map((action) => action.type))) {
      const count = actions.filter((action) => action.type === type).length;
      if (count > 10) first[type] ??= count;
    }
  };
  await work(session);
  return first;
}

test("a search of many folders lists and reads a part first", async (t) => {
  const first = await firstBatches(t, async ({ call }) => {
    assert.equal((await call("search_files", { query: "ends" })).total, 600);
  });
  assert.deepEqual(first, { list_files: 256, read_file: 256 });
});

test("an edit of many named files looks up a part first", async (t) => {
  const first = await firstBatches(t, async ({ call, files }) => {
    await call("apply_markdown_edits", markAll(FILES));
    assert.deepEqual(Object.fromEntries(files), withMark(FILES));
  });
  assert.equal(first.list_files, 256);
});

test("a repeat looks at all earlier attempts together", async (t) => {
  const files = chapters(120);
  const world = await starter(t)({ files, isSlow: true });
  const looks = [];
  for (let attempt = 0; attempt < 5; attempt++) {
    const { tab } = world.user;
    looks.push(0);
    tab.onRound = (actions) => {
      if (tab.writes.length === 0 && actions.some(({ type }) => type === "get_current_document")) looks[attempt]++;
    };
    await interrupted(world, ["apply_markdown_edits", markAll(files)], 2, () => world.user.reload());
  }
  // One by one, each further attempt would add two. Calls that miss a round by a moment may add one or two in all.
  assert.ok(looks[4] <= looks[1] + 2, `The rounds that looked at the document: ${looks}`);
  await world.call("apply_markdown_edits", markAll(files));
  assert.deepEqual(await world.stored(), withMark(files));
});

// Ways to lose the means to undo. Like `cases.mjs`, each runs on the real website and on the test tab.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, replace, waitUntil } from "../support/harness.mjs";

const UNTIDY =
  "# A\n\nteh word\n\n```js\nx\n```\n\n| Name | City |\n|:--|--:|\n| Ada | York |\n\n- step\n  ```sh\n  ls\n  ```\n";
const BOOK = { "one.md": "It began with a storm.", "two.md": "The keeper saw the ship.", "three.md": "Nobody came." };

export const said = ({ notices = [] }) => notices.join(" ");
export const failure = (call) =>
  call.then(
    (result) => assert.fail(`It succeeded: ${JSON.stringify(result)}`),
    (error) => error,
  );
/** The paths that an interrupted call's error lists under this label. */
export const listed = ({ message }, label) =>
  JSON.parse(`[${new RegExp(`${label} \\(\\d+\\): (".*?")\\.`).exec(message)?.[1] ?? ""}]`);
export const differing = (files, others) =>
  Object.keys({ ...files, ...others })
    .filter((path) => files[path] !== others[path])
    .toSorted();

export const chapters = (count, folder = "") =>
  Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`${folder}${100 + index}.md`, `Chapter ${index} ends.\n`]),
  );
export const withMark = (files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, text.replace("ends", "ends!")]));
export const markAll = (files) => ({ ...append("ends", "!"), paths: Object.keys(files) });

/** Makes a call, and has `interrupt` run once it has changed `count` files. Gives its error. */
export async function interrupted({ call, stored }, [name, values], count, interrupt) {
  const before = await stored();
  const cutOff = waitUntil(async () => differing(before, await stored()).length >= count, 6000).then(interrupt);
  const [error] = await Promise.all([failure(call(name, values)), cutOff]);
  return error;
}

const inBothStorages = (name, body) => ({
  [name]: (start) => body(start),
  [`${name}, in a native folder`]: (start) => body((options) => start({ ...options, native: true })),
});

async function repeatUntilDone(call) {
  while (
    await call().then(
      () => false,
      (error) => error.code === "PARTLY_DONE" || assert.fail(error),
    )
  );
}

/** The website lists the folder after each file, so every write takes longer than the one before. */
export async function largeFolder(start, count) {
  const files = { ...BOOK, ...chapters(count, "large/") };
  const { call, stored } = await start({ files, isShared: true });
  const { changeId } = await call("delete_path", { path: "large", force: true });
  await repeatUntilDone(() => call("undo", { changeId }));
  assert.deepEqual(await stored(), files);
}

/** `count` files must be more than the tab can write in one call. */
export async function outOfTime(start, count) {
  const files = Object.assign({}, ...Array.from({ length: count / 20 }, (_, folder) => chapters(20, `${folder}/`)));
  const { call, stored } = await start({ files, isSlow: true });
  const edit = () => call("apply_markdown_edits", markAll(files));
  const { code, changeId, message } = await failure(edit());
  assert.deepEqual(
    [code, Number(/Done \((\d+)/.exec(message)?.[1])],
    ["PARTLY_DONE", differing(files, await stored()).length],
    message,
  );
  await repeatUntilDone(edit);
  assert.deepEqual(await stored(), withMark(files));
  assert.ok((await call("history", { changeId })).changes[0].finishedBy);
}

export const HISTORY_CASES = {
  ...inBothStorages("a deleted chapter comes back after a restart and a reload", async (start) => {
    const { call, restartBridge, reload, store, stored } = await start({ files: BOOK });
    const { changeId } = await call("delete_path", { path: "two.md" });
    await restartBridge();
    await store({ "one.md": `${BOOK["one.md"]} It went on.` });
    await reload();
    const undone = await call("undo");
    assert.deepEqual([undone.undone, (await stored())["two.md"]], [changeId, BOOK["two.md"]]);
    await reload();
    await call("undo", { changeId: undone.changeId });
    assert.deepEqual(Object.keys(await stored()).toSorted(), ["one.md", "three.md"]);
  }),

  async "an edit is undone after a reload, and after it was saved and closed"(start) {
    const files = { ...BOOK, "a.md": UNTIDY };
    const { call, restartBridge, reload, stored, user, hasExtension } = await start({ files });
    await call("open_file", { path: "a.md" });
    const first = await call("apply_markdown_edits", replace("teh", "the"));
    await call("apply_markdown_edits", replace("Ada", "Eve"));
    await sleep(1000);
    await reload();
    await call("undo");
    assert.equal((await call("get_current_document")).markdown, UNTIDY.replace("teh", "the"));
    await call("save_document");
    await call("open_file", { path: "one.md" });
    if (hasExtension) await user.closeTab("a.md");
    await restartBridge();
    await call("undo", { changeId: first.changeId });
    assert.deepEqual(await stored(), files);
  },

  async "a new folder is undone, and a folder's delete redone"(start) {
    const { call } = await start({ files: { ...BOOK, "d/e/a.md": "a" } });
    const entries = async () => (await call("list_files", { includeDirectories: true })).paths.toSorted();
    const before = await entries();
    assert.ok(
      (await call("undo", { changeId: (await call("create_folder", { path: "new/inner" })).changeId })).changeId,
    );
    await call("delete_path", { path: "d", force: true });
    const { changeId } = await call("undo");
    assert.deepEqual(await entries(), before);
    await call("undo", { changeId });
    assert.deepEqual(await entries(), Object.keys(BOOK).toSorted());
  },

  ...Object.fromEntries(
    Object.entries({
      "an empty folder": {},
      "a folder with other files": { "notes.md": "Buy milk." },
      "a draft of the same book": { "one.md": "It began with a storm. Or so.", "three.md": "Nobody came. Ever." },
      "a folder with the same names": { "one.md": "Call me Ishmael.", "three.md": "So we beat on." },
    }).map(([kind, otherFiles]) => [
      `undo does not follow Change Folder to ${kind}`,
      async (start) => {
        const { call, changeFolder, stored, storedInOther, tabs } = await start({
          files: BOOK,
          otherFiles,
          native: true,
        });
        const { changeId } = await call("delete_path", { path: "two.md" });
        await changeFolder("other");
        const [{ sessionId }] = await tabs();
        await assert.rejects(call("undo", { sessionId }), { code: /DOCUMENT_CHANGED|NOTHING_TO_UNDO/ });
        await assert.rejects(call("undo", { sessionId, changeId }), {
          code: "DOCUMENT_CHANGED",
          message: /sameWorkspace/,
        });
        await changeFolder("first");
        await call("undo");
        assert.deepEqual([await stored(), await storedInOther()], [BOOK, otherFiles]);
      },
    ]),
  ),

  async "undo asks before it follows Change Folder to a copy"(start) {
    const { "two.md": _, ...otherFiles } = BOOK;
    const { call, changeFolder, storedInOther } = await start({ files: BOOK, otherFiles, native: true });
    await call("open_file", { path: "one.md" });
    await call("delete_path", { path: "two.md" });
    await changeFolder("other");
    await assert.rejects(call("undo"), { code: "DOCUMENT_CHANGED" });
    await call("undo", { sameWorkspace: true });
    assert.deepEqual(await storedInOther(), BOOK);
  },

  async "what autosave rewrites is told, hidden from reads, and put back with the user's typing"(start) {
    const { call, user, stored } = await start({ files: { ...BOOK, "a.md": UNTIDY }, autosaves: true });
    const results = [await call("open_file", { path: "a.md" }), await call("history", { path: "a.md" })];
    assert.equal(results[1].changes.length, 1);
    await waitUntil(async () => (await stored())["a.md"] !== UNTIDY);
    // It is told once, in whichever result comes next.
    await waitUntil(async () => results.push(await call("list_files")) && /autosave/.test(results.map(said)), 100);
    assert.equal((await call("read_file", { path: "a.md" })).content, UNTIDY);
    await user.type("word", "s");
    await call("apply_markdown_edits", replace("Ada", "Eve"));
    await waitUntil(async () => (await stored())["a.md"].includes("Eve"));
    assert.match(said(await call("open_file", { path: "one.md" })), /put back/);
    assert.equal((await stored())["a.md"], UNTIDY.replace("word", "words").replace("Ada", "Eve"));
  },

  async "so is a save that autosave rewrites, by the next bridge too"(start) {
    const { call, restartBridge, stored } = await start({ files: { ...BOOK, "a.md": UNTIDY }, autosaves: true });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", { ...replace("teh", "the"), path: "a.md" });
    await call("save_document");
    await waitUntil(async () => (await stored())["a.md"].includes("jsx"));
    await restartBridge();
    await call("create_file", { path: "new.md", openAfterCreate: true });
    assert.equal((await stored())["a.md"], UNTIDY.replace("teh", "the"));
  },

  async "another program's change is not taken for autosave"(start) {
    const { call, store, stored } = await start({ files: { ...BOOK, "a.md": "```js\nx\n```\n" }, autosaves: true });
    await call("open_file", { path: "a.md" });
    await waitUntil(async () => (await stored())["a.md"].includes("jsx"));
    await sleep(1500);
    await call("get_current_document");
    const theirs = "```jsx\n<X/>\n```\n";
    await store({ "a.md": theirs });
    await sleep(4500);
    await call("open_file", { path: "one.md" });
    assert.equal((await stored())["a.md"], theirs);
  },

  async "what autosave rewrote is undone once the user has left the file"(start) {
    const files = { ...BOOK, "a.md": UNTIDY };
    const { call, user, stored } = await start({ files, autosaves: true });
    await call("open_file", { path: "a.md" });
    await waitUntil(async () => (await stored())["a.md"] !== UNTIDY);
    await user.open("one.md");
    await call("undo", { changeId: (await call("history", { path: "a.md" })).changes[0].id });
    assert.deepEqual(await stored(), files);
  },
};

/** These need writes that take a while. */
export const TAB_HISTORY_CASES = {
  ...inBothStorages("a reload during an edit of many files says which, and undo reverts those", async (start) => {
    const files = chapters(60);
    const world = await start({ files, isSlow: true });
    const error = await interrupted(world, ["apply_markdown_edits", markAll(files)], 36, () => world.user.reload());
    assert.deepEqual([error.code, listed(error, "Done")], ["PARTLY_DONE", differing(files, await world.stored())]);
    await world.call("undo", { changeId: error.changeId });
    assert.deepEqual(await world.stored(), files);
  }),

  async "repeating an edit whose bridge was killed does only the rest"(start) {
    const files = chapters(90);
    const world = await start({ files, isSlow: true });
    await interrupted(world, ["apply_markdown_edits", markAll(files)], 3, world.restartBridge);
    assert.equal((await world.call("history")).changes[0].state, "unfinished");
    assert.match(said(await world.call("apply_markdown_edits", markAll(files))), /the rest/);
    assert.deepEqual(await world.stored(), withMark(files));
    await world.call("undo");
    await world.call("undo");
    assert.deepEqual(await world.stored(), files);
  },

  async "an attached agent is told how far its call got when the owner is killed"(start) {
    const files = chapters(90);
    const world = await start({ files, isSlow: true, isShared: true });
    const error = await interrupted(world, ["apply_markdown_edits", markAll(files)], 3, world.restartBridge);
    assert.deepEqual([error.code, listed(error, "Done")], ["PARTLY_DONE", differing(files, await world.stored())]);
    assert.equal((await world.call("undo")).undone, error.changeId);
    assert.deepEqual(await world.stored(), files);
  },

  async "a new owner waits for the dead owner's round"(start) {
    const files = chapters(40);
    const world = await start({ files, writeDelayMs: 400 });
    await interrupted(world, ["apply_markdown_edits", markAll(files)], 9, world.restartBridge);
    await world.call("apply_markdown_edits", { ...replace("Chapter", "Part"), path: "139.md" });
    const then = await world.stored();
    await sleep(3000);
    assert.deepEqual([await world.stored(), then["139.md"].startsWith("Part")], [then, true]);
  },

  ...Object.fromEntries(
    ["repeat", "undo"].flatMap((next) =>
      Object.entries(
        inBothStorages(
          `a folder's move that a reload cut off leaves no partial copy after its ${next}`,
          async (start) => {
            const files = { ...BOOK, ...chapters(90, "d/") };
            const world = await start({ files, isSlow: true });
            const move = ["move_path", { sourcePath: "d", destinationPath: "e" }];
            // Reading all files can take as long as the move.
            const watched = { ...world, stored: () => world.stored("e") };
            const error = await interrupted(watched, move, 2, () => world.user.reload());
            assert.equal(error.code, "PARTLY_DONE");
            await (next === "undo" ? world.call("undo") : world.call(...move));
            assert.deepEqual(await world.stored(), next === "undo" ? files : { ...BOOK, ...chapters(90, "e/") });
          },
        ),
      ),
    ),
  ),

  ...Object.fromEntries(
    Object.entries({
      "other names": { "notes.md": "Buy milk." },
      "the same names": Object.fromEntries(Object.keys(chapters(50)).map((path) => [path, `Another book's ${path}`])),
    }).map(([kind, otherFiles]) => [
      `an edit of many files stops at Change Folder to one with ${kind}`,
      async (start) => {
        const files = chapters(50);
        const world = await start({ files, otherFiles, native: true, isSlow: true });
        const error = await interrupted(world, ["apply_markdown_edits", markAll(files)], 5, () =>
          world.changeFolder("other"),
        );
        assert.deepEqual([error.code, listed(error, "Done")], ["PARTLY_DONE", differing(files, await world.stored())]);
        // The files that were being written at that instant cannot be guarded, and must then be named.
        assert.deepEqual(differing(otherFiles, await world.storedInOther()), listed(error, "had them").toSorted());
        await assert.rejects(world.call("undo"), { code: "DOCUMENT_CHANGED" });
        await world.changeFolder("first");
        await world.call("undo");
        assert.deepEqual(await world.stored(), files);
      },
    ]),
  ),
};

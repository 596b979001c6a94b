// A user and an agent in one text, on a page that edits in place.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { fit } from "../dist/esm/browser/in-place.js";
import { browserTest } from "./support/browser.mjs";
import { select, startDemo, readStored, withView } from "./support/demo.mjs";
import { append, replace, createRandom, waitUntil } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

const UNDO = "ControlOrMeta+z";
const lines = (count, word) => Array.from({ length: count }, (_, line) => `${word} ${line}\n`).join("");

async function startWith(t, context, content) {
  const demo = await startDemo(t, context);
  await demo.call("create_file", { path: "a.md", content, openAfterCreate: true });
  const keyboard = await context.newCDPSession(demo.page);
  const compose = (text) =>
    keyboard.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  return { ...demo, compose, commit: (text) => keyboard.send("Input.insertText", { text }) };
}

for (const together of [1, 10]) {
  browserTest(
    `a typist keeps every key through 500 edits on both sides, sent ${together} at a time`,
    async (t, context) => {
      const shape = (marks, typed) => `A${marks}.\n\nB${marks}. Typed: ${typed} C${marks}.\n\nD${marks}.\n`;
      const { call, page, text, compose, commit } = await startWith(t, context, shape("0", ""));
      await select(page, "Typed: ", true);
      const random = createRandom(together);
      const done = new AbortController();
      let typed = "";
      async function type() {
        while (!done.signal.aborted) {
          const key = random([..."abcdefghij  ", "Enter", "日本"]);
          if (key === "日本") {
            for (const part of ["に", "にほ", "にほん"]) await Promise.all([compose(part), sleep(40)]);
            await commit(key);
          } else await Promise.all([page.keyboard.press(key), sleep(40)]);
          typed += key === "Enter" ? "\n" : key;
        }
      }
      const typing = type();
      const waits = [];
      const edit = (number) => {
        const edits = [..."ABCD"].flatMap((side) => replace(`${side}${number}.`, `${side}${number + 1}.`).edits);
        return call("apply_markdown_edits", { edits }, { onprogress: ({ message }) => waits.push(message) });
      };
      try {
        for (let next = 0; next < 500; next += together) {
          await Promise.all(Array.from({ length: together }, (_, index) => edit(next + index)));
          await sleep(together * 10);
        }
      } finally {
        done.abort();
        await typing;
      }
      await waitUntil(async () => (await text()).includes("D500."));
      assert.deepEqual([await text(), (await call("get_current_document")).markdown], Array(2).fill(shape(500, typed)));
      assert.deepEqual([waits, typed.includes("日本"), typed.length > 30], [[], true, true]);
    },
  );
}

browserTest("Ctrl+Z takes back the user's typing only, and the agent's undo its edit only", async (t, context) => {
  const { call, page, text } = await startWith(t, context, "one\ntwo\nthree\n");
  await select(page, "two", true);
  await page.keyboard.type(" typed");
  await call("apply_markdown_edits", { edits: [...replace("one", "first").edits, ...append("typed", "!").edits] });
  assert.deepEqual(await page.locator(".by-agent").allTextContents(), ["first", "!"]);
  await page.keyboard.type("s");
  assert.equal(await text(), "first\ntwo typeds!\nthree\n");
  for (let count = 0; count < 4; count++) await page.keyboard.press(UNDO);
  assert.equal(await text(), "first\ntwo!\nthree\n");
  await call("apply_markdown_edits", replace("three", "third"));
  await page.keyboard.type("?");
  await call("undo");
  assert.equal(await text(), "first\ntwo?!\nthree\n");
  await page.locator(".by-agent").first().waitFor({ state: "detached" });
});

browserTest("of thousands of changes, those in view are highlighted", async (t, context) => {
  const { call, page } = await startWith(t, context, `${"old\n".repeat(3000)}middle\n${"old\n".repeat(3000)}`);
  await select(page, "middle");
  await page.getByText("middle").waitFor();
  await call("apply_markdown_edits", replace("old", "new", { all: true }));
  const [drawn, marked] = await page.evaluate(() =>
    [".cm-line", ".by-agent"].map((selector) => document.querySelectorAll(selector).length),
  );
  assert.equal(marked, drawn - 1);
});

browserTest("a selection and the scroll position stay, and the agent is told the selection", async (t, context) => {
  const content = `${lines(300, "é😀 above")}Fix this\nsentence.\n${lines(300, "below")}`.replaceAll("\n", "\r\n");
  const { call, page } = await startWith(t, context, content);
  await select(page, "this\nsentence");
  const top = () => withView(page, (view) => Math.round(view.coordsAtPos(view.state.selection.main.from)?.top));
  const settled = () =>
    page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  const before = await settled().then(top);
  await call("apply_markdown_edits", {
    edits: [...append("above 0", "\n\nnew\n").edits, ...replace("below 299", "end").edits],
  });
  const after = await settled().then(top);
  assert.ok(Math.abs(after - before) <= 1, `It moved from ${before} to ${after}.`);
  const { selection } = await call("get_current_document");
  assert.deepEqual(selection, { text: "this\r\nsentence", startLine: 304, endLine: 305 });

  await page.keyboard.type("it\nup");
  await call("save_document");
  const expected = content.replace("above 0", "above 0\r\n\r\nnew\r\n").replace("below 299", "end");
  assert.equal((await readStored(page))["a.md"], expected.replace("this\r\nsentence", "it\r\nup"));
  await page.keyboard.press("ControlOrMeta+a");
  const long = await call("get_current_document");
  assert.deepEqual([JSON.stringify(long).length < 8000, long.selection.endLine], [true, 605]);
  assert.match(long.selection.more, /only its start/);
});

browserTest(
  "the caret and the undo history stay with their text, however close or large the edit",
  async (t, context) => {
    const { call, page, text, compose, commit } = await startWith(t, context, "");
    const before = (anchor, newText) => ({ edits: [{ type: "insert_before", target: { text: anchor }, newText }] });
    const many = lines(4000, "It has colour and some other words in it, colour");
    for (const [start, edit, expected] of [
      ["I saw the|", append("saw", " the cat and"), "I saw the cat and the|"],
      ["I saw the|", replace("saw", "saw a the b"), "I saw a the b the|"],
      ["- a\n|\n\nend", append("- a", "\n- b"), "- a\n- b\n|\n\nend"],
      ["one\n\n|two", before("two", "NEW\n\n"), "one\n\nNEW\n\n|two"],
      [
        `${many}colour a| colour`,
        replace("colour", "color", { all: true }),
        `${many.replaceAll("colour", "color")}color a| color`,
      ],
    ]) {
      await withView(
        page,
        (view, [insert, anchor]) => {
          view.focus();
          view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert }, selection: { anchor } });
        },
        [start.replace("|", ""), start.indexOf("|")],
      );
      await call("apply_markdown_edits", edit);
      await page.keyboard.type("|");
      assert.ok((await text()) === expected, (await text()).slice(-60));
    }
    await call("undo");
    await page.keyboard.type("|");
    assert.match(await text(), /colour a\|\| colour$/);

    await call("save_document");
    await call("create_file", { path: "b.md", content: "teh cat sat on a mat", openAfterCreate: true });
    await select(page, "sat ", true);
    await compose("に");
    await call("apply_markdown_edits", {
      edits: [...replace("teh", "One\nthe").edits, ...replace("mat", "rug").edits],
    });
    await compose("にほ");
    await call("apply_markdown_edits", replace("cat", "dog"));
    await commit("日本");
    assert.equal((await call("get_current_document")).markdown, "One\nthe dog sat 日本on a rug");
    await waitUntil(async () => (await text()) === "One\nthe dog sat 日本on a rug");
  },
);

browserTest("a lone CR stays a line break of its own", async (t, context) => {
  const { call, page, text } = await startWith(t, context, "a\rX\nbcd\n");
  await select(page, "X");
  await page.keyboard.press("Backspace");
  await select(page, "bc", true);
  await page.keyboard.type("!");
  assert.deepEqual([await text(), (await call("get_current_document")).markdown], ["a\n\nbc!d\n", "a\r\n\nbc!d\n"]);
});

browserTest("opening a file selects nothing", async (t, context) => {
  const { call, page, text } = await startWith(t, context, "one\ntwo\nthree\n");
  await select(page, "two", true);
  const { markdown } = await call("open_file", { path: "welcome.md" });
  await page.keyboard.type("x");
  assert.equal(await text(), `x${markdown}`);
});

browserTest("a write is refused if the user has typed in what it rests on", async (t, context) => {
  const { call, page, text } = await startWith(t, context, "# A\n\nword\n\n# B\n\nmore\n");
  const { revision } = await call("get_current_document");
  await select(page, "word", true);
  // Each focus event sends a heartbeat, which makes the bridge's last text look fresh.
  const typeUnseen = (key) =>
    page.keyboard.type(key).then(() => page.evaluate(() => dispatchEvent(new Event("focus"))));
  await typeUnseen("s");
  await assert.rejects(call("apply_markdown_edits", { ...replace("more", "less"), expectedRevision: revision }), {
    code: "STALE_REVISION",
  });
  await typeUnseen("!");
  await assert.rejects(call("apply_markdown_edits", { edits: [{ type: "delete", target: { section: "A" } }] }), {
    code: "STALE_REVISION",
  });
  await call("apply_markdown_edits", { edits: [{ type: "delete", target: { section: "B" } }] });
  assert.match(await text(), /^# A\n\nwords!\n+$/);
});

browserTest("saves, and edits by path, leave a typist's caret and undo history alone", async (t, context) => {
  const { call, page, text } = await startWith(t, context, "0.\n\nTyped: \n\nend\n");
  await select(page, "Typed: ", true);
  const keys = "abcdefghij".repeat(8);
  let [count, isDone] = [0, false];
  const typing = page.keyboard.type(keys, { delay: 15 }).then(() => (isDone = true));
  await waitUntil(async () => {
    await call("apply_markdown_edits", { ...replace(`${count}.`, `${++count}.`), path: "a.md" });
    await call("save_document");
    return isDone;
  });
  await typing;
  assert.equal(await text(), `${count}.\n\nTyped: ${keys}\n\nend\n`);
  for (let step = 0; step < keys.length; step++) await page.keyboard.press(UNDO);
  assert.equal(await text(), `${count}.\n\nTyped: \n\nend\n`);
});

test("changes move past typing that came after the read, and never cover it", () => {
  const changes = [
    [0, "one", "1"],
    [4, "two", "2"],
  ];
  const ranges = (text) => fit(changes, "one two", text)?.map(({ from, to }) => text.slice(from, to) + from);
  assert.deepEqual(ranges("one and two"), ["one0", "two8"]);
  assert.deepEqual(ranges("onetwo"), ["one0", "two3"]);
  assert.deepEqual(ranges("one two!"), ["one0", "two4"]);
  for (const text of ["one twXo", "on two"]) assert.equal(ranges(text), undefined, text);
});

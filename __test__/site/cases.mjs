// Ways to lose text. Each runs on the real website (`npm run test:site`) and on the test tab (`npm test`).
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, replace, waitUntil } from "../support/harness.mjs";

const TABLE = "| Name  | City    |\n|:------|--------:|\n| Ada   | NewYork |\n| a \\| b | c      |\n";
const LIST = "- step\n  ```sh\n  ls\n  ```\n- next\n";
const UNTIDY = `# A\n\nteh word\n\n\`\`\`js\nx\n\`\`\`\n\n${TABLE}\n${LIST}\n# B\n\nlast\n`;
const FIXED = UNTIDY.replace("teh", "the");

const section = (type, name, newText) => ({ edits: [{ type, target: { section: name }, newText }] });
const said = ({ notices = [] }) => notices.join(" ");

/** Opens `text` as a.md, runs `work`, saves, and expects `expected` in the file. */
const saves = (text, work, expected) => async (start) => {
  const world = await start({ files: { "a.md": text } });
  assert.equal((await world.call("open_file", { path: "a.md" })).markdown, text);
  await work(world);
  await world.call("save_document");
  assert.deepEqual(await world.stored(), { "a.md": expected });
};

const fenced = (fence) => `# A\n\n${fence}\n\n# B\n\nb\n\n\`\`\`\nkept\n\`\`\`\n`;

export const CASES = {
  ...Object.fromEntries(
    ['```sh title="x"\nls\n```', "```{r}\nx\n```", " ```\n x\n ```"].map((fence) => [
      `deleting a section with ${JSON.stringify(fence)} spares the next`,
      saves(fenced(fence), ({ call }) => call("apply_markdown_edits", section("delete", "A")), fenced("").slice(7)),
    ]),
  ),

  "a section that is read and written back changes by one word": saves(
    UNTIDY,
    async ({ call }) => {
      const { markdown } = await call("get_current_document", { section: "A" });
      await call("apply_markdown_edits", section("replace", "A", markdown.replace("teh", "the")));
    },
    FIXED,
  ),

  "an anchor never matches the editor's own words": saves(
    "Use bash.\n\n```sh\nls\n```\n",
    ({ call }) => call("apply_markdown_edits", replace("bash", "zsh", { all: true })),
    "Use zsh.\n\n```sh\nls\n```\n",
  ),

  "a change that the editor cannot show is saved": saves(
    "```jsx\nx\n```\n",
    ({ call }) => call("apply_markdown_edits", replace("jsx", "js")),
    "```js\nx\n```\n",
  ),

  "a space typed in a cell is saved, and the padding stays": saves(
    TABLE,
    ({ user }) => user.type("New", " "),
    TABLE.replace("NewYork", "New York"),
  ),

  "a key in the raw view keeps CRLF": saves(
    UNTIDY.replaceAll("\n", "\r\n"),
    async ({ user }) => (await user.view("raw"), user.type("last", "!")),
    UNTIDY.replace("last", "last!").replaceAll("\n", "\r\n"),
  ),

  "a new line typed into a CRLF file gets CRLF": saves(
    "one two\r\n\r\nend\r\n",
    ({ user }) => user.type("one", "\nx"),
    "one\r\nx two\r\n\r\nend\r\n",
  ),

  "an edit outlives a reload": saves(
    UNTIDY,
    async (world) => {
      await world.call("apply_markdown_edits", append("last\n", `\n${LIST}`));
      await world.reload();
      await world.call("get_current_document");
    },
    `${UNTIDY}\n${LIST}`,
  ),

  "an edit outlives the bridge": saves(
    UNTIDY,
    async (world) => {
      await world.call("apply_markdown_edits", append("last\n", `\n${LIST}`));
      await world.restartBridge();
    },
    `${UNTIDY}\n${LIST}`,
  ),

  "so does one that looks like the editor's rewriting": saves(
    "```js\nx\n```\n",
    async (world) => {
      await world.call("apply_markdown_edits", replace("js", "jsx"));
      await world.restartBridge();
    },
    "```jsx\nx\n```\n",
  ),

  "an edit outlives both": saves(
    "one\n",
    async (world) => {
      await world.call("apply_markdown_edits", replace("one", "two"));
      await world.reload();
      await world.restartBridge();
    },
    "two\n",
  ),

  async "an untitled document is saved as it was written"(start) {
    const { call, stored } = await start();
    await call("replace_current_document", { markdown: LIST });
    await call("save_document", { path: "list" });
    assert.deepEqual(await stored(), { "list.md": LIST });
  },

  async "a copy that is saved after a reload has the true text"(start) {
    const { call, reload, stored } = await start({ files: { "a.md": UNTIDY } });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", replace("teh", "the"));
    await reload();
    await call("get_current_document");
    await call("save_document", { path: "b.md" });
    assert.deepEqual(await stored(), { "a.md": UNTIDY, "b.md": FIXED });
  },

  async "a file that the user opened and typed in is saved with both changes and no other"(start) {
    const { call, user, stored } = await start({ files: { "a.md": UNTIDY } });
    await user.open("a.md");
    await user.type("last", " typed");
    assert.match(said(await call("apply_markdown_edits", replace("teh", "the"))), /Tell them/);
    await call("save_document");
    assert.deepEqual(await stored(), { "a.md": FIXED.replace("last", "last typed") });
  },

  async "a file that the user has only opened is not unsaved work"(start) {
    const { call, user } = await start({ files: { "a.md": "```rs\nx\n```\n", "b.md": "b" } });
    await user.open("a.md");
    assert.equal((await call("get_workspace_status")).hasUnsavedChanges, false);
    assert.equal((await call("get_current_document")).dirty, false);
    await call("open_file", { path: "b.md" });
  },

  async "another program's change to the open file is told, and never overwritten"(start) {
    const { call, store, stored } = await start({ files: { "a.md": UNTIDY } });
    await call("open_file", { path: "a.md" });
    await store({ "a.md": FIXED });
    assert.match(said(await call("get_current_document")), /changed on disk/);
    await call("apply_markdown_edits", replace("last", "end"));
    await assert.rejects(call("save_document"), { code: "FILE_CHANGED", message: /\[-the-]\{\+teh\+}/ });
    assert.deepEqual(await stored(), { "a.md": FIXED });
  },

  async "so is one made before the bridge first looked"(start) {
    const { call, user, store, stored } = await start({ files: { "a.md": UNTIDY } });
    await user.open("a.md");
    await user.type("last", "!");
    await store({ "a.md": FIXED });
    await call("apply_markdown_edits", replace("Ada", "Eve"));
    await assert.rejects(call("save_document"), { code: "FILE_CHANGED" });
    assert.deepEqual(await stored(), { "a.md": FIXED });
  },

  ...Object.fromEntries(
    [
      ["open_file", { path: "a.md", discardUnsavedChanges: true }],
      ["save_document", { overwrite: true }],
    ].map(([name, values]) => [
      `undoing ${name} over another program's change protects that change again`,
      async (start) => {
        const { call, store, stored } = await start({ files: { "a.md": UNTIDY } });
        await call("open_file", { path: "a.md" });
        await call("apply_markdown_edits", replace("last", "end"));
        await store({ "a.md": FIXED });
        await call(name, values);
        await call("undo");
        await assert.rejects(call("save_document"), { code: "FILE_CHANGED" });
        const { markdown } = await call("get_current_document");
        assert.deepEqual([await stored(), markdown], [{ "a.md": FIXED }, UNTIDY.replace("last", "end")]);
      },
    ]),
  ),

  async "a save under another path waits for the typist before it writes"(start) {
    const { call, user, stored } = await start({ files: { "a.md": UNTIDY }, native: true });
    await call("open_file", { path: "a.md" });
    await user.type("last", "!");
    await call("save_document", { path: "new/b.md" });
    assert.deepEqual(await stored(), { "a.md": UNTIDY, "new/b.md": UNTIDY.replace("last", "last!") });
  },

  "typing in a CRLF code block adds no line": saves(
    "a\r\n\r\n```js\r\nlet x;\r\n```\r\n",
    ({ user }) => user.type("let x", "y"),
    "a\r\n\r\n```js\r\nlet xy;\r\n```\r\n",
  ),

  async "a title that a save resets is named"(start) {
    const { call, user } = await start({ files: { "a.md": UNTIDY } });
    await call("open_file", { path: "a.md" });
    await user.retitle("My title");
    await call("apply_markdown_edits", replace("teh", "the"));
    assert.match(said(await call("save_document")), /"My title"/);
  },

  async "a section is replaced only as it was seen"(start) {
    const { call, user } = await start({ files: { "a.md": "# A\n\none\n\n# B\n\ntwo\n" } });
    await call("open_file", { path: "a.md" });
    await user.type("one", " more");
    for (const type of ["replace", "delete"]) {
      await assert.rejects(call("apply_markdown_edits", section(type, "A", "# A")), {
        code: "STALE_REVISION",
        message: /one\{\+ more\+}/,
      });
    }
    await call("apply_markdown_edits", section("replace", "B", "# B\n\n2\n"));
    assert.equal((await call("get_current_document")).markdown, "# A\n\none more\n\n# B\n\n2\n");
  },

  async "a section is replaced only if it was seen whole"(start) {
    const { call } = await start({ files: { "a.md": `# A\n\n${"A long line.\n".repeat(900)}` } });
    const { nextCursor } = await call("read_file", { path: "a.md", section: "A" });
    const edit = () => call("apply_markdown_edits", { ...section("replace", "A", "# A\n"), path: "a.md" });
    await assert.rejects(edit(), { code: "PARTIAL_READ" });
    await call("read_file", { path: "a.md", section: "A", cursor: nextCursor });
    await edit();
  },

  async "a file is overwritten or deleted only as it was seen"(start) {
    const { call, store, stored } = await start({ files: { "a.md": "one" } });
    await call("read_file", { path: "a.md" });
    await store({ "a.md": "theirs" });
    for (const [name, values] of [
      ["create_file", { content: "mine", overwrite: true }],
      ["save_document", { overwrite: true }],
      ["delete_path", {}],
    ]) {
      await assert.rejects(call(name, { path: "a.md", ...values }), { code: "STALE_REVISION" });
    }
    assert.deepEqual(await stored(), { "a.md": "theirs" });
  },

  async "an edit is refused while the user keeps typing, and no key is lost"(start) {
    const { call, user } = await start({ files: { "a.md": "top\n\nbottom\n" }, timeouts: { typing: 3000 } });
    await call("open_file", { path: "a.md" });
    const [keys, progress] = ["x".repeat(32), []];
    const typing = user.type("top", keys, 250);
    await sleep(2000);
    const edit = call("apply_markdown_edits", replace("bottom", "end"), { onprogress: (step) => progress.push(step) });
    await assert.rejects(edit, { code: "USER_TYPING" });
    await typing;
    assert.match(progress[0].message, /typing/);
    assert.equal((await call("get_current_document")).markdown, `top${keys}\n\nbottom\n`);
  },

  async "undoing a save of LICENSE leaves LICENSE.md alone"(start) {
    const files = { LICENSE: "old", "LICENSE.md": "other" };
    const { call, stored } = await start({ files });
    await call("open_file", { path: "LICENSE" });
    await call("apply_markdown_edits", replace("old", "new"));
    await call("save_document");
    assert.deepEqual(await stored(), { ...files, LICENSE: "new" });
    await call("undo");
    assert.deepEqual([await stored(), (await call("get_current_document")).markdown], [files, "new"]);
  },

  async "a bare name is deleted by its revision, and restored"(start) {
    const files = { LICENSE: "old", "LICENSE.md": "other" };
    const { call, stored } = await start({ files });
    const { revision } = await call("read_file", { path: "LICENSE" });
    await call("delete_path", { path: "LICENSE", expectedRevision: revision });
    await call("undo");
    assert.deepEqual(await stored(), files);
  },

  async "undoing a discard does not drop what the user is typing"(start) {
    const { call, user } = await start({ files: { "a.md": "alpha", "b.md": "beta" } });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", replace("alpha", "draft"));
    await call("open_file", { path: "b.md", discardUnsavedChanges: true });
    await user.type("beta", "1");
    await Promise.all([user.type("beta1", "234", 300), assert.rejects(call("undo"), { code: "UNDO_CONFLICT" })]);
    assert.equal((await call("get_current_document")).markdown, "beta1234");
  },

  async "unsaved work in a second tab protects its file"(start) {
    const { call, tabs, secondTab } = await start({ files: { "a.md": "alpha", "b.md": UNTIDY } });
    const [{ sessionId }] = await tabs();
    const other = await secondTab();
    await waitUntil(async () => (await tabs()).length === 2, 6000);
    await other.open("b.md");
    await call("delete_path", { path: "b.md", sessionId });
    await other.open("a.md");
    await other.type("alpha", "!");
    await assert.rejects(call("delete_path", { path: "a.md", sessionId }), {
      code: "FORCE_REQUIRED",
      message: /another tab/,
    });
  },

  async "a control character is refused, with its likely cause"(start) {
    const { call, stored } = await start({ files: { "a.md": "x" } });
    await call("open_file", { path: "a.md" });
    for (const [name, values] of [
      ["create_file", { path: "b.md", content: "$\frac{1}{2}$" }],
      ["replace_current_document", { markdown: "$\frac{1}{2}$" }],
      ["apply_markdown_edits", { ...replace("x", "$\frac{1}{2}$"), path: "a.md" }],
    ]) {
      await assert.rejects(call(name, values), { code: "INVALID_ARGUMENTS", message: /U\+000C.*backslash/ });
    }
    assert.deepEqual(await stored(), { "a.md": "x" });
  },

  async "a lapsed permission is explained, and the save works once it is given"(start) {
    const { call, restartBrowser, stored } = await start({ files: { "a.md": UNTIDY }, native: true });
    await call("open_file", { path: "a.md" });
    await call("apply_markdown_edits", replace("teh", "the"));
    await restartBrowser({ allowsFolder: false });
    await assert.rejects(call("list_files"), { message: /click in the tab and allow/ });
    await assert.rejects(call("save_document", { overwrite: true }), { message: /click in the tab and allow/ });
    await restartBrowser({ allowsFolder: true });
    await call("get_current_document");
    await call("save_document");
    assert.deepEqual(await stored(), { "a.md": FIXED });
  },
};

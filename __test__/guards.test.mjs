// Nothing is destroyed unless the call says so, and a write goes to the document that was meant.
import assert from "node:assert/strict";

import { append, openTab, replace, startAgent, startSession, waitUntil } from "./support/harness.mjs";
import { test } from "./support/test.mjs";

test("an existing file is judged by the name that the tab would write", async (t) => {
  const { call, files, tab } = await startSession(t, {
    files: { "notes.md": "n", "what-.md": "w", "p.png": "\0" },
    text: "draft",
  });
  for (const path of ["notes", "/notes.md", "what?", "p.png"]) {
    await assert.rejects(call("create_file", { path }), { code: "ALREADY_EXISTS" });
    await assert.rejects(call("save_document", { path }), { code: "ALREADY_EXISTS" });
  }
  await assert.rejects(call("create_file", { path: "p.png", content: "", overwrite: true }), {
    code: "FORCE_REQUIRED",
    message: /Undo could not/,
  });
  await assert.rejects(call("create_file", { path: "notes", overwrite: true }), { message: /needs content/ });
  assert.deepEqual(tab.writes, []);
  assert.equal((await call("create_file", { path: "what?", content: "new", overwrite: true })).path, "what-.md");
  await call("create_file", { path: "NOTES.md" });
  assert.deepEqual([files.get("what-.md"), files.get("notes.md")], ["new", "n"]);
});

test("a native folder ignores case", async (t) => {
  const { call, files } = await startSession(t, { files: { "Docs/notes.md": "n" }, storageMode: "native-folder" });
  await assert.rejects(call("create_file", { path: "docs/NOTES" }), {
    code: "ALREADY_EXISTS",
    message: /Docs\/notes\.md/,
  });
  await call("move_path", { sourcePath: "docs/notes.md", destinationPath: "Docs/Notes.md" });
  assert.deepEqual([...files.keys()], ["Docs/Notes.md"]);
});

test("a delete that would lose more than one saved text needs force, and says why", async (t) => {
  const files = { "d/a.md": "a", "d/p.png": "\0", "open.md": "o", "what?.md": "w" };
  const { call, tab } = await startSession(t, { files, open: "open.md", text: "unsaved" });
  await assert.rejects(call("delete_path", { path: "d" }), { code: "FORCE_REQUIRED", message: /not empty.*d\/p\.png/ });
  await assert.rejects(call("delete_path", { path: "/open.md" }), { code: "FORCE_REQUIRED", message: /unsaved/ });
  await assert.rejects(call("delete_path", { path: "what?.md" }), {
    code: "FORCE_REQUIRED",
    message: /Undo could not/,
  });
  await assert.rejects(call("open_file", { path: "d/a.md" }), { code: "UNSAVED_CHANGES" });
  await assert.rejects(call("create_file", { path: "open.md", content: "", overwrite: true }), {
    code: "UNSAVED_CHANGES",
  });
  assert.deepEqual(tab.writes, []);
});

test("a path means the obvious file", async (t) => {
  const stored = "café/résumé.md".normalize("NFD");
  const { call, files } = await startSession(t, {
    files: { [stored]: "text", "guides/x.md": "", "a.md": "", "b.md": "" },
  });
  for (const path of ["café/résumé.md", "./café\\résumé.md", " /café// résumé.md "]) {
    assert.equal((await call("read_file", { path })).path, stored);
  }
  assert.deepEqual((await call("list_files", { path: "café/" })).paths, [stored]);
  await assert.rejects(call("read_file", { path: "guide/x.md" }), {
    code: "FILE_NOT_FOUND",
    message: /Did you mean "guides\/x.md"/,
  });
  for (const [name, path] of [
    ["read_file", "../a.md"],
    ["delete_path", "/"],
    ["create_file", "new/"],
    ["read_file", "guides"],
    ["create_file", "a.md/b"],
  ]) {
    await assert.rejects(call(name, { path }), { code: "INVALID_PATH" });
  }
  const move = async (sourcePath, destinationPath) =>
    (await call("move_path", { sourcePath, destinationPath })).destinationPath;
  assert.deepEqual(
    [await move("a.md", "guides"), await move("b.md", "new/"), await move("new/b.md", "/"), await move("b.md", "c")],
    ["guides/a.md", "new/b.md", "b.md", "c.md"],
  );
  await assert.rejects(move("c.md", "guides/x"), { code: "ALREADY_EXISTS" });
  await assert.rejects(move("guides", "guides/inner"), { code: "INVALID_PATH" });
  assert.equal(files.size, 4);
});

test("a replace is refused once the user has typed, even after the agent's own edit or beside a read", async (t) => {
  const { call, editor } = await startSession(t, { text: "one\n" });
  await call("get_current_document");
  editor.type((text) => `${text}typed\n`);
  await assert.rejects(call("replace_current_document", { markdown: "" }), {
    code: "STALE_REVISION",
    message: /\+typed/,
  });
  await call("apply_markdown_edits", replace("one", "two"));
  const [, replaced] = await Promise.allSettled([
    call("get_current_document"),
    call("replace_current_document", { markdown: "" }),
  ]);
  assert.deepEqual([replaced.reason.code, editor.text], ["STALE_REVISION", "two\ntyped\n"]);
  await call("replace_current_document", { markdown: "now that it has been read" });
});

test("a write is refused once another file or tab is the target", async (t) => {
  const { call, editor, port, tab } = await startSession(t, {
    files: { "a.md": "same", "b.md": "same" },
    open: "a.md",
  });
  const writes = [
    ["replace_current_document", { markdown: "" }],
    ["apply_markdown_edits", append("same", "!")],
    ["save_document", {}],
  ];
  await call("get_current_document");
  editor.open("b.md");
  for (const write of writes)
    await assert.rejects(call(...write), { code: "DOCUMENT_CHANGED", message: /b\.md, not a\.md/ });
  editor.open("a.md");
  const other = openTab(t, port, { files: { "a.md": "same" }, open: "a.md" });
  await waitUntil(async () => (await call("get_workspace_status")).sessionId === other.sessionId);
  for (const write of writes)
    await assert.rejects(call(...write), { code: "DOCUMENT_CHANGED", message: new RegExp(tab.sessionId) });
  await call("apply_markdown_edits", { ...append("same", "!"), sessionId: tab.sessionId });
  assert.deepEqual([editor.text, other.writes], ["same!", []]);
});

test("what the user does between the check and the write is kept", async (t) => {
  const { call, editor, tab, files } = await startSession(t, {
    files: { "a.md": "", "b.md": "a one b", "c.md": "| a   |\n|---|\n" },
    open: "a.md",
  });
  await call("get_current_document");
  tab.onNextWrite(() => editor.type(() => "typed"));
  await assert.rejects(call("replace_current_document", { markdown: "a b" }), { code: "STALE_REVISION" });
  assert.equal(editor.text, "typed");

  await call("get_current_document");
  tab.onNextWrite(() => editor.type(() => "a one b"));
  await assert.rejects(call("replace_current_document", { markdown: "" }), { code: "STALE_REVISION" });

  tab.onNextWrite(() => editor.open("b.md"));
  await assert.rejects(call("apply_markdown_edits", replace("one", "two")), { code: "DOCUMENT_CHANGED" });
  assert.equal(editor.text, "a one b");

  await call("open_file", { path: "c.md" });
  tab.onNextWrite(() => editor.type((text) => `${text}typed`));
  await assert.rejects(call("open_file", { path: "b.md" }), { code: "UNSAVED_CHANGES" });
  assert.deepEqual([editor.state.filePath, editor.text], ["c.md", "| a |\n| --- |\ntyped"]);

  tab.onNextWrite(() => files.set("b.md", "someone else's"));
  await assert.rejects(call("apply_markdown_edits", { ...replace("one", "two"), path: "b.md" }), {
    code: "FILE_CHANGED",
  });
  assert.equal(files.get("b.md"), "someone else's");
});

test("an edit waits for a pause in typing, and holds up only its own agent", async (t) => {
  const { call, editor, tab, flags, files } = await startSession(t, { text: "top\n\nbottom" });
  const other = await startAgent(t, flags);
  let [keystrokes, isWaiting] = [0, false];
  const typist = setInterval(() => editor.type((text) => (keystrokes++, text.replace("\n", "\nx"))), 100);
  t.after(() => clearInterval(typist));
  await waitUntil(() => keystrokes > 0);
  await call("get_current_document");
  const edit = call("apply_markdown_edits", replace("bottom", "edited"), { onprogress: () => (isWaiting = true) });
  const read = call("get_current_document");
  await waitUntil(() => isWaiting);
  await other.call("create_file", { path: "other.md", content: "other" });
  assert.deepEqual([files.get("other.md"), tab.writes.length], ["other", 1]);
  clearInterval(typist);
  assert.match((await edit).notices.join(), /Tell them/);
  assert.equal((await read).markdown, `top\n${"x".repeat(keystrokes)}\nedited`);
});

test("a replace with no precondition is the tab's own, and any other is guarded", async (t) => {
  const { call, editor } = await startSession(t, { files: { "a.md": "old" }, open: "a.md" });
  await call("replace_current_document", { markdown: "one" });
  assert.equal(editor.banner, "replace_current_document");
  await call("replace_current_document", { markdown: "two" });
  assert.equal(editor.banner, "apply_markdown_edits");
});

test("a save says when the file changed on disk, and a discard really reverts", async (t) => {
  const { call, editor, files } = await startSession(t, { files: { "a.md": "saved" }, open: "a.md", text: "unsaved" });
  files.set("a.md", "theirs");
  await assert.rejects(call("save_document"), { code: "FILE_CHANGED" });
  const { markdown, dirty } = await call("open_file", { path: "a.md", discardUnsavedChanges: true });
  assert.deepEqual([markdown, dirty, editor.text, editor.document.dirty], ["theirs", false, "theirs", false]);
});

test("a write that a keystroke wipes out before the render is made again", async (t) => {
  const { call, editor, tab } = await startSession(t, { text: "teh word" });
  tab.onNextWrite(() => {
    editor.render = () => {
      delete editor.render;
      editor.type(() => "teh word!");
    };
  });
  await call("apply_markdown_edits", replace("teh", "the"));
  assert.deepEqual([editor.text, tab.writes.length], ["the word!", 2]);
});

test("reading part of a file does not license overwriting it", async (t) => {
  const { call, files } = await startSession(t, { files: { "a.md": "one\ntwo\n" } });
  const overwrite = () => call("create_file", { path: "a.md", content: "new", overwrite: true });
  await call("read_file", { path: "a.md", endLine: 1 });
  await assert.rejects(overwrite(), { code: "PARTIAL_READ" });
  await call("read_file", { path: "a.md", startLine: 2 });
  await overwrite();
  assert.equal(files.get("a.md"), "new");
});

test("a read that is sent beside a write still counts", async (t) => {
  const { call, editor, files } = await startSession(t, { files: { "a.md": "one", "b.md": "two" }, open: "a.md" });
  await Promise.all([
    call("get_current_document"),
    call("read_file", { path: "b.md" }),
    call("create_file", { path: "z" }),
  ]);
  files.set("b.md", "theirs");
  await assert.rejects(call("create_file", { path: "b.md", content: "", overwrite: true }), { code: "STALE_REVISION" });
  await Promise.all([call("read_file", { path: "b.md" }), call("create_folder", { path: "d" })]);
  await call("create_file", { path: "b.md", content: "mine", overwrite: true });
  editor.open("b.md");
  await assert.rejects(call("replace_current_document", { markdown: "" }), { code: "DOCUMENT_CHANGED" });
});

test("a line that was removed from a section's end makes it stale, and the agent's own writes do not", async (t) => {
  const { call, files } = await startSession(t, { files: { "a.md": "# A\n\n- a\n- b\n\n# B\n", "c.md": "one" } });
  await call("read_file", { path: "a.md" });
  files.set("a.md", "# A\n\n- a\n\n# B\n");
  const edits = [{ type: "replace", target: { section: "A" }, newText: "# A\n\n- a\n- b\n" }];
  await assert.rejects(call("apply_markdown_edits", { edits, path: "a.md" }), { code: "STALE_REVISION" });
  await call("open_file", { path: "c.md" });
  await call("apply_markdown_edits", replace("one", "two"));
  await call("save_document", { path: "d.md" });
  await call("delete_path", { path: "c.md" });
});

test("a delete or move does not follow the user into another workspace", async (t) => {
  const { call, port } = await startSession(t, { files: { "a.md": "first" } });
  await call("get_current_document");
  const other = openTab(t, port, { files: { "a.md": "second" }, storageMode: "native-folder" });
  await waitUntil(async () => (await call("get_workspace_status")).sessionId === other.sessionId);
  await assert.rejects(call("delete_path", { path: "a.md" }), { code: "DOCUMENT_CHANGED" });
  await assert.rejects(call("move_path", { sourcePath: "a.md", destinationPath: "b" }), { code: "DOCUMENT_CHANGED" });
  assert.deepEqual(other.writes, []);
});

test("a file that changes at the moment of writing is put back, or its loss is told", async (t) => {
  const { call, tab, files } = await startSession(t, {
    files: { "a.md": "one", "b.md": "```js\nx\n```\n" },
    open: "a.md",
  });
  tab.onNextWrite(() => files.set("new.md", "theirs"));
  await assert.rejects(call("save_document", { path: "new.md" }), { code: "FILE_CHANGED" });
  await call("open_file", { path: "b.md" });
  await call("apply_markdown_edits", replace("x", "y"));
  tab.onNextWrite(() => files.set("b.md", "theirs"));
  for (let attempt = 0; attempt < 2; attempt++) await assert.rejects(call("save_document"), { code: "FILE_CHANGED" });
  assert.deepEqual([files.get("new.md"), files.get("b.md")], ["theirs", "theirs"]);
  tab.onNextWrite(() => files.set("a.md", "\0"));
  await assert.rejects(call("apply_markdown_edits", { ...replace("one", "two"), path: "a.md" }), {
    code: "PARTLY_DONE",
  });
});

test("a read that fails just before a write does not make the rollback delete the file", async (t) => {
  const { call, tab, editor, files } = await startSession(t, { files: { "a.md": "one" } });
  for (const message of ["The file is locked.", ""]) {
    tab.onNextWrite(() => {
      editor.storage.read = () => {
        delete editor.storage.read;
        throw new Error(message);
      };
    });
    await call("apply_markdown_edits", { ...replace("one", "two"), path: "a.md" });
    assert.equal(files.get("a.md"), "two");
    await call("undo");
    assert.equal(files.get("a.md"), "one");
  }
});

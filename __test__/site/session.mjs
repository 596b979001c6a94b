// A seeded random session. It keeps its own account of every byte, by plain string replacement,
// and compares that with each read and, at the end, with the stored files.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { append, replace, createRandom, waitUntil } from "../support/harness.mjs";
import { writer } from "./documents.mjs";

const STEPS = 10;
/** A guard may say no to the polling website. Any other error fails the session. */
const REFUSALS = ["FILE_CHANGED", "UNFAITHFUL_SAVE", "USER_TYPING", "DOCUMENT_BUSY", "UNDO_CONFLICT"];

/** Counts each kind of step and refusal in `tally`. */
export async function runSession(start, seed, tally) {
  const random = createRandom(Math.imul(seed + 1, 2_654_435_761));
  const write = writer(random);
  const files = Object.fromEntries(
    ["a.md", "b.md", random(["c.mdx", "c.md", "c.markdown"])].map((path) => [path, write.document()]),
  );
  const session = new Session(await start({ files }), { random, write, files, tally });
  try {
    await session.run();
  } catch (error) {
    error.message = `seed ${seed}, after ${session.log.join(", ")}: ${error.message}`;
    throw error;
  }
}

class Session {
  log = [];

  constructor(world, { random, write, files, tally }) {
    Object.assign(this, { world, random, write, tally, state: { files, path: null, text: "", inactive: {} } });
  }

  async run() {
    await this.step(this.random(["agentOpens", "userOpens", "userOpens", "agentOpens", "writeUntitled"]));
    const steps = Object.entries({ ...WEIGHTS, userSaves: this.world.hasExtension ? 3 : 0 }).flatMap(([name, weight]) =>
      Array(weight).fill(name),
    );
    for (let count = 0; count < STEPS; count++) await this.step(this.random(steps));
    await this.step("read");
    await this.step("save");
    assert.deepEqual(await this.world.stored(), this.state.files);
  }

  async step(name) {
    this.log.push(name);
    const before = structuredClone(this.state);
    this.changeId = undefined;
    try {
      await this[name]();
      this.count(name);
    } catch (error) {
      if (this.world.hasExtension || !REFUSALS.includes(error.code)) throw error;
      this.count(`refused: ${name}, ${error.code}`);
      assert.deepEqual(await this.world.stored(), before.files);
      return;
    }
    // An untitled document comes back under a name, and undoing a mere `open_file` is not a thing.
    if (this.changeId && before.path !== null && name !== "typeDuringEdit" && this.random(5) === 0) {
      this.log.push("undo");
      await this.call("undo", { changeId: this.changeId });
      this.state = before;
      this.count("undo");
      await this.read();
      assert.deepEqual(await this.world.stored(), before.files);
    }
  }

  count(name) {
    this.tally[name] = (this.tally[name] ?? 0) + 1;
  }

  async call(name, values) {
    const result = await this.world.call(name, values);
    this.changeId = result.changeId ?? this.changeId;
    return result;
  }

  get isUnsaved() {
    return this.state.text !== this.state.files[this.state.path];
  }

  /** With any unsaved changes in the editor. */
  getText(path) {
    return path === this.state.path ? this.state.text : (this.state.inactive[path] ?? this.state.files[path]);
  }

  /** With document tabs, `inactive` keeps the unsaved text of each file that has been left. */
  activate(path) {
    const { state } = this;
    const text = this.getText(path);
    if (this.world.hasExtension && state.path !== null && this.isUnsaved) state.inactive[state.path] = state.text;
    delete state.inactive[path];
    Object.assign(state, { path, text });
  }

  wordIn(text) {
    return this.random(text.match(/w\d+z/g));
  }

  closedFile() {
    return this.random(Object.keys(this.state.files).filter((path) => path !== this.state.path));
  }

  /** New lines take the document's line ending. */
  fitted(text) {
    return this.state.text.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text;
  }

  change(from, to) {
    this.state.text = this.state.text.replace(from, () => to);
  }

  async read() {
    const { markdown, filePath, dirty } = await this.call("get_current_document");
    assert.deepEqual([markdown, filePath, dirty], [this.state.text, this.state.path, this.isUnsaved]);
  }

  async look() {
    const path = this.closedFile();
    const word = this.wordIn(this.getText(path));
    assert.equal((await this.call("read_file", { path })).content, this.state.files[path]);
    assert.ok((await this.call("search_files", { query: word })).paths.includes(path));
    const { paths } = await this.call("list_files", { recursive: true });
    assert.deepEqual(paths.toSorted(), Object.keys(this.state.files).toSorted());
  }

  async writeUntitled() {
    const markdown = this.write.document();
    await this.call("replace_current_document", { markdown });
    this.state.text = markdown;
  }

  async replaceWhole() {
    await this.read();
    const markdown = this.state.text.replace(this.wordIn(this.state.text), this.write.word());
    await this.call("replace_current_document", { markdown });
    this.state.text = markdown;
  }

  async editWord() {
    const [from, to] = [this.wordIn(this.state.text), this.write.word()];
    await this.call("apply_markdown_edits", replace(from, to));
    this.change(from, to);
  }

  async addBlock() {
    const [heading, block] = [this.random(this.state.text.match(/## h\d+z/g)), `\n\n${this.write.block()}`];
    await this.call("apply_markdown_edits", append(heading, block));
    this.change(heading, heading + this.fitted(block));
  }

  /** Replaces or deletes a section that has another after it. */
  async editSection() {
    const sections = this.state.text.match(/^## h\d+z[^]*?(?=^## h)/gm);
    if (!sections) return;
    const old = this.random(sections);
    const [section] = old.match(/h\d+z/);
    assert.equal((await this.call("get_current_document", { section })).markdown, old);
    const newText = this.random(3) === 0 ? undefined : `${this.write.section()}\n`;
    const edit = { type: newText ? "replace" : "delete", target: { section }, newText };
    await this.call("apply_markdown_edits", { edits: [edit] });
    this.change(old, newText ? this.fitted(`${newText}\n`) : "");
  }

  async editByPath() {
    const { files } = this.state;
    const path = this.random(Object.keys(files));
    const wasUnsaved = this.getText(path) !== files[path];
    const [from, to] = [this.wordIn(this.getText(path)), this.write.word()];
    await this.call("apply_markdown_edits", { ...replace(from, to), path });
    if (path === this.state.path) this.change(from, to);
    else if (wasUnsaved) this.state.inactive[path] = this.getText(path).replace(from, to);
    if (!wasUnsaved) files[path] = files[path].replace(from, to);
  }

  async save() {
    if (this.state.path === null) return this.saveAs();
    await this.call("save_document");
    this.state.files[this.state.path] = this.state.text;
  }

  async saveAs() {
    const path = `${this.write.word()}.md`;
    await this.call("save_document", { path });
    this.state.files[(this.state.path = path)] = this.state.text;
  }

  async agentOpens() {
    const path = this.closedFile();
    const discardUnsavedChanges = this.isUnsaved;
    const { markdown, dirty } = await this.call("open_file", { path, discardUnsavedChanges });
    this.activate(path);
    assert.deepEqual([markdown, dirty], [this.state.text, this.isUnsaved]);
  }

  async create() {
    const [path, content] = [`${this.random(["", "notes/"])}${this.write.word()}.md`, this.write.document()];
    const openAfterCreate = !this.isUnsaved && this.random(2) === 0;
    await this.call("create_file", { path, content, openAfterCreate });
    this.state.files[path] = content;
    if (openAfterCreate) this.activate(path);
  }

  async makeFolder() {
    await this.call("create_folder", { path: this.write.word() });
  }

  async move() {
    const { files, inactive } = this.state;
    const sourcePath = this.random(Object.keys(files));
    const destinationPath = `${this.random(["", "notes/"])}${this.write.word()}.${sourcePath.split(".").at(-1)}`;
    await this.call("move_path", { sourcePath, destinationPath });
    files[destinationPath] = files[sourcePath];
    delete files[sourcePath];
    if (sourcePath in inactive) inactive[destinationPath] = inactive[sourcePath];
    delete inactive[sourcePath];
    if (this.state.path === sourcePath) this.state.path = destinationPath;
  }

  async remove() {
    const paths = Object.keys(this.state.files);
    if (paths.length < 3) return;
    const path = this.random(paths);
    await this.call("delete_path", { path, force: true });
    delete this.state.files[path];
    // Undo restores the file, and the tab's unsaved text stays an untitled document.
    if (path in this.state.inactive) this.changeId = undefined;
    delete this.state.inactive[path];
    if (this.state.path === path) this.state.path = null;
  }

  async userOpens() {
    const path = this.closedFile();
    await this.world.user.open(path);
    this.activate(path);
    await this.read();
  }

  async userTypes(keys = this.random(["x", "ab", " c"]), pauseMs = 0, word = this.wordIn(this.state.text)) {
    // The first key can make the raw view rewrite the text, which sends the caret to its end.
    await this.world.user.type(word, keys[0]);
    await this.world.user.type(word + keys[0], keys.slice(1), pauseMs);
    this.change(word, word + keys);
  }

  /** The edit arrives in the middle of the typing. */
  async typeDuringEdit() {
    const [heading, word] = [this.random(this.state.text.match(/## h\d+z/g)), this.write.word()];
    const typedAt = this.wordIn(this.state.text);
    await this.userTypes("q", 0, typedAt);
    const edit = sleep(this.random(900)).then(() => this.call("apply_markdown_edits", append(heading, `\n\n${word}`)));
    await Promise.all([edit, this.userTypes("typing", 200, `${typedAt}q`)]);
    this.change(heading, heading + this.fitted(`\n\n${word}`));
  }

  async userSaves() {
    const { state, world } = this;
    if (state.path === null) return;
    await world.user.save();
    state.files[state.path] = state.text;
    await waitUntil(async () => (await world.stored())[state.path] === state.text, 300).catch(() => {});
    assert.deepEqual(await world.stored(), state.files);
  }

  async userSwitchesView() {
    await this.world.user.view(this.random(["raw", "raw", "write"]));
  }

  async reload() {
    await this.world.reload();
    await this.read();
  }

  async takeOver() {
    await this.world.restartBridge();
    await this.read();
  }

  /** A second tab starts from the first one's draft, and is closed again. */
  async secondTab() {
    const [{ sessionId }] = await this.world.tabs();
    const other = await this.world.secondTab();
    await waitUntil(async () => (await this.world.tabs()).length === 2, 6000);
    const [from, to] = [this.wordIn(this.state.text), this.write.word()];
    await this.call("apply_markdown_edits", { ...replace(from, to), sessionId });
    this.change(from, to);
    await other.leave();
    await waitUntil(async () => (await this.world.tabs()).length === 1, 6000);
  }
}

const WEIGHTS = {
  read: 2,
  look: 1,
  editWord: 5,
  addBlock: 4,
  editSection: 4,
  editByPath: 3,
  replaceWhole: 2,
  save: 4,
  saveAs: 2,
  agentOpens: 2,
  create: 2,
  makeFolder: 1,
  move: 2,
  remove: 1,
  userOpens: 2,
  userTypes: 4,
  typeDuringEdit: 1,
  userSwitchesView: 4,
  reload: 2,
  takeOver: 1,
  secondTab: 1,
};

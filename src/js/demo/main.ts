// Wires the editor to the page and to the bridge.
import { connectUnderwrittenBridge } from "underwritten-mcp/browser";

import { getElement, setText } from "../dom.js";
import { logCall } from "./call-log.js";
import { restoreDraft, storeDraft } from "./draft.js";
import { Editor } from "./editor.js";
import { createFileList, renderPath } from "./file-list.js";
import { type Settings, suggestCommand } from "./guide.js";
import { listenToOtherTabs, postToOtherTabs } from "./other-tabs.js";
import { FIRST_FILE } from "./samples.js";
import { TextArea } from "./text-area.js";
import * as workspace from "./workspace.js";

const settings = (await (await fetch("/settings.json")).json()) as Settings;
const area = new TextArea(getElement("text"), renderSoon);
const editor = new Editor(area);
const renderFiles = createFileList(getElement("files"), openFile);
let isRenderDue = false;

if (workspace.isNew()) workspace.reset();
/** The guide needs only the first two. */
let changeIds = restoreDraft(editor, (message) => setText("problem", message));

const bridge = connectUnderwrittenBridge({
  ports: settings.ports ?? undefined,
  getState: () => ({ activeFilePath: editor.path, dirty: editor.dirty, title: editor.title }),
  onAction: (action) => editor.perform(action),
  onCall(call) {
    logCall(call);
    renderSoon();
  },
  inPlace: {
    getText: () => area.text,
    applyChanges(changes, { changeId }) {
      area.change(changes);
      changeIds = [...changeIds, changeId].slice(0, 2);
      renderSoon();
    },
  },
  onStatus({ state, ports }) {
    getElement("status").dataset.state = state;
    setText("status", state === "connected" ? `Connected on port ${ports.join(", ")}` : "Looking for the bridge…");
  },
});

function render(): void {
  isRenderDue = false;
  renderPath(getElement("name"), editor.path ?? editor.title);
  getElement("dirty").hidden = !editor.dirty;
  getElement("conflict").hidden = !editor.isContested;
  const { advice, line } = suggestCommand(settings, editor.text, changeIds, bridge.sessionId);
  setText("advice", advice);
  setText("command", line);
  renderFiles(editor.path);
}

/** Only the text is urgent. The rest can wait for a burst of actions to pass. */
function renderSoon(): void {
  if (!isRenderDue) setTimeout(render, 50);
  isRenderDue = true;
}

function runUserCommand(command: () => unknown): void {
  try {
    command();
    setText("problem", "");
    area.focus();
  } catch (error) {
    setText("problem", (error as Error).message);
  }
  render();
  bridge.update();
}

function openFile(path: string): void {
  if (path === editor.path) area.focus();
  else if (!editor.dirty || confirm(`Discard the unsaved changes to ${editor.title}?`))
    runUserCommand(() => editor.load(path));
}

function saveAs(): void {
  const typed = prompt("Save as", editor.path ?? "untitled.md");
  if (typed === null) return;
  const path = workspace.parsePath(typed);
  if (path === editor.path || !workspace.isFile(path) || confirm(`Replace ${path}?`))
    editor.perform({ type: "save_document", path });
}

const save = (): unknown => (editor.path === null ? saveAs() : editor.perform({ type: "save_document" }));

const buttons: Record<string, () => unknown> = {
  save,
  "save-as": saveAs,
  theirs() {
    if (editor.path) editor.load(editor.path);
    area.clearHistory();
  },
  mine() {
    if (editor.path) workspace.write(editor.path, editor.text);
    editor.follow();
  },
  reset() {
    if (!confirm("Replace every file here with the samples?")) return;
    workspace.reset();
    changeIds = [];
    editor.load(FIRST_FILE);
    area.clearHistory();
    postToOtherTabs({ type: "reset" });
  },
};
for (const [id, command] of Object.entries(buttons))
  getElement(id).addEventListener("click", () => runUserCommand(command));
getElement("skip").addEventListener("click", () => area.focus());
getElement("copy").addEventListener("click", () => void navigator.clipboard.writeText(getElement("command").innerText));
window.addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  runUserCommand(save);
});
window.addEventListener("beforeunload", (event) => editor.dirty && event.preventDefault());
window.addEventListener("pagehide", () => storeDraft(editor, changeIds));
listenToOtherTabs((event) => {
  if (event.type === "move") editor.followMove(event);
  else editor.follow();
  if (event.type === "reset" && !editor.dirty) area.clearHistory();
  renderSoon();
  bridge.update();
});

render();

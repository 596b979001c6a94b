// A small editor with the React state that the extension looks for. It has only a text area. `?variant=` names a way in
// which its internals differ.
import { createElement, useEffect, useRef, useState } from "react";
import { createRoot } from "react-dom/client";

const variant = new URLSearchParams(location.search).get("variant");
const createHistory = () => ({ undos: [], redos: [] });
const slate = { children: [], selection: null, history: createHistory(), onChange() {} };
const toValue = (text) => text.split("\n").map((line) => ({ type: "paragraph", children: [{ text: line }] }));
const toFingerprint = (markdown, title) => JSON.stringify({ markdown, title });
const Empty = () => null;

function Content({ currentMarkdown, onRawMarkdownChange, onSourceChange }) {
  const onChange = ({ target }) => (onRawMarkdownChange ?? onSourceChange)(target.value);
  return createElement("textarea", { "data-testid": "raw-mode-content", value: currentMarkdown, onChange, rows: 12 });
}

function Page() {
  const [title, setTitle] = useState("");
  const [value, setValue] = useState(toValue(""));
  const [tables] = useState([]);
  const [codeBlocks] = useState([]);
  const [path, setPath] = useState(null);
  const [fingerprint, setFingerprint] = useState(null);
  const [entriesByPath] = useState({});
  for (let count = variant === "moved state" ? 5 : 4; count > 0; count--) useState([]);
  const [errorMessage] = useState(null);
  const [conflict] = useState(null);
  const [saved, setSaved] = useState(null);
  const [tabs, setTabs] = useState([null]);
  const epoch = useRef(0);

  const markdown = value.map(({ children }) => children[0].text).join("\n");
  const dirty = toFingerprint(markdown, title) !== (fingerprint ?? toFingerprint("", ""));
  useEffect(() => {
    const state = { mode: "origin-private", path, items: tabs.map((tab) => tab && { path: tab.path }) };
    if (variant !== "no stored state") sessionStorage.setItem("underwritten.tabs.v1", JSON.stringify(state));
    localStorage.setItem("underwritten.markdown-editor.workspace", JSON.stringify({ storageMode: state.mode }));
  });

  async function onOpenFile(nextPath) {
    const text = await (
      await (await (await navigator.storage.getDirectory()).getFileHandle(nextPath)).getFile()
    ).text();
    const shared = { tables, codeBlocks, viewMode: "raw", documentFormat: "plain-text" };
    const state = { dirty, history: slate.history, lastSavedFingerprint: fingerprint, lastSavedMarkdown: saved };
    if (path) setTabs([...tabs.filter(Boolean), { ...shared, ...state, path, title, value }, null]);
    epoch.current++;
    slate.history = createHistory();
    setTitle(nextPath);
    setValue(toValue(text));
    setPath(nextPath);
    setFingerprint(toFingerprint(text, nextPath));
    setSaved(text);
  }
  window.openFile = onOpenFile;

  const isRenamed = variant === "renamed prop" || variant === "no stored state";
  const content = {
    [isRenamed ? "onSourceChange" : "onRawMarkdownChange"]: (text) => setValue(toValue(text)),
    onEditorChange: variant === "ignored write" ? () => {} : setValue,
    onTitleChange: setTitle,
    editor: slate,
    currentMarkdown: markdown,
    viewMode: "raw",
  };
  const sidebar = { onOpenFile, onSelectEntry() {}, currentFilePath: path, entriesByPath, hasUnsavedChanges: dirty };
  const identity = JSON.stringify(["origin-private", path, "plain-text"]);
  return createElement(
    "main",
    null,
    createElement(Empty, { ...sidebar, errorMessage }),
    createElement(Empty, { tabs, active: tabs.indexOf(null), select() {} }),
    createElement(Empty, { saved, restore() {} }),
    createElement(Empty, { live: {}, identity, epoch, folder: null, conflict: conflict !== null }),
    createElement("h1", { "data-dirty": dirty }, title),
    createElement(Content, { ...content, title, value, tables, codeBlocks }),
  );
}

createRoot(document.getElementById("app")).render(createElement(Page));

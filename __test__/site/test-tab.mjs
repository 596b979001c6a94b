// A user at the test tab, with the same abilities as one at the real website.
import { setTimeout as sleep } from "node:timers/promises";

import { createView, writeDirectory } from "../support/disk-files.mjs";
import { Storage } from "../support/storage.mjs";
import { Tab } from "../support/tab.mjs";
import { startFixture } from "./fixture.mjs";

// The test tab polls twenty times as often as the website, so the bridge can be quicker to time out.
const TIMEOUTS = { typingPause: 1200, typing: 6000, batch: 1500, discovery: 3000 };

/** What a case starts its world with. */
export const starter = (t, always) => (options) =>
  startFixture(t, {
    openEditor: openTestTab,
    ...options,
    ...always,
    timeouts: { ...TIMEOUTS, ...options?.timeouts, ...always?.timeouts },
  });

function openTestTab({ ports, files, otherFiles = {}, native, onDisk, roots, autosaves = false, ...pace }) {
  const [storage, other] = Object.entries({ [roots.first]: files, [roots.other]: otherFiles }).map(([root, each]) => {
    if (!onDisk) return new Storage(native ? "native-folder" : "origin-private", each);
    writeDirectory(root, each);
    return new Storage("native-folder", {}, createView(root));
  });
  const users = [];
  const arrive = (editor) => users[users.push(new User(new Tab({ ports, storage, editor, tickMs: 50 }))) - 1];
  const user = arrive();
  Object.assign(user.tab.editor, { autosaves, writeDelayMs: pace.writeDelayMs ?? (pace.isSlow ? 40 : 0) });
  return {
    user,
    stored: () => Object.fromEntries(storage.files),
    storedInOther: () => Object.fromEntries(other.files),
    changeFolder: (name) => user.tab.editor.changeFolder(name === "other" ? other : storage),
    store: (more) => Object.entries(more).forEach(([path, content]) => storage.put(path, content)),
    secondTab: () => arrive(user.tab.editor.reloaded()),
    restartBrowser({ allowsFolder }) {
      storage.hasPermission = allowsFolder;
      user.reload();
    },
    close: () => users.forEach((each) => each.leave()),
  };
}

class User {
  constructor(tab) {
    this.tab = tab;
  }

  open(path) {
    this.tab.editor.open(path);
  }

  view(view) {
    if (this.tab.editor.state.isMarkdown) this.tab.editor.set({ view });
  }

  /** Keys that are pressed after a write has taken the focus go nowhere. */
  async type(anchor, keys, pauseMs = 0) {
    const { editor } = this.tab;
    let typed = anchor;
    editor.hasFocus = true;
    for (const key of keys) {
      if (editor.hasFocus) editor.type((text) => text.replace(typed, () => (typed += key)));
      await sleep(pauseMs);
    }
  }

  seesInTree(path) {
    return this.tab.editor.tree.includes(path);
  }

  retitle(title) {
    this.tab.editor.set({ title });
  }

  reload() {
    this.leave();
    this.tab = new Tab({ ports: this.tab.ports, editor: this.tab.editor.reloaded(), tickMs: 50 });
  }

  leave() {
    this.tab.close();
    this.tab.editor.isUnloaded = true;
  }
}

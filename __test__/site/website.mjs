// A user at a copy of the real website, in Chromium. The files are read back without the bridge.
import { launchProfile } from "../support/extension.mjs";
import { readDirectory, writeDirectory } from "../support/disk-files.mjs";
import { createTempDirectory, waitUntil } from "../support/harness.mjs";

import { readPrivateStorage, writePrivateStorage } from "../support/private-storage.mjs";

const SETTINGS = "underwritten.markdown-editor.workspace";
const CONTEXT = { serviceWorkers: "block", viewport: { width: 1024, height: 200 } };
/** These have the website's code compiled already. */
const idleContexts = [];

/** One browser profile. With `native`, its workspace is the first of the `roots`, and the other has `otherFiles`. */
export async function openWebsite({ browser, url, ports, files, otherFiles, native, roots, profile, ...habits }) {
  const { autosaves = false, tickMs } = habits;
  const storage = native ? new NativeFolder(url, roots, profile) : new PrivateStorage(browser, profile);
  const settings = {
    autosaveEnabled: autosaves,
    bridgeEnabled: true,
    currentFileName: null,
    lastSavedFingerprint: null,
    sidebarSide: "left",
    storageMode: native ? "native-folder" : "origin-private",
  };
  const page = await storage.start();
  // Any document of the site's origin reaches its storage, and this one starts no editor.
  await page.goto(new URL("sw.js", url).href);
  await page.evaluate((entries) => void (localStorage.clear(), Object.assign(localStorage, entries)), {
    [SETTINGS]: JSON.stringify(settings),
    "underwritten.mcp.bridgePorts": JSON.stringify(ports),
  });
  await page.evaluate(deleteDatabases);
  // Recording needs no more than the editor, so it may hurry the worker that times the polls.
  if (tickMs) await page.addInitScript(hurryPolls, tickMs);
  await storage.choose(page);
  await storage.store(files);
  if (otherFiles) storage.store(otherFiles, storage.roots.other);
  const user = await User.arrive(page, url);
  // A file can vanish while it is read.
  const stored = (root, expected) =>
    waitUntil(
      () =>
        Promise.resolve(root)
          .then((each) => storage.stored(each, expected))
          .catch(() => undefined),
      100,
    );
  return {
    user,
    /** Private storage is slow to read, so there `expected` leaves out the other entries of the root. */
    stored: (expected) => stored(undefined, expected),
    storedInOther: () => stored(storage.roots.other),
    changeFolder: (name) => user.changeFolder(name),
    store: (more) => storage.store(more),
    secondTab: async () => User.arrive(await user.page.context().newPage(), url),
    async restartBrowser({ allowsFolder }) {
      await (profile ? profile.restart(allowsFolder) : storage.close());
      user.page = (await User.arrive(await storage.start(allowsFolder), url)).page;
    },
    close: () => profile ?? storage.close(),
  };
}

class User {
  static async arrive(page, url) {
    page.on("dialog", (dialog) => dialog.accept().catch(() => {}));
    await page.addInitScript(paintNothing);
    await page.goto(url);
    await page.getByTestId("editor-surface").waitFor();
    return Object.assign(new User(), { page });
  }

  async open(path) {
    const names = path.split("/");
    const entry = (depth) => this.page.getByTestId(`tree-entry-${names.slice(0, depth).join("/")}`);
    for (let depth = 1; depth < names.length; depth++) {
      await entry(depth).waitFor();
      if ((await entry(depth + 1).count()) === 0) await entry(depth).dispatchEvent("click");
    }
    await entry(names.length).dispatchEvent("click");
    await this.page.getByTestId("current-file-name").getByText(names.at(-1)).waitFor();
    await this.#settled();
  }

  async view(mode) {
    // A file that is not markdown has only the raw view.
    for (const button of await this.page.getByTestId(`mode-${mode}`).all()) await button.dispatchEvent("mousedown");
    await this.page.evaluate(() => new Promise(requestAnimationFrame));
    await this.#settled();
  }

  /** Puts the caret after `anchor`, be it in prose, a cell or code, and presses real keys. */
  async type(anchor, keys, pauseMs = 0) {
    // The editor learns of a new caret only after a moment, and a render before that puts its own back.
    await waitUntil(async () => {
      await this.page.evaluate(placeCaret, anchor);
      await this.#settled();
      return this.page.evaluate(placeCaret, anchor);
    }, 100);
    await this.page.keyboard.type(keys, { delay: pauseMs });
    await this.#settled();
  }

  async seesInTree(path) {
    return (await this.page.getByTestId(`tree-entry-${path}`).count()) > 0;
  }

  async closeTab(name) {
    await this.page.getByLabel(`Close ${name}`).dispatchEvent("click");
    await this.#settled();
  }

  async save() {
    await this.page.getByTestId("sidebar-save").first().dispatchEvent("click");
    await this.#settled();
  }

  /** The path or title of each document tab, with a star if the site marks it as unsaved. */
  listTabs() {
    return this.page
      .locator("[role=tab]")
      .evaluateAll((tabs) => tabs.map(({ title, dataset }) => title + (dataset.dirty === "true" ? "*" : "")));
  }

  async countWidgets() {
    return {
      tables: await this.page.getByTestId("table-editor").count(),
      codeBlocks: await this.page.getByTestId("code-block-editor").count(),
    };
  }

  async retitle(title) {
    await this.page.getByTestId("document-title").fill(title);
  }

  /** Presses Change Folder. The picker is not shown, and gives one of the folders that were dropped. */
  async changeFolder(name) {
    await this.page.evaluate(async (key) => {
      const result = (request) =>
        new Promise((done) => request.addEventListener("success", () => done(request.result)));
      const handles = (await result(indexedDB.open("underwritten-file-handles"))).transaction("handles");
      const folder = await result(handles.objectStore("handles").get(key));
      window.showDirectoryPicker = async () => folder;
    }, name);
    await this.page.getByRole("button", { name: "Change folder", includeHidden: true }).first().dispatchEvent("click");
    await this.#settled();
  }

  async reload() {
    await this.page.reload();
    await this.page.getByTestId("editor-surface").waitFor();
    await this.#settled();
  }

  leave() {
    return this.page.close();
  }

  /** Resolves once the page has stopped changing by itself. */
  #settled() {
    return this.page.evaluate(
      () =>
        new Promise((done) => {
          let timer;
          const observer = new MutationObserver(wait);
          function wait() {
            clearTimeout(timer);
            timer = setTimeout(() => done(observer.disconnect()), 150);
          }
          observer.observe(document.body, { subtree: true, childList: true });
          wait();
        }),
    );
  }
}

async function deleteDatabases() {
  for (const { name } of await indexedDB.databases())
    await new Promise((done) => indexedDB.deleteDatabase(name).addEventListener("success", done));
}

/** Painting would take much of a session's time. */
function paintNothing() {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(
    "body { opacity: 0 } * { animation: none !important; transition: none !important; backdrop-filter: none !important }",
  );
  document.adoptedStyleSheets = [sheet];
}

function hurryPolls(intervalMs) {
  const post = Worker.prototype.postMessage;
  Worker.prototype.postMessage = function (message) {
    post.call(this, { ...message, intervalMs });
  };
}

/** Says whether it was there already. */
export function placeCaret(anchor) {
  const area = [...document.querySelectorAll("textarea")].find(({ value }) => value.includes(anchor));
  if (area) {
    const at = area.value.indexOf(anchor) + anchor.length;
    if (document.activeElement === area && area.selectionStart === at && area.selectionEnd === at) return true;
    area.focus();
    area.setSelectionRange(at, at);
    return false;
  }
  const leaves = [...document.querySelectorAll("[data-slate-string]")];
  const text = leaves.find(({ textContent }) => textContent.includes(anchor))?.firstChild;
  if (!text) return false;
  const [surface, selection] = [document.querySelector("[data-testid=editor-surface]"), getSelection()];
  const at = text.data.indexOf(anchor) + anchor.length;
  if (document.activeElement === surface && selection.focusNode === text && selection.focusOffset === at) return true;
  surface.focus();
  selection.collapse(text, at);
  return false;
}

class PrivateStorage {
  constructor(browser, profile) {
    this.browser = browser;
    this.profile = profile;
  }

  async start() {
    this.context = this.profile?.context ?? idleContexts.pop() ?? (await this.browser.newContext(CONTEXT));
    return (this.page = await this.context.newPage());
  }

  choose(page) {
    return page.evaluate(async () => {
      const root = await navigator.storage.getDirectory();
      for (const name of await Array.fromAsync(root.keys())) await root.removeEntry(name, { recursive: true });
    });
  }

  store(files) {
    return writePrivateStorage(this.page, files);
  }

  stored(_root, rootEntry) {
    return readPrivateStorage(this.page, rootEntry);
  }

  async close() {
    await Promise.all(this.context.pages().map((page) => page.close()));
    idleContexts.push(this.context);
  }
}

/** A folder that is dropped on the page is as real as a picked one, and a site setting stands in for the prompt. */
class NativeFolder {
  directory = createTempDirectory();

  constructor(url, roots, profile) {
    this.profile = profile;
    this.roots = roots;
    this.origin = new URL(url).origin;
  }

  async start(allowsFolder = true) {
    const options = { folderOrigin: allowsFolder ? this.origin : undefined, viewport: CONTEXT.viewport };
    this.context = this.profile?.context ?? (await launchProfile(this.directory, options));
    return this.context.newPage();
  }

  async choose(page) {
    await page.evaluate(() => {
      addEventListener("dragover", (event) => event.preventDefault());
      window.dropped = new Promise((done) =>
        addEventListener("drop", (event) => {
          event.preventDefault();
          done(Promise.all([...event.dataTransfer.items].map((item) => item.getAsFileSystemHandle())));
        }),
      );
    });
    const session = await this.context.newCDPSession(page);
    const data = { items: [], files: Object.values(this.roots), dragOperationsMask: 1 };
    for (const type of ["dragEnter", "dragOver", "drop"])
      await session.send("Input.dispatchDragEvent", { type, x: 50, y: 50, data });
    await page.evaluate(async () => {
      const [first, other] = await window.dropped;
      const request = indexedDB.open("underwritten-file-handles", 1);
      request.addEventListener("upgradeneeded", () => {
        const handles = request.result.createObjectStore("handles");
        for (const [key, folder] of Object.entries({ "native-directory": first, first, other }))
          handles.put(folder, key);
      });
      await new Promise((done) => request.addEventListener("success", done));
    });
  }

  store(files, root = this.roots.first) {
    writeDirectory(root, files);
  }

  stored(root = this.roots.first) {
    return readDirectory(root);
  }

  close() {
    return this.context.close();
  }
}

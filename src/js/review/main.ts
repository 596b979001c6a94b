// The review page: it polls the history, and renders it when it has changed.
import { createElement, getElement, setText } from "../dom.js";
import { callTool, RequestError } from "./api.js";
import { Feed, type Target } from "./feed.js";
import { handleShortcut } from "./keyboard.js";
import { type Actions, FeedView } from "./view.js";

const POLL_INTERVAL_MS = 1000;

const folderSelect = getElement("folder") as HTMLSelectElement;
const agentSelect = getElement("agent") as HTMLSelectElement;
const fileInput = getElement("file") as HTMLInputElement;
let feed: Feed | undefined;
let queue = Promise.resolve();
let isReverting = false;

const actions: Actions = {
  setReverted(target, isRestore) {
    // Until the next render, the buttons show a state that is out of date.
    if (isReverting) return;
    isReverting = true;
    void update(() => setReverted(target, isRestore)).finally(() => (isReverting = false));
  },
  setPageCount: (id, count) =>
    void update(() => (count ? feed?.pageCounts.set(id, count) : feed?.pageCounts.delete(id))),
  filterByPath(path) {
    fileInput.value = path;
    void update(() => feed?.filterByPath(path.trim()));
  },
  showOlder: () => void update(() => feed?.showOlder()),
};

/** Runs `action` and then shows the history as it is. Updates run one at a time, so none shows an older state. */
function update(action?: () => unknown): Promise<void> {
  return (queue = queue.then(async () => {
    try {
      await action?.();
      const hasChanged = await (await selectFeed()).refresh();
      if (hasChanged || action) render();
      setText("problem", "");
    } catch (error) {
      const hasNoTab = error instanceof RequestError && error.code === "NO_LIVE_SESSION";
      const advice = "Waiting for an editor tab. To review a directory, run the command with --folder and its path.";
      setText("problem", hasNoTab ? advice : (error as Error).message);
    }
  }));
}

/** The feed of the chosen folder, or of the workspace that the active tab shows. */
async function selectFeed(): Promise<Feed> {
  if (feed?.sessionId && (feed.sessionId === folderSelect.value || folderSelect.length === 0)) return feed;
  const status = await callTool("get_workspace_status", {});
  if (status.folders && folderSelect.length === 0) {
    folderSelect.append(...status.folders.map(({ path, sessionId }) => new Option(path, sessionId)));
    getElement("folder-label").hidden = false;
  }
  const tab = status.tabs.find(({ sessionId }) => sessionId === status.sessionId);
  const name = folderSelect.selectedOptions[0]?.text ?? status.folder ?? `${tab?.origin} (${status.storageMode})`;
  if (feed?.workspace !== name) {
    feed = new Feed(name, folderSelect.value || (status.folder && !tab ? status.sessionId : undefined));
    feed.path = fileInput.value.trim();
    setText("workspace", name);
  }
  return feed;
}

async function setReverted(target: Target, isRestore: boolean): Promise<void> {
  const result = await feed?.setReverted(target, isRestore);
  const broken = result?.brokenLinks?.map(({ link, path }) => `${link} in ${path}`).join(", ");
  const sentences = [
    isRestore ? "Restored." : "Reverted.",
    broken ? `That broke: ${broken}.` : "",
    ...(result?.notices ?? []),
  ];
  setText("announcement", result ? sentences.join(" ").trim() : "");
  getElement("announcement").classList.toggle("visible", sentences.filter(Boolean).length > 1);
}

function render(): void {
  if (!feed) return;
  const agent = agentSelect.value;
  const agents = [...new Set(["", agent, ...feed.changes.map((change) => change.agent)])].toSorted();
  if (agents.length !== agentSelect.length) {
    agentSelect.replaceChildren(
      ...agents.map((name) => createElement("option", { value: name, selected: name === agent }, name || "All")),
    );
  }
  const focused = document.activeElement as HTMLElement | null;
  const top = focused?.getBoundingClientRect().top ?? 0;
  getElement("feed").replaceChildren(...new FeedView(feed, actions).render(agent));
  // What has the focus stays where it is on the screen, whatever was added above it.
  const key = focused?.dataset.key?.replace(/\/1$/, "/0");
  const successor = [...document.querySelectorAll<HTMLElement>("[data-key]")].find(
    ({ dataset }) => dataset.key === key,
  );
  successor?.focus({ preventScroll: true });
  if (successor && scrollY > 0) scrollBy(0, successor.getBoundingClientRect().top - top);
  const newCount = feed.changes.filter((change) => feed?.isNew(change)).length;
  document.title = `${newCount ? `(${newCount}) ` : ""}Review changes`;
}

getElement("filters").addEventListener("submit", (event) => event.preventDefault());
fileInput.addEventListener("input", () => actions.filterByPath(fileInput.value));
agentSelect.addEventListener("change", render);
folderSelect.addEventListener("change", () => void update());
addEventListener("keydown", handleShortcut);

for (;;) {
  await update();
  await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
}

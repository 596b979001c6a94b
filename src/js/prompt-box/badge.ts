// What the box's header says about its prompts, which is all that shows while it is collapsed.
import type { QueuedPrompt } from "underwritten-mcp/project/browser";

/** In `sessionStorage`, since an agent's edit often reloads the page just as its prompt ends. */
const STORAGE_KEY = "underwritten-mcp-seen-prompts";

export function showBadge(badge: HTMLElement, prompts: readonly QueuedPrompt[], isOpen: boolean): void {
  const ended = prompts.filter(({ status }) => !["waiting", "sending", "working"].includes(status));
  if (isOpen) sessionStorage.setItem(STORAGE_KEY, ended.map(({ requestId }) => requestId).join());
  const seenIds = sessionStorage.getItem(STORAGE_KEY)?.split(",") ?? [];
  const unseen = ended.filter(({ requestId }) => !seenIds.includes(requestId));
  const counts = {
    failed: unseen.filter(({ status }) => status !== "completed").length,
    completed: unseen.length,
    waiting: prompts.filter(({ status }) => status === "waiting").length,
  };
  const [kind, count] = Object.entries(counts).find(([, each]) => each > 0) ?? [];
  badge.dataset.kind = kind ?? "";
  badge.textContent = kind ? `${count} ${kind}` : "";
}

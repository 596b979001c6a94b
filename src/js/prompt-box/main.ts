// The prompt box that the Vite plugin puts on each page. It lives in a shadow root, outside the body.
import {
  connectProjectBridge,
  describeElement,
  type PageContext,
  type ProjectBridgeError,
  type QueuedPrompt,
} from "underwritten-mcp/project/browser";

import { installInputGuard } from "../input-guard.js";
import { showBadge } from "./badge.js";
import { Draft } from "./draft.js";
import { mount } from "./mount.js";
import { pickElement } from "./picker.js";
import { makeMovable } from "./position.js";
import { showPrompts } from "./prompt-list.js";

/** A prompt's status and the bridge's arrive separately, so they may disagree for this long. */
const SETTLING_MS = 1500;

const ask = async <T>(path: string): Promise<T> =>
  (await fetch(new URL(path, import.meta.url.replace(/[^/]*$/, "")))).json() as Promise<T>;
const address = await ask<{ bridgeUrl: string; projectId: string }>("address");

const root = mount();
const part = <T extends HTMLElement>(id: string): T => root.getElementById(id) as T;
const field = part<HTMLTextAreaElement>("prompt");
const box = part<HTMLDetailsElement>("box");
const guard = installInputGuard();
const draft = new Draft(address.projectId, field, box, guard);
let isSending = false;
let lastProblem: ProjectBridgeError | undefined;
let prompts: readonly QueuedPrompt[] = [];
let withdrawn: QueuedPrompt | undefined;
/** Since when the bridge has known nothing of the prompt that is being worked on. */
let unconfirmedSince: number | undefined;

const client = connectProjectBridge({
  ...address,
  onStatus(_status, problem) {
    lastProblem = problem;
    render();
  },
  onPrompts(latest) {
    prompts = latest;
    render();
  },
});

function render(): void {
  // A server that has restarted hears of such a prompt only with the agent's next call, which may never come.
  const hasWork = prompts.some(({ status }) => status === "working");
  if (!hasWork || !client.status || client.status.connection === "working") unconfirmedSince = undefined;
  else if (unconfirmedSince === undefined) {
    unconfirmedSince = performance.now();
    setTimeout(render, SETTLING_MS + 10);
  }
  const isWorkUnknown = performance.now() - (unconfirmedSince ?? Infinity) > SETTLING_MS;
  showStatus(hasWork, isWorkUnknown);
  showPrompts(part("prompts"), prompts, isWorkUnknown, (prompt) => attempt(() => removePrompt(prompt)));
  if (prompts.length > 0 || client.status) showBadge(part("count"), prompts, box.open);
  part("withdrawn").hidden = !withdrawn;
}

async function removePrompt(prompt: QueuedPrompt): Promise<void> {
  if (prompt.status !== "waiting") await client.dismiss(prompt.requestId);
  else if (await client.withdraw(prompt.requestId)) withdrawn = prompt;
  else throw new Error("That prompt has just gone to the agent.");
  render();
  field.focus();
}

/** Puts the withdrawn prompt's text after any that is in the field. */
function editWithdrawn({ detail }: MouseEvent): void {
  if (!withdrawn || detail > 1) return;
  field.value = [field.value, withdrawn.prompt].filter(Boolean).join("\n");
  attach(draft.context ?? (withdrawn.context.element && withdrawn.context));
  withdrawn = undefined;
  render();
  field.focus();
}

function showStatus(hasWork: boolean, isWorkUnknown: boolean): void {
  const { status } = client;
  const isTaken = lastProblem?.code === "already_paired";
  const [state, text] = !status
    ? ["away", isTaken ? "Another browser is connected to this project." : (lastProblem?.message ?? "Connecting…")]
    : status.listenerActive
      ? ["listening", "The agent is listening."]
      : isWorkUnknown
        ? ["idle", "The server has restarted, and it is unknown whether the agent still works on its prompt."]
        : hasWork || status.connection === "working"
          ? ["working", "The agent is working."]
          : ["idle", "No agent is listening. Ask yours to listen to Nudge."];
  if (part("status").textContent !== text) part("status").textContent = text;
  [part("box").dataset.state, part("take-over").hidden] = [state, !isTaken];
}

function attempt(work: () => Promise<unknown>): void {
  part("problem").textContent = "";
  work().catch((error: Error) => (part("problem").textContent = error.message));
}

/** `context` has a picked element, and the URL of its page. */
function attach(context?: PageContext): void {
  draft.context = context;
  draft.save();
  part("picked").hidden = !context;
  part("selector").textContent = part("selector").title = context?.element?.selector ?? "";
}

async function send(): Promise<void> {
  const text = field.value;
  // The second click of a double one finds the field empty, or its text on the way.
  if (isSending || !text.trim()) return;
  isSending = true;
  await client.queuePrompt(text.trim(), draft.context).finally(() => (isSending = false));
  field.value = field.value.replace(text, "");
  attach();
}

async function pick(): Promise<void> {
  box.hidden = draft.isPicking = true;
  // In a frame that has the focus, the page would get no key.
  part("hint").hidden = false;
  part("hint").focus({ preventScroll: true });
  const element = await pickElement(guard, { host: root.host, outline: part("outline"), hint: part("hint") });
  box.hidden = draft.isPicking = false;
  field.focus();
  if (!element) return;
  const picked = describeElement(element);
  const url = location.href;
  // Only the server can trace served code back to its source.
  if (picked.source) picked.source = await ask<string>(`source?${new URLSearchParams({ place: picked.source })}`);
  attach({ url, element: picked });
}

attach(draft.context);
if (draft.isPicking) attempt(pick);
makeMovable(box, part("header"));
box.addEventListener("toggle", render);
part("edit-withdrawn").addEventListener("click", editWithdrawn);
part("form").addEventListener("submit", (event) => {
  event.preventDefault();
  field.focus();
  attempt(send);
});
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  attempt(send);
});
part("pick").addEventListener("click", ({ detail }) => detail < 2 && attempt(pick));
part("unpick").addEventListener("click", () => (attach(), field.focus()));
part("take-over").addEventListener("click", () => attempt(client.takeOver));

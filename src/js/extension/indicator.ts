// Shows whether an agent is connected and what it last did, and lets the user pause its access.
import { createElement } from "../dom.js";
import type { Activity } from "./activity.js";
import style from "./indicator.css?inline";

/** In `localStorage`, so that a pause holds in every tab and after a reload. */
const PAUSED_KEY = "underwritten-mcp.paused";
/** The reads that verify a write do not replace its description. */
const WRITE_PRIORITY_MS = 2000;

/** A page may not read the history, so the indicator can only say how to open it. */
function createReviewHint(): HTMLElement[] {
  const command = createElement("code", {}, "npx -y underwritten-mcp review");
  const hint = createElement(
    "p",
    { popover: "auto" },
    "To see what agents changed, and revert any of it, run:",
    command,
  );
  const button = createElement("button", { popoverTargetElement: hint, ariaLabel: "Review agent changes" }, "Review");
  button.addEventListener("mousedown", (event) => event.preventDefault());
  return [button, hint];
}

export class Indicator {
  readonly #host = document.createElement("underwritten-mcp");
  readonly #status = document.createElement("span");
  readonly #activity = document.createElement("span");
  readonly #button = document.createElement("button");
  #isConnected = false;
  #editorProblem?: string;
  #writtenAt = -Infinity;
  isPaused = localStorage.getItem(PAUSED_KEY) !== null;

  constructor(readonly onPauseChange: () => void) {
    const root = this.#host.attachShadow({ mode: "open" });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(style);
    root.adoptedStyleSheets = [sheet];
    root.append(this.#status, this.#activity, ...createReviewHint(), this.#button);
    this.#host.setAttribute("role", "group");
    this.#host.setAttribute("aria-label", "Agent access");
    this.#status.setAttribute("role", "status");
    this.#activity.className = "activity";

    // A click must not take the caret from the editor.
    this.#button.addEventListener("mousedown", (event) => event.preventDefault());
    this.#button.addEventListener("click", () => {
      this.#setPaused(!this.isPaused);
      if (this.isPaused) localStorage.setItem(PAUSED_KEY, "true");
      else localStorage.removeItem(PAUSED_KEY);
    });
    addEventListener("storage", ({ key, newValue }) => key === PAUSED_KEY && this.#setPaused(newValue !== null));
    this.#render();
  }

  /** It takes part in the layout, so it covers nothing. Without `parent`, it gets a row above the page. */
  mount(parent: Element | null): void {
    if (this.#host.parentElement === (parent ?? document.body)) return;
    if (parent) parent.append(this.#host);
    else document.body.prepend(this.#host);
  }

  setConnected(isConnected: boolean): void {
    this.#isConnected = isConnected;
    this.#render();
  }

  setEditorProblem(problem: string | undefined): void {
    if (problem === this.#editorProblem) return;
    this.#editorProblem = problem;
    this.#render();
  }

  showActivity({ description, isWrite }: Activity): void {
    if (isWrite) this.#writtenAt = performance.now();
    else if (performance.now() - this.#writtenAt < WRITE_PRIORITY_MS) return;
    if (this.#activity.textContent !== description) this.#activity.title = this.#activity.textContent = description;
  }

  #setPaused(isPaused: boolean): void {
    this.isPaused = isPaused;
    this.#render();
    this.onPauseChange();
  }

  #render(): void {
    const [state, label] = this.#getState();
    this.#host.dataset.state = state;
    this.#status.textContent = label;
    this.#status.title = this.#editorProblem ?? label;
    this.#button.textContent = this.isPaused ? "Resume" : "Pause";
    this.#button.setAttribute("aria-label", `${this.#button.textContent} agent access`);
  }

  #getState(): [state: string, label: string] {
    if (this.isPaused) return ["paused", "Paused"];
    if (!this.#isConnected) return ["disconnected", "No agent"];
    return this.#editorProblem ? ["limited", "Agent: files only"] : ["connected", "Agent connected"];
  }
}

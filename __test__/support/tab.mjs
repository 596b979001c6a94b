// A tab that polls as the deployed website does. It runs in Node and in a browser.
import { Editor } from "./editor.mjs";

export const SITE = "https://underwritten.app";

export class Tab {
  sessionId = `test-${Math.random().toString(36).slice(2)}`;
  lastFocusAt = Date.now();
  /** Every action that it has run. */
  actions = [];
  /** Called with each round. It may wait, and may return "lose the round" or "lose the completion". */
  onRound = () => {};
  isPaused = false;
  #bridges = new Map();
  #busy = new Set();
  #closing = new AbortController();

  constructor({ ports, tickMs = 10, origin = SITE, editor, ...content }) {
    Object.assign(this, { ports, origin, editor: editor ?? new Editor(content) });
    let ticks = 0;
    let lastText;
    let changedAtTick = 0;
    this.timer = setInterval(() => {
      // Ports that nobody listens on are slow to probe, so a tab that has paired does that less often.
      if (ticks++ % (this.#bridges.size > 0 && ports.length > 1 ? 20 : 5) === 0)
        for (const port of ports) this.#discover(port).catch(() => this.#bridges.delete(port));
      if (ticks % Math.ceil(3000 / tickMs) === 0) this.editor.checkDisk();
      // The website saves once its state has been unchanged for 800 ms.
      if (this.editor.text !== lastText) [lastText, changedAtTick] = [this.editor.text, ticks];
      if ((ticks - changedAtTick + 1) % Math.ceil(800 / tickMs) === 0) this.editor.autosave();
      if (!this.isPaused) for (const port of this.#bridges.keys()) void this.#exchange(port);
    }, tickMs);
    // A browser's fetch gives up only while it waits for headers. Quick ticks get more slack.
    this.headerTimeoutMs = tickMs < 1000 ? 10_000 : 1000;
  }

  get writes() {
    return this.actions.filter(({ type }) => !/^(get|list|read)_/.test(type));
  }

  /** Runs `hook` on the next round that writes, just before the tab does. */
  onNextWrite(hook) {
    this.onRound = (actions) => {
      if (actions.every(({ type }) => /^(get|list|read)_/.test(type))) return undefined;
      this.onRound = () => {};
      return hook();
    };
  }

  close() {
    clearInterval(this.timer);
    this.#closing.abort();
  }

  async #request(port, path, body) {
    const request = new AbortController();
    const abort = () => request.abort();
    const timer = setTimeout(abort, this.headerTimeoutMs);
    const headers = { origin: this.origin };
    if (body) headers["content-type"] = "application/json";
    if (path !== "/discover") headers.authorization = `Bearer ${this.#bridges.get(port)?.token}`;
    try {
      const signal = AbortSignal.any([request.signal, this.#closing.signal]);
      const response = await fetch(`http://127.0.0.1:${port}${path}`, {
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
        signal,
      });
      clearTimeout(timer);
      return await response.json();
    } finally {
      clearTimeout(timer);
    }
  }

  async #discover(port) {
    const { bridgeId } = await this.#request(port, "/discover");
    if (this.#bridges.get(port)?.bridgeId === bridgeId) return void (await this.#request(port, "/status"));
    const { browserToken } = await this.#request(port, "/pair", { sessionId: this.sessionId });
    this.#bridges.set(port, { bridgeId, token: browserToken });
  }

  #sync(port, completedActions) {
    const { filePath, markdown, ...document } = this.editor.document;
    const { sessionId, lastFocusAt } = this;
    const session = {
      ...document,
      sessionId,
      lastFocusAt,
      markdown,
      activeFilePath: filePath,
      revision: JSON.stringify(markdown),
      lastHeartbeatAt: Date.now(),
    };
    return this.#request(port, "/session/sync", { session, completedActions });
  }

  /** A test's hook must be able to fail the test, which an error in an exchange cannot. */
  async #runHook(actions) {
    try {
      return await this.onRound(actions);
    } catch (error) {
      queueMicrotask(() => {
        throw error;
      });
    }
  }

  async #exchange(port) {
    if (this.#busy.has(port)) return;
    this.#busy.add(port);
    try {
      const { pendingActions } = await this.#sync(port);
      if (pendingActions.length === 0) return;
      const fault = await this.#runHook(pendingActions);
      if (fault === "lose the round") return;
      const results = [];
      for (const action of pendingActions) {
        this.actions.push(action);
        const outcome = this.editor.perform(action).then(
          (result) => ({ ok: true, result }),
          ({ message }) => ({ ok: false, error: { code: "ACTION_FAILED", message } }),
        );
        results.push({ actionId: action.id, ...(await outcome) });
      }
      if (fault !== "lose the completion") await this.#sync(port, results);
    } catch {
      // The website tries again on its next tick.
    } finally {
      this.#busy.delete(port);
    }
  }
}

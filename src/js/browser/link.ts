// The connection to one bridge: discovery, pairing and the socket.
import {
  underwrittenBridgeSocketProtocol,
  type UnderwrittenBridgeActionResult,
  type UnderwrittenBridgeDiscoveryResponse,
  type UnderwrittenBridgePairResponse,
  type UnderwrittenBridgeSocketMessage,
  type UnderwrittenFinishedCall,
  type UnderwrittenPageReply,
  type UnderwrittenPageRequest,
} from "../contract/index.js";
import { difference } from "./difference.js";
import type { Page, SocketAction } from "./page.js";

/** A port that accepts and never answers must not stall the search. */
const REQUEST_TIMEOUT_MS = 4000;
/** A running bridge asks for a heartbeat every four seconds. */
const IDLE_TIMEOUT_MS = 6000;
const HANDSHAKE_TIMEOUT_MS = 30_000;

/** It is a plain fetch, and not the socket, that raises the browser's prompt about apps on this device. */
async function fetchJson<T>(port: number, path: string, init?: RequestInit): Promise<T | undefined> {
  try {
    const response = await fetch(`http://127.0.0.1:${port}${path}`, {
      ...init,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    });
    return response.ok ? ((await response.json()) as T) : undefined;
  } catch {
    return undefined;
  }
}

export async function discover(port: number): Promise<UnderwrittenBridgeDiscoveryResponse | undefined> {
  const bridge = await fetchJson<UnderwrittenBridgeDiscoveryResponse>(port, "/discover");
  // A forwarded port is not the one that the bridge knows itself by.
  return bridge?.appName === "underwritten" && bridge.socketPath?.startsWith("/") ? { ...bridge, port } : undefined;
}

export class Link {
  /** Pairing, connecting or connected. */
  isInUse = false;
  /** The program on this port did not prove that it is the user's bridge. */
  wasRejected = false;
  #socket?: WebSocket;
  #isAuthenticated = false;
  /** Each resolves a request. The socket's closing resolves them with an empty reply. */
  #pendingRequests: ((reply: UnderwrittenPageReply) => void)[] = [];
  #isSilent = false;
  #idleTimer?: ReturnType<typeof setTimeout>;
  /** The last text sent on this socket. */
  #text = "";

  constructor(
    readonly page: Page,
    readonly closing: AbortSignal,
    readonly onChange: (wasLost: boolean) => void,
  ) {}

  /** A bridge that is suspended keeps its socket open, and may go on. */
  get isAnswering(): boolean {
    return this.#isOpen && !this.#isSilent;
  }

  get #isOpen(): boolean {
    return this.#isAuthenticated && this.#socket?.readyState === WebSocket.OPEN;
  }

  async open({ port, socketPath }: UnderwrittenBridgeDiscoveryResponse): Promise<void> {
    this.isInUse = true;
    const body = JSON.stringify({ sessionId: this.page.focus.sessionId });
    const headers = { "content-type": "application/json" };
    const pairing = await fetchJson<UnderwrittenBridgePairResponse>(port, "/pair", { method: "POST", headers, body });
    if (!pairing || this.closing.aborted) {
      this.isInUse = false;
      return;
    }
    const socket = new WebSocket(`ws://127.0.0.1:${port}${socketPath}`, [
      underwrittenBridgeSocketProtocol,
      pairing.browserToken,
    ]);
    [this.#socket, this.#text] = [socket, ""];
    const handshakeTimer = setTimeout(() => socket.close(), HANDSHAKE_TIMEOUT_MS);
    socket.addEventListener("open", async () => {
      this.wasRejected = (await this.page.options.authenticate?.(this, port)) === false;
      if (this.wasRejected || socket.readyState !== WebSocket.OPEN) return socket.close();
      clearTimeout(handshakeTimer);
      this.#isAuthenticated = true;
      this.#resetIdleTimer();
      this.send();
      // The other tabs need not wait for their next search.
      this.page.focus.broadcast();
      this.onChange(false);
    });
    socket.addEventListener("message", async ({ data }: MessageEvent<string>) => {
      const { pendingActions, finishedCall, reply } = JSON.parse(data) as {
        finishedCall?: UnderwrittenFinishedCall;
        pendingActions?: SocketAction[];
        reply?: UnderwrittenPageReply;
      };
      if (reply) return this.#pendingRequests.shift()?.(reply);
      if (!this.#isAuthenticated) return;
      if (finishedCall) return this.page.options.onCall?.(finishedCall);
      this.#resetIdleTimer();
      // A round with no actions asks for a heartbeat, since timers crawl in a hidden tab.
      const results = pendingActions?.length ? await this.page.run(pendingActions, this.#text) : undefined;
      if (socket === this.#socket) this.send(results);
    });
    socket.addEventListener("close", () => {
      const wasOpen = this.#isAuthenticated;
      this.isInUse = this.#isAuthenticated = false;
      clearTimeout(this.#idleTimer);
      for (const resolve of this.#pendingRequests.splice(0)) resolve({});
      this.onChange(wasOpen);
    });
  }

  request(request: UnderwrittenPageRequest): Promise<UnderwrittenPageReply> {
    if (this.#socket?.readyState !== WebSocket.OPEN) return Promise.resolve({});
    this.#socket.send(JSON.stringify({ request } satisfies UnderwrittenBridgeSocketMessage));
    return new Promise((resolve) => {
      this.#pendingRequests.push(resolve);
      setTimeout(resolve, REQUEST_TIMEOUT_MS, {});
    });
  }

  send(results: UnderwrittenBridgeActionResult[] = []): void {
    if (!this.#isOpen) return;
    const texts: UnderwrittenBridgeSocketMessage["texts"] = {};
    const completedActions = results.map((completion) => {
      const result = completion.ok && (completion.result as { markdown?: unknown } | undefined);
      if (!result || typeof result.markdown !== "string") return completion;
      texts[completion.actionId] = difference(this.#text, result.markdown);
      this.#text = result.markdown;
      return { ...completion, result: { ...result, markdown: undefined } };
    });
    const message: UnderwrittenBridgeSocketMessage = { session: this.page.session(), completedActions, texts };
    this.#socket?.send(JSON.stringify(message));
  }

  close(): void {
    this.#socket?.close();
  }

  #resetIdleTimer(): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => this.#setSilent(true), IDLE_TIMEOUT_MS);
    if (this.#isSilent) this.#setSilent(false);
  }

  #setSilent(isSilent: boolean): void {
    this.#isSilent = isSilent;
    this.onChange(isSilent);
  }
}

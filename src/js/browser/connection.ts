// Finds every bridge on this machine, and keeps a link to each.
import {
  createSessionId,
  underwrittenBridgePortRange,
  type UnderwrittenPageReply,
  type UnderwrittenPageRequest,
} from "../contract/index.js";
import { Focus } from "./focus.js";
import { discover, Link } from "./link.js";
import { Page, type PageOptions } from "./page.js";

export interface BridgeStatus {
  state: "searching" | "connected" | "closed";
  /** One port for each bridge that is connected. */
  ports: number[];
}

export interface ConnectOptions extends PageOptions {
  onStatus?(status: BridgeStatus): void;
  /** Where to look. Default: 45261 to 45271. */
  ports?: readonly number[];
}

export interface BridgeConnection {
  readonly sessionId: string;
  readonly status: BridgeStatus;
  /** Tells the bridge at once that the title, path or dirty flag has changed. */
  update(): void;
  close(): void;
  /** @internal Asks any connected bridge. */
  request(request: UnderwrittenPageRequest): Promise<UnderwrittenPageReply> | undefined;
}

const FIRST_DELAY_MS = 50;
/** A new bridge waits seven seconds for its tabs, so no search may be further off than this. */
const MAX_DELAY_MS = 5000;

/** Connects to every bridge on this machine, and keeps doing so until it is closed. */
export function connectUnderwrittenBridge(options: ConnectOptions): BridgeConnection {
  const { start, end } = underwrittenBridgePortRange;
  const ports = options.ports ?? Array.from({ length: end - start + 1 }, (_, index) => start + index);
  const links = new Map<number, Link>();
  const closing = new AbortController();
  const focus = new Focus(createSessionId(), ports, closing.signal, () => status.state === "searching" && searchSoon());
  const page = new Page(options, focus);
  let status: BridgeStatus = { state: "searching", ports: [] };
  let delay = FIRST_DELAY_MS;
  let wake: (() => void) | undefined;

  function updateStatus(): void {
    const open = [...links].filter(([, link]) => link.isAnswering).map(([port]) => port);
    const state = closing.signal.aborted ? "closed" : open.length > 0 ? "connected" : "searching";
    if (state === status.state && open.join() === status.ports.join()) return;
    status = { state, ports: open };
    options.onStatus?.(status);
  }

  function searchSoon(): void {
    delay = FIRST_DELAY_MS;
    wake?.();
  }

  function onChange(wasLost: boolean): void {
    updateStatus();
    if (wasLost) searchSoon();
  }

  async function search(): Promise<void> {
    const found = await Promise.all(ports.map((port) => discover(port)));
    // One bridge may answer on several ports.
    const isLinked = (link?: Link): boolean => link?.isInUse === true && !link.wasRejected;
    const taken = new Set(
      found.filter((bridge) => bridge && isLinked(links.get(bridge.port))).map((bridge) => bridge?.bridgeId),
    );
    for (const bridge of found) {
      if (!bridge || taken.has(bridge.bridgeId)) continue;
      const link = links.get(bridge.port) ?? new Link(page, closing.signal, onChange);
      // A program that fails the handshake must not hide the bridge whose id it reports.
      if (!link.wasRejected) taken.add(bridge.bridgeId);
      links.set(bridge.port, link);
      if (!link.isInUse) void link.open(bridge);
    }
  }

  async function keepSearching(): Promise<void> {
    while (!closing.signal.aborted) {
      await search();
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, delay);
        wake = (): void => resolve(clearTimeout(timer));
        delay = status.state === "connected" ? MAX_DELAY_MS : Math.min(delay * 2, MAX_DELAY_MS);
        if (closing.signal.aborted) wake();
      });
    }
  }

  const update = (): void => links.forEach((link) => link.send());
  function handleFocusChange(event: Event): void {
    // The extension sends one to make the website refresh its file tree.
    if (event instanceof CustomEvent) return;
    if (document.visibilityState === "visible") focus.lastAt = Date.now();
    focus.broadcast();
    update();
    if (status.state === "searching") searchSoon();
  }
  window.addEventListener("focus", handleFocusChange, { signal: closing.signal });
  document.addEventListener("visibilitychange", handleFocusChange, { signal: closing.signal });
  void keepSearching();

  return {
    sessionId: focus.sessionId,
    get status(): BridgeStatus {
      return status;
    },
    update,
    request: (request) => [...links.values()].find((link) => link.isAnswering)?.request(request),
    close(): void {
      closing.abort();
      links.forEach((link) => link.close());
      onChange(true);
    },
  };
}

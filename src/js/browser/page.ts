// The page's side of the bargain: its state, and its actions run one at a time.
import type {
  BridgeSessionState,
  UnderwrittenBridgeAction,
  UnderwrittenBridgeActionResult,
  UnderwrittenBridgeTextChanges,
  UnderwrittenFinishedCall,
  UnderwrittenPageInfo,
} from "../contract/index.js";
import { toFailure } from "./action-error.js";
import type { Focus } from "./focus.js";
import { fit, type InPlaceEditor } from "./in-place.js";
import type { Link } from "./link.js";

export type SocketAction =
  UnderwrittenBridgeAction | (UnderwrittenBridgeTextChanges & { id: string; type: "change_text" });

export type PageState = Pick<BridgeSessionState, "activeFilePath" | "dirty" | "title"> &
  Partial<Pick<BridgeSessionState, "storageMode" | "nativeFolderSelected" | "appCapabilities">> & {
    /** @internal */
    page?: UnderwrittenPageInfo;
  };

export interface PageOptions {
  /** Called for every message, so it should be cheap. It holds no text. */
  getState(): PageState;
  /** Does one action and returns its result, or throws. The page's state must show a write by the time this settles. */
  onAction(action: UnderwrittenBridgeAction): unknown;
  /** Called once when a tool call has ended. One call may send many actions, or none. */
  onCall?(call: UnderwrittenFinishedCall): void;
  /** With this, the tools' writes to the text come as small changes, and never wait for the user to stop typing. */
  inPlace?: InPlaceEditor;
  /** @internal Runs first on each socket. Unless it resolves to true, the bridge gets nothing but the session id. */
  authenticate?: (link: Link, port: number) => Promise<boolean>;
}

const MAX_CACHED_BATCHES = 11;

export class Page {
  #queue: Promise<unknown> = Promise.resolve();
  /** Each bridge's latest round. A bridge has one round out at a time, and repeats it after a reconnect. */
  #latest = new Map<string, { id: string; results: Promise<UnderwrittenBridgeActionResult[]> }>();

  constructor(
    readonly options: PageOptions,
    readonly focus: Focus,
  ) {}

  session(): BridgeSessionState {
    const { activeFilePath, dirty, title, storageMode, nativeFolderSelected, appCapabilities, page } =
      this.options.getState();
    return {
      ...page,
      sessionId: this.focus.sessionId,
      activeFilePath,
      dirty,
      title,
      storageMode: storageMode ?? "origin-private",
      nativeFolderSelected: nativeFolderSelected ?? false,
      appCapabilities: appCapabilities ?? { supportsDirectoryAccess: false },
      markdown: "",
      revision: null,
      editsInPlace: this.options.inPlace && true,
      observesCalls: this.options.onCall && true,
      laterTab: this.focus.laterTab,
      lastFocusAt: this.focus.lastAt,
      lastHeartbeatAt: Date.now(),
      pageUrl: location.href,
      visibilityState: document.visibilityState,
      windowLabel: window.name || null,
    };
  }

  /** Runs a round once, after all earlier ones from whichever bridge. `base` is the text that its bridge last got. */
  run(actions: SocketAction[], base: string): Promise<UnderwrittenBridgeActionResult[]> {
    const id = actions[0]?.id ?? "";
    const [bridge = ""] = id.split("-");
    const latest = this.#latest.get(bridge);
    if (latest?.id === id) return latest.results;
    const round = this.#queue.then(async () => {
      const results: UnderwrittenBridgeActionResult[] = [];
      for (const action of actions) {
        try {
          const result = action.type === "change_text" ? this.#change(action, base) : this.options.onAction(action);
          results.push({ actionId: action.id, ok: true, result: await result });
        } catch (error) {
          results.push({ actionId: action.id, ok: false, error: toFailure(error) });
        }
      }
      return results;
    });
    this.#queue = round;
    this.#latest.delete(bridge);
    this.#latest.set(bridge, { id, results: round });
    for (const old of [...this.#latest.keys()].slice(0, -MAX_CACHED_BATCHES)) this.#latest.delete(old);
    return round;
  }

  /** Nothing is awaited here, so no key can come between the look at the text and the change. */
  #change(write: UnderwrittenBridgeTextChanges, base: string): { isOutdated: boolean } {
    const { inPlace } = this.options;
    const isSameFile = (this.options.getState().activeFilePath ?? null) === write.filePath;
    const text = inPlace?.getText();
    const isSameBase = isSameFile && base.length === write.baseLength && (text === base || write.allowsTyping);
    const changes = text !== undefined && isSameBase && fit(write.changes, base, text);
    if (changes) inPlace?.applyChanges(changes, { changeId: write.changeId });
    return { isOutdated: !changes };
  }
}

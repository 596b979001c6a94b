import { loadAddon, type NativeService } from "./addon.js";
import type {
  UnderwrittenBridgeActionBody,
  UnderwrittenBridgePairRequest,
  UnderwrittenBridgePairResponse,
  UnderwrittenBridgeSessionSyncRequest,
  UnderwrittenBridgeSessionSyncResponse,
  UnderwrittenBridgeStatusResponse,
} from "./contract/index.js";
import { unwrap } from "./error.js";
import type { ToolArguments, ToolResult, ToolResults } from "./tools.generated.js";

export type ToolName = keyof ToolArguments;

export interface CallOptions {
  /** How long to wait if no tab is live. By default the call fails at once. */
  waitMs?: number;
  /** Is told how long work is getting on, and what a call waits for. */
  onProgress?: (progress: CallProgress) => void;
}

/** A stage of a call, such as "Writing files". A wait has no counts. */
export interface CallProgress {
  message: string;
  done?: number;
  total?: number;
}

/** The bridge without its ports. `startUnderwrittenBridge` gives one that has them. */
export class UnderwrittenBridgeService {
  /** @internal */
  readonly native: NativeService;

  constructor();
  /** @internal */
  constructor(options: object);
  constructor(options: object = {}) {
    const { Service } = loadAddon();
    const encoded = JSON.stringify(options);
    try {
      this.native = new Service(encoded);
    } catch (error) {
      this.native = unwrap<never>((error as Error).message);
    }
  }

  /** It changes when a tab needs prompting to pair again. */
  get bridgeId(): string {
    return this.native.bridgeId();
  }

  /** Runs a tool, with its guards, and gives its whole result. */
  async callTool<Name extends ToolName>(
    name: Name,
    args?: ToolArguments[Name],
    options?: CallOptions,
  ): Promise<ToolResults[Name]> {
    let listener = options?.onProgress;
    const tell = listener && ((update: string): void => listener?.(JSON.parse(update) as CallProgress));
    const outcome = await this.native.callTool(name, JSON.stringify(args ?? {}), Number(options?.waitMs ?? 0), tell);
    // Updates travel apart from the result, so one may still be on its way.
    listener = undefined;
    return unwrap(outcome);
  }

  /** Sends one of the tab's own actions, in order and at most once, but with no guard and no undo. */
  async dispatch(action: UnderwrittenBridgeActionBody, options?: Pick<CallOptions, "waitMs">): Promise<ToolResult> {
    return unwrap(await this.native.dispatch(JSON.stringify(action ?? null), Number(options?.waitMs ?? 0)));
  }

  createPairing(origin: string, request: UnderwrittenBridgePairRequest): UnderwrittenBridgePairResponse {
    return unwrap(this.native.createPairing(origin, JSON.stringify(request ?? null)));
  }

  /** Answers at once. Actions are handed out one time, and never in the reply to completions. */
  syncSession(
    origin: string,
    token: string,
    request: UnderwrittenBridgeSessionSyncRequest,
  ): UnderwrittenBridgeSessionSyncResponse {
    return unwrap(this.native.syncSession(origin, token, JSON.stringify(request ?? null)));
  }

  disconnectSession(origin: string, token: string, sessionId: string): void {
    unwrap(this.native.disconnectSession(origin, token, sessionId));
  }

  getStatus(origin: string, token: string): UnderwrittenBridgeStatusResponse {
    return unwrap(this.native.getStatus(origin, token));
  }

  hasLiveSession(): boolean {
    return this.native.hasLiveSession();
  }

  /** Sets the port that `getStatus` reports. */
  setPort(port: number): void {
    this.native.setPort(port);
  }

  /** Fails the calls that are waiting, and closes any ports. */
  close(): void {
    this.native.close();
  }
}

import { loadAddon } from "./addon.js";
import { unwrap } from "./error.js";
import { UnderwrittenBridgeService } from "./service.js";
import type { UnderwrittenDialect } from "./tools.generated.js";

export type { UnderwrittenBridgeErrorCode } from "./contract/index.js";
export { UnderwrittenBridgeError } from "./error.js";
export { UnderwrittenBridgeService, type CallOptions, type CallProgress, type ToolName } from "./service.js";
export type { ToolArguments, ToolResult, ToolResults, UnderwrittenDialect } from "./tools.generated.js";

/** Both ends are included. From 0 to 0 means any free port. */
export interface PortRange {
  readonly start: number;
  readonly end: number;
}

export interface StartOptions {
  /** Serve MCP on this process's stdio, and close when the client goes. Default: true. */
  connectStdio?: boolean;
  /** Exactly this port. */
  port?: number;
  /** The first free port in this range. Default: 45261 to 45271, where the website looks. */
  portRange?: PortRange;
  /** Also take up to eight more ports of the range, since the website allows one batch a second on each. */
  sparePorts?: boolean;
  /** Directories to work on, with or without a tab. */
  folders?: readonly string[];
  /** Follow this generator's link rules, whatever the marker files say. */
  dialect?: UnderwrittenDialect;
  /** Origins to trust besides the website's. */
  allowedOrigins?: readonly string[];
  /** Where to register the bridge, so that terminal commands and agents can find it, and to keep the history. */
  runtimeDir?: string;
  /** With `false`, the history stays in memory and no text is written to disk. Default: true. */
  history?: boolean;
  /** In milliseconds. `docs/limits.md` has the defaults. */
  timeouts?: Partial<Record<TimeoutName, number>>;
}

export type TimeoutName =
  | "call"
  | "action"
  | "session"
  | "discovery"
  | "reload"
  | "typing"
  | "typingPause"
  | "batch"
  | "text"
  | "owner"
  | "attach"
  | "freeze";

export interface StartedUnderwrittenBridge {
  /** 0 if no port could be bound, which is an error unless there are `folders`. */
  port: number;
  service: UnderwrittenBridgeService;
  /** Frees the ports and lets Node exit. It may be called more than once. */
  close(): Promise<void>;
}

/** Starts a bridge of this program's own. It keeps Node alive until it is closed. */
export async function startUnderwrittenBridge(options?: StartOptions): Promise<StartedUnderwrittenBridge> {
  const service = new UnderwrittenBridgeService(options ?? {});
  const port = unwrap<number>(await service.native.listen());
  const closed = service.native.closed();
  return {
    port,
    service,
    async close(): Promise<void> {
      service.close();
      await closed;
    },
  };
}

/** The first port in the range that is free on 127.0.0.1. */
export async function resolveBridgePort(range: PortRange): Promise<number> {
  return unwrap(await loadAddon().resolvePort(JSON.stringify(range ?? null)));
}

export {
  resolveBridgePort,
  startUnderwrittenBridge,
  UnderwrittenBridgeError,
  UnderwrittenBridgeService,
} from "./dist/index.js";
export type {
  CallOptions,
  CallProgress,
  PortRange,
  StartedUnderwrittenBridge,
  StartOptions,
  ToolArguments,
  ToolName,
  ToolResult,
  ToolResults,
  UnderwrittenBridgeErrorCode,
} from "./dist/index.js";

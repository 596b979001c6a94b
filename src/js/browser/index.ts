// Connects a browser editor to the bridge over a WebSocket.
export {
  type BridgeConnection,
  type BridgeStatus,
  type ConnectOptions,
  connectUnderwrittenBridge,
} from "./connection.js";
export { applyTextChanges, type InPlaceEditor, type TextChange } from "./in-place.js";
export type { PageState } from "./page.js";
export type { OpenDocument, OpenDocuments, SavedVersion, WorkspaceEditor } from "./workspace/editor.js";
export { connectWorkspace, type WorkspaceOptions } from "./workspace/index.js";

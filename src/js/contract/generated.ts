// Generated from src/backend/browser/contract by `npm run generate`. Do not edit.

export const underwrittenBridgeApiVersion = "2026-03-16" as const;
export const underwrittenBridgePortRange = {"start":45261,"end":45271} as const;
export const underwrittenBridgeSessionTtlMs = 15000 as const;
export const underwrittenBridgePollIntervalMs = 1000 as const;
export const underwrittenBridgeActionTimeoutMs = 20000 as const;
export const underwrittenBridgeSocketProtocol = "underwritten.v1" as const;

export type UnderwrittenStorageMode = "origin-private" | "native-folder";

export type BridgeSessionCapabilities = { supportsDirectoryAccess: boolean, };

/**
 * A tab's snapshot of itself. Times are epoch milliseconds on the tab's clock.
 */
export type BridgeSessionState = { sessionId: string, activeFilePath: string | null, appCapabilities: BridgeSessionCapabilities, dirty: boolean, lastFocusAt: number | null, lastHeartbeatAt: number, markdown: string, nativeFolderSelected: boolean, pageUrl: string | null, revision: string | null, storageMode: UnderwrittenStorageMode, title: string, visibilityState: "visible" | "hidden", windowLabel: string | null, 
/**
 * The page applies each write as small changes to its text.
 */
editsInPlace?: boolean, 
/**
 * The page asks for a `finishedCall` message after each tool call.
 */
observesCalls?: boolean, 
/**
 * Another tab of this page, which was focused later. A bridge that has just started waits for it.
 */
laterTab?: string, capabilities?: Array<UnderwrittenPageCapability>, 
/**
 * Names its directory. It is the same in every tab and after a reload, and no other directory has it.
 */
workspaceId?: string, 
/**
 * Why its editor cannot be used now, and what the user can do about it.
 */
editorProblem?: string, extensionVersion?: string, };

/**
 * Offsets into a text, in UTF-16 code units.
 */
export type TextRange = { from: number, to: number, };

/**
 * The open document, as the editor displays it.
 */
export type EditorDocument = { dirty: boolean, filePath: string | null, markdown: string, storageMode: UnderwrittenStorageMode, title: string, 
/**
 * The user's selection or caret.
 */
selection?: TextRange, };

export type WorkspaceStatus = { activeFilePath: string | null, hasNativeFolderSelected: boolean, hasUnsavedChanges: boolean, storageMode: UnderwrittenStorageMode, };

export type MarkdownEditTarget = { 
/**
 * Exact text. It must match once, unless occurrence or all is given.
 */
text?: string, 
/**
 * Which match, from 1.
 */
occurrence?: number, 
/**
 * Edit every match.
 */
all?: boolean, 
/**
 * A heading, or "Parent > Child". Narrows text; alone, the whole section with its heading.
 */
section?: string, };

export type MarkdownEdit = { type: "replace" | "insert_before" | "insert_after" | "delete", target: MarkdownEditTarget, 
/**
 * Needed by all types but delete.
 */
newText?: string, };

/**
 * A heading outside code, math, front matter, lists and block quotes.
 */
export type MarkdownOutlineItem = { depth: number, 
/**
 * From 1.
 */
line: number, 
/**
 * As it is written, inline markup included.
 */
text: string, };

export type UnderwrittenBridgeActionBody = { "type": "get_workspace_status" } | { "type": "list_files", path?: string, recursive?: boolean, includeDirectories?: boolean, } | { "type": "read_file", path: string, } | { "type": "open_file", path: string, discardUnsavedChanges?: boolean, } | { "type": "create_file", path: string, content?: string, openAfterCreate?: boolean, } | { "type": "create_folder", path: string, } | { "type": "move_path", sourcePath: string, destinationPath: string, } | { "type": "delete_path", path: string, force?: boolean, } | { "type": "save_document", path?: string, } | { "type": "get_current_document", includeOutline?: boolean, } | { "type": "replace_current_document", markdown: string, } | { "type": "apply_markdown_edits", edits: Array<MarkdownEdit>, };

/**
 * An action that has not been answered yet.
 */
export type UnderwrittenBridgeAction = { id: string, } & ({ "type": "get_workspace_status" } | { "type": "list_files", path?: string, recursive?: boolean, includeDirectories?: boolean, } | { "type": "read_file", path: string, } | { "type": "open_file", path: string, discardUnsavedChanges?: boolean, } | { "type": "create_file", path: string, content?: string, openAfterCreate?: boolean, } | { "type": "create_folder", path: string, } | { "type": "move_path", sourcePath: string, destinationPath: string, } | { "type": "delete_path", path: string, force?: boolean, } | { "type": "save_document", path?: string, } | { "type": "get_current_document", includeOutline?: boolean, } | { "type": "replace_current_document", markdown: string, } | { "type": "apply_markdown_edits", edits: Array<MarkdownEdit>, });

export type UnderwrittenBridgeDiscoveryResponse = { apiVersion: string, appName: "underwritten", bridgeId: string, port: number, 
/**
 * Where this bridge accepts a WebSocket. The website ignores it.
 */
socketPath?: string, };

export type UnderwrittenBridgePairRequest = { sessionId: string, pageUrl?: string | null, };

export type UnderwrittenBridgePairResponse = { apiVersion: string, browserToken: string, bridgeId: string, pollIntervalMs: number, sessionTtlMs: number, };

export type UnderwrittenBridgeSessionSyncRequest = { session: BridgeSessionState, completedActions?: UnderwrittenBridgeActionResult[], };

export type UnderwrittenBridgeSessionSyncResponse = { pendingActions: Array<UnderwrittenBridgeAction>, serverTime: number, 
/**
 * Only on a socket, in a message without actions.
 */
finishedCall?: UnderwrittenFinishedCall, };

export type UnderwrittenFinishedCall = { tool: string, outcome: UnderwrittenCallOutcome, 
/**
 * The file or directory that its result is about, if that is only one.
 */
path: string | null, };

export type UnderwrittenCallOutcome = "done" | "dry-run" | "failed";

export type UnderwrittenBridgeDisconnectRequest = { sessionId: string, };

export type UnderwrittenBridgeSessionStatus = { connectedAt: number, disconnectedAt: number | null, origin: string, sessionId: string, activeFilePath: string | null, appCapabilities: BridgeSessionCapabilities, dirty: boolean, lastFocusAt: number | null, lastHeartbeatAt: number, markdown: string, nativeFolderSelected: boolean, pageUrl: string | null, revision: string | null, storageMode: UnderwrittenStorageMode, title: string, visibilityState: "visible" | "hidden", windowLabel: string | null, 
/**
 * The page applies each write as small changes to its text.
 */
editsInPlace?: boolean, 
/**
 * The page asks for a `finishedCall` message after each tool call.
 */
observesCalls?: boolean, 
/**
 * Another tab of this page, which was focused later. A bridge that has just started waits for it.
 */
laterTab?: string, capabilities?: Array<UnderwrittenPageCapability>, 
/**
 * Names its directory. It is the same in every tab and after a reload, and no other directory has it.
 */
workspaceId?: string, 
/**
 * Why its editor cannot be used now, and what the user can do about it.
 */
editorProblem?: string, extensionVersion?: string, };

export type UnderwrittenBridgeStatusResponse = { activeSessionId: string | null, bridgeId: string, pairings: number, port: number, resolvedBy: "lastFocusAt,lastHeartbeatAt,sessionId" | "none", 
/**
 * Only the asking origin's own, and without their text.
 */
sessions: Array<UnderwrittenBridgeSessionStatus>, };

/**
 * A sync over a socket, or else a request. A sync has only the changed part of each text. The bridge sends sync responses.
 */
export type UnderwrittenBridgeSocketMessage = { request?: UnderwrittenPageRequest, 
/**
 * Its `markdown` is empty.
 */
session?: BridgeSessionState, completedActions?: UnderwrittenBridgeActionResult[], 
/**
 * By action id, each `markdown` that was left out of a result, as a delta from the last one sent.
 */
texts?: Record<string, UnderwrittenTextDelta>, };

/**
 * The client answers `{ isOutdated: true }` if the changes no longer fit, and the call is planned again.
 */
export type UnderwrittenBridgeTextChanges = { filePath: string | null, 
/**
 * The length of the last text sent on this socket, to which the changes refer.
 */
baseLength: number, changes: Array<UnderwrittenTextChange>, 
/**
 * That text was read during this call, so edits typed since then may stay beside the changes.
 */
allowsTyping: boolean, 
/**
 * The id that `undo` takes for this write.
 */
changeId: string | null, };

/**
 * The start of a change, the deleted text and the inserted text.
 */
export type UnderwrittenTextChange = [number, string, string];

/**
 * The start and end of the replaced range of an earlier text, and its replacement.
 */
export type UnderwrittenTextDelta = [number, number, string];

/**
 * What a page supports besides, or in place of, the twelve actions.
 */
export type UnderwrittenPageCapability = "storage" | "documents" | "normalization" | "unknown";

/**
 * What a page on our browser client declares about itself.
 */
export type UnderwrittenPageInfo = { capabilities?: Array<UnderwrittenPageCapability>, 
/**
 * Names its directory. It is the same in every tab and after a reload, and no other directory has it.
 */
workspaceId?: string, 
/**
 * Why its editor cannot be used now, and what the user can do about it.
 */
editorProblem?: string, extensionVersion?: string, };

/**
 * A path from the workspace root: names joined by `/`, none of them empty, `.` or `..`. The root is the empty path.
 */
export type WorkspacePath = string;

export type UnderwrittenWorkspaceAction = { 
/**
 * The directory that the page showed when the call began. File actions run there, even if it has left it since.
 */
workspaceId: string | null, } & ({ "type": "stat", paths: Array<WorkspacePath>, } | { "type": "read_directories", paths: Array<WorkspacePath>, } | { "type": "read_files", paths: Array<WorkspacePath>, maxBatchBytes: number, maxFileBytes: number, } | { "type": "change_files", operations: Array<UnderwrittenFileOperation>, } | { "type": "refresh_tree" } | { "type": "get_documents", knownVersions: Array<number>, } | { "type": "edit_document", version: number, isActive: boolean, 
/**
 * `changes` are moved past any typing since `version`. Otherwise the edit fails if there was some.
 */
canRebase: boolean, changes: Array<UnderwrittenTextChange>, sourceText: string | null, changeId: string, } | { "type": "open_document", path: WorkspacePath, } | { "type": "mark_saved", version: number, path: WorkspacePath, savedText: string, 
/**
 * `saved_text` is the true text of that version.
 */
isVersionSaved: boolean, } | { "type": "move_documents", from: WorkspacePath, to: WorkspacePath | null, });

export type UnderwrittenFileOperation = { "type": "write", path: WorkspacePath, expected: UnderwrittenExpectedContent, text: string | null, hasByteOrderMark: boolean, } | { "type": "move", from: WorkspacePath, temporaryPath: WorkspacePath | null, to: WorkspacePath, } | { "type": "create_directory", path: WorkspacePath, } | { "type": "remove_directory", path: WorkspacePath, isRecursive: boolean, };

/**
 * The condition of a write.
 */
export type UnderwrittenExpectedContent = "missing" | "any" | { "text": string };

export type UnderwrittenFileText = { text: string, hasByteOrderMark: boolean, };

export type UnderwrittenEntryStat = { kind: "file" | "directory", 
/**
 * Of a file, in Unix milliseconds.
 */
lastModified: number | null, };

export type UnderwrittenDocumentsReport = { documents: Array<UnderwrittenDocumentReport>, activeIndex: number, isUserTyping: boolean, };

export type UnderwrittenDocumentReport = { 
/**
 * It changes with any of the three texts, and no other document of the page has it.
 */
version: number, 
/**
 * Without it, the deltas are from empty texts.
 */
baseVersion?: number, path?: string, title: string, text: UnderwrittenTextDelta, sourceText?: UnderwrittenTextDelta, savedText?: UnderwrittenTextDelta, isMarkedUnsaved: boolean, hasConflict: boolean, normalization?: UnderwrittenNormalization, selection?: TextRange, };

/**
 * What a normalizing editor rewrites in a document, in its present view.
 */
export type UnderwrittenNormalization = "plain" | "raw_view" | "write_view";

export type UnderwrittenFailureCode = "FILE_NOT_FOUND" | "TYPE_MISMATCH" | "NOT_TEXT" | "TOO_LARGE" | "PERMISSION_DENIED" | "INVALID_NAME" | "FILE_CHANGED" | "ALREADY_EXISTS" | "UNSAVED_CHANGES" | "OUTDATED" | "USER_TYPING" | "WORKSPACE_CHANGED" | "UNAVAILABLE" | "ACTION_FAILED";

export type UnderwrittenPageRequest = { "type": "challenge", nonce: string, } | { "type": "prove", proof: string, } | { "type": "get_true_text", sourceText: string, displayedText: string, };

export type UnderwrittenPageReply = { proof?: string, nonce?: string, text?: string, };

export type UnderwrittenBridgeErrorCode = "INVALID_ARGUMENTS" | "INVALID_REQUEST" | "INVALID_PATH" | "UNKNOWN_TOOL" | "LIMIT_EXCEEDED" | "NOT_FOUND" | "INVALID_HOST" | "INVALID_ORIGIN" | "PAIRING_REQUIRED" | "NO_LIVE_SESSION" | "SESSION_NOT_FOUND" | "BRIDGE_UNAVAILABLE" | "BRIDGE_CLOSED" | "FILE_NOT_FOUND" | "TARGET_NOT_FOUND" | "AMBIGUOUS_TARGET" | "NOTHING_TO_UNDO" | "ALREADY_EXISTS" | "FORCE_REQUIRED" | "UNSAVED_CHANGES" | "STALE_REVISION" | "PARTIAL_READ" | "DOCUMENT_CHANGED" | "DOCUMENT_BUSY" | "USER_TYPING" | "FILE_CHANGED" | "UNFAITHFUL_SAVE" | "UNDO_CONFLICT" | "ACTION_FAILED" | "ACTION_TIMEOUT" | "OUTCOME_UNKNOWN" | "PARTLY_DONE" | "INTERNAL_ERROR";

export type CurrentDocument = EditorDocument & { outline?: MarkdownOutlineItem[] };

export type UnderwrittenBridgeActionResult =
  | { actionId: string, ok: true, result: unknown }
  | { actionId: string, ok: false, error: { code: string, message: string } };

export type GetWorkspaceStatusAction = Extract<UnderwrittenBridgeAction, { type: "get_workspace_status" }>;

export type ListFilesAction = Extract<UnderwrittenBridgeAction, { type: "list_files" }>;

export type ReadFileAction = Extract<UnderwrittenBridgeAction, { type: "read_file" }>;

export type OpenFileAction = Extract<UnderwrittenBridgeAction, { type: "open_file" }>;

export type CreateFileAction = Extract<UnderwrittenBridgeAction, { type: "create_file" }>;

export type CreateFolderAction = Extract<UnderwrittenBridgeAction, { type: "create_folder" }>;

export type MovePathAction = Extract<UnderwrittenBridgeAction, { type: "move_path" }>;

export type DeletePathAction = Extract<UnderwrittenBridgeAction, { type: "delete_path" }>;

export type SaveDocumentAction = Extract<UnderwrittenBridgeAction, { type: "save_document" }>;

export type GetCurrentDocumentAction = Extract<UnderwrittenBridgeAction, { type: "get_current_document" }>;

export type ReplaceCurrentDocumentAction = Extract<UnderwrittenBridgeAction, { type: "replace_current_document" }>;

export type ApplyMarkdownEditsAction = Extract<UnderwrittenBridgeAction, { type: "apply_markdown_edits" }>;

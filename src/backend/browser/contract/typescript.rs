//! Generates `src/js/contract/generated.ts`, and fails when the committed file is stale.

use std::fmt::Write;

use super::*;
use crate::{
    error::Code,
    generated, json,
    markdown::{
        edit::{Edit, Target},
        outline::Heading,
    },
    timeouts::Timeouts,
    workspace::{EditorView, StorageMode, TextRange, WorkspacePath, WorkspaceStatus},
};

const ACTIONS: [&str; 12] = [
    "get_workspace_status",
    "list_files",
    "read_file",
    "open_file",
    "create_file",
    "create_folder",
    "move_path",
    "delete_path",
    "save_document",
    "get_current_document",
    "replace_current_document",
    "apply_markdown_edits",
];

/// Types that the bridge forwards without decoding them completely.
const OPAQUE_TYPES: &str = "
export type CurrentDocument = EditorDocument & { outline?: MarkdownOutlineItem[] };

export type UnderwrittenBridgeActionResult =
  | { actionId: string, ok: true, result: unknown }
  | { actionId: string, ok: false, error: { code: string, message: string } };
";

#[test]
fn the_generated_contract_is_current() {
    let mut source =
        "// Generated from src/backend/browser/contract by `npm run generate`. Do not edit.\n\n".to_owned();
    for (name, value) in [
        ("ApiVersion", json::to_string(&API_VERSION)),
        ("PortRange", json::to_string(&PORT_RANGE)),
        ("SessionTtlMs", Timeouts::DEFAULT.session.as_millis().to_string()),
        ("PollIntervalMs", POLL_INTERVAL_MS.to_string()),
        ("ActionTimeoutMs", Timeouts::DEFAULT.action.as_millis().to_string()),
        ("SocketProtocol", json::to_string(&SOCKET_PROTOCOL)),
    ] {
        writeln!(source, "export const underwrittenBridge{name} = {value} as const;").unwrap();
    }
    source.extend(generated::declarations![
        StorageMode,
        Capabilities,
        SessionState,
        TextRange,
        EditorView,
        WorkspaceStatus,
        Target,
        Edit,
        Heading,
        Action,
        PendingAction,
        DiscoveryResponse,
        PairRequest,
        PairResponse,
        SyncRequest,
        SyncResponse,
        crate::workspace::FinishedCall,
        crate::workspace::CallOutcome,
        DisconnectRequest,
        SessionStatus,
        StatusResponse,
        SocketMessage,
        TextChanges,
        TextChange,
        TextDelta,
        Capability,
        PageInfo,
        WorkspacePath,
        WorkspaceAction,
        FileOperation,
        Expected,
        FileText,
        HandleStat,
        DocumentsReport,
        DocumentReport,
        Normalization,
        FailureCode,
        PageRequest,
        PageReply,
        Code,
    ]);
    source.push_str(OPAQUE_TYPES);
    for action in ACTIONS {
        let name: String = action.split('_').map(|word| word[..1].to_uppercase() + &word[1..]).collect();
        writeln!(source, "\nexport type {name}Action = Extract<UnderwrittenBridgeAction, {{ type: \"{action}\" }}>;")
            .unwrap();
    }
    generated::check("src/js/contract/generated.ts", &source);
}

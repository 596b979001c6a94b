//! The bodies of the five endpoints, and the messages of the socket.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::{ActionResult, PageRequest, PendingAction, SessionState, TextDelta};
use crate::workspace::FinishedCall;

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeDiscoveryResponse", optional_fields))]
pub struct DiscoveryResponse {
    pub api_version: String,
    #[cfg_attr(test, ts(type = r#""underwritten""#))]
    pub app_name: String,
    pub bridge_id: String,
    pub port: u16,
    /// Where this bridge accepts a WebSocket. The website ignores it.
    pub socket_path: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgePairRequest"))]
pub struct PairRequest {
    pub session_id: String,
    #[cfg_attr(test, ts(optional = nullable))]
    #[cfg_attr(not(test), expect(dead_code, reason = "every sync brings it too"))]
    pub page_url: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgePairResponse"))]
pub struct PairResponse {
    pub api_version: &'static str,
    pub browser_token: String,
    pub bridge_id: String,
    pub poll_interval_ms: u64,
    pub session_ttl_ms: u64,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeSessionSyncRequest"))]
pub struct SyncRequest {
    pub session: SessionState,
    #[cfg_attr(test, ts(optional, type = "UnderwrittenBridgeActionResult[]"))]
    pub completed_actions: Option<Vec<ActionResult>>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeSessionSyncResponse"))]
pub struct SyncResponse {
    pub pending_actions: Vec<PendingAction>,
    pub server_time: u64,
    /// Only on a socket, in a message without actions.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub finished_call: Option<FinishedCall>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeDisconnectRequest"))]
pub struct DisconnectRequest {
    pub session_id: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeStatusResponse"))]
pub struct StatusResponse {
    pub active_session_id: Option<String>,
    pub bridge_id: String,
    pub pairings: usize,
    pub port: u16,
    #[cfg_attr(test, ts(type = r#""lastFocusAt,lastHeartbeatAt,sessionId" | "none""#))]
    pub resolved_by: &'static str,
    /// Only the asking origin's own, and without their text.
    pub sessions: Vec<SessionStatus>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeSessionStatus"))]
pub struct SessionStatus {
    #[serde(flatten)]
    pub state: SessionState,
    pub connected_at: u64,
    pub disconnected_at: Option<u64>,
    pub origin: String,
}

/// A sync over a socket, or else a request. A sync has only the changed part of each text. The bridge sends sync responses.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeSocketMessage", optional_fields))]
pub struct SocketMessage {
    pub request: Option<PageRequest>,
    /// Its `markdown` is empty.
    pub session: Option<SessionState>,
    #[cfg_attr(test, ts(optional, type = "UnderwrittenBridgeActionResult[]"))]
    pub completed_actions: Option<Vec<ActionResult>>,
    /// By action id, each `markdown` that was left out of a result, as a delta from the last one sent.
    #[cfg_attr(test, ts(optional, type = "Record<string, UnderwrittenTextDelta>"))]
    pub texts: Option<HashMap<String, TextDelta>>,
}

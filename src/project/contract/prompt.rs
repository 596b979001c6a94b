//! A prompt, how it is going, and the events that tell the page.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CanvasCommand, Count, Id, Prose, Sketch, Text};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PromptRequest {
    pub request_id: Id,
    pub project_id: Id,
    pub prompt: Text<1, 32_000>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change_revision: Option<Count>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client_dispatch_id: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sketches: Option<Vec<Sketch>>,
}

// The protocol's `delivered` is optional, and leaving it out lets one bridge serve all versions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PromptPhase"))]
pub enum Phase {
    Working,
    Completed,
    Failed,
    Interrupted,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PromptStatus", optional_fields))]
pub struct RequestStatus {
    #[serde(flatten)]
    pub request: PromptRequest,
    pub status: Phase,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<Prose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Prose>,
}

impl RequestStatus {
    pub fn from_request(request: PromptRequest) -> Self {
        Self { request, status: Phase::Working, summary: None, error: None }
    }

    /// Says whether it was still open.
    pub fn interrupt(&mut self, why: &'static str) -> bool {
        let is_open = self.status == Phase::Working;
        if is_open {
            (self.status, self.summary, self.error) = (Phase::Interrupted, None, Some(Prose::fixed(why)));
        }
        is_open
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ProjectConnection"))]
pub enum Connection {
    Working,
    Paired,
    Listening,
    Offline,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ProjectStatus"))]
pub struct Status {
    pub protocol_version: u8,
    pub project_id: Id,
    pub connection: Connection,
    /// Whether an agent is waiting for a prompt.
    pub listener_active: bool,
    pub paired: bool,
    pub page_url: Option<String>,
    pub request: Option<RequestStatus>,
}

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ProjectEvent"))]
pub enum Event {
    Status { status: Box<Status> },
    Disconnected { reason: &'static str },
    CanvasCommand { command: CanvasCommand },
}

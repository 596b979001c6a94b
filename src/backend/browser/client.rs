//! Sends batches of actions to one tab on behalf of some calls, and decodes the answers.

use std::{sync::Arc, time::Duration};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    contract::{Action, Answer, Command, PageInfo, WorkspaceAction},
    failure::malformed_answer,
    hub::Hub,
    protocol::{PageCapabilities, PageProtocol},
    sessions::{BatchOutcome, BatchRequest, Precondition, Scheduling, Snapshot},
};
use crate::{
    blocking,
    error::{Code, Error, Result},
    limits,
    workspace::{CallState, EditorView, document_busy, outcome_unknown},
};

/// A running tab gets a batch within this, whatever its channel.
pub const DELIVERY_TIMEOUT: Duration = Duration::from_millis(1500);

#[derive(Clone)]
pub struct TabClient {
    pub hub: Arc<Hub>,
    pub session_id: String,
    pub calls: Vec<Arc<CallState>>,
    pub protocol: &'static dyn PageProtocol,
    /// As it was when the call began.
    pub page: Arc<PageInfo>,
}

impl TabClient {
    pub fn new(hub: Arc<Hub>, session_id: String, calls: Vec<Arc<CallState>>) -> Self {
        let (protocol, page) = hub.query(|tabs, _| (tabs.get_protocol(&session_id), tabs.get_page_info(&session_id)));
        Self { hub, session_id, calls, protocol, page: Arc::new(page) }
    }

    pub fn capabilities(&self) -> PageCapabilities {
        self.protocol.capabilities()
    }

    pub fn snapshot(&self) -> Snapshot {
        self.hub.query(|tabs, now| tabs.get_snapshot(&self.session_id, now)).unwrap_or_default()
    }

    pub fn has_written(&self) -> bool {
        self.calls.iter().any(|call| call.has_written())
    }

    pub fn set_written(&self, has_written: bool) {
        self.calls.iter().for_each(|call| call.set_written(has_written));
    }

    pub async fn read(&self, action: Action) -> Result<Answer> {
        self.read_all(vec![action]).await?.pop().ok_or_else(malformed_answer)
    }

    /// Runs reads in one batch, which concurrent reads may share. Returns an answer for each.
    pub async fn read_all(&self, actions: Vec<Action>) -> Result<Vec<Answer>> {
        self.send_scheduled(actions, Scheduling::Shared).await
    }

    pub async fn send_scheduled(&self, actions: Vec<Action>, scheduling: Scheduling) -> Result<Vec<Answer>> {
        if actions.is_empty() {
            return Ok(Vec::new());
        }
        match self.send(actions, Precondition::None, scheduling).await {
            BatchOutcome::Answered(answers) => Ok(answers),
            outcome => Err(self.convert_outcome(&outcome)),
        }
    }

    /// Runs a command that only reads.
    pub async fn query<T: DeserializeOwned>(&self, command: Command) -> Result<T> {
        self.decode(&self.send_commands([command]).await?[0])
    }

    /// Returns an answer for each command. The page deduplicates, so they run at most once.
    pub async fn send_commands(&self, commands: impl IntoIterator<Item = Command>) -> Result<Vec<Answer>> {
        let to_action =
            |command| Action::Workspace(WorkspaceAction { workspace_id: self.page.workspace_id.clone(), command });
        let actions: Vec<Action> = commands.into_iter().map(to_action).collect();
        // The results of several commands could together exceed the size of a message.
        self.send_scheduled(actions, Scheduling::Dedicated).await
    }

    pub async fn send(&self, actions: Vec<Action>, precondition: Precondition, scheduling: Scheduling) -> BatchOutcome {
        let request = BatchRequest { actions, calls: self.calls.clone(), precondition, scheduling };
        let outcome = self.hub.send(&self.session_id, request).await;
        if let BatchOutcome::Answered(answers) = &outcome {
            blocking::offload_if_large(answers.iter().flatten().map(estimate_bytes).sum()).await;
        }
        outcome
    }

    /// The error for a batch that returned no answers.
    pub fn convert_outcome(&self, outcome: &BatchOutcome) -> Error {
        let cause = match outcome {
            BatchOutcome::Stale => return document_busy(),
            BatchOutcome::TooLarge => "The tab's reply was past the size limit",
            BatchOutcome::TabGone => "The tab was closed, reloaded or disconnected",
            BatchOutcome::Answered(_) | BatchOutcome::Lost | BatchOutcome::Cancelled => {
                "The tab's reply did not arrive"
            }
        };
        match outcome {
            _ if self.has_written() => outcome_unknown(cause),
            BatchOutcome::TooLarge => {
                Code::LimitExceeded.because(format!("{cause} of {} bytes. Ask for less.", limits::MESSAGE_BYTES))
            }
            BatchOutcome::TabGone => Code::SessionNotFound
                .because(format!("{cause}. Nothing was changed."))
                .call("get_workspace_status", "list the live tabs"),
            _ => Code::ActionTimeout.because(format!("{cause}. Nothing was changed. Try again.")),
        }
    }

    pub fn decode<T: DeserializeOwned>(&self, answer: &Answer) -> Result<T> {
        T::deserialize(answer.as_ref().map_err(|failure| self.convert_failure(failure))?)
            .map_err(|_| malformed_answer())
    }

    pub fn decode_view(&self, answer: Option<&Answer>) -> Result<Arc<EditorView>> {
        self.decode(answer.ok_or_else(malformed_answer)?)
    }
}

/// The text of a successful `read_file`.
pub fn decode_text(answer: &Answer) -> Option<Arc<str>> {
    answer.as_ref().ok()?.get("content")?.as_str().map(Arc::from)
}

/// The paths of a successful `list_files`.
pub fn decode_paths(answer: &Answer) -> Option<Vec<&str>> {
    answer.as_ref().ok()?.get("paths")?.as_array()?.iter().map(Value::as_str).collect()
}

fn estimate_bytes(result: &Value) -> usize {
    match result {
        Value::String(text) => 32 + text.len(),
        Value::Array(items) => items.iter().map(estimate_bytes).sum(),
        Value::Object(fields) => fields.values().map(estimate_bytes).sum(),
        _ => 32,
    }
}

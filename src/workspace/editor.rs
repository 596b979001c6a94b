//! The interface to an editor in which the user may be typing.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::time::Instant;

use super::{Access, Applied, CallState, Document, FileChange, Operation, StorageMode, Workspace, WorkspacePath};
use crate::{
    error::{Code, Error, Result},
    json::Object,
    markdown::small_changes::EditedRanges,
};

#[async_trait]
pub trait LiveEditor: Send + Sync {
    fn session_id(&self) -> &str;

    fn capabilities(&self) -> EditorCapabilities;

    fn is_live(&self) -> bool;

    /// Fails if the editor cannot give this `access` to the file at `path`.
    fn check_path(&self, _path: &WorkspacePath, _access: Access) -> Result<()> {
        Ok(())
    }

    async fn read_status(&self) -> Result<EditorStatus>;

    async fn read_document(&self) -> Result<Arc<Document>>;

    /// Also determines the file base of an unsaved document, which undo needs if the call leaves that document.
    async fn read_document_with_base(&self) -> Result<Arc<Document>> {
        self.read_document().await
    }

    /// The documents of other editors that may show the same files.
    async fn read_other_documents(&self) -> Vec<Arc<Document>>;

    /// The document without a request, if it is recent enough to plan an edit that the editor will verify.
    fn get_recent_document(&self) -> Option<Arc<Document>> {
        None
    }

    /// The document as last seen, if the editor reports its text unasked.
    fn get_known_document(&self) -> Option<Arc<Document>> {
        None
    }

    fn get_open_file(&self) -> Option<OpenFile>;

    /// When to retry a write that failed with `USER_TYPING`, or `None` if it may go ahead now.
    fn get_retry_time(&self) -> Option<Instant>;

    /// What the editor would display, and might autosave, for `text` in the file `path`. `None` if that is `text`.
    fn normalize(&self, _path: &WorkspacePath, _text: &str) -> Option<Arc<str>> {
        None
    }

    /// Whether the editor could display `candidate` for `text` without any edit.
    fn is_normalized_form(&self, _text: &str, _candidate: &str) -> bool {
        false
    }

    /// Waits until the editor has finished all writes that it got from a bridge that has since exited.
    async fn wait_until_idle(&self) {}

    /// Once the editor has gone: the same workspace, with the editor that a reload has started since `since_ms`.
    async fn wait_for_successor(&self, since_ms: u64) -> Option<Workspace>;

    /// `None` if its page does not run the twelve actions of the wire protocol.
    fn as_dispatcher(&self) -> Option<&dyn ActionDispatcher> {
        None
    }

    fn begin_write(&self, request: WriteRequest) -> Box<dyn EditorWriter>;

    /// For an editor that shows the user what the agent does.
    fn report_call(&self, _call: FinishedCall) {}
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenFinishedCall"))]
pub struct FinishedCall {
    pub tool: &'static str,
    pub outcome: CallOutcome,
    /// The file or directory that its result is about, if that is only one.
    pub path: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenCallOutcome"))]
pub enum CallOutcome {
    Done,
    DryRun,
    Failed,
}

impl FinishedCall {
    pub fn new(tool: &'static str, result: &Result<Object>) -> Self {
        let Ok(result) = result else { return Self { tool, outcome: CallOutcome::Failed, path: None } };
        let is_dry_run = result.get("dryRun") == Some(&Value::Bool(true));
        let path = ["path", "destinationPath", "filePath"].into_iter().find_map(|key| result.get(key)?.as_str());
        let outcome = if is_dry_run { CallOutcome::DryRun } else { CallOutcome::Done };
        Self { tool, outcome, path: path.map(str::to_owned) }
    }
}

#[async_trait]
pub trait ActionDispatcher: Send + Sync {
    /// Sends `action` at most once, and without any precondition.
    async fn dispatch(&self, action: Value) -> Result<Object>;
}

/// Applies those operations of one write that involve the editor. A method fails with `DOCUMENT_BUSY` if the planned
/// document is stale, and with `USER_TYPING` if the write must wait. In both cases nothing was written.
#[async_trait]
pub trait EditorWriter: Send + Sync {
    /// Fails before anything is written if the editor could not apply its part of `operations`.
    async fn prepare(&mut self, operations: &[Operation]) -> Result<()>;

    /// How many of the first `operations` it applies together. Zero if the first does not involve the editor.
    fn get_group_length(&self, operations: &[Operation]) -> usize;

    /// An edit that applying `group` makes temporarily, and which an interruption could leave in place.
    fn get_temporary_edit(&self, _group: &[Operation]) -> Option<Operation> {
        None
    }

    async fn apply(&mut self, group: &[Operation], applied: &mut Applied) -> Result<()>;

    /// From now on, operations do not wait for the user to stop typing.
    fn begin_rollback(&mut self);

    /// Tells the editor that the store has added or removed entries.
    async fn refresh_tree(&self);

    /// The document after the operations so far.
    fn document(&self) -> &Arc<Document>;

    fn take_notices(&mut self) -> Vec<String>;

    /// The change that restores the true text of a file that the editor had autosaved and has now left.
    fn take_autosave_repair(&mut self) -> Option<FileChange> {
        None
    }
}

#[derive(Debug, Clone, Copy)]
pub struct EditorCapabilities {
    /// It takes an edit as small ranged changes, and keeps the caret and the focus.
    pub edits_in_place: bool,
    /// It keeps a document open when it opens another, and its documents follow any move or delete.
    pub has_document_tabs: bool,
    /// It treats a file with a control character as binary.
    pub rejects_control_characters: bool,
}

pub struct WriteRequest {
    /// The document on which the operations were planned.
    pub document: Arc<Document>,
    /// The calls that share this write.
    pub calls: Vec<Arc<CallState>>,
    pub change_id: String,
    /// The ranges that the edits replace, for an editor that edits in place.
    pub edit_ranges: Option<EditedRanges>,
    /// The write replaces the whole text without a precondition, and the editor may tell the user so.
    pub is_unconditional_replace: bool,
}

pub struct OpenFile {
    pub path: WorkspacePath,
    /// Whether it is known to have unsaved changes.
    pub is_unsaved: bool,
}

pub struct EditorStatus {
    pub workspace: WorkspaceStatus,
    pub is_user_typing: bool,
    /// The document, if the status was derived from it.
    pub document: Option<Result<Arc<Document>>>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WorkspaceStatus {
    pub active_file_path: Option<String>,
    pub has_native_folder_selected: bool,
    pub has_unsaved_changes: bool,
    pub storage_mode: StorageMode,
}

/// The document changed between the plan and the write. The engine plans again, so a caller gets this error only if
/// that keeps happening.
pub fn document_busy() -> Error {
    Code::DocumentBusy.because("The document keeps changing, so nothing was written. Try again when the user pauses.")
}

pub fn outcome_unknown(cause: &str) -> Error {
    Code::OutcomeUnknown
        .because(format!("{cause}, so it is unknown whether the write took effect."))
        .advise("Read the document or file before you write again.")
}

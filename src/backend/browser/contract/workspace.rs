//! The actions of a page that has the `storage` capability, and their results. Our browser client implements them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ActionFailure, TextChange, TextDelta};
use crate::workspace::{TextRange, WorkspacePath};

/// What a page supports besides, or in place of, the twelve actions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenPageCapability"))]
pub enum Capability {
    /// It runs workspace actions on a directory handle, and none of the twelve.
    Storage,
    /// It has an editor, with any number of open documents.
    Documents,
    /// Its editor rewrites fences and tables as the website's does.
    Normalization,
    /// One of a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenWorkspaceAction"))]
pub struct WorkspaceAction {
    /// The directory that the page showed when the call began. File actions run there, even if it has left it since.
    pub workspace_id: Option<Arc<str>>,
    #[serde(flatten)]
    pub command: Command,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Command {
    Stat {
        paths: Vec<WorkspacePath>,
    },
    ReadDirectories {
        paths: Vec<WorkspacePath>,
    },
    /// Reads the first of `paths`, and as many more as fit in `max_batch_bytes`.
    ReadFiles {
        paths: Vec<WorkspacePath>,
        max_batch_bytes: usize,
        max_file_bytes: usize,
    },
    /// The operations are independent, and run concurrently.
    ChangeFiles {
        operations: Vec<FileOperation>,
    },
    RefreshTree,
    /// Each text is sent as a delta from that of its document among `known_versions`.
    GetDocuments {
        known_versions: Vec<u64>,
    },
    /// `changes` refer to the text of `version`.
    EditDocument {
        version: u64,
        is_active: bool,
        /// `changes` are moved past any typing since `version`. Otherwise the edit fails if there was some.
        can_rebase: bool,
        changes: Vec<TextChange>,
        source_text: Option<Arc<str>>,
        change_id: String,
    },
    OpenDocument {
        path: WorkspacePath,
    },
    /// The document of `version` now belongs to the file `path`, which holds `saved_text`.
    MarkSaved {
        version: u64,
        path: WorkspacePath,
        saved_text: Arc<str>,
        /// `saved_text` is the true text of that version.
        is_version_saved: bool,
    },
    /// Without `to`, the entry is deleted.
    MoveDocuments {
        from: WorkspacePath,
        to: Option<WorkspacePath>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenFileOperation"))]
pub enum FileOperation {
    /// Without `text`, it deletes the file.
    Write {
        path: WorkspacePath,
        expected: Expected,
        text: Option<Arc<str>>,
        has_byte_order_mark: bool,
    },
    /// Moves a file, by way of any `temporary_path`. It never replaces one.
    Move {
        from: WorkspacePath,
        temporary_path: Option<WorkspacePath>,
        to: WorkspacePath,
    },
    CreateDirectory {
        path: WorkspacePath,
    },
    RemoveDirectory {
        path: WorkspacePath,
        is_recursive: bool,
    },
}

/// The condition of a write.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenExpectedContent"))]
pub enum Expected {
    Missing,
    Any,
    Text(Arc<str>),
}

/// The result for one path or operation.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemResult<T> {
    Value(T),
    Error(ActionFailure),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenEntryStat"))]
pub struct HandleStat {
    #[cfg_attr(test, ts(type = r#""file" | "directory""#))]
    pub kind: HandleKind,
    /// Of a file, in Unix milliseconds.
    #[cfg_attr(test, ts(type = "number | null"))]
    pub last_modified: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandleKind {
    File,
    Directory,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenFileText"))]
pub struct FileText {
    pub text: Arc<str>,
    pub has_byte_order_mark: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenDocumentsReport"))]
pub struct DocumentsReport {
    pub documents: Vec<DocumentReport>,
    pub active_index: usize,
    pub is_user_typing: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenDocumentReport", optional_fields))]
pub struct DocumentReport {
    /// It changes with any of the three texts, and no other document of the page has it.
    pub version: u64,
    /// Without it, the deltas are from empty texts.
    pub base_version: Option<u64>,
    pub path: Option<String>,
    pub title: String,
    pub text: TextDelta,
    pub source_text: Option<TextDelta>,
    pub saved_text: Option<TextDelta>,
    pub is_marked_unsaved: bool,
    pub has_conflict: bool,
    pub normalization: Option<Normalization>,
    pub selection: Option<TextRange>,
}

/// What a normalizing editor rewrites in a document, in its present view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenNormalization"))]
pub enum Normalization {
    Plain,
    RawView,
    WriteView,
}

impl Command {
    pub fn is_read(&self) -> bool {
        matches!(
            self,
            Self::Stat { .. }
                | Self::ReadDirectories { .. }
                | Self::ReadFiles { .. }
                | Self::RefreshTree
                | Self::GetDocuments { .. }
        )
    }
}

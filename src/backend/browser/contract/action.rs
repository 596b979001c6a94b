//! The actions that a tab can run, and their results.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{ActionFailure, TextChanges, WorkspaceAction};
use crate::{
    error::{Code, Result},
    markdown::edit::Edit,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeActionBody", optional_fields))]
pub enum Action {
    GetWorkspaceStatus,
    ListFiles {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        path: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        recursive: Option<bool>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        include_directories: Option<bool>,
    },
    ReadFile {
        path: String,
    },
    OpenFile {
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        discard_unsaved_changes: Option<bool>,
    },
    CreateFile {
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        content: Option<Arc<str>>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        open_after_create: Option<bool>,
    },
    CreateFolder {
        path: String,
    },
    MovePath {
        source_path: String,
        destination_path: String,
    },
    DeletePath {
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        force: Option<bool>,
    },
    SaveDocument {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        path: Option<String>,
    },
    GetCurrentDocument {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        include_outline: Option<bool>,
    },
    ReplaceCurrentDocument {
        markdown: Arc<str>,
    },
    ApplyMarkdownEdits {
        edits: Vec<Edit>,
    },
    /// Implemented by our browser client, and not by the page's handler.
    #[serde(skip_deserializing)]
    #[cfg_attr(test, ts(skip))]
    ChangeText(TextChanges),
    #[serde(untagged, skip_deserializing)]
    #[cfg_attr(test, ts(skip))]
    Workspace(WorkspaceAction),
}

impl Action {
    pub const GET_DOCUMENT: Self = Self::GetCurrentDocument { include_outline: None };

    pub fn parse(action: Value) -> Result<Self> {
        Self::deserialize(action)
            .map_err(|error| Code::InvalidArguments.because(format!("The action is not valid: {error}.")))
    }

    pub fn read(path: &str) -> Self {
        Self::ReadFile { path: path.to_owned() }
    }

    pub fn create(path: &str, content: &Arc<str>, open: bool) -> Self {
        Self::CreateFile {
            path: path.to_owned(),
            content: Some(content.clone()),
            open_after_create: open.then_some(true),
        }
    }

    pub fn list(path: &str, recursive: bool, with_directories: bool) -> Self {
        let path = Some(path.to_owned()).filter(|path| !path.is_empty());
        Self::ListFiles {
            path,
            recursive: recursive.then_some(true),
            include_directories: with_directories.then_some(true),
        }
    }

    pub fn open(path: &str, discard: bool) -> Self {
        Self::OpenFile { path: path.to_owned(), discard_unsaved_changes: discard.then_some(true) }
    }

    pub fn move_to(source: &str, destination: &str) -> Self {
        Self::MovePath { source_path: source.to_owned(), destination_path: destination.to_owned() }
    }

    /// With `force`, the tab closes the open file. Its text stays in the editor.
    pub fn delete(path: &str) -> Self {
        Self::DeletePath { path: path.to_owned(), force: Some(true) }
    }

    pub fn is_edit(&self) -> bool {
        matches!(self, Self::ReplaceCurrentDocument { .. } | Self::ApplyMarkdownEdits { .. } | Self::ChangeText(_))
    }

    pub fn is_read(&self) -> bool {
        if let Self::Workspace(action) = self {
            return action.command.is_read();
        }
        matches!(
            self,
            Self::GetWorkspaceStatus | Self::ListFiles { .. } | Self::ReadFile { .. } | Self::GetCurrentDocument { .. }
        )
    }
}

/// An action that has not been answered yet.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeAction"))]
pub struct PendingAction {
    pub id: String,
    #[serde(flatten)]
    pub action: Arc<Action>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ActionResult {
    pub action_id: String,
    pub ok: bool,
    #[serde(default)]
    pub result: Value,
    pub error: Option<ActionFailure>,
}

/// The outcome of one action.
pub type Answer = Result<Value, ActionFailure>;

impl ActionResult {
    pub fn into_answer(self) -> Answer {
        if self.ok { Ok(self.result) } else { Err(self.error.unwrap_or_default()) }
    }
}

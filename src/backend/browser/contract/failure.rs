//! Why an action failed.

use serde::Deserialize;

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct ActionFailure {
    #[serde(default)]
    pub code: FailureCode,
    #[serde(default)]
    pub message: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenFailureCode"))]
pub enum FailureCode {
    FileNotFound,
    /// The entry is a file where a directory was expected, or the reverse.
    TypeMismatch,
    NotText,
    TooLarge,
    PermissionDenied,
    InvalidName,
    /// The file does not have the expected content.
    FileChanged,
    AlreadyExists,
    /// The editor may have unsaved changes to the file, and the page cannot tell.
    UnsavedChanges,
    /// The document has changed where the edit applies.
    Outdated,
    /// An input method is composing where the edit applies.
    UserTyping,
    /// The editor shows another directory than the action's.
    WorkspaceChanged,
    /// No action can run. The message tells the agent why.
    Unavailable,
    #[default]
    #[serde(other)]
    ActionFailed,
}

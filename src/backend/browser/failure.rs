//! The meaning of an action's failure. Pages pass on the browser's own messages, which are recognized here.

use super::{
    client::TabClient,
    contract::{ActionFailure, FailureCode},
};
use crate::{
    error::{Code, Error},
    markdown::lines::shorten,
    workspace::{StoreError, document_busy},
};

/// The starts of the messages of `NotFoundError` and `TypeMismatchError` in Chromium's File System API.
const NOT_FOUND_MESSAGE: &str = "A requested file or directory could not be found";
const TYPE_MISMATCH_MESSAGE: &str = "The path supplied exists, but was not an entry of requested type";

impl ActionFailure {
    /// Whether the page has declared that the entry does not exist. A message alone is weaker evidence.
    pub fn is_typed_not_found(&self) -> bool {
        self.code == FailureCode::FileNotFound
    }

    /// Chromium neither lists nor writes some names in a native folder.
    pub fn is_forbidden_name(&self) -> bool {
        self.message.ends_with("Name is not allowed.")
    }

    pub fn to_store_error(&self) -> StoreError {
        match self.code {
            FailureCode::NotText => StoreError::NotText,
            FailureCode::TooLarge => StoreError::TooLarge,
            FailureCode::PermissionDenied => StoreError::PermissionDenied,
            // No listed entry has an invalid name.
            FailureCode::FileNotFound | FailureCode::InvalidName => StoreError::NotFound,
            _ if self.message.starts_with(NOT_FOUND_MESSAGE) => StoreError::NotFound,
            _ if self.message.ends_with("binary file.") => StoreError::NotText,
            _ => StoreError::Other(format!("the tab answered {:?}", shorten(&self.message, 200))),
        }
    }

    pub fn is_type_mismatch(&self) -> bool {
        self.message.starts_with(TYPE_MISMATCH_MESSAGE)
    }
}

impl TabClient {
    /// The error for a failure that makes every file unreachable.
    pub fn find_storage_failure(&self, failure: &ActionFailure) -> Option<Error> {
        let has_lapsed = failure.message.starts_with("Failed to execute 'requestPermission'");
        has_lapsed.then(permission_expired).or_else(|| self.protocol.find_storage_failure(failure))
    }

    /// The message is truncated, since it can repeat a whole anchor.
    pub fn convert_failure(&self, failure: &ActionFailure) -> Error {
        let message = shorten(&failure.message, 400);
        match failure.code {
            FailureCode::Outdated => document_busy(),
            FailureCode::UserTyping => Code::UserTyping
                .because("The user kept composing text with an input method there, so nothing was changed. Try again."),
            FailureCode::WorkspaceChanged => Code::DocumentChanged
                .because("The tab went to another folder during the call.")
                .call("get_workspace_status", "see the workspace as it now is"),
            FailureCode::UnsavedChanges => Code::UnsavedChanges.because(message),
            FailureCode::Unavailable => Code::ActionFailed.because(message),
            _ => self
                .find_storage_failure(failure)
                .unwrap_or_else(|| Code::ActionFailed.because(format!("The tab refused: {message}"))),
        }
    }
}

pub fn permission_expired() -> Error {
    Code::ActionFailed
        .because("The website has no access to its folder, as after a restart of the browser.")
        .advise("Ask the user to click in the tab and allow the folder, or to choose it again. Then repeat the call.")
}

pub fn malformed_answer() -> Error {
    Code::ActionFailed.because("The tab's answer has the wrong shape. Ask the user to reload it.")
}

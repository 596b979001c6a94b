//! A write as small changes, for a page on our browser client that edits its text in place.

use std::sync::Arc;

use serde::Serialize;

use super::TextChange;
use crate::{json::utf16_length, markdown::diff::Hunk, workspace::EditorView};

/// The client answers `{ isOutdated: true }` if the changes no longer fit, and the call is planned again.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenBridgeTextChanges"))]
pub struct TextChanges {
    file_path: Option<String>,
    /// The length of the last text sent on this socket, to which the changes refer.
    base_length: usize,
    changes: Vec<TextChange>,
    /// That text was read during this call, so edits typed since then may stay beside the changes.
    allows_typing: bool,
    /// The id that `undo` takes for this write.
    #[cfg_attr(test, ts(type = "string | null"))]
    change_id: String,
    /// The text with the changes.
    #[serde(skip)]
    pub text: Arc<str>,
}

impl TextChanges {
    pub fn new(base: &EditorView, text: &Arc<str>, hunks: Vec<Hunk>, allows_typing: bool, change_id: String) -> Self {
        Self {
            file_path: base.file_path.clone(),
            base_length: utf16_length(&base.markdown),
            changes: TextChange::from_hunks(&base.markdown, text, hunks),
            allows_typing,
            change_id,
            text: text.clone(),
        }
    }
}

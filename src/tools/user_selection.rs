//! What the user has selected in the editor.

use serde::Serialize;

use super::paging::count_fitting_bytes;
use crate::{markdown::lines::line_at, workspace::Document};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct UserSelection {
    /// Empty if the user only has a caret on that line.
    text: String,
    start_line: usize,
    /// Inclusive.
    end_line: usize,
    /// Present if `text` is truncated.
    #[serde(skip_serializing_if = "Option::is_none")]
    more: Option<&'static str>,
}

impl UserSelection {
    /// With at most `budget` bytes of its text.
    pub fn new(document: &Document, budget: usize) -> Option<Self> {
        let range = document.get_selection()?;
        let start_line = line_at(&document.text, range.start);
        let selected = &document.text[range];
        let end_line = start_line + selected.strip_suffix('\n').unwrap_or(selected).matches('\n').count();
        let text = selected[..count_fitting_bytes(selected, budget)].to_owned();
        let more = (text.len() < selected.len()).then_some("This is only its start. Read its lines for the rest.");
        Some(Self { text, start_line, end_line, more })
    }
}

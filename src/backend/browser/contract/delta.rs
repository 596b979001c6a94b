//! Parts of texts, with offsets in UTF-16 code units.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    json::{byte_offset, utf16_length},
    markdown::diff::Hunk,
};

/// The start and end of the replaced range of an earlier text, and its replacement.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenTextDelta"))]
pub struct TextDelta(usize, usize, String);

/// The start of a change, the deleted text and the inserted text.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "UnderwrittenTextChange"))]
pub struct TextChange(usize, String, String);

impl TextDelta {
    /// `None` if the range is not one of `base`.
    pub fn apply(&self, base: &Arc<str>) -> Option<Arc<str>> {
        let Self(start, end, inserted) = self;
        if start == end && inserted.is_empty() {
            return Some(base.clone());
        }
        let (before, rest) = base.split_at(byte_offset(base, *start)?);
        let after = &rest[byte_offset(rest, end.checked_sub(*start)?)?..];
        Some([before, inserted, after].concat().into())
    }
}

impl TextChange {
    pub fn from_hunks(old: &str, new: &str, hunks: Vec<Hunk>) -> Vec<Self> {
        let mut converted_bytes = 0;
        let mut utf16_offset = 0;
        let convert = |hunk: Hunk| {
            utf16_offset += utf16_length(&old[converted_bytes..hunk.old.start]);
            converted_bytes = hunk.old.start;
            Self(utf16_offset, old[hunk.old].to_owned(), new[hunk.new].to_owned())
        };
        hunks.into_iter().map(convert).collect()
    }
}

//! The state of a tab as of its last sync.

use std::sync::Arc;

use super::{Capacity, ViewHistory};
use crate::workspace::EditorView;

#[derive(Debug, Default)]
pub struct Snapshot {
    /// The document as the tab showed it, `age_ms` ago.
    pub view: Arc<EditorView>,
    pub age_ms: u64,
    pub history: ViewHistory,
    /// The uptime since which it has had requests and has answered none.
    pub unanswered_since: Option<u64>,
    pub capacity: Capacity,
    /// Unix times in milliseconds.
    pub connected_at: u64,
    pub unix_ms: u64,
    pub origin: Arc<str>,
    pub is_visible: bool,
    /// It applies a write as small changes, and so keeps the caret and the keyboard.
    pub edits_in_place: bool,
    pub is_live: bool,
}

/// The user's edits of the open file, as snapshots have shown them. Times are uptimes.
#[derive(Debug, Clone, Copy, Default)]
pub struct Activity {
    pub changed_at: Option<u64>,
    pub observed_since: u64,
    /// Whether the file was opened while the tab was live.
    pub has_switched_file: bool,
}

impl Activity {
    pub fn typed_at(uptime: u64) -> Self {
        Self { changed_at: Some(uptime), ..Self::default() }
    }
}

//! What the sequence of a tab's views shows about its user's actions.

use std::sync::Arc;

use super::{Activity, Now};
use crate::workspace::{EditorView, StorageMode};

#[derive(Debug, Clone, Default)]
pub struct ViewHistory {
    pub activity: Activity,
    /// How often it has opened another file.
    pub load_count: u64,
    /// How often it has opened a file while none was open.
    pub first_open_count: u64,
    /// How often its document has gone from unsaved to saved.
    pub save_count: u64,
    /// The text as first seen in this file, or as last seen without unsaved changes.
    pub baseline: Arc<str>,
    /// That text came without any unsaved changes before it, so another program wrote it.
    pub has_reloaded_file: bool,
    /// The Unix time at which it closed its file as Change Folder does. A page sends no other sign of that.
    pub file_closed_at: Option<u64>,
    /// The bridge has sent it a delete of its open file.
    pub(super) is_closing_file: bool,
}

impl ViewHistory {
    /// `previous` is `None` for the tab's first view.
    pub(super) fn record(&mut self, previous: Option<&EditorView>, view: &EditorView, was_live: bool, now: Now) {
        let Some(previous) = previous else {
            self.activity = Activity { observed_since: now.uptime, ..Activity::default() };
            self.baseline = view.markdown.clone();
            return;
        };
        let has_switched_file = view.file_path != previous.file_path;
        let has_new_text = view.markdown != previous.markdown;
        if has_switched_file || !was_live {
            self.activity = Activity { changed_at: None, observed_since: now.uptime, has_switched_file };
        } else if has_new_text || view.title != previous.title {
            self.activity.changed_at = Some(now.uptime);
        }
        if has_switched_file || !view.dirty {
            self.has_reloaded_file = !has_switched_file && !previous.dirty && (has_new_text || self.has_reloaded_file);
            self.baseline = view.markdown.clone();
        }
        // Change Folder closes the open file, and leaves its text in the editor.
        let may_have_switched_root =
            view.storage_mode == StorageMode::NativeFolder && view.file_path.is_none() && !has_new_text;
        if has_switched_file && !std::mem::take(&mut self.is_closing_file) && may_have_switched_root {
            self.file_closed_at = Some(now.unix_ms);
        }
        self.first_open_count += u64::from(has_switched_file && previous.file_path.is_none());
        self.save_count += u64::from(previous.dirty && !view.dirty);
        self.load_count += u64::from(has_switched_file);
    }
}

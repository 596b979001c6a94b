//! What the bridge remembers about the document in one tab.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::workspace::{Revision, strip_byte_order_mark};

/// The serialized names are those of the backups in the runtime directory.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct EditorRecord {
    pub path: Option<String>,
    /// The text that the editor was last given. While a write is in flight, its text and then the one before it.
    #[serde(rename = "given")]
    pub sources: Vec<Arc<str>>,
    /// What the editor displayed before that write, which tells whether it has taken effect.
    #[serde(rename = "shown_before")]
    pub view_before_write: Option<Arc<str>>,
    /// The file as the editor loaded or saved it.
    #[serde(rename = "saved")]
    pub base_revision: Option<Revision>,
    #[serde(skip)]
    pub base_text: Option<Arc<str>>,
    /// What the file holds, if the editor has saved its normalized form of `base_text` there.
    #[serde(skip)]
    pub autosaved_text: Option<Arc<str>>,
    /// When, in Unix milliseconds, the base was observed. `None` if it is an assumption.
    pub verified_at: Option<u64>,
    /// An undo has restored another program's version, on which the editor's text is not based.
    #[serde(rename = "is_contested")]
    pub has_conflict: bool,
    /// The tab's counters when this was stored, which tell when it has loaded or saved a file since.
    #[serde(skip)]
    pub load_count: u64,
    #[serde(skip)]
    pub save_count: u64,
}

impl EditorRecord {
    /// For an editor that has just loaded or saved `text`.
    pub fn from_file(text: &Arc<str>, verified_at: Option<u64>) -> Self {
        Self {
            sources: vec![text.clone()],
            base_revision: Some(Revision::from_text(strip_byte_order_mark(text))),
            base_text: Some(text.clone()),
            verified_at,
            ..Self::default()
        }
    }

    pub fn with_source(&self, text: &Arc<str>) -> Self {
        Self { sources: vec![text.clone()], view_before_write: None, ..self.clone() }
    }

    /// Whether the base is known to differ from `file_text`. An editor may change line endings, and the end of the
    /// text, as it loads a file.
    pub fn has_other_base(&self, file_text: &str) -> bool {
        self.base_text.as_ref().is_some_and(|base| !base.trim_end().lines().eq(file_text.trim_end().lines()))
    }
}

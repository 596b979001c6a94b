//! The fields and notices that several tools' results share.

use std::sync::Arc;

use serde::Serialize;

use crate::{
    engine::Report,
    list::format_list,
    markdown::{outline::Flavor, short_diff::ShortDiff},
    workspace::{Document, Revision, StorageMode, StoreError, Tree, WorkspacePath},
};

/// Ends a diff that omits something.
pub const SEE_HISTORY: &str = "Once a change is made, history shows all of it by its changeId.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DocumentState {
    /// Whether it has unsaved changes. The editor's own rewriting is none.
    dirty: bool,
    file_path: Option<String>,
    revision: Revision,
    storage_mode: StorageMode,
    title: String,
}

/// A program gets the text after a write. A model does not, since it knows what it wrote.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct WrittenDocument {
    #[serde(flatten)]
    state: DocumentState,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    markdown: Option<Arc<str>>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct AtPath {
    path: String,
}

/// A group of fields that only some results have.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Partial<T>(pub Option<T>);

impl<T> Default for Partial<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl DocumentState {
    pub fn new(document: &Document) -> Self {
        Self {
            dirty: document.is_unsaved,
            file_path: document.view.file_path.clone(),
            revision: document.revision.clone(),
            storage_mode: document.view.storage_mode,
            title: document.view.title.clone(),
        }
    }
}

impl WrittenDocument {
    pub fn new(document: &Document, is_for_model: bool) -> Self {
        Self { state: DocumentState::new(document), markdown: (!is_for_model).then(|| document.text.clone()) }
    }
}

impl AtPath {
    pub fn report(path: WorkspacePath) -> Report<Self> {
        Box::new(move |_| Self { path: path.to_string() })
    }
}

pub fn format_short_diff(before: &str, after: &str, path: Option<&str>) -> String {
    ShortDiff::of(before, after, Flavor::from_path(path)).finish(SEE_HISTORY)
}

pub fn describe_staleness(document: &Document) -> Option<String> {
    let path = document.path.as_ref().filter(|_| document.base.is_stale)?;
    let next_step =
        if document.is_unsaved { "read_file shows the other version" } else { "open_file loads the new one" };
    Some(format!("{path} has changed on disk since the editor loaded it, so this text is stale: {next_step}."))
}

/// `introduction`, followed by each entry with the cause of its failure.
pub fn describe_unreadable(introduction: &str, entries: &[(WorkspacePath, StoreError)]) -> Option<String> {
    let list = format_list(entries.iter().map(|(path, error)| format!("{path:?} ({error})")));
    (!entries.is_empty()).then(|| format!("{introduction}: {list}."))
}

/// For a phrase that `count` line breaks have kept from matching.
pub fn describe_wrapped(count: usize) -> Option<String> {
    (count > 0).then(|| {
        format!("Not counted, since a line break interrupts the phrase: {count}. proseOnly matches those in prose.")
    })
}

/// For a call that found nothing in `tree`.
pub fn suggest_include_ignored(tree: &Tree) -> Option<String> {
    let count = tree.count_ignored()?;
    Some(format!("Hidden and ignored entries were skipped ({count}). Name one by its path, or pass includeIgnored."))
}

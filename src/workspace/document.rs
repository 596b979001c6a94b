//! The document that is open in an editor.

use std::{ops::Range, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Buffer, FileChange, Operation, Revision, StorageMode, WorkspacePath};
use crate::{json, markdown::map_range::map_range};

#[derive(Debug, Clone)]
pub struct Document {
    /// `None` for an untitled document.
    pub path: Option<WorkspacePath>,
    /// The true text: the file's bytes with the changes of the user and of agents, and without the editor's
    /// normalization.
    pub text: Arc<str>,
    pub revision: Revision,
    pub is_unsaved: bool,
    pub base: FileBase,
    pub view: Arc<EditorView>,
    /// The text that a normalizing editor was last given, of which `view` shows the normalized form.
    pub source_text: Option<Arc<str>>,
    /// Whether the user has changed `source_text` since.
    pub has_user_edits: bool,
    /// It comes from an earlier message, and was not requested during this call.
    pub is_cached: bool,
    /// If this is the active document, those in the editor's other document tabs.
    pub others: Vec<Arc<Document>>,
}

/// The version of its file that a document is based on.
#[derive(Debug, Clone, Default)]
pub struct FileBase {
    /// The file's text as the editor loaded or saved it.
    pub text: Option<Arc<str>>,
    /// `text` was observed, and is not an assumption.
    pub is_verified: bool,
    /// The file has changed since.
    pub is_stale: bool,
    /// What the file holds, if the editor has saved its normalized form of `text` there.
    pub autosaved_text: Option<Arc<str>>,
}

/// The open document, as the editor displays it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "EditorDocument"))]
pub struct EditorView {
    #[serde(default)]
    pub dirty: bool,
    pub file_path: Option<String>,
    pub markdown: Arc<str>,
    #[serde(default)]
    pub storage_mode: StorageMode,
    #[serde(default)]
    pub title: String,
    /// The user's selection or caret.
    #[serde(default, deserialize_with = "ignore_if_malformed", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional, as = "Option<TextRange>"))]
    pub selection: Option<TextRange>,
}

/// Offsets into a text, in UTF-16 code units.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TextRange {
    pub from: usize,
    pub to: usize,
}

impl Document {
    /// For an editor whose view is the true text.
    pub fn from_view(view: Arc<EditorView>) -> Self {
        let text = view.markdown.clone();
        Self {
            path: view.path(),
            revision: Revision::from_text(&text),
            is_unsaved: view.dirty,
            base: FileBase { text: (!view.dirty).then(|| text.clone()), is_verified: true, ..FileBase::default() },
            text,
            view,
            source_text: None,
            has_user_edits: false,
            is_cached: false,
            others: Vec::new(),
        }
    }

    pub fn is_at(&self, path: &WorkspacePath) -> bool {
        self.path.as_ref() == Some(path)
    }

    pub fn name(&self) -> &str {
        name_document(self.path.as_deref())
    }

    /// This document, and then the `others`.
    pub fn list_open(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(self.others.iter().map(AsRef::as_ref))
    }

    pub fn find_open(&self, path: &WorkspacePath) -> Option<&Self> {
        self.list_open().find(|document| document.is_at(path))
    }

    /// The unsaved text that overlays the file at `path`, in any document tab.
    pub fn get_unsaved_text(&self, path: &WorkspacePath) -> Option<&Arc<str>> {
        self.find_open(path).filter(|document| document.is_unsaved).map(|document| &document.text)
    }

    /// Whether the editor marks the document as unsaved while it displays the true text.
    pub fn is_marked_unsaved(&self) -> bool {
        self.view.dirty && self.view.markdown == self.text
    }

    /// The change from the file's true text to the normalized form that the editor has saved in its place.
    pub fn get_autosave(&self) -> Option<FileChange> {
        Some(FileChange::new(self.path.as_ref()?, self.base.text.as_ref()?, self.base.autosaved_text.as_ref()?))
    }

    /// The selected byte range of `text`, if the editor reports one.
    pub fn get_selection(&self) -> Option<Range<usize>> {
        let TextRange { from, to } = self.view.selection?;
        let displayed = &self.view.markdown;
        let range = json::byte_offset(displayed, from.min(to))?..json::byte_offset(displayed, from.max(to))?;
        Some(map_range(displayed, &self.text, range))
    }

    /// Whether `operation` moves or deletes its file.
    pub fn is_removed_by(&self, operation: &Operation) -> bool {
        let removed_path =
            operation.removed_path().filter(|_| !matches!(operation, Operation::RemoveEmptyDirectory(_)));
        removed_path.zip(self.path.as_ref()).is_some_and(|(removed, path)| path.is_within(removed))
    }

    pub fn to_buffer(&self) -> Buffer {
        let unsaved_base = self.is_unsaved.then(|| self.base.text.clone().unwrap_or_default());
        Buffer { path: self.path.clone(), text: self.text.clone(), unsaved_base }
    }

    /// This document after an edit that gives it `text`.
    pub fn with_text(&self, text: &Arc<str>) -> Self {
        let is_unsaved = self.base.text.as_ref() != Some(text);
        Self { text: text.clone(), revision: Revision::from_text(text), is_unsaved, ..self.clone() }
    }
}

impl EditorView {
    pub fn path(&self) -> Option<WorkspacePath> {
        self.file_path.as_deref().map(WorkspacePath::normalize).filter(|path| !path.is_root())
    }

    /// Whether both have the same file and the same text.
    pub fn matches(&self, other: &Self) -> bool {
        self.file_path == other.file_path && self.markdown == other.markdown
    }
}

/// How messages refer to the document at `path`.
pub fn name_document(path: Option<&str>) -> &str {
    path.unwrap_or("the untitled document")
}

/// A page may use the field name for data of its own.
fn ignore_if_malformed<'de, D: serde::Deserializer<'de>>(source: D) -> Result<Option<TextRange>, D::Error> {
    serde_json::Value::deserialize(source).map(|value| serde_json::from_value(value).ok())
}

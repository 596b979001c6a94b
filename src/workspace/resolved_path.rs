//! What exists at a path.

use std::{collections::HashMap, sync::Arc};

use super::{EntryKind, FileContent, FileMetadata, StoreError, StoreResult, StoredFile, WorkspacePath, fold_case};
use crate::error::{Code, Error, Result};

const MAX_SUGGESTIONS: usize = 3;
const MIN_SIMILARITY: f64 = 0.75;

/// The entries of a directory, by their case-folded names.
pub(super) type NameIndex = HashMap<String, Vec<WorkspacePath>>;

#[derive(Debug, Clone)]
pub struct ResolvedPath {
    /// Spelled as it is stored, as far as it exists.
    pub path: WorkspacePath,
    /// `None` if nothing exists there.
    pub kind: Option<EntryKind>,
    /// The directories that a write to `path` would create, outermost first.
    pub missing_parents: Vec<WorkspacePath>,
    /// An existing file's content is `Unavailable` until it is loaded.
    pub content: FileContent,
    pub metadata: Option<FileMetadata>,
    /// Why loading the content failed.
    read_error: Option<StoreError>,
    /// The entries of the deepest directory on the path that exists.
    siblings: Option<Arc<NameIndex>>,
}

impl ResolvedPath {
    pub(super) fn existing(path: WorkspacePath, kind: EntryKind) -> Self {
        Self {
            path,
            kind: Some(kind),
            missing_parents: Vec::new(),
            content: FileContent::Unavailable,
            metadata: None,
            read_error: None,
            siblings: None,
        }
    }

    pub(super) fn missing(path: WorkspacePath, missing_parents: Vec<WorkspacePath>, siblings: Arc<NameIndex>) -> Self {
        Self {
            path,
            kind: None,
            missing_parents,
            content: FileContent::Missing,
            metadata: None,
            read_error: None,
            siblings: Some(siblings),
        }
    }

    /// A file that has been listed, with the result of reading it.
    pub fn from_read(path: &WorkspacePath, read: StoreResult<StoredFile>) -> Self {
        let mut file = Self::existing(path.clone(), EntryKind::File);
        file.set_read(read);
        file
    }

    pub(super) fn set_read(&mut self, read: StoreResult<StoredFile>) {
        match read {
            Ok(file) => StoredFile { content: self.content, metadata: self.metadata } = file,
            Err(error) => self.read_error = Some(error),
        }
    }

    /// Makes this the file as it is after a planned write or delete.
    pub fn set_content(&mut self, content: FileContent) {
        self.kind = content.exists().then_some(EntryKind::File);
        self.content = content;
    }

    pub fn exists(&self) -> bool {
        self.kind.is_some()
    }

    pub fn is_file(&self) -> bool {
        self.kind == Some(EntryKind::File)
    }

    pub fn is_directory(&self) -> bool {
        self.kind == Some(EntryKind::Directory)
    }

    pub fn text(&self) -> Option<&Arc<str>> {
        self.content.text()
    }

    /// The text of a loaded file, or why it has none.
    pub fn try_text(&self) -> StoreResult<&Arc<str>> {
        self.text().ok_or_else(|| self.read_error.clone().unwrap_or_else(|| StoreError::for_non_text(&self.content)))
    }

    pub fn require_text(&self) -> Result<&Arc<str>> {
        if !self.exists() {
            return Err(self.not_found(self.find_similar_siblings()));
        }
        self.require_not_directory()?;
        self.try_text().map_err(|error| error.into_error(&self.path))
    }

    /// Fails if loading failed for a reason that may be transient. Destroying the file would then lose a text that a
    /// retry could back up.
    pub fn require_conclusive_read(&self) -> Result<()> {
        match &self.read_error {
            Some(error @ StoreError::Other(_)) => Err(error.clone().into_error(&self.path)),
            _ => Ok(()),
        }
    }

    pub fn require_not_directory(&self) -> Result<()> {
        if self.is_directory() {
            let cause = format!("{:?} is a folder. Name a file in it.", self.path);
            return Err(Code::InvalidPath.because(cause).call("list_files", "see them"));
        }
        Ok(())
    }

    pub(super) fn not_found<'a>(&self, suggestions: impl IntoIterator<Item = &'a WorkspacePath>) -> Error {
        let error = Code::FileNotFound.because(format!("{:?} does not exist in the workspace.", self.path));
        let suggestions: Vec<String> =
            suggestions.into_iter().take(MAX_SUGGESTIONS).map(|path| format!("{path:?}")).collect();
        if suggestions.is_empty() {
            return error.call("list_files", "see what does");
        }
        error.advise(format!("Did you mean {}?", suggestions.join(" or ")))
    }

    /// Most similar first.
    pub(super) fn find_similar_siblings(&self) -> Vec<&WorkspacePath> {
        let missing_name = fold_case(self.missing_parents.first().unwrap_or(&self.path).name());
        let mut scored = Vec::new();
        for (name, paths) in self.siblings.as_deref().into_iter().flatten() {
            let similarity = strsim::jaro_winkler(&missing_name, name);
            if similarity > MIN_SIMILARITY {
                scored.extend(paths.iter().map(|path| (similarity, path)));
            }
        }
        scored.sort_by(|(left_score, left), (right_score, right)| {
            right_score.total_cmp(left_score).then(left.cmp(right))
        });
        scored.into_iter().map(|(_, path)| path).collect()
    }
}

//! A text that a call rewrites: a saved file, or the editor's buffer if that is newer.

use std::sync::Arc;

use crate::{
    engine::{Plan, Replaces},
    error::{Code, Error, Result},
    limits,
    markdown::outline::Flavor,
    workspace::{Document, ResolvedPath, SaveMode, StoreResult, WorkspacePath, name_document},
};

pub struct TextSource {
    /// `None` for an untitled document.
    pub path: Option<WorkspacePath>,
    /// If an earlier attempt at the call has rewritten it, the text before that.
    pub text: Arc<str>,
    /// `None` if the call names no file and means the open document.
    file: Option<ResolvedPath>,
    pub is_in_editor: bool,
    is_already_written: bool,
}

impl TextSource {
    pub fn for_file(plan: &Plan<'_>, file: ResolvedPath) -> Result<Self> {
        let unsaved_text =
            plan.get_buffer_at(&file.path).filter(|buffer| buffer.is_unsaved()).map(|buffer| &buffer.text);
        let original = plan.previous_attempts().get_original_text(Some(&file.path));
        let text = original.as_ref().or(unsaved_text).map_or_else(|| file.require_text(), Ok)?.clone();
        Ok(Self {
            path: Some(file.path.clone()),
            text,
            is_in_editor: unsaved_text.is_some(),
            is_already_written: original.is_some(),
            file: Some(file),
        })
    }

    /// Like [`for_file`](Self::for_file), but a missing file is empty.
    pub fn for_new_file(plan: &Plan<'_>, file: ResolvedPath) -> Result<Self> {
        let previous = plan.previous_attempts();
        let is_own_creation = previous.has_written(&file) && previous.get_original_text(Some(&file.path)).is_none();
        if (file.exists() || plan.is_open(&file.path)) && !is_own_creation {
            return Self::for_file(plan, file);
        }
        let is_already_written = !file.content.text_or_empty().is_empty();
        Ok(Self {
            path: Some(file.path.clone()),
            text: Arc::default(),
            is_in_editor: false,
            is_already_written,
            file: Some(file),
        })
    }

    pub async fn for_document(plan: &mut Plan<'_>) -> Result<Self> {
        let document = plan.read_target_document().await?;
        let original = plan.previous_attempts().get_original_text(document.path.as_ref());
        Ok(Self {
            path: document.path.clone(),
            is_already_written: original.is_some(),
            text: original.unwrap_or_else(|| document.text.clone()),
            file: None,
            is_in_editor: true,
        })
    }

    pub fn file(&self) -> Option<&ResolvedPath> {
        self.file.as_ref()
    }

    pub fn name(&self) -> &str {
        name_document(self.path.as_deref())
    }

    pub fn path_or_empty(&self) -> &str {
        self.path.as_deref().unwrap_or_default()
    }

    pub fn flavor(&self) -> Flavor {
        Flavor::from_path(self.path.as_deref())
    }

    /// Plans to give it the text `after`, and returns the text that it will then have.
    pub fn write(&self, plan: &mut Plan<'_>, after: &Arc<str>, replaces: Replaces) -> Result<Arc<str>> {
        match &self.file {
            // The open file takes two operations, and the attempt may have been interrupted between them.
            Some(file) if self.is_already_written && self.is_in_editor => {
                let buffer_text = plan.get_buffer_at(&file.path).map_or(after, |buffer| &buffer.text).clone();
                if buffer_text == *after
                    && (file.text() == Some(&self.text) || plan.previous_attempts().has_written(file))
                {
                    plan.save_buffer(file, after, SaveMode::Unchecked)?;
                }
                return Ok(buffer_text);
            }
            file if self.is_already_written => {
                return Ok(file.as_ref().and_then(ResolvedPath::text).unwrap_or(after).clone());
            }
            None => plan.edit_buffer(after, replaces)?,
            Some(_) if *after == self.text => {}
            Some(file) if self.is_in_editor => {
                let is_active = plan.buffer().is_some_and(|buffer| buffer.path == self.path);
                let tools = if is_active { "save_document" } else { "open_file, then save_document" };
                plan.notices
                    .push(format!("{} has unsaved changes, so it was edited in the editor. Call {tools}.", file.path));
                plan.edit_buffer_at(Some(&file.path), after, replaces)?;
            }
            Some(file) => plan.write_file(file, after, replaces).map_err(|error| error.within(&file.path))?,
        }
        Ok(after.clone())
    }
}

/// The unsaved text of `file` if `document` has it open, and otherwise its saved text.
pub fn get_current_text<'a>(document: Option<&'a Document>, file: &'a ResolvedPath) -> StoreResult<&'a Arc<str>> {
    document.and_then(|document| document.get_unsaved_text(&file.path)).map_or_else(|| file.try_text(), Ok)
}

/// Keeps what one call rewrites within the limits.
#[derive(Default)]
pub struct EditBudget {
    pub file_count: usize,
    bytes: usize,
}

impl EditBudget {
    pub fn spend(&mut self, text: &str) -> Result<()> {
        self.file_count += 1;
        self.bytes += text.len();
        if self.file_count > limits::FILES_PER_CALL || self.bytes > limits::EDITED_FILES_BYTES {
            Err(too_many_files())
        } else {
            Ok(())
        }
    }
}

pub fn too_many_files() -> Error {
    Code::LimitExceeded.because(format!(
        "One call may edit {} files, with {} bytes together. Do it in parts.",
        limits::FILES_PER_CALL,
        limits::EDITED_FILES_BYTES
    ))
}

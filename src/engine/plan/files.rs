//! The operations of a plan that change single files.

use std::sync::Arc;

use super::{Plan, Replaces, text_rules::check_text, unsaved_changes};
use crate::{
    error::{Code, Result},
    history::to_stored_size,
    limits,
    workspace::{
        Access, Buffer, FileChange, FileContent, FileMetadata, Operation, ResolvedPath, SaveMode, StoreError,
        WorkspacePath,
    },
};

impl Plan<'_> {
    /// Creates or overwrites a file, with its parent directories. If it is open, the editor follows.
    pub fn write_file(&mut self, file: &ResolvedPath, text: &Arc<str>, replaces: Replaces) -> Result<()> {
        if let Some(before) = file.text() {
            self.add_precondition(Some(&file.path), before, replaces, "read_file");
        }
        if let Some(buffer) = self.get_buffer_at(&file.path) {
            if buffer.is_unsaved() {
                return Err(unsaved_changes(buffer));
            }
            self.set_buffer_text(Some(&file.path), text);
            return self.save_buffer(file, text, SaveMode::Unchecked);
        }
        self.workspace.files.check_path(&file.path, if file.exists() { Access::Overwrite } else { Access::Create })?;
        let change = self.create_text_change(file, text)?;
        self.create_directories(&file.missing_parents)?;
        self.operations.push(Operation::WriteFile(change));
        Ok(())
    }

    /// Writes `text` to the open file, while the editor keeps its own text.
    pub fn save_buffer(&mut self, file: &ResolvedPath, text: &Arc<str>, mode: SaveMode) -> Result<()> {
        self.workspace.files.check_path(&file.path, Access::Save)?;
        self.operations.push(Operation::SaveBuffer { file: self.create_text_change(file, text)?, mode });
        Ok(())
    }

    /// Writes a binary file or a symlink from the history.
    pub fn restore_raw_file(&mut self, file: &ResolvedPath, content: &FileContent) -> Result<()> {
        self.require_restorable(&file.path, content)?;
        self.create_directories(&file.missing_parents)?;
        let change = FileChange {
            metadata: file.metadata.clone(),
            ..FileChange::new(&file.path, file.content.clone(), content.clone())
        };
        self.operations.push(Operation::WriteFile(change));
        Ok(())
    }

    pub fn delete_file(&mut self, file: &ResolvedPath, replaces: Replaces) -> Result<()> {
        // Unsaved changes need `force` whatever the agent has read.
        let has_unsaved_changes = self.get_buffer_at(&file.path).is_some_and(Buffer::is_unsaved);
        if let Some(before) = file.text().filter(|_| !self.options.is_forced && !has_unsaved_changes) {
            self.add_precondition(Some(&file.path), before, replaces, "read_file");
        }
        let change = self.create_delete_change(file)?;
        self.add_removal(Operation::WriteFile(change), &file.path)
    }

    /// Adds an operation that removes `path`. An open file's text stays in the editor.
    pub(super) fn add_removal(&mut self, operation: Operation, path: &WorkspacePath) -> Result<()> {
        if let Some(buffer) = self.buffer().filter(|buffer| buffer.is_within(path)) {
            self.set_buffer(Buffer { path: None, text: buffer.text.clone(), unsaved_base: Some(Arc::default()) })?;
            self.notices
                .push("The open file is gone. Its text is still in the editor, as an untitled document.".to_owned());
        }
        self.operations.push(operation);
        Ok(())
    }

    pub(super) fn create_delete_change(&self, file: &ResolvedPath) -> Result<FileChange> {
        file.require_conclusive_read()?;
        self.workspace.files.check_path(&file.path, Access::Remove)?;
        let can_recreate = self.workspace.files.check_path(&file.path, Access::Create).is_ok();
        let before = if can_recreate { self.get_backup(file) } else { FileContent::Unavailable };
        let metadata = file.metadata.clone().map(|metadata| FileMetadata {
            attributes: self.workspace.files.read_attributes(&file.path).map(Arc::new),
            ..metadata
        });
        Ok(FileChange { metadata, ..FileChange::new(&file.path, before, FileContent::Missing) })
    }

    /// Drops the backup of each asset that the history has no room for, which makes the call need `force`.
    pub(in crate::engine) fn omit_oversized_backups(&mut self) {
        let history = &self.context.engine.history;
        let mut available_bytes = None;
        for file in self.operations.iter_mut().flat_map(Operation::files_mut).filter(|file| file.before.is_asset()) {
            let available = available_bytes.get_or_insert_with(|| history.get_available_asset_bytes());
            match available.checked_sub(to_stored_size(file.before.byte_count())) {
                Some(remaining) => *available = remaining,
                None => file.before = FileContent::Unavailable,
            }
        }
    }

    fn create_text_change(&self, file: &ResolvedPath, text: &Arc<str>) -> Result<FileChange> {
        file.require_conclusive_read()?;
        if matches!(file.content, FileContent::Symlink(_)) {
            return Err(StoreError::Symlink.into_error(&file.path));
        } else if self.record.undoes.is_some() {
            self.require_restorable(&file.path, &text.into())?;
        } else {
            check_text(
                file.content.text_or_empty(),
                text,
                self.workspace.files.capabilities().rejects_control_characters,
            )?;
        }
        Ok(FileChange { metadata: file.metadata.clone(), ..FileChange::new(&file.path, self.get_backup(file), text) })
    }

    /// The file's content, if undo could write it again.
    fn get_backup(&self, file: &ResolvedPath) -> FileContent {
        if self.can_write(&file.content) { file.content.clone() } else { FileContent::Unavailable }
    }

    fn can_write(&self, content: &FileContent) -> bool {
        self.workspace.files.capabilities().writes_any_content
            || !(content.is_raw() || content.byte_count() > limits::TEXT_BYTES)
    }

    fn require_restorable(&self, path: &WorkspacePath, content: &FileContent) -> Result<()> {
        if self.can_write(content) {
            return Ok(());
        }
        Err(Code::UndoConflict
            .because(format!(
                "{path:?} was binary, a symlink or very large, so a tab cannot restore it. Nothing was changed."
            ))
            .advise("Start this server with --folder and the directory's path."))
    }
}

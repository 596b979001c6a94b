//! Rebases inverse operations onto the workspace as it now is, and finds every conflict before anything is written.

use std::{collections::HashMap, sync::Arc};

use crate::{
    engine::{Plan, Replaces},
    error::{Code, Error, Result},
    markdown::merge::merge,
    tools::move_path::Moved,
    workspace::{Buffer, FileChange, FileContent, Operation, ResolvedPath, SaveMode, StoreError, WorkspacePath},
};

pub struct Rebase<'p, 'a> {
    pub plan: &'p mut Plan<'a>,
    pub operations: &'p [Operation],
    /// Every path that the operations name, as it now is.
    pub entries: HashMap<WorkspacePath, ResolvedPath>,
    /// The paths that the moves so far fill, each with its entry as it now is, and those that they vacate.
    pub moved_entries: HashMap<WorkspacePath, Option<ResolvedPath>>,
    /// Where discarded text is written if it has no file to return to.
    pub recovery_path: WorkspacePath,
    /// The editor's text is the only copy of an untitled document, so it does not follow its file.
    pub keeps_buffer: bool,
    pub written_paths: Vec<String>,
    pub last_move: Option<Moved>,
}

impl Rebase<'_, '_> {
    pub async fn add(&mut self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::EditBuffer { from, to } => self.revert_edit(from, to)?,
            Operation::SwitchBuffer { from, to } => self.revert_switch(from, to)?,
            Operation::SaveBuffer { file, mode } => self.revert_write(file, Some(*mode))?,
            Operation::WriteFile(file) if file.after.is_raw() => self.restore_raw_file(file)?,
            Operation::WriteFile(file) => self.revert_write(file, self.keeps_buffer.then_some(SaveMode::Unchecked))?,
            Operation::Move { from, to } => self.revert_move(from, to).await?,
            Operation::CreateDirectory(path) if self.get_entry(path).is_some_and(ResolvedPath::is_file) => {
                return Err(conflict(&format!("a file is now at {path:?}")));
            }
            Operation::CreateDirectory(path) if self.get_entry(path).is_none() => {
                self.plan.create_directories(std::slice::from_ref(path))?;
            }
            Operation::RemoveEmptyDirectory(path) => {
                let is_whole_change =
                    matches!(self.operations.first(), Some(Operation::RemoveEmptyDirectory(first)) if first == path);
                if is_whole_change
                    && self.plan.workspace.files.read_directory(path).await?.is_ok_and(|entries| !entries.is_empty())
                {
                    return Err(conflict(&format!("{path:?} is no longer empty")));
                }
                self.plan.remove_directory_if_empty(path);
                self.moved_entries.insert(path.clone(), None);
            }
            Operation::SetDirectoryMetadata { path, metadata } => self.plan.set_directory_metadata(path, metadata),
            Operation::RemovePartialCopy { from, to } => self.plan.remove_partial_copy(from, to).await?,
            // The directory exists already, and the others are the inverse of no operation.
            Operation::CreateDirectory(_)
            | Operation::DeleteDirectory { .. }
            | Operation::PartialCopy { .. }
            | Operation::Unrecoverable(_) => {}
        }
        Ok(())
    }

    /// The file at `path` after the moves so far. It fails if that could not be read for a reason that may pass.
    fn get_file(&self, path: &WorkspacePath) -> Result<ResolvedPath> {
        let unmoved = self.entries.get(&self.plan.moves().to_old_path(path)).filter(|entry| entry.is_file());
        let mut file = unmoved.unwrap_or(&self.entries[path]).clone();
        file.path = path.clone();
        match file.try_text() {
            Err(error @ (StoreError::Other(_) | StoreError::PermissionDenied)) => Err(error.into_error(path)),
            _ => Ok(file),
        }
    }

    /// The entry that is at `path` after the moves so far.
    fn get_entry(&self, path: &WorkspacePath) -> Option<&ResolvedPath> {
        self.moved_entries
            .get(path)
            .map_or_else(|| Some(&self.entries[path]).filter(|entry| entry.exists()), Option::as_ref)
    }

    async fn revert_move(&mut self, from: &WorkspacePath, to: &WorkspacePath) -> Result<()> {
        if self.plan.previous_attempts().has_moved(from, to) {
            return Ok(());
        }
        let destination = self.get_entry(to);
        let Some(source) = self.get_entry(from).cloned() else {
            return if destination.is_some() { Ok(()) } else { Err(conflict(&format!("{from:?} no longer exists"))) };
        };
        let is_partial_copy = self.plan.previous_attempts().list_partial_copies().iter().any(|(_, copy)| copy == to);
        if destination.is_some_and(|destination| destination.path != source.path) && !is_partial_copy {
            return Err(conflict(&format!("the destination path {to:?} already exists")));
        }
        self.plan.create_directories(&self.entries[to].missing_parents)?;
        self.plan.move_path(&source, to).await?;
        self.moved_entries.extend([(from.clone(), None), (to.clone(), Some(source))]);
        self.last_move = Some(Moved::new(from, to));
        Ok(())
    }

    fn revert_edit(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        let active = self.plan.buffer().filter(|buffer| buffer.path == from.path);
        if let Some(buffer) = active.or_else(|| self.plan.get_buffer_at(from.path.as_ref()?)) {
            let text = merge_change(&from.text, &to.text, &buffer.text, from.name())?;
            if active.is_none() {
                self.plan.notices.push(format!("{} was reverted in its document tab, and not saved.", from.name()));
            }
            return self.plan.edit_buffer_at(from.path.as_ref(), &text, Replaces::NOTHING);
        }
        // If the edit was also saved, reverting the file is enough.
        let mut files = self.operations.iter().filter(|operation| !operation.is_no_op()).flat_map(Operation::files);
        if files.any(|file| Some(&file.path) == from.path.as_ref()) {
            return Ok(());
        }
        // It may have been saved and closed since.
        let file = from.path.as_ref().map(|path| self.get_file(path)).transpose()?;
        let reverted = file.as_ref().and_then(|file| Some((file, merge(&from.text, &to.text, file.text()?)?)));
        let Some((file, text)) = reverted.filter(|(file, text)| file.content.text_or_empty() != text) else {
            return Err(conflict(&format!(
                "{} is no longer open, and its file lacks that edit or is missing",
                from.name()
            )));
        };
        self.written_paths.push(from.name().to_owned());
        self.plan.write_file(file, &text.into(), Replaces::NOTHING)
    }

    /// Reopens the earlier file, and restores the unsaved changes that were discarded there.
    fn revert_switch(&mut self, from: &Buffer, to: &Buffer) -> Result<()> {
        let file = to.path.as_ref().and_then(|path| Some((path.clone(), self.entries[path].text()?.clone())));
        // After a save under another name, or a delete, the editor kept the same text.
        let has_kept_text =
            from.text == to.text && self.operations.iter().any(|operation| !operation.files().is_empty());
        if let (true, Some(path), None) = (has_kept_text && from.path.is_some(), &to.path, &file) {
            return Err(conflict(&format!("{path:?} no longer exists, so the copy is all that is left of it")));
        }
        let Some(buffer) = self.plan.buffer().cloned() else {
            // With no editor to hold them, unsaved changes come back as a file.
            let has_lost_changes = to.unsaved_base.as_ref().is_some_and(|base| *base != to.text);
            return if has_lost_changes { self.write_recovery_file(&to.text) } else { Ok(()) };
        };
        let is_unchanged = buffer.path == from.path && buffer.text == from.text;
        let is_still_open = has_kept_text && (is_unchanged || (buffer.path == from.path && from.path.is_some()));
        let text = match (to.is_unsaved(), buffer.is_unsaved()) {
            _ if is_still_open => &buffer.text,
            _ if has_kept_text && from.path.is_none() => return Ok(()),
            (false, has_changes) if file.is_some() && (is_unchanged || (buffer.path == from.path && !has_changes)) => {
                &to.text
            }
            (false, _) => return Ok(()),
            (true, true) if !is_unchanged => {
                return Err(conflict(&format!("the editor has unsaved changes to {}; save them first", buffer.name())));
            }
            (true, _) => &to.text,
        };
        let base = to.unsaved_base.as_ref().unwrap_or(&to.text);
        match file.and_then(|(path, saved)| Some((Arc::<str>::from(merge(base, text, &saved)?), path, saved))) {
            Some((text, path, saved)) => self.plan.set_buffer(Buffer {
                path: Some(path),
                unsaved_base: (text != saved).then_some(saved),
                text,
            })?,
            None if is_still_open => self.keeps_buffer = true,
            // An editor cannot be asked for an untitled document, so the text comes back as a new file.
            None => {
                self.write_recovery_file(text)?;
                self.plan.set_buffer(Buffer::saved(&self.recovery_path, text))?;
            }
        }
        Ok(())
    }

    fn write_recovery_file(&mut self, text: &Arc<str>) -> Result<()> {
        let file = &self.entries[&self.recovery_path];
        self.plan
            .notices
            .push(format!("The discarded text cannot return to where it was, so it is now {}.", file.path));
        self.plan.write_file(file, text, Replaces::NOTHING)
    }

    fn restore_raw_file(&mut self, change: &FileChange) -> Result<()> {
        let path = &change.path;
        let mut file = self.get_file(path)?;
        if file.content.matches(&change.after) {
            return Ok(());
        } else if self.plan.is_open(path) {
            return Err(conflict(&format!(
                "{path:?} is open, and the editor cannot show what it was; open another file"
            )));
        } else if !file.content.matches(&change.before) {
            return Err(changed_since(path));
        }
        file.metadata.clone_from(&change.metadata);
        self.written_paths.push(path.to_string());
        self.plan.restore_raw_file(&file, &change.after)
    }

    /// With `save_mode`, the editor keeps its text. Otherwise it follows its file.
    fn revert_write(&mut self, change: &FileChange, save_mode: Option<SaveMode>) -> Result<()> {
        let path = &change.path;
        // An interrupted attempt has written it, and may have moved it since.
        let previous = self.plan.previous_attempts();
        if previous.destination.is_some()
            && previous.get_original_text(Some(path)).is_some()
            && !self.plan.is_open(path)
        {
            return Ok(());
        }
        let mut file = self.get_file(path)?;
        file.metadata = change.metadata.clone().or(file.metadata);
        let buffer = self.plan.get_buffer_at(path).cloned();
        let is_reverted = file.content.matches(&change.after);
        let restored = match (change.before.text(), change.after.text(), file.text()) {
            _ if is_reverted && (save_mode != Some(SaveMode::RestoreExternal) || buffer.is_none()) => return Ok(()),
            (_, after, _) if is_reverted || file.content.matches(&change.before) => after.cloned(),
            (Some(before), Some(after), Some(current)) => Some(merge_change(before, after, current, path)?),
            _ => return Err(changed_since(path)),
        };
        match (&restored, buffer) {
            (None, _) => self.plan.delete_file(&file, Replaces::NOTHING)?,
            (Some(restored), Some(buffer)) if save_mode.is_some() || buffer.is_unsaved() || file.text().is_none() => {
                if let (None, Some(current)) = (save_mode, file.text()) {
                    self.plan.edit_buffer_at(
                        Some(path),
                        &merge_change(current, restored, &buffer.text, path)?,
                        Replaces::NOTHING,
                    )?;
                }
                self.plan.save_buffer(&file, restored, save_mode.unwrap_or(SaveMode::Unchecked))?;
            }
            (Some(restored), _) => self.plan.write_file(&file, restored, Replaces::NOTHING)?,
        }
        self.written_paths.push(path.to_string());
        // A later operation on the same path starts from this result.
        file.set_content(restored.map_or(FileContent::Missing, FileContent::Text));
        self.entries.insert(self.plan.moves().to_old_path(path), file);
        Ok(())
    }
}

/// `current` with the change from `from` to `to`. `name` names the text in the error.
fn merge_change(from: &str, to: &str, current: &str, name: &str) -> Result<Arc<str>> {
    merge(from, to, current)
        .map(Arc::from)
        .ok_or_else(|| conflict(&format!("the same words in {name} have been changed since")))
}

fn changed_since(path: &WorkspacePath) -> Error {
    conflict(&format!("{path:?} has been changed, created or deleted since"))
}

pub const CONFLICT_PREFIX: &str = "That change was not undone: ";

pub fn conflict(reason: &str) -> Error {
    Code::UndoConflict
        .because(format!("{CONFLICT_PREFIX}{reason}."))
        .call("history", "see it, and make the correction yourself")
}

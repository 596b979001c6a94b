//! Applies a batch of operations durably. Each happens only if its files are in their `before` state.

use std::{
    collections::HashMap,
    fs::File,
    io::{self, ErrorKind},
};

use cap_fs_ext::{DirExt, MetadataExt};
use cap_std::fs::Dir;

use super::{
    DiskStore, attributes,
    cursor::Cursor,
    displaced::Displaced,
    failure::{WriteError, WriteResult},
    names::require_operation_outside_git,
    read::open_entry,
    rename::rename_no_replace,
    staged::StagedWrite,
};
use crate::{
    error::{Code, Result},
    local::durability::{MAX_BATCH_FILES, retry_while_in_use, sync_files},
    parallel,
    progress::Counter,
    workspace::{Applied, DirectoryBackup, FileChange, FileContent, Operation, StoreError, WorkspacePath},
};

pub struct BatchWriter<'a> {
    store: &'a DiskStore,
    applied: &'a mut Applied,
    /// The directories whose entries have changed since the last sync, by device and inode.
    unsynced_directories: HashMap<(u64, u64), File>,
}

impl<'a> BatchWriter<'a> {
    pub fn new(store: &'a DiskStore, applied: &'a mut Applied) -> Self {
        Self { store, applied, unsynced_directories: HashMap::new() }
    }

    /// Whatever it has done is durable when it returns, after a failure too.
    pub fn apply(mut self, operations: &[Operation], counter: &Counter) -> Result<()> {
        operations.iter().try_for_each(require_operation_outside_git)?;
        let outcome = self.apply_in_order(operations, counter);
        outcome.and(self.sync_directories().map_err(|error| sync_failed(&error)))
    }

    fn apply_in_order(&mut self, mut operations: &[Operation], counter: &Counter) -> Result<()> {
        while let Some(first) = operations.first() {
            self.store.require_root_in_place()?;
            let writes: Vec<&FileChange> =
                operations.iter().take(MAX_BATCH_FILES).map_while(as_content_write).collect();
            let count = if writes.is_empty() { self.apply_one(first).map(|()| 1) } else { self.write_files(&writes) }?;
            counter.add(count);
            operations = &operations[count..];
        }
        Ok(())
    }

    /// Writes the first of `changes`, and as many more as can be staged beside it. Returns their number.
    fn write_files<'c>(&mut self, changes: &[&'c FileChange]) -> Result<usize> {
        let root = &self.store.root;
        let stage = |change: &&'c FileChange| StagedWrite::new(root, change);
        // Staging a new file creates its parents, so it must not run ahead of a failure.
        let (replacements, rest) = changes.split_at(changes.iter().take_while(|change| change.before.exists()).count());
        let outcomes = parallel::map(replacements, stage).into_iter().chain(rest.iter().map(stage));
        let mut writes = Vec::new();
        let mut unsynced_files = Vec::new();
        for (outcome, change) in outcomes.zip(changes) {
            match outcome {
                Ok((write, unsynced_file)) => {
                    writes.push(write);
                    unsynced_files.extend(unsynced_file);
                }
                Err(error) if writes.is_empty() => return Err(error.into_error(&change.path)),
                // It may depend on one of those before it.
                Err(_) => break,
            }
        }
        sync_files(&unsynced_files).map_err(|error| sync_failed(&error))?;
        drop(unsynced_files);

        let count = writes.len();
        let mut displaced = Vec::new();
        let outcome = writes.into_iter().zip(changes).try_for_each(|(write, &change)| {
            let old_file = self.change_entry(&change.path, |parent, _, applied| write.commit(parent, applied));
            displaced.extend(old_file.map_err(|error| error.into_error(&change.path))?);
            self.applied.done.push(Operation::WriteFile(change.clone()));
            Ok(())
        });
        let synced = self.sync_directories().map_err(|error| sync_failed(&error));
        self.applied.conflict_copies.extend(parallel::map_owned(displaced, Displaced::discard).into_iter().flatten());
        outcome.and(synced).map(|()| count)
    }

    fn apply_one(&mut self, operation: &Operation) -> Result<()> {
        match operation {
            #[cfg(unix)]
            Operation::WriteFile(FileChange { path, after: FileContent::Symlink(target), .. }) => self
                .create_entry(path, |parent, name| parent.symlink_contents(target, name))
                .map_err(|error| error.into_error(path))?,
            Operation::WriteFile(file) => self.delete_file(file).map_err(|error| error.into_error(&file.path))?,
            Operation::Move { from, to } => self.move_entry(from, to).map_err(|error| {
                let is_about_destination =
                    matches!(&error, WriteError::Io(error) if error.kind() == ErrorKind::AlreadyExists);
                error.into_error(if is_about_destination { to } else { from })
            })?,
            Operation::CreateDirectory(path) => match self.create_entry(path, |parent, name| parent.create_dir(name)) {
                Err(WriteError::Io(error)) if error.kind() == ErrorKind::AlreadyExists => return Ok(()),
                outcome => outcome.map_err(|error| error.into_error(path))?,
            },
            Operation::SetDirectoryMetadata { path, metadata } => {
                if let Ok(directory) = self.store.cursor().open_directory_file(path) {
                    attributes::restore(&directory, metadata);
                }
            }
            Operation::RemoveEmptyDirectory(path) => {
                if let Err(error) = self.remove_entry(path, |parent, name| parent.remove_dir(name)) {
                    if !matches!(error, WriteError::Changed) {
                        self.applied.left_behind.push(path.clone());
                    }
                    return Ok(());
                }
            }
            Operation::DeleteDirectory { path, backup } => {
                let start = self.applied.done.len();
                self.delete_directory(path, backup)?;
                self.applied.done.truncate(start);
            }
            Operation::RemovePartialCopy { to, .. } => self
                .remove_entry(to, |parent, name| parent.remove_file(name).or_else(|_| parent.remove_dir_all(name)))
                .map_err(|error| error.into_error(to))?,
            _ => {}
        }
        self.applied.done.push(operation.clone());
        Ok(())
    }

    fn delete_file(&mut self, FileChange { path, before, after, .. }: &FileChange) -> WriteResult<()> {
        if after.exists() {
            return Err(io::Error::from(ErrorKind::Unsupported).into());
        } else if *before == FileContent::Unavailable {
            return self.remove_entry(path, |parent, name| parent.remove_file_or_symlink(name));
        }
        self.change_entry(path, |parent, name, applied| {
            let old = open_entry(parent, name)?.read()?;
            if old.matches(before) { Displaced::delete(parent, path, old, applied) } else { Err(WriteError::Changed) }
        })
    }

    fn move_entry(&mut self, from: &WorkspacePath, to: &WorkspacePath) -> WriteResult<()> {
        let mut destination = self.store.cursor();
        // On a case-insensitive file system, a new spelling of a name exists all along.
        let is_respelling = from.fold() == to.fold()
            && destination.read_entry_metadata(to).is_ok()
            && destination
                .read_directory(&to.parent())
                .is_ok_and(|entries| entries.iter().all(|entry| entry.path != *to));
        let (new_parent, new_name) = destination.create_parent(to)?;
        self.change_entry(from, |parent, name, _| {
            if is_respelling {
                Ok(retry_while_in_use(|| parent.rename(name, new_parent, new_name))?)
            } else {
                Ok(rename_no_replace(parent, name, new_parent, new_name)?)
            }
        })?;
        Ok(self.mark_unsynced(new_parent)?)
    }

    /// Removes only what `backup` has, unless the call was forced despite its omissions.
    fn delete_directory(&mut self, path: &WorkspacePath, backup: &DirectoryBackup) -> Result<()> {
        for file in &backup.files {
            match self.delete_file(file) {
                Ok(()) => self.applied.done.push(Operation::WriteFile(file.clone())),
                Err(_) if matches!(self.store.cursor().stat(&file.path), Err(StoreError::NotFound)) => {}
                Err(error) => return Err(error.into_error(&file.path)),
            }
        }
        if !backup.omissions.is_empty() {
            self.applied.done.extend(backup.omissions.iter().cloned().map(Operation::Unrecoverable));
            return self
                .remove_entry(path, |parent, name| parent.remove_dir_all(name))
                .map_err(|error| error.into_error(path));
        }
        for directory in backup.directories.iter().rev() {
            self.remove_entry(directory, |parent, name| parent.remove_dir(name))
                .map_err(|error| error.into_error(directory))?;
            self.applied.done.push(Operation::RemoveEmptyDirectory(directory.clone()));
        }
        Ok(())
    }

    fn create_entry(
        &mut self,
        path: &WorkspacePath,
        create: impl FnOnce(&Dir, &str) -> io::Result<()>,
    ) -> WriteResult<()> {
        self.store.cursor().create_parent(path)?;
        self.change_entry(path, |parent, name, _| Ok(create(parent, name)?))
    }

    fn remove_entry(&mut self, path: &WorkspacePath, remove: impl Fn(&Dir, &str) -> io::Result<()>) -> WriteResult<()> {
        self.change_entry(path, |parent, name, _| Ok(retry_while_in_use(|| remove(parent, name))?))
    }

    /// Opens the parent of `path` anew from the root, so a directory that has left the workspace is not followed.
    fn change_entry<T>(
        &mut self,
        path: &WorkspacePath,
        change: impl FnOnce(&Dir, &str, &mut Applied) -> WriteResult<T>,
    ) -> WriteResult<T> {
        let mut cursor = Cursor::new(&self.store.root);
        let (parent, name) = cursor.open_parent(path)?;
        if self.unsynced_directories.len() >= MAX_BATCH_FILES {
            self.sync_directories()?;
        }
        self.mark_unsynced(parent)?;
        change(parent, name, self.applied)
    }

    fn mark_unsynced(&mut self, directory: &Dir) -> io::Result<()> {
        // Windows writes each rename through, and an open directory could not be moved.
        if cfg!(unix) {
            let metadata = directory.dir_metadata()?;
            if let std::collections::hash_map::Entry::Vacant(entry) =
                self.unsynced_directories.entry((metadata.dev(), metadata.ino()))
            {
                entry.insert(directory.open(".")?.into_std());
            }
        }
        Ok(())
    }

    fn sync_directories(&mut self) -> io::Result<()> {
        sync_files(&self.unsynced_directories.drain().map(|(_, directory)| directory).collect::<Vec<_>>())
    }
}

fn as_content_write(operation: &Operation) -> Option<&FileChange> {
    match operation {
        Operation::WriteFile(file) if matches!(file.after, FileContent::Text(_) | FileContent::Binary(_)) => Some(file),
        _ => None,
    }
}

fn sync_failed(error: &io::Error) -> crate::error::Error {
    Code::ActionFailed.because(format!("The disk did not confirm a write: {error}. Ask the user to check it."))
}

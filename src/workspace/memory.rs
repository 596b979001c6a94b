//! A [`FileStore`] in memory, for tests.

use std::collections::BTreeMap;

use async_trait::async_trait;

use super::{
    Access, Applied, DirectoryEntry, EntryKind, EntryStat, FileChange, FileContent, FileStore, Operation,
    StoreCapabilities, StoreError, StoreResult, StoredFile, WorkspacePath, file_changed,
};
use crate::{
    error::{Result, refuse},
    progress::Counter,
    sync::Mutex,
};

#[derive(Default)]
pub struct MemoryStore(Mutex<Entries>);

/// `None` is a directory. The root is implicit.
pub type Entries = BTreeMap<WorkspacePath, Option<FileContent>>;

impl MemoryStore {
    pub fn insert_text(&self, path: &str, text: &str) {
        insert(&mut self.0.lock(), &WorkspacePath::normalize(path), Some(FileContent::Text(text.into())));
    }

    pub fn get_entries(&self) -> Entries {
        self.0.lock().clone()
    }

    fn get_kind(&self, path: &WorkspacePath) -> StoreResult<EntryKind> {
        match self.0.lock().get(path) {
            Some(Some(_)) => Ok(EntryKind::File),
            None if !path.is_root() => Err(StoreError::NotFound),
            _ => Ok(EntryKind::Directory),
        }
    }

    fn apply_one(&self, operation: &Operation, applied: &mut Applied) -> Result<()> {
        let entries = &mut *self.0.lock();
        operation.files().iter().try_for_each(|file| require_before_state(entries, file))?;
        match operation {
            Operation::WriteFile(file) if file.is_delete() => drop(entries.remove(&file.path)),
            Operation::WriteFile(file) => insert(entries, &file.path, Some(file.after.clone())),
            Operation::Move { from, to } => {
                if !entries.contains_key(from) || entries.contains_key(to) {
                    refuse!(ActionFailed, "Cannot move {from:?} to {to:?}.");
                }
                for (path, entry) in entries.extract_if(.., |path, _| path.is_within(from)).collect::<Vec<_>>() {
                    insert(entries, &path.rebase(from, to).unwrap(), entry);
                }
            }
            Operation::CreateDirectory(path) => insert(entries, path, None),
            Operation::RemoveEmptyDirectory(path) if entries.keys().any(|other| other.parent() == *path) => {
                applied.left_behind.push(path.clone());
                return Ok(());
            }
            Operation::RemoveEmptyDirectory(path)
            | Operation::DeleteDirectory { path, .. }
            | Operation::RemovePartialCopy { to: path, .. } => {
                entries.retain(|other, _| !other.is_within(path));
            }
            _ => assert!(!operation.needs_editor()),
        }
        applied.done.push(operation.clone());
        Ok(())
    }
}

#[async_trait]
impl FileStore for MemoryStore {
    fn capabilities(&self) -> StoreCapabilities {
        StoreCapabilities { writes_any_content: true, ..StoreCapabilities::default() }
    }

    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>> {
        Ok(paths.iter().map(|path| Ok(EntryStat { kind: self.get_kind(path)?, mode: None, modified: None })).collect())
    }

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        let list = |directory: &WorkspacePath| {
            if self.get_kind(directory)? == EntryKind::File {
                return Err(StoreError::NotADirectory);
            }
            let children = self.get_entries().into_keys().filter(|path| path.parent() == *directory);
            children.map(|path| Ok(DirectoryEntry { kind: self.get_kind(&path)?, path })).collect()
        };
        Ok(paths.iter().map(list).collect())
    }

    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        let read =
            |path| Ok(self.0.lock().get(path).ok_or(StoreError::NotFound)?.clone().ok_or(StoreError::NotAFile)?.into());
        Ok(paths.iter().map::<StoreResult<StoredFile>, _>(|path: &WorkspacePath| read(path)).collect())
    }

    fn get_batch_length(&self, operations: &[Operation]) -> usize {
        operations.len()
    }

    async fn apply(&self, operations: &[Operation], applied: &mut Applied, _: &Counter) -> Result<()> {
        operations.iter().try_for_each(|operation| self.apply_one(operation, applied))
    }

    fn check_path(&self, _: &WorkspacePath, _: Access) -> Result<()> {
        Ok(())
    }
}

fn require_before_state(entries: &Entries, file: &FileChange) -> Result<()> {
    let current = entries.get(&file.path).cloned().flatten().unwrap_or_default();
    if current.matches(&file.before) || file.before == FileContent::Unavailable {
        Ok(())
    } else {
        Err(file_changed(&file.path))
    }
}

fn insert(entries: &mut Entries, path: &WorkspacePath, entry: Option<FileContent>) {
    entries.extend(path.ancestors().map(|ancestor| (ancestor, None)));
    entries.insert(path.clone(), entry);
}

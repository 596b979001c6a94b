//! A [`FileStore`] on a page's directory handle. The page runs each batch concurrently, and checks each write.

mod write;

use std::{
    collections::BTreeMap,
    slice,
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use async_trait::async_trait;

use super::{
    client::TabClient,
    contract::{Command, FailureCode, FileText, HandleKind, HandleStat, ItemResult},
    failure::malformed_answer,
    store::{check_name_length, get_batch_length},
};
use crate::{
    backend::disk::is_temporary_name,
    error::{Code, Result},
    limits,
    progress::Counter,
    sync::Mutex,
    workspace::{
        Access, Applied, BatchSize, DirectoryEntry, EntryKind, EntryStat, FileContent, FileMetadata, FileStore,
        Operation, StorageMode, StoreCapabilities, StoreError, StoreResult, StoredFile, WorkspacePath,
    },
};

const MAX_READ_BATCH_PATHS: usize = 1024;
const MAX_READ_BATCH_BYTES: usize = 2 * limits::BATCH_BYTES;
const FIRST_WRITE_BATCH: usize = 96;

/// One call's handle on the directory that a tab showed when the call began.
pub struct HandleStore {
    client: TabClient,
    is_native: bool,
    write_batch: Mutex<BatchSize>,
}

impl HandleStore {
    pub fn new(client: TabClient) -> Arc<Self> {
        Arc::new(Self {
            is_native: client.snapshot().view.storage_mode == StorageMode::NativeFolder,
            write_batch: Mutex::new(BatchSize::new(FIRST_WRITE_BATCH, client.hub.timeouts.batch)),
            client,
        })
    }

    /// Sends `paths` in as many commands as needed. `mismatch` is the error for an entry of the wrong kind.
    async fn read_each<T: serde::de::DeserializeOwned>(
        &self,
        paths: &[WorkspacePath],
        create_command: fn(Vec<WorkspacePath>) -> Command,
        mismatch: &StoreError,
    ) -> Result<Vec<StoreResult<T>>> {
        let mut results = Vec::new();
        for batch in paths.chunks(MAX_READ_BATCH_PATHS) {
            let items: Vec<ItemResult<T>> = self.client.query(create_command(batch.to_vec())).await?;
            results.extend(items.into_iter().map(|item| to_store_result(item, mismatch)));
        }
        if results.len() == paths.len() { Ok(results) } else { Err(malformed_answer()) }
    }

    async fn read_prefix(&self, paths: &[WorkspacePath]) -> Result<Vec<ItemResult<FileText>>> {
        let command = Command::ReadFiles {
            paths: paths[..paths.len().min(MAX_READ_BATCH_PATHS)].to_vec(),
            max_batch_bytes: MAX_READ_BATCH_BYTES,
            max_file_bytes: limits::FILE_BYTES,
        };
        let items: Vec<_> = self.client.query(command).await?;
        if (1..=paths.len()).contains(&items.len()) { Ok(items) } else { Err(malformed_answer()) }
    }
}

#[async_trait]
impl FileStore for HandleStore {
    fn capabilities(&self) -> StoreCapabilities {
        StoreCapabilities {
            has_unlisted_entries: self.is_native,
            has_modified_times: true,
            moves_only_files: true,
            has_exact_names: !self.is_native,
            ignores_argument_case: self.is_native,
            rejects_control_characters: self.client.page.normalizes_text(),
            ..StoreCapabilities::default()
        }
    }

    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>> {
        let stats = self.read_each(paths, |paths| Command::Stat { paths }, &StoreError::NotADirectory).await?;
        let to_time =
            |milliseconds: f64| UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(milliseconds / 1000.0).ok()?);
        let to_entry_stat = |HandleStat { kind, last_modified }| EntryStat {
            kind: to_entry_kind(&kind),
            mode: None,
            modified: last_modified.and_then(to_time),
        };
        Ok(stats.into_iter().map(|stat| stat.map(to_entry_stat)).collect())
    }

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        let listings: Vec<StoreResult<BTreeMap<String, HandleKind>>> =
            self.read_each(paths, |paths| Command::ReadDirectories { paths }, &StoreError::NotADirectory).await?;
        let to_entries = |directory: &WorkspacePath, kinds: BTreeMap<String, HandleKind>| {
            let entries = kinds
                .iter()
                .map(|(name, kind)| DirectoryEntry { path: directory.join(name), kind: to_entry_kind(kind) });
            let is_child = |path: &WorkspacePath| !path.is_root() && path.parent() == *directory;
            entries.filter(|entry| is_child(&entry.path) && !is_temporary_name(entry.path.name())).collect()
        };
        Ok(paths.iter().zip(listings).map(|(path, kinds)| Ok(to_entries(path, kinds?))).collect())
    }

    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        let items = match self.read_prefix(paths).await {
            // A batch exceeds the size of a message only through its first file.
            Err(error) if error.code == Code::LimitExceeded => return Ok(vec![Err(StoreError::TooLarge)]),
            items => items?,
        };
        let to_file = |FileText { text, has_byte_order_mark }| StoredFile {
            content: FileContent::Text(text),
            metadata: has_byte_order_mark.then_some(FileMetadata { has_byte_order_mark, ..FileMetadata::default() }),
        };
        Ok(items.into_iter().map(|item| to_store_result(item, &StoreError::NotAFile).map(to_file)).collect())
    }

    fn get_batch_length(&self, operations: &[Operation]) -> usize {
        get_batch_length(operations, self.write_batch.lock().item_count)
    }

    async fn apply(&self, operations: &[Operation], applied: &mut Applied, counter: &Counter) -> Result<()> {
        match operations {
            [operation @ Operation::DeleteDirectory { path, backup }] => {
                let start = applied.done.len();
                self.delete_directory(path, backup, applied).await?;
                applied.done.splice(start.., slice::from_ref(operation).iter().cloned());
            }
            _ => self.apply_batch(operations, applied).await?,
        }
        counter.add(operations.len());
        Ok(())
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        if self.is_native { check_name_length(path, access) } else { Ok(()) }
    }

    fn is_case_sensitive(&self) -> bool {
        !self.is_native
    }

    /// In a case-insensitive directory, a new spelling of a name is an existing destination.
    fn get_temporary_path(&self, operation: &Operation) -> Option<WorkspacePath> {
        let Operation::Move { from, to } = operation else { return None };
        (self.is_native && from.fold() == to.fold()).then(|| WorkspacePath::normalize(&format!("{from}.renaming")))
    }
}

fn to_entry_kind(kind: &HandleKind) -> EntryKind {
    match kind {
        HandleKind::File => EntryKind::File,
        HandleKind::Directory => EntryKind::Directory,
    }
}

fn to_store_result<T>(item: ItemResult<T>, mismatch: &StoreError) -> StoreResult<T> {
    match item {
        ItemResult::Value(value) => Ok(value),
        ItemResult::Error(failure) if failure.code == FailureCode::TypeMismatch => Err(mismatch.clone()),
        ItemResult::Error(failure) => Err(failure.to_store_error()),
    }
}

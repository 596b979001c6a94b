//! A [`FileStore`] on a local directory.

mod access;
mod attributes;
mod cursor;
mod displaced;
mod failure;
mod lease;
mod lock;
mod names;
mod read;
mod rename;
mod staged;
mod stamp;
mod temporary;
#[cfg(all(test, target_os = "linux"))]
mod tests;
mod write;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
    time::Duration,
};

use async_trait::async_trait;
use cap_std::{ambient_authority, fs::Dir};
use tokio::time::Instant;

pub use self::temporary::{Marker, is_temporary_name};
use self::{cursor::Cursor, write::BatchWriter};
use crate::{
    blocking,
    error::{Code, Error, Result},
    limits,
    local::durability::sync_files,
    progress::{Counter, Progress},
    sync::Mutex,
    workspace::{
        Access, Applied, BatchSize, CallState, DirectoryEntry, EntryStat, FileAttributes, FileChange, FileMetadata,
        FileStore, Operation, ReaderFactory, StoreCapabilities, StoreLock, StoreResult, StoredFile, Workspace,
        WorkspaceId, WorkspacePath, cancelled,
    },
};

/// A slow disk takes tens of milliseconds to sync each file.
const FIRST_WRITE_BATCH: usize = 256;
const READ_BATCH_BYTES: usize = limits::MIB;

/// One call's handle on a directory.
pub struct DiskStore {
    pub path: Arc<Path>,
    root: Dir,
    call: Arc<CallState>,
    write_batch: Mutex<BatchSize>,
    is_case_sensitive: OnceLock<bool>,
}

impl DiskStore {
    pub fn open(path: &Arc<Path>, call: Arc<CallState>, batch_duration: Duration) -> Result<Self> {
        Ok(Self {
            root: Dir::open_ambient_dir(path, ambient_authority())
                .map_err(|error| unusable_directory(Code::FileNotFound, path, &error))?,
            path: path.clone(),
            call,
            write_batch: Mutex::new(BatchSize::new(FIRST_WRITE_BATCH, batch_duration)),
            is_case_sensitive: OnceLock::new(),
        })
    }

    /// The directory without an editor.
    pub fn into_workspace(self: Arc<Self>, progress: Progress) -> Workspace {
        Workspace::new(WorkspaceId::Directory(self.path.clone()), self, progress)
    }

    /// What [`finish_page_write`](Self::finish_page_write) needs to know of a file before a page rewrites it.
    pub fn read_metadata(&self, path: &WorkspacePath) -> Option<FileMetadata> {
        let attributes =
            self.read_attributes(path).map(|attributes| Arc::new(FileAttributes { modified: None, ..attributes }));
        Some(FileMetadata { attributes, ..self.cursor().read_file(path).ok()?.metadata? })
    }

    /// A page neither keeps a file's metadata nor syncs it. Its write stands whether or not this succeeds.
    pub fn finish_page_write(&self, path: &WorkspacePath, metadata: &FileMetadata) {
        let mut cursor = self.cursor();
        if let Ok(StoredFile { content, metadata: Some(current) }) = cursor.read_file(path)
            && metadata.has_byte_order_mark
            && !current.has_byte_order_mark
        {
            let change =
                FileChange { metadata: Some(metadata.clone()), ..FileChange::new(path, content.clone(), content) };
            let _ = BatchWriter::new(self, &mut Applied::default())
                .apply(&[Operation::WriteFile(change)], &Counter::default());
        }
        let Ok((parent, name)) = cursor.open_parent(path) else { return };
        // Windows syncs only a writable handle.
        let Ok(file) = parent.open_with(name, read::create_open_options().read(true).write(cfg!(windows))) else {
            return;
        };
        let file = file.into_std();
        attributes::restore(&file, metadata);
        let directory = parent.open(".").map(cap_std::fs::File::into_std);
        let _ = sync_files(&[file].into_iter().chain(directory).collect::<Vec<_>>());
    }

    /// The handle would follow the root to wherever it has been moved.
    fn require_root_in_place(&self) -> Result<()> {
        let root = self.root.try_clone().and_then(|root| same_file::Handle::from_file(root.into_std_file()));
        match (root, same_file::Handle::from_path(&self.path)) {
            (Ok(root), Ok(current)) if root == current => Ok(()),
            _ => Err(unusable_directory(Code::FileNotFound, &self.path, &"it has been moved or deleted")),
        }
    }

    fn cursor(&self) -> Cursor<'_> {
        Cursor::new(&self.root)
    }

    /// Moves to a blocking thread, unless the call has been cancelled.
    async fn begin_io(&self) -> Result<Cursor<'_>> {
        blocking::offload().await;
        if self.call.should_continue() { Ok(self.cursor()) } else { Err(cancelled()) }
    }
}

#[async_trait]
impl FileStore for DiskStore {
    fn capabilities(&self) -> StoreCapabilities {
        StoreCapabilities {
            writes_any_content: true,
            has_modified_times: true,
            ignores_argument_case: true,
            rejects_control_characters: true,
            ..StoreCapabilities::default()
        }
    }

    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>> {
        let mut cursor = self.begin_io().await?;
        Ok(paths.iter().map(|path| cursor.stat(path)).collect())
    }

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        let mut cursor = self.begin_io().await?;
        Ok(paths.iter().map(|path| cursor.read_directory(path)).collect())
    }

    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        let mut cursor = self.begin_io().await?;
        let mut total_bytes = 0;
        let read_next = |path| {
            let read = (total_bytes < READ_BATCH_BYTES).then(|| cursor.read_file(path))?;
            total_bytes += read.as_ref().map_or(0, |file| file.content.byte_count()) + limits::KIB;
            Some(read)
        };
        Ok(paths.iter().map_while(read_next).collect())
    }

    async fn begin_parallel_reads(&self) -> Result<Option<ReaderFactory<'_>>> {
        self.begin_io().await?;
        Ok(Some(Box::new(|| Box::new(self.cursor()))))
    }

    fn get_batch_length(&self, operations: &[Operation]) -> usize {
        operations.len().min(self.write_batch.lock().item_count)
    }

    async fn apply(&self, operations: &[Operation], applied: &mut Applied, counter: &Counter) -> Result<()> {
        self.begin_io().await?;
        self.call.begin_write()?;
        let started_at = Instant::now();
        BatchWriter::new(self, applied).apply(operations, counter)?;
        self.write_batch.lock().update(operations.len(), started_at.elapsed());
        Ok(())
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        match access {
            Access::Read => Ok(()),
            Access::Create => names::require_outside_git(path).and_then(|()| names::require_valid_name(path)),
            Access::Overwrite | Access::Save | Access::Remove => names::require_outside_git(path),
        }
    }

    async fn check_access(&self, operations: &[Operation]) -> Result<()> {
        self.begin_io().await?.check_access(operations)
    }

    fn read_attributes(&self, path: &WorkspacePath) -> Option<FileAttributes> {
        self.cursor().read_attributes(path)
    }

    #[cfg(target_os = "macos")]
    fn is_evicted(&self, path: &WorkspacePath) -> bool {
        self.cursor().open_parent(path).is_ok_and(|(parent, name)| read::is_evicted(parent, name))
    }

    fn is_case_sensitive(&self) -> bool {
        *self.is_case_sensitive.get_or_init(|| names::detect_case_sensitivity(&self.root))
    }

    async fn lock(&self) -> Result<StoreLock> {
        self.begin_io().await?;
        Ok(Box::new(lock::lock_directory(&self.path, &self.call).await?))
    }
}

/// The canonical path of a `--folder` argument. A host's configuration has no shell to expand `~`.
pub fn resolve_directory(argument: &Path) -> Result<Arc<Path>> {
    let home = std::env::home_dir();
    let below_home = argument.strip_prefix("~").ok().zip(home.as_ref());
    let path: PathBuf = below_home.map_or_else(|| argument.to_owned(), |(rest, home)| home.join(rest));
    let is_home = |path: &Path| home.as_ref().is_some_and(|home| same_file::is_same_file(home, path).unwrap_or(false));
    let reason = match dunce::canonicalize(&path) {
        Ok(canonical) if !canonical.is_dir() => "it is a file".to_owned(),
        Ok(canonical) if canonical.to_str().is_none() => "its path is not UTF-8".to_owned(),
        // Some hosts start their servers in one of these, and not in the user's project.
        Ok(canonical) if path.is_relative() && (canonical.parent().is_none() || is_home(&canonical)) => {
            format!("it is relative, and resolves to {}, which is the home or a root directory", canonical.display())
        }
        Ok(canonical) => return Ok(canonical.into()),
        Err(error) => error.to_string(),
    };
    Err(unusable_directory(Code::InvalidArguments, argument, &reason))
}

fn unusable_directory(code: Code, path: &Path, reason: &dyn std::fmt::Display) -> Error {
    code.because(format!("The folder {} cannot be used: {reason}.", path.display()))
        .advise("Give --folder the absolute path of the directory that holds the markdown files.")
}

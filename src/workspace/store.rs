//! The interface to saved files.

use std::{
    fmt, slice,
    time::{Duration, SystemTime},
};

use async_trait::async_trait;

use super::{Applied, FileAttributes, FileContent, Operation, StoredFile, WorkspacePath};
use crate::{
    error::{Code, Error, Result},
    limits,
    progress::Counter,
};

/// Every method that takes several paths returns one [`StoreResult`] for each. The outer error means that the store
/// as a whole has failed.
#[async_trait]
pub trait FileStore: Send + Sync {
    fn capabilities(&self) -> StoreCapabilities;

    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>>;

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>>;

    /// Reads the first of `paths`, and as many more as make one batch.
    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>>;

    /// For a store that any thread can read. It returns on a thread that may block.
    async fn begin_parallel_reads(&self) -> Result<Option<ReaderFactory<'_>>> {
        Ok(None)
    }

    /// How many of the first `operations` one call of [`apply`](Self::apply) should get.
    fn get_batch_length(&self, operations: &[Operation]) -> usize;

    /// Applies each operation only if its files are in their `before` state. `applied` is updated on failure too.
    /// A store that can sync has made all of that durable when this returns.
    async fn apply(&self, operations: &[Operation], applied: &mut Applied, counter: &Counter) -> Result<()>;

    /// Fails if the store cannot give this `access` to exactly this path.
    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()>;

    /// Fails if the permissions of existing entries forbid any of `_operations`.
    async fn check_access(&self, _operations: &[Operation]) -> Result<()> {
        Ok(())
    }

    /// What a delete of `_path` would lose besides its content and mode.
    fn read_attributes(&self, _path: &WorkspacePath) -> Option<FileAttributes> {
        None
    }

    /// Whether a sync client has removed the file's data, so that reading it would download it.
    fn is_evicted(&self, _path: &WorkspacePath) -> bool {
        false
    }

    /// `read_directories` without the entries' kinds, for a store in which those cost extra.
    async fn list_paths(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<WorkspacePath>>>> {
        let to_paths = |entries: Vec<DirectoryEntry>| entries.into_iter().map(|entry| entry.path).collect();
        Ok(self.read_directories(paths).await?.into_iter().map(|listing| listing.map(to_paths)).collect())
    }

    /// All files below `_root`, if one request for them is faster than a request for each level.
    async fn list_files_recursively(&self, _root: &WorkspacePath) -> Result<Option<Vec<WorkspacePath>>> {
        Ok(None)
    }

    /// The name under which the store would create an entry that is requested as `name`.
    fn to_stored_name(&self, name: &str) -> String {
        name.to_owned()
    }

    /// Those of `_names` that no new entry may have, where only a request can tell.
    async fn find_forbidden_names(&self, _names: &[&str]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether paths that differ only in case are known to be different entries.
    fn is_case_sensitive(&self) -> bool {
        true
    }

    /// The intermediate path through which the store applies `_operation`, if it uses one.
    fn get_temporary_path(&self, _operation: &Operation) -> Option<WorkspacePath> {
        None
    }

    /// Whether there are signs that the user has pointed the store at another root since `_since_ms` (Unix time).
    fn may_have_switched_root(&self, _since_ms: u64) -> bool {
        false
    }

    /// Discards those signs, once the switch has been confirmed by other means.
    fn acknowledge_root_switch(&self) {}

    /// Waits until no other process writes to the store, and excludes them until the result is dropped.
    async fn lock(&self) -> Result<StoreLock> {
        Ok(Box::new(()))
    }

    async fn read_directory(&self, path: &WorkspacePath) -> Result<StoreResult<Vec<DirectoryEntry>>> {
        Ok(self.read_directories(slice::from_ref(path)).await?.swap_remove(0))
    }
}

/// One thread's reads.
pub trait BlockingReader {
    fn read_file(&mut self, path: &WorkspacePath) -> StoreResult<StoredFile>;

    /// `None` unless every later write is certain to change it.
    fn read_stamp(&mut self, path: &WorkspacePath) -> Option<FileStamp>;
}

/// The metadata that shows a file to be unchanged. The times are from the Unix epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileStamp {
    pub size: u64,
    pub inode: u64,
    pub modified: Duration,
    pub changed: Duration,
}

pub type ReaderFactory<'a> = Box<dyn Fn() -> Box<dyn BlockingReader + 'a> + Send + Sync + 'a>;
pub type StoreResult<T> = Result<T, StoreError>;
pub type StoreLock = Box<dyn Send + Sync>;

#[derive(Debug, Clone, Copy, Default)]
pub struct StoreCapabilities {
    /// It can write binary files, symlinks, modes, and texts over [`limits::TEXT_BYTES`].
    pub writes_any_content: bool,
    /// [`FileStore::stat`] gives the time at which a file was last modified.
    pub has_modified_times: bool,
    /// Listings may omit entries. Moving a directory is a copy and a delete, which would destroy those.
    pub has_unlisted_entries: bool,
    /// It moves a directory one file at a time, and can remove a directory on the condition that it is empty.
    pub moves_only_files: bool,
    /// A successful read proves that the path is spelled as it is stored.
    pub has_exact_names: bool,
    /// The editor sees its moves and deletes, so the open file follows them.
    pub notifies_editor: bool,
    /// A path argument may differ in case from the entry that it names.
    pub ignores_argument_case: bool,
    /// Its files are shown in an editor that treats a control character as a sign of a binary file.
    pub rejects_control_characters: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Create,
    Overwrite,
    /// The editor writes the file that it has open.
    Save,
    Remove,
}

#[derive(Debug, Clone)]
pub struct DirectoryEntry {
    pub path: WorkspacePath,
    pub kind: EntryKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    /// A regular file, a symlink or a special file.
    File,
    Directory,
    /// It is listed, but the store cannot address it by that name.
    Unaddressable,
}

#[derive(Debug, Clone, Copy)]
pub struct EntryStat {
    pub kind: EntryKind,
    /// Unix permission bits.
    pub mode: Option<u32>,
    pub modified: Option<SystemTime>,
}

/// Why one path could not be read. Only `NotFound` says that it does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum StoreError {
    NotFound,
    NotADirectory,
    /// A directory, a device, a socket or a pipe.
    NotAFile,
    NotText,
    Symlink,
    TooLarge,
    PermissionDenied,
    UnaddressableName,
    /// See [`FileStore::is_evicted`].
    Evicted,
    /// A failure of unknown kind, which may be transient.
    Other(String),
}

impl StoreError {
    /// The error of a call that cannot go on without reading `path`.
    pub fn into_error(self, path: &WorkspacePath) -> Error {
        let (code, advice) = match self {
            Self::NotFound => (Code::FileNotFound, "Check the path."),
            Self::NotADirectory | Self::NotAFile => (Code::InvalidPath, "Choose another path."),
            Self::Symlink => (Code::InvalidPath, "Name the file itself, if it is in the workspace."),
            Self::UnaddressableName => (Code::InvalidPath, "Ask the user to rename it."),
            Self::NotText => (Code::ActionFailed, "If it is text, ask the user to convert it to UTF-8."),
            Self::TooLarge => (Code::LimitExceeded, "Ask the user to split it."),
            Self::PermissionDenied => (Code::ActionFailed, "Ask the user to change its permissions."),
            Self::Evicted => (Code::ActionFailed, "Name it by its path, which downloads it."),
            Self::Other(_) => (Code::ActionFailed, "Try again."),
        };
        let name = if path.is_root() { "the workspace root".to_owned() } else { format!("{path:?}") };
        code.because(format!("Cannot read {name}: {self}.")).advise(advice)
    }

    /// Why `content` is not a text.
    pub fn for_non_text(content: &FileContent) -> Self {
        match content {
            FileContent::Missing => Self::NotFound,
            FileContent::Symlink(_) => Self::Symlink,
            _ => Self::NotText,
        }
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::NotFound => "it does not exist",
            Self::NotADirectory => "it is not a directory",
            Self::NotAFile => "it is not a regular file",
            Self::NotText => "it is binary, or its encoding is not UTF-8 but, for example, UTF-16 or Windows-1252",
            Self::Symlink => "it is a symlink, and none is followed",
            Self::TooLarge => return write!(formatter, "it is larger than {} MiB", limits::FILE_BYTES / limits::MIB),
            Self::PermissionDenied => "permission is denied",
            Self::UnaddressableName => "its name is not UTF-8, or has a space at either end that the tab trims",
            Self::Evicted => "it is stored only in the cloud",
            Self::Other(message) => message.trim_end_matches('.'),
        })
    }
}

/// The error for an operation whose destination has appeared since it was planned.
pub fn already_exists(path: &WorkspacePath) -> Error {
    Code::AlreadyExists.because(format!("{path:?} was created meanwhile. Choose another destination."))
}

/// The error for an operation whose file was not in its `before` state.
pub fn file_changed(path: &WorkspacePath) -> Error {
    Code::FileChanged
        .because(format!("{path:?} was changed by another program during the write."))
        .call("read_file", "see its version")
}

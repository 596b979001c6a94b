//! Brings files and directories to stable storage.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use crate::sync::Mutex;

/// The most files that a caller should hold open for one [`sync_files`].
pub const MAX_BATCH_FILES: usize = 128;
/// A journaling file system serves all syncs that wait at the same time with one commit.
const MAX_SYNC_THREADS: usize = 16;
const DEFERRED_SYNC_DELAY: Duration = Duration::from_millis(250);

static DEFERRED_PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// Syncs `files` concurrently. They are on one device, and may include directories.
pub fn sync_files(files: &[File]) -> io::Result<()> {
    let Some((last, others)) = files.split_last() else { return Ok(()) };
    thread::scope(|scope| {
        let chunks = others.chunks(others.len().div_ceil(MAX_SYNC_THREADS).max(1));
        let threads: Vec<_> = chunks.map(|chunk| scope.spawn(|| chunk.iter().try_for_each(flush_to_device))).collect();
        flush_to_device(last)?;
        threads
            .into_iter()
            .try_for_each(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })?;
    // On macOS only this call empties the drive's cache, and it does so for all files.
    if cfg!(target_os = "macos") { allow_unsupported(last.sync_all()) } else { Ok(()) }
}

/// Makes the entries of `directory` durable. Windows has no such call, so renames there are written through.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { sync_files(&[File::open(directory)?]) }
}

/// Syncs the file at `path`, and its directory, within [`DEFERRED_SYNC_DELAY`] and on another thread.
pub fn sync_later(path: &Path) {
    let mut paths = DEFERRED_PATHS.lock();
    if paths.is_empty() {
        thread::spawn(|| {
            thread::sleep(DEFERRED_SYNC_DELAY);
            sync_deferred();
        });
    }
    paths.insert(path.to_owned());
}

fn sync_deferred() {
    let paths = std::mem::take(&mut *DEFERRED_PATHS.lock());
    // No caller is waiting for the outcome, and a file may have been removed since.
    for path in &paths {
        let _ = File::options().write(true).open(path).and_then(|file| flush_to_device(&file));
    }
    for directory in paths.iter().filter_map(|path| path.parent()).collect::<BTreeSet<_>>() {
        let _ = sync_directory(directory);
    }
}

/// Runs `operation`. On Windows it is retried for up to two seconds while a scanner or an indexer holds its file.
pub fn retry_while_in_use<T>(mut operation: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    // ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION, ERROR_LOCK_VIOLATION and ERROR_UNABLE_TO_REMOVE_REPLACED.
    let is_in_use = |error: &io::Error| cfg!(windows) && matches!(error.raw_os_error(), Some(5 | 32 | 33 | 1175));
    for delay_ms in (0..11).map(|attempt| 1 << attempt) {
        match operation() {
            Err(error) if is_in_use(&error) => thread::sleep(Duration::from_millis(delay_ms)),
            outcome => return outcome,
        }
    }
    operation()
}

fn flush_to_device(file: &File) -> io::Result<()> {
    #[cfg(unix)]
    return allow_unsupported(rustix::io::retry_on_intr(|| rustix::fs::fsync(file)).map_err(io::Error::from));
    #[cfg(windows)]
    allow_unsupported(file.sync_all())
}

/// Some network and FUSE file systems cannot sync.
fn allow_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if is_unsupported(&error) { Ok(()) } else { Err(error) })
}

/// Whether the file system or the kernel lacks the call, or one of its flags.
pub fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    if error.raw_os_error() == Some(rustix::io::Errno::NOTSUP.raw_os_error()) {
        return true;
    }
    matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput)
}

//! Excludes the writes of other processes, since terminal commands and bridges with different options each write by
//! themselves. A writer locks its directory exclusively and every ancestor shared, which also covers nested workspaces.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    time::Duration,
};

use crate::{
    error::Result,
    local::registry::{create_private_subdirectory, get_lock_directory},
    workspace::{CallState, WorkspaceId, cancelled},
};

const RETRY_INTERVAL: Duration = Duration::from_millis(1);

/// The locks are released when the files are closed, however the process ends.
pub async fn lock_directory(directory: &Path, call: &CallState) -> Result<Vec<File>> {
    let mut locked = Vec::new();
    // Outermost first, so that two writers cannot deadlock.
    for path in directory.ancestors().collect::<Vec<_>>().into_iter().rev() {
        let is_exclusive = path == directory;
        let lock = match wait_for_lock(File::open(path), is_exclusive, call).await? {
            None => wait_for_lock(open_lock_file(path), is_exclusive, call).await?,
            lock => lock,
        };
        // Where neither works, each write's own check of what it displaces remains.
        locked.extend(lock);
    }
    Ok(locked)
}

/// `None` if `file` cannot be locked at all.
async fn wait_for_lock(file: io::Result<File>, is_exclusive: bool, call: &CallState) -> Result<Option<File>> {
    let Ok(file) = file else { return Ok(None) };
    loop {
        match if is_exclusive { file.try_lock() } else { file.try_lock_shared() } {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(_)) => return Ok(None),
            Err(TryLockError::WouldBlock) if call.is_cancelled() => return Err(cancelled()),
            Err(TryLockError::WouldBlock) => tokio::time::sleep(RETRY_INTERVAL).await,
        }
    }
}

/// It stands for a directory that cannot be locked itself, as none can on Windows.
fn open_lock_file(directory: &Path) -> io::Result<File> {
    let locks = get_lock_directory();
    create_private_subdirectory(&locks)?;
    let path = locks.join(WorkspaceId::directory_session_id(directory));
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

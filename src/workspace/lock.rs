//! Keeps reads apart from a write's operations within one process.

use std::sync::Arc;

use tokio::sync::{OwnedRwLockReadGuard, RwLock, RwLockWriteGuard};

use crate::sync::Mutex;

/// One call's handle on the readers-writer locks of its workspace.
#[derive(Default)]
pub struct WorkspaceLock {
    /// That of the files, and then that of an editor which other workspaces can reach too. They are fair, and every
    /// call takes them in this order.
    locks: Vec<Arc<RwLock<()>>>,
    read_guards: Mutex<Vec<OwnedRwLockReadGuard<()>>>,
}

impl WorkspaceLock {
    pub fn new(locks: Vec<Arc<RwLock<()>>>) -> Self {
        Self { locks, read_guards: Mutex::default() }
    }

    /// Excludes writes until [`unlock_read`](Self::unlock_read), or until this handle is dropped.
    pub async fn lock_read(&self) {
        for lock in &self.locks {
            let guard = lock.clone().read_owned().await;
            self.read_guards.lock().push(guard);
        }
    }

    pub fn unlock_read(&self) {
        self.read_guards.lock().clear();
    }

    /// Runs `work` unless a write may be in progress.
    pub fn run_unless_writing(&self, work: impl FnOnce()) {
        let guards: Result<Vec<_>, _> = self.locks.iter().map(|lock| lock.try_read()).collect();
        if guards.is_ok() || !self.read_guards.lock().is_empty() {
            work();
        }
    }

    /// `None` while another call holds a lock.
    pub fn try_lock_write(&self) -> Option<Vec<RwLockWriteGuard<'_, ()>>> {
        self.locks.iter().map(|lock| lock.try_write().ok()).collect()
    }

    pub async fn lock_write(&self) -> Vec<RwLockWriteGuard<'_, ()>> {
        let mut guards = Vec::new();
        for lock in &self.locks {
            guards.push(lock.write().await);
        }
        guards
    }
}

//! A [`FileStore`] on a page's file actions.

mod read;
mod write;

use std::{collections::HashMap, sync::Arc};

use async_trait::async_trait;

pub use self::write::{create_actions, get_batch_length};
use super::{
    client::TabClient,
    contract::{Action, ActionFailure},
};
use crate::{
    error::{Result, refuse},
    progress::{Counter, Progress},
    sync::Mutex,
    workspace::{
        Access, Applied, BatchSize, DirectoryEntry, EntryStat, FileStore, Operation, StorageMode, StoreCapabilities,
        StoreError, StoreResult, StoredFile, Workspace, WorkspaceId, WorkspacePath,
    },
};

/// Chromium writes a native file through a swap file whose name is seven bytes longer.
const MAX_NATIVE_NAME_BYTES: usize = 255 - 7;
/// Few enough that a page which takes a second for each write still answers in time.
const FIRST_WRITE_BATCH: usize = 8;

/// One call's handle on a tab's storage.
#[derive(Clone)]
pub struct BrowserStore {
    client: TabClient,
    origin: Arc<str>,
    /// As it was when the call began.
    storage_mode: StorageMode,
    state: Arc<Mutex<StoreState>>,
}

struct StoreState {
    read_batch: BatchSize,
    write_batch: BatchSize,
    /// The root's entries when the call first listed them.
    root_entries: Option<Vec<WorkspacePath>>,
}

impl BrowserStore {
    pub fn new(client: TabClient) -> Self {
        let snapshot = client.snapshot();
        let write_batch = BatchSize::new(FIRST_WRITE_BATCH, client.hub.timeouts.batch);
        let state = StoreState {
            read_batch: read::get_first_batch_size(&client, snapshot.capacity.lane_count),
            write_batch,
            root_entries: None,
        };
        Self {
            client,
            origin: snapshot.origin,
            storage_mode: snapshot.view.storage_mode,
            state: Arc::new(Mutex::new(state)),
        }
    }

    /// These files without an editor.
    pub fn to_workspace(&self) -> Workspace {
        let id = WorkspaceId::Origin { origin: self.origin.clone(), storage_mode: self.storage_mode };
        Workspace::new(id, Arc::new(self.clone()), Progress::default())
    }

    fn is_native(&self) -> bool {
        self.storage_mode == StorageMode::NativeFolder
    }
}

/// For a path in a native folder.
pub fn check_name_length(path: &WorkspacePath, access: Access) -> Result<()> {
    if !matches!(access, Access::Read | Access::Remove) && path.name().len() > MAX_NATIVE_NAME_BYTES {
        refuse!(
            InvalidPath,
            "In a native folder the browser writes names of up to {MAX_NATIVE_NAME_BYTES} bytes. Choose a shorter one."
        );
    }
    Ok(())
}

#[async_trait]
impl FileStore for BrowserStore {
    fn capabilities(&self) -> StoreCapabilities {
        StoreCapabilities {
            writes_any_content: false,
            has_unlisted_entries: self.is_native(),
            notifies_editor: true,
            ignores_argument_case: self.is_native(),
            rejects_control_characters: self.client.capabilities().rejects_control_characters,
            ..StoreCapabilities::default()
        }
    }

    /// No action tests for an entry, so this lists the parent directories.
    async fn stat(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<EntryStat>>> {
        let mut parents: Vec<WorkspacePath> = paths.iter().map(WorkspacePath::parent).collect();
        parents.sort_unstable();
        parents.dedup();
        let index_kinds = |entries: Vec<DirectoryEntry>| {
            entries.into_iter().map(|entry| (entry.path, entry.kind)).collect::<HashMap<_, _>>()
        };
        let listings = self.read_directories(&parents).await?.into_iter().map(|listing| listing.map(index_kinds));
        let listings: HashMap<_, _> = parents.iter().zip(listings).collect();
        let stat = |path: &WorkspacePath| {
            let kinds = listings[&path.parent()].as_ref().map_err(Clone::clone)?;
            Ok(EntryStat { kind: *kinds.get(path).ok_or(StoreError::NotFound)?, mode: None, modified: None })
        };
        Ok(paths.iter().map(stat).collect())
    }

    async fn read_directories(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        self.list_with_kinds(paths).await
    }

    async fn read_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        self.read_batch(paths).await
    }

    fn get_batch_length(&self, operations: &[Operation]) -> usize {
        get_batch_length(operations, self.state.lock().write_batch.item_count)
    }

    async fn apply(&self, operations: &[Operation], applied: &mut Applied, counter: &Counter) -> Result<()> {
        self.apply_batch(operations, applied).await?;
        counter.add(operations.len());
        Ok(())
    }

    fn check_path(&self, path: &WorkspacePath, access: Access) -> Result<()> {
        if self.is_native() {
            check_name_length(path, access)?;
        }
        self.client.protocol.check_path(path, access)
    }

    async fn list_paths(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<Vec<WorkspacePath>>>> {
        self.list(paths, true, None).await
    }

    async fn list_files_recursively(&self, root: &WorkspacePath) -> Result<Option<Vec<WorkspacePath>>> {
        // A native folder may hold a `node_modules` that would take the tab minutes.
        if self.is_native() { Ok(None) } else { self.list_tree(root).await }
    }

    fn to_stored_name(&self, name: &str) -> String {
        self.client.protocol.to_stored_name(name)
    }

    /// Reading below a name at the root shows whether the browser allows that name anywhere.
    async fn find_forbidden_names(&self, names: &[&str]) -> Result<Vec<String>> {
        let names = if self.is_native() { names } else { &[] };
        let answers = self
            .client
            .read_all(names.iter().map(|name| Action::read(&format!("{name}/.underwritten-probe"))).collect())
            .await?;
        let forbidden = names
            .iter()
            .zip(answers)
            .filter(|(_, answer)| answer.as_ref().is_err_and(ActionFailure::is_forbidden_name));
        Ok(forbidden.map(|(name, _)| (*name).to_owned()).collect())
    }

    fn is_case_sensitive(&self) -> bool {
        !self.is_native()
    }

    fn get_temporary_path(&self, operation: &Operation) -> Option<WorkspacePath> {
        self.client.protocol.get_temporary_path(operation)
    }

    fn may_have_switched_root(&self, since_ms: u64) -> bool {
        let snapshot = self.client.snapshot();
        snapshot.view.storage_mode != self.storage_mode
            || snapshot.history.file_closed_at.is_some_and(|time| time >= since_ms)
    }

    fn acknowledge_root_switch(&self) {
        self.client.hub.query(|tabs, _| tabs.clear_file_closed(&self.client.session_id));
    }
}

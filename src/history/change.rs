//! A change is all that one call did: its operations, its agent and its workspace.

use std::{
    collections::HashSet,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::SystemTime,
};

use serde::{Deserialize, Serialize};

use super::{Fingerprint, HunkSet, UndoScope, journal::RecordLocation};
use crate::{
    local::secret::random_id,
    workspace::{Operation, Revision, StorageMode, WorkspaceId, WorkspacePath},
};

#[derive(Debug, Clone, Default)]
pub struct Change {
    pub summary: Summary,
    pub workspace: ChangeWorkspace,
    /// As they took effect.
    pub done: Vec<Operation>,
    /// Begun, with no outcome yet.
    pub pending: Vec<Operation>,
    /// Planned, and certainly not begun.
    pub remaining: Vec<Operation>,
    /// The destination of a move. A retry would otherwise take the partial result for a directory to move into.
    pub destination: Option<WorkspacePath>,
    /// The first of the links that it broke.
    pub broken_links: Vec<LinkProblem>,
    pub(super) location: RecordLocation,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LinkProblem {
    pub path: String,
    pub line: usize,
    pub link: String,
    pub reason: String,
}

/// The part of a change that can be read without its texts.
#[derive(Deserialize)]
pub struct ChangeHeader {
    pub(super) version: u32,
    pub summary: Summary,
    pub workspace: ChangeWorkspace,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub id: String,
    /// Since the Unix epoch.
    pub microseconds: u64,
    pub agent_id: String,
    pub agent_name: String,
    pub tool: String,
    /// A hash that is equal for a retry of the call.
    #[serde(rename = "call")]
    pub retry_key: Option<Revision>,
    pub state: ChangeState,
    /// The paths of the operations that are done, pending and remaining.
    pub files: Vec<WorkspacePath>,
    pub pending_files: Vec<WorkspacePath>,
    pub remaining_files: Vec<WorkspacePath>,
    pub undoes: Option<String>,
    #[serde(default, skip_serializing_if = "UndoScope::is_default")]
    pub undo_scope: UndoScope,
    pub undone_by: Option<String>,
    /// The exceptions: hunks that are undone although `undone_by` is not set, or in effect although it is.
    #[serde(default, skip_serializing_if = "HunkSet::is_empty")]
    pub toggled_hunks: HunkSet,
    /// An undo has found nothing in it to revert, so the next one goes further back.
    #[serde(rename = "isPassedOver")]
    pub is_skipped: bool,
    /// The retry that did the rest.
    pub finished_by: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeState {
    #[default]
    Done,
    Partial,
    /// It is running, or was interrupted and its files have not been inspected since.
    Unfinished,
    /// Nothing was written. It is a backup of a file that the editor's autosave may rewrite.
    Kept,
}

/// Where a change was made.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChangeWorkspace {
    origin: Arc<str>,
    storage_mode: StorageMode,
    /// The editor's session, or empty if there was none.
    pub session_id: String,
    #[serde(rename = "landmarks")]
    pub fingerprint: Fingerprint,
    #[serde(rename = "folder", skip_serializing_if = "Option::is_none")]
    directory: Option<Arc<Path>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    storage_id: Option<Arc<str>>,
}

impl ChangeWorkspace {
    pub fn new(id: &WorkspaceId, session_id: Option<&str>, fingerprint: Fingerprint) -> Self {
        Self {
            origin: id.origin().cloned().unwrap_or_default(),
            storage_id: if let WorkspaceId::Storage { id, .. } = id { Some(id.clone()) } else { None },
            storage_mode: id.storage_mode(),
            session_id: session_id.unwrap_or_default().to_owned(),
            fingerprint,
            directory: id.directory().cloned(),
        }
    }

    pub fn id(&self) -> WorkspaceId {
        match &self.directory {
            Some(directory) => WorkspaceId::Directory(directory.clone()),
            None => WorkspaceId::for_page(self.origin.clone(), self.storage_mode, self.storage_id.clone()),
        }
    }
}

impl Change {
    pub fn new(summary: Summary, workspace: ChangeWorkspace) -> Self {
        Self { summary: Summary { microseconds: allocate_timestamp(), ..summary }, workspace, ..Self::default() }
    }

    /// Sets the operations, and the summary's paths and state.
    pub fn set_operations(&mut self, done: Vec<Operation>, pending: Vec<Operation>, remaining: Vec<Operation>) {
        self.summary.files = list_paths(&done);
        self.summary.pending_files = list_paths(&pending);
        self.summary.remaining_files = list_paths(&remaining);
        self.summary.state = if !pending.is_empty() {
            ChangeState::Unfinished
        } else if remaining.iter().all(Operation::is_no_op) {
            ChangeState::Done
        } else {
            ChangeState::Partial
        };
        (self.done, self.pending, self.remaining) = (done, pending, remaining);
    }

    /// The operations that have, or may have, taken effect.
    pub fn attempted(&self) -> impl Iterator<Item = &Operation> {
        self.done.iter().chain(&self.pending)
    }

    pub(super) fn list_operations(&self) -> impl Iterator<Item = &Operation> {
        self.attempted().chain(&self.remaining)
    }

    pub fn has_effect(&self) -> bool {
        !self.attempted().all(Operation::is_no_op)
    }

    /// When it began, in Unix milliseconds.
    pub fn started_ms(&self) -> u64 {
        self.summary.microseconds / 1000
    }

    pub(super) fn to_header(&self) -> ChangeHeader {
        ChangeHeader {
            version: super::format::VERSION,
            summary: self.summary.clone(),
            workspace: self.workspace.clone(),
        }
    }

    /// Its size in memory.
    pub(super) fn estimate_bytes(&self) -> usize {
        let estimate = |operation: &Operation| size_of::<Operation>() + operation.content_sizes().iter().sum::<usize>();
        size_of::<Self>() + self.list_operations().map(estimate).sum::<usize>()
    }
}

/// Random, so that processes need no coordination.
pub fn generate_id() -> String {
    random_id().replace('-', "")[..12].to_owned()
}

pub fn now_microseconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| u64::try_from(time.as_micros()).unwrap_or(u64::MAX))
}

/// Strictly increasing, so that changes made together have an order.
fn allocate_timestamp() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_max(now_microseconds(), Relaxed);
    NEXT.fetch_add(1, Relaxed)
}

/// Each path once. A directory is left out if a path inside it is listed.
fn list_paths(operations: &[Operation]) -> Vec<WorkspacePath> {
    let paths: Vec<&WorkspacePath> =
        operations.iter().filter(|operation| !operation.is_no_op()).flat_map(Operation::paths).collect();
    let mut excluded: HashSet<WorkspacePath> = paths.iter().flat_map(|path| path.ancestors()).collect();
    paths.into_iter().filter(|&path| excluded.insert(path.clone())).cloned().collect()
}

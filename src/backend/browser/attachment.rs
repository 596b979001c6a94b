//! Attaches a tab's editor to a directory on the disk. A page cannot name the directory that it shows, so it proves
//! that by listing a [`Marker`]. A proof is cached, so that reads write nothing to the directory.

use std::{collections::BTreeSet, path::Path, sync::Arc, time::Duration};

use tokio::time::{Instant, sleep, timeout};

use super::{
    TabHandle,
    client::{DELIVERY_TIMEOUT, TabClient, decode_paths},
    contract::{Action, Capability},
    handle_store::HandleStore,
    sessions::{Precondition, Scheduling, Snapshot},
};
use crate::{
    backend::disk::{DiskStore, Marker, is_temporary_name},
    blocking,
    cache::BoundedCache,
    error::{Code, Error, Result},
    limits,
    sync::Mutex,
    workspace::{FileStore, StorageMode, WorkspacePath},
};

/// How long a tab is left alone after a proof has timed out.
const RETRY_DELAY_AFTER_TIMEOUT: Duration = Duration::from_secs(30);

/// How much evidence a call needs that a cached proof still holds. The user cannot switch to another directory and
/// have a file open there without a change of the open file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verification {
    /// After a change of the open file, compare the root's entries.
    Read,
    /// Also compare them while no file is open, since the result selects one of several directories.
    SelectingRead,
    /// After a change of the open file, prove again.
    Write,
    Always,
}

/// A directory that the tab has proved to show.
#[derive(Clone)]
pub struct Attachment {
    pub directory: Arc<DiskStore>,
}

pub struct ProofCache(Mutex<BoundedCache<ProofKey, Proof>>);

#[derive(Clone, PartialEq, Eq, Hash)]
struct ProofKey {
    session_id: String,
    workspace_id: Option<Arc<str>>,
    directory: Arc<Path>,
}

#[derive(Clone)]
struct Proof {
    is_shown: bool,
    /// The tab's `load_count` when it listed the marker, and when its root was last compared.
    proven_load_count: u64,
    compared_load_count: u64,
    file_closed_at: Option<u64>,
    /// While no file is open, a page can switch to another directory without any sign.
    first_open_count: u64,
    root_names: BTreeSet<String>,
    /// Set if the tab could not answer. Until then, a call that can do without the tab does not ask again.
    retry_at: Option<Instant>,
}

impl Verification {
    /// Whether the call only looks for an editor, which it can do without.
    fn is_optional(self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }
}

impl ProofKey {
    fn new(client: &TabClient, directory: &DiskStore) -> Self {
        Self {
            session_id: client.session_id.clone(),
            workspace_id: client.page.workspace_id.clone(),
            directory: directory.path.clone(),
        }
    }
}

impl ProofCache {
    pub fn new() -> Self {
        Self(Mutex::new(BoundedCache::with_max_entries(4 * limits::TABS)))
    }

    fn get(&self, client: &TabClient, directory: &DiskStore) -> Option<Proof> {
        self.0.lock().peek(&ProofKey::new(client, directory)).cloned()
    }

    fn insert(&self, client: &TabClient, directory: &DiskStore, proof: Proof) {
        self.0.lock().insert(ProofKey::new(client, directory), proof, 0);
    }
}

impl Proof {
    fn new(is_shown: bool, snapshot: &Snapshot, root_names: BTreeSet<String>) -> Self {
        Self {
            is_shown,
            proven_load_count: snapshot.history.load_count,
            compared_load_count: snapshot.history.load_count,
            file_closed_at: snapshot.history.file_closed_at,
            first_open_count: snapshot.history.first_open_count,
            root_names,
            retry_at: None,
        }
    }
}

/// The one of `directories` that the tab shows.
pub async fn find_shown_directory(
    tab: &TabHandle,
    directories: &[Arc<DiskStore>],
    verification: Verification,
) -> Result<Option<Arc<DiskStore>>> {
    if tab.client.snapshot().view.storage_mode != StorageMode::NativeFolder {
        return Ok(None);
    }
    // The directory that it showed last goes first, so that the others are seldom touched.
    let mut directories = directories.to_vec();
    directories
        .sort_by_key(|directory| !tab.backend.proofs.get(&tab.client, directory).is_some_and(|proof| proof.is_shown));
    for directory in directories {
        let outcome = timeout(tab.client.hub.timeouts.attach, is_shown(tab, &directory, verification))
            .await
            .unwrap_or_else(|_| Err(proof_timed_out(tab.client.hub.timeouts.attach)));
        match (outcome, tab.backend.proofs.get(&tab.client, &directory)) {
            (Ok(true), _) => return Ok(Some(directory)),
            (Ok(false), _) => {}
            // A busy tab must not lose its directory, which would hide its unsaved text.
            (Err(error), Some(proof)) if proof.is_shown && tab.client.snapshot().is_live => return Err(error),
            (Err(error), _) => {
                let delay = if error.code == Code::ActionTimeout { RETRY_DELAY_AFTER_TIMEOUT } else { Duration::ZERO };
                let proof = Proof::new(false, &tab.client.snapshot(), BTreeSet::new());
                tab.backend.proofs.insert(
                    &tab.client,
                    &directory,
                    Proof { retry_at: Some(Instant::now() + delay), ..proof },
                );
                return if verification.is_optional() { Ok(None) } else { Err(error) };
            }
        }
    }
    Ok(None)
}

async fn is_shown(tab: &TabHandle, directory: &DiskStore, verification: Verification) -> Result<bool> {
    let snapshot = tab.client.snapshot();
    // A page that names its directory cannot switch to another unnoticed.
    let is_named = tab.client.page.has(Capability::Storage);
    let is_current = |proof: &Proof| {
        is_named
            || (proof.file_closed_at == snapshot.history.file_closed_at
                && proof.first_open_count == snapshot.history.first_open_count)
    };
    let Some(proof) = tab.backend.proofs.get(&tab.client, directory).filter(is_current) else {
        return prove(tab, directory).await;
    };
    match verification {
        _ if proof.retry_at.is_some_and(|time| Instant::now() < time && verification.is_optional()) => Ok(false),
        // No marker is written until the tab can list again.
        _ if proof.retry_at.is_some() => {
            list_with_root(&tab.client, None).await?;
            prove(tab, directory).await
        }
        _ if is_named && (proof.is_shown || verification != Verification::Always) => Ok(proof.is_shown),
        Verification::Write if proof.proven_load_count == snapshot.history.load_count => Ok(proof.is_shown),
        Verification::Write | Verification::Always => prove(tab, directory).await,
        Verification::Read if proof.compared_load_count == snapshot.history.load_count => Ok(proof.is_shown),
        Verification::SelectingRead
            if proof.compared_load_count == snapshot.history.load_count && snapshot.view.file_path.is_some() =>
        {
            Ok(proof.is_shown)
        }
        Verification::Read | Verification::SelectingRead => {
            let (_, root_names) = list_with_root(&tab.client, None).await?;
            if root_names != proof.root_names && !(proof.is_shown && root_names == list_disk_root(directory).await?) {
                return prove(tab, directory).await;
            }
            tab.backend.proofs.insert(
                &tab.client,
                directory,
                Proof { compared_load_count: snapshot.history.load_count, root_names, ..proof },
            );
            Ok(proof.is_shown)
        }
    }
}

/// A read-only directory can hold no marker, so no tab attaches to it.
async fn prove(tab: &TabHandle, directory: &DiskStore) -> Result<bool> {
    blocking::offload().await;
    let marker = Marker::create(directory).ok();
    let (is_shown, root_names) = list_with_root(&tab.client, marker.as_ref()).await?;
    tab.backend.proofs.insert(&tab.client, directory, Proof::new(is_shown, &tab.client.snapshot(), root_names));
    Ok(is_shown)
}

/// Whether the tab lists the marker's secret, and the names at its root.
async fn list_with_root(client: &TabClient, marker: Option<&Marker<'_>>) -> Result<(bool, BTreeSet<String>)> {
    if client.page.has(Capability::Storage) {
        let path = WorkspacePath::normalize(marker.map_or("", |marker| &marker.secret_path));
        let stats = HandleStore::new(client.clone()).stat(&[path]).await?;
        return Ok((marker.is_some() && stats[0].is_ok(), BTreeSet::new()));
    }
    let paths = [""].into_iter().chain(marker.map(|marker| &*marker.name));
    let answers = client.read_all(paths.map(|path| Action::list(path, false, true)).collect()).await?;
    if let Some(error) = answers[0].as_ref().err().and_then(|failure| client.find_storage_failure(failure)) {
        return Err(error);
    }
    let root_names = decode_paths(&answers[0]).into_iter().flatten().filter(|name| !is_temporary_name(name));
    let has_secret = marker
        .is_some_and(|marker| decode_paths(&answers[1]).is_some_and(|paths| paths.contains(&&*marker.secret_path)));
    Ok((has_secret, root_names.map(str::to_owned).collect()))
}

async fn list_disk_root(directory: &DiskStore) -> Result<BTreeSet<String>> {
    let entries = directory.read_directory(&WorkspacePath::root()).await?.unwrap_or_default();
    Ok(entries.iter().map(|entry| entry.path.to_string()).collect())
}

fn proof_timed_out(duration: Duration) -> Error {
    Code::ActionTimeout
        .because(format!("The tab did not list its folder in {duration:?}. Nothing was changed."))
        .advise("It may be frozen, or asking for access to its folder: ask the user to focus the tab.")
}

impl Attachment {
    /// Fails unless the tab still shows the directory. This precedes every write that involves its editor.
    pub async fn require_shown(&self, tab: &TabHandle) -> Result<()> {
        let has_open_file = tab.client.snapshot().view.file_path.is_some();
        if is_shown(tab, &self.directory, if has_open_file { Verification::Write } else { Verification::Always })
            .await?
        {
            return Ok(());
        }
        Err(Code::DocumentChanged
            .because(format!("The tab no longer shows {}, so nothing was written.", self.directory.path.display()))
            .call("get_workspace_status", "see the workspace as it now is"))
    }

    /// Extends the proof over the changes of the open file that the bridge itself has just made.
    pub fn renew_proof(&self, tab: &TabHandle) {
        let snapshot = tab.client.snapshot();
        if let Some(proof) = tab.backend.proofs.get(&tab.client, &self.directory) {
            let renewed = Proof {
                proven_load_count: snapshot.history.load_count,
                compared_load_count: snapshot.history.load_count,
                first_open_count: snapshot.history.first_open_count,
                ..proof
            };
            tab.backend.proofs.insert(&tab.client, &self.directory, renewed);
        }
    }

    /// No action refreshes a page's file tree, but a page lists it again after a delete. That listing is slow, so this
    /// waits only until the marker has gone.
    pub async fn refresh_tree(&self, tab: &TabHandle) {
        let Ok(marker) = Marker::create(&self.directory) else { return };
        let client = TabClient { calls: Vec::new(), ..tab.client.clone() };
        let actions = vec![Action::delete(&marker.name)];
        let request =
            tokio::spawn(async move { client.send(actions, Precondition::None, Scheduling::Background).await });
        let deadline = Instant::now() + DELIVERY_TIMEOUT;
        while marker.exists() && !request.is_finished() && Instant::now() < deadline {
            sleep(Duration::from_millis(1)).await;
        }
    }
}

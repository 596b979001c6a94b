//! Lists and reads through a tab. A tab answers a batch only when it has run all of it, so a batch that is too long
//! looks like a frozen tab.

use std::collections::HashSet;

use futures_util::future::{try_join, try_join_all};
use tokio::time::Instant;

use super::BrowserStore;
use crate::{
    backend::{
        browser::{
            client::{TabClient, decode_paths, decode_text},
            contract::{Action, Answer},
            failure::malformed_answer,
            sessions::Scheduling,
        },
        disk::is_temporary_name,
    },
    error::{Code, Result},
    limits,
    workspace::{
        Access, BatchSize, DirectoryEntry, EntryKind, FileContent, StoreError, StoreResult, StoredFile, WorkspacePath,
    },
};

const FIRST_BATCH_PER_LANE: usize = 256;
/// More lanes than this hardly make a tab faster.
const MAX_USEFUL_LANES: usize = 4;
const MAX_READ_BATCH_BYTES: usize = 4 * limits::BATCH_BYTES;

type Listing = StoreResult<Vec<WorkspacePath>>;

pub fn get_first_batch_size(client: &TabClient, lane_count: usize) -> BatchSize {
    BatchSize::new(FIRST_BATCH_PER_LANE * lane_count.clamp(1, MAX_USEFUL_LANES), client.hub.timeouts.batch)
}

impl BrowserStore {
    /// Without `scheduling`, a large batch is spread over parallel ones.
    pub(super) async fn list(
        &self,
        directories: &[WorkspacePath],
        with_directories: bool,
        scheduling: Option<Scheduling>,
    ) -> Result<Vec<Listing>> {
        let lane_count = if scheduling.is_some() { 1 } else { self.client.snapshot().capacity.lane_count };
        let mut batch_size = get_first_batch_size(&self.client, lane_count);
        let mut listings = Vec::new();
        while let batch @ [_, ..] =
            &directories[listings.len()..directories.len().min(listings.len() + batch_size.item_count)]
        {
            let started_at = Instant::now();
            let actions = batch.iter().map(|directory| Action::list(directory, false, with_directories)).collect();
            let answers = match scheduling {
                Some(scheduling) => self.client.send_scheduled(actions, scheduling).await?,
                None => self.read_in_parallel(actions).await?,
            };
            batch_size.update(batch.len(), started_at.elapsed());
            for (directory, answer) in batch.iter().zip(answers) {
                let mut listing = self.decode_listing(&answer)?;
                if let Ok(paths) = &mut listing {
                    paths.retain(|path| !path.is_root() && path.parent() == *directory);
                    if directory.is_root() && with_directories {
                        self.state.lock().root_entries.get_or_insert_with(|| paths.clone());
                    }
                }
                listings.push(listing);
            }
        }
        Ok(listings)
    }

    /// A listing does not mark directories, so this takes one with them and one without.
    pub(super) async fn list_with_kinds(
        &self,
        directories: &[WorkspacePath],
    ) -> Result<Vec<StoreResult<Vec<DirectoryEntry>>>> {
        let scheduling = (directories.len() > 1).then_some(Scheduling::Dedicated);
        let (all, files) =
            try_join(self.list(directories, true, scheduling), self.list(directories, false, scheduling)).await?;
        let combine = |(all, files): (Listing, Listing)| {
            let files: HashSet<WorkspacePath> = files?.into_iter().collect();
            let get_kind = |path: &WorkspacePath| match (self.is_addressable(path), files.contains(path)) {
                (false, _) => EntryKind::Unaddressable,
                (true, true) => EntryKind::File,
                (true, false) => EntryKind::Directory,
            };
            Ok(all?.into_iter().map(|path| DirectoryEntry { kind: get_kind(&path), path }).collect())
        };
        Ok(all.into_iter().zip(files).map(combine).collect())
    }

    /// `None` if the listing fails, or may be wrong.
    pub(super) async fn list_tree(&self, root: &WorkspacePath) -> Result<Option<Vec<WorkspacePath>>> {
        let paths = self.decode_listing(&self.client.read(Action::list(root, true, false)).await?)?.ok();
        // A page that trims names lists the directory "a" in place of "a ", so its files appear twice.
        let is_reliable = |paths: &Vec<WorkspacePath>| {
            paths.iter().filter(|path| self.is_addressable(path)).collect::<HashSet<_>>().len() == paths.len()
        };
        Ok(paths.filter(is_reliable))
    }

    /// File sizes are unknown, so each batch is sized by the duration and the bytes of the last.
    pub(super) async fn read_batch(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        let mut batch_size = self.state.lock().read_batch;
        loop {
            let batch = &paths[..paths.len().min(batch_size.item_count)];
            let started_at = Instant::now();
            match self.read_in_parallel(batch.iter().map(|path| Action::read(path)).collect()).await {
                Ok(answers) => {
                    let reads = answers.iter().map(|answer| self.decode_file(answer)).collect::<Result<Vec<_>>>()?;
                    // A batch that is not full says little about a full one.
                    if batch.len() < paths.len() {
                        let bytes: usize = reads.iter().flatten().map(|file| file.content.byte_count()).sum();
                        batch_size.update(batch.len(), started_at.elapsed());
                        batch_size.item_count =
                            batch_size.item_count.min(batch.len() * MAX_READ_BATCH_BYTES / bytes.max(1)).max(1);
                        self.state.lock().read_batch = batch_size;
                    }
                    return Ok(reads);
                }
                Err(error) if error.code != Code::LimitExceeded => return Err(error),
                Err(_) if batch.len() == 1 => return Ok(vec![Err(StoreError::TooLarge)]),
                Err(_) => batch_size.item_count = batch.len().div_ceil(4),
            }
        }
    }

    pub(super) fn decode_file(&self, answer: &Answer) -> Result<StoreResult<StoredFile>> {
        match answer {
            Ok(_) => Ok(decode_text(answer).map(|text| FileContent::Text(text).into()).ok_or(StoreError::NotText)),
            Err(failure) if failure.is_type_mismatch() => Ok(Err(StoreError::NotAFile)),
            Err(failure) => {
                self.client.find_storage_failure(failure).map_or_else(|| Ok(Err(failure.to_store_error())), Err)
            }
        }
    }

    fn decode_listing(&self, answer: &Answer) -> Result<Listing> {
        match answer {
            Ok(_) => {
                let paths =
                    decode_paths(answer).ok_or_else(malformed_answer)?.into_iter().map(WorkspacePath::normalize);
                Ok(Ok(paths.filter(|path| !is_temporary_name(path.name())).collect()))
            }
            Err(failure) if failure.is_type_mismatch() => Ok(Err(StoreError::NotADirectory)),
            Err(failure) => {
                self.client.find_storage_failure(failure).map_or_else(|| Ok(Err(failure.to_store_error())), Err)
            }
        }
    }

    async fn read_in_parallel(&self, actions: Vec<Action>) -> Result<Vec<Answer>> {
        let batch_count = self.client.protocol.count_parallel_batches(self.client.snapshot().capacity, actions.len());
        if batch_count <= 1 {
            return self.client.read_all(actions).await;
        }
        let batches = actions.chunks(actions.len().div_ceil(batch_count));
        let answers =
            try_join_all(batches.map(|batch| self.client.send_scheduled(batch.to_vec(), Scheduling::Dedicated)))
                .await?;
        Ok(answers.into_iter().flatten().collect())
    }

    fn is_addressable(&self, path: &WorkspacePath) -> bool {
        self.client.protocol.check_path(path, Access::Read).is_ok()
    }
}

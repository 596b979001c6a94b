//! Reads saved files, in batches and with progress.

use std::{collections::HashMap, slice};

use super::{
    FileChange, FileStamp, FileStore, ResolvedPath, StoreError, StoreResult, StoredFile, Workspace, WorkspacePath,
};
use crate::{blocking, error::Result, parallel, progress::Counter};

/// A cancellation is noticed after at most this many files.
const PARALLEL_BATCH_LENGTH: usize = 8192;

/// Reads files that are known to exist.
pub struct FileReader<'a> {
    workspace: &'a Workspace,
    unread: &'a [WorkspacePath],
    counter: Counter,
    /// How many of the first `unread` are known to need no check for eviction.
    readable_count: usize,
}

impl FileReader<'_> {
    /// For files that the call names, or must back up.
    pub fn including_evicted(self) -> Self {
        Self { readable_count: self.unread.len(), ..self }
    }

    pub fn is_finished(&self) -> bool {
        self.unread.is_empty()
    }

    pub async fn next_batch(&mut self) -> Result<Option<Vec<ResolvedPath>>> {
        let reads = self.read_batch().await?;
        let to_file = |(path, read)| ResolvedPath::from_read(path, read);
        Ok(Some(reads.into_iter().map(to_file).collect::<Vec<_>>()).filter(|files| !files.is_empty()))
    }

    /// Reads batches until they exceed `min_bytes`, or all files are read.
    pub async fn read_at_least(&mut self, min_bytes: usize) -> Result<Vec<ResolvedPath>> {
        let mut files = Vec::new();
        let mut total_bytes = 0;
        while total_bytes <= min_bytes
            && let Some(batch) = self.next_batch().await?
        {
            total_bytes += batch.iter().map(|file| file.content.byte_count()).sum::<usize>();
            files.extend(batch);
        }
        Ok(files)
    }

    async fn read_batch(&mut self) -> Result<Vec<(&WorkspacePath, StoreResult<StoredFile>)>> {
        if self.is_finished() {
            return Ok(Vec::new());
        }
        let store = &*self.workspace.files;
        if self.readable_count == 0 {
            self.readable_count = self.unread.iter().take_while(|path| !store.is_evicted(path)).count();
        }
        let reads = match self.readable_count {
            0 => vec![Err(StoreError::Evicted)],
            count => read_existing_files(store, &self.unread[..count]).await?,
        };
        self.readable_count = self.readable_count.saturating_sub(reads.len());
        let (paths, unread) = self.unread.split_at(reads.len());
        self.unread = unread;
        self.counter.add(paths.len());
        let autosave = self.workspace.find_autosave(paths);
        Ok(paths.iter().zip(reads).map(|(path, read)| (path, hide_autosave(autosave.as_ref(), path, read))).collect())
    }
}

impl Workspace {
    pub async fn read_file(&self, path: &WorkspacePath) -> Result<StoreResult<StoredFile>> {
        let paths = slice::from_ref(path);
        let read = self.files.read_files(paths).await?.swap_remove(0);
        Ok(hide_autosave(self.find_autosave(paths).as_ref(), path, read))
    }

    /// `stage` names this reading in progress reports. The reader downloads no evicted file.
    pub fn create_reader<'a>(&'a self, paths: &'a [WorkspacePath], stage: &'static str) -> FileReader<'a> {
        FileReader {
            workspace: self,
            unread: paths,
            counter: self.progress.count(stage, paths.len()),
            readable_count: 0,
        }
    }

    /// Applies `map` to each of `paths` as it is read, on all cores. `map` also gets the file's index in `paths`.
    pub async fn map_files<T: Send>(
        &self,
        paths: &[WorkspacePath],
        stage: &'static str,
        map: impl Fn(usize, ResolvedPath) -> T + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut results = Vec::with_capacity(paths.len());
        let mut reader = self.create_reader(paths, stage);
        let mut total_bytes = 0;
        while !reader.is_finished() {
            let start = results.len();
            let Some(create_reader) = self.files.begin_parallel_reads().await? else {
                let batch = reader.next_batch().await?.unwrap_or_default();
                total_bytes += batch.iter().map(|file| file.content.byte_count()).sum::<usize>();
                blocking::offload_if_large(total_bytes).await;
                results.extend(parallel::map_with_state(
                    &batch,
                    || (),
                    |(), index, file| map(start + index, file.clone()),
                ));
                continue;
            };
            let batch;
            (batch, reader.unread) = reader.unread.split_at(reader.unread.len().min(PARALLEL_BATCH_LENGTH));
            let autosave = self.find_autosave(batch);
            results.extend(parallel::map_with_state(batch, create_reader, |files, index, path| {
                let read = if self.files.is_evicted(path) { Err(StoreError::Evicted) } else { files.read_file(path) };
                let read = if may_be_transient(&read) { files.read_file(path) } else { read };
                reader.counter.add(1);
                map(start + index, ResolvedPath::from_read(path, hide_autosave(autosave.as_ref(), path, read)))
            }));
        }
        Ok(results)
    }

    pub(super) async fn read_stamps(&self, paths: &[WorkspacePath]) -> Result<Vec<Option<FileStamp>>> {
        Ok(match self.files.begin_parallel_reads().await? {
            Some(create_reader) => {
                parallel::map_with_state(paths, create_reader, |files, _, path| files.read_stamp(path))
            }
            None => vec![None; paths.len()],
        })
    }

    /// Loads the content of each file among `entries`. Returns false, and stops, once they exceed `max_bytes`.
    pub async fn load<'e>(
        &self,
        entries: impl IntoIterator<Item = &'e mut ResolvedPath>,
        max_bytes: usize,
    ) -> Result<bool> {
        let mut files: Vec<&mut ResolvedPath> = Vec::new();
        for entry in entries {
            if entry.is_file() {
                files.push(entry);
            }
        }
        let paths: Vec<WorkspacePath> = files.iter().map(|file| file.path.clone()).collect();
        let mut reader = self.create_reader(&paths, "Reading files").including_evicted();
        let mut unloaded = files.into_iter();
        let mut total_bytes = 0;
        while total_bytes <= max_bytes && !reader.is_finished() {
            for ((_, read), file) in reader.read_batch().await?.into_iter().zip(&mut unloaded) {
                file.set_read(read);
                total_bytes += file.content.byte_count();
            }
        }
        Ok(total_bytes <= max_bytes)
    }

    /// Loads the files that `entries` has under the keys `paths`, whatever their size.
    pub async fn load_selected(
        &self,
        entries: &mut HashMap<WorkspacePath, ResolvedPath>,
        paths: Vec<WorkspacePath>,
    ) -> Result<()> {
        let mut selected: Vec<_> = paths.iter().filter_map(|path| entries.remove_entry(path)).collect();
        let files: Vec<&mut ResolvedPath> = selected.iter_mut().map(|(_, entry)| entry).collect();
        self.load(files, usize::MAX).await?;
        entries.extend(selected);
        Ok(())
    }

    fn find_autosave(&self, paths: &[WorkspacePath]) -> Option<FileChange> {
        let editor = self.editor.as_ref()?;
        editor.get_open_file().filter(|open| paths.contains(&open.path))?;
        editor.get_known_document()?.get_autosave()
    }
}

impl dyn FileStore + '_ {
    /// Reads all of `paths`, in as many batches as that takes.
    pub async fn read_all_files(&self, paths: &[WorkspacePath]) -> Result<Vec<StoreResult<StoredFile>>> {
        let mut reads = Vec::new();
        while reads.len() < paths.len() {
            reads.extend(self.read_files(&paths[reads.len()..]).await?);
        }
        Ok(reads)
    }
}

/// One batch of reads. The files were listed, so a read that finds nothing or fails for an unknown reason is retried
/// once: a transient failure must not cost a file its backup.
pub(super) async fn read_existing_files(
    store: &dyn FileStore,
    paths: &[WorkspacePath],
) -> Result<Vec<StoreResult<StoredFile>>> {
    let mut reads = store.read_files(paths).await?;
    let failed: Vec<usize> = (0..reads.len()).filter(|&index| may_be_transient(&reads[index])).collect();
    let failed_paths: Vec<WorkspacePath> = failed.iter().map(|&index| paths[index].clone()).collect();
    for (index, read) in failed.into_iter().zip(store.read_all_files(&failed_paths).await?) {
        reads[index] = read;
    }
    Ok(reads)
}

fn may_be_transient(read: &StoreResult<StoredFile>) -> bool {
    matches!(read, Err(StoreError::Other(_) | StoreError::NotFound))
}

/// Gives the true text of a file in which the editor has saved its normalized form.
fn hide_autosave(
    autosave: Option<&FileChange>,
    path: &WorkspacePath,
    read: StoreResult<StoredFile>,
) -> StoreResult<StoredFile> {
    read.map(|file| match autosave {
        Some(autosave) if autosave.path == *path && autosave.after == file.content => {
            StoredFile { content: autosave.before.clone(), ..file }
        }
        _ => file,
    })
}

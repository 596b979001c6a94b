//! Changes on disk, one atomically written file each, which any number of processes may share.

use std::{
    collections::BTreeSet,
    fmt, fs, io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::de::DeserializeOwned;

use super::{
    Change, ChangeHeader, Summary,
    assets::Assets,
    file_batch::{Durability, FileBatch},
    format::{Record, VERSION},
    now_microseconds,
    segments::{BLOCK_BYTES, DAY_MICROSECONDS, Segments, TEXTS_DIRECTORY, list_names},
    text_store::{Pack, StoredTexts, TextReader, TextWriter},
};
use crate::{
    json, limits,
    local::registry::Registry,
    workspace::{Operation, Revision, WorkspacePath, fold_case},
};

/// An estimate.
const OPERATION_RECORD_BYTES: usize = 256;

pub struct Journal {
    pub segments: Segments,
}

/// Where a change is stored, and which of its texts are stored already.
#[derive(Debug, Clone, Default)]
pub struct RecordLocation {
    file: Option<PathBuf>,
    stored_texts: StoredTexts,
    /// Some of its texts could not be read, so its operations must not be stored again as they were loaded.
    is_incomplete: bool,
}

/// A record that has been listed but not read.
pub struct RecordHandle {
    pub microseconds: u64,
    pub id: String,
    segment: Arc<Path>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RecordError {
    Damaged,
    NewerVersion,
}

impl Journal {
    /// Touches no file.
    pub fn new(registry: Registry) -> Self {
        Self { segments: Segments::new(registry) }
    }

    pub fn registry(&self) -> &Registry {
        &self.segments.registry
    }

    /// A change that touches a file is durable when this returns. An edit to an editor's buffer is not durable itself,
    /// so it does not wait for its record's sync.
    pub fn save(&self, change: &mut Change) -> io::Result<()> {
        let is_buffer_edit =
            change.list_operations().all(|operation| matches!(operation, Operation::EditBuffer { .. }));
        let mut batch = FileBatch::new(if is_buffer_edit { Durability::Deferred } else { Durability::Immediate });
        // Its segment may have expired or been cleared.
        if !change.location.file.as_ref().is_some_and(|file| file.exists()) {
            change.location = RecordLocation::default();
        }
        // After a failure, the next attempt writes every text again.
        let mut stored_texts = std::mem::take(&mut change.location.stored_texts);
        let (file, record) = match change.location.file.clone().filter(|_| change.location.is_incomplete) {
            Some(file) => {
                let mut record: Record = serde_json::from_slice(&fs::read(&file)?)?;
                record.summary = change.summary.clone();
                (file, record)
            }
            None => self.write_texts(change, &mut stored_texts, &mut batch)?,
        };
        batch.write(file.clone(), [json::to_string(&record).as_bytes()])?;
        change.location.file = Some(file);
        batch.commit()?;
        change.location.stored_texts = stored_texts;
        Ok(())
    }

    /// Returns the path and the content of the record that refers to them.
    fn write_texts(
        &self,
        change: &Change,
        stored: &mut StoredTexts,
        batch: &mut FileBatch,
    ) -> io::Result<(PathBuf, Record)> {
        let mut texts = TextWriter::new(stored);
        let mut record = Record::encode(change, &mut texts);
        let file = if let Some(file) = &change.location.file {
            file.clone()
        } else {
            let record_bytes = BLOCK_BYTES + OPERATION_RECORD_BYTES * change.list_operations().count();
            let segment = self.segments.allocate(record_bytes + texts.count_text_bytes(), list_root_names)?;
            get_record_path(&segment, change.summary.microseconds, &change.summary.id)
        };
        let assets = &self.segments.assets;
        if let Some(bytes) = texts.count_asset_bytes() {
            assets.reserve(self.registry(), bytes)?;
        }
        texts.write_new(&file.with_file_name(TEXTS_DIRECTORY), &assets.directory, batch)?;
        record.packs.clone_from(&stored.packs);
        Ok((file, record))
    }

    /// Newest first. A segment is opened only when iteration reaches it, and only if it may affect `path`.
    pub fn list(&self, path: Option<&WorkspacePath>) -> impl Iterator<Item = RecordHandle> + use<> {
        let oldest = now_microseconds().saturating_sub(limits::HISTORY_DAYS * DAY_MICROSECONDS);
        let segments = self.segments.list_directories(path.filter(|path| !path.is_root()).map(get_root_name));
        segments.flat_map(|segment| list_records(&segment)).filter(move |record| record.microseconds >= oldest)
    }

    /// Any text of any change, unless it is in a pack.
    pub fn find_text(&self, revision: &Revision) -> Option<Arc<str>> {
        let read = |segment: PathBuf| create_text_reader(&segment, Vec::new()).read_text(revision.clone());
        self.segments.list_directories(None).find_map(read)
    }
}

impl RecordLocation {
    /// The texts stay until their segment expires, since other changes may share them.
    pub fn remove_record(&mut self) {
        if let Some(file) = self.file.take() {
            let _ = fs::remove_file(file);
        }
    }
}

impl RecordHandle {
    pub fn read_header(&self) -> Result<ChangeHeader, RecordError> {
        self.read(|header: &ChangeHeader| (header.version, &header.summary))
    }

    pub fn load(&self) -> Result<Change, RecordError> {
        let mut record = self.read(|record: &Record| (record.version, &record.summary))?;
        let mut texts = create_text_reader(&self.segment, std::mem::take(&mut record.packs));
        let change = record.decode(&mut texts);
        let location =
            RecordLocation { file: Some(self.path()), stored_texts: texts.stored, is_incomplete: texts.has_failed };
        Ok(Change { location, ..change })
    }

    fn read<T: DeserializeOwned>(&self, get_head: fn(&T) -> (u32, &Summary)) -> Result<T, RecordError> {
        let bytes = fs::read(self.path()).unwrap_or_default();
        let is_valid = |parsed: &T| matches!(get_head(parsed), (1..=VERSION, summary) if summary.id == self.id);
        serde_json::from_slice(&bytes).ok().filter(is_valid).ok_or_else(|| {
            let version =
                serde_json::from_slice::<serde_json::Value>(&bytes).ok().and_then(|record| record["version"].as_u64());
            if version > Some(VERSION.into()) { RecordError::NewerVersion } else { RecordError::Damaged }
        })
    }

    fn path(&self) -> PathBuf {
        get_record_path(&self.segment, self.microseconds, &self.id)
    }
}

impl fmt::Display for RecordError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Damaged => "damaged",
            Self::NewerVersion => "written by a newer release",
        })
    }
}

fn create_text_reader(segment: &Path, packs: Vec<Pack>) -> TextReader {
    let assets = Assets::new(segment.parent().unwrap_or(segment));
    TextReader::new([segment.join(TEXTS_DIRECTORY), assets.directory], packs)
}

fn get_record_path(segment: &Path, microseconds: u64, id: &str) -> PathBuf {
    segment.join(format!("{microseconds}-{id}.json"))
}

/// Newest first.
fn list_records(segment: &Path) -> impl Iterator<Item = RecordHandle> + use<> {
    let mut names = list_names(segment);
    names.sort_unstable();
    let segment = Arc::<Path>::from(segment);
    names.into_iter().rev().filter_map(move |name| {
        let (microseconds, id) = name.strip_suffix(".json")?.split_once('-')?;
        Some(RecordHandle { microseconds: microseconds.parse().ok()?, id: id.to_owned(), segment: segment.clone() })
    })
}

fn list_root_names(segment: &Path) -> BTreeSet<String> {
    let summaries = list_records(segment).filter_map(|record| Some(record.read_header().ok()?.summary));
    let paths = summaries.flat_map(|summary| [summary.files, summary.pending_files, summary.remaining_files]).flatten();
    paths.map(|path| get_root_name(&path)).collect()
}

fn get_root_name(path: &WorkspacePath) -> String {
    fold_case(path.split('/').next().unwrap_or_default())
}

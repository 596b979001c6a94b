//! The journal's directories. Each segment is named by its start time and expires as a whole, so enforcing the
//! journal's limits never reads every change.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{assets::Assets, now_microseconds};
use crate::{
    json, limits,
    local::{
        durability::sync_directory,
        registry::{Registry, write_atomically},
    },
    sync::Mutex,
};

pub const DAY_MICROSECONDS: u64 = 24 * 60 * 60 * 1_000_000;
/// The least that a file takes on most file systems.
pub const BLOCK_BYTES: usize = 4 * limits::KIB;
pub const TEXTS_DIRECTORY: &str = "texts";
const INDEX_FILE: &str = "index";
const MAX_SEGMENT_CHANGES: usize = 256;
const MAX_SEGMENT_BYTES: usize = 8 * limits::MIB;

pub struct Segments {
    pub registry: Registry,
    pub assets: Assets,
    pub max_bytes: usize,
    pub max_recent_bytes: usize,
    current: Mutex<SegmentUsage>,
}

#[derive(Default)]
struct SegmentUsage {
    start_time: u64,
    change_count: usize,
    bytes: usize,
}

/// Written once a segment takes no more changes.
#[derive(Serialize, Deserialize)]
struct SegmentIndex {
    bytes: usize,
    /// The case-folded first name of each path that its changes affect.
    roots: BTreeSet<String>,
}

/// Gives the `roots` of a segment's index.
type ListRootNames = fn(&Path) -> BTreeSet<String>;

impl Segments {
    pub fn new(registry: Registry) -> Self {
        Self {
            assets: Assets::new(registry.history_directory()),
            registry,
            max_bytes: limits::HISTORY_BYTES,
            max_recent_bytes: limits::RECENT_HISTORY_BYTES,
            current: Mutex::default(),
        }
    }

    /// Newest first, without the segments whose index lacks `root_name`.
    pub fn list_directories(&self, root_name: Option<String>) -> impl Iterator<Item = PathBuf> + use<> {
        let directories: Vec<PathBuf> =
            self.list_unexpired().into_iter().map(|time| self.get_directory(time)).collect();
        directories.into_iter().filter(move |directory| {
            root_name.as_ref().is_none_or(|name| read_index(directory).is_none_or(|index| index.roots.contains(name)))
        })
    }

    /// The directory for a new change of `bytes`.
    pub fn allocate(&self, bytes: usize, list_root_names: ListRootNames) -> io::Result<PathBuf> {
        let mut current = self.current.lock();
        let segments = self.list_unexpired();
        let newest = segments.first().copied().unwrap_or_default();
        if current.start_time != newest {
            *current = self.measure(newest);
        }
        let now = now_microseconds();
        // An index would not cover a change that is added after it.
        let is_full = current.change_count >= MAX_SEGMENT_CHANGES
            || current.bytes + bytes > MAX_SEGMENT_BYTES
            || self.get_directory(newest).join(INDEX_FILE).exists();
        if is_full
            || newest.saturating_add(DAY_MICROSECONDS) <= now
            || !self.get_directory(newest).join(TEXTS_DIRECTORY).is_dir()
        {
            self.evict(&segments, bytes, list_root_names)?;
            let start_time = now.max(newest.saturating_add(1));
            self.registry.prepare_history(&Path::new(&start_time.to_string()).join(TEXTS_DIRECTORY))?;
            // Any of them may be new. One that cannot be opened is not.
            self.registry.history_directory().ancestors().for_each(|directory| drop(sync_directory(directory)));
            *current = SegmentUsage { start_time, ..SegmentUsage::default() };
        }
        current.change_count += 1;
        current.bytes += bytes;
        Ok(self.get_directory(current.start_time))
    }

    pub fn clear(&self) -> io::Result<()> {
        self.list_all().into_iter().try_for_each(|time| remove_directory(&self.get_directory(time)))?;
        self.assets.clear()
    }

    /// Makes room for a new segment of `bytes` among `segments`, and keeps each that has a change under a day old.
    fn evict(&self, segments: &[u64], bytes: usize, list_root_names: ListRootNames) -> io::Result<()> {
        let now = now_microseconds();
        let mut total_bytes = bytes.max(MAX_SEGMENT_BYTES);
        let mut next_start_time = now;
        for &start_time in segments {
            let end_time = next_start_time.min(start_time.saturating_add(DAY_MICROSECONDS));
            let is_recent = now.saturating_sub(end_time) < DAY_MICROSECONDS;
            total_bytes = total_bytes.saturating_add(self.ensure_index(start_time, list_root_names).bytes);
            if is_recent && total_bytes > self.max_recent_bytes {
                let limit = self.max_recent_bytes / limits::MIB;
                return Err(io::Error::other(format!("the last day's changes have reached its limit of {limit} MiB")));
            } else if !is_recent && total_bytes > self.max_bytes {
                let _ = remove_directory(&self.get_directory(start_time));
            }
            next_start_time = start_time;
        }
        Ok(())
    }

    /// Removes expired segments. A journal that other users could have written to is not trusted.
    fn list_unexpired(&self) -> Vec<u64> {
        let mut segments = if self.registry.is_history_private() { self.list_all() } else { Vec::new() };
        let oldest = now_microseconds().saturating_sub((limits::HISTORY_DAYS + 1) * DAY_MICROSECONDS);
        while let Some(expired) = segments.pop_if(|time| *time < oldest) {
            let _ = remove_directory(&self.get_directory(expired));
            self.assets.remove_expired();
        }
        segments
    }

    /// Start times, newest first.
    fn list_all(&self) -> Vec<u64> {
        let mut segments: Vec<u64> =
            list_names(self.registry.history_directory()).iter().filter_map(|name| name.parse().ok()).collect();
        segments.sort_unstable_by(|left, right| right.cmp(left));
        segments
    }

    fn ensure_index(&self, start_time: u64, list_root_names: ListRootNames) -> SegmentIndex {
        let directory = self.get_directory(start_time);
        read_index(&directory).unwrap_or_else(|| {
            let index = SegmentIndex {
                bytes: self.measure(start_time).bytes + BLOCK_BYTES,
                roots: list_root_names(&directory),
            };
            let _ = write_atomically(&directory.join(INDEX_FILE), json::to_string(&index));
            index
        })
    }

    fn measure(&self, start_time: u64) -> SegmentUsage {
        let list_sizes = |directory: PathBuf| -> Vec<usize> {
            let files = fs::read_dir(directory).into_iter().flatten().flatten().filter_map(|file| file.metadata().ok());
            files.filter_map(|file| usize::try_from(file.len()).ok()).map(to_stored_size).collect()
        };
        let records = list_sizes(self.get_directory(start_time));
        let texts = list_sizes(self.get_directory(start_time).join(TEXTS_DIRECTORY));
        SegmentUsage { start_time, change_count: records.len(), bytes: records.iter().chain(&texts).sum() }
    }

    fn get_directory(&self, start_time: u64) -> PathBuf {
        self.registry.history_directory().join(start_time.to_string())
    }
}

/// What a file of `bytes` takes on the disk.
pub fn to_stored_size(bytes: usize) -> usize {
    bytes.div_ceil(BLOCK_BYTES).saturating_mul(BLOCK_BYTES)
}

fn read_index(segment: &Path) -> Option<SegmentIndex> {
    serde_json::from_slice(&fs::read(segment.join(INDEX_FILE)).ok()?).ok()
}

/// Succeeds if another process has removed it first.
pub fn remove_directory(directory: &Path) -> io::Result<()> {
    fs::remove_dir_all(directory).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

pub fn list_names(directory: &Path) -> Vec<String> {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

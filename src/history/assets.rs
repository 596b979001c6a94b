//! The backups of [assets](crate::workspace::FileContent::is_asset), one file each, named by its revision. They have a
//! size limit of their own, and each can be evicted without its change.

use std::{
    fs, io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use super::segments::{DAY_MICROSECONDS, remove_directory, to_stored_size};
use crate::{limits, local::registry::Registry};

const DIRECTORY: &str = "assets";
const DAY: Duration = Duration::from_micros(DAY_MICROSECONDS);

pub struct Assets {
    pub directory: PathBuf,
    pub max_bytes: usize,
}

struct Asset {
    path: PathBuf,
    age: Duration,
    bytes: usize,
}

impl Assets {
    pub fn new(history_directory: &Path) -> Self {
        Self { directory: history_directory.join(DIRECTORY), max_bytes: limits::HISTORY_ASSET_BYTES }
    }

    /// How much fits without evicting any that is under a day old.
    pub fn get_available_bytes(&self) -> usize {
        self.max_bytes.saturating_sub(self.list().iter().filter(|asset| asset.age < DAY).map(|asset| asset.bytes).sum())
    }

    /// Evicts the oldest, until `bytes` more fit or only those under a day old are left.
    pub fn reserve(&self, registry: &Registry, bytes: usize) -> io::Result<()> {
        let mut total_bytes = bytes;
        for asset in self.list() {
            total_bytes = total_bytes.saturating_add(asset.bytes);
            if total_bytes > self.max_bytes && asset.age >= DAY {
                let _ = fs::remove_file(asset.path);
            }
        }
        registry.prepare_history(Path::new(DIRECTORY))?;
        crate::local::durability::sync_directory(registry.history_directory())
    }

    pub fn remove_expired(&self) {
        let max_age = Duration::from_micros(limits::HISTORY_DAYS * DAY_MICROSECONDS);
        for asset in self.list().into_iter().filter(|asset| asset.age >= max_age) {
            let _ = fs::remove_file(asset.path);
        }
    }

    pub fn clear(&self) -> io::Result<()> {
        remove_directory(&self.directory)
    }

    /// Newest first.
    fn list(&self) -> Vec<Asset> {
        let now = SystemTime::now();
        let to_asset = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some(Asset {
                path: entry.path(),
                age: now.duration_since(metadata.modified().ok()?).unwrap_or_default(),
                bytes: to_stored_size(usize::try_from(metadata.len()).ok()?),
            })
        };
        let mut assets: Vec<Asset> =
            fs::read_dir(&self.directory).into_iter().flatten().flatten().filter_map(to_asset).collect();
        assets.sort_unstable_by_key(|asset| asset.age);
        assets
    }
}

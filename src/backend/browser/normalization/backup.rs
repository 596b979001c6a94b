//! Backups of the source texts that editors have normalized. If the bridge's process exits, its successor finds the
//! true text here. A backup is removed once its editor holds another text.

use std::{fs, path::PathBuf, time::Duration};

use super::{Mode, normalize};
use crate::{
    backend::browser::editor::EditorRecord,
    json,
    local::registry::{Registry, write_atomically},
    log::verbose,
    workspace::{Revision, strip_byte_order_mark},
};

const SUFFIX: &str = ".unsaved.json";
/// A backup whose tab never returns is removed after this long.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

pub struct SourceBackups(Registry);

impl SourceBackups {
    pub(crate) fn new(registry: Registry) -> Self {
        Self::remove_older_than(&registry, LIFETIME);
        Self(registry)
    }

    pub fn remove_older_than(registry: &Registry, min_age: Duration) {
        for file in fs::read_dir(&registry.directory).into_iter().flatten().flatten() {
            let get_age = || file.metadata().ok()?.modified().ok()?.elapsed().ok();
            if file.file_name().to_string_lossy().ends_with(SUFFIX) && get_age().unwrap_or_default() >= min_age {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    pub fn find(&self, origin: &str, path: Option<&str>) -> Option<EditorRecord> {
        self.0.prepare().ok()?;
        json::parse(&fs::read(self.get_file(origin, path)).ok()?).ok()
    }

    /// Follows one tab's record from `old` to `new`.
    pub fn update(&self, origin: &str, old: &EditorRecord, new: &EditorRecord) {
        if is_equivalent(old, new) {
            return;
        }
        let [old, new] = [old, new].map(to_backup);
        if let Some(old) = old.as_ref().filter(|old| new.as_ref().is_none_or(|new| new.path != old.path)) {
            let _ = fs::remove_file(self.get_file(origin, old.path.as_deref()));
        }
        if let Some(new) = new.filter(|new| old.is_none_or(|old| !is_equivalent(&old, new)))
            && let Err(error) = self.write(origin, &new)
        {
            verbose!("the unsaved text was not backed up: {error}");
        }
    }

    fn write(&self, origin: &str, record: &EditorRecord) -> Result<(), Box<dyn std::error::Error>> {
        self.0.prepare()?;
        Ok(write_atomically(&self.get_file(origin, record.path.as_deref()), json::to_string(record))?)
    }

    fn get_file(&self, origin: &str, path: Option<&str>) -> PathBuf {
        self.0.directory.join(format!("{}{SUFFIX}", Revision::from_text(&json::to_string(&(origin, path)))))
    }
}

/// What another bridge could not derive from the tab: a text that the editor normalizes, or else only the version of
/// the file on which the unsaved changes are based.
fn to_backup(record: &EditorRecord) -> Option<EditorRecord> {
    // Edits to a file that is normalized could otherwise be taken for part of that normalization.
    if record.sources.iter().chain(&record.base_text).any(|text| normalize(text, Mode::WRITE_VIEW) != **text) {
        return Some(record.clone());
    }
    let is_unsaved = record
        .sources
        .iter()
        .any(|text| record.base_revision != Some(Revision::from_text(strip_byte_order_mark(text))));
    let has_base = is_unsaved && record.path.is_some() && record.verified_at.is_some();
    has_base.then(|| EditorRecord { sources: Vec::new(), view_before_write: None, ..record.clone() })
}

fn is_equivalent(old: &EditorRecord, new: &EditorRecord) -> bool {
    old.path == new.path
        && old.base_revision == new.base_revision
        && old.sources.first() == new.sources.first()
        && old.has_conflict == new.has_conflict
}

//! Writes several of the journal's files, each atomically, with one round of syncs for all.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempPath};

use crate::{
    limits,
    local::durability::{MAX_BATCH_FILES, retry_while_in_use, sync_files, sync_later},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// The files are on stable storage once the batch is committed.
    Immediate,
    Deferred,
}

pub struct FileBatch {
    durability: Durability,
    /// The final paths in order, each with its temporary file unless it is there already.
    entries: Vec<(PathBuf, Option<TempPath>)>,
    unsynced: Vec<File>,
}

impl FileBatch {
    pub fn new(durability: Durability) -> Self {
        Self { durability, entries: Vec::new(), unsynced: Vec::new() }
    }

    pub fn write<'a>(&mut self, path: PathBuf, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
        let (file, temporary_path) = NamedTempFile::new_in(path.parent().unwrap_or(&path))?.into_parts();
        let mut writer = BufWriter::with_capacity(64 * limits::KIB, file);
        parts.into_iter().try_for_each(|part| writer.write_all(part))?;
        self.entries.push((path, Some(temporary_path)));
        self.add_unsynced(writer.into_inner()?)
    }

    /// For a file that another change has written, and may not have synced. Its modification time becomes now.
    pub fn reuse(&mut self, path: PathBuf) -> io::Result<()> {
        let file = File::options().write(true).open(&path)?;
        file.set_modified(std::time::SystemTime::now())?;
        self.entries.push((path, None));
        self.add_unsynced(file)
    }

    pub fn commit(mut self) -> io::Result<()> {
        sync_files(&std::mem::take(&mut self.unsynced))?;
        for (path, temporary_path) in &mut self.entries {
            retry_while_in_use(|| persist(temporary_path, path))?;
        }
        let mut paths = self.entries.iter().map(|(path, _)| path.as_path());
        if self.durability == Durability::Deferred {
            paths.for_each(sync_later);
            return Ok(());
        }
        // On Windows, flushing a file also commits the renames before it.
        let handles: io::Result<Vec<File>> = if cfg!(windows) {
            paths.next_back().map(|path| File::options().write(true).open(path)).into_iter().collect()
        } else {
            paths.filter_map(Path::parent).collect::<BTreeSet<_>>().into_iter().map(File::open).collect()
        };
        sync_files(&handles?)
    }

    fn add_unsynced(&mut self, file: File) -> io::Result<()> {
        if self.durability == Durability::Immediate {
            self.unsynced.push(file);
        }
        if self.unsynced.len() < MAX_BATCH_FILES { Ok(()) } else { sync_files(&std::mem::take(&mut self.unsynced)) }
    }
}

/// After a failure `temporary_path` is still there.
fn persist(temporary_path: &mut Option<TempPath>, path: &Path) -> io::Result<()> {
    let Some(Err(failure)) = temporary_path.take().map(|temporary| temporary.persist(path)) else { return Ok(()) };
    *temporary_path = Some(failure.path);
    Err(failure.error)
}

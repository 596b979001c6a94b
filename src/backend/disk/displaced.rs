//! Takes a file off its name without destroying it. It is checked afterwards, when no other program can reach it, so
//! no save can fall between the check and the destruction.

use std::io::{self, ErrorKind, Write};

use cap_std::fs::Dir;

use super::{
    failure::{WriteError, WriteResult},
    lease::{self, Excluded},
    read::{RawContent, create_open_options, open_entry},
    rename::{exchange, rename_no_replace},
    temporary::TemporaryFile,
};
use crate::{
    local::{durability::sync_files, secret::random_id},
    workspace::{Applied, WorkspacePath},
};

/// Leaves room for the suffix of a conflict copy within a name of 255 bytes.
const MAX_STEM_BYTES: usize = 200;

/// A file that was at `path`, and now has a temporary name.
pub struct Displaced<'a> {
    path: &'a WorkspacePath,
    file: TemporaryFile,
    /// The content that may be destroyed.
    expected: RawContent,
}

impl<'a> Displaced<'a> {
    /// Puts `replacement`, which holds `new`, at `path` in `parent`. If the file there did not hold `old`, it is put back.
    pub fn replace(
        parent: &Dir,
        path: &'a WorkspacePath,
        replacement: TemporaryFile,
        [old, new]: [RawContent; 2],
        applied: &mut Applied,
    ) -> WriteResult<Self> {
        let displaced = Self { path, file: replacement, expected: old };
        displaced.exchange(parent, applied)?;
        let Err(conflict) = displaced.verify() else { return Ok(displaced) };
        if displaced.exchange(parent, applied).is_ok() {
            // For a moment the replacement was in place, where another program could write to it.
            applied.conflict_copies.extend(Self { expected: new, ..displaced }.discard());
        } else {
            applied.conflict_copies.extend(displaced.keep());
        }
        Err(conflict)
    }

    /// Deletes `path` in `parent`. If the file there did not hold `old`, it is put back.
    pub fn delete(parent: &Dir, path: &'a WorkspacePath, old: RawContent, applied: &mut Applied) -> WriteResult<()> {
        let displaced = Self { path, file: TemporaryFile::reserve(parent)?, expected: old };
        rename_no_replace(parent, path.name(), parent, &displaced.file.name)?;
        let outcome = displaced.verify();
        if outcome.is_err() && rename_no_replace(parent, &displaced.file.name, parent, path.name()).is_err() {
            applied.conflict_copies.extend(displaced.keep());
        }
        outcome
    }

    /// Removes it, unless another program has written to it through a handle that it had opened earlier. In that
    /// case, returns the path of the conflict copy.
    pub fn discard(self) -> Option<WorkspacePath> {
        let is_redundant = match (self.read(), &self.expected) {
            (Ok(content), expected) if content == *expected => true,
            (Ok(RawContent::Regular(bytes)), RawContent::Regular(expected)) => {
                bytes.strip_prefix(&expected[..]).is_some_and(|appended| self.append_to_path(appended).is_ok())
            }
            _ => false,
        };
        if is_redundant { None } else { self.keep() }
    }

    fn exchange(&self, parent: &Dir, applied: &mut Applied) -> io::Result<()> {
        let spare_path = generate_conflict_path(self.path);
        exchange(parent, &self.file.name, self.path.name(), spare_path.name()).inspect_err(|_| {
            if parent.exists(spare_path.name()) {
                applied.conflict_copies.push(spare_path.clone());
            }
        })
    }

    fn verify(&self) -> WriteResult<()> {
        if self.read()? == self.expected { Ok(()) } else { Err(WriteError::Changed) }
    }

    fn read(&self) -> WriteResult<RawContent> {
        let mut entry = open_entry(&self.file.directory, &self.file.name)?;
        if entry.file().is_some_and(|file| !lease::acquire(file, Excluded::Writers)) {
            return Err(WriteError::OpenElsewhere);
        }
        Ok(entry.read()?)
    }

    fn append_to_path(&self, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.file.directory.open_with(self.path.name(), create_open_options().append(true))?.into_std();
        file.write_all(bytes)?;
        sync_files(&[file])
    }

    /// Gives it a visible name beside `path`, and returns its new path.
    fn keep(mut self) -> Option<WorkspacePath> {
        self.file.keep();
        let path = generate_conflict_path(self.path);
        let TemporaryFile { directory, name, .. } = &self.file;
        match rename_no_replace(directory, name, directory, path.name()) {
            Ok(()) => Some(path),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(_) => Some(path.parent().join(name)),
        }
    }
}

/// For `a.md`, a path such as `a (conflict 3f9c1e07).md`.
fn generate_conflict_path(path: &WorkspacePath) -> WorkspacePath {
    let name = path.name();
    let (stem, extension) =
        name.split_at(name.rfind('.').filter(|&dot| dot > 0 && name.len() - dot <= 16).unwrap_or(name.len()));
    let stem = &stem[..crate::markdown::lines::floor_boundary(stem, MAX_STEM_BYTES)];
    path.parent().join(&format!("{stem} (conflict {}){extension}", &random_id()[..8]))
}

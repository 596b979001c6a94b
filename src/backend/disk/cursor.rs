//! Opens each path one name at a time from the root's handle, and follows no symlink. So nothing outside the root can
//! be reached, whatever is renamed meanwhile.

use std::io::{self, ErrorKind};

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};

use crate::workspace::WorkspacePath;

/// Works through many paths, and keeps the last one's parent open for the next.
pub struct Cursor<'a> {
    pub root: &'a Dir,
    parent: Option<(String, Dir)>,
}

impl<'a> Cursor<'a> {
    pub fn new(root: &'a Dir) -> Self {
        Self { root, parent: None }
    }

    /// The directory that contains `path`, and the last name of `path`.
    pub fn open_parent<'p>(&mut self, path: &'p WorkspacePath) -> io::Result<(&Dir, &'p str)> {
        self.descend(path, false)
    }

    /// The same, creating missing directories.
    pub fn create_parent<'p>(&mut self, path: &'p WorkspacePath) -> io::Result<(&Dir, &'p str)> {
        self.descend(path, true)
    }

    pub fn read_entry_metadata(&mut self, path: &WorkspacePath) -> io::Result<Metadata> {
        if path.is_root() {
            return self.root.dir_metadata();
        }
        let (parent, name) = self.open_parent(path)?;
        parent.symlink_metadata(name)
    }

    fn descend<'p>(&mut self, path: &'p WorkspacePath, creates: bool) -> io::Result<(&Dir, &'p str)> {
        // On Windows these would separate names, or name a stream of another file.
        if path.is_root() || (cfg!(windows) && path.contains(['\\', ':'])) {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let Some((directory, name)) = path.rsplit_once('/') else { return Ok((self.root, path)) };
        let enter = |parent: Dir, name: &str| match parent.open_dir_nofollow(name) {
            Err(error) if creates && error.kind() == ErrorKind::NotFound => {
                parent.create_dir(name).and_then(|()| parent.open_dir_nofollow(name))
            }
            opened => opened,
        };
        let parent = match self.parent.take() {
            Some(cached) if cached.0 == directory => cached,
            _ => (directory.to_owned(), directory.split('/').try_fold(self.root.try_clone()?, enter)?),
        };
        Ok((&self.parent.insert(parent).1, name))
    }
}

/// The Unix permission bits.
#[cfg_attr(unix, expect(clippy::unnecessary_wraps, reason = "Windows has no modes"))]
pub fn get_mode(metadata: &Metadata) -> Option<u32> {
    #[cfg(unix)]
    return Some(cap_std::fs::MetadataExt::mode(metadata) & 0o7777);
    #[cfg(not(unix))]
    {
        let _ = metadata;
        None
    }
}

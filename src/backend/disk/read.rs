//! Lists directories and reads files.

use std::{
    fs::File,
    io::{self, ErrorKind, Read},
    time::SystemTime,
};

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::{
    attributes,
    cursor::{Cursor, get_mode},
    stamp::create_stamp,
    temporary,
};
use crate::{
    limits,
    workspace::{
        BlockingReader, DirectoryEntry, EntryKind, EntryStat, FileAttributes, FileContent, FileMetadata, FileStamp,
        StoreError, StoreResult, StoredFile, WorkspacePath, strip_byte_order_mark,
    },
};

pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub enum Entry {
    Regular { file: File, metadata: Metadata },
    Symlink(String),
}

/// A file's content as it is on the disk.
#[derive(PartialEq, Eq)]
pub enum RawContent {
    Regular(Vec<u8>),
    Symlink(String),
}

impl Cursor<'_> {
    pub fn stat(&mut self, path: &WorkspacePath) -> StoreResult<EntryStat> {
        let metadata = self.read_entry_metadata(path)?;
        Ok(EntryStat {
            kind: if metadata.is_dir() { EntryKind::Directory } else { EntryKind::File },
            mode: get_mode(&metadata),
            modified: metadata.modified().ok().map(cap_std::time::SystemTime::into_std),
        })
    }

    pub fn read_directory(&mut self, path: &WorkspacePath) -> StoreResult<Vec<DirectoryEntry>> {
        let directory = if path.is_root() {
            self.root.try_clone()?
        } else {
            self.open_parent(path).and_then(|(parent, name)| parent.open_dir_nofollow(name))?
        };
        let mut entries = Vec::new();
        for entry in directory.entries()? {
            let entry = entry?;
            let (name, kind) = match entry.file_name().into_string() {
                Ok(name) if temporary::is_temporary_name(&name) => {
                    temporary::remove_if_abandoned(&directory, &name);
                    continue;
                }
                Ok(name) => (name, if entry.file_type()?.is_dir() { EntryKind::Directory } else { EntryKind::File }),
                Err(name) => (name.to_string_lossy().into_owned(), EntryKind::Unaddressable),
            };
            entries.push(DirectoryEntry { path: path.join(&name), kind });
        }
        Ok(entries)
    }

    pub fn read_file(&mut self, path: &WorkspacePath) -> StoreResult<StoredFile> {
        let (parent, name) = self.open_parent(path)?;
        let mut entry = open_entry(parent, name)?;
        let bytes = match entry.read()? {
            RawContent::Regular(bytes) => bytes,
            RawContent::Symlink(target) => return Ok(FileContent::Symlink(target).into()),
        };
        // A second byte order mark would be taken for the first when the text is written. UTF-16 can be valid UTF-8,
        // but has NUL bytes.
        let body = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&bytes);
        let text = simdutf8::basic::from_utf8(body)
            .ok()
            .filter(|_| !body.starts_with(BYTE_ORDER_MARK) && memchr::memchr(0, body).is_none());
        let metadata = FileMetadata {
            mode: if let Entry::Regular { metadata, .. } = &entry { get_mode(metadata) } else { None },
            has_byte_order_mark: text.is_some() && body.len() < bytes.len(),
            attributes: None,
        };
        let content =
            text.map_or_else(|| FileContent::Binary(bytes.as_slice().into()), |text| FileContent::Text(text.into()));
        Ok(StoredFile { content, metadata: Some(metadata) })
    }

    /// For a regular file or a directory.
    pub fn read_attributes(&mut self, path: &WorkspacePath) -> Option<FileAttributes> {
        let (parent, name) = self.open_parent(path).ok()?;
        match open_entry(parent, name) {
            Ok(entry) => attributes::read(entry.file()?).ok(),
            Err(_) => attributes::read(&self.open_directory_file(path).ok()?).ok(),
        }
    }

    /// Unlike a `Dir`, this handle has attributes.
    pub fn open_directory_file(&mut self, path: &WorkspacePath) -> io::Result<File> {
        let (parent, name) = self.open_parent(path)?;
        Ok(parent.open_dir_nofollow(name)?.open(".")?.into_std())
    }
}

impl BlockingReader for Cursor<'_> {
    fn read_file(&mut self, path: &WorkspacePath) -> StoreResult<StoredFile> {
        Cursor::read_file(self, path)
    }

    fn read_stamp(&mut self, path: &WorkspacePath) -> Option<FileStamp> {
        let now = SystemTime::now();
        create_stamp(&self.read_entry_metadata(path).ok()?, now)
    }
}

/// They follow no symlink.
pub fn create_open_options() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.follow(FollowSymlinks::No);
    options
}

pub fn open_entry(parent: &Dir, name: &str) -> StoreResult<Entry> {
    // Opening a named pipe would otherwise wait for its writer.
    let opened = match parent.open_with(name, create_open_options().read(true).nonblock(true)) {
        // Another process has a lease on this regular file, while it writes it.
        Err(error) if error.kind() == ErrorKind::WouldBlock => parent.open_with(name, create_open_options().read(true)),
        opened => opened,
    };
    match opened {
        Ok(file) => {
            let metadata = file.metadata()?;
            if metadata.is_file() {
                Ok(Entry::Regular { file: file.into_std(), metadata })
            } else {
                Err(StoreError::NotAFile)
            }
        }
        Err(error) => match parent.symlink_metadata(name) {
            // Windows cannot recreate a symlink without a privilege, so its target is no backup there.
            Ok(entry) if entry.is_symlink() => {
                let target = parent.read_link_contents(name)?.into_os_string().into_string();
                target.ok().filter(|_| cfg!(unix)).map(Entry::Symlink).ok_or(StoreError::Symlink)
            }
            Ok(entry) if !entry.is_file() => Err(StoreError::NotAFile),
            _ => Err(error.into()),
        },
    }
}

impl Entry {
    pub fn file(&self) -> Option<&File> {
        if let Self::Regular { file, .. } = self { Some(file) } else { None }
    }

    pub fn read(&mut self) -> StoreResult<RawContent> {
        match self {
            Self::Symlink(target) => Ok(RawContent::Symlink(target.clone())),
            Self::Regular { file, metadata } => {
                let size = usize::try_from(metadata.len()).ok().filter(|size| *size <= limits::FILE_BYTES);
                let mut bytes = Vec::with_capacity(size.ok_or(StoreError::TooLarge)? + 1);
                // `File::read_to_end` would ask for the size and the position again.
                file.take(u64::MAX).read_to_end(&mut bytes)?;
                Ok(RawContent::Regular(bytes))
            }
        }
    }
}

impl RawContent {
    /// A text matches with or without a byte order mark.
    pub fn matches(&self, expected: &FileContent) -> bool {
        match (self, expected) {
            (Self::Regular(bytes), FileContent::Text(text)) => {
                bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes) == strip_byte_order_mark(text).as_bytes()
            }
            (Self::Regular(bytes), FileContent::Binary(expected)) => **bytes == **expected,
            (Self::Symlink(target), FileContent::Symlink(expected)) => target == expected,
            _ => false,
        }
    }
}

/// Whether a sync client has removed the file's data, so that reading it would download it.
#[cfg(target_os = "macos")]
pub fn is_evicted(parent: &Dir, name: &str) -> bool {
    const SF_DATALESS: u32 = 0x4000_0000;
    rustix::fs::statat(parent, name, rustix::fs::AtFlags::SYMLINK_NOFOLLOW)
        .is_ok_and(|stat| stat.st_flags & SF_DATALESS != 0)
}

impl From<io::Error> for StoreError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound => Self::NotFound,
            ErrorKind::NotADirectory => Self::NotADirectory,
            ErrorKind::PermissionDenied => Self::PermissionDenied,
            _ => Self::Other(error.to_string()),
        }
    }
}

//! Writes one file's content in two steps, so that a batch of files can be synced in between.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Seek, Write},
};

use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, Metadata};

use super::{
    attributes,
    cursor::Cursor,
    displaced::Displaced,
    failure::{WriteError, WriteResult},
    lease::{self, Excluded},
    read::{BYTE_ORDER_MARK, Entry, RawContent, create_open_options, open_entry},
    rename::rename_no_replace,
    temporary::TemporaryFile,
};
use crate::{
    local::durability::{retry_while_in_use, sync_files},
    workspace::{Applied, FileChange, FileContent, FileMetadata, StoreError, WorkspacePath},
};

pub struct StagedWrite<'a> {
    path: &'a WorkspacePath,
    bytes: Vec<u8>,
    method: Method,
}

enum Method {
    Create(TemporaryFile),
    Replace {
        replacement: TemporaryFile,
        old: RawContent,
    },
    /// The call is forced, and has no backup of the file.
    ReplaceUnchecked(TemporaryFile),
    /// A replacement would lose a hard link, the owner or an attribute.
    InPlace {
        old: RawContent,
    },
}

impl<'a> StagedWrite<'a> {
    /// Checks the file, and changes nothing visible. The caller must sync the returned file before the commit.
    pub fn new(root: &Dir, change: &'a FileChange) -> WriteResult<(Self, Option<File>)> {
        let FileChange { path, before, after, metadata } = change;
        let metadata = metadata.clone().unwrap_or_default();
        let bytes = encode(after, &metadata);
        let mut cursor = Cursor::new(root);
        let (parent, name) = if before.exists() { cursor.open_parent(path)? } else { cursor.create_parent(path)? };
        let mut unsynced_file = None;
        let mut write_temporary = |is_private: bool, set_attributes: &dyn Fn(&File) -> io::Result<()>| {
            let (temporary, mut file) = TemporaryFile::create(parent, is_private)?;
            file.write_all(&bytes)?;
            set_attributes(&file)?;
            unsynced_file = Some(file);
            io::Result::Ok(temporary)
        };
        let restore_attributes = |file: &File| {
            attributes::restore(file, &metadata);
            Ok(())
        };

        let method = match (open_entry(parent, name), before) {
            (Err(StoreError::NotFound), FileContent::Missing) => {
                Method::Create(write_temporary(metadata.mode.is_some(), &restore_attributes)?)
            }
            (Ok(_), FileContent::Missing) => return Err(WriteError::Changed),
            (Ok(Entry::Regular { file, .. }), FileContent::Unavailable) => {
                Method::ReplaceUnchecked(write_temporary(true, &|replacement| attributes::copy(&file, replacement))?)
            }
            (_, FileContent::Unavailable) => Method::ReplaceUnchecked(write_temporary(false, &restore_attributes)?),
            (entry, _) => {
                let mut entry = entry?;
                let old = entry.read()?;
                let Entry::Regular { file, metadata } = &entry else { return Err(WriteError::Changed) };
                // The same call may have written it already, through another of its hard links.
                let has_hard_links = metadata.nlink() > 1;
                if !(old.matches(before) || (has_hard_links && old.matches(after))) {
                    return Err(WriteError::Changed);
                }
                require_writable_mode(metadata)?;
                match (!has_hard_links)
                    .then(|| write_temporary(true, &|replacement| attributes::copy(file, replacement)))
                {
                    Some(Ok(replacement)) => Method::Replace { replacement, old },
                    Some(Err(error)) if !is_refusal(&error) => return Err(error.into()),
                    _ => Method::InPlace { old },
                }
            }
        };
        Ok((Self { path, bytes, method }, unsynced_file))
    }

    /// `parent` is the directory that now has the parent's path. If the staged one has been moved away, this fails.
    pub fn commit(self, parent: &Dir, applied: &mut Applied) -> WriteResult<Option<Displaced<'a>>> {
        let Self { path, bytes, method } = self;
        match method {
            Method::Create(file) => rename_no_replace(parent, &file.name, parent, path.name())?,
            Method::ReplaceUnchecked(file) => retry_while_in_use(|| parent.rename(&file.name, parent, path.name()))?,
            Method::InPlace { old } => write_in_place(parent, path.name(), &old, &bytes)?,
            Method::Replace { replacement, old } => {
                return Displaced::replace(parent, path, replacement, [old, RawContent::Regular(bytes)], applied)
                    .map(Some);
            }
        }
        Ok(None)
    }
}

/// Root could write such a file, but its owner does not want that.
pub fn require_writable_mode(metadata: &Metadata) -> io::Result<()> {
    if metadata.permissions().readonly() { Err(io::Error::other("it is read-only")) } else { Ok(()) }
}

/// Unlike a full or failing disk, these errors leave a write in place possible.
fn is_refusal(error: &io::Error) -> bool {
    error.kind() == ErrorKind::PermissionDenied || crate::local::durability::is_unsupported(error)
}

fn encode(content: &FileContent, metadata: &FileMetadata) -> Vec<u8> {
    let bytes = content.as_bytes();
    let lacks_mark = metadata.has_byte_order_mark && content.text().is_some() && !bytes.starts_with(BYTE_ORDER_MARK);
    [if lacks_mark { BYTE_ORDER_MARK } else { &[] }, bytes].concat()
}

fn write_in_place(parent: &Dir, name: &str, old: &RawContent, new: &[u8]) -> WriteResult<()> {
    let open =
        || retry_while_in_use(|| Ok(parent.open_with(name, create_open_options().read(true).write(true))?.into_std()));
    let mut file = open()?;
    // A program that keeps the file open loses nothing by this kind of write, so it goes ahead without the lease too.
    lease::acquire(&file, Excluded::Everyone);
    let mut current = Vec::new();
    file.read_to_end(&mut current)?;
    if current != new && !matches!(old, RawContent::Regular(old) if *old == current) {
        return Err(WriteError::Changed);
    }
    let mut overwrite = |bytes: &[u8]| {
        file.rewind()?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)
    };
    overwrite(new).inspect_err(|_| drop(overwrite(&current)))?;
    // Closing it ends the lease before the slow part.
    drop(file);
    Ok(sync_files(&[open()?])?)
}

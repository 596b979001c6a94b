//! Owners, modes and extended attributes. On Linux an ACL is an extended attribute.

use std::{fs::File, io, time::SystemTime};

use crate::workspace::{FileAttributes, FileMetadata};

pub fn read(file: &File) -> io::Result<FileAttributes> {
    let metadata = file.metadata()?;
    let modified = metadata.modified().ok().filter(|time| metadata.is_file() && *time >= SystemTime::UNIX_EPOCH);
    Ok(FileAttributes { modified, ..platform::read(file, &metadata)? })
}

/// Gives a new file or directory as much of `metadata` as this user and the file system allow.
pub fn restore(file: &File, metadata: &FileMetadata) {
    if let Some(attributes) = &metadata.attributes {
        let _ = platform::write(file, attributes);
        let _ = attributes.modified.map(|time| file.set_modified(time));
    }
    set_mode(file, metadata.mode);
}

/// Fails unless `replacement` ends up with the owner, the ACL and the extended attributes of `original`.
pub fn copy(original: &File, replacement: &File) -> io::Result<()> {
    let metadata = original.metadata()?;
    platform::write(replacement, &platform::read(original, &metadata)?)?;
    #[cfg(target_os = "macos")]
    platform::copy_acl(original, replacement)?;
    #[cfg(unix)]
    set_mode(replacement, Some(std::os::unix::fs::MetadataExt::mode(&metadata)));
    Ok(())
}

/// A file system such as FAT has no modes.
pub fn set_mode(file: &File, mode: Option<u32>) {
    #[cfg(unix)]
    let _ = mode.map(|mode| file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(mode)));
    #[cfg(windows)]
    let _ = (file, mode);
}

#[cfg(unix)]
mod platform {
    use std::{
        fs::{File, Metadata},
        io,
        os::unix::fs::{MetadataExt, fchown},
    };

    use xattr::FileExt;

    use crate::{
        local::durability::is_unsupported,
        workspace::{AttributeValue, FileAttributes},
    };

    pub fn read(file: &File, metadata: &Metadata) -> io::Result<FileAttributes> {
        let mut attributes =
            FileAttributes { owner: Some((metadata.uid(), metadata.gid())), ..FileAttributes::default() };
        let names = match file.list_xattr() {
            Err(error) if is_unsupported(&error) => return Ok(attributes),
            names => names?,
        };
        for name in names {
            let value = file.get_xattr(&name)?.map(AttributeValue);
            attributes.extended.extend(name.into_string().ok().zip(value));
        }
        Ok(attributes)
    }

    /// Goes on past a failure, and returns the first.
    pub fn write(file: &File, attributes: &FileAttributes) -> io::Result<()> {
        let current = read(file, &file.metadata()?)?;
        let mut outcome = Ok(());
        if let Some((user, group)) = attributes.owner.filter(|owner| current.owner != Some(*owner)) {
            outcome = fchown(file, None, Some(group)).and(fchown(file, Some(user), None));
        }
        // A new entry inherits the default ACL of its directory.
        for name in current.extended.keys().filter(|name| name.starts_with("system.posix_acl_")) {
            outcome = outcome.and(file.remove_xattr(name));
        }
        // In reverse order `user.*` is set before an ACL that may forbid that.
        for (name, value) in attributes.extended.iter().rev() {
            if name.starts_with("system.posix_acl_") || current.extended.get(name) != Some(value) {
                outcome = outcome.and(file.set_xattr(name, &value.0));
            }
        }
        outcome
    }

    #[cfg(target_os = "macos")]
    #[expect(unsafe_code, reason = "fcopyfile is a C function")]
    pub fn copy_acl(original: &File, replacement: &File) -> io::Result<()> {
        use std::os::fd::AsRawFd;

        use nix::libc::{COPYFILE_ACL, fcopyfile};

        // SAFETY: Both descriptors are open, and the state may be null.
        let status =
            unsafe { fcopyfile(original.as_raw_fd(), replacement.as_raw_fd(), std::ptr::null_mut(), COPYFILE_ACL) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }
}

/// `ReplaceFileW` keeps the ACL and the attributes of a file that is replaced.
#[cfg(windows)]
#[expect(clippy::unnecessary_wraps, reason = "the signatures are those of Unix")]
mod platform {
    use std::{
        fs::{File, Metadata},
        io,
    };

    use crate::workspace::FileAttributes;

    pub fn read(_: &File, _: &Metadata) -> io::Result<FileAttributes> {
        Ok(FileAttributes::default())
    }

    pub fn write(_: &File, _: &FileAttributes) -> io::Result<()> {
        Ok(())
    }
}

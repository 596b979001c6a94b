//! `renameat2` on Linux and `renameatx_np` on macOS. NFS, SMB, exFAT and many FUSE file systems lack their flags.

use std::io::{self, ErrorKind};

use cap_std::fs::Dir;
use rustix::fs::{RenameFlags, renameat_with};

use crate::{
    backend::disk::{
        lease::{self, Excluded},
        read::create_open_options,
    },
    local::durability::is_unsupported,
};

pub fn rename_no_replace(from_directory: &Dir, from: &str, to_directory: &Dir, to: &str) -> io::Result<()> {
    match renameat_with(from_directory, from, to_directory, to, RenameFlags::NOREPLACE).map_err(io::Error::from) {
        Err(error) if is_unsupported(&error) => emulate_no_replace(from_directory, from, to_directory, to),
        outcome => outcome,
    }
}

pub fn exchange(directory: &Dir, temporary_name: &str, name: &str, spare_name: &str) -> io::Result<()> {
    match renameat_with(directory, temporary_name, directory, name, RenameFlags::EXCHANGE).map_err(io::Error::from) {
        Err(error) if is_unsupported(&error) => emulate_exchange(directory, temporary_name, name, spare_name),
        outcome => outcome,
    }
}

fn emulate_no_replace(from_directory: &Dir, from: &str, to_directory: &Dir, to: &str) -> io::Result<()> {
    match from_directory.hard_link(from, to_directory, to) {
        Ok(()) => return from_directory.remove_file(from).inspect_err(|_| drop(to_directory.remove_file(to))),
        Err(error) if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) => return Err(error),
        Err(_) => {}
    }
    // Without a hard link, an empty entry reserves the name.
    let rename = || from_directory.rename(from, to_directory, to);
    if from_directory.symlink_metadata(from)?.is_dir() {
        to_directory.create_dir(to)?;
        return rename().inspect_err(|_| drop(to_directory.remove_dir(to)));
    }
    let mut placeholder =
        to_directory.open_with(to, create_open_options().read(true).write(true).create_new(true))?.into_std();
    rename().inspect_err(|_| drop(to_directory.remove_file(to)))?;
    // Another program may have opened the placeholder, and what it writes belongs under that name.
    lease::acquire(&placeholder, Excluded::Everyone);
    if placeholder.metadata().is_ok_and(|metadata| metadata.len() > 0) {
        io::copy(&mut placeholder, &mut to_directory.open_with(to, create_open_options().append(true))?)?;
    }
    Ok(())
}

fn emulate_exchange(directory: &Dir, temporary_name: &str, name: &str, spare_name: &str) -> io::Result<()> {
    directory.rename(name, directory, spare_name)?;
    if let Err(error) = rename_no_replace(directory, temporary_name, directory, name) {
        let _ = rename_no_replace(directory, spare_name, directory, name);
        return Err(error);
    }
    directory.rename(spare_name, directory, temporary_name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_directory() -> (tempfile::TempDir, Dir) {
        let temporary = tempfile::tempdir().unwrap();
        let directory = Dir::open_ambient_dir(temporary.path(), cap_std::ambient_authority()).unwrap();
        directory.write("a", "A").unwrap();
        directory.write("b", "B").unwrap();
        directory.create_dir("d").unwrap();
        directory.create_dir("e").unwrap();
        (temporary, directory)
    }

    #[test]
    fn an_emulated_rename_replaces_nothing() {
        let (_temporary, directory) = create_directory();
        for (from, to) in [("a", "b"), ("a", "d"), ("d", "e"), ("d", "a")] {
            let error = emulate_no_replace(&directory, from, &directory, to).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::AlreadyExists, "{from} to {to}");
        }
        emulate_no_replace(&directory, "a", &directory, "d/c").unwrap();
        emulate_no_replace(&directory, "d", &directory, "f").unwrap();
        assert_eq!(directory.read_to_string("f/c").unwrap(), "A");
        assert_eq!(directory.entries().unwrap().count(), 3);
    }

    #[test]
    fn an_emulated_exchange_swaps_or_changes_nothing() {
        let (_temporary, directory) = create_directory();
        emulate_exchange(&directory, "a", "b", "spare").unwrap();
        emulate_exchange(&directory, "missing", "b", "spare").unwrap_err();
        assert_eq!(["a", "b"].map(|name| directory.read_to_string(name).unwrap()), ["B", "A"]);
        assert!(!directory.exists("spare"));
    }
}

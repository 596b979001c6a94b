//! `MoveFileExW` and `ReplaceFileW`. The second gives the new file the ACL, attributes and streams of the old one.

use std::{io, path::PathBuf};

use cap_std::fs::Dir;

use crate::local::{
    durability::retry_while_in_use,
    windows::{move_file, replace_file},
};

pub fn rename_no_replace(from_directory: &Dir, from: &str, to_directory: &Dir, to: &str) -> io::Result<()> {
    let from = get_path(from_directory)?.join(from);
    let to = get_path(to_directory)?.join(to);
    retry_while_in_use(|| move_file(&from, &to))
}

pub fn exchange(directory: &Dir, temporary_name: &str, name: &str, spare_name: &str) -> io::Result<()> {
    let directory = get_path(directory)?;
    let [temporary, target, spare] = [temporary_name, name, spare_name].map(|name| directory.join(name));
    // After ERROR_UNABLE_TO_MOVE_REPLACEMENT_2, the old file has the spare name.
    retry_while_in_use(|| replace_file(&target, &temporary, &spare))
        .inspect_err(|_| drop(move_file(&spare, &target)))?;
    retry_while_in_use(|| move_file(&spare, &temporary))
}

/// It stays valid, since an open directory cannot be renamed.
fn get_path(directory: &Dir) -> io::Result<PathBuf> {
    winx::file::get_file_path(&directory.try_clone()?.into_std_file())
}

//! The temporary entries that the bridge creates in a workspace. Their names contain the process id, so that those of
//! a killed process are removed when their directory is next listed.

use std::{fs::File, io};

use cap_std::fs::{Dir, OpenOptions};

use super::DiskStore;
use crate::{
    local::{durability::retry_while_in_use, secret::random_id},
    timeouts::Timeouts,
};

const PREFIX: &str = ".underwritten-";
const RANDOM_DIGITS: usize = 32;

/// A directory that contains a secret name, which only a tab that shows this very root can list. It is not a file,
/// because a file that vanishes makes the website's own listing fail.
pub struct Marker<'a> {
    root: &'a Dir,
    pub name: String,
    pub secret_path: String,
}

impl<'a> Marker<'a> {
    pub fn create(store: &'a DiskStore) -> io::Result<Self> {
        let name = generate_name();
        let marker = Self { root: &store.root, secret_path: format!("{name}/{}", random_id()), name };
        marker.root.create_dir(&marker.name)?;
        marker.root.create_dir(&marker.secret_path)?;
        Ok(marker)
    }

    pub fn exists(&self) -> bool {
        self.root.exists(&self.name)
    }
}

impl Drop for Marker<'_> {
    fn drop(&mut self) {
        let _ = self.root.remove_dir_all(&self.name);
    }
}

/// Whichever file has this name is removed when this is dropped.
pub struct TemporaryFile {
    pub directory: Dir,
    pub name: String,
    is_kept: bool,
}

impl TemporaryFile {
    /// Creates no file.
    pub fn reserve(directory: &Dir) -> io::Result<Self> {
        // Chromium lists no name that ends in a tilde.
        Ok(Self { directory: directory.try_clone()?, name: generate_name() + "~", is_kept: false })
    }

    /// Until it gets its final mode, only its owner can open a file that `is_private`.
    pub fn create(directory: &Dir, is_private: bool) -> io::Result<(Self, File)> {
        let temporary = Self::reserve(directory)?;
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, if is_private { 0o600 } else { 0o666 });
        #[cfg(windows)]
        let _ = is_private;
        let file = directory.open_with(&temporary.name, options.write(true).create_new(true))?;
        Ok((temporary, file.into_std()))
    }

    pub fn keep(&mut self) {
        self.is_kept = true;
    }
}

impl Drop for TemporaryFile {
    fn drop(&mut self) {
        if !self.is_kept {
            let _ = retry_while_in_use(|| self.directory.remove_file(&self.name));
        }
    }
}

pub fn is_temporary_name(name: &str) -> bool {
    parse_process_id(name).is_some()
}

pub fn remove_if_abandoned(directory: &Dir, name: &str) {
    let get_age = || directory.symlink_metadata(name).ok()?.modified().ok()?.into_std().elapsed().ok();
    if parse_process_id(name).is_some_and(has_exited) || get_age().is_some_and(|age| age > 2 * Timeouts::DEFAULT.call) {
        let _ = directory.remove_file(name).or_else(|_| directory.remove_dir_all(name));
    }
}

#[cfg(unix)]
fn has_exited(process_id: u32) -> bool {
    use nix::{errno::Errno, sys::signal::kill, unistd::Pid};

    kill(Pid::from_raw(process_id.cast_signed()), None) == Err(Errno::ESRCH)
}

#[cfg(windows)]
fn has_exited(process_id: u32) -> bool {
    let is_unknown_id = |error: io::Error| error.kind() == io::ErrorKind::InvalidInput;
    crate::local::windows::Process::open(process_id).map_or_else(is_unknown_id, |process| process.has_exited())
}

fn generate_name() -> String {
    format!("{PREFIX}{}-{}", std::process::id(), random_id().replace('-', ""))
}

fn parse_process_id(name: &str) -> Option<u32> {
    let (process_id, random) = name.strip_prefix(PREFIX)?.trim_end_matches('~').split_once('-')?;
    process_id.parse().ok().filter(|_| random.len() == RANDOM_DIGITS)
}

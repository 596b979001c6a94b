//! Keeps the registry to one OS user. On Windows, the profile folder's access list does that.

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
};

pub fn home() -> PathBuf {
    #[cfg(unix)]
    if let Ok(Some(account)) = nix::unistd::User::from_uid(nix::unistd::geteuid()) {
        return account.dir;
    }
    std::env::home_dir().unwrap_or_default()
}

/// Whether `path` is no symlink, of the right kind, and this user's alone.
pub fn is_private(path: &Path, is_right_kind: fn(&Metadata) -> bool) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| is_right_kind(&metadata) && is_ours_alone(&metadata))
}

pub fn create_directory(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    // A folder that holds other things, such as /tmp, is not ours to lock up.
    #[cfg(unix)]
    if !is_private(path, Metadata::is_dir) && !path.is_symlink() && fs::read_dir(path)?.next().is_none() {
        fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    if is_private(path, Metadata::is_dir) {
        Ok(())
    } else {
        Err(io::Error::other("it must be a real folder that you own, and either empty or of mode 0700"))
    }
}

/// Also makes the folders on the way to it.
pub fn create_subdirectory(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// The file is its user's alone, and a process that is killed leaves all of the old text or all of the new.
pub fn write_atomically(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    io::Write::write_all(&mut draft, text.as_ref())?;
    Ok(draft.persist(path).map(drop)?)
}

#[cfg(unix)]
#[expect(clippy::verbose_bit_mask, reason = "modes read best in octal")]
fn is_ours_alone(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == nix::unistd::geteuid().as_raw() && metadata.mode() & 0o077 == 0
}

#[cfg(not(unix))]
fn is_ours_alone(_: &Metadata) -> bool {
    true
}

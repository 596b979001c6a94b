//! Which Git worktree a folder is in, read from the files that gitrepository-layout(5) describes.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::error::{Code, Result};

pub struct Checkout {
    /// The top of the worktree, or the folder itself outside Git.
    pub root: PathBuf,
    pub git_common_dir: Option<PathBuf>,
    pub branch: Option<String>,
}

impl Checkout {
    pub fn containing(folder: &Path) -> Self {
        let Some((root, git_dir)) = folder.ancestors().find_map(|root| Some((root, git_dir(root)?))) else {
            return Self { root: folder.to_owned(), git_common_dir: None, branch: None };
        };
        let common = read_line(&git_dir.join("commondir"), "").unwrap_or_default();
        // With the reftable format, HEAD holds this placeholder.
        let branch = read_line(&git_dir.join("HEAD"), "ref: refs/heads/").filter(|branch| branch != ".invalid");
        Self { root: root.to_owned(), git_common_dir: dunce::canonicalize(git_dir.join(common)).ok(), branch }
    }
}

/// The folder at `path` with its symlinks resolved. `option` names it in the error.
pub fn canonicalize_directory(option: &str, path: &Path) -> Result<PathBuf> {
    let real = dunce::canonicalize(path).ok().filter(|real| real.is_dir());
    real.ok_or_else(|| {
        Code::InvalidArguments.because(format!("{option} must be an existing folder, and {} is not.", path.display()))
    })
}

/// In a linked worktree or a submodule, `.git` is a file that points to it.
fn git_dir(root: &Path) -> Option<PathBuf> {
    let entry = root.join(".git");
    let git_dir = read_line(&entry, "gitdir: ").map_or(entry, |pointer| root.join(pointer));
    git_dir.join("HEAD").is_file().then_some(git_dir)
}

fn read_line(file: &Path, prefix: &str) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.strip_prefix(prefix)?.trim_end().to_owned())
}

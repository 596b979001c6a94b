//! Which names may be written on the disk.

use cap_std::fs::Dir;

use crate::{
    error::{Result, refuse},
    workspace::{Operation, WorkspacePath},
};

/// In bytes on Linux, and in UTF-16 code units on macOS and Windows.
const MAX_NAME_LENGTH: usize = 255;

/// Git executes what it finds in `.git`. The other spellings are Windows' aliases of that name.
pub fn require_outside_git(path: &WorkspacePath) -> Result<()> {
    let is_git =
        |name: &str| [".git", "git~1"].iter().any(|git| name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(git));
    if path.split('/').any(is_git) {
        refuse!(
            InvalidPath,
            "{path:?} belongs to Git, and nothing in .git is written. Ask the user to do it with Git."
        );
    }
    Ok(())
}

pub fn require_operation_outside_git(operation: &Operation) -> Result<()> {
    match operation {
        // A repository is moving along with its directory.
        Operation::Move { from, to } if from.name() == ".git" && to.name() == ".git" => {
            [from, to].iter().try_for_each(|path| require_outside_git(&path.parent()))
        }
        _ => operation.paths().into_iter().try_for_each(require_outside_git),
    }
}

pub fn require_valid_name(path: &WorkspacePath) -> Result<()> {
    let name = path.name();
    let length = if cfg!(target_os = "linux") { name.len() } else { name.encode_utf16().count() };
    if length > MAX_NAME_LENGTH {
        refuse!(
            InvalidPath,
            "A name may have a length of {MAX_NAME_LENGTH}, and this one has {length}. Choose a shorter one."
        );
    }
    if cfg!(windows) && (name.contains(['<', '>', ':', '"', '\\', '|', '?', '*']) || name.ends_with(['.', ' '])) {
        refuse!(
            InvalidPath,
            "Windows allows none of <>:\"\\|?* in a name, and no final dot or space. Rename {name:?}."
        );
    }
    Ok(())
}

/// Looks up an existing name in another case, so it writes nothing.
pub fn detect_case_sensitivity(root: &Dir) -> bool {
    let names: Vec<String> =
        root.entries().into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    let Some(name) = names.iter().find(|name| name.contains(|character: char| character.is_ascii_lowercase())) else {
        return cfg!(target_os = "linux");
    };
    let upper_case = name.to_ascii_uppercase();
    names.contains(&upper_case) || root.symlink_metadata(upper_case).is_err()
}

//! The website changes the paths that it is given. It trims every name, replaces the characters that Windows forbids in
//! what it writes, and adds `.md` to a file name without an extension.

use crate::{
    backend::browser::normalization::trim,
    error::{Code, Result},
    workspace::{Access, Operation, Revision, StoreError, WorkspacePath, add_default_extension},
};

/// Fails if the website would give `access` to another path than `path`.
pub fn check_path(path: &WorkspacePath, access: Access) -> Result<()> {
    if path.split('/').any(|name| trim(name) != name) {
        return Err(StoreError::UnaddressableName.into_error(path));
    }
    let is_unchanged = match access {
        Access::Read | Access::Save | Access::Remove => true,
        // A name without an extension is created by moving a file there.
        Access::Create => replace_forbidden_characters(path) == **path,
        Access::Overwrite => replace_forbidden_characters(path) == **path && has_extension(path),
    };
    if is_unchanged {
        return Ok(());
    }
    Err(Code::InvalidPath
        .because(format!("The tab cannot write {path:?}: it would add \".md\", or change some characters."))
        .call("open_file", "edit it in the editor and then save it")
        .call("move_path", "rename it"))
}

/// Each run of forbidden characters becomes a dash.
pub fn replace_forbidden_characters(path: &str) -> String {
    let is_forbidden = |character: char| r#"\:*?"<>|"#.contains(character);
    let mut characters: Vec<char> = path.chars().collect();
    characters.dedup_by(|next, last| is_forbidden(*next) && is_forbidden(*last));
    characters.into_iter().map(|character| if is_forbidden(character) { '-' } else { character }).collect()
}

/// The website adds `.md` to a destination without an extension, unless it moves a file there whose name does not end
/// in `.md`. So such an operation goes through a name that ends in `.tmp`.
pub fn get_temporary_path(operation: &Operation) -> Option<WorkspacePath> {
    let destination = match operation {
        Operation::WriteFile(file) if !file.before.exists() => &file.path,
        Operation::Move { from, to } if from.rsplit_once('.').is_some_and(|(_, extension)| extension == "md") => to,
        _ => return None,
    };
    (!has_extension(destination))
        .then(|| WorkspacePath::normalize(&format!("{destination}.{}.tmp", Revision::from_text(destination))))
}

fn has_extension(path: &WorkspacePath) -> bool {
    add_default_extension(path.name()) == path.name()
}

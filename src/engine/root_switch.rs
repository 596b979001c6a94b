//! Which operations of a failed write can be rolled back. If a workspace's id is not unique, the user can point its
//! store at another root at any moment, and the rest of a batch is applied there. Those operations must be rolled back
//! in the new root, and the ones before them must not.

use std::collections::HashMap;

use crate::{
    error::{Code, Error, Result},
    workspace::{
        FileChange, FileContent, Operation, StorageMode, Workspace, WorkspacePath, describe_losses,
        effects::{self, Effect},
    },
};

#[derive(Default)]
pub struct RollbackScope {
    pub revertible: Vec<Operation>,
    pub irreversible: Vec<Operation>,
    pub has_root_switched: bool,
    /// Files of the new root that may have been overwritten undetected.
    pub possibly_overwritten: Vec<WorkspacePath>,
}

/// In which root an operation took effect.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Location {
    CurrentRoot,
    OtherRoot,
    /// A deleted file is missing in every root.
    Unknown,
    /// It concerns the editor or a directory, and is treated like the other operations.
    Dependent,
}

pub async fn get_rollback_scope(
    workspace: &Workspace,
    mut done: Vec<Operation>,
    planned: &[Operation],
    has_switch_signs: bool,
) -> Result<RollbackScope> {
    let can_switch =
        !workspace.id.is_unique() && (workspace.id.storage_mode() == StorageMode::NativeFolder || has_switch_signs);
    if describe_losses(&done).is_some() {
        return Ok(RollbackScope { irreversible: done, ..RollbackScope::default() });
    } else if done.is_empty() || !can_switch {
        return Ok(RollbackScope { revertible: done, ..RollbackScope::default() });
    }
    let planned_before: HashMap<&WorkspacePath, &FileContent> =
        planned.iter().flat_map(Operation::files).map(|file| (&file.path, &file.before)).collect();
    let passed_check = |file: &FileChange| planned_before.get(&file.path) == Some(&&file.before);
    let locate = |(operation, effect): (&Operation, Effect)| match (operation, effect) {
        (Operation::WriteFile(file), _) if file.is_delete() && passed_check(file) => Location::Unknown,
        (Operation::WriteFile(_) | Operation::Move { .. }, Effect::Complete) => Location::CurrentRoot,
        (Operation::WriteFile(_) | Operation::Move { .. }, _) => Location::OtherRoot,
        _ => Location::Dependent,
    };
    let locations: Vec<Location> = done.iter().zip(effects::inspect(workspace, &done).await?).map(locate).collect();
    let has_other_root = locations.contains(&Location::OtherRoot);
    let in_current_root = done.iter_mut().zip(&locations).filter(|(_, location)| **location == Location::CurrentRoot);
    let files = in_current_root
        .filter_map(|(operation, _)| if let Operation::WriteFile(file) = operation { Some(file) } else { None });
    let (checked, conflicting): (Vec<_>, Vec<_>) = files.partition(|file| passed_check(file));
    let mut scope = RollbackScope { has_root_switched: has_switch_signs || has_other_root, ..RollbackScope::default() };
    if has_other_root || (has_switch_signs && !conflicting.is_empty()) {
        scope.possibly_overwritten = infer_overwritten_files(checked, &conflicting);
    }
    let is_all_in_current_root = !scope.has_root_switched && !locations.contains(&Location::Unknown);
    for (operation, location) in done.into_iter().zip(locations) {
        let is_revertible =
            location == Location::CurrentRoot || (location == Location::Dependent && is_all_in_current_root);
        if is_revertible { &mut scope.revertible } else { &mut scope.irreversible }.push(operation);
    }
    Ok(scope)
}

/// The switch can fall between one file's check, in the old root, and its write, in the new one. That file is among
/// `checked`. If none of the `conflicting` files existed in the new root, it is taken not to have existed either.
fn infer_overwritten_files(checked: Vec<&mut FileChange>, conflicting: &[&mut FileChange]) -> Vec<WorkspacePath> {
    if conflicting.is_empty() || conflicting.iter().any(|file| file.before.exists()) {
        return checked.iter().map(|file| file.path.clone()).collect();
    }
    for file in checked {
        file.before = FileContent::Missing;
    }
    Vec::new()
}

pub fn root_switched() -> Error {
    Code::DocumentChanged
        .because("The tab went to another folder during the call, or its files were replaced.")
        .advise("What had reached the other folder was rolled back, except for empty folders.")
        .advise("Ask the user to choose the first one again.")
}

//! Describes how far an interrupted write got.

use std::collections::HashSet;

use crate::{
    error::{Code, Error},
    history::{ChangeState, History, Summary},
    list::format_quoted,
    workspace::{Applied, Operation, WorkspacePath},
};

/// Adds the history's record to the error of a write that has, or may have, changed something.
pub fn describe_interruption(mut error: Error, history: &History, change_id: &str) -> Error {
    let is_interruption = matches!(error.code, Code::OutcomeUnknown | Code::PartlyDone);
    let Some(change) = is_interruption.then(|| history.get(change_id).ok()).flatten() else { return error };
    let Summary { state, mut files, pending_files, mut remaining_files, .. } = change.summary;
    let pending: HashSet<&WorkspacePath> = pending_files.iter().collect();
    remaining_files.retain(|path| !pending.contains(path));
    let not_done: HashSet<&WorkspacePath> = pending_files.iter().chain(&remaining_files).collect();
    files.retain(|path| !not_done.contains(path));
    for (label, paths) in [("Done", &files), ("May be done", &pending_files)] {
        if !paths.is_empty() {
            error = error.advise(format!("{label} ({}): {}.", paths.len(), format_quoted(paths)));
        }
    }
    if !remaining_files.is_empty() {
        error = error.advise(format!("Not done: {}.", remaining_files.len()));
    }
    if let Some(Operation::PartialCopy { to, .. }) =
        change.done.iter().find(|operation| matches!(operation, Operation::PartialCopy { .. }))
    {
        error = error.advise(format!("{to:?} is a partial copy."));
    }
    error
        .advise(if state == ChangeState::Done { "It took effect in full." } else { "To do the rest, repeat the call." })
        .with_change_id(change_id)
        .call("history", "see all of it")
        .call("undo", "revert it")
        .pass_value("changeId", change_id, "name it")
}

/// The entries that a write has left in the workspace although no operation asked for them.
pub fn describe_leftovers(applied: &Applied) -> Vec<String> {
    let kinds = [
        ("Left in place, since each is not empty or may hold files that cannot be listed", &applied.left_behind),
        (
            "Another program saved at the same moment. Ask the user to compare its version, kept as",
            &applied.conflict_copies,
        ),
    ];
    let kinds = kinds.into_iter().filter(|(_, paths)| !paths.is_empty());
    kinds.map(|(description, paths)| format!("{description}: {}.", format_quoted(paths))).collect()
}
